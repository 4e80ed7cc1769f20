//! What a change to a NodeConfig does to its server.

use serde_json::Value;

use crate::apis::metal3::Host;
use crate::policy::{Action, Effect, Field, FieldPath, Json, Transition};

const EXTERNAL: &str = "spec.host.externallyProvisioned";
const INSTALLED: &[&str] = &[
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
    let is_empty = host.as_ref().is_some_and(|host| host.is_erased());
    let effect = match (change.old, change.new) {
        (None, _) if config.flag(EXTERNAL) || host.is_some() && !is_empty => None,
        (None, _) => Some(
            Effect::on(config, Action::Install, &[]).noting("whatever its disks hold is erased"),
        ),
        // The host of a swept NodeConfig speaks for itself, if it is known.
        (Some(_), None) if is_empty || change.is_swept && host.is_some() => None,
        (Some(_), None) => {
            Some(match config.text("spec.deletionPolicy") == "Delete" || change.is_swept {
                true if config.flag(EXTERNAL) => Effect::on(config, Action::PowerOff, &[]),
                true => Effect::on(config, Action::Wipe, &[]),
                false => Effect::on(config, Action::Release, &[])
                    .noting("it keeps running, and its host stays"),
            })
        }
        (Some(old), Some(new)) => {
            update(change, old, new, host.and_then(|host| host.reprovision), is_empty)
        }
    };
    Vec::from_iter(effect)
}

fn update(
    change: &Transition<'_>,
    old: &Value,
    new: &Value,
    acted_on: Option<i64>,
    is_empty: bool,
) -> Option<Effect> {
    let count = |config: &Value| config.at("spec.reprovision").as_i64().unwrap_or_default();
    if count(new) > acted_on.unwrap_or(count(old))
        && count(new) != count(old)
        && !new.flag(EXTERNAL)
    {
        let action = if is_empty { Action::Install } else { Action::Reinstall };
        let mut effect = Effect::on(new, action, &["spec.reprovision"])
            .noting(format!("in its turn, {} at a time", (change.turns)(new)));
        effect.causes.extend(change.changes(&["spec.image.url"]).into_iter().map(Into::into));
        return Some(effect);
    }
    let mut edits = change.changes(INSTALLED);
    let names = Field::root(new)
        .get("spec")
        .texts()
        .into_iter()
        .filter(|name| (change.has_new_secret)(name.str()))
        .map(|name| FieldPath::from(&name));
    edits.extend(names.filter(|field| field.to_string().ends_with(".name")));
    if new.flag(EXTERNAL) {
        edits.extend(change.changes(&["spec.reprovision"]));
        return Effect::deferred(edits, "an external server is never installed");
    }
    Effect::deferred(
        edits,
        "it counts from the next installation; to reinstall, raise spec.reprovision",
    )
    .filter(|_| !is_empty)
}
