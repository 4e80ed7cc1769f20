//! machine-controller's MachineDeployment, which shares only its name with Cluster API's.
//!
//! Its CRD has no schema. machine-controller's webhook may or may not have defaulted the object,
//! so an absent field is judged as the value that it would be given.

mod annotations;
mod cloud;
mod machine;
mod node;
mod profile;
mod rollout;
mod setting;
mod spec;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(crate) use spec::MachineDeploymentSpec;

use crate::adapters::{self, Cursor, MACHINE_CONTROLLER_BOUNDS};
use crate::checks::{autoscaler, selector};
use crate::kinds::cluster_api::plan::scale;
use crate::policy::{
    Effect, Findings, Json, Kind, Object, Profile, Project, Request, Resource, SPEC, Transition,
    ViewType,
};

impl Kind for MachineDeploymentSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            rollout::RULES,
            selector::RULES,
            machine::RULES,
            cloud::RULES,
            profile::RULES,
            node::RULES,
            annotations::RULES,
            autoscaler::RULES,
        ],
        reads_offline: &[ViewType::of::<profile::SystemProfile>()],
        plan: Some(plan),
        examples: include_str!("machine_deployment/examples.yaml"),
        // Cloud credentials, subscriptions and whole cloud-configs, under keys of any case.
        secret_fields: &["spec.template.spec.providerSpec"],
        never_defaulted: &["spec"],
        deletion_harms: true,
        ..Profile::of(
            Project::MachineController,
            Resource::new("cluster.k8s.io", "v1alpha1", "MachineDeployment", "machinedeployments"),
        )
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let Request { new, old, .. } = request;
        rollout::check(&new.spec, findings);
        let object = Cursor::new(new.raw);
        profile::ProfileUse::read(&object).check(request.lookup, findings);
        node::NodeSettings::read(&object).check(new.spec.replicas, findings);
        annotations::Annotations::read(&object).check(findings);
        autoscaler::check(&adapters::size(&object, MACHINE_CONTROLLER_BOUNDS), findings);

        let machine = &new.spec.template.spec;
        if machine.has_provider_config() {
            let field = SPEC.field("template.spec.providerConfig");
            findings
                .forbidden(&machine::PROVIDER_SPEC, field, "has been renamed")
                .hint("call it providerSpec");
            return;
        }
        // Scaling only makes more of the same machines, so they are not judged again for it.
        if old.is_none_or(|old| machine_as_written(old) != machine_as_written(new)) {
            machine::check(machine, findings);
            cloud::check(&object, findings);
        }
    }
}

/// The whole of it, with the fields that no rule reads.
fn machine_as_written<'a>(deployment: &Object<'a, MachineDeploymentSpec>) -> &'a Value {
    deployment.raw.at("spec.template.spec")
}

/// Any edit of the template replaces the machines, even one of its labels.
fn plan(change: &Transition<'_>) -> Vec<Effect> {
    let rolls = change.changes(&["spec.template"]).into_iter().map(Into::into).collect();
    let size = |object| adapters::size(&Cursor::new(object), MACHINE_CONTROLLER_BOUNDS);
    scale::effects(change.old.map(size).as_ref(), change.new.map(size).as_ref(), rolls)
}
