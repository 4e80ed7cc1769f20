//! The settings of `gce`.

use super::{CONFLICT, DISK, Deployment, NAME, ZONE, check_choice, settings};
use crate::policy::Findings;
use crate::syntax::placeholder::has_placeholder;

settings!(Gce {
    automatic_restart: "automaticRestart",
    disk_size: "diskSize",
    disk_type: "diskType",
    labels: "labels",
    preemptible: "preemptible",
    zone: "zone",
});

impl Gce {
    pub(super) fn check(&self, deployment: &Deployment, findings: &mut Findings) {
        check_choice(&DISK, &self.disk_type, &["pd-standard", "pd-ssd"], findings);
        if self.disk_size.integer().is_some_and(|size| size != 0 && size < 10) {
            findings.invalid(&DISK, &self.disk_size, "must be at least 10");
        }
        if self.preemptible.is_true() && self.automatic_restart.is_true() {
            let message = "may not be set for a preemptible machine";
            findings.invalid(&CONFLICT, &self.automatic_restart, message);
        }
        if self.zone.text().ends_with(|c: char| c.is_ascii_digit()) {
            let message = "must be a zone such as europe-west3-a, not a region";
            findings.invalid(&ZONE, &self.zone, message);
        }
        if self.has_malformed_label() {
            let message = "must have only lower-case letters, digits, '-' and '_'";
            findings.invalid(&NAME, &self.labels, message);
        }
        let name = deployment.name.as_str();
        if name.starts_with(|c: char| c.is_ascii_digit()) || name.contains('.') {
            let message =
                "must start with a letter and have no dot, as instances are named after it";
            findings.invalid(&NAME, &deployment.name, message);
        }
    }

    /// Kubernetes' labels may have capitals, dots and a slash, but Google's may not.
    fn has_malformed_label(&self) -> bool {
        let is_refused = |c: char| c.is_ascii_uppercase() || c == '.' || c == '/';
        let is_malformed = |text: &str| text.contains(is_refused) && !has_placeholder(text);
        let mut labels = self.labels.value().as_object().into_iter().flatten();
        labels.any(|(key, value)| is_malformed(key) || value.as_str().is_some_and(is_malformed))
    }
}
