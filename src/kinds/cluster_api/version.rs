//! Versions of Kubernetes: their form, and the steps between them.

use semver::Version;

use crate::model::Text;
use crate::policy::{Findings, rules};

rules! {
    /// Cluster API takes only a whole semantic version, such as v1.33.4. A malformed suffix is a
    /// warning, since releases before v1.14 admit it.
    FORM = deny "kubernetes-version";
    /// Kubernetes is upgraded one minor release at a time, and cannot be downgraded.
    STEP = deny "kubernetes-version-step";
}

/// What is being upgraded. Cluster API's checks of the two differ at the edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Upgraded {
    ControlPlane,
    Topology,
}

pub(super) fn parse(version: &Text) -> Option<Version> {
    let text = version.as_str();
    Version::parse(text.strip_prefix('v').unwrap_or(text)).ok()
}

pub(super) fn check_form(version: &Text, findings: &mut Findings) {
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses it in `validate`, as the webhooks of Clusters and control planes do.
    if parse(version).is_none() {
        findings
            .invalid(&FORM, version, "must be a whole version, such as v1.33.4")
            .showing(version.as_str())
            .certain_if(!suits_older_releases(version.as_str()));
    }
}

/// Whether it has three numbers, followed only by the characters that older releases allow.
fn suits_older_releases(text: &str) -> bool {
    let is_number = |part: &str| part.parse::<u64>().is_ok_and(|number| number.to_string() == part);
    let is_patch = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
    };
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    parts.by_ref().take(2).all(is_number) && parts.next().is_some_and(is_patch)
}

/// Judges an update that changes the version from `before` to `version`.
pub(super) fn check_step(
    before: &Text,
    version: &Text,
    upgraded: Upgraded,
    findings: &mut Findings,
) {
    let Some((old, new)) = parse(before).zip(parse(version)) else { return };
    let is_topology = upgraded == Upgraded::Topology;
    let next_minor = old.minor.saturating_add(1);
    let is_earlier_patch = new.minor == old.minor && new.patch < old.patch;
    // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go` refuses a skipped release in `validateVersion`.
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses that, and a downgrade, in `validateTopologyVersionUpdate`.
    if new.minor > next_minor {
        // Older releases let a topology go to a pre-release of the minor release after the next.
        let is_such_pre_release = new < Version::new(old.major, next_minor.saturating_add(1), 0);
        let message = format!("may not skip a minor release; go to v1.{next_minor} first");
        findings
            .forbidden(&STEP, version, message)
            .certain_if(!(is_topology && is_such_pre_release));
    } else if new.minor < old.minor || is_topology && is_earlier_patch {
        // A control plane admits a step back, which may undo a failed upgrade.
        findings
            .forbidden(&STEP, version, format!("is a downgrade from v{old}"))
            .certain_if(is_topology);
    }
}
