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

use super::tasks::{HardwareMap, order};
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
            tasks::uses::RULES,
            tasks::rendered::RULES,
            tasks::images::RULES,
            tasks::settings::RULES,
            tasks::devices::RULES,
            tasks::order::RULES,
            fleet::RULES,
        ],
        reads: &[
            ViewType::of::<Hardware>(),
            ViewType::of::<cluster::TinkerbellCluster>(),
            ViewType::of::<cluster::ClusterReference>(),
            ViewType::of::<cluster::UseByDeployment>(),
            ViewType::of::<cluster::UseByControlPlane>(),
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
        let machine = request.new.spec.machine();
        let raw = request.new.raw;
        identity::check(machine, findings);
        affinity::check(&machine.hardware_affinity, findings);
        boot::check(&machine.boot_options, BOOT_OPTIONS, boot::IsoUrl::WithoutMac, raw, findings);
        image::check(machine, findings);
        doubt_unread_fields(request, findings);
        if !machine.template_override.is_empty() {
            check_workflow(request, findings);
        }
        // Once the template exists, its controller reports on the Hardware instead.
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

/// Tries `templateOverride` on the free Hardware that would run it.
fn check_workflow(request: &Request<'_, TinkerbellTemplateSpec>, findings: &mut Findings) {
    let machine = request.new.spec.machine();
    let field = MACHINE.field("templateOverride");
    let would_run_it = |host: &fleet::Host| !host.is_claimed && host.workflow.is_none();
    let hosts = own_hardware(request).into_iter().filter(would_run_it);
    let text = &machine.template_override;
    let rendered = tasks::check_on_each(text, field, HardwareMap::OfClusterApi, hosts, findings);
    let Some(workflow) = rendered else { return };
    if workflow.never_restarts && !machine.boot_options.has_post_actions() {
        let message = "writes an image, and nothing restarts the server afterwards";
        findings.invalid(&order::RESTART_MISSING, field, message);
    } else if workflow.installs_nothing {
        let message = "replaces the whole workflow, and writes no image";
        findings.invalid(&order::IMAGE_MISSING, field, message);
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
fn doubt_unread_fields(request: &Request<'_, TinkerbellTemplateSpec>, findings: &mut Findings) {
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
