//! Why kustomize has failed, in nodegate's words. Its own errors quote values, lines and whole
//! objects, any of which may be secret, so none of its text is passed on.

use crate::manifest::program::Complaint;
use crate::manifest::renderer::{Failure, FileFault, Input, Role};
use crate::syntax::document;

/// Phrases of kustomize's errors, each with what it means. The first that is found counts.
const CAUSES: &[(&[&str], &str)] = &[
    (&["--enable-helm"], "it lists a Helm chart as a generator, not under helmCharts"),
    (
        &["external plugins disabled", "unable to find plugin root"],
        "it uses a plug-in, which nodegate never runs",
    ),
    (&["failed to run '", "dial tcp", "HTTP Error"], "a remote base cannot be fetched"),
    (&["is not in or below"], "a plug-in or a remote base names a file outside its own folder"),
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
        "a file or folder that it names is missing",
    ),
    (
        &["invalid Kustomization"],
        "a kustomization has an unknown field, or a value of the wrong type",
    ),
    (
        &["missing metadata.name", "missing kind", "missing Resource metadata"],
        "an object lacks its kind or its name",
    ),
    (&["number of previous names"], "an object's kind or name is encrypted, or has a comma"),
    (&["replacement", "fieldPath"], "a replacement does not apply"),
];

pub(super) fn cause(complaint: &Complaint, inputs: &[&Input]) -> Failure {
    if complaint.is_about_silence() {
        return Failure::NoAnswer;
    }
    let manifests =
        inputs.iter().filter(|file| matches!(file.role(), Role::Resource | Role::Patch));
    let known = || Failure::Unusable(complaint.meaning(CAUSES).unwrap_or("kustomize refuses it"));
    manifests.copied().find_map(first_fault).unwrap_or_else(known)
}

fn first_fault(manifest: &Input) -> Option<Failure> {
    let documents = document::parse(&manifest.read_text().ok()?);
    let fault = FileFault::Malformed(documents.into_iter().find_map(Result::err)?);
    Some(Failure::FaultyFile { file: manifest.real().to_owned(), fault })
}
