//! An override from `nodegate resume` or `nodegate hibernate` outlasts a write that replaces the
//! whole request.
//!
//! The command writes an annotation beside the override. A user who removes the override on purpose
//! leaves the annotation in place. A manifest from git has neither, so the override is put back.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::HibernationRequestSpec;
use super::spec::Override;
use crate::policy::{Draft, Json, Request, SPEC};

pub(crate) const KEPT_OVERRIDE: &str = "nodegate.io/kept-override";

/// The merge patch that writes an override with its annotation. Null removes the override.
pub(crate) fn patch(power_override: &Value) -> Value {
    let typed = Override::deserialize(power_override).ok();
    let metadata = json!({"annotations": {KEPT_OVERRIDE: mark(typed.as_ref())}});
    json!({"metadata": metadata, "spec": {"override": power_override}})
}

/// The annotation's value. It repeats the override, so that it cannot keep a later one.
fn mark(power_override: Option<&Override>) -> String {
    let Some(Override { power_state, until }) = power_override else { return "none".to_owned() };
    format!("{power_state} {}", until.as_deref().unwrap_or_default()).trim_end().to_owned()
}

/// Whether the write has dropped the override by accident.
pub(super) fn is_lost(request: &Request<'_, HibernationRequestSpec>) -> bool {
    let Some(old) = request.old else { return false };
    let Some(stored) = &old.spec.power_override else { return false };
    let until = stored.until.as_deref().and_then(|text| text.parse::<Timestamp>().ok());
    let has_ended = until.is_some_and(|until| until <= request.now);
    let is_from_command = old.annotation(KEPT_OVERRIDE) == Some(&mark(Some(stored)));
    let new = request.new;
    let has_neither = new.spec.power_override.is_none() && new.annotation(KEPT_OVERRIDE).is_none();
    is_from_command && !has_ended && has_neither
}

pub(super) fn restore(request: &Request<'_, HibernationRequestSpec>, draft: &mut Draft<'_>) {
    if let Some(old) = request.old.filter(|_| is_lost(request)) {
        draft.keep_stored(SPEC.field("override"), old.at("spec.override").clone());
        draft.annotate(KEPT_OVERRIDE, old.annotation(KEPT_OVERRIDE));
    }
}
