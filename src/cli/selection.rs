//! Flags that select kinds, controllers and namespaces.

use anyhow::ensure;
use serde_json::{Map, Value};

use crate::controllers::{CONTROLLERS, Controller};
use crate::engine::KINDS;
use crate::kinds::common::selector::LabelSelector;
use crate::policy::Resource;

/// Nothing is in it twice.
#[derive(Clone)]
pub(super) struct Selection<T>(pub Vec<T>);

pub(super) fn controllers(list: &str) -> anyhow::Result<Selection<Controller>> {
    select(list, CONTROLLERS.iter().map(|c| (c.resource, !c.is_opt_in, *c)).collect())
}

pub(super) fn kinds(list: &str) -> anyhow::Result<Selection<Resource>> {
    let resources = KINDS.iter().map(|gate| gate.profile.resource);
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

/// `list` is `none`, or names among which may be `all`. Each of `known` is named after a kind, and says whether `all` includes it.
fn select<T>(list: &str, known: Vec<(Resource, bool, T)>) -> anyhow::Result<Selection<T>> {
    let name = |resource: &Resource| resource.kind.to_lowercase();
    let mut names: Vec<String> = known.iter().map(|(resource, ..)| name(resource)).collect();
    names.dedup();
    let mut wanted: Vec<_> = list.split(',').map(|name| name.trim().to_lowercase()).collect();
    wanted.retain(|_| list != "none");
    let all_known = wanted.iter().all(|name| name == "all" || names.contains(name));
    ensure!(all_known, "must be all, none or any of: {}", names.join(", "));
    let wants_all = wanted.iter().any(|name| name == "all");
    let chosen = known.into_iter().filter(|(resource, is_in_all, _)| {
        wants_all && *is_in_all || wanted.contains(&name(resource))
    });
    Ok(Selection(chosen.map(|(.., value)| value).collect()))
}
