//! When and how a group's machines are replaced.

use jiff::Timestamp;
use serde_json::{Value, json};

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

    /// The fields by which more machines count as too old than did under `old`.
    pub(crate) fn forced_since(&self, old: &Self) -> Vec<FieldPath> {
        let after = self.has_new_time_since(old).then(|| (&self.after).into());
        let before = self.renews_earlier_than(old).then(|| (&self.before_expiry).into());
        after.into_iter().chain(before).collect()
    }

    /// The time in `after`, if it can be read.
    pub(crate) fn time(&self) -> Option<Timestamp> {
        self.after.known()?.as_str()?.parse().ok()
    }

    pub(crate) fn has_new_time_since(&self, old: &Self) -> bool {
        let is_same_instant = self.time().is_some() && self.time() == old.time();
        is_set(&self.after) && self.after != old.after && !is_same_instant
    }

    /// The number of days in `before_expiry`, if it can be read.
    pub(crate) fn days_before_expiry(&self) -> Option<i64> {
        self.before_expiry.known()?.get("certificatesExpiryDays")?.as_i64()
    }

    pub(crate) fn renews_earlier_than(&self, old: &Self) -> bool {
        match self.days_before_expiry().zip(old.days_before_expiry()) {
            Some((days, old_days)) => days > old_days,
            None => is_set(&self.before_expiry) && self.before_expiry != old.before_expiry,
        }
    }
}

fn is_set(field: &At<Value>) -> bool {
    field.known().is_some_and(|value| value != "" && *value != json!({}))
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
