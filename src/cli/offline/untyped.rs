//! Documents that are meant to be of a kind that we judge, but give only half of their type.
//! Skipping them as some other kind would let `check` pass what kubectl refuses.

use crate::engine::KINDS;
use crate::manifest::{Error, File, Manifest, Span};
use crate::policy::{Json, Path};

/// Moves them from the file's objects to its errors.
pub(super) fn refuse(file: &mut File) {
    let File { objects, errors, .. } = file;
    objects.retain(|manifest| fault(manifest).map(|error| errors.push(error)).is_none());
    errors.sort_by_key(|error| error.line);
}

fn fault(manifest: &Manifest) -> Option<Error> {
    let (version, kind) = (manifest.object.text("apiVersion"), manifest.object.text("kind"));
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
    let Span { line, column, .. } = manifest.locate(&Path::root(field).into());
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
        let mut file = File::parse(String::new(), text.to_owned());
        refuse(&mut file);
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
