//! A ClusterDeployment as a target. Hive does the work; we say what we want, and mirror its status.

use serde_json::{Value, json};

use super::timeline::Wish;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{Intent, PowerStatus};
use crate::kinds::hive::cluster_deployment::{CLUSTER_DEPLOYMENT, asked_for, report};
use crate::policy::{Json, Write, short_digest};

/// An annotation on the ClusterDeployment, with a digest of the last wish that nodegate passed on.
/// Each wish is passed on only once, because `hibernateAfter`, pools and people also write
/// `spec.powerState`, and nodegate must not undo that.
const PASSED_ON: &str = "nodegate.io/power-request";

/// The write that tells Hive of `wish`, unless it has been told already. Each tick and each
/// override is a new wish, even if it asks for the same state as the one before.
pub(crate) fn pass_on(request: &Value, wish: Wish, deployment: &Value) -> Option<Write> {
    let state = wish.power.as_str();
    let digest = short_digest(json!([request.uid(), state, wish.source]).to_string().as_bytes());
    let mut patch = json!({"metadata": {"annotations": {PASSED_ON: digest}}});
    if asked_for(deployment) != wish.power {
        json_patch::merge(&mut patch, &json!({"spec": {"powerState": state}}));
    }
    (deployment.annotation(PASSED_ON) != Some(&digest))
        .then(|| Write::merge(CLUSTER_DEPLOYMENT, deployment, patch))
}

/// The request's status, as it follows from the ClusterDeployment's.
pub(crate) fn mirror(intent: &Intent, deployment: &Value) -> PowerStatus {
    let (phase, said) = report::stated(deployment);
    match intent.goal() {
        None => {
            PowerStatus::new(phase, Reason::Suspended, "the ClusterDeployment is only observed")
        }
        Some(goal) if goal != asked_for(deployment) => {
            let message = "something else has changed the ClusterDeployment's powerState since";
            PowerStatus::new(phase, Reason::ChangedElsewhere, message)
        }
        Some(goal) if phase == Phase::settled_in(goal) => {
            PowerStatus::new(phase, Reason::Settled, said)
        }
        Some(_) if said.is_empty() => {
            PowerStatus::new(phase, Reason::WaitingForHive, "waiting for Hive")
        }
        Some(_) => PowerStatus::new(phase, Reason::WaitingForHive, format!("Hive says: {said}")),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::super::HibernationRequestSpec;
    use super::super::timeline::Timeline;
    use super::*;

    #[test]
    fn every_tick_is_passed_on_once_and_an_override_that_has_run_out_changes_nothing() {
        let mut deployment = json!({"spec": {"powerState": "Hibernating"}});
        let mut is_passed_on = |spec: &Value, time: &str| {
            let timeline = Timeline::new(&HibernationRequestSpec::deserialize(spec).unwrap(), None);
            let wish = timeline.wish(format!("2027-01-{time}:00:00Z").parse().unwrap()).unwrap();
            let write = pass_on(&Value::Null, wish, &deployment);
            write.map(|write| deployment["metadata"] = write.body["metadata"].clone()).is_some()
        };
        let mut spec = json!({"schedules": [{"resume": "0 8 * * *"}]});
        assert!(is_passed_on(&spec, "04T08"));
        assert!(!is_passed_on(&spec, "05T07"));
        assert!(is_passed_on(&spec, "05T08"));
        spec["override"] = json!({"powerState": "Running", "until": "2027-01-01T00:00:00Z"});
        assert!(!is_passed_on(&spec, "05T09"));
    }
}
