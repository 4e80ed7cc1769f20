//! What is in the way of the wanted power state. Each name is a value of `status.reason`.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Reason {
    /// Nothing is in the way.
    #[default]
    Settled,
    APIUnreachable,
    AwaitingSchedule,
    CannotDrain,
    CannotStop,
    ChangedElsewhere,
    ClusterDeploymentDeleted,
    ClusterNotGuarded,
    DuplicateTarget,
    Initialized,
    InvalidCredentials,
    InvalidKubeconfig,
    InvalidSpec,
    KeptOff,
    MachinesOutstanding,
    NoMachines,
    NodesNotReady,
    OperatorsNotReady,
    OrderRefused,
    PermissionDenied,
    PodsRemaining,
    PowerStatePaused,
    ProviderError,
    ProviderUnavailable,
    ResumeTimedOut,
    Suspended,
    WaitingForHive,
}

use Reason::*;

impl Reason {
    pub(crate) fn parse(text: &str) -> Self {
        serde_json::from_value(text.into()).unwrap_or_default()
    }

    pub(crate) fn name(self) -> String {
        if self == Settled { String::new() } else { format!("{self:?}") }
    }

    /// Whether it is part of normal operation. That includes an unreachable API server, which
    /// always comes up later than its machine.
    pub(crate) fn is_expected(self) -> bool {
        let is_progress =
            matches!(self, PodsRemaining | MachinesOutstanding | NodesNotReady | OperatorsNotReady);
        is_progress
            || matches!(
                self,
                Settled | APIUnreachable | Suspended | AwaitingSchedule | WaitingForHive
            )
    }

    /// Whether it stays until a person acts, so that waiting is of no use.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, InvalidCredentials | InvalidKubeconfig | InvalidSpec | PermissionDenied)
            || matches!(self, CannotStop | DuplicateTarget | KeptOff | NoMachines)
            || matches!(self, ResumeTimedOut | Suspended)
    }
}
