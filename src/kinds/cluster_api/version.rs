//! Kubernetes versions: their form, the steps between them, and the images that carry them.

use semver::Version;

use super::machines::Image;
use super::review::Review;
use crate::policy::{Field, Findings, rules};

rules! {
    /// Cluster API takes only a whole semantic version, such as v1.33.4. A malformed suffix is a
    /// warning, since releases before v1.14 admit it.
    FORM = deny "kubernetes-version";
    /// Kubernetes is upgraded one minor release at a time, and cannot be downgraded.
    STEP = deny "kubernetes-version-step";
    /// The image's name says that it carries another Kubernetes version. Its machines would run
    /// that version, or be replaced again and again because they never match.
    IMAGE = warn "kubernetes-version-image";
}

pub(super) fn parse(text: &str) -> Option<Version> {
    Version::parse(text.strip_prefix('v').unwrap_or(text)).ok()
}

pub(super) fn check_form(field: &Field<'_>, findings: &mut Findings) -> Option<Version> {
    let version = parse(field.str());
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses it in `validate`, as the webhooks of Clusters and control planes do.
    if version.is_none() {
        findings
            .invalid(&FORM, field, "must be a whole version, such as v1.33.4")
            .showing(field.str())
            .certain_if(!has_three_numbers(field.str()));
    }
    version
}

/// Whether it is a whole version followed by a suffix of the letters that older releases allow.
fn has_three_numbers(text: &str) -> bool {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.');
    let is_number = |part: &str| part.parse::<u64>().is_ok_and(|number| number.to_string() == part);
    let is_patch = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
    };
    parts.by_ref().take(2).all(is_number) && parts.next().is_some_and(is_patch)
}

/// A control plane admits a step back, which may undo a failed upgrade; a topology does not.
pub(super) fn check_step(
    review: &Review<'_>,
    field: &Field<'_>,
    is_topology: bool,
    findings: &mut Findings,
) {
    let old = review.changed_from(field).and_then(|old| parse(old.as_str()?));
    let Some((old, new)) = old.zip(parse(field.str())) else { return };
    // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go` refuses a skipped release in `validateVersion`.
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses that, and a downgrade, in `validateTopologyVersionUpdate`.
    if new.minor > old.minor.saturating_add(1) {
        // Older releases let a topology go to a pre-release of the next but one.
        let is_below_limit = new < Version::new(old.major, old.minor.saturating_add(2), 0);
        let message = format!("may not skip a minor release; go to v1.{} first", old.minor + 1);
        findings.forbidden(&STEP, field, message).certain_if(!(is_topology && is_below_limit));
    } else if new.minor < old.minor
        || is_topology && (new.minor, new.patch) < (old.minor, old.patch)
    {
        findings
            .forbidden(&STEP, field, format!("is a downgrade from v{old}"))
            .certain_if(is_topology);
    }
}

/// `installs` says that the bootstrap data fetches Kubernetes, whatever the image has.
pub(super) fn check_image(
    review: &Review<'_>,
    field: &Field<'_>,
    image: &Image,
    installs: bool,
    findings: &mut Findings,
) {
    let Some((version, (minor, patch))) =
        parse(field.str()).zip(image.kubernetes()).filter(|_| !installs)
    else {
        return;
    };
    let old = review.changed_from(field).and_then(|old| parse(old.as_str()?));
    let is_left_behind = old.is_some_and(|old| (old.minor, Some(old.patch)) == (minor, patch))
        && patch != Some(version.patch);
    if minor != version.minor || is_left_behind {
        let patch = patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        findings
            .invalid(
                &IMAGE,
                field,
                format!("differs from v1.{minor}{patch}, which the machines' image is named for"),
            )
            .hint("name a machine template with a matching image");
    }
}
