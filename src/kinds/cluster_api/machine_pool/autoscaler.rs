//! The annotations that bound a pool's size.

use serde_json::Value;

use super::MachinePoolSpec;
use crate::policy::{Draft, Findings, Json, Path, Request, rules};

rules! {
    /// The autoscaler ignores a pool whose bounds are not integers, are negative or are the wrong
    /// way round. Without a minimum, the number of replicas is the minimum.
    BOUNDS = deny "azure-pool-autoscaler-bounds";
}

pub(super) const MIN_SIZE: &str = "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size";
pub(super) const MAX_SIZE: &str = "cluster.k8s.io/cluster-api-autoscaler-node-group-max-size";
pub(super) const CLUSTER_API_MIN_SIZE: &str =
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";

const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");

fn written<'a>(pool: &'a Value, key: &str) -> Option<&'a str> {
    pool.annotation(key).filter(|text| !text.is_empty())
}

fn size(text: &str) -> Option<i32> {
    text.parse().ok().filter(|size| *size >= 0)
}

/// The minimum and the maximum, as written or by default. `None` for one that is malformed.
fn bounds<const V1BETA2: bool>(
    request: &Request<'_, MachinePoolSpec<V1BETA2>>,
) -> [Option<i32>; 2] {
    let pool = request.new;
    // Cluster API's webhook may not have run yet, so an absent count is read as it would set it.
    let replicas = (pool.spec.replicas)
        .or_else(|| request.old?.spec.replicas)
        .or_else(|| size(pool.annotation(CLUSTER_API_MIN_SIZE)?))
        .map_or(1, |count| count.max(0));
    let min = written(pool.raw, MIN_SIZE).map_or(Some(replicas), size);
    [min, written(pool.raw, MAX_SIZE).map_or(min, size)]
}

pub(super) fn fill<const V1BETA2: bool>(
    request: &Request<'_, MachinePoolSpec<V1BETA2>>,
    draft: &mut Draft<'_>,
) {
    if let [Some(min), Some(max)] = bounds(request)
        && min <= max
    {
        for (key, bound) in [(MIN_SIZE, min), (MAX_SIZE, max)] {
            draft.fill_metadata(ANNOTATIONS.key(key), &bound.to_string());
        }
    }
}

pub(super) fn check<const V1BETA2: bool>(
    request: &Request<'_, MachinePoolSpec<V1BETA2>>,
    findings: &mut Findings,
) {
    let pool = request.new;
    for key in [MIN_SIZE, MAX_SIZE] {
        if let Some(text) = written(pool.raw, key).filter(|text| size(text).is_none()) {
            let message = "must be an integer of 0 or more, with nothing around it";
            findings.invalid(&BOUNDS, ANNOTATIONS.key(key), message).showing(text);
        }
    }
    if let [Some(min), Some(max)] = bounds(request)
        && min > max
    {
        let (what, hint) = match written(pool.raw, MIN_SIZE) {
            Some(_) => ("the minimum", "raise it, or lower the minimum".to_owned()),
            None => ("the number of replicas", format!("raise it, or set {MIN_SIZE}")),
        };
        let message = format!("must be at least {what}, {min}");
        findings.invalid(&BOUNDS, ANNOTATIONS.key(MAX_SIZE), message).hint(hint);
    }
}
