//! Whether a Workflow's boot options can bring its server into the installer.

use super::view::WorkflowState;
use super::{HARDWARE_REF, WorkflowSpec};
use crate::apis::rufio::RufioMachine;
use crate::apis::tinkerbell::Hardware;
use crate::checks::reference;
use crate::kinds::tinkerbell::boot::{self, BootOptions, IsoUrl, Mode};
use crate::policy::{Findings, Json, Path, Premise, Related, Request, SPEC, Seen, rules};

rules! {
    /// Boot options are applied to the Workflow's Hardware, so it fails without any. It is a warning
    /// while the Workflow is disabled.
    HARDWARE_REQUIRED = deny "workflow-hardware-required" in "workflow-incomplete";
    /// A boot mode is carried out by the server's BMC, so the Workflow fails on Hardware without a
    /// `bmcRef`. It is a warning while the Workflow is disabled.
    BMC_REQUIRED = deny "workflow-bmc-required" in "workflow-incomplete";
    /// Since v0.17 Tinkerbell labels the BMC's tasks with a prefix and the Workflow's name, and a
    /// label has at most 63 characters.
    NAME_LENGTH = warn "workflow-name-length" in "workflow-incomplete";
    /// The server does not boot into the installer, so the Workflow stays pending.
    NETBOOT = warn "workflow-netboot";
}

const BOOT_OPTIONS: Path<'static> = SPEC.field("bootOptions");
const LONGEST_LABEL: usize = 63;

pub(super) fn check(
    request: &Request<'_, WorkflowSpec>,
    hardware: Option<&Seen<Hardware>>,
    findings: &mut Findings,
) {
    let spec = &request.new.spec;
    let options = &spec.boot_options.options;
    boot::check(options, BOOT_OPTIONS, IsoUrl::Complete, request.new.raw, findings);
    let toggles_netboot = spec.boot_options.toggle_allow_netboot;
    if spec.hardware_ref.is_empty() && (options.uses_bmc() || toggles_netboot) {
        // Certain: tinkerbell `tink/controller/internal/workflow/pre.go` fails the Workflow without
        // Hardware in `prepareWorkflow`.
        findings
            .required(
                &HARDWARE_REQUIRED,
                HARDWARE_REF,
                "must name the Hardware that bootOptions are for",
            )
            .certain_if(is_known_mode(options) || toggles_netboot);
    }
    if options.uses_bmc() {
        check_name_length(request.new.name(), Mode::of(options), findings);
    }
    let Some(hardware) = hardware else { return };
    if options.uses_bmc() {
        check_bmc(request, hardware, findings);
    }
    check_netboot(request, hardware, findings);
}

/// A fork's mode may do without Hardware or a BMC.
fn is_known_mode(options: &BootOptions) -> bool {
    Mode::of(options) != Mode::Unknown
}

fn check_name_length(name: &str, mode: Mode, findings: &mut Findings) {
    // The longest prefix of each mode, from tinkerbell `tink/controller/internal/workflow/job.go`.
    let prefix = match mode {
        Mode::Custom => "customboot-preparing-",
        Mode::Iso => "iso-mount-",
        Mode::Plain | Mode::Unknown => "netboot-",
    };
    let longest = LONGEST_LABEL - prefix.len();
    if name.len() > longest {
        let message = format!("should have at most {longest} characters in this boot mode");
        findings.too_long(&NAME_LENGTH, Path::root("metadata.name"), message);
    }
}

fn check_bmc(
    request: &Request<'_, WorkflowSpec>,
    hardware: &Seen<Hardware>,
    findings: &mut Findings,
) {
    let field = BOOT_OPTIONS.field("bootMode");
    if hardware.bmc.is_empty() {
        // Certain: tinkerbell `tink/controller/internal/workflow/job.go` refuses Hardware without a
        // BMC in `createJob`.
        findings
            .invalid(&BMC_REQUIRED, field, "needs Hardware with a bmcRef")
            .related(Related::of(hardware, SPEC, "this Hardware has none"))
            .certain_if(is_known_mode(&request.new.spec.boot_options.options));
        return;
    }
    let look_for_bmc = |findings: &mut Findings| {
        let namespace = request.new.namespace();
        reference::find::<RufioMachine, _>(request, namespace, &hardware.bmc, field, findings);
    };
    // An audit reports a missing BMC once, on the Hardware, and not on each Workflow that it has had.
    for finding in findings.added_by(look_for_bmc) {
        finding.assuming(Premise::IsManifest);
    }
}

fn check_netboot(
    request: &Request<'_, WorkflowSpec>,
    hardware: &Seen<Hardware>,
    findings: &mut Findings,
) {
    let spec = &request.new.spec;
    let boots_from_network = Mode::of(&spec.boot_options.options) == Mode::Plain;
    let is_allowed = hardware.allows_pxe || spec.boot_options.toggle_allow_netboot;
    let is_about_to_start = !spec.disabled && !WorkflowState::of(request.new.raw).has_started();
    if boots_from_network && is_about_to_start && !is_allowed {
        let field = BOOT_OPTIONS.field("toggleAllowNetboot");
        let note = "no interface has netboot.allowPXE";
        findings
            .invalid(&NETBOOT, field, "should be true, since the Hardware does not allow PXE")
            .related(Related::of(hardware, SPEC.field("interfaces"), note));
    }
}
