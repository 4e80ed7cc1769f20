//! What a change to Tinkerbell's Hardware does to its server.
//!
//! Hardware has no status. Cluster API's provider records on it, in labels and an annotation, whose
//! server it is and that it has been installed.

use serde_json::Value;

use super::{Basis, Occasion, ServerEffect, ServerState, between};
use crate::apis::tinkerbell::{self, HELD_OWNER, Hardware, OWNER, OWNER_NAMESPACE, PROVISIONED};
use crate::policy::{Action, FieldPath, Json, Path, Transition};

/// A label or an annotation that keeps the provider from installing a server again.
#[derive(Clone, Copy)]
pub(crate) struct ClaimMark {
    /// `labels` or `annotations`.
    pub section: &'static str,
    pub key: &'static str,
}

const CLAIM_MARKS: [ClaimMark; 3] = [
    ClaimMark { section: "labels", key: OWNER },
    ClaimMark { section: "labels", key: OWNER_NAMESPACE },
    ClaimMark { section: "annotations", key: PROVISIONED },
];

impl ClaimMark {
    pub(crate) fn value_in(self, hardware: &Value) -> Option<&Value> {
        hardware.at("metadata").at(self.section).get(self.key)
    }

    fn field(self) -> FieldPath {
        Path::root("metadata").field(self.section).key(self.key).into()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct HardwareState<'a> {
    pub is_claimed: bool,
    pub is_provisioned: bool,
    pub is_held: bool,
    /// The value of each of [`CLAIM_MARKS`].
    marks: [Option<&'a Value>; CLAIM_MARKS.len()],
}

impl<'a> HardwareState<'a> {
    pub(crate) fn read(hardware: &'a Value) -> Self {
        Self {
            is_claimed: tinkerbell::is_claimed(hardware),
            is_provisioned: tinkerbell::is_provisioned(hardware),
            is_held: hardware.label(OWNER) == Some(HELD_OWNER),
            marks: CLAIM_MARKS.map(|mark| mark.value_in(hardware)),
        }
    }

    /// The state of Hardware that is looked up, and not itself updated. A view has no marks.
    pub(super) fn of_view(hardware: &Hardware) -> Self {
        Self {
            is_claimed: hardware.is_claimed,
            is_provisioned: hardware.is_provisioned,
            is_held: hardware.is_held,
            marks: Default::default(),
        }
    }

    /// Whether a machine has claimed and installed it, or it has been adopted.
    pub(crate) fn is_in_use(&self) -> bool {
        self.is_claimed && self.is_provisioned
    }

    /// The marks that `after` removes or gives another value.
    pub(crate) fn lost_marks(&self, after: &Self) -> Vec<ClaimMark> {
        let values = self.marks.into_iter().zip(after.marks);
        let is_lost = values.map(|(old, new)| old.is_some_and(|old| old != "false") && old != new);
        let marks = CLAIM_MARKS.into_iter().zip(is_lost);
        marks.filter_map(|(mark, is_lost)| is_lost.then_some(mark)).collect()
    }
}

impl ServerState for HardwareState<'_> {
    /// Only a Workflow writes to a disk.
    fn on_creation(&self) -> Option<ServerEffect> {
        None
    }

    fn on_update(&self, after: &Self) -> Vec<ServerEffect> {
        let first_lost = self.lost_marks(after).into_iter().next().filter(|_| self.is_claimed);
        Vec::from_iter(first_lost.map(|mark| {
            ServerEffect::new(Action::Reinstall, Occasion::Edited).caused_by(mark.field()).in_use()
        }))
    }

    /// The server keeps running. The provider switches it off only when its machine is deleted, in
    /// `DeleteMachineWithDependencies` of `controller/machine/scope.go`.
    fn on_deletion(&self) -> Option<ServerEffect> {
        let effect = ServerEffect::new(Action::Release, Occasion::Deleted)
            .noting("created again, it would count as free and be installed");
        Some(ServerEffect { is_in_use: self.is_claimed, ..effect })
    }
}

/// What awaits the server of held Hardware. Nothing shows whether it is running.
pub(crate) fn awaits_approval(hardware: &Value) -> Option<ServerEffect> {
    let effect = ServerEffect::new(Action::Reinstall, Occasion::Created).based_on(Basis::Unknown);
    HardwareState::read(hardware).is_held.then(|| effect.noting(super::host::HELD))
}

pub(crate) fn effects(change: &Transition<'_>) -> Vec<ServerEffect> {
    let before = change.old.map(HardwareState::read);
    let after = change.new.map(HardwareState::read);
    between(before.as_ref(), after.as_ref())
}
