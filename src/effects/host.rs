//! What Metal3 does to the server of a BareMetalHost. The state is the [`Host`] view.
//!
//! It follows baremetal-operator's `internal/controller/metal3.io/host_state_machine.go`.

use super::{Basis, Occasion, ServerEffect, ServerState};
use crate::apis::metal3::{DETACHED, Host, INSTALLED_STATES, Installed, PAUSED, WipeCause};
use crate::policy::{Action, Path};

const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");
const IMAGE: Path<'static> = Path::root("spec.image");
const ONLINE: Path<'static> = Path::root("spec.online");

pub(super) const ERASES_DISKS: &str = "whatever its disks hold is erased";
pub(super) const HELD: &str = "it is held, as it may be running; approving it lets it be erased";
const KEEPS_RUNNING: &str = "it keeps running";
const ASSUMED_IN_USE: &str = "the manifest has no status, so the server is taken to be in use";

impl ServerState for Host {
    fn on_creation(&self) -> Option<ServerEffect> {
        if let Some(status) = &self.marks.restored_status {
            let cause = status.installed()?.wiped_by(self)?;
            return Some(wipe(Action::Reinstall, Occasion::Restored, cause));
        }
        if self.is_paused {
            return None;
        }
        // Metal3 cleans the disks of a new host even while `online` is false.
        let is_erased = is_to_be_installed(self) || first_contact(self) == FirstContact::Erases;
        if self.marks.is_copy && is_erased {
            let effect = ServerEffect::new(Action::Reinstall, Occasion::Copied).in_use();
            return Some(effect.noting("it is a copy of a host in use, without its status"));
        }
        is_to_be_installed(self)
            .then(|| ServerEffect::new(Action::Install, Occasion::Created).noting(ERASES_DISKS))
    }

    fn on_update(&self, after: &Self) -> Vec<ServerEffect> {
        let update = HostUpdate { before: self, after };
        let on_disks = update
            .resumed_deletion()
            .or_else(|| update.wipe_by_spec())
            .or_else(|| update.installation());
        if let Some(effect) = on_disks {
            return vec![effect];
        }
        let effects = [
            update.wipe_by_status().or_else(|| update.loss_of_state()),
            update.power(),
            update.detachment(),
        ];
        effects.into_iter().flatten().collect()
    }

    fn on_deletion(&self) -> Option<ServerEffect> {
        self.fate_once_deleted().filter(|_| !self.is_leaving)
    }
}

impl Host {
    /// This follows `checkInitiateDelete`.
    fn fate_once_deleted(&self) -> Option<ServerEffect> {
        let deletion = |action| ServerEffect::new(action, Occasion::Deleted);
        let release = || deletion(Action::Release).noting(KEEPS_RUNNING);
        let assumed = |action| deletion(action).based_on(Basis::Assumed).noting(ASSUMED_IN_USE);
        let is_external = self.externally_provisioned;
        Some(match self.effective_state() {
            "unmanaged" => return None,
            _ if self.is_released => release(),
            "provisioned" => deletion(Action::Wipe).in_use(),
            "provisioning" if self.is_being_installed() => deletion(Action::Wipe).in_use(),
            "provisioning" => deletion(Action::Wipe),
            "externally provisioned" if self.never_powers_off => release(),
            "externally provisioned" => deletion(Action::PowerOff).in_use(),
            "" if is_external && !self.never_powers_off => assumed(Action::PowerOff).in_use(),
            _ if is_external => release(),
            "" if self.names_system() => assumed(Action::Wipe).in_use(),
            // Cluster API gives a host its image in the cluster, and not in git.
            "" => deletion(Action::Wipe)
                .in_use()
                .based_on(Basis::Unknown)
                .noting("if a cluster uses it, which the manifest does not show"),
            _ => deletion(Action::PowerOff),
        })
    }
}

/// What happens to the server of a new host that is not installed at once. It is for `plan` to
/// list, since nothing shows that the server is in use.
pub(crate) fn joins_pool(host: &Host) -> Option<ServerEffect> {
    let note = match first_contact(host) {
        _ if host.marks.restored_status.is_some() || host.has_known_state() => return None,
        FirstContact::LeavesAlone => return None,
        FirstContact::Registers => "a spare; its disks are erased when a machine takes it",
        FirstContact::Inspects => {
            "a spare; it is rebooted for inspection, and its disks are cleaned"
        }
        FirstContact::Erases => ERASES_DISKS,
    };
    Some(ServerEffect::new(Action::Install, Occasion::Created).noting(note))
}

/// What awaits the server of a held host. Nothing shows whether it is running.
pub(crate) fn awaits_approval(host: &Host) -> Option<ServerEffect> {
    let effect = ServerEffect::new(Action::Reinstall, Occasion::Created).based_on(Basis::Unknown);
    host.hold().map(|_| effect.noting(HELD))
}

/// What may happen when a pause or a detachment ends, and no status shows what the server runs.
/// Metal3 then acts on every edit that was made meanwhile.
pub(crate) fn resumes(before: &Host, after: &Host) -> Option<ServerEffect> {
    let is_resumed = before.is_stopped() && !after.is_stopped();
    if !is_resumed || !before.state.is_empty() || after.externally_provisioned {
        return None;
    }
    let action = if is_to_be_installed(after) { Action::Reinstall } else { Action::Wipe };
    let key = if before.is_paused { PAUSED } else { DETACHED };
    let effect = ServerEffect::new(action, Occasion::Resumed).caused_by(ANNOTATIONS.key(key));
    let note = "if its image was changed or removed while it was paused or detached";
    Some(effect.based_on(Basis::Unknown).noting(note))
}

/// What Metal3 does first to the server of a new host that brings no status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FirstContact {
    /// It does not touch the server until the host is edited.
    LeavesAlone,
    /// It neither inspects nor installs the server.
    Registers,
    /// It reboots the server to inspect it, and cleans its disks.
    Inspects,
    /// It erases the server in order to install it.
    Erases,
}

/// This follows `handleNone` and `handleRegistering`.
pub(crate) fn first_contact(host: &Host) -> FirstContact {
    if host.is_paused { FirstContact::LeavesAlone } else { contact_once_unpaused(host) }
}

pub(crate) fn contact_once_unpaused(host: &Host) -> FirstContact {
    let is_left_alone =
        host.externally_provisioned || host.address.is_empty() || host.marks.detaches_by_force;
    if is_left_alone {
        FirstContact::LeavesAlone
    } else if host.names_system() || host.marks.awaits_agent {
        FirstContact::Erases
    } else if host.marks.skips_inspection {
        FirstContact::Registers
    } else {
        FirstContact::Inspects
    }
}

/// What Metal3 does when a host is given an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handover {
    Installs,
    /// It installs the image, provided that the server has nothing on it.
    InstallsIfBlank,
    DoesNotInstall,
}

/// Metal3 sees no reason to install the same URL again. It takes a host to have whatever image the
/// host names when it stops being external, or when an installation under way ends.
pub(crate) fn handover(host: &Host, url: &str) -> Handover {
    // It gives up on an image after five failures, until the host has been without it.
    let is_given_up = host.has_failed && host.image_url == url;
    match host.state.as_str() {
        _ if host.externally_provisioned || is_given_up => Handover::DoesNotInstall,
        "provisioning" if host.error == "provisioning error" => Handover::Installs,
        "provisioned" if host.installed_system().has_other_image_than(url) => Handover::Installs,
        "provisioning" | "provisioned" => Handover::DoesNotInstall,
        _ => Handover::InstallsIfBlank,
    }
}

/// Whether Metal3 may erase the server as soon as the host is online, and neither paused nor
/// detached.
pub(crate) fn may_be_erased_next(host: &Host) -> bool {
    match host.state.as_str() {
        "provisioned" => host.pending_wipe().is_some() || host.is_leaving,
        "externally provisioned" => host.pending_wipe().is_some(),
        "provisioning" | "deprovisioning" => true,
        _ => host.is_idle() && host.names_system(),
    }
}

/// Whether the server has a system on it, or nothing shows that it has none.
pub(crate) fn may_be_installed(host: &Host) -> bool {
    host.state.is_empty() || host.installed().is_some()
}

/// What the server has on it. Where the status does not say, that is what the spec names.
fn presumed_installed(host: &Host) -> Option<Installed<'_>> {
    let is_unrecorded = match host.state.as_str() {
        "" => !host.externally_provisioned && host.names_system(),
        "provisioned" => host.installed_system().is_empty(),
        _ => false,
    };
    if is_unrecorded { Some(Installed::ByMetal3(host.wanted_system())) } else { host.installed() }
}

fn is_to_be_installed(host: &Host) -> bool {
    host.is_online && !host.externally_provisioned && host.names_system()
}

fn wipe(action: Action, occasion: Occasion, cause: WipeCause) -> ServerEffect {
    let effect = ServerEffect::new(action, occasion).caused_by(cause.field()).in_use();
    if !cause.depends_on_release() {
        return effect;
    }
    let note = "Metal3 from v0.14 takes the server on as it is";
    ServerEffect { depends_on_release: true, ..effect.noting(note) }
}

struct HostUpdate<'a> {
    before: &'a Host,
    after: &'a Host,
}

impl HostUpdate<'_> {
    /// Metal3 acts on a deletion only once the host is no longer paused.
    fn resumed_deletion(&self) -> Option<ServerEffect> {
        let is_resumed =
            self.before.marks.is_deleted && self.before.is_paused && !self.after.is_paused;
        let effect = is_resumed.then(|| self.before.fate_once_deleted())??;
        effect.destroys().then(|| effect.caused_by(ANNOTATIONS.key(PAUSED)))
    }

    fn wipe_by_spec(&self) -> Option<ServerEffect> {
        let effect = self.wipe_of_installed().or_else(|| self.aborted_installation())?;
        if self.after.is_stopped() {
            return Some(effect.noting("once it is no longer paused or detached"));
        }
        Some(effect)
    }

    fn wipe_of_installed(&self) -> Option<ServerEffect> {
        let Self { before, after } = *self;
        let installed = presumed_installed(before)?;
        let cause = installed.wiped_by(after)?;
        let occasion = match installed.wiped_by(before) {
            None => Occasion::Edited,
            Some(_) if before.is_stopped() && !after.is_stopped() => Occasion::Resumed,
            Some(_) => return None,
        };
        let action = if is_to_be_installed(after) { Action::Reinstall } else { Action::Wipe };
        let effect = wipe(action, occasion, cause);
        let is_shown_by_status = before.recorded().and_then(|it| it.wiped_by(after)).is_some();
        if is_shown_by_status {
            return Some(effect);
        }
        Some(effect.based_on(Basis::Assumed).noting(ASSUMED_IN_USE))
    }

    /// Without its image, the server is erased. With another, Metal3 records that one as installed
    /// in `actionProvisioning`, although Ironic may have written the first.
    fn aborted_installation(&self) -> Option<ServerEffect> {
        if self.before.is_being_installed() {
            let cause = Installed::ByMetal3(self.before.wanted_system()).wiped_by(self.after)?;
            let action = if self.after.names_system() { Action::Reinstall } else { Action::Wipe };
            return Some(wipe(action, Occasion::Edited, cause));
        }
        let is_under_way = self.before.state == "provisioning" && is_to_be_installed(self.before);
        (is_under_way && !self.after.names_system())
            .then(|| ServerEffect::new(Action::Wipe, Occasion::Edited).caused_by(IMAGE))
    }

    /// Metal3 compares the spec with the status, whichever of them has changed.
    fn wipe_by_status(&self) -> Option<ServerEffect> {
        let was_at_rest = self.before.installed()?.wiped_by(self.before).is_none();
        let cause = self.after.pending_wipe().filter(|_| was_at_rest)?;
        let causes = vec![Path::root("status.provisioning").into()];
        Some(ServerEffect { causes, ..wipe(Action::Wipe, Occasion::StatusEdited, cause) })
    }

    /// Metal3 goes on from whichever state the status gives. Its own steps out of an installed state
    /// follow a wipe that the spec orders, a deletion, or `externallyProvisioned`.
    fn loss_of_state(&self) -> Option<ServerEffect> {
        let Self { before, after } = *self;
        let is_at_rest = INSTALLED_STATES.contains(&before.state.as_str())
            && before.pending_wipe().is_none()
            && !before.marks.is_deleted;
        let is_still_installed = INSTALLED_STATES.contains(&after.state.as_str());
        (is_at_rest && !is_still_installed).then(|| {
            let effect = ServerEffect::new(Action::Wipe, Occasion::StatusEdited);
            effect.caused_by(Path::root("status.provisioning")).in_use()
        })
    }

    fn installation(&self) -> Option<ServerEffect> {
        let Self { before, after } = *self;
        if presumed_installed(before).is_some() || !is_to_be_installed(after) {
            return None;
        }
        // Metal3 tries a failed installation again with whatever the spec names by then.
        if is_to_be_installed(before) && before.orders_same_installation(after) {
            return None;
        }
        let field =
            if after.image_url.is_empty() { Path::root("spec.customDeploy") } else { IMAGE };
        let effect = ServerEffect::new(Action::Install, Occasion::Edited);
        Some(effect.caused_by(field).noting(ERASES_DISKS))
    }

    fn power(&self) -> Option<ServerEffect> {
        let Self { before, after } = *self;
        let edit = |action| ServerEffect::new(action, Occasion::Edited);
        if before.is_online && !after.is_online {
            return Some(self.on_running_server(edit(Action::PowerOff).caused_by(ONLINE)));
        }
        if !before.is_online && after.is_online {
            return Some(edit(Action::PowerOn).caused_by(ONLINE));
        }
        let (old_keys, new_keys) = (&before.marks.reboots, &after.marks.reboots);
        if let Some(added) = new_keys.iter().find(|key| !old_keys.contains(key)) {
            let reboot = edit(Action::PowerOff).caused_by(ANNOTATIONS.key(added));
            return Some(self.on_running_server(reboot));
        }
        // Only a key with a name after a slash keeps the server off until it is removed.
        let removed = old_keys.iter().find(|key| !new_keys.contains(key))?;
        removed.contains('/').then(|| edit(Action::PowerOn).caused_by(ANNOTATIONS.key(removed)))
    }

    /// Marks `effect` as hitting a server in use, if the server has a system that it is to keep.
    fn on_running_server(&self, effect: ServerEffect) -> ServerEffect {
        let installed = presumed_installed(self.before);
        if installed.is_none_or(|installed| installed.wiped_by(self.after).is_some()) {
            return effect;
        }
        let basis = if self.before.recorded().is_some() { Basis::Known } else { Basis::Assumed };
        effect.in_use().based_on(basis)
    }

    fn detachment(&self) -> Option<ServerEffect> {
        let is_new = self.after.marks.asks_to_detach && !self.before.marks.asks_to_detach;
        is_new.then(|| {
            ServerEffect::new(Action::Release, Occasion::Edited)
                .caused_by(ANNOTATIONS.key(DETACHED))
                .noting(KEEPS_RUNNING)
        })
    }
}
