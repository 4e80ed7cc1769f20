//! The defaults that Cluster API's own webhook gives a pool, since that webhook may not be installed.
//!
//! `replicas` is never set: Cluster API derives it from annotations of its own.

use super::{MACHINE, MachinePoolSpec};
use crate::apis::ApiVersion;
use crate::kinds::azure::giant_swarm::LABELS;
use crate::kinds::azure::giant_swarm::pool::CLUSTER_NAME_LABEL;
use crate::policy::{Draft, Json, Request, SPEC};

pub(super) fn apply(request: &Request<'_, MachinePoolSpec>, draft: &mut Draft<'_>) {
    let pool = request.new;
    if !pool.spec.cluster_name.is_empty() {
        draft.fill_metadata(LABELS.key(CLUSTER_NAME_LABEL), &pool.spec.cluster_name);
    }
    // The remaining fields are gone from v1beta2.
    if ApiVersion::of(pool.raw) >= ApiVersion::V1Beta2 {
        return;
    }
    draft.fill(SPEC.field("minReadySeconds"), 0);
    for (field, reference) in pool.spec.template.spec.references() {
        if !reference.name.is_empty() && !pool.namespace().is_empty() {
            draft.fill(MACHINE.field(field).field("namespace"), pool.namespace());
        }
    }
}
