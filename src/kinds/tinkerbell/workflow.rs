//! Workflow: one run of a Template on one server.

mod booting;
#[cfg(test)]
mod tests;
mod view;
mod worker;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

pub(super) use self::view::WorkflowView;
use super::boot::{self, BootOptions};
use super::tasks::order::RESTART_MISSING;
use super::tasks::{HardwareMap, RenderedWorkflow};
use super::template::{self, TemplateSpec};
use super::used_consent::WorkflowConsent;
use super::{expansion, tasks, workflow_guard};
use crate::apis::rufio::RufioMachine;
use crate::apis::tinkerbell::{Hardware, WORKFLOW};
use crate::checks::confirmation::HardwareConfirmation;
use crate::checks::{guard, reference};
use crate::policy::{
    Admission, Draft, Findings, Json, Kind, Path, Profile, Project, Related, Request, SPEC, Seen,
    ViewType, rules,
};

rules! {
    /// A Workflow never starts without a Template. It is a warning while the Workflow is disabled.
    TEMPLATE_REQUIRED = deny "workflow-template-required" in "workflow-incomplete";
}

const TEMPLATE_REF: Path<'static> = SPEC.field("templateRef");
const HARDWARE_REF: Path<'static> = SPEC.field("hardwareRef");

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WorkflowSpec {
    boot_options: WorkflowBoot,
    disabled: bool,
    hardware_map: BTreeMap<String, String>,
    hardware_ref: String,
    template_ref: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct WorkflowBoot {
    #[serde(flatten)]
    options: BootOptions,
    toggle_allow_netboot: bool,
}

impl Kind for WorkflowSpec {
    const PROFILE: Profile = Profile {
        needs_group: true,
        rules: &[
            RULES,
            booting::RULES,
            worker::RULES,
            guard::WIPE_RULES,
            reference::RULES,
            boot::RULES,
            boot::OPERATION_RULES,
            boot::ISO_RULES,
            expansion::RULES,
            tasks::HOST_RULES,
            &[&RESTART_MISSING],
        ],
        plan: Some(super::effects::of_workflow),
        examples: include_str!("workflow/examples.yaml"),
        reads: &[
            ViewType::of::<WorkflowView>(),
            ViewType::of::<WorkflowConsent>(),
            ViewType::of::<Hardware>(),
            ViewType::of::<HardwareConfirmation>(),
            ViewType::of::<TemplateSpec>(),
        ],
        reads_offline: &[ViewType::of::<RufioMachine>()],
        admission: Admission::Guarded {
            harmful_writes: workflow_guard::HARMFUL_WRITES,
            held_writes: Some(workflow_guard::HELD_WRITES),
        },
        ..Profile::advising(Project::Tinkerbell, WORKFLOW)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        workflow_guard::disable_if_moved(request, draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let spec = &request.new.spec;
        if spec.template_ref.is_empty() {
            // Certain: tinkerbell `tink/controller/internal/workflow/reconciler.go` stops without a
            // Template in `processWorkflow`.
            findings.required(&TEMPLATE_REQUIRED, TEMPLATE_REF, "must name a Template");
        }
        let namespace = request.new.namespace();
        let template = reference::find::<TemplateSpec, _>(
            request,
            namespace,
            &spec.template_ref,
            TEMPLATE_REF,
            findings,
        );
        let hardware = reference::find::<Hardware, _>(
            request,
            namespace,
            &spec.hardware_ref,
            HARDWARE_REF,
            findings,
        );
        let hardware = hardware.as_deref();
        booting::check(request, hardware, findings);
        let rendered = template.and_then(|template| render(spec, &template, hardware, findings));
        worker::check(request, rendered.as_ref(), hardware, findings);
        let never_restarts = rendered.as_ref().is_some_and(|workflow| workflow.never_restarts);
        if never_restarts && !spec.boot_options.options.has_post_actions() {
            let message =
                "names a Template that writes an image, and nothing restarts the server afterwards";
            findings.invalid(&RESTART_MISSING, TEMPLATE_REF, message);
        }
        if spec.disabled {
            // It may be completed before it is enabled, and that update is judged in full.
            findings.doubt_all_but(&[]);
        }
        let worker = rendered.as_ref().map(|workflow| workflow.worker.as_str());
        workflow_guard::check(request, worker, findings);
    }
}

/// Runs the Template, and reports only the faults that come from this Workflow or its Hardware.
/// The others are reported on the Template itself.
fn render(
    spec: &WorkflowSpec,
    template: &Seen<TemplateSpec>,
    hardware: Option<&Seen<Hardware>>,
    findings: &mut Findings,
) -> Option<RenderedWorkflow> {
    let disks = match hardware {
        Some(hardware) => Some(hardware.disks.as_slice()),
        // A Workflow that names no Hardware gives its Template no disks.
        None if spec.hardware_ref.is_empty() => Some([].as_slice()),
        None => None,
    };
    let map = HardwareMap::OfWorkflow(&spec.hardware_map);
    let mut of_template = Findings::default();
    let rendered = tasks::check(&template.data, TEMPLATE_REF, map, disks, &mut of_template);
    for mut finding in of_template.into_vec() {
        if tasks::HOST_RULES.contains(&&*finding.rule) {
            finding.line = None;
            finding.message.insert_str(0, "in the Template, ");
            finding.related(Related::of(template, template::DATA, "the Template is here"));
            findings.push(finding);
        }
    }
    rendered
}
