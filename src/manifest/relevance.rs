//! Telling what is meant for nodegate from all else that a repository holds.

use std::path::Path;

use serde_json::Value;

use super::{Error, File, Span, input};
use crate::engine::KINDS;
use crate::policy::Json;
use crate::syntax::document::{self, Positions};

/// Whether a text, which need not parse, has the type of a kind that we judge or plan.
pub(crate) fn mentions_ours(text: &str) -> bool {
    let mut profiles = KINDS.iter().map(|kind| kind.profile).filter(|it| it.resource.is_custom());
    text.contains("cluster.x-k8s.io/v")
        || profiles.any(|it| {
            text.contains(&format!("{}/v", it.resource.group)) && text.contains(it.resource.kind)
                || !it.needs_group && text.contains(&format!("kind: {}\n", it.resource.kind))
        })
}

/// For a file that was found in a folder: drops the errors that are not about our kinds. Of a
/// template with our kinds it drops everything, and returns a note.
pub(super) fn keep_ours(file: &mut File, path: &Path, text: &str) -> Option<String> {
    let is_chart = path
        .ancestors()
        .any(|it| it.ends_with("templates") && it.with_file_name("Chart.yaml").exists());
    let is_template =
        is_chart && text.contains("{{") || file.errors.iter().any(document::is_template);
    if is_template {
        (file.objects, file.errors) = (Vec::new(), Vec::new());
        return mentions_ours(text)
            .then(|| format!("{} is a template; render it, and check the result", file.name));
    }
    if !file.errors.is_empty() {
        let mut end = 0;
        let documents = Vec::from_iter(text.split("\n---").map(|document| {
            end += document.matches('\n').count() + 1;
            (end, mentions_ours(&format!("{document}\n")))
        }));
        file.errors.retain(|error| {
            documents
                .get(documents.partition_point(|(end, _)| *end < error.line))
                .is_none_or(|(_, is_ours)| *is_ours)
        });
    }
    None
}

/// For a file that was named: why it cannot have been meant. YAML of some other tool passes.
pub(super) fn no_manifest(file: &File, path: &Path) -> Option<Error> {
    let is_yaml = input::is_manifest(path)
        && path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("json"));
    let first = file.objects.first().map(|manifest| manifest.object.unpack());
    let (message, hint) = match &first {
        _ if !file.errors.is_empty() || file.objects.iter().any(|it| !it.kind.is_empty()) => {
            return None;
        }
        // `</dev/null` is how a config file is tried alone.
        None if path == Path::new("-")
            && std::fs::canonicalize("/dev/stdin").is_ok_and(|it| it == Path::new("/dev/null")) =>
        {
            return None;
        }
        None if path == Path::new("-") => {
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
    Some(input::fault(message.to_owned(), Some(hint)))
}

/// A document that is meant to be of a kind that we judge, but gives only half of its type.
/// Skipping it as some other kind would let `check` pass what kubectl refuses.
pub(super) fn half_typed(object: &Value, positions: &Positions) -> Option<Error> {
    let (version, kind) = (object.text("apiVersion"), object.text("kind"));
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
    let hint = Some(format!("did you mean {}?", meant.join(" or ")));
    Some(Error { message: message.to_owned(), hint, line, column })
}

#[cfg(test)]
mod tests {
    use super::*;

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
