//! An override from `nodegate resume` or `hibernate` outlasts a write that replaces the whole request.
//!
//! The command leaves an annotation beside it. Whoever removes the override on purpose leaves that
//! in place, while a manifest from git has neither.

use serde_json::{Value, json};

use super::HibernationRequestSpec;
use crate::policy::{Draft, Json, Request, SPEC};

pub(crate) const KEPT_OVERRIDE: &str = "nodegate.io/kept-override";

/// The merge patch that writes an override with its annotation. Null removes the override.
pub(crate) fn patch(power_override: &Value) -> Value {
    let metadata = json!({"annotations": {KEPT_OVERRIDE: mark(power_override)}});
    json!({"metadata": metadata, "spec": {"override": power_override}})
}

/// The annotation's value. It names the override, so that it cannot keep a later one.
fn mark(power_override: &Value) -> String {
    let words = ["powerState", "until"].map(|field| power_override.text(field)).join(" ");
    if power_override.is_object() { words.trim_end().to_owned() } else { "none".to_owned() }
}

/// Whether the write has lost the override by accident.
pub(super) fn is_lost(request: &Request<'_, HibernationRequestSpec>) -> bool {
    let (new, Some(old)) = (request.new, request.old) else { return false };
    let has_ended = old
        .text("spec.override.until")
        .parse()
        .is_ok_and(|until: jiff::Timestamp| until <= request.now);
    let stored = old.at("spec.override");
    let is_marked = stored.is_object() && old.annotation(KEPT_OVERRIDE) == Some(&mark(stored));
    is_marked
        && !has_ended
        && new.spec.power_override.is_none()
        && new.annotation(KEPT_OVERRIDE).is_none()
}

pub(super) fn restore(request: &Request<'_, HibernationRequestSpec>, draft: &mut Draft<'_>) {
    if let Some(old) = request.old.filter(|_| is_lost(request)) {
        draft.keep_stored(SPEC.field("override"), old.at("spec.override").clone());
        draft.annotate(KEPT_OVERRIDE, old.annotation(KEPT_OVERRIDE));
    }
}
