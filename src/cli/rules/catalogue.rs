//! Every rule once, with the kinds that it applies to.

use anyhow::Context;

use crate::cli::rules::example::ShownExample;
use crate::engine::examples::{self, File};
use crate::engine::{KINDS, Validator, unknown_version};
use crate::policy::{Protection, Rule, Severity};

pub(super) struct Catalogue {
    /// Sorted by name.
    pub entries: Vec<Entry>,
    examples: Vec<(&'static Validator, File)>,
}

pub(super) struct Entry {
    pub rule: &'static Rule,
    pub kinds: Vec<&'static str>,
}

/// Sorted by name.
pub(in crate::cli) fn every_rule() -> Vec<&'static Rule> {
    let mut rules = Vec::from_iter(KINDS.iter().flat_map(Validator::rules));
    rules.push(&unknown_version::RULE);
    rules.sort_by_key(|rule| &rule.name);
    rules.dedup();
    rules
}

impl Catalogue {
    pub(super) fn load() -> anyhow::Result<Self> {
        let entry = |rule| {
            let is_general = rule == &unknown_version::RULE;
            Entry {
                rule,
                kinds: kinds(|validator| {
                    is_general && validator.profile.admission.reviews_writes()
                        || validator.rules().any(|own| own == rule)
                }),
            }
        };
        let examples = KINDS.iter().map(|validator| Ok((validator, examples::of(validator)?)));
        Ok(Self {
            entries: every_rule().into_iter().map(entry).collect(),
            examples: examples.collect::<anyhow::Result<_>>()?,
        })
    }

    /// The rules that all kinds share, and then the others of each kind.
    pub(super) fn by_kind(&self) -> Vec<(&'static str, Vec<&Entry>)> {
        let (written, kinds) =
            (kinds(|kind| kind.profile.admission.reviews_writes()), kinds(|_| true));
        let (general, special): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|entry| entry.kinds == written);
        let of = |kind| special.iter().copied().filter(|e| e.kinds.contains(&kind)).collect();
        [("Every kind", general)].into_iter().chain(kinds.iter().map(|&k| (k, of(k)))).collect()
    }

    pub(super) fn shown(&self, entry: &Entry) -> anyhow::Result<ShownExample> {
        if entry.rule == &unknown_version::RULE {
            return ShownExample::of_unknown_version();
        }
        let name = &*entry.rule.name;
        let mut files = self.examples.iter();
        let found = files
            .find_map(|(validator, file)| Some((validator, &file.base, file.rules.get(name)?)));
        let (validator, base, example) = found.with_context(|| format!("{name} has no example"))?;
        ShownExample::of(entry.rule, validator, base, example)
    }
}

/// A kind that has several versions is named once.
fn kinds(is_wanted: impl Fn(&Validator) -> bool) -> Vec<&'static str> {
    let mut kinds = Vec::new();
    for kind in
        KINDS.iter().filter(|validator| is_wanted(validator)).map(|validator| &*validator.name)
    {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    kinds
}

impl Entry {
    /// As the operator's file spells it.
    pub(super) fn verdict(&self) -> &'static str {
        match self.rule.severity {
            Severity::Error => "deny",
            Severity::Warning => "warn",
        }
    }

    pub(super) fn is_waivable(&self) -> bool {
        self.rule.protection == Protection::Waivable
    }

    pub(super) fn is_configurable(&self) -> bool {
        self.rule.protection != Protection::Mandatory
    }

    pub(super) fn waivable(&self) -> &'static str {
        if self.is_waivable() { "yes" } else { "no" }
    }

    /// What it does, and who may soften it.
    pub(super) fn enforcement(&self) -> &'static str {
        match (self.rule.severity, self.rule.protection) {
            (Severity::Warning, _) => "warns",
            (_, Protection::Waivable) => "denies, unless waived",
            (_, Protection::Guard) => "denies, and only the operator can soften it",
            (_, Protection::Mandatory) => "denies, and nobody can soften it",
        }
    }

    /// The first sentence of its reason.
    pub(super) fn summary(&self) -> &'static str {
        let why = &*self.rule.why;
        why.find(". ").and_then(|stop| why.get(..=stop)).unwrap_or(why)
    }
}
