//! The annotations by which a server that may be running is held, and then released.

use serde_json::{Value, json};

use super::consent::{ADOPT, APPROVE};
use crate::policy::Json;
use crate::syntax::shell;

/// An annotation that the webhook puts on a NodeConfig or a host that is held. Its value says why.
pub(crate) const HELD: &str = "nodegate.io/held";

/// Why a server is held.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HoldReason {
    UnconfirmedCluster,
    /// Its object is an export, comes from a backup, or has been moved.
    Restored,
}

impl HoldReason {
    /// Its value in the annotation [`HELD`].
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::UnconfirmedCluster => "unconfirmed-cluster",
            Self::Restored => "restored",
        }
    }

    pub(crate) fn of(object: &Value) -> Option<Self> {
        let is_unconfirmed = object.annotation(HELD)? == Self::UnconfirmedCluster.word();
        Some(if is_unconfirmed { Self::UnconfirmedCluster } else { Self::Restored })
    }

    /// A clause that says why, as in "it is held, as ...".
    pub(crate) fn clause(self) -> &'static str {
        match self {
            Self::UnconfirmedCluster => "it is new in a cluster that is not confirmed",
            Self::Restored => "it is a copy that has lost its status",
        }
    }
}

/// What a user decides about a held server. The decision is an annotation whose value is the
/// object's uid, so that it cannot count for a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// It may be erased and installed.
    Approve,
    /// It is running, and is to stay as it is.
    Adopt,
}

impl Decision {
    pub(crate) const ALL: [Self; 2] = [Self::Adopt, Self::Approve];

    pub(crate) const fn annotation(self) -> &'static str {
        match self {
            Self::Approve => APPROVE,
            Self::Adopt => ADOPT,
        }
    }

    /// The command that gives this decision.
    pub(crate) fn command(self, object: &Value) -> String {
        let verb = if self == Self::Approve { "approve" } else { "adopt" };
        format!("nodegate {verb} {}", shell::target(object.namespace(), object.name()))
    }

    pub(crate) fn of(object: &Value) -> Option<Self> {
        Self::in_update(object, object)
    }

    /// The decision that `new` carries about `old`. A manifest that replaces an object has no uid.
    /// If both were given, the one that destroys nothing counts.
    pub(crate) fn in_update(old: &Value, new: &Value) -> Option<Self> {
        let uid = Some(old.uid()).filter(|uid| !uid.is_empty())?;
        Self::ALL.into_iter().find(|decision| new.annotation(decision.annotation()) == Some(uid))
    }

    /// The merge patch that gives this decision in place of any other.
    pub(crate) fn patch(self, object: &Value) -> Value {
        let value = |decision| (decision == self).then(|| object.uid());
        let annotations = Self::ALL.map(|it| (it.annotation(), json!(value(it))));
        json!({"metadata": {"uid": object.uid(), "annotations": Value::from_iter(annotations)}})
    }
}
