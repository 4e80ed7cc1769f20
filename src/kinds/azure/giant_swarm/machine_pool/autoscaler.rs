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

/// The annotation's text, unless it is absent or empty.
fn written<'a>(pool: &'a Value, key: &str) -> Option<&'a str> {
    pool.annotation(key).filter(|text| !text.is_empty())
}

fn parse_size(text: &str) -> Option<i32> {
    text.parse().ok().filter(|size| *size >= 0)
}

struct Bounds {
    min: i32,
    max: i32,
}

impl Bounds {
    /// The bounds as they are written or would be defaulted. `None` if either is malformed.
    fn of(request: &Request<'_, MachinePoolSpec>) -> Option<Self> {
        let pool = request.new;
        // Cluster API's webhook may not have run yet, so an absent count is read as it would set it.
        let replicas = (pool.spec.replicas)
            .or_else(|| request.old?.spec.replicas)
            .or_else(|| parse_size(pool.annotation(CLUSTER_API_MIN_SIZE)?))
            .map_or(1, |count| count.max(0));
        let min = written(pool.raw, MIN_SIZE).map_or(Some(replicas), parse_size)?;
        let max = written(pool.raw, MAX_SIZE).map_or(Some(min), parse_size)?;
        Some(Self { min, max })
    }
}

pub(super) fn fill(request: &Request<'_, MachinePoolSpec>, draft: &mut Draft<'_>) {
    if let Some(Bounds { min, max }) = Bounds::of(request)
        && min <= max
    {
        draft.fill_metadata(ANNOTATIONS.key(MIN_SIZE), &min.to_string());
        draft.fill_metadata(ANNOTATIONS.key(MAX_SIZE), &max.to_string());
    }
}

pub(super) fn check(request: &Request<'_, MachinePoolSpec>, findings: &mut Findings) {
    let pool = request.new.raw;
    for key in [MIN_SIZE, MAX_SIZE] {
        if let Some(text) = written(pool, key).filter(|text| parse_size(text).is_none()) {
            let message = "must be an integer of 0 or more, with nothing around it";
            findings.invalid(&BOUNDS, ANNOTATIONS.key(key), message).showing(text);
        }
    }
    let Some(Bounds { min, .. }) = Bounds::of(request).filter(|it| it.min > it.max) else { return };
    let field = ANNOTATIONS.key(MAX_SIZE);
    if written(pool, MIN_SIZE).is_some() {
        findings
            .invalid(&BOUNDS, field, format!("must be at least the minimum, {min}"))
            .hint("raise it, or lower the minimum");
    } else {
        findings
            .invalid(&BOUNDS, field, format!("must be at least the number of replicas, {min}"))
            .hint(format!("raise it, or set {MIN_SIZE}"));
    }
}
