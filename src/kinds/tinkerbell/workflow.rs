//! Workflow: one run of a Template on one server.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::boot::{self, BootOptions, Mode};
use super::template::{self, TemplateSpec};
use super::{expansion, tasks};
use crate::apis::rufio::RufioMachine;
use crate::apis::tinkerbell::Hardware;
use crate::apis::tinkerbell::WORKFLOW;
use crate::checks::{guard, reference};
use crate::policy::{
    Admission, Findings, Json, Kind, Origin, Path, Profile, Project, Related, Request, Resource,
    SPEC, Seen, View, ViewType, rules,
};
use crate::syntax::mac::Mac;

rules! {
    /// The Workflow fails or never starts without this: its Template, Hardware for its boot options,
    /// or a BMC for its boot mode. It is a warning while the Workflow is disabled, and for a name
    /// that is too long for the label which Tinkerbell has put on BMC tasks since v0.17.
    INCOMPLETE = deny "workflow-incomplete";
    /// An agent takes only the tasks whose worker is exactly its id, which is its MAC address in
    /// lower case unless the Hardware gives an `agentID`. Another host's address runs them there.
    /// It is a warning unless the Template and the Hardware show that no agent has that id.
    WORKER = deny "workflow-worker";
    /// The server does not boot into the installer, so the Workflow stays pending.
    NETBOOT = warn "workflow-netboot";
    /// Two Workflows for one server run in no set order, and in older releases one can block the other.
    DUPLICATE = warn "workflow-duplicate";
}

const BOOT_OPTIONS: Path<'static> = SPEC.field("bootOptions");
const TEMPLATE_REF: Path<'static> = SPEC.field("templateRef");
const HARDWARE_REF: Path<'static> = SPEC.field("hardwareRef");
const MAP: Path<'static> = SPEC.field("hardwareMap");

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-complete" = true))]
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

pub(super) struct WorkflowView {
    template: String,
    pub hardware: String,
    /// Absent if it is disabled.
    worker: Option<String>,
    pub has_started: bool,
    is_finished: bool,
}

impl WorkflowView {
    pub(super) fn template_key(namespace: &str, name: &str) -> String {
        format!("template {namespace}/{name}")
    }
}

impl View for WorkflowView {
    const RESOURCE: Resource = WORKFLOW;

    fn read(workflow: &Value) -> Self {
        let (spec, state) = (workflow.at("spec"), workflow.text("status.state"));
        let worker = spec.at("hardwareMap.device_1").as_str().filter(|_| !spec.flag("disabled"));
        Self {
            template: spec.text("templateRef").to_owned(),
            hardware: spec.text("hardwareRef").to_owned(),
            worker: worker.map(str::to_owned),
            has_started: !state.is_empty(),
            is_finished: ["SUCCESS", "FAILED", "TIMEOUT"].iter().any(|end| state.ends_with(end)),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.worker
            .iter()
            .cloned()
            .chain([Self::template_key(&seen.namespace, &seen.template)])
            .collect()
    }
}

impl Kind for WorkflowSpec {
    const PROFILE: Profile = Profile {
        needs_group: true,
        rules: &[
            RULES,
            guard::WIPE_RULES,
            reference::RULES,
            boot::RULES,
            boot::OPERATION_RULES,
            boot::ISO_RULES,
            expansion::RULES,
            tasks::HOST_RULES,
        ],
        plan: Some(super::effects::of_workflow),
        examples: include_str!("workflow/examples.yaml"),
        reads: &[
            ViewType::of::<WorkflowView>(),
            ViewType::of::<Hardware>(),
            ViewType::of::<TemplateSpec>(),
        ],
        reads_offline: &[ViewType::of::<RufioMachine>()],
        admission: Admission::Guarded { harmful_writes: super::workflow_guard::GUARDED },
        ..Profile::advising(Project::Tinkerbell, WORKFLOW)
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let (workflow, spec) = (request.new.raw, &request.new.spec);
        if spec.template_ref.is_empty() {
            // Certain: tinkerbell `tink/controller/internal/workflow/reconciler.go` stops without a
            // Template in `processWorkflow`.
            findings.required(&INCOMPLETE, TEMPLATE_REF, "must name a Template");
        }
        let namespace = workflow.namespace();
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
        check_boot(request, hardware, findings);
        let run = template.and_then(|template| render(spec, &template, hardware, findings));
        let mapped = spec.hardware_map.get("device_1");
        if let Some(worker) = run.as_ref().map(|run| &run.worker).or(mapped) {
            let key =
                spec.hardware_map.iter().find(|(_, value)| *value == worker).map(|(key, _)| key);
            check_worker(
                request,
                worker,
                hardware,
                key.map_or(TEMPLATE_REF, |key| MAP.key(key)),
                findings,
            );
        }
        if run.is_none() {
            // A Template that we could not run may change the value, or not use it as the worker.
            findings.doubt(&[&WORKER]);
        }
        let powers = !spec.boot_options.options.customboot_config.post_actions.is_empty();
        if run.is_some_and(|run| run.never_restarts) && !powers {
            let message =
                "names a Template that writes an image, and nothing restarts the server afterwards";
            findings.invalid(&tasks::ORDER, TEMPLATE_REF, message);
        }
        if spec.disabled {
            // It may be completed before it is enabled, and that update is judged in full.
            findings.doubt_all_but(&[]);
        }
        super::workflow_guard::check(request, findings);
    }
}

/// Reports what is wrong with the Template for this Workflow alone. The rest is the Template's.
fn render(
    spec: &WorkflowSpec,
    template: &Seen<TemplateSpec>,
    hardware: Option<&Seen<Hardware>>,
    findings: &mut Findings,
) -> Option<tasks::Run> {
    let no_disks = spec.hardware_ref.is_empty().then_some(&[][..]);
    let disks = hardware.map(|hardware| &hardware.disks[..]).or(no_disks);
    let mut all = Findings::default();
    let run = tasks::check(
        &template.data,
        TEMPLATE_REF,
        tasks::Keys::Of(&spec.hardware_map),
        disks,
        &mut all,
    );
    let is_ours = |rule: &_| tasks::HOST_RULES.contains(&rule) && *rule != tasks::ORDER;
    for mut finding in all.into_vec().into_iter().filter(|finding| is_ours(&finding.rule)) {
        finding.line = None;
        finding.message.insert_str(0, "in the Template, ");
        finding.related(Related::of(template, template::DATA, "the Template is here"));
        findings.push(finding);
    }
    run
}

fn check_boot(
    request: &Request<'_, WorkflowSpec>,
    hardware: Option<&Seen<Hardware>>,
    findings: &mut Findings,
) {
    let (workflow, spec) = (request.new.raw, &request.new.spec);
    let WorkflowBoot { options, toggle_allow_netboot: toggles } = &spec.boot_options;
    boot::check(options, BOOT_OPTIONS, boot::IsoUrl::Complete, workflow, findings);
    let (mode, uses_bmc) = (Mode::of(options), !matches!(options.boot_mode.as_str(), "" | "none"));
    let surely_uses_bmc = uses_bmc && mode != Mode::Unknown;
    if spec.hardware_ref.is_empty() && (uses_bmc || *toggles) {
        // Certain: tinkerbell `tink/controller/internal/workflow/pre.go` fails the Workflow without
        // Hardware in `prepareWorkflow`.
        findings
            .required(&INCOMPLETE, HARDWARE_REF, "must name the Hardware that bootOptions are for")
            .certain_if(surely_uses_bmc || *toggles);
    }
    // The job's name, which has a prefix for each mode, becomes a label's value since v0.17.
    let longest = match mode {
        Mode::Custom => 42,
        Mode::Iso => 53,
        _ => 55,
    };
    if uses_bmc && workflow.name().len() > longest {
        let message = format!("should have at most {longest} characters in this boot mode");
        findings.too_long(&INCOMPLETE, Path::root("metadata.name"), message).doubtful();
    }
    let Some(hardware) = hardware else { return };
    let mode_field = BOOT_OPTIONS.field("bootMode");
    if uses_bmc && hardware.bmc.is_empty() {
        // Certain: tinkerbell `tink/controller/internal/workflow/job.go` refuses Hardware without a
        // BMC in `createJob`.
        findings
            .invalid(&INCOMPLETE, mode_field, "needs Hardware with a bmcRef")
            .related(Related::of(hardware, SPEC, "this Hardware has none"))
            .certain_if(surely_uses_bmc);
    } else if uses_bmc && request.caller.origin == Origin::File {
        reference::find::<RufioMachine, _>(
            request,
            workflow.namespace(),
            &hardware.bmc,
            mode_field,
            findings,
        );
    }
    let has_started = !workflow.text("status.state").is_empty();
    if mode == Mode::Plain && !toggles && !hardware.allows_pxe && !spec.disabled && !has_started {
        findings
            .invalid(
                &NETBOOT,
                BOOT_OPTIONS.field("toggleAllowNetboot"),
                "should be true, since the Hardware does not allow PXE",
            )
            .related(Related::of(
                hardware,
                SPEC.field("interfaces"),
                "no interface has netboot.allowPXE",
            ));
    }
}

fn check_worker(
    request: &Request<'_, WorkflowSpec>,
    worker: &str,
    hardware: Option<&Seen<Hardware>>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let (workflow, spec) = (request.new.raw, &request.new.spec);
    let as_mac = Mac::parse(&worker.replace('-', ":"));
    let agent_id = hardware.map(|hardware| hardware.agent_id.as_str()).filter(|id| !id.is_empty());
    let from_iso = Mode::of(&spec.boot_options.options) == Mode::Iso;
    let fault = match (agent_id, hardware) {
        (Some(id), _) if id == worker => None,
        _ if as_mac.is_some() && worker.contains(|c: char| c == '-' || c.is_ascii_uppercase()) => {
            // Certain: tinkerbell `smee/internal/ipxe/script/ipxe.go` gives the agent its agentID or
            // its MAC address in lower case as its id, in `defaultScript`.
            let is_certain = hardware.is_some_and(|hardware| {
                !hardware.sets_own_id && as_mac.is_some_and(|mac| hardware.macs.contains(&mac))
            });
            Some(("must be written in lower case with colons, as the agent reports it", is_certain))
        }
        (Some(_), _) if !from_iso => {
            Some(("should be the Hardware's agentID, which the agent reports", false))
        }
        (_, Some(hardware))
            if !hardware.sets_own_id && !as_mac.is_some_and(|mac| hardware.macs.contains(&mac)) =>
        {
            Some((
                "is none of the Hardware's MAC addresses, so no agent takes it, or another server's does",
                false,
            ))
        }
        _ => None,
    };
    if let Some((message, is_certain)) = fault {
        findings.invalid(&WORKER, field, message).certain_if(is_certain);
    }
    let is_other = |other: &Seen<WorkflowView>| {
        other.id() != (workflow.namespace(), workflow.name()) && !other.is_finished
    };
    if !spec.disabled
        && !WorkflowView::read(workflow).is_finished
        && let Some(other) = request.lookup.confirmed_with_key(worker, is_other).next()
    {
        findings
            .duplicate(
                &DUPLICATE,
                field,
                "is also the worker of another Workflow that has not finished",
            )
            .related(Related::of(&other, MAP, "the same worker is named here"));
    }
}
