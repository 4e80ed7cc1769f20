//! MachineController: Kubermatic's machine-controller and its webhook, for one hosted cluster.
//!
//! The pods run in the *host* cluster, beside the resource. The *tenant* holds the Machines and
//! the registration of the webhook.

pub(crate) mod drift;
pub(crate) mod inputs;
mod references;
pub(crate) mod registration;
mod render;
mod settings;
mod spec;
pub(crate) mod stack;
pub(crate) mod status;
#[cfg(test)]
mod tests;
mod version;

pub(crate) use spec::MachineControllerSpec;

use crate::checks::{access, secret};
use crate::policy::{
    Definition, Draft, Findings, Kind, Profile, Project, RenderOptions, Rendering, Request,
    Resource, SPEC, Shape,
};

pub(crate) const MACHINE_CONTROLLER: Resource =
    Resource::new("nodegate.io", "v1alpha1", "MachineController", "machinecontrollers");

/// The only name that a MachineController can have.
pub(crate) const NAME: &str = "machine-controller";

impl Kind for MachineControllerSpec {
    const PROFILE: Profile = Profile {
        definition: Some(Definition {
            description: "Runs machine-controller and its webhook for one hosted cluster.",
            short_names: &[],
            status: Shape::of::<status::Status>,
            columns: status::COLUMNS,
        }),
        rules: &[settings::RULES, references::RULES, access::RULES, secret::RULES],
        examples: include_str!("machine_controller/examples.yaml"),
        default_groups: &[&["spec.caBundleConfigMapRef"]],
        never_defaulted: &["spec.kubeconfigSecretRef", "spec.paused"],
        deletion_harms: true,
        ..Profile::of(Project::MachineController, MACHINE_CONTROLLER)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        draft.fill(SPEC.field("version"), spec::DEFAULT_VERSION);
        draft.fill(SPEC.field("imageRepository"), spec::DEFAULT_IMAGE_REPOSITORY);
        draft.fill(SPEC.field("kubeconfigSecretRef.key"), spec::DEFAULT_KUBECONFIG_KEY);
        if request.new.spec.ca_bundle_config_map_ref.is_some() {
            draft.fill(SPEC.field("caBundleConfigMapRef.key"), spec::DEFAULT_CA_BUNDLE_KEY);
        }
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        settings::check(request.new, findings);
        references::check(request, findings);
    }

    fn render(request: &Request<'_, Self>, _: &RenderOptions) -> Result<Rendering, String> {
        Ok(render::render(request.new))
    }
}
