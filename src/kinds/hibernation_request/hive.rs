//! A ClusterDeployment as a target. Hive does the work; we say what we want, and mirror its status.

use serde_json::{Value, json};

use super::timeline::Cause;
use crate::hibernation::Power;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{Intent, PowerStatus};
use crate::kinds::hive::cluster_deployment::{CLUSTER_DEPLOYMENT, asked_for, report};
use crate::policy::{Json, Write, short_digest};

/// Stands for the last wish that we passed on. Each is passed on once, because `hibernateAfter`,
/// pools and people write the same field.
const PASSED_ON: &str = "nodegate.io/power-request";

/// Each tick and each override is a new wish, even for the state that was wanted already.
pub(crate) fn pass_on(
    request: &Value,
    (goal, cause): (Power, Cause),
    deployment: &Value,
) -> Option<Write> {
    let wish = short_digest(json!([request.uid(), goal.as_str(), cause]).to_string().as_bytes());
    let mut patch = json!({"metadata": {"annotations": {PASSED_ON: wish}}});
    if asked_for(deployment) != goal {
        json_patch::merge(&mut patch, &json!({"spec": {"powerState": goal.as_str()}}));
    }
    (deployment.annotation(PASSED_ON) != Some(&wish))
        .then(|| Write::merge(CLUSTER_DEPLOYMENT, deployment, patch))
}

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
