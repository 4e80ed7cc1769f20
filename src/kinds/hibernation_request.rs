//! HibernationRequest: machines that are to sleep or run, now or on a schedule.

pub(crate) mod cloud;
pub(crate) mod cluster_defaults;
mod duplicate;
mod effects;
pub(crate) mod hive;
pub(crate) mod kept_override;
mod peer;
mod references;
mod render;
mod report;
mod selection;
pub(crate) mod servers;
mod simulation;
pub(crate) mod spec;
pub(crate) mod status;
mod target;
#[cfg(test)]
mod tests;
pub(crate) mod timeline;
mod timing;

pub(crate) use peer::Peer;
pub(crate) use spec::HibernationRequestSpec;

use crate::apis::metal3::Host;
use crate::apis::rufio;
use crate::apis::tinkerbell::Hardware;
use crate::checks::secret::SecretExists;
use crate::checks::selector;
use crate::checks::{access, secret};
use crate::hibernation;
use crate::hibernation::membership::ClusterMachine;
use crate::hibernation::own_node;
use crate::kinds::hive::cluster_deployment::Hibernatable;
use crate::policy::{
    Admission, Definition, Draft, Findings, Kind, Object, Origin, Profile, Project, RenderOptions,
    Rendering, Request, Resource, SPEC, Shape, ViewType, WhileDown,
};

pub(crate) const HIBERNATION_REQUEST: Resource =
    Resource::new("nodegate.io", "v1alpha1", "HibernationRequest", "hibernationrequests");

impl Kind for HibernationRequestSpec {
    const PROFILE: Profile = Profile {
        definition: Some(Definition {
            description: "Puts a cluster's machines to sleep and wakes them, now or on a schedule.",
            short_names: &["hib"],
            status: Shape::of::<status::Status>,
            columns: status::COLUMNS,
        }),
        rules: &[
            target::RULES,
            cloud::RULES,
            duplicate::RULES,
            references::RULES,
            selection::RULES,
            own_node::RULES,
            timing::RULES,
            simulation::RULES,
            status::RULES,
            access::RULES,
            hibernation::RULES,
            secret::RULES,
            selector::RULES,
        ],
        plan: Some(effects::plan),
        examples: include_str!("hibernation_request/examples.yaml"),
        reads: &[
            ViewType::of::<duplicate::Claim>(),
            ViewType::of::<Peer>(),
            ViewType::of::<Host>(),
            ViewType::of::<Hardware>(),
            ViewType::of::<Hibernatable>(),
            ViewType::of::<SecretExists>(),
            ViewType::of::<own_node::Node>(),
            ViewType::of::<ClusterMachine<false>>(),
            ViewType::of::<ClusterMachine<true>>(),
        ],
        operates: &[rufio::JOB],
        never_defaulted: &[
            "spec.target",
            "spec.powerState",
            "spec.schedules",
            "spec.override",
            "spec.discardLocalDisks",
        ],
        deletion_harms: true,
        // A deletion leaves the machines as they are, and a namespace's must not hang on it.
        admission: Admission::Enforced { deletions: Some(WhileDown::Passes) },
        ..Profile::of(Project::Hibernation, HIBERNATION_REQUEST)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        let spec = &request.new.spec;
        draft.fill(SPEC.field("resumeTimeout"), spec::DEFAULT_RESUME_TIMEOUT);
        if spec.target.aws.is_some() {
            draft.fill(SPEC.field("target.aws.spot"), cloud::aws::DEFAULT_SPOT);
        }
        kept_override::restore(request, draft);
        cluster_defaults::fill(request, draft);
        if draft.has(&cluster_defaults::KUBECONFIG.into()) {
            draft.fill(SPEC.field("kubeconfigSecretRef.key"), spec::DEFAULT_KUBECONFIG_KEY);
        }
        hibernation::record_requester(request, asks_for_change(request), draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        target::check(request, findings);
        references::check(request, findings);
        timing::check(request, findings);
        hibernation::check_requester(request, asks_for_change(request), findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        let object = request.new;
        status::check_delete(object, findings);
    }

    fn render(request: &Request<'_, Self>, _: &RenderOptions) -> Result<Rendering, String> {
        Ok(render::render(request.new.raw, &request.new.spec, request.now))
    }
}

fn asks_for_change(request: &Request<'_, HibernationRequestSpec>) -> bool {
    let new = &request.new.spec;
    request.old.is_none_or(|Object { spec: old, .. }| {
        old.power_state != new.power_state
            || old.schedules != new.schedules
            || old.power_override != new.power_override && !kept_override::is_lost(request)
    })
}

/// False for an audit or a controller, which judge what is stored already.
fn is_write(request: &Request<'_, HibernationRequestSpec>) -> bool {
    request.caller.origin != Origin::Stored
}
