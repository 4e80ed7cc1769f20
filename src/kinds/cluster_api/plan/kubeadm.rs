//! The edits to a kubeadm configuration for which Cluster API replaces machines.

use serde_json::{Value, json};

use crate::policy::{FieldPath, Json, Path, differences};

const IGNORED: &[&str] = &[
    "/clusterConfiguration/dns",
    "/clusterConfiguration/controlPlaneEndpoint",
    "/clusterConfiguration/apiServer/timeoutForControlPlane",
    "/joinConfiguration/discovery",
    "/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
    "/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
];
/// What the conversion between the two versions drops or moves.
const CONVERTED: &[&str] = &[
    "/useExperimentalRetryJoin",
    "/clusterConfiguration/apiVersion",
    "/clusterConfiguration/kind",
    "/clusterConfiguration/clusterName",
    "/clusterConfiguration/kubernetesVersion",
    "/clusterConfiguration/networking",
    "/initConfiguration/apiVersion",
    "/initConfiguration/kind",
    "/initConfiguration/bootstrapTokens",
    "/joinConfiguration/apiVersion",
    "/joinConfiguration/kind",
    "/joinConfiguration/timeouts/tlsBootstrapSeconds",
];
const DEFAULTS: [(&str, &str); 3] = [
    ("/format", "cloud-config"),
    ("/initConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
    ("/joinConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
];
const ARGUMENTS: [&str; 6] = [
    "/clusterConfiguration/apiServer/extraArgs",
    "/clusterConfiguration/controllerManager/extraArgs",
    "/clusterConfiguration/scheduler/extraArgs",
    "/clusterConfiguration/etcd/local/extraArgs",
    "/initConfiguration/nodeRegistration/kubeletExtraArgs",
    "/joinConfiguration/nodeRegistration/kubeletExtraArgs",
];

fn comparable(config: &Value, is_converted: bool) -> Value {
    let mut config = config.clone();
    let defaults = DEFAULTS
        .iter()
        .filter(|(field, value)| config.pointer(field).is_some_and(|it| it == value))
        .map(|(field, _)| field);
    for field in Vec::from_iter(
        IGNORED.iter().chain(CONVERTED.iter().filter(|_| is_converted)).chain(defaults),
    ) {
        config.pointer_mut(field).map(Value::take);
    }
    for field in ARGUMENTS.into_iter().filter(|_| is_converted) {
        if let Some(list) = config.pointer_mut(field).filter(|it| it.is_array()) {
            *list = list
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| (it.text("name"), it.at("value").clone()))
                .collect();
        }
    }
    // Without taints kubeadm adds its own, so an empty list is not the same as none.
    for field in
        ["/initConfiguration/nodeRegistration/taints", "/joinConfiguration/nodeRegistration/taints"]
    {
        config
            .pointer_mut(field)
            .filter(|taints| **taints == json!([]))
            .into_iter()
            .for_each(|taints| *taints = json!("none"));
    }
    config
}

/// `field` is where the configuration lies in both objects.
pub(super) fn changes(old: &Value, new: &Value, field: &str) -> Vec<FieldPath> {
    let is_converted = old.at("apiVersion") != new.at("apiVersion");
    let [old, new] = [old, new].map(|object| comparable(object.at(field), is_converted));
    differences(&old, &new, Path::root(field))
}
