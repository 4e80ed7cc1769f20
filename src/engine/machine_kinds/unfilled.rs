//! Placeholders in place of a number, a switch or a whole block. A planner reads such a field as
//! absent, and so would miss that it has changed. It does see a text that has.

use serde_json::Value;

use crate::policy::{Action, Count, Effect, FieldPath, Json, Path, Transition};
use crate::syntax::placeholder::has_placeholder;

const NOTE: &str = "a variable whose value is unknown decides it; give that with --env-file";

/// The fields of a server's object that are no texts, and by which it is wiped.
const OF_SERVERS: &[&str] = &[
    "spec.customDeploy",
    "spec.disabled",
    "spec.externallyProvisioned",
    "spec.image",
    "spec.reprovision",
];

/// The same for a group or a Cluster. Its number of replicas is the planner's to judge.
const OF_GROUPS: &[&str] = &[
    "spec.infrastructureTemplate",
    "spec.machineTemplate",
    "spec.machineTemplate.infrastructureRef",
    "spec.machineTemplate.spec",
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.rollout",
    "spec.template",
    "spec.template.spec",
    "spec.template.spec.bootstrap",
    "spec.template.spec.bootstrap.configRef",
    "spec.template.spec.infrastructureRef",
    "spec.topology",
    "spec.topology.controlPlane",
    "spec.topology.variables",
    "spec.topology.workers",
    "spec.topology.workers.machineDeployments",
    "spec.topology.workers.machinePools",
];

fn is_unfilled(value: &Value) -> bool {
    value.as_str().is_some_and(has_placeholder)
}

/// The worst that may happen to an object for which its planner has found no wipe.
pub(super) fn effect(transition: &Transition<'_>) -> Option<Effect> {
    let old = transition.old?;
    let kind = old.text("kind");
    let Some(new) = transition.new else {
        const POLICY: &str = "spec.deletionPolicy";
        let may_delete = kind == "NodeConfig" && is_unfilled(old.at(POLICY));
        return may_delete.then(|| on_server(old, Action::Wipe, &[POLICY]));
    };
    let changed = |fields: &[&'static str]| {
        let is_changed = |field: &&str| {
            let (was, is) = (old.at(field), new.at(field));
            was != is && (is_unfilled(was) || is_unfilled(is))
        };
        Vec::from_iter(fields.iter().copied().filter(is_changed))
    };
    if ["BareMetalHost", "NodeConfig", "Workflow"].contains(&kind) {
        let fields = changed(OF_SERVERS);
        return (!fields.is_empty()).then(|| on_server(old, Action::Reinstall, &fields));
    }
    let fields = changed(OF_GROUPS).into_iter().map(|field| FieldPath::from(Path::root(field)));
    let effect = Effect::new(Action::Replace, Count::Unknown, fields).noting(NOTE);
    (!effect.causes.is_empty() && !kind.ends_with("Template")).then_some(effect)
}

fn on_server(object: &Value, action: Action, fields: &[&str]) -> Effect {
    Effect { machines: Count::AtMost(1), ..Effect::on(object, action, fields).noting(NOTE) }
}
