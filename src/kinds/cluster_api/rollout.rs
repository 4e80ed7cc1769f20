//! The bounds of a deployment's rollout, in a MachineDeployment, a topology or a class.

use crate::model::rollout::Rollout;
use crate::model::{Meta, Release};
use crate::policy::{Amount, Findings, rules};

rules! {
    /// Cluster API refuses these bounds. Each is a number or a percentage, and they may not both be
    /// 0, which `maxUnavailable` is unless it is set. In v1beta1 two zeros are a warning: releases
    /// before v1.11 admit them, and take one machine down at a time.
    ROLLOUT = deny "cluster-api-rollout";
}

/// Whether the bounds reach a deployment as they are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Applies {
    AsWritten,
    /// They stand in a class, and a topology may give others.
    UnlessOverridden,
}

/// `holder` is the object in which the rollout is written.
pub(super) fn check(rollout: &Rollout, holder: &Meta, applies: Applies, findings: &mut Findings) {
    let Rollout { max_surge, max_unavailable, .. } = rollout;
    // Release v1.11 began to check the bounds in a class, and to refuse two zeros.
    let is_strict = holder.needs_at_least(Release(11));
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses other forms, and since v1.11 two zeros, in `validateRolloutStrategy`.
    for bound in [max_surge, max_unavailable] {
        // Cluster API admits a negative bound, although it makes no sense.
        if bound.is_unknown() || bound.get().is_some_and(Amount::is_negative) {
            let message = "must be an unquoted integer of 0 or more, or a percentage such as 25%";
            findings
                .invalid(&ROLLOUT, bound, message)
                .certain_if(bound.is_unknown() && (is_strict || applies == Applies::AsWritten));
        }
    }
    const ZERO: Option<Amount> = Some(Amount::Count(0));
    let removes_none = max_unavailable.get() == ZERO || !max_unavailable.is_written();
    if max_surge.get() == ZERO && removes_none && !rollout.strategy.may_equal("OnDelete") {
        findings
            .invalid(&ROLLOUT, max_surge, "may not be 0 while maxUnavailable is 0")
            .hint("set maxUnavailable to 1")
            .certain_if(
                is_strict && (max_unavailable.is_written() || applies == Applies::AsWritten),
            );
    }
}
