//! When and how a group's machines are replaced.

use serde_json::Value;

use super::{At, Text};
use crate::policy::{Amount, FieldPath, Rounding};

#[derive(Default)]
pub(crate) struct Rollout {
    /// `RollingUpdate`, which is also the default, or `OnDelete`.
    pub strategy: Text,
    pub max_surge: At<Amount>,
    pub max_unavailable: At<Amount>,
    /// A time after which all older machines are replaced.
    pub after: At<Value>,
    /// How long before its certificates expire a machine is replaced.
    pub before_expiry: At<Value>,
}

impl Rollout {
    /// Whether a machine is replaced only when somebody deletes it.
    pub(crate) fn is_on_delete(&self) -> bool {
        self.strategy.as_str() == "OnDelete"
    }

    /// Whether [`Self::needs_spare_machine`] can be trusted, because none of its inputs is a
    /// placeholder.
    pub(crate) fn is_known(&self) -> bool {
        !self.strategy.has_placeholder()
            && !self.max_surge.is_unknown()
            && !self.max_unavailable.is_unknown()
    }

    /// Whether a rollout of `total` machines must add one before it can remove one.
    pub(crate) fn needs_spare_machine(&self, total: u64) -> bool {
        let surge = self.max_surge.get().and_then(|it| it.of(total, Rounding::Up));
        let unavailable = self.max_unavailable.get().and_then(|it| it.of(total, Rounding::Down));
        let may_remove_first = surge == Some(0) || unavailable.is_some_and(|count| count > 0);
        total > 0 && !self.is_on_delete() && !may_remove_first
    }

    /// The fields that have been given a new time, and so force a rollout.
    pub(crate) fn forced_since(&self, old: &Self) -> Vec<FieldPath> {
        let mut fields = Vec::new();
        for (new, old) in [(&self.after, &old.after), (&self.before_expiry, &old.before_expiry)] {
            if new.known().is_some_and(|value| value != "") && new != old {
                fields.push(new.into());
            }
        }
        fields
    }
}

/// Compares two whole documents of one kind, old and new, and lists the edits for which its
/// provider replaces machines. It leaves out what the model shows: the size, the version, the
/// rollout and the references.
pub(crate) type RollsFor = fn(old: &Value, new: &Value) -> Vec<RollingEdit>;

pub(crate) struct RollingEdit {
    pub field: FieldPath,
    pub replaces: Replaces,
}

/// Which machines of a group an edit replaces.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replaces {
    All,
    /// Only the machine that began the cluster, if it is still there.
    FirstMachine,
    /// Those that joined the cluster, which are all but perhaps one.
    JoinedMachines,
    /// Probably all of them, but nobody has confirmed that for this provider.
    Unconfirmed,
}
