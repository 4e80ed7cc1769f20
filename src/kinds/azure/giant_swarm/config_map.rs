//! The ConfigMap that publishes what is derived from a cluster or a pool.

use serde_json::{Value, json};

use super::names::Values;
use super::{RELEASE_LABEL, release};
use crate::policy::{
    Answer, Json, Lookup, Rendering, Resource, Section, Write, replacing, satisfies, short_digest,
};

/// Marks our ConfigMaps. Its value is the owner's kind.
pub(crate) const NAMES_LABEL: &str = "nodegate.io/derived-names";

/// ConfigMap keys, and the components of a Release whose versions they hold.
const VERSIONS: [(&str, &str); 2] =
    [("kubernetesVersion", "kubernetes"), ("osVersion", "containerlinux")];

/// The ConfigMap's name. It holds the owner's kind, so that
/// a cluster and a pool of one name do not collide.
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
        "apiVersion": Resource::CONFIG_MAP.api_version(),
        "kind": Resource::CONFIG_MAP.kind,
        "metadata": {"name": name(kind, owner.name()), "labels": {NAMES_LABEL: kind}},
        "data": values,
    });
    if !owner.namespace().is_empty() {
        json_patch::merge(&mut config_map, &json!({"metadata": {"namespace": owner.namespace()}}));
    }
    Rendering { sections, objects: vec![config_map] }
}

/// Adds the Release's versions to `values`, and returns a reason for each that it cannot add.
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

pub(crate) enum Step {
    Settled,
    Create(Value),
    Write(Write),
    /// Somebody else's ConfigMap has the name.
    Foreign,
}

/// The next step from `live` towards `desired`. All the data of `owner`'s ConfigMap is ours, but
/// others may add labels and annotations.
pub(crate) fn next_step(owner: &Value, desired: Option<Value>, live: Option<&Value>) -> Step {
    let is_owned = |live: &Value| live.owners().iter().any(|it| it.text("uid") == owner.uid());
    // A restore from backup drops owners, and so does deleting with `--cascade=orphan`.
    let is_orphan = |live: &Value| {
        live.owners().is_empty() && live.label(NAMES_LABEL) == Some(owner.text("kind"))
    };
    let ownership = json!({"metadata": {"ownerReferences": [{
        "apiVersion": owner.text("apiVersion"),
        "kind": owner.text("kind"),
        "name": owner.name(),
        "uid": owner.uid(),
        "controller": true,
    }]}});
    match (desired, live) {
        (Some(mut desired), None) => {
            json_patch::merge(&mut desired, &ownership);
            Step::Create(desired)
        }
        (Some(_), Some(live)) if is_orphan(live) => {
            Step::Write(Write::merge(Resource::CONFIG_MAP, live, ownership))
        }
        (Some(_), Some(live)) if !is_owned(live) => Step::Foreign,
        (Some(desired), Some(live)) => repair(&desired, live).map_or(Step::Settled, Step::Write),
        (None, Some(live)) if is_owned(live) => {
            Step::Write(Write::delete(Resource::CONFIG_MAP, live))
        }
        (None, _) => Step::Settled,
    }
}

fn repair(desired: &Value, live: &Value) -> Option<Write> {
    let metadata = json!({"labels": desired.at("metadata.labels")});
    let data = |object: &Value| object.at("data").as_object().cloned().unwrap_or_default();
    let is_same = data(live) == data(desired) && live.at("binaryData").is_null();
    if is_same && satisfies(live.at("metadata"), &metadata) {
        return None;
    }
    if !is_same && live.flag("immutable") {
        return Some(Write::delete(Resource::CONFIG_MAP, live));
    }
    let data = replacing(live.at("data"), desired.at("data"));
    let patch = json!({"metadata": metadata, "data": data, "binaryData": null});
    Some(Write::merge(Resource::CONFIG_MAP, live, patch))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::testing::merged;
    use crate::syntax::names::is_subdomain;

    /// The verb of the write, or else the step's name.
    fn step(is_desired: bool, live: Value) -> String {
        let ours = json!({"metadata": {"labels": {NAMES_LABEL: "K"}}, "data": {"a": "1"}});
        let owned = merged(ours.clone(), json!({"metadata": {"ownerReferences": [{"uid": "1"}]}}));
        let owner = json!({"kind": "K", "metadata": {"uid": "1"}});
        match next_step(&owner, is_desired.then_some(ours), Some(&merged(owned, live))) {
            Step::Settled => "Settled".to_owned(),
            Step::Create(_) => "Create".to_owned(),
            Step::Foreign => "Foreign".to_owned(),
            Step::Write(write) => format!("{:?}", write.verb),
        }
    }

    #[test]
    fn only_an_owned_config_map_that_differs_is_written() {
        let foreign = json!({"metadata": {"ownerReferences": [{"uid": "2"}]}, "data": null});
        assert_eq!(step(true, json!({"metadata": {"labels": {"team": "a"}}})), "Settled");
        assert_eq!(step(true, json!({"metadata": {"labels": null}})), "Merge");
        assert_eq!(step(true, json!({"data": {"stale": "2"}})), "Merge");
        assert_eq!(step(true, json!({"binaryData": {"b": "YQ=="}})), "Merge");
        assert_eq!(step(true, json!({"data": {"a": "2"}, "immutable": true})), "Delete");
        assert_eq!(step(true, foreign.clone()), "Foreign");
        assert_eq!(step(false, json!({})), "Delete");
        assert_eq!(step(false, foreign), "Settled");
    }

    #[test]
    fn a_config_map_without_an_owner_is_adopted_only_if_it_has_our_label() {
        let orphan = |labels| json!({"metadata": {"ownerReferences": null, "labels": labels}});
        assert_eq!(step(true, orphan(json!({}))), "Merge");
        assert_eq!(step(true, orphan(Value::Null)), "Foreign");
        assert_eq!(step(false, orphan(json!({}))), "Settled");
    }

    #[test]
    fn names_are_valid_and_never_collide() {
        assert_eq!(name("AzureConfig", "a"), "a-azureconfig-names");
        assert_eq!(name("AzureMachinePool", "a"), "a-azuremachinepool-names");
        let [a, b] = ["a", "b"].map(|end| name("AzureMachinePool", &("x.".repeat(126) + end)));
        assert!(a != b && is_subdomain(&a) && is_subdomain(&b), "{a}");
    }
}
