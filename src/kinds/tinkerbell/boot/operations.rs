//! `bootOptions.custombootConfig`: the operations that the BMC runs around the workflow.

use serde_json::Value;

use super::Mode;
use super::spec::{Action, BootOptions};
use crate::kinds::tinkerbell::expansion;
use crate::policy::{Draft, FieldPath, Findings, Path, rules};

rules! {
    /// An action that names no operation fails the BMC job. The API server drops a misspelt key,
    /// which leaves such an action. Outside customboot mode it is a warning.
    EMPTY = deny "boot-action-empty";
    /// Tinkerbell's BMC controller crashes on a oneTimeBootDeviceAction that lists no device.
    /// Outside customboot mode it is a warning.
    NO_DEVICE = deny "boot-device-required";
    /// The device's name goes to the BMC driver as it is, and drivers know only a few.
    UNKNOWN_DEVICE = warn "boot-device-unknown";
    /// The Redfish driver refuses any kind of media but CD, DVD, Floppy and USBStick.
    MEDIA_KIND = warn "virtual-media-kind";
    /// Since v0.23 Tinkerbell expands mediaURL as a Go template, so one that does not parse fails
    /// the Workflow. Earlier releases hand it to the BMC as it is.
    MEDIA_URL = warn "virtual-media-url";
}

/// Tinkerbell names the first five, and its BMC library the rest.
const DEVICES: &[&str] = &[
    "pxe",
    "disk",
    "bios",
    "cdrom",
    "safe",
    "diag",
    "floppy",
    "none",
    "remote_drive",
    "sd_card",
    "usb",
    "utilities",
    "uefi_http",
];

const MEDIA_KINDS: &[&str] = &["CD", "DVD", "Floppy", "USBStick"];

fn each_action(options: &BootOptions, path: Path<'_>, mut visit: impl FnMut(Path<'_>, &Action)) {
    let custom = &options.customboot_config;
    for (list, actions) in
        [("preparingActions", &custom.preparing_actions), ("postActions", &custom.post_actions)]
    {
        path.field("custombootConfig")
            .field(list)
            .items(actions)
            .for_each(|(path, action)| visit(path, action));
    }
}

/// The CRD requires the kind of media, so filling it in changes no template that was valid.
pub(in crate::kinds::tinkerbell) fn apply_defaults(
    options: &BootOptions,
    path: Path<'_>,
    draft: &mut Draft<'_>,
) {
    each_action(options, path, |path, action| {
        if action.virtual_media_action.is_some() {
            draft.fill(path.field("virtualMediaAction.kind"), "CD");
        }
    });
}

pub(super) fn check(
    options: &BootOptions,
    path: Path<'_>,
    object: &Value,
    findings: &mut Findings,
) {
    let is_used = Mode::of(options) == Mode::Custom;
    each_action(options, path, |path, action| {
        // The typed action would lack an operation that only a fork has.
        let members = FieldPath::from(path).find(object).and_then(Value::as_object);
        if members.is_some_and(|members| members.values().all(Value::is_null)) {
            // Certain: tinkerbell `rufio/internal/controller/task.go` fails such a task in `runTask`.
            findings
                .required(&EMPTY, path, "must have powerAction, bootDevice or virtualMediaAction")
                .hint("check the spelling, as unknown keys are dropped")
                .certain_if(is_used);
        }
        findings.certain_if(is_used, |findings| check_operation(action, path, findings));
    });
}

fn check_operation(action: &Action, path: Path<'_>, findings: &mut Findings) {
    if let Some(boot) = &action.boot_device {
        findings.one_of(&UNKNOWN_DEVICE, path.field("bootDevice.device"), &boot.device, DEVICES);
    }
    if let Some(once) = &action.one_time_boot_device_action {
        let path = path.field("oneTimeBootDeviceAction.device");
        if let Some(device) = once.device.first() {
            findings.one_of(&UNKNOWN_DEVICE, path.index(0), device, DEVICES);
        } else {
            // Certain: tinkerbell `rufio/internal/controller/task.go` takes the first device
            // unchecked in `runTask`.
            findings
                .required(&NO_DEVICE, path, "must list a device")
                .hint("write [pxe] to boot from the network");
        }
    }
    if let Some(media) = &action.virtual_media_action {
        let field = path.field("virtualMediaAction.kind");
        findings.one_of(&MEDIA_KIND, field, &media.kind, MEDIA_KINDS);
        let field = path.field("virtualMediaAction.mediaURL");
        expansion::parse(&media.media_url, &MEDIA_URL, field, findings);
    }
}
