//! What an actuator reports, in terms that every provider shares.

use serde_json::Value;

use super::Power;
use crate::apis::identity::MachineIdentity;
use crate::policy::without_credentials;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    Stopped,
    /// It is neither running nor stopped, and the provider accepts an order for either. Examples
    /// are a VM that is off but still billed, and one that is up while its scaling group is still
    /// suspended. Orders are repeated until its state changes.
    Halfway,
    /// It is starting or stopping, and takes no order until it has finished.
    InTransit,
    /// Its owner has turned it off. It counts as asleep, and a resume leaves it off.
    KeptOff,
    #[default]
    Unknown,
}

impl State {
    pub(crate) fn satisfies(self, wanted: Power) -> bool {
        self == Self::KeptOff
            || self == if wanted == Power::Running { Self::Running } else { Self::Stopped }
    }

    /// Whether ordering it to `wanted` can have an effect now.
    pub(crate) fn takes_order(self, wanted: Power) -> bool {
        self == Self::Halfway
            || self == if wanted == Power::Running { Self::Stopped } else { Self::Running }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Machine {
    /// The name by which users know it, which is unique within the target.
    pub name: String,
    pub state: State,
    /// The state in the provider's words.
    pub provider_state: String,
    /// What holds it up, such as the late failure of an order.
    pub trouble: Option<String>,
    /// Why it cannot or may not be stopped. While one machine says so, none is stopped.
    pub unstoppable: Option<String>,
    /// It has left the target, and is listed only to be woken.
    pub is_leaving: bool,
    /// Whether stopping it erases disks that may hold data.
    pub has_local_disks: bool,
    /// Its provider stops it only after all others, so no other machine may wait for it to stop.
    pub stops_last: bool,
    /// It runs already, and the order to start it only turns its health checks on again. Those
    /// would replace it if its node were not ready yet.
    pub awaits_health: bool,
    /// It stands for a suspended scaling group that has no instance, and is on no node.
    pub is_empty_group: bool,
    pub identity: MachineIdentity,
    /// Whatever the actuator that listed it needs in order to act on it.
    pub handle: Value,
}

impl Machine {
    /// Whether it was on and is off, or is on its way between the two.
    pub(crate) fn may_be_off(&self) -> bool {
        !self.is_empty_group && matches!(self.state, State::Stopped | State::InTransit)
    }

    pub(crate) fn is_up(&self) -> bool {
        self.awaits_health || self.state.satisfies(Power::Running)
    }
}

/// Another operator's message without the passwords in its URLs, so that it can go into a status.
pub(crate) fn quoted(message: &str) -> String {
    Vec::from_iter(message.split_whitespace().map(without_credentials)).join(" ")
}

/// Why a call to a provider or a cluster failed. The message goes into a status, so it holds no
/// secret, and nothing that differs from one try to the next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    /// The credentials are missing, malformed or not accepted.
    #[error("{0}")]
    Credentials(String),
    /// The credentials are accepted, but lack a permission.
    #[error("{0}")]
    Forbidden(String),
    /// No answer, a server error or throttling: the same call may work later.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Refused(String),
}

/// An order that was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    /// The [`Machine::name`].
    pub machine: String,
    pub fault: Fault,
}

impl Refusal {
    /// For machines that were given their order in one call.
    pub(crate) fn of_all<'a>(names: impl IntoIterator<Item = &'a str>, fault: &Fault) -> Vec<Self> {
        let refusal = |name: &str| Self { machine: name.to_owned(), fault: fault.clone() };
        names.into_iter().map(refusal).collect()
    }
}

/// How far the cluster on the machines has come. Lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Health {
    pub ready_nodes: usize,
    /// Those that are not Ready, or have not renewed their lease since the resume began.
    pub unready_nodes: Vec<String>,
    /// `None` where the cluster has no ClusterOperators.
    pub unready_operators: Option<Vec<String>>,
}
