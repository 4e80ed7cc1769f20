//! Flags that select kinds, controllers and namespaces.

use anyhow::ensure;
use serde_json::{Map, Value};

use crate::controllers::{CONTROLLERS, Controller};
use crate::engine::KINDS;
use crate::policy::Resource;
use crate::policy::selector::LabelSelector;

/// What a flag has chosen. Nothing is in it twice.
#[derive(Clone)]
pub(super) struct Selection<T>(pub Vec<T>);

pub(super) fn controllers(list: &str) -> anyhow::Result<Selection<Controller>> {
    let choice = |it: &Controller| Choice {
        names: Names::of(&it.resource),
        is_in_all: !it.is_opt_in,
        value: *it,
    };
    select(list, CONTROLLERS.iter().map(choice).collect())
}

pub(super) fn kinds(list: &str) -> anyhow::Result<Selection<Resource>> {
    let resources = KINDS.iter().map(|validator| validator.profile.resource);
    let choice = |value| Choice { names: Names::of(&value), is_in_all: true, value };
    select(list, resources.map(choice).collect())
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

/// Something that a flag can choose by the name of a kind.
struct Choice<T> {
    names: Names,
    /// Whether `all` includes it.
    is_in_all: bool,
    value: T,
}

/// The names of a kind, in lower case.
struct Names {
    usual: String,
    with_group: String,
}

impl Names {
    fn of(resource: &Resource) -> Self {
        let kind = KINDS.iter().find(|kind| kind.profile.resource == *resource);
        let usual = kind.map_or(resource.kind, |kind| &kind.name).to_lowercase();
        Self { usual, with_group: resource.qualified_kind().to_lowercase() }
    }

    fn include(&self, name: &str) -> bool {
        self.usual == name || self.with_group == name
    }
}

/// `list` is `none`, or names separated by commas, among which may be `all`.
fn select<T>(list: &str, choices: Vec<Choice<T>>) -> anyhow::Result<Selection<T>> {
    if list == "none" {
        return Ok(Selection(Vec::new()));
    }
    let wanted = Vec::from_iter(list.split(',').map(|name| name.trim().to_lowercase()));
    let is_known = |name: &String| name == "all" || choices.iter().any(|it| it.names.include(name));
    let mut usual = Vec::from_iter(choices.iter().map(|choice| choice.names.usual.as_str()));
    // The versions of one kind follow each other.
    usual.dedup();
    ensure!(wanted.iter().all(is_known), "must be all, none or any of: {}", usual.join(", "));
    let is_wanted = |choice: &Choice<T>| {
        wanted.iter().any(|name| choice.names.include(name) || name == "all" && choice.is_in_all)
    };
    Ok(Selection(choices.into_iter().filter(is_wanted).map(|choice| choice.value).collect()))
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
