//! Those of Cluster API's defaults that it still has.
//!
//! `replicas` is never set: Cluster API derives it from annotations of its own.

use super::{MACHINE, MachinePoolSpec};
use crate::kinds::azure::giant_swarm::LABELS;
use crate::kinds::azure::giant_swarm::pool::CLUSTER_NAME_LABEL;
use crate::policy::{Draft, Json, Request, SPEC};

pub(super) fn apply<const V1BETA2: bool>(
    request: &Request<'_, MachinePoolSpec<V1BETA2>>,
    draft: &mut Draft<'_>,
) {
    let pool = request.new;
    if !pool.spec.cluster_name.is_empty() {
        draft.fill_metadata(LABELS.key(CLUSTER_NAME_LABEL), &pool.spec.cluster_name);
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
