//! `bootOptions`: each mode has the settings that it needs, and no others.

mod iso_url;
mod operations;
mod spec;

use serde_json::Value;

pub(super) use self::iso_url::{IsoUrl, RULES as ISO_RULES};
pub(super) use self::operations::{RULES as OPERATION_RULES, apply_defaults};
pub(super) use self::spec::BootOptions;
use self::spec::CustomBoot;
use crate::policy::{Findings, Path, rules};

rules! {
    /// In the modes iso and isoboot, no workflow can be created without the ISO's URL. For a
    /// machine template it is a warning if some of its Hardware has no BMC, and so ignores the mode.
    ISO_URL_REQUIRED = deny "iso-url-required";
    /// A setting that belongs to another boot mode is silently ignored.
    UNUSED = warn "boot-option-unused";
    /// In customboot mode with no preparing actions, nothing boots the host and its workflow
    /// stays in PREPARING.
    NO_PREPARATION = warn "boot-preparation-missing";
}

/// A boot mode, by the settings that it reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// It reads no further settings.
    Plain,
    Iso,
    Custom,
    /// From a fork or a later release, so it may read anything.
    Unknown,
}

impl Mode {
    pub(super) fn of(options: &BootOptions) -> Self {
        match options.boot_mode.as_str() {
            "" | "none" | "netboot" => Self::Plain,
            "iso" | "isoboot" => Self::Iso,
            "customboot" => Self::Custom,
            _ => Self::Unknown,
        }
    }
}

impl BootOptions {
    /// Whether the mode gives the BMC anything to do.
    pub(super) fn uses_bmc(&self) -> bool {
        !matches!(self.boot_mode.as_str(), "" | "none")
    }

    /// Whether the BMC is told to do something after the workflow, such as to restart the server.
    pub(super) fn has_post_actions(&self) -> bool {
        !self.customboot_config.post_actions.is_empty()
    }
}

/// `path` is where `object` has the options.
pub(super) fn check(
    options: &BootOptions,
    path: Path<'_>,
    iso: IsoUrl,
    object: &Value,
    findings: &mut Findings,
) {
    let mode = Mode::of(options);
    let custom_boot = path.field("custombootConfig");
    operations::check(options, path, object, findings);

    let url = path.field("isoURL");
    if !options.iso_url.is_empty() {
        iso_url::check(&options.iso_url, iso, url, findings);
        if matches!(mode, Mode::Plain | Mode::Custom) {
            report_unused(url, "isoboot", findings);
        }
    } else if mode == Mode::Iso {
        let message = format!("must be set when bootMode is {}", options.boot_mode);
        // Certain: tinkerbell `tink/controller/internal/workflow/pre.go` fails the Workflow in
        // `prepareWorkflow`.
        // Certain: cluster-api-provider-tinkerbell `controller/machine/workflow.go` makes none in
        // `createWorkflow`.
        findings.required(&ISO_URL_REQUIRED, url, message).hint(iso_url::USUAL_FORM);
    }

    let custom = &options.customboot_config;
    if matches!(mode, Mode::Plain | Mode::Iso) && *custom != CustomBoot::default() {
        report_unused(custom_boot, "customboot", findings);
    } else if mode == Mode::Custom && custom.preparing_actions.is_empty() {
        let message = "is empty, so nothing boots the host";
        findings
            .required(&NO_PREPARATION, custom_boot.field("preparingActions"), message)
            .hint("add actions that set the boot device and power on, or use bootMode netboot");
    }
}

fn report_unused(field: Path<'_>, mode: &str, findings: &mut Findings) {
    findings
        .forbidden(&UNUSED, field, format!("is ignored unless bootMode is {mode}"))
        .hint("set that mode, or remove this field");
}
