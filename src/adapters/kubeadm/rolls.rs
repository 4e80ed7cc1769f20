//! The edits to a kubeadm configuration for which Cluster API replaces machines.
//!
//! It mirrors `UpToDate` in cluster-api's `controlplane/kubeadm/pkg/filters.go`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::adapters::common::{replacing, rolls_for_any_edit};
use crate::model::rollout::{Replaces, RollingEdit};
use crate::policy::{FieldPath, Json, Path, Segment, differences};

/// Cluster API applies these to the running cluster, or sets them itself.
const NEVER_COMPARED: &[&str] = &[
    "/clusterConfiguration/dns",
    "/clusterConfiguration/controlPlaneEndpoint",
    "/clusterConfiguration/apiServer/timeoutForControlPlane",
    "/joinConfiguration/discovery",
    "/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
    "/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
];

/// Only v1beta1 has these. Since v1.11, Cluster API drops them as it stores the object.
const DROPPED: &[&str] = &[
    "/useExperimentalRetryJoin",
    "/clusterConfiguration/apiVersion",
    "/clusterConfiguration/kind",
    "/clusterConfiguration/clusterName",
    "/clusterConfiguration/kubernetesVersion",
    "/clusterConfiguration/networking",
    "/initConfiguration/apiVersion",
    "/initConfiguration/kind",
    "/joinConfiguration/apiVersion",
    "/joinConfiguration/kind",
];

/// The conversion between the two API versions rewrites or moves these.
const CHANGED_BY_CONVERSION: &[&str] =
    &["/initConfiguration/bootstrapTokens", "/joinConfiguration/timeouts/tlsBootstrapSeconds"];

/// Fields with the value that they have if they are left out.
const DEFAULTS: [(&str, &str); 3] = [
    ("/format", "cloud-config"),
    ("/initConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
    ("/joinConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent"),
];

/// These are maps in v1beta1, and lists in v1beta2.
const ARGUMENTS: [&str; 6] = [
    "/clusterConfiguration/apiServer/extraArgs",
    "/clusterConfiguration/controllerManager/extraArgs",
    "/clusterConfiguration/scheduler/extraArgs",
    "/clusterConfiguration/etcd/local/extraArgs",
    "/initConfiguration/nodeRegistration/kubeletExtraArgs",
    "/joinConfiguration/nodeRegistration/kubeletExtraArgs",
];

const TAINTS: [&str; 2] =
    ["/initConfiguration/nodeRegistration/taints", "/joinConfiguration/nodeRegistration/taints"];

pub(super) fn of_control_plane(old: &Value, new: &Value) -> Vec<RollingEdit> {
    let edit = |field: FieldPath| {
        let replaces = match field.segments().get(2).and_then(Segment::name) {
            Some("initConfiguration") => Replaces::FirstMachine,
            Some("joinConfiguration") => Replaces::JoinedMachines,
            _ => Replaces::All,
        };
        RollingEdit { field, replaces }
    };
    edits(old, new, "spec.kubeadmConfigSpec").into_iter().map(edit).collect()
}

pub(super) fn of_control_plane_template(old: &Value, new: &Value) -> Vec<RollingEdit> {
    replacing(Replaces::All, edits(old, new, "spec.template.spec.kubeadmConfigSpec"))
}

/// Workers are replaced for any edit of their template, but not for its conversion alone.
pub(super) fn of_config_template(old: &Value, new: &Value) -> Vec<RollingEdit> {
    if is_converted(old, new) {
        replacing(Replaces::All, edits(old, new, "spec.template.spec"))
    } else {
        rolls_for_any_edit(old, new)
    }
}

fn is_converted(old: &Value, new: &Value) -> bool {
    old.at("apiVersion") != new.at("apiVersion")
}

/// `field` is where the configuration lies in both objects.
fn edits(old: &Value, new: &Value, field: &str) -> Vec<FieldPath> {
    let comparable = |object: &Value| {
        let mut config = object.at(field).clone();
        drop_what_is_not_compared(&mut config);
        if is_converted(old, new) {
            undo_conversion(&mut config);
        }
        config
    };
    differences(&comparable(old), &comparable(new), Path::root(field))
}

fn drop_what_is_not_compared(config: &mut Value) {
    for field in NEVER_COMPARED.iter().chain(DROPPED) {
        config.pointer_mut(field).map(Value::take);
    }
    for (field, default) in DEFAULTS {
        config.pointer_mut(field).filter(|value| *value == default).map(Value::take);
    }
    // kubeadm adds its own taints if the list is absent, but not if it is empty. `differences`
    // takes the two for equal, so an empty list is replaced with a marker.
    for field in TAINTS {
        if let Some(taints) = config.pointer_mut(field).filter(|taints| **taints == json!([])) {
            *taints = json!("none");
        }
    }
}

fn undo_conversion(config: &mut Value) {
    for field in CHANGED_BY_CONVERSION {
        config.pointer_mut(field).map(Value::take);
    }
    // Cluster API stores a map as a list that is sorted by name, in `ConvertToArgs`. It then takes
    // a list in any other order for an edit.
    for field in ARGUMENTS {
        let Some(arguments) = config.pointer_mut(field) else { continue };
        if let Some(map) = arguments.as_object() {
            let sorted = BTreeMap::from_iter(map).into_iter();
            *arguments =
                sorted.map(|(name, value)| json!({"name": name, "value": value})).collect();
        }
    }
}
