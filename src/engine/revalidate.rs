//! The rules, run by a controller before it acts: an object may have got past admission.

use jiff::Timestamp;
use serde_json::Value;

use super::{Change, ReviewContext, validator_for};
use crate::config::Config;
use crate::policy::{
    Access, Answer, Caller, Erased, Finding, Freshness, Inventory, Lookup, LookupBackend, Origin,
    ViewType,
};

/// The reasons go into the object's status, which more of them would bloat.
const MOST_REASONS: usize = 5;

/// `stored` with its defaults and without unknown fields, and why the rules refuse it if they do.
/// It is judged on its own: what it conflicts with is for the controller to settle.
pub(crate) fn revalidate(
    stored: &Value,
    config: &Config,
    now: Timestamp,
) -> (Value, Option<String>) {
    let Some(validator) = validator_for(stored) else { return (stored.clone(), None) };
    // Unknown fields are errors here, because a misspelt `externallyProvisioned` would cost a server.
    let caller = Caller::strict(Origin::Stored);
    let lookup = Lookup(&Inventory::default());
    let config = &config.for_controllers();
    let context = ReviewContext { caller, lookup, config, now };
    let for_nobody = ReviewContext { lookup: Lookup(&NoCaller), ..context };
    let defaulted = validator.default(Change { new: stored, old: None }, for_nobody);
    let mut defaulted = defaulted.to_object().into_owned();
    let verdict = validator.validate(Change { new: &defaulted, old: None }, context);
    validator.keep_known_fields(&mut defaulted);
    let reasons: Vec<_> = verdict.errors().take(MOST_REASONS).map(Finding::to_string).collect();
    (defaulted, (!reasons.is_empty()).then(|| reasons.join("\n")))
}

/// Knows nothing, not even what the caller may do. A controller has no caller, so it must not fill
/// a default that needs the caller's access.
struct NoCaller;

impl LookupBackend for NoCaller {
    fn named(&self, _: &ViewType, _: &str, _: &str, _: Freshness) -> Answer<Erased> {
        Answer::Unknown
    }

    fn listed(&self, _: &ViewType, _: Option<&str>) -> Option<Vec<Erased>> {
        None
    }

    fn permits(&self, _: &Access) -> Option<bool> {
        None
    }
}
