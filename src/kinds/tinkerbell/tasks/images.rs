//! The container images of actions.

use super::actions::{ActionFault, TaskAction};
use super::catalog::{Build, FORMER_VERSIONS};
use crate::policy::rules;

rules! {
    /// Tinkerbell refuses an action whose image is no container image reference. On a sampled
    /// workflow it is only a warning.
    REFERENCE = deny "workflow-action-image";
    /// The registry is unlikely to have this image, so the workflow fails when it is pulled.
    SOURCE = warn "action-image-source";
}

/// No real reference is this long, and a YAML alias could have us scan it many times.
const MOST_BYTES_READ: usize = 1024;
const COMMIT_DIGITS: usize = 40;

/// The requirement of a reference that `image` breaks, if it breaks one.
// Certain: tinkerbell `tink/controller/internal/workflow/template_validator.go` refuses an image
// that is no reference in `validate`.
pub(super) fn reference_fault(image: &str) -> Option<&'static str> {
    let image = image.get(..image.floor_char_boundary(MOST_BYTES_READ))?;
    if image.is_empty() {
        Some("must be set")
    } else if image.contains(char::is_whitespace) || image.contains('$') {
        Some("must hold no white space or $")
    } else if image.contains("//") || image.starts_with('/') {
        Some("must have no scheme and no empty part")
    } else if image.ends_with(':') {
        Some("must have a tag after its colon")
    } else if repository(image).contains(|character: char| character.is_ascii_uppercase()) {
        Some("must have a repository in lower case")
    } else {
        None
    }
}

/// A reference without its host, tag and digest.
fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or_default();
    let path = name.split_once('/').map_or(name, |(_, path)| path);
    path.rsplit_once(':').map_or(path, |(repository, _)| repository)
}

/// Finds fault with an image that its registry does not publish.
pub(super) fn source_fault(action: &TaskAction<'_>) -> Option<ActionFault> {
    let tag = action.tag();
    let is_latest = matches!(tag, "" | "latest");
    let is_commit = tag.len() == COMMIT_DIGITS && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_well_known = action.is_standard() || matches!(action.name(), "reboot" | "waitdaemon");
    let message = match action.build() {
        Build::Other if is_well_known && !action.image.contains('/') => {
            "has an image without a registry, and Docker Hub has none of that name"
        }
        Build::Current if !action.is_standard() => {
            "has an image that is not one of the actions in Tinkerbell's registry"
        }
        Build::Current if !is_latest && !is_commit => {
            "has a tag that is not published: that registry has only latest and commits"
        }
        Build::Former if !is_latest && !FORMER_VERSIONS.contains(&tag) => {
            "has a tag that the former registry never published; use quay.io/tinkerbell/actions"
        }
        _ => return None,
    };
    Some(action.fault(&SOURCE, message))
}
