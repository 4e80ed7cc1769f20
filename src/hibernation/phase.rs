//! Where the machines stand. The state and both conditions all follow from this one value, so they
//! cannot contradict each other. All names except `Draining` are Hive's.

use serde::{Deserialize, Serialize};

use super::Power;
use super::reason::Reason;
use crate::apis::condition::Condition;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) enum Phase {
    Draining,
    Stopping,
    WaitingForMachinesToStop,
    FailedToStop,
    Hibernating,
    StartingMachines,
    WaitingForMachines,
    FailedToStartMachines,
    WaitingForNodes,
    PausingForClusterOperatorsToSettle,
    WaitingForClusterOperators,
    Running,
    #[default]
    Unknown,
}

pub(crate) const HIBERNATING_CONDITION: &str = "Hibernating";
pub(crate) const READY_CONDITION: &str = "Ready";
/// The reason of the Hibernating condition whenever the machines are meant to run.
pub(crate) const RESUMING_OR_RUNNING: &str = "ResumingOrRunning";

impl Phase {
    pub(crate) fn parse(text: &str) -> Self {
        serde_json::from_value(text.into()).unwrap_or_default()
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}")
    }

    pub(crate) fn settled_in(power: Power) -> Self {
        match power {
            Power::Hibernating => Self::Hibernating,
            Power::Running => Self::Running,
        }
    }

    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::Hibernating | Self::Running)
    }

    /// Whether the machines are up, and the cluster on them is not yet.
    pub(crate) fn awaits_cluster(self) -> bool {
        matches!(
            self,
            Self::WaitingForNodes
                | Self::PausingForClusterOperatorsToSettle
                | Self::WaitingForClusterOperators
        )
    }

    /// The state that it is in or on the way to.
    pub(crate) fn heading(self) -> Option<Power> {
        match self {
            Self::Unknown => None,
            Self::Draining
            | Self::Stopping
            | Self::WaitingForMachinesToStop
            | Self::FailedToStop
            | Self::Hibernating => Some(Power::Hibernating),
            _ => Some(Power::Running),
        }
    }

    /// The conditions Hibernating and Ready. If the phase is unknown, `cause` is the reason of
    /// both.
    pub(crate) fn conditions(self, cause: Reason, message: &str) -> [Condition; 2] {
        let own = |name| {
            if self.is_settled() {
                Condition::met(name, &self.name(), message)
            } else {
                Condition::unmet(name, &self.name(), message)
            }
        };
        match self.heading() {
            Some(Power::Hibernating) => {
                let note = "the machines are stopping or stopped";
                let ready = Condition::unmet(READY_CONDITION, "StoppingOrHibernating", note);
                [own(HIBERNATING_CONDITION), ready]
            }
            Some(Power::Running) => {
                let note = "the machines are starting or running";
                let asleep = Condition::unmet(HIBERNATING_CONDITION, RESUMING_OR_RUNNING, note);
                [asleep, own(READY_CONDITION)]
            }
            None => [HIBERNATING_CONDITION, READY_CONDITION]
                .map(|name| Condition::unknown(name, &cause.name(), message)),
        }
    }
}
