//! `bootOptions`: each mode has the settings that it needs, and no others.

use super::spec::{BootOptions, CustomBoot};
use super::{MACHINE, iso_url};
use crate::policy::{Findings, Path, rules};

rules! {
    /// In the modes iso and isoboot, no workflow can be created without the ISO's URL.
    ISO_URL_REQUIRED = deny "iso-url-required";
    /// A setting that belongs to another boot mode is silently ignored.
    UNUSED = warn "boot-option-unused";
    /// In customboot mode with no preparing actions, nothing boots the host and its workflow
    /// stays in PREPARING.
    NO_PREPARATION = warn "boot-preparation-missing";
}

pub(super) const BOOT_OPTIONS: Path<'static> = MACHINE.field("bootOptions");
pub(super) const CUSTOM_BOOT: Path<'static> = BOOT_OPTIONS.field("custombootConfig");

/// A boot mode, by the settings that it reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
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

pub(super) fn check(options: &BootOptions, findings: &mut Findings) {
    let mode = Mode::of(options);

    let url = BOOT_OPTIONS.field("isoURL");
    if !options.iso_url.is_empty() {
        iso_url::check(&options.iso_url, url, findings);
        if matches!(mode, Mode::Plain | Mode::Custom) {
            unused(url, "isoboot", findings);
        }
    } else if mode == Mode::Iso {
        let message = format!("must be set when bootMode is {}", options.boot_mode);
        findings.required(&ISO_URL_REQUIRED, url, message).hint(iso_url::USUAL_FORM);
    }

    let custom = &options.customboot_config;
    if matches!(mode, Mode::Plain | Mode::Iso) && *custom != CustomBoot::default() {
        unused(CUSTOM_BOOT, "customboot", findings);
    } else if mode == Mode::Custom && custom.preparing_actions.is_empty() {
        let message = "is empty, so nothing boots the host";
        findings
            .required(&NO_PREPARATION, CUSTOM_BOOT.field("preparingActions"), message)
            .hint("add actions that set the boot device and power on, or use bootMode netboot");
    }
}

fn unused(field: Path<'_>, mode: &str, findings: &mut Findings) {
    findings
        .forbidden(&UNUSED, field, format!("is ignored unless bootMode is {mode}"))
        .hint("set that mode, or remove this field");
}
