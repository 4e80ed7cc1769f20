//! What nodegate's controller does to the server of a NodeConfig.
//!
//! It wipes a server that has something to lose only when `spec.reprovision` is raised, or when
//! `spec.deletionPolicy` says so.

use serde_json::Value;

use super::host::ERASES_DISKS;
use super::{Basis, Occasion, ServerEffect, ServerState};
use crate::apis::consent::{ADOPT, APPROVE, holds_own_uid};
use crate::apis::metal3::Host;
use crate::policy::{Action, FieldPath, Json, Path, differences, is_defaulted};

const IMAGE: Path<'static> = Path::root("spec.image");
const IMAGE_URL: Path<'static> = Path::root("spec.image.url");
const REPROVISION: Path<'static> = Path::root("spec.reprovision");

pub(crate) struct NodeConfigState<'a> {
    pub reprovision: i64,
    pub is_external: bool,
    deletes_host: bool,
    /// `spec.image`, which is only compared.
    image: &'a Value,
    pub image_url: &'a str,
    has_default_image: bool,
    /// The value of the annotation that approves a held server, whether or not it counts.
    approval: Option<&'a str>,
    is_approved: bool,
    /// The host's state as the NodeConfig's status repeats it, or empty.
    reported_state: &'a str,
    /// Absent unless the host's state can be seen.
    pub host: Option<&'a Host>,
    /// Whether it is deleted with its Namespace or its CRD.
    pub is_swept: bool,
}

/// What a NodeConfig asks of its server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    /// The server is empty or past saving, so it takes any image.
    NothingToLose,
    /// The server is to stay external, and so is never installed.
    StaysExternal,
    /// The server is to be wiped and installed, with consent.
    Reinstallation,
    /// It is to stop being external, without consent. The controller refuses that.
    UnconsentedTakeover,
    /// It is to have another image, without consent. The controller refuses that.
    UnconsentedImage,
    /// Nothing is known to differ from what the server has.
    Nothing,
}

impl<'a> NodeConfigState<'a> {
    pub(crate) fn read(config: &'a Value, host: Option<&'a Host>) -> Self {
        Self {
            reprovision: config.at("spec.reprovision").as_i64().unwrap_or_default(),
            is_external: config.flag("spec.host.externallyProvisioned"),
            deletes_host: config.text("spec.deletionPolicy") == "Delete",
            image: config.at("spec.image"),
            image_url: config.text("spec.image.url"),
            has_default_image: is_defaulted(config, IMAGE_URL),
            approval: config.annotation(APPROVE),
            is_approved: holds_own_uid(config, APPROVE) && !holds_own_uid(config, ADOPT),
            reported_state: config.text("status.host.state"),
            host,
            is_swept: false,
        }
    }

    /// The highest `spec.reprovision` that is no longer consent.
    pub(crate) fn acted_on(&self) -> i64 {
        self.host.and_then(|host| host.reprovision).unwrap_or(self.reprovision)
    }

    /// Whether it holds a consent that had not been used in state `before`.
    pub(crate) fn is_raised_over(&self, before: &Self) -> bool {
        self.reprovision > before.acted_on()
    }

    pub(crate) fn has_nothing_to_lose(&self) -> bool {
        self.host.is_some_and(Host::is_erased)
    }

    pub(crate) fn demand(&self, before: &Self) -> Demand {
        if self.has_nothing_to_lose() {
            return Demand::NothingToLose;
        }
        if self.is_external {
            return Demand::StaysExternal;
        }
        if self.is_raised_over(before) {
            return Demand::Reinstallation;
        }
        let Some(host) = self.host else { return Demand::Nothing };
        if host.externally_provisioned && host.adopted_url.is_none() {
            return Demand::UnconsentedTakeover;
        }
        let running = host.adopted_url.as_ref().unwrap_or(&host.image_url);
        if running.is_empty() || running == self.image_url {
            Demand::Nothing
        } else {
            Demand::UnconsentedImage
        }
    }

    /// Whether deleting the host switches the server off, and does not wipe it. Metal3 does not
    /// clean a server that it did not install.
    pub(crate) fn is_only_switched_off(&self) -> bool {
        match self.host.map_or(self.reported_state, |host| &host.state) {
            "" | "registering" => self.is_external,
            // The NodeConfig's status may be older than a takeover that its spec has ordered.
            "externally provisioned" => {
                self.host.is_some() || self.is_external || self.reprovision == 0
            }
            _ => false,
        }
    }

    fn basis(&self) -> Basis {
        if self.host.is_some() { Basis::Known } else { Basis::Assumed }
    }
}

impl ServerState for NodeConfigState<'_> {
    fn on_creation(&self) -> Option<ServerEffect> {
        let is_blank = self.host.is_none_or(Host::is_erased);
        (is_blank && !self.is_external)
            .then(|| ServerEffect::new(Action::Install, Occasion::Created).noting(ERASES_DISKS))
    }

    fn on_update(&self, after: &Self) -> Vec<ServerEffect> {
        if after.is_external {
            return Vec::new();
        }
        let update = NodeConfigUpdate { before: self, after };
        let effect = update.raise().or_else(|| update.other_image()).or_else(|| update.approval());
        Vec::from_iter(effect)
    }

    fn on_deletion(&self) -> Option<ServerEffect> {
        // A host that can be seen is swept too, and has its own effects.
        if self.has_nothing_to_lose() || (self.is_swept && self.host.is_some()) {
            return None;
        }
        let deletion = |action| ServerEffect::new(action, Occasion::Deleted);
        // The controller deletes only a host that it has created.
        let is_foreign = self.host.is_some_and(|host| host.keeps_own_settings);
        let loses_host = self.is_swept || (self.deletes_host && !is_foreign);
        if !loses_host {
            return Some(deletion(Action::Release).noting("it keeps running, and its host stays"));
        }
        let action = if self.is_only_switched_off() { Action::PowerOff } else { Action::Wipe };
        Some(deletion(action).in_use().based_on(self.basis()))
    }
}

struct NodeConfigUpdate<'a> {
    before: &'a NodeConfigState<'a>,
    after: &'a NodeConfigState<'a>,
}

impl NodeConfigUpdate<'_> {
    fn raise(&self) -> Option<ServerEffect> {
        let Self { before, after } = *self;
        if !after.is_raised_over(before) || after.reprovision == before.reprovision {
            return None;
        }
        let effect = match after.demand(before) {
            Demand::NothingToLose => ServerEffect::new(Action::Install, Occasion::Raised),
            _ => ServerEffect::new(Action::Reinstall, Occasion::Raised).in_use(),
        };
        let effect = effect.caused_by(REPROVISION).based_on(after.basis());
        Some(if before.image_url == after.image_url { effect } else { effect.caused_by(IMAGE_URL) })
    }

    /// A server that is queued, or has nothing left to lose, takes another image without a raise.
    fn other_image(&self) -> Option<ServerEffect> {
        let causes = self.image_changes();
        let effect = match self.after.demand(self.before) {
            _ if causes.is_empty() => return None,
            Demand::NothingToLose => ServerEffect::new(Action::Install, Occasion::Edited)
                .noting("at once, as it has nothing to lose"),
            Demand::Reinstallation => {
                ServerEffect::new(Action::Reinstall, Occasion::Raised).in_use()
            }
            _ if self.after.host.is_some() => return None,
            _ => self.other_image_for_unseen_host(),
        };
        Some(ServerEffect { causes, ..effect })
    }

    fn other_image_for_unseen_host(&self) -> ServerEffect {
        let possible =
            |action| ServerEffect::new(action, Occasion::Edited).based_on(Basis::Unknown);
        if self.is_reverted() {
            possible(Action::Reinstall).noting("if its reinstallation is under way or has failed")
        } else if self.before.reprovision > 0 {
            let note = "if its reinstallation is queued, is under way or has failed";
            possible(Action::Reinstall).noting(note)
        } else {
            let note = "if its first installation has not begun or has failed";
            possible(Action::Install).noting(note)
        }
    }

    fn is_reverted(&self) -> bool {
        self.after.reprovision < self.before.reprovision
    }

    fn image_changes(&self) -> Vec<FieldPath> {
        let changes = differences(self.before.image, self.after.image, IMAGE);
        // A revert takes the site's default image anew, and that may have been reverted too.
        if changes.is_empty() && self.is_reverted() && self.after.has_default_image {
            return vec![REPROVISION.into()];
        }
        changes
    }

    /// An approval that is committed to git installs a held server, as the command does.
    fn approval(&self) -> Option<ServerEffect> {
        let is_given = self.after.is_approved && self.after.approval != self.before.approval;
        (is_given && !self.after.host.is_some_and(Host::is_running)).then(|| {
            ServerEffect::new(Action::Install, Occasion::Edited)
                .caused_by(Path::root("metadata.annotations").key(APPROVE))
                .based_on(Basis::Unknown)
                .noting("if it is held; whatever its disks hold is erased")
        })
    }
}
