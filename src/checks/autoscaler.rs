//! The annotations by which the cluster autoscaler finds a pool and its bounds.

use crate::model::Text;
use crate::model::size::Size;
use crate::policy::{Findings, rules};

rules! {
    /// The autoscaler gives up on a pool whose bounds are not integers, are negative or are the
    /// wrong way round. A bound that is left out counts as 0.
    BOUNDS = deny "autoscaler-bounds";
    /// The autoscaler will not scale this pool as its author expects. It reads only the pool's own
    /// annotations, and leaves alone a pool that is outside its bounds.
    INEFFECTIVE = warn "autoscaler-ineffective";
}

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub min: i64,
    pub max: i64,
}

/// Returns the bounds, if the pool has sound ones.
pub(crate) fn check(size: &Size, findings: &mut Findings) -> Option<Bounds> {
    if !size.is_autoscaled() {
        let message = "is read only from the pool's own metadata.annotations";
        findings.forbidden(&INEFFECTIVE, size.misplaced_bound.as_ref()?, message);
        return None;
    }
    let Bounds { min, max } = check_each_bound(size, findings)?;
    // Certain: autoscaler `cluster-autoscaler/cloudprovider/clusterapi/clusterapi_utils.go` refuses this order in `parseScalingBounds`.
    if max < min {
        findings.invalid(&BOUNDS, &size.max, format!("must be at least the minimum, {min}"));
        return None;
    }
    if size.replicas.get().is_some_and(|count| !(min..=max).contains(&count)) {
        let message = format!("is outside the autoscaler's bounds, {min} to {max}");
        findings.invalid(&INEFFECTIVE, &size.replicas, message);
    }
    Some(Bounds { min, max })
}

/// Judges the two bounds apart from each other, and returns them if both can be read.
pub(crate) fn check_each_bound(size: &Size, findings: &mut Findings) -> Option<Bounds> {
    let min = check_bound(&size.min, findings);
    let max = check_bound(&size.max, findings);
    Some(Bounds { min: min?, max: max? })
}

fn check_bound(bound: &Text, findings: &mut Findings) -> Option<i64> {
    let Some(text) = bound.known() else { return Some(0) };
    let number = text.parse().ok().filter(|number| *number >= 0);
    // Certain: autoscaler `cluster-autoscaler/cloudprovider/clusterapi/clusterapi_utils.go` refuses anything else in `parseScalingBounds`.
    if number.is_none() {
        findings.invalid(&BOUNDS, bound, "must be an integer of 0 or more");
    }
    number
}
