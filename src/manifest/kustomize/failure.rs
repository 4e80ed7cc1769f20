//! Why kustomize has failed, in nodegate's words. Its own errors quote values, lines and whole
//! objects, any of which may be secret, so none of its text is passed on.

use super::Overlay;
use crate::manifest::program::Complaint;
use crate::manifest::renderer::{Failure, FileFault, Input, Role};
use crate::syntax::document;

/// Phrases of kustomize's errors, each with what it means. The first that is found counts.
const CAUSES: &[(&[&str], &str)] = &[
    (&["--enable-helm"], "it uses Helm charts, which nodegate does not let kustomize render"),
    (
        &["external plugins disabled", "unable to find plugin root"],
        "it uses a plug-in, which nodegate never runs",
    ),
    (&["failed to run '", "timeout", "dial tcp", "HTTP Error"], "a remote base cannot be fetched"),
    (&["is not in or below"], "it names a file outside its own folder, which kustomize refuses"),
    (&["already registered id", "ID conflict"], "it has the same object twice"),
    (
        &["no matches for Id", "no resource matches", "failed to find unique target"],
        "a patch matches no object",
    ),
    (
        &["operation does not apply", "missing value", "testing value"],
        "a JSON patch does not apply",
    ),
    (
        &["no such file or directory", "unable to find one of"],
        "a file or folder that it names is missing, or lies outside its own folder",
    ),
    (
        &["invalid Kustomization"],
        "a kustomization has an unknown field, or a value of the wrong type",
    ),
    (
        &["missing metadata.name", "missing kind", "missing Resource metadata"],
        "an object lacks its kind or its name",
    ),
    (&["replacement", "fieldPath"], "a replacement does not apply"),
];

pub(super) fn cause(complaint: &Complaint, overlay: &Overlay) -> Failure {
    let mut manifests = overlay.with_role(Role::Resource).chain(overlay.with_role(Role::Patch));
    manifests.find_map(first_fault).unwrap_or_else(|| {
        let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.mentions(phrase));
        let known = CAUSES.iter().find(|(phrases, _)| is_said(phrases));
        Failure::Unusable(known.map_or("kustomize refuses it", |(_, cause)| cause))
    })
}

fn first_fault(manifest: &Input) -> Option<Failure> {
    let documents = document::parse(&manifest.read_text().ok()?);
    let fault = FileFault::Malformed(documents.into_iter().find_map(Result::err)?);
    Some(Failure::FaultyFile { file: manifest.real().to_owned(), fault })
}
