//! AzureConfig: a cluster that Giant Swarm's azure-operator builds.

mod cluster;
mod network;
mod render;
mod spec;
#[cfg(test)]
mod tests;
mod updates;

pub(crate) use spec::AzureConfigSpec;

use crate::kinds::azure::giant_swarm::names;
use crate::kinds::azure::giant_swarm::release::Release;
use crate::policy::{
    Draft, Findings, Json, Kind, Profile, Project, RenderOptions, Rendering, Request, Resource,
    ViewType,
};

impl Kind for AzureConfigSpec {
    const PROFILE: Profile = Profile {
        rules: &[cluster::RULES, names::RULES, network::RULES, updates::RULES],
        examples: include_str!("config/examples.yaml"),
        reads: &[ViewType::of::<Release>()],
        operates: &[Resource::CONFIG_MAP],
        // Deleting one deletes the cluster's resource group.
        deletion_harms: true,
        never_defaulted: &["spec.cluster.id", "spec.azure.virtualNetwork"],
        ..Profile::of(
            Project::Azure,
            Resource::new("provider.giantswarm.io", "v1alpha1", "AzureConfig", "azureconfigs"),
        )
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        cluster::fill_label(request, draft);
        network::fill_subnets(request, draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        if request.old.is_some_and(Json::is_being_deleted) {
            return;
        }
        cluster::check(request, findings);
        network::check(&request.new.spec, findings);
        updates::check(request, findings);
    }

    fn render(request: &Request<'_, Self>, _: &RenderOptions) -> Result<Rendering, String> {
        Ok(render::names(request))
    }
}
