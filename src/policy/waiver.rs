//! The annotation by which an object's author sets rules aside.

use std::collections::HashSet;

use serde_json::Value;

use super::{Json, Rule, Settings};

/// Comma-separated names of rules whose denials become warnings for this object.
pub(crate) const WAIVE: &str = "nodegate.io/waive";

pub(crate) fn written_names(object: &Value) -> impl Iterator<Item = &str> {
    let names = object.annotation(WAIVE).into_iter().flat_map(|names| names.split(','));
    names.map(str::trim).filter(|name| !name.is_empty())
}

/// The names of the rules that one object waives.
pub(crate) struct Waivers<'a>(HashSet<&'a str>);

impl<'a> Waivers<'a> {
    /// There are none if the operator has switched waivers off.
    pub(crate) fn of(object: &'a Value, settings: Settings<'_>) -> Self {
        Self(written_names(object).filter(|_| !settings.ignores_waivers).collect())
    }

    /// Whether the author asks to waive `rule`. Its protection says whether they may.
    pub(crate) fn names(&self, rule: &Rule) -> bool {
        rule.names().any(|name| self.0.contains(name))
    }
}
