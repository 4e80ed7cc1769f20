//! Flags that take `all`, `none` or a list of names.

use anyhow::ensure;
use clap::ValueEnum;

use crate::controllers::Name;
use crate::engine::KINDS;
use crate::policy::Resource;

/// Nothing is in it twice.
#[derive(Clone)]
pub(super) struct Selection<T>(pub Vec<T>);

pub(super) fn controllers(list: &str) -> anyhow::Result<Selection<Name>> {
    let named = |name: &Name| Some((name.to_possible_value()?.get_name().to_owned(), *name));
    select(list, Name::value_variants().iter().filter_map(named).collect())
}

pub(super) fn kinds(list: &str) -> anyhow::Result<Selection<Resource>> {
    let resources = KINDS.iter().map(|gate| gate.profile.resource);
    select(list, resources.map(|resource| (resource.kind.to_lowercase(), resource)).collect())
}

fn select<T>(list: &str, known: Vec<(String, T)>) -> anyhow::Result<Selection<T>> {
    let mut names: Vec<String> = known.iter().map(|(name, _)| name.clone()).collect();
    names.dedup();
    let wanted = match list {
        "all" => names.clone(),
        "none" => Vec::new(),
        _ => list.split(',').map(|name| name.trim().to_lowercase()).collect(),
    };
    let all_known = wanted.iter().all(|name| names.contains(name));
    ensure!(all_known, "must be all, none or any of: {}", names.join(", "));
    let chosen = known.into_iter().filter(|(name, _)| wanted.contains(name));
    Ok(Selection(chosen.map(|(_, value)| value).collect()))
}
