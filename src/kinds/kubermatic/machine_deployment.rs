//! machine-controller's MachineDeployment, which shares only its name with Cluster API's.
//!
//! Its CRD has no schema. machine-controller's webhook may or may not have defaulted the object,
//! so an absent field is judged as the value that it would be given.

mod cloud;
mod machine;
mod node;
mod rollout;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::MachineDeploymentSpec;

use crate::checks::{autoscaler, selector};
use crate::kinds::cluster_api::plan::scale_and_roll;
use crate::policy::{
    Effect, Field, Findings, Json, Kind, Origin, Profile, Project, Request, Resource, SPEC,
    Transition, ViewType,
};

impl Kind for MachineDeploymentSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            rollout::RULES,
            selector::RULES,
            machine::RULES,
            cloud::RULES,
            node::RULES,
            autoscaler::RULES,
        ],
        reads_offline: &[ViewType::of::<node::SystemProfile>()],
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
        let deployment = Field::root(new.raw);
        node::check(
            &deployment,
            Some(request.lookup).filter(|_| request.caller.origin == Origin::File),
            findings,
        );
        if let Some(former) =
            Some(deployment.get("spec.template.spec.providerConfig")).filter(Field::is_set)
        {
            findings
                .forbidden(&machine::PROVIDER_SPEC, &former, "has been renamed")
                .hint("call it providerSpec");
            return;
        }
        // Scaling makes more of the machines that there are, so it is not warned about them.
        if old.is_none_or(|old| old.at("spec.template.spec") != new.at("spec.template.spec")) {
            machine::check(&new.spec.template.spec, findings);
            cloud::check(
                &deployment.get("spec.template.spec.providerSpec.value"),
                &deployment.get("metadata.name"),
                findings,
            );
        }
    }
}

/// Any edit of the template replaces the machines, even one of its labels.
fn plan(change: &Transition<'_>) -> Vec<Effect> {
    let rolls = change.changes(&["spec.template"]).into_iter().map(Into::into).collect();
    scale_and_roll(
        [change.old, change.new],
        autoscaler::MACHINE_CONTROLLER,
        SPEC.field("replicas").into(),
        rolls,
    )
}
