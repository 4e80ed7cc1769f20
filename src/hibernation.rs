//! Wanted power states, and the record of who asked for one.

pub(crate) mod certificate_request;
pub(crate) mod cluster_hold;
pub(crate) mod drain;
pub(crate) mod health;
pub(crate) mod machine;
pub(crate) mod membership;
mod node;
mod openshift;
pub(crate) mod order;
pub(crate) mod own_node;
pub(crate) mod phase;
pub(crate) mod reason;
pub(crate) mod safeguards;
pub(crate) mod spot;
pub(crate) mod transition;

use crate::policy::{Draft, Findings, Json, Path, Request, rules};

rules! {
    /// A state other than Running or Hibernating means nothing, and the machines would stay as they
    /// are.
    POWER_STATE = deny "power-state";
    /// The annotation nodegate.io/requested-by tells who last asked for a power change. It could
    /// not be trusted if callers were able to write or remove it.
    REQUESTED_BY = enforce "requested-by";
}

pub(crate) const RUNNING: &str = "Running";
pub(crate) const HIBERNATING: &str = "Hibernating";

const REQUESTER: &str = "nodegate.io/requested-by";

/// A state that can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Power {
    Hibernating,
    Running,
}

impl Power {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        [Self::Hibernating, Self::Running].into_iter().find(|power| power.as_str() == text)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Hibernating => HIBERNATING,
            Self::Running => RUNNING,
        }
    }
}

pub(crate) fn check_state(state: &str, field: Path<'_>, findings: &mut Findings) {
    findings.one_of(&POWER_STATE, field, state, &[RUNNING, HIBERNATING]);
}

/// The user whom the annotation must name after this write. That is the caller if the write asks
/// for a power change, and otherwise whoever it named before.
///
/// The annotation that a user sends is ignored, so it cannot be forged, and defaulting twice gives
/// the same result. Where no user writes, as in a file, it stays as it is.
fn requester<'a, K>(request: &Request<'a, K>, asks_for_change: bool) -> Option<&'a str> {
    match request.caller.username() {
        None => request.new.annotation(REQUESTER),
        Some(caller) if asks_for_change => Some(caller),
        Some(_) => request.old?.annotation(REQUESTER),
    }
}

pub(crate) fn record_requester<K>(
    request: &Request<'_, K>,
    asks_for_change: bool,
    draft: &mut Draft<'_>,
) {
    draft.annotate(REQUESTER, requester(request, asks_for_change));
}

/// Denies an annotation that [`record_requester`] has not written, or that a later webhook has
/// changed.
pub(crate) fn check_requester<K>(
    request: &Request<'_, K>,
    asks_for_change: bool,
    findings: &mut Findings,
) {
    if request.new.annotation(REQUESTER) != requester(request, asks_for_change) {
        let annotations = Path::root("metadata.annotations");
        findings
            .forbidden(&REQUESTED_BY, annotations.key(REQUESTER), "may be set only by nodegate")
            .hint("check that its mutating webhook is installed, and that no other undoes it");
    }
}
