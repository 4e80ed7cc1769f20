//! Flags that select kinds, controllers and namespaces.

use anyhow::ensure;
use serde_json::{Map, Value};

use crate::controllers::{CONTROLLERS, Controller};
use crate::engine::KINDS;
use crate::policy::Resource;
use crate::policy::selector::LabelSelector;

/// Nothing is in it twice.
#[derive(Clone)]
pub(super) struct Selection<T>(pub Vec<T>);

pub(super) fn controllers(list: &str) -> anyhow::Result<Selection<Controller>> {
    select(list, CONTROLLERS.iter().map(|c| (c.resource, !c.is_opt_in, *c)).collect())
}

pub(super) fn kinds(list: &str) -> anyhow::Result<Selection<Resource>> {
    let resources = KINDS.iter().map(|validator| validator.profile.resource);
    select(list, resources.map(|resource| (resource, true, resource)).collect())
}

pub(super) fn namespaces(json: &str) -> anyhow::Result<LabelSelector> {
    let fields: Map<String, Value> = serde_json::from_str(json)?;
    // A misspelt field would select every namespace.
    let is_known = |name: &String| name == "matchLabels" || name == "matchExpressions";
    ensure!(fields.keys().all(is_known), "may have only matchLabels and matchExpressions");
    let selector: LabelSelector = serde_json::from_value(fields.into())?;
    ensure!(selector.constraints().is_some(), "has a malformed expression");
    Ok(selector)
}

/// `list` is `none`, or kinds among which may be `all`. Each of `known` says whether `all` includes it.
fn select<T>(list: &str, known: Vec<(Resource, bool, T)>) -> anyhow::Result<Selection<T>> {
    let spellings = |resource: &Resource| {
        let kind = KINDS.iter().find(|kind| kind.profile.resource == *resource);
        let name = kind.map_or(resource.kind, |kind| &kind.name);
        [name.to_lowercase(), resource.qualified_kind().to_lowercase()]
    };
    let mut wanted: Vec<_> = list.split(',').map(|name| name.trim().to_lowercase()).collect();
    wanted.retain(|_| list != "none");
    let mut names: Vec<_> = known.iter().map(|(resource, ..)| spellings(resource)).collect();
    names.dedup();
    let all_known = wanted.iter().all(|name| name == "all" || names.as_flattened().contains(name));
    let usual = Vec::from_iter(names.iter().map(|[name, _]| name.as_str()));
    ensure!(all_known, "must be all, none or any of: {}", usual.join(", "));
    let wants_all = wanted.iter().any(|name| name == "all");
    let chosen = known.into_iter().filter(|(resource, is_in_all, _)| {
        wants_all && *is_in_all || spellings(resource).iter().any(|name| wanted.contains(name))
    });
    Ok(Selection(chosen.map(|(.., value)| value).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_one_kind_with_or_without_its_group() {
        for kind in KINDS.iter() {
            let qualified = kind.profile.resource.qualified_kind();
            for name in [&kind.name, &qualified] {
                let Selection(found) = kinds(name).unwrap();
                assert!(!found.is_empty() && found.iter().all(|r| r.qualified_kind() == qualified));
            }
        }
        assert!(kinds("nodeconfig.example.test").is_err());
    }
}
