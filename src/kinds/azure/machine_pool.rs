//! AzureMachinePool, where Giant Swarm's azure-operator runs it. A plain CAPZ pool is left alone.

mod changes;
mod conventions;
mod scale_set;
mod spec;
#[cfg(test)]
mod tests;

use serde_json::json;

pub(crate) use spec::AzureMachinePoolSpec;

use crate::kinds::azure::capz;
use crate::kinds::azure::giant_swarm::pool::{self, Cluster};
use crate::kinds::azure::giant_swarm::release::Release;
use crate::kinds::azure::giant_swarm::{RELEASE_LABEL, config_map, names};
use crate::policy::{
    Draft, Findings, Kind, Path, Profile, Project, RenderOptions, Rendering, Request, Resource,
    ViewType,
};

pub(crate) const AZURE_MACHINE_POOL: Resource = Resource::new(
    "infrastructure.cluster.x-k8s.io",
    "v1beta1",
    "AzureMachinePool",
    "azuremachinepools",
);

const TEMPLATE: Path<'static> = Path::root("spec.template");

impl Kind for AzureMachinePoolSpec {
    const PROFILE: Profile = Profile {
        rules: &[pool::RULES, names::RULES, conventions::RULES, scale_set::RULES, capz::RULES],
        is_judged: pool::is_operated,
        examples: include_str!("machine_pool/examples.yaml"),
        reads: &[
            ViewType::of::<Release>(),
            ViewType::of::<Cluster<false>>(),
            ViewType::of::<Cluster<true>>(),
        ],
        operates: &[Resource::CONFIG_MAP],
        secret_fields: &["spec.template.sshPublicKey", "spec.template.vmExtensions"],
        // A site default would reach plain CAPZ pools too.
        never_defaulted: &["spec"],
        deletion_harms: true,
        match_conditions: &[pool::MAY_BE_OPERATED],
        ..Profile::of(Project::Azure, AZURE_MACHINE_POOL)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        if pool::is_judged(request) {
            conventions::apply_defaults(request, draft);
        }
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        if !pool::is_judged(request) || changes::are_left_to_capz(request) {
            return;
        }
        pool::check_owner(request, findings);
        conventions::check(request, findings);
        scale_set::check(&request.new.spec, findings);
        if let Some(old) = request.old {
            changes::check(&old.spec, &request.new.spec, findings);
        }
    }

    fn render(request: &Request<'_, Self>, _: &RenderOptions) -> Result<Rendering, String> {
        let pool = request.new.raw;
        if !pool::is_operated(pool, request.lookup) {
            return Ok(Rendering::default());
        }
        // The Release may be its Cluster's.
        let labels = json!({RELEASE_LABEL: pool::release_label(pool, request.lookup)});
        let mut pool = pool.clone();
        json_patch::merge(&mut pool, &json!({"metadata": {"labels": labels}}));
        Ok(config_map::render(&pool, names::of_pool(&pool), request.lookup))
    }
}
