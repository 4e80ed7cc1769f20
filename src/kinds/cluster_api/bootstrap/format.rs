//! The format of the user data, against the image that is to read it.

use super::subject::Subject;
use crate::model::bootstrap::Format;
use crate::policy::{Findings, rules};

rules! {
    /// The image does not read this format of bootstrap data, so its machines never join.
    FORMAT = warn "bootstrap-format";
}

const SYSTEMS_WITH_IGNITION: [&str; 3] = ["flatcar", "coreos", "fcos"];
const SYSTEMS_WITH_CLOUD_INIT: [&str; 4] = ["ubuntu", "debian", "rocky", "alma"];

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let user_data = &subject.bootstrap.user_data;
    let field = &user_data.format_field;
    let format = subject.format();
    let runs_ignition = subject.machines.image_is_any(&SYSTEMS_WITH_IGNITION);
    let runs_cloud_init = !runs_ignition && subject.machines.image_is_any(&SYSTEMS_WITH_CLOUD_INIT);
    if format == Format::CloudConfig && runs_ignition {
        findings.invalid(&FORMAT, field, "should be ignition, as the image runs no cloud-init");
    }
    if format == Format::Ignition && runs_cloud_init {
        findings.invalid(&FORMAT, field, "is ignition, but the image runs cloud-init");
    }
    if format != Format::Ignition && user_data.has_own_ignition_config && !subject.is_patched() {
        findings.invalid(&FORMAT, field, "must be ignition, since there are settings for Ignition");
    }
}
