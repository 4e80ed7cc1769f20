//! A group's version of Kubernetes, against the version that its image is named for.

use super::review::Review;
use super::version;
use crate::model::group::Group;
use crate::model::machine::{Image, NamedVersion};
use crate::policy::{Findings, rules};

rules! {
    /// The image's name says that it carries another Kubernetes version. Its machines would run
    /// that version, or be replaced again and again because they never match.
    IMAGE = warn "kubernetes-version-image";
}

/// Call this only for machines that take Kubernetes from their image.
pub(super) fn check(review: &Review<'_, Group>, image: &Image, findings: &mut Findings) {
    let Some(wanted) = version::parse(&review.new.version) else { return };
    let Some(NamedVersion { minor, patch }) = image.kubernetes() else { return };
    // Another patch release often works, so it counts only if the image matched until this update.
    let before = review.changed_from(|group| &group.version).and_then(version::parse);
    let matched_before = before.is_some_and(|old| old.minor == minor && Some(old.patch) == patch);
    let is_left_behind = matched_before && patch != Some(wanted.patch);
    if minor != wanted.minor || is_left_behind {
        let patch = patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        let message =
            format!("differs from v1.{minor}{patch}, which the machines' image is named for");
        findings
            .invalid(&IMAGE, &review.new.version, message)
            .hint("name a machine template with a matching image");
    }
}
