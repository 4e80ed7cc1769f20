//! The autoscaler's bounds, and those of Cluster API's defaults that it still has.
//!
//! `replicas` is never set: Cluster API derives it from annotations of its own.

use super::{MACHINE, MachinePoolSpec};
use crate::kinds::common::giant_swarm::pool::CLUSTER_NAME_LABEL;
use crate::policy::{Draft, Json, Request, SPEC};

pub(super) const MIN_SIZE: &str = "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size";
pub(super) const MAX_SIZE: &str = "cluster.k8s.io/cluster-api-autoscaler-node-group-max-size";
pub(super) const CLUSTER_API_MIN_SIZE: &str =
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";

pub(super) fn apply<const V1BETA2: bool>(
    request: &Request<'_, MachinePoolSpec<V1BETA2>>,
    draft: &mut Draft<'_>,
) {
    let pool = request.new;
    let size = |key| pool.annotation(key)?.parse::<i32>().ok();
    // Cluster API's webhook may not have run yet, so an absent count is read as it would set it.
    let replicas = (pool.spec.replicas)
        .or_else(|| request.old?.spec.replicas)
        .or_else(|| size(CLUSTER_API_MIN_SIZE))
        .map_or(1, |count| count.max(0));
    let min = size(MIN_SIZE).filter(|min| *min >= 0).unwrap_or(replicas);
    let max = size(MAX_SIZE).map_or(min, |max| max.max(min));
    for (key, bound) in [(MIN_SIZE, min), (MAX_SIZE, max)] {
        if size(key) != Some(bound) {
            draft.annotate(key, Some(&bound.to_string()));
        }
    }

    if !pool.spec.cluster_name.is_empty() {
        draft.label(CLUSTER_NAME_LABEL, &pool.spec.cluster_name);
    }
    if V1BETA2 {
        return;
    }
    draft.fill(SPEC.field("minReadySeconds"), 0);
    for (field, reference) in pool.spec.template.spec.references() {
        if !reference.name.is_empty() && !pool.namespace().is_empty() {
            draft.fill(MACHINE.field(field).field("namespace"), pool.namespace());
        }
    }
}
