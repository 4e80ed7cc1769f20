//! What `helm template` prints.

use crate::policy::Json;
use crate::syntax::document;

const SOURCE_COMMENT: &str = "# Source: ";
const HOOK_ANNOTATION: &str = "helm.sh/hook";

/// The template from which helm has made a document, as `CHART/templates/FILE`.
pub(in crate::manifest) fn template_of(document: &str) -> Option<&str> {
    let is_heading = |line: &&str| line.trim().is_empty() || line.starts_with(['#', '-']);
    let mut heading = document.lines().take_while(is_heading);
    heading.find_map(|line| line.strip_prefix(SOURCE_COMMENT)).map(str::trim_end)
}

pub(super) fn documents(stream: &str) -> impl Iterator<Item = &str> {
    stream.strip_prefix("---\n").unwrap_or(stream).split("\n---\n")
}

/// Leaves out the hooks and tests of Kubernetes' own kinds. Any other kind may make machines.
pub(super) fn without_hooks(stream: &str) -> String {
    let is_built_in_hook = |document: &Result<document::Document, _>| {
        document.as_ref().is_ok_and(|document| {
            let group = document.value.group();
            document.value.annotation(HOOK_ANNOTATION).is_some()
                && (!group.contains('.') || group.ends_with(".k8s.io"))
        })
    };
    let is_left_out = |text: &str| {
        text.contains(HOOK_ANNOTATION) && document::parse(text).iter().all(is_built_in_hook)
    };
    let kept = documents(stream).filter(|text| !is_left_out(text));
    kept.flat_map(|text| ["---\n", text, "\n"]).collect()
}
