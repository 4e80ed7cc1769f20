//! The rules, run by a controller before it acts: an object may have got past admission.

use jiff::Timestamp;
use serde_json::Value;

use super::{Change, Circumstances, gate_for};
use crate::config::Config;
use crate::policy::{Caller, Finding, Inventory, Lookup};

/// Enough to start on, without filling the status.
const MOST_REASONS: usize = 5;

/// `stored` with its defaults and without unknown fields, and why the rules refuse it if they do.
/// It is judged on its own: what it conflicts with is for the controller to settle.
pub(crate) fn vet(stored: &Value, config: &Config, now: Timestamp) -> (Value, Option<String>) {
    let Some(gate) = gate_for(stored) else { return (stored.clone(), None) };
    // Strictly, because a misspelt `externallyProvisioned` would cost a server.
    let caller = Caller { strict: true, ..Caller::default() };
    let (lookup, config) = (Lookup(&Inventory::default()), &config.for_controllers());
    let circumstances = Circumstances { caller, lookup, config, now };
    let (defaulted, verdict) = gate.admit(Change { new: stored, old: None }, circumstances);
    let mut defaulted = defaulted.into_owned();
    gate.keep_known_fields(&mut defaulted);
    let reasons: Vec<_> = verdict.errors().take(MOST_REASONS).map(Finding::to_string).collect();
    (defaulted, (!reasons.is_empty()).then(|| reasons.join("\n")))
}
