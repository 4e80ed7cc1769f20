//! CAPZ's own rules, since its webhook need not be installed beside azure-operator.

use super::{AzureMachinePoolSpec, TEMPLATE};
use crate::kinds::azure::capz;
use crate::policy::{Findings, SPEC, rules};

rules! {
    /// Azure gives a machine 5 to 15 minutes' notice of its termination, and refuses other times.
    NOTICE = deny "azure-pool-termination-notice";
    /// With maxSurge and maxUnavailable both 0, no machine of the pool could ever be replaced.
    ROLLING_UPDATE = deny "azure-pool-rolling-update";
    /// A pool's role is assigned to its system-assigned identity, so there must be one.
    ROLE_ASSIGNMENT = deny "azure-pool-role-assignment";
}

pub(super) fn check(spec: &AzureMachinePoolSpec, findings: &mut Findings) {
    if let Some(image) = &spec.template.image {
        capz::check_image(image, TEMPLATE.field("image"), findings);
    }
    let field = SPEC.field("userAssignedIdentities");
    capz::check_identities(&spec.identity, &spec.user_assigned_identities, field, findings);
    if !spec.role_assignment_name.is_empty() && spec.identity != "SystemAssigned" {
        let message = "may be set only when identity is SystemAssigned";
        findings.forbidden(&ROLE_ASSIGNMENT, SPEC.field("roleAssignmentName"), message);
    }
    if spec.template.terminate_notification_timeout.is_some_and(|it| !(5..=15).contains(&it)) {
        let field = TEMPLATE.field("terminateNotificationTimeout");
        findings.invalid(&NOTICE, field, "must be from 5 to 15 minutes");
    }
    // The CRD defaults maxSurge to 1 and maxUnavailable to 0.
    let bounds = &spec.strategy.rolling_update;
    if bounds.max_surge == 0 && (bounds.max_unavailable.is_null() || bounds.max_unavailable == 0) {
        let field = SPEC.field("strategy.rollingUpdate.maxSurge");
        findings.invalid(&ROLLING_UPDATE, field, "may not be 0 while maxUnavailable is 0");
    }
}
