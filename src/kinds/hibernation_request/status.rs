//! The status of a HibernationRequest. Its doc comments are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::apis::condition::Condition;
use crate::hibernation::RUNNING;
use crate::hibernation::order::Shutdown;
use crate::hibernation::reason::Reason;
use crate::policy::{Column, Findings, Json, Path, rules};

rules! {
    /// Deleting a request wakes nothing: its machines stay as they are until a new request picks
    /// them up. Nor does it release a Cluster that is still held.
    DELETE_WHILE_ASLEEP = warn "delete-while-asleep";
}

pub(super) const COLUMNS: &[Column] = &[
    Column::text("Desired", ".status.desiredPowerState"),
    Column::text("State", ".status.powerState"),
    Column { name: "Running", data_type: "integer", json_path: ".status.machines.running" },
    Column { name: "Machines", data_type: "integer", json_path: ".status.machines.total" },
    Column::text("Next", ".status.nextTransition.powerState"),
    // A column of type date shows an age, and "<invalid>" for the future.
    Column::text("At", ".status.nextTransition.time"),
];

/// What nodegate last saw of the machines, and what it will do next.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// Running or Hibernating once the machines have settled; otherwise the step in progress.
    pub power_state: String,
    /// When powerState last changed.
    pub state_since: Option<String>,
    /// Running or Hibernating: what override, powerState and schedules ask for now.
    pub desired_power_state: String,
    /// When work towards desiredPowerState began. resumeTimeout counts from then.
    pub desired_since: Option<String>,
    /// What keeps the machines from the desired state, as one CamelCase word.
    pub reason: String,
    /// The same, for people: it names the machines, nodes or credentials concerned.
    pub message: String,
    /// The machines of the target.
    pub machines: Option<Machines>,
    /// The next change of desiredPowerState, if one is due.
    pub next_transition: Option<Transition>,
    /// The starting point of the present schedules.
    pub schedule_baseline: Option<ScheduleBaseline>,
    /// The Clusters that have been held since the machines last ran. A resume releases all.
    pub held_clusters: Vec<String>,
    /// What the last stop has left for the resume.
    pub shutdown: Option<Shutdown>,
    /// The whole hours that the machines have slept under this request, the present sleep included.
    pub hours_slept: i64,
    /// The length of the sleeps that have ended.
    pub seconds_slept_before: i64,
    /// Hibernating and Ready. At most one is True; neither is while the machines are in transit.
    pub conditions: Vec<Condition>,
    /// The `metadata.generation` that this describes.
    pub observed_generation: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Machines {
    /// How many there are, including those in transit or in an unknown state.
    pub total: i32,
    /// How many are on.
    pub running: i32,
    /// How many are off.
    pub stopped: i32,
    /// Those not yet in the desired state, by name. A long list is cut short.
    pub outstanding: Vec<OutstandingMachine>,
}

/// A machine that is being waited for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct OutstandingMachine {
    /// Its name or ID at the provider.
    pub name: String,
    /// Its state, in the provider's words.
    pub state: String,
    /// What holds it up, if that is known.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Transition {
    /// When, in UTC.
    pub time: String,
    /// Running or Hibernating.
    pub power_state: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ScheduleBaseline {
    /// When the schedules last changed. Earlier ticks do not count.
    pub time: String,
    /// The state of the machines then, which is the desired one until the first tick.
    pub power_state: String,
    /// An opaque digest of the schedules, by which a change is noticed.
    pub digest: String,
}

pub(super) fn check_delete(object: &impl Json, findings: &mut Findings) {
    let status = Status::deserialize(object.at("status")).unwrap_or_default();
    let some_stopped = status.machines.is_some_and(|machines| machines.stopped > 0);
    let has_machines = Reason::parse(&status.reason) != Reason::NoMachines;
    let may_sleep = !["", RUNNING].contains(&status.power_state.as_str());
    if some_stopped || (may_sleep && has_machines) {
        let message = "not every machine is running, and deleting the request wakes none";
        findings
            .forbidden(&DELETE_WHILE_ASLEEP, Path::root("status.powerState"), message)
            .hint("to wake them, create a request for the same target with powerState: Running");
    } else if !status.held_clusters.is_empty() {
        let held = status.held_clusters.join(", ");
        let message =
            format!("Cluster {held} is still held, and deleting the request leaves it so");
        findings.forbidden(&DELETE_WHILE_ASLEEP, Path::root("status.heldClusters"), message).hint(
            "to release it, create a request with the same clusterRef and powerState: Running",
        );
    }
}
