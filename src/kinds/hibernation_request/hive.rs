//! A ClusterDeployment as a target. Hive does the work; we say what we want, and mirror its status.

use serde_json::{Value, json};

use super::HibernationRequestSpec;
use crate::kinds::cluster_deployment::{CLUSTER_DEPLOYMENT, asked_for, report};
use crate::kinds::common::power::Power;
use crate::kinds::common::power::phase::Phase;
use crate::kinds::common::power::transition::{Intent, Standing};
use crate::policy::{Json, Write, short_digest};

/// Stands for the last wish that we passed on. Each is passed on once, because `hibernateAfter`,
/// pools and people write the same field.
const PASSED_ON: &str = "nodegate.io/power-request";

pub(crate) fn pass_on(
    request: &Value,
    spec: &HibernationRequestSpec,
    goal: Power,
    deployment: &Value,
) -> Option<Write> {
    // A new override is a new wish, even for the state that was wanted already.
    let given = spec.power_override.as_ref().map(|given| (&given.power_state, &given.until));
    let wish = short_digest(json!([request.uid(), goal.as_str(), given]).to_string().as_bytes());
    let mut patch = json!({"metadata": {"annotations": {PASSED_ON: wish}}});
    if asked_for(deployment) != goal {
        json_patch::merge(&mut patch, &json!({"spec": {"powerState": goal.as_str()}}));
    }
    (deployment.annotation(PASSED_ON) != Some(&wish))
        .then(|| Write::merge(CLUSTER_DEPLOYMENT, deployment, patch))
}

pub(crate) fn mirror(intent: &Intent, deployment: &Value) -> Standing {
    let (phase, said) = report::stated(deployment);
    match intent.goal() {
        None => Standing::new(phase, "Suspended", "the ClusterDeployment is only observed"),
        Some(goal) if goal != asked_for(deployment) => {
            let message = "something else has changed the ClusterDeployment's powerState since";
            Standing::new(phase, "ChangedElsewhere", message)
        }
        Some(goal) if phase == Phase::settled_in(goal) => Standing::new(phase, "", said),
        Some(_) if said.is_empty() => Standing::new(phase, "WaitingForHive", "waiting for Hive"),
        Some(_) => Standing::new(phase, "WaitingForHive", format!("Hive says: {said}")),
    }
}
