//! Which nodes are cordoned before a sleep, and which pods are asked to leave them.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::health::machine_of;
use super::machine::{Machine, State};
use crate::policy::Json;

/// On a Node that nodegate has cordoned: the request, as `NAMESPACE/NAME`.
pub(crate) const CORDONED_BY: &str = "nodegate.io/cordoned-by";
/// How long pods get to end once the timeout has had them deleted.
pub(crate) const LAST_GRACE: Duration = Duration::from_secs(120);

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// The priority of class system-cluster-critical.
const CRITICAL: i64 = 2_000_000_000;

/// The merge patch that cordons the node, if it is to sleep. One that is cordoned already is somebody else's.
pub(crate) fn cordon(node: &Value, machines: &[Machine], request: &str) -> Option<Value> {
    let sleeps =
        machine_of(node, machines).is_some_and(|it| !it.is_leaving && it.state != State::KeptOff);
    (sleeps && !node.flag("spec.unschedulable")).then(|| {
        json!({"metadata": {"annotations": {CORDONED_BY: request}}, "spec": {"unschedulable": true}})
    })
}

/// The merge patch that undoes [`cordon`]. A later request for the same machines takes that over.
pub(crate) fn uncordon(node: &Value, machines: &[Machine], request: &str) -> Option<Value> {
    let is_ours = node.annotation(CORDONED_BY)? == request || machine_of(node, machines).is_some();
    is_ours.then(|| json!({"metadata": {"annotations": {CORDONED_BY: null}}, "spec": {"unschedulable": null}}))
}

/// The nodes whose kubelets can still end a pod.
pub(crate) fn nodes_to_empty<'a>(nodes: &'a [Value], machines: &[Machine]) -> BTreeSet<&'a str> {
    let is_up =
        |it: &Machine| !it.is_leaving && matches!(it.state, State::Running | State::Halfway);
    let works = |node: &&Value| {
        super::health::has(node, "Ready", "True") && machine_of(node, machines).is_some_and(is_up)
    };
    nodes.iter().filter(works).map(Json::name).collect()
}

/// The namespaces of the webhooks without which no Node can be changed, and so none uncordoned.
pub(crate) fn needed_to_uncordon(configurations: &[Value]) -> BTreeSet<&str> {
    let covers_nodes = |rule: &Value| {
        let has = |field, wanted: &[&str]| {
            rule.list(field).iter().any(|it| wanted.iter().any(|one| it == one))
        };
        has("apiGroups", &["", "*"])
            && has("resources", &["nodes", "*", "*/*"])
            && has("operations", &["UPDATE", "*"])
    };
    let webhooks = configurations.iter().flat_map(|it| it.list("webhooks"));
    let needed = webhooks.filter(|it| {
        it.text("failurePolicy") != "Ignore" && it.list("rules").iter().any(covers_nodes)
    });
    needed.map(|it| it.text("clientConfig.service.namespace")).collect()
}

/// The others stay on their node, end with its operating system and start again with it.
pub(crate) fn must_leave(pod: &Value, spared_namespaces: &BTreeSet<&str>) -> bool {
    let controller = pod.owners().iter().find(|owner| owner.flag("controller"));
    // A Node controls its static pods.
    let comes_back = controller.is_some_and(|it| !["DaemonSet", "Node"].contains(&it.text("kind")));
    let volumes = pod.list("spec.volumes");
    let has_files = volumes
        .iter()
        .any(|it| it.at("emptyDir").is_object() && it.text("emptyDir.medium").is_empty());
    let has_claim = volumes.iter().any(|it| it.at("persistentVolumeClaim").is_object());
    let loses_data = has_files && !has_claim && pod.annotation(SAFE_TO_EVICT) != Some("true");
    let is_needed = pod.at("spec.priority").as_i64() >= Some(CRITICAL)
        || spared_namespaces.contains(pod.namespace());
    comes_back
        && !loses_data
        && !is_needed
        && !matches!(pod.text("status.phase"), "Succeeded" | "Failed")
}
