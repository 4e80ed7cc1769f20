//! Whether the cluster autoscaler can do its work on a group of workers.

use crate::checks::autoscaler::{self, Bounds, INEFFECTIVE};
use crate::model::Part;
use crate::model::group::Group;
use crate::policy::{Findings, Premise};

/// With both of these, the autoscaler knows the size of a node before the group has one.
const NODE_SIZE: [&str; 2] = [
    "capacity.cluster-autoscaler.kubernetes.io/cpu",
    "capacity.cluster-autoscaler.kubernetes.io/memory",
];

pub(super) fn check(group: &Part<Group>, findings: &mut Findings) {
    let Some(Bounds { min, max }) = autoscaler::check(&group.size, findings) else { return };
    // A stored object always has `replicas`, so it is a fault only in a manifest, which resets the
    // count each time that it is applied.
    let is_pinned = group.size.replicas.is_written() && !group.meta.is_stored;
    if min < max && is_pinned && !findings.has(&INEFFECTIVE) {
        findings
            .forbidden(
                &INEFFECTIVE,
                &group.size.replicas,
                "undoes the autoscaler's work at each apply",
            )
            .hint("leave it out")
            .assuming(Premise::IsManifest);
    }
    let annotations = &group.meta.annotations;
    let provider = group.machine_template.infrastructure();
    let lacks_node_size = provider.is_some_and(|facts| facts.reports_node_size == Some(false))
        && NODE_SIZE.iter().any(|key| annotations.value_of(key).is_none());
    if min == 0 && max > 0 && lacks_node_size {
        findings
            .required(
                &INEFFECTIVE,
                annotations,
                "gives no node size, so the pool cannot grow from zero",
            )
            .hint("set capacity.cluster-autoscaler.kubernetes.io/cpu and /memory");
    }
}
