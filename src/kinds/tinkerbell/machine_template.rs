//! TinkerbellMachineTemplate: what Cluster API copies into each machine that Tinkerbell installs.

mod affinity;
mod capacity;
mod cluster;
pub(crate) mod fleet;
mod identity;
mod image;
mod render;
mod spec;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(crate) use capacity::Capacity;
pub(crate) use spec::TinkerbellTemplateSpec;

use super::{boot, expansion, tasks};
use crate::apis::tinkerbell::Hardware;
use crate::checks::immutability;
use crate::checks::selector;
use crate::policy::{
    Draft, Findings, Json, Kind, Path, Profile, Project, RenderOptions, Rendering, Request,
    Resource, Rule, SPEC, Severity, ViewType,
};

pub(crate) const TINKERBELL_TEMPLATE: Resource = Resource::new(
    "infrastructure.cluster.x-k8s.io",
    "v1beta1",
    "TinkerbellMachineTemplate",
    "tinkerbellmachinetemplates",
)
.without_status();

/// Where the machine's spec lies in the template.
const MACHINE: Path<'static> = Path::root("spec.template.spec");
const BOOT_OPTIONS: Path<'static> = MACHINE.field("bootOptions");

impl Kind for TinkerbellTemplateSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            identity::RULES,
            immutability::RULES,
            affinity::RULES,
            selector::RULES,
            boot::RULES,
            boot::ISO_RULES,
            boot::OPERATION_RULES,
            image::RULES,
            expansion::RULES,
            tasks::RULES,
            tasks::ACTION_RULES,
            tasks::RENDERED_RULES,
            fleet::RULES,
        ],
        reads: &[
            ViewType::of::<Hardware>(),
            ViewType::of::<cluster::Infrastructure>(),
            ViewType::of::<cluster::Cluster<false>>(),
            ViewType::of::<cluster::Cluster<true>>(),
            ViewType::of::<cluster::User<false, false>>(),
            ViewType::of::<cluster::User<false, true>>(),
            ViewType::of::<cluster::User<true, false>>(),
            ViewType::of::<cluster::User<true, true>>(),
        ],
        secret_fields: &["spec.template.spec.templateOverride"],
        examples: include_str!("machine_template/examples.yaml"),
        never_defaulted: &["spec.template.spec.hardwareName", "spec.template.spec.providerID"],
        ..Profile::of(Project::Tinkerbell, TINKERBELL_TEMPLATE)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        // A default would turn an update of the metadata into a change of the immutable spec.
        if request.old.is_none_or(|old| old.spec != request.new.spec) {
            boot::apply_defaults(&request.new.spec.machine().boot_options, BOOT_OPTIONS, draft);
        }
        cluster::pin_image(request, draft);
    }

    fn render(request: &Request<'_, Self>, options: &RenderOptions) -> Result<Rendering, String> {
        Ok(render::render(request, options))
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let (machine, raw) = (request.new.spec.machine(), request.new.raw);
        identity::check(machine, findings);
        affinity::check(&machine.hardware_affinity, findings);
        boot::check(&machine.boot_options, BOOT_OPTIONS, boot::IsoUrl::WithoutMac, raw, findings);
        image::check(machine, findings);
        soften_unread_fields(request, findings);
        if !machine.template_override.is_empty() {
            let own = own_hardware(request).into_iter();
            let free = own.filter(|host| !host.is_claimed && host.workflow.is_none());
            let field = MACHINE.field("templateOverride");
            let run = tasks::check_on_each(
                &machine.template_override,
                field,
                tasks::Keys::OfClusterApi,
                free,
                findings,
            );
            let powers = !machine.boot_options.customboot_config.post_actions.is_empty();
            if let Some(fault) = run.and_then(|run| run.incompleteness(powers)) {
                findings.invalid(&tasks::ORDER, field, fault);
            }
        }
        // From then on the controller reports on the fleet.
        if request.old.is_none() {
            fleet::check(machine, raw.namespace(), request.lookup, findings);
        }

        // A faulty field may never be used, so a template that is in service is only warned about.
        if let Some(old) = request.old {
            // Certain: cluster-api-provider-tinkerbell `api/v1beta1/tinkerbellmachinetemplate_webhook.go`
            // refuses it in `ValidateUpdate`.
            immutability::check(request, &old.spec, &request.new.spec, SPEC, findings);
            findings.doubt_all_but(immutability::RULES);
        } else if is_moved(raw) {
            findings.doubt_all_but(identity::RULES);
        }
    }
}

/// The matching Hardware of the template's namespace. Another tenant's must not decide a verdict.
fn own_hardware(request: &Request<'_, TinkerbellTemplateSpec>) -> Vec<fleet::Host> {
    let affinity = &request.new.spec.machine().hardware_affinity;
    let mut hosts = affinity.matching(request.lookup).unwrap_or_default();
    hosts.retain(|host| host.namespace == request.new.namespace());
    hosts
}

/// A faulty field does not stop the machines for which the provider never reads it.
fn soften_unread_fields(request: &Request<'_, TinkerbellTemplateSpec>, findings: &mut Findings) {
    let has_any = |findings: &Findings, rules: &[&Rule]| {
        rules.iter().any(|rule| rule.severity == Severity::Error && findings.has(rule))
    };
    let boot_rules = [boot::RULES, boot::OPERATION_RULES].concat();
    if has_any(findings, &boot_rules) && own_hardware(request).iter().any(|it| it.bmc.is_empty()) {
        findings.doubt(&boot_rules);
    }
    let has_other_workflow = || {
        own_hardware(request).iter().any(|host| host.workflow.is_some())
            || cluster::resolve(request.new.raw, request.lookup).is_some_and(|it| it.has_workflow)
    };
    if has_any(findings, image::RULES) && has_other_workflow() {
        findings.doubt(image::RULES);
    }
}

/// Whether a template being created has been in service elsewhere. Denying it would abort
/// `clusterctl move` midway.
///
/// Cluster API adds its owner reference only after creation, except to what a topology generates.
fn is_moved(template: &Value) -> bool {
    let is_cluster = |owner: &Value| {
        owner.text("apiVersion").starts_with("cluster.x-k8s.io/")
            && matches!(owner.text("kind"), "Cluster" | "ClusterClass")
    };
    template.owners().iter().any(is_cluster)
        && template.label("topology.cluster.x-k8s.io/owned").is_none()
}
