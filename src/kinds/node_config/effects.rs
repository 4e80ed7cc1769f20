//! The plan for a NodeConfig: its effects, and the edits that have none yet.

use serde::Deserialize;
use serde_json::Value;

use super::NodeConfigSpec;
use crate::apis::metal3::Host;
use crate::effects::node_config::NodeConfigState;
use crate::effects::{Occasion, ServerEffect, between};
use crate::policy::{Effect, FieldPath, Json, Segment, Transition};

/// The fields that reach a server only when it is installed.
const READ_AT_INSTALLATION: &[&str] = &[
    "spec.image",
    "spec.files",
    "spec.cloudInitCommands",
    "spec.users",
    "spec.ntp",
    "spec.templating",
    "spec.host",
    "spec.network",
    "spec.bmc.bootMode",
];

pub(super) fn plan(change: &Transition<'_>) -> Vec<Effect> {
    let Some(config) = change.new.or(change.old) else { return Vec::new() };
    let host = change.before.get::<Host>(config.namespace(), config.name()).found();
    let read = |config| {
        let mut state = NodeConfigState::read(config, host.as_ref().map(|host| &host.view));
        state.is_swept = change.swept_by.is_some();
        state
    };
    let before = change.old.map(read);
    let after = change.new.map(read);
    let effects = between(before.as_ref(), after.as_ref());
    if let Some(after) = after.filter(|_| effects.is_empty() && before.is_some()) {
        return Vec::from_iter(deferred(change, config, &after));
    }
    effects.into_iter().map(|effect| planned(effect, change, config)).collect()
}

fn planned(effect: ServerEffect, change: &Transition<'_>, config: &Value) -> Effect {
    let waits_for_turn = effect.occasion == Occasion::Raised;
    let effect = effect.planned(config.name());
    if waits_for_turn {
        return effect.noting(format!("in its turn, {} at a time", (change.turns)(config)));
    }
    effect
}

/// The edits of an update that does nothing to the server.
fn deferred(
    change: &Transition<'_>,
    config: &Value,
    state: &NodeConfigState<'_>,
) -> Option<Effect> {
    let mut edits = change.changes(READ_AT_INSTALLATION);
    edits.extend(changed_secrets(change, config));
    if state.is_external {
        edits.extend(change.changes(&["spec.reprovision"]));
        return Effect::deferred(edits, "an external server is never installed");
    }
    let note = "it counts from the next installation; to reinstall, raise spec.reprovision";
    Effect::deferred(edits, note).filter(|_| !state.has_nothing_to_lose())
}

/// The fields that name a changed Secret whose content is installed on the server.
fn changed_secrets(change: &Transition<'_>, config: &Value) -> Vec<FieldPath> {
    let spec = NodeConfigSpec::deserialize(config.at("spec")).unwrap_or_default();
    let mut fields = Vec::new();
    spec.each_reference(|reference, name_field, _| {
        if (change.has_new_secret)(reference.name) {
            fields.push(FieldPath::from(name_field));
        }
    });
    // The BMC's login and the ramdisk's network data are not installed. Only those two are named
    // by a field that is not called `name`.
    fields.retain(|field| field.segments().last().and_then(Segment::name) == Some("name"));
    fields
}
