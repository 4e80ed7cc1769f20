//! What a change does to a server.
//!
//! [`between`] is the one answer to that question. `plan` prints its effects, and the guards deny
//! those that destroy a server in use and have no consent. Each module here has the state of one
//! kind, which `status` reads too.

pub(crate) mod hardware;
pub(crate) mod host;
pub(crate) mod node_config;
pub(crate) mod sweep;
#[cfg(test)]
mod tests;
pub(crate) mod workflow;

use crate::policy::{Action, Count, Effect, FieldPath};

/// What one object says of its server.
pub(crate) trait ServerState {
    fn on_creation(&self) -> Option<ServerEffect>;

    fn on_update(&self, after: &Self) -> Vec<ServerEffect>;

    fn on_deletion(&self) -> Option<ServerEffect>;
}

/// What happens to a server when its object goes from one state to the other. A state is absent
/// where the object does not exist.
pub(crate) fn between<S: ServerState>(before: Option<&S>, after: Option<&S>) -> Vec<ServerEffect> {
    match (before, after) {
        (None, Some(after)) => Vec::from_iter(after.on_creation()),
        (Some(before), Some(after)) => before.on_update(after),
        (Some(before), None) => Vec::from_iter(before.on_deletion()),
        (None, None) => Vec::new(),
    }
}

/// How well the state is known from which an effect follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The objects show it.
    Known,
    /// No status shows it, so the server is taken to run what its spec names.
    Assumed,
    /// Neither a status nor the spec shows it. The effect is the worst that may happen.
    Unknown,
}

/// What brings an effect about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Created,
    /// The new object is a copy of one in use, without its status.
    Copied,
    /// The new object brings its status in an annotation.
    Restored,
    Edited,
    /// An earlier edit takes effect, because a pause or a detachment ends.
    Resumed,
    /// The status was edited, so that it no longer agrees with the spec.
    StatusEdited,
    /// A NodeConfig's `spec.reprovision` was raised, and the server waits for its turn.
    Raised,
    Deleted,
}

/// One thing that happens to one server.
#[derive(Debug)]
pub(crate) struct ServerEffect {
    pub action: Action,
    pub occasion: Occasion,
    /// The fields that cause it. There are none if the object's creation or deletion does.
    pub causes: Vec<FieldPath>,
    pub basis: Basis,
    /// Whether the server runs something that nobody has given up yet.
    pub is_in_use: bool,
    /// Whether only some of the supported releases of the owner's controller do it.
    pub depends_on_release: bool,
    /// What a reader of the plan should also know, or nothing.
    pub note: &'static str,
}

impl ServerEffect {
    fn new(action: Action, occasion: Occasion) -> Self {
        Self {
            action,
            occasion,
            causes: Vec::new(),
            basis: Basis::Known,
            is_in_use: false,
            depends_on_release: false,
            note: "",
        }
    }

    fn caused_by(mut self, field: impl Into<FieldPath>) -> Self {
        self.causes.push(field.into());
        self
    }

    fn in_use(self) -> Self {
        Self { is_in_use: true, ..self }
    }

    fn based_on(self, basis: Basis) -> Self {
        Self { basis, ..self }
    }

    fn noting(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// Whether it needs consent. An edit that only switches a server off can be undone by the next
    /// edit, but a deletion cannot.
    pub(crate) fn destroys(&self) -> bool {
        self.is_in_use && (self.action.wipes() || self.occasion == Occasion::Deleted)
    }

    /// The effect as `plan` prints it. `server` is empty if the object names none.
    pub(crate) fn planned(self, server: &str) -> Effect {
        let is_in_doubt = self.basis == Basis::Unknown || self.depends_on_release;
        let machines = if is_in_doubt { Count::AtMost(1) } else { Count::Exactly(1) };
        Effect {
            servers: Vec::from_iter((!server.is_empty()).then(|| server.to_owned())),
            ..Effect::new(self.action, machines, self.causes).noting(self.note)
        }
    }
}
