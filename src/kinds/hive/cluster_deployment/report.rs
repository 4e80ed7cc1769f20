//! A ClusterDeployment's status, in Hive's form. It has no room for the state machine's memory, so
//! that is read from the times of the two conditions.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::CLUSTER_DEPLOYMENT;
use crate::apis::condition::Condition;
use crate::hibernation::Power;
use crate::hibernation::phase::{HIBERNATING_CONDITION, Phase, READY_CONDITION};
use crate::hibernation::transition::{PowerStatus, Progress};
use crate::policy::{Json, Write};

pub(crate) struct Report {
    pub state: String,
    /// Hibernating and Ready.
    pub conditions: [Condition; 2],
}

pub(super) fn time(object: &Value, field: &str) -> Option<Timestamp> {
    object.text(field).parse().ok()
}

/// Null if there is none.
pub(super) fn condition<'a>(deployment: &'a Value, name: &str) -> &'a Value {
    let conditions = deployment.list("status.conditions");
    conditions.iter().find(|condition| condition.text("type") == name).unwrap_or(&Value::Null)
}

/// The phase, and what the condition that describes it says.
pub(crate) fn stated(deployment: &Value) -> (Phase, &str) {
    let phase = Phase::parse(deployment.text("status.powerState"));
    (phase, condition(deployment, described_by(phase)[0]).text("message"))
}

/// The condition that follows the phase, and the one that stands still meanwhile.
fn described_by(phase: Phase) -> [&'static str; 2] {
    match phase.heading() {
        Some(Power::Running) => [READY_CONDITION, HIBERNATING_CONDITION],
        _ => [HIBERNATING_CONDITION, READY_CONDITION],
    }
}

pub(crate) fn progress(deployment: &Value, now: Timestamp) -> Progress {
    let (phase, _) = stated(deployment);
    let [moving, still] = described_by(phase).map(|name| condition(deployment, name));
    // After drift, work began when the settled condition ceased to hold.
    let unsettled = time(moving, "lastTransitionTime").filter(|_| !phase.is_settled());
    Progress {
        phase,
        phase_since: time(moving, "lastProbeTime").unwrap_or(now),
        wanted: phase.heading(),
        began: time(still, "lastProbeTime").max(unsettled).unwrap_or(now),
    }
}

impl Report {
    pub(crate) fn of(PowerStatus { phase, reason, message }: &PowerStatus) -> Self {
        Self { state: phase.name(), conditions: phase.conditions(*reason, message) }
    }

    pub(super) fn unsupported() -> Self {
        Self::kept_running("Unsupported", "machines cannot be stopped on this platform")
    }

    pub(super) fn awaiting_sync_sets() -> Self {
        const REASON: &str = "SyncSetsNotApplied";
        Self { state: REASON.to_owned(), ..Self::kept_running(REASON, "waiting for the SyncSets") }
    }

    fn kept_running(reason: &str, message: &str) -> Self {
        let Self { state, conditions: [_, ready] } =
            Self::of(&PowerStatus::settled(Power::Running));
        Self {
            state,
            conditions: [Condition::new(HIBERNATING_CONDITION, false, reason, message), ready],
        }
    }

    /// Keeps the conditions of Hive's other controllers, and their order.
    pub(crate) fn write(&self, deployment: &Value, now: Timestamp) -> Option<Write> {
        let now = format!("{now:.0}");
        let mut conditions = deployment.list("status.conditions").to_vec();
        // A ClusterPool times a resume from Hibernating's last transition, and deletes a cluster
        // that takes too long. So each new wait must have a time of its own.
        let is_resuming =
            |phase: Phase| phase.heading() == Some(Power::Running) && !phase.is_settled();
        let sets_out = is_resuming(Phase::parse(&self.state)) && !is_resuming(stated(deployment).0);
        for Condition { name, status, reason, message, .. } in &self.conditions {
            let old = condition(deployment, name);
            let same_status = old.text("status") == status;
            let is_same =
                same_status && old.text("reason") == reason && old.text("message") == message;
            let is_restarted = sets_out && name == HIBERNATING_CONDITION;
            if is_same && !is_restarted {
                continue;
            }
            let since =
                old.at("lastTransitionTime").as_str().filter(|_| same_status && !is_restarted);
            let probed = old.at("lastProbeTime").as_str().filter(|_| is_same);
            let new = json!({
                "type": name,
                "status": status,
                "reason": reason,
                "message": message,
                "lastProbeTime": probed.unwrap_or(&now),
                "lastTransitionTime": since.unwrap_or(&now),
            });
            match conditions.iter_mut().find(|condition| condition.text("type") == name) {
                Some(condition) => *condition = new,
                None => conditions.push(new),
            }
        }
        let mut status = deployment.at("status").clone();
        json_patch::merge(
            &mut status,
            &json!({"powerState": self.state, "conditions": conditions}),
        );
        Write::status(CLUSTER_DEPLOYMENT, deployment, &status)
    }
}
