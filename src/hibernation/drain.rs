//! Which nodes are cordoned before a sleep, and which pods are asked to leave them.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::machine::{Machine, State};
use super::node::WorkloadNode;
use crate::policy::Json;

/// On a Node that nodegate has cordoned: the request, as `NAMESPACE/NAME`.
pub(crate) const CORDONED_BY: &str = "nodegate.io/cordoned-by";
/// How long nodegate waits for the pods that it deletes when the drain has timed out.
pub(crate) const LAST_GRACE: Duration = Duration::from_secs(120);

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// The priority of class system-cluster-critical.
const CRITICAL: i64 = 2_000_000_000;

/// The merge patch that cordons the node, if its machine is to sleep. A node that somebody else
/// has cordoned is left alone, so that the resume does not uncordon it.
pub(crate) fn cordon(node: &Value, machines: &[Machine], request: &str) -> Option<Value> {
    let node = WorkloadNode::read(node);
    let machine = node.machine(machines)?;
    let sleeps = !machine.is_leaving && machine.state != State::KeptOff;
    (sleeps && !node.is_cordoned).then(|| cordon_patch(Some(request)))
}

/// The merge patch that undoes [`cordon`]. It also applies to a node that an earlier request for
/// the same machines has cordoned.
pub(crate) fn uncordon(node: &Value, machines: &[Machine], request: &str) -> Option<Value> {
    let is_ours = node.annotation(CORDONED_BY)? == request
        || WorkloadNode::read(node).machine(machines).is_some();
    is_ours.then(|| cordon_patch(None))
}

/// Cordons a node in the name of `request`, or uncordons it if there is none.
fn cordon_patch(request: Option<&str>) -> Value {
    json!({
        "metadata": {"annotations": {CORDONED_BY: request}},
        "spec": {"unschedulable": request.map(|_| true)},
    })
}

/// The nodes whose kubelets can still end a pod.
pub(crate) fn nodes_to_empty<'a>(nodes: &'a [Value], machines: &[Machine]) -> BTreeSet<&'a str> {
    let is_up =
        |it: &Machine| !it.is_leaving && matches!(it.state, State::Running | State::Halfway);
    let works =
        |node: &WorkloadNode<'_>| node.is_ready && node.machine(machines).is_some_and(is_up);
    nodes.iter().map(WorkloadNode::read).filter(works).map(|node| node.name).collect()
}

/// The namespaces of the webhooks that must answer before a Node can be changed. If their pods
/// were evicted while every node is cordoned, no node could be uncordoned again.
pub(crate) fn needed_to_uncordon(configurations: &[Value]) -> BTreeSet<&str> {
    let webhooks = configurations.iter().flat_map(|it| it.list("webhooks")).map(Webhook::read);
    let needed = webhooks.filter(|webhook| webhook.fails_closed && webhook.reviews_node_updates);
    needed.map(|webhook| webhook.service_namespace).collect()
}

/// An admission webhook of the cluster that sleeps.
struct Webhook<'a> {
    service_namespace: &'a str,
    fails_closed: bool,
    reviews_node_updates: bool,
}

impl<'a> Webhook<'a> {
    fn read(webhook: &'a Value) -> Self {
        let covers_node_updates = |rule: &Value| {
            let lists_any = |field, wanted: &[&str]| {
                rule.list(field).iter().any(|it| wanted.iter().any(|one| it == one))
            };
            lists_any("apiGroups", &["", "*"])
                && lists_any("resources", &["nodes", "*", "*/*"])
                && lists_any("operations", &["UPDATE", "*"])
        };
        Self {
            service_namespace: webhook.text("clientConfig.service.namespace"),
            fails_closed: webhook.text("failurePolicy") != "Ignore",
            reviews_node_updates: webhook.list("rules").iter().any(covers_node_updates),
        }
    }
}

/// Whether the pod is evicted before the sleep. Any other pod stays on its node, where it stops
/// and starts with the operating system.
pub(crate) fn must_leave(pod: &Value, spared_namespaces: &BTreeSet<&str>) -> bool {
    let pod = Pod::read(pod);
    let loses_data = pod.has_local_files && !pod.has_claim && !pod.is_safe_to_evict;
    let is_needed = pod.is_critical || spared_namespaces.contains(pod.namespace);
    pod.is_replaced_elsewhere && !loses_data && !is_needed && !pod.has_ended
}

struct Pod<'a> {
    namespace: &'a str,
    /// Whether a controller makes a new pod for it, which any node can run.
    is_replaced_elsewhere: bool,
    /// Whether it has an `emptyDir` on disk, which an eviction deletes.
    has_local_files: bool,
    has_claim: bool,
    is_safe_to_evict: bool,
    is_critical: bool,
    has_ended: bool,
}

impl<'a> Pod<'a> {
    fn read(pod: &'a Value) -> Self {
        let controller = pod.owners().iter().find(|owner| owner.flag("controller"));
        // The controller of a static pod is its Node.
        let is_tied_to_node = |owner: &Value| matches!(owner.text("kind"), "DaemonSet" | "Node");
        let volumes = pod.list("spec.volumes");
        let is_on_disk =
            |it: &Value| it.at("emptyDir").is_object() && it.text("emptyDir.medium").is_empty();
        Self {
            namespace: pod.namespace(),
            is_replaced_elsewhere: controller.is_some_and(|owner| !is_tied_to_node(owner)),
            has_local_files: volumes.iter().any(is_on_disk),
            has_claim: volumes.iter().any(|it| it.at("persistentVolumeClaim").is_object()),
            is_safe_to_evict: pod.annotation(SAFE_TO_EVICT) == Some("true"),
            is_critical: pod.at("spec.priority").as_i64() >= Some(CRITICAL),
            has_ended: matches!(pod.text("status.phase"), "Succeeded" | "Failed"),
        }
    }
}
