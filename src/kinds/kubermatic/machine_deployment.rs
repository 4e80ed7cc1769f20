//! machine-controller's MachineDeployment, which shares only its name with Cluster API's.
//!
//! Its CRD has no schema. machine-controller's webhook may or may not have defaulted the object,
//! so an absent field is judged as the value that it would be given.

mod machine;
mod rollout;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::MachineDeploymentSpec;

use crate::checks::selector;
use crate::policy::{Findings, Json, Kind, Profile, Request, Resource};

impl Kind for MachineDeploymentSpec {
    const PROFILE: Profile = Profile {
        rules: &[rollout::RULES, selector::RULES, machine::RULES],
        examples: include_str!("machine_deployment/examples.yaml"),
        // Cloud credentials, subscriptions and whole cloud-configs, under keys of any case.
        secret_fields: &["spec.template.spec.providerSpec"],
        never_defaulted: &["spec"],
        deletion_harms: true,
        ..Profile::of(Resource::new(
            "cluster.k8s.io",
            "v1alpha1",
            "MachineDeployment",
            "machinedeployments",
        ))
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let Request { new, old, .. } = request;
        rollout::check(&new.spec, findings);
        // Scaling makes more of the machines that there are, so it is not warned about them.
        if old.is_none_or(|old| old.at("spec.template.spec") != new.at("spec.template.spec")) {
            machine::check(&new.spec.template.spec, findings);
        }
    }
}
