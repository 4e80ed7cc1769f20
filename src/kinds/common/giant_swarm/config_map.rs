//! The ConfigMap that publishes what is derived from a cluster or a pool.

use serde_json::{Value, json};

use super::names::Values;
use super::{RELEASE_LABEL, release};
use crate::policy::{Answer, Json, Lookup, Rendering, Resource, Section, short_digest};

pub(crate) const CONFIG_MAP: Resource =
    Resource::new("", "v1", "ConfigMap", "configmaps").without_status();

/// Marks our ConfigMaps. Its value is the owner's kind.
pub(crate) const NAMES_LABEL: &str = "nodegate.io/derived-names";

/// ConfigMap keys, and the components of a Release whose versions they hold.
const VERSIONS: [(&str, &str); 2] =
    [("kubernetesVersion", "kubernetes"), ("osVersion", "containerlinux")];

/// The kind is part of it, so that a cluster and a pool of one name do not collide.
pub(crate) fn name(kind: &str, owner: &str) -> String {
    const LONGEST: usize = 253;
    let suffix = format!("-{}-names", kind.to_lowercase());
    if owner.len() + suffix.len() <= LONGEST {
        return format!("{owner}{suffix}");
    }
    let start: String = owner.chars().take(200).collect();
    format!("{start}{}{suffix}", short_digest(owner.as_bytes()))
}

/// `values` and the versions of `owner`'s Release, as a table and as a ConfigMap.
/// The kind's profile must read [`release::Release`].
pub(crate) fn render(owner: &Value, mut values: Values, lookup: Lookup<'_>) -> Rendering {
    let gaps = add_versions(owner, &mut values, lookup);
    let width = values.keys().map(|key| key.len()).max().unwrap_or_default();
    let table = values.iter().map(|(key, value)| format!("{key:width$}  {value}\n")).collect();
    let mut sections = vec![Section { title: "Derived names".to_owned(), text: table }];
    if !gaps.is_empty() {
        sections.push(Section { title: "Versions left out".to_owned(), text: gaps.join("\n") });
    }
    let kind = owner.text("kind");
    let mut config_map = json!({
        "apiVersion": CONFIG_MAP.api_version(),
        "kind": CONFIG_MAP.kind,
        "metadata": {"name": name(kind, owner.name()), "labels": {NAMES_LABEL: kind}},
        "data": values,
    });
    if !owner.namespace().is_empty() {
        json_patch::merge(&mut config_map, &json!({"metadata": {"namespace": owner.namespace()}}));
    }
    Rendering { sections, objects: vec![config_map] }
}

/// Returns why any are missing.
fn add_versions(owner: &Value, values: &mut Values, lookup: Lookup<'_>) -> Vec<String> {
    let Some(label) = owner.label(RELEASE_LABEL).filter(|label| !label.is_empty()) else {
        return vec![format!("there is no label {RELEASE_LABEL}")];
    };
    let name = release::name(label);
    values.insert("release", name.clone());
    let Answer::Found(release) = release::find(lookup, label) else {
        return vec![format!("Release {name} was not found")];
    };
    let mut gaps = Vec::new();
    for (key, component) in VERSIONS {
        match release.component(component) {
            Some(version) => drop(values.insert(key, version.to_owned())),
            None => gaps.push(format!("Release {name} has no component {component}")),
        }
    }
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::names::is_subdomain;

    #[test]
    fn names_are_valid_and_never_collide() {
        assert_eq!(name("AzureConfig", "a"), "a-azureconfig-names");
        assert_eq!(name("AzureMachinePool", "a"), "a-azuremachinepool-names");
        let [a, b] = ["a", "b"].map(|end| name("AzureMachinePool", &("x.".repeat(126) + end)));
        assert!(a != b && is_subdomain(&a) && is_subdomain(&b), "{a}");
    }
}
