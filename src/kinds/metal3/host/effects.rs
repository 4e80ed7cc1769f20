//! The plan for a BareMetalHost: its effects, and the edits that have none yet.

use super::secrets::DriveData;
use crate::apis::metal3::Host;
use crate::effects::host::{awaits_approval, joins_pool, may_be_installed, resumes};
use crate::effects::{Occasion, between};
use crate::policy::{Action, Effect, FieldPath, Json, Transition, View};

/// The fields that Metal3 reads only when it installs the server.
const READ_AT_INSTALLATION: &[&str] = &[
    "spec.image",
    "spec.customDeploy",
    "spec.userData",
    "spec.networkData",
    "spec.metaData",
    "spec.rootDeviceHints",
    "spec.raid",
    "spec.bootMode",
    "spec.automatedCleaningMode",
];

pub(super) fn plan(change: &Transition<'_>) -> Vec<Effect> {
    let Some(host) = change.new.or(change.old) else { return Vec::new() };
    let before = change.old.map(Host::read);
    let after = change.new.map(Host::read);
    if let Some(effect) = after.as_ref().and_then(awaits_approval) {
        return vec![effect.planned(host.name())];
    }
    let mut effects = between(before.as_ref(), after.as_ref());
    // Applying a manifest does not write its status.
    effects.retain(|effect| effect.occasion != Occasion::StatusEdited);
    let writes_disks =
        effects.iter().any(|effect| effect.action.wipes() || effect.action == Action::Install);
    let mut planned = Vec::from_iter(effects.into_iter().map(|it| it.planned(host.name())));
    let unproven = after.filter(|_| !writes_disks).and_then(|after| match &before {
        None => joins_pool(&after),
        Some(before) => resumes(before, &after),
    });
    planned.extend(unproven.map(|effect| effect.planned(host.name())));
    if !writes_disks && before.as_ref().is_some_and(may_be_installed) {
        planned
            .extend(Effect::deferred(late_edits(change), "it counts from the next installation"));
    }
    planned
}

/// The edits, to the host or to its Secrets, that only an installation takes to the server.
fn late_edits(change: &Transition<'_>) -> Vec<FieldPath> {
    let Some(host) = change.new else { return Vec::new() };
    let mut edits = change.changes(READ_AT_INSTALLATION);
    let parts = [DriveData::User, DriveData::Network, DriveData::Meta];
    for field in parts.map(|part| FieldPath::from(part.name_field())) {
        let name = field.find(host).and_then(|name| name.as_str());
        if name.is_some_and(change.has_new_secret) {
            edits.push(field);
        }
    }
    edits
}
