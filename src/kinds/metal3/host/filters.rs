//! In CEL, the writes to a host that go to the guard's webhooks.
//!
//! `engine/properties/filters.rs` tests that they match every write that is held or denied.

use crate::checks::moves::move_begins;

macro_rules! is_in_use {
    () => {
        "(oldObject.?status.?provisioning.?state.orValue('') in
            ['provisioning', 'provisioned', 'externally provisioned'] ||
          oldObject.?spec.?externallyProvisioned.orValue(false) ||
          oldObject.?status.?provisioning.?state.orValue('') == '' &&
          oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned'))"
    };
}

/// An update that may end a hold, or let Metal3 start on a host that it has not yet touched.
macro_rules! may_release {
    () => {
        "(!oldObject.metadata.?deletionTimestamp.hasValue() &&
          (oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ?
            (oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] ||
             oldObject.metadata.annotations['baremetalhost.metal3.io/paused'] == 'nodegate.io/held' ||
             'nodegate.io/held' in oldObject.metadata.annotations) &&
            ['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status', 'nodegate.io/held',
             'nodegate.io/approved', 'nodegate.io/adopted']
                .exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
          : oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] &&
            (oldObject.?spec.?bmc.?address.orValue('') == '' ||
             ['baremetalhost.metal3.io/detached', 'baremetalhost.metal3.io/status']
                .exists(key, oldObject.metadata.?annotations[?key].hasValue())) &&
            (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations)))"
    };
}

/// A new state that neither the spec nor a deletion calls for. The operator's own steps never
/// match, whichever account it has.
macro_rules! is_state_unfounded {
    () => {
        "(object.?status.?provisioning.?state.orValue('') ==
            (object.?spec.?externallyProvisioned.orValue(false) ? 'provisioned' : 'externally provisioned') ||
          !oldObject.metadata.?deletionTimestamp.hasValue() &&
          (oldObject.?status.?provisioning.?state.orValue('') == 'provisioned' ?
            object.?status.?provisioning.?state.orValue('') != 'externally provisioned' &&
            oldObject.?spec.?image.?url.orValue('') + oldObject.?spec.?customDeploy.?method.orValue('') != '' &&
            oldObject.status.provisioning.?image.?url.orValue('') in
                ['', string(oldObject.?spec.?image.?url.orValue(''))] &&
            oldObject.status.provisioning.?customDeploy.?method.orValue('') in
                ['', string(oldObject.?spec.?customDeploy.?method.orValue(''))]
          : oldObject.?status.?provisioning.?state.orValue('') == 'externally provisioned' &&
            oldObject.?spec.?externallyProvisioned.orValue(false)))"
    };
}

macro_rules! changes_system {
    () => {
        "(object.?spec.?image.?url != oldObject.?spec.?image.?url ||
          object.?spec.?customDeploy != oldObject.?spec.?customDeploy ||
          object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) ||
          object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url ||
          object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy)"
    };
}

/// The writes that must not pass unreviewed: new hosts, the end of a hold, and deletions and edits
/// of hosts in use.
pub(super) const HARMFUL_WRITES: &str = concat!(
    "request.operation == 'CREATE' ?
        !object.?spec.?externallyProvisioned.orValue(false) &&
        (!object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ||
         object.metadata.annotations['baremetalhost.metal3.io/paused'] == 'metal3.io/capm3' &&
         !('baremetalhost.metal3.io/status' in object.metadata.annotations))
    : request.operation == 'DELETE' ? ",
    is_in_use!(),
    " && (oldObject.?status.?operationalStatus.orValue('') != 'detached' ||
         oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay'))
    : ",
    may_release!(),
    " || ",
    is_in_use!(),
    " && (object.?status.?provisioning.?state != oldObject.?status.?provisioning.?state ? ",
    is_state_unfounded!(),
    " : oldObject.metadata.?deletionTimestamp.hasValue() &&
        oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() &&
        !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || ",
    changes_system!(),
    ")",
);

/// The writes in which a host may have to be paused. A host that `clusterctl move` brings with its
/// pause and its status is not among them.
pub(super) const HELD_WRITES: &str = concat!(
    "request.operation == 'CREATE' ?
        !object.?spec.?externallyProvisioned.orValue(false) &&
        !['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status']
            .all(key, object.metadata.?annotations[?key].hasValue())
    : ",
    may_release!(),
    " || ",
    is_in_use!(),
    " && ",
    move_begins!(),
);
