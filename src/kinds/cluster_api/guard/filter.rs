//! In CEL, the writes that the guard has to see, and those of them that it may deny.
//!
//! These only filter. `engine/properties/filters.rs` tests that they let no denied write go by.

use crate::apis::cluster_api::{BOOTSTRAP, CONTROL_PLANE, ETCD, GROUP, INFRASTRUCTURE, SUPERVISOR};
use crate::policy::{Resources, trust};

pub(crate) const OF_CLUSTER_API: Resources = Resources {
    group: GROUP,
    plurals: &["clusters", "machinedeployments", "machinepools", "machines", "machinesets"],
};

/// What the guard reviews the deletions of, and what it lists.
pub(crate) const GUARDED: &[Resources] = &[
    OF_CLUSTER_API,
    Resources::all_of(CONTROL_PLANE),
    Resources::all_of(ETCD),
    Resources::all_of(INFRASTRUCTURE),
    Resources::all_of(SUPERVISOR),
];

/// Beside those, what it reviews the edits of.
pub(crate) const BLUEPRINTS: &[Resources] =
    &[Resources { group: GROUP, plurals: &["clusterclasses"] }, Resources::all_of(BOOTSTRAP)];

pub(crate) const SCALED: &[Resources] = &[
    Resources { group: GROUP, plurals: &["*/scale"] },
    Resources { group: CONTROL_PLANE, plurals: &["*/scale"] },
];

/// The endings are those of `Sort::of`.
pub(crate) const IS_GUARDED_DELETION: &str = "!oldObject.metadata.?deletionTimestamp.hasValue() &&
    oldObject.kind.matches('(Cluster|ControlPlane|Machine|MachineDeployment|MachinePool|MachineSet)$')";

/// The opposite of `Subject::is_with_its_controller`, for an object that exists.
pub(crate) fn is_not_with_its_controller() -> String {
    let has_controller = "oldObject.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false))";
    let is_generated = format!(
        "oldObject.kind == 'Cluster' ? {has_controller} :
         oldObject.kind != 'Machine' && oldObject.kind.endsWith('Machine') ?
            size(oldObject.metadata.?ownerReferences.orValue([])) > 0 :
         oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() ||
            (oldObject.kind in ['Machine', 'MachineSet'] && {has_controller})"
    );
    format!("!(oldObject != null && {} && ({is_generated}))", trust::caller_may_be_controller())
}

/// An edit of a kind that can remove or replace machines.
pub(crate) const MAY_ROLL: &str = "request.operation == 'UPDATE' &&
    object.kind.matches('^(Cluster|ClusterClass|EtcdadmCluster|MachineDeployment|MachinePool|MachineSet)$|(ControlPlane|Template)$') &&
    (object.?spec != oldObject.?spec ||
     object.metadata.?annotations[?'cluster.x-k8s.io/paused'] != oldObject.metadata.?annotations[?'cluster.x-k8s.io/paused'])";

/// Whether `new` has less than half the replicas of `old`. A number that is dropped becomes 1, and
/// a group that had none may have any.
fn halves(old: &str, new: &str) -> String {
    format!(
        "({old}.?replicas != {new}.?replicas &&
          {new}.?replicas.orValue(1) * 2 < {old}.?replicas.orValue(2147483647))"
    )
}

/// An edit that may take more than half of a group.
pub(crate) fn may_take_over_half() -> String {
    let loses_from = |list: &str| {
        let [old, new] = ["oldObject", "object"]
            .map(|it| format!("{it}.?spec.?topology.?workers.?{list}.orValue([])"));
        // Comparing each group with each would exceed the API server's budget for a long list.
        format!(
            "({old} != {new} && (size({old}) + size({new}) > 200 ||
              {old}.exists(was, !{new}.exists(now, now.?name == was.?name && !{}))))",
            halves("was", "now")
        )
    };
    let each = [
        halves("oldObject.?spec", "object.?spec"),
        halves("oldObject.?spec.?topology.?controlPlane", "object.?spec.?topology.?controlPlane"),
        "(oldObject.?spec.?topology.hasValue() && !object.?spec.?topology.hasValue())".to_owned(),
        loses_from("machineDeployments"),
        loses_from("machinePools"),
    ];
    format!("request.operation == 'UPDATE' && ({})", each.join(" || "))
}

/// The opposite of the first half of `Edit::is_autoscaling`.
pub(crate) fn is_not_managed_pool() -> String {
    format!(
        "!(oldObject != null && {} &&
           oldObject.metadata.?annotations[?'cluster.x-k8s.io/replicas-managed-by'].orValue('false') != 'false')",
        trust::caller_may_be_controller()
    )
}

/// A Scale leaves out a 0.
pub(crate) const SCALES_DOWN: &str =
    "object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)";
pub(crate) const SCALES_BELOW_HALF: &str =
    "object.?spec.?replicas.orValue(0) * 2 < oldObject.?spec.?replicas.orValue(0)";
