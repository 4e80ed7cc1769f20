//! Telling what is meant for nodegate from all else that a repository holds.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Error, File, Span, input};
use crate::delivery;
use crate::engine::{self, KINDS};
use crate::policy::Json;
use crate::syntax::document::Positions;
use crate::syntax::placeholder::{Form, has_form};

/// How the kinds that we judge or plan show in a text.
#[derive(Default)]
struct Signs {
    kinds_by_group: BTreeMap<&'static str, Vec<&'static str>>,
    /// A kind that no other project has is ours even if its `apiVersion` is wrong.
    unique_kinds: HashSet<&'static str>,
}

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    let mut signs = Signs::default();
    for profile in KINDS.iter().map(|kind| &kind.profile).filter(|it| it.resource.is_custom()) {
        signs.kinds_by_group.entry(profile.resource.group).or_default().push(profile.resource.kind);
        signs.unique_kinds.extend((!profile.needs_group).then_some(profile.resource.kind));
    }
    signs
});

/// Whether a text, which need not parse, has the type of a kind that we judge or plan.
pub(super) fn mentions_ours(text: &str) -> bool {
    has_our_group_and_kind(text) || has_unique_kind(text)
}

/// The same, or of any other kind that makes machines.
pub(super) fn mentions_machines(text: &str) -> bool {
    mentions_ours(text) || engine::mentions_machine_group(text)
}

/// The same, or of a kind that delivers other objects.
pub(super) fn mentions_machines_or_deliverer(text: &str) -> bool {
    mentions_machines(text) || delivery::is_mentioned(text)
}

/// Whether a text is a program for ytt, although it may also parse as manifests.
pub(super) fn is_ytt(text: &str) -> bool {
    const DIRECTIVES: [&str; 3] = ["#@ load(", "#@data/values", "#@overlay/"];
    text.contains("#@") && text.lines().any(|line| DIRECTIVES.iter().any(|it| line.starts_with(it)))
}

fn has_our_group_and_kind(text: &str) -> bool {
    let halves = text.match_indices('/').filter_map(|(index, _)| text.split_at_checked(index));
    let mut tried = HashSet::new();
    halves.filter(|(_, after)| after.starts_with("/v")).any(|(before, _)| {
        let mut groups = SIGNS.kinds_by_group.iter().filter(|(group, _)| before.ends_with(**group));
        before.ends_with("cluster.x-k8s.io")
            || groups.any(|(group, kinds)| {
                tried.insert(*group) && kinds.iter().any(|kind| text.contains(kind))
            })
    })
}

fn has_unique_kind(text: &str) -> bool {
    let mut last_words = text.lines().filter_map(|line| line.rsplit_once(' '));
    last_words.any(|(before, kind)| before.ends_with("kind:") && SIGNS.unique_kinds.contains(kind))
}

/// For a file that was found in a folder: drops the errors that are about neither machines nor what
/// delivers them. Of a template it drops everything, and returns a note if it has our kinds.
pub(super) fn keep_ours(file: &mut File, path: &Path, text: &str) -> Option<String> {
    let is_in_chart = path
        .ancestors()
        .any(|it| it.ends_with("templates") && it.with_file_name("Chart.yaml").exists());
    let is_template = is_in_chart && has_form(text, Form::Action)
        || file.errors.iter().any(|error| error.is_template);
    if is_template {
        file.objects = Vec::new();
        file.errors = Vec::new();
        return mentions_ours(text)
            .then(|| format!("{} is a template; render it, and check the result", file.name));
    }
    if !file.errors.is_empty() {
        keep_errors_in_our_documents(&mut file.errors, text);
    }
    None
}

fn keep_errors_in_our_documents(errors: &mut Vec<Error>, text: &str) {
    struct Part {
        last_line: usize,
        is_ours: bool,
    }
    let mut last_line = 0;
    let parts = Vec::from_iter(text.split("\n---").map(|document| {
        last_line += document.matches('\n').count() + 1;
        Part { last_line, is_ours: mentions_machines_or_deliverer(document) }
    }));
    errors.retain(|error| {
        let index = parts.partition_point(|part| part.last_line < error.line);
        parts.get(index).is_none_or(|part| part.is_ours)
    });
}

/// For a file that was named: why it cannot have been meant. YAML of some other tool passes.
pub(super) fn no_manifest(file: &File, path: &Path) -> Option<Error> {
    if !file.errors.is_empty() || file.objects.iter().any(|manifest| !manifest.kind.is_empty()) {
        return None;
    }
    let is_yaml = input::is_manifest(path)
        && path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("json"));
    // `</dev/null` is how a config file is tried alone.
    let is_null_device =
        || std::fs::canonicalize("/dev/stdin").is_ok_and(|it| it == Path::new("/dev/null"));
    let first = file.objects.first().map(|manifest| manifest.object.unpack());
    let (message, hint) = match &first {
        None if path == Path::new("-") && !is_null_device() => {
            ("the input is empty", "has the command before the pipe failed?")
        }
        Some(Value::Array(items))
            if !is_yaml || items.iter().any(|item| !item.text("kind").is_empty()) =>
        {
            ("this is a list, not an object", "put the items under `items` of a `kind: List`")
        }
        Some(Value::String(_)) => {
            ("this is plain text, not a manifest", "give YAML or JSON; `nodegate import` reads CSV")
        }
        _ => return None,
    };
    Some(Error::new(message, Some(hint)))
}

/// A document that is meant to be of a kind that we judge, but gives only half of its type.
/// Skipping it as some other kind would let `check` pass what kubectl refuses.
pub(super) fn half_typed(object: &Value, positions: &Positions) -> Option<Error> {
    let version = object.text("apiVersion");
    let kind = object.text("kind");
    let resources = KINDS.iter().map(|validator| validator.profile);
    // Other tools have a Cluster or a Template too.
    let resources =
        resources.filter(|it| !it.needs_group && it.resource.is_custom()).map(|it| it.resource);
    let (field, message, meant): (_, _, Vec<_>) = if kind.is_empty() {
        let served = resources.filter(|known| known.api_version() == version);
        ("kind", "kind must be set", served.map(|known| known.kind.to_owned()).collect())
    } else if !version.contains('/') {
        let versions = resources.filter(|known| known.kind == kind).map(|k| k.api_version());
        ("apiVersion", "apiVersion must be set, with its group", versions.collect())
    } else {
        return None;
    };
    if meant.is_empty() {
        return None;
    }
    let Span { line, column, .. } = positions.locate([field]);
    let hint = format!("did you mean {}?", meant.join(" or "));
    Some(Error { line, column, ..Error::new(message, Some(&hint)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_mentions_a_kind_by_its_type() {
        for text in ["apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost", "kind: NodeConfig\r\n"]
        {
            assert!(mentions_ours(text) && mentions_machines(text), "{text}");
        }
        let other = "apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n";
        assert!(!mentions_ours(other) && mentions_machines(other));
        for text in ["apiVersion: apps/v1\nkind: Deployment\n", "kind: Cluster\n", "a NodeConfig"] {
            assert!(!mentions_machines(text), "{text}");
        }
    }

    #[test]
    fn a_broken_document_keeps_its_error_if_it_may_make_machines() {
        for (version, errors) in [("hypershift.openshift.io/v1beta1", 1), ("apps/v1", 0)] {
            let text = format!("apiVersion: {version}\nspec: [\n");
            let mut file = File::parse(String::new(), &text);
            keep_ours(&mut file, Path::new("a.yaml"), &text);
            assert_eq!(file.errors.len(), errors, "{version}");
        }
    }

    #[test]
    fn half_of_a_type_that_we_judge_is_an_error() {
        let text = "\
kind: NodeConfig
---
kind: HibernationRequest
apiVersion: v1alpha1
---
apiVersion: bootstrap.tmax.io/v1alpha1
Kind: NodeConfig
---
kind: Kustomization
---
apiVersion: v2
name: a-chart
---
{apiVersion: example.test/v1, kind: NodeConfig}
---
- a list
";
        let file = File::parse(String::new(), text);
        let errors = file.errors.iter().map(|error| (error.line, error.hint.as_deref().unwrap()));
        let expected = [
            (1, "did you mean bootstrap.tmax.io/v1alpha1?"),
            (4, "did you mean nodegate.io/v1alpha1?"),
            (6, "did you mean NodeConfig?"),
        ];
        assert_eq!(Vec::from_iter(errors), expected);
        assert_eq!(file.objects.len(), 4);
    }
}
