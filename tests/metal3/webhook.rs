//! What the operator's webhook refuses, of the hosts that nodegate can write.

use serde_json::Value;

use super::{Release, text};

const SCHEMES: &[&str] =
    &["ipmi", "libvirt", "redfish", "redfish-virtualmedia", "idrac-virtualmedia"];

/// Why a create, or an update of `old`, is refused, if it is.
pub(crate) fn refusal(release: Release, old: Option<&Value>, new: &Value) -> Option<&'static str> {
    let spec = &new["spec"];
    let refusal = address(text(spec, "/bmc/address")).or_else(|| image(&spec["image"]));
    refusal.or_else(|| raid(spec)).or_else(|| change(release, old?, new))
}

fn address(address: &str) -> Option<&'static str> {
    // Go reads a name before a colon as a scheme.
    let (scheme, rest) = match address.split_once(':') {
        Some((scheme, rest)) if scheme.starts_with(char::is_alphabetic) => (scheme, rest),
        _ => ("ipmi", address),
    };
    let host = rest.trim_start_matches('/').split('/').next().unwrap_or_default();
    let name = host.split(':').next().unwrap_or_default();
    if !SCHEMES.contains(&scheme.split('+').next().unwrap_or_default()) {
        return Some("Unknown BMC type");
    }
    (host.contains(['_', '%']) || name.ends_with('.'))
        .then_some("BMC address hostname/IP is invalid")
}

fn image(image: &Value) -> Option<&'static str> {
    let url = text(image, "/url");
    let is_stray =
        |after: &str| after.get(..2).is_none_or(|hex| u8::from_str_radix(hex, 16).is_err());
    let path = url.split('?').next().unwrap_or_default();
    let is_exempt = url.starts_with("oci://") || image["format"] == "live-iso";
    match () {
        () if image.is_null() => None,
        () if path.split('%').skip(1).any(is_stray) => Some("image URL is invalid"),
        () if text(image, "/checksum").is_empty() && !is_exempt => Some("checksum is required"),
        () => None,
    }
}

fn raid(spec: &Value) -> Option<&'static str> {
    let volumes = spec["raid"]["softwareRAIDVolumes"].as_array()?;
    let roots: Vec<_> = volumes.iter().filter(|volume| volume["rootVolume"] == true).collect();
    let is_wrong = |root: &&Value| root["level"] != "1" || !spec["rootDeviceHints"].is_null();
    (roots.len() > 1 || roots.iter().any(is_wrong)).then_some("rootVolume is invalid")
}

fn change(release: Release, old: &Value, new: &Value) -> Option<&'static str> {
    let state = text(old, "/status/provisioning/state");
    let changes = |field| {
        !text(old, field).is_empty() && !text(old, field).eq_ignore_ascii_case(text(new, field))
    };
    let may_move = state == "registering" || text(old, "/status/operationalStatus") == "detached";
    let [was_external, is_external] =
        [old, new].map(|host| host["spec"]["externallyProvisioned"] == true);
    match () {
        () if changes("/spec/bmc/address") && !may_move => Some("BMC address can not be changed"),
        () if changes("/spec/bootMACAddress") => Some("bootMACAddress can not be changed"),
        () if !was_external && is_external && state != "available" => {
            Some("externallyProvisioned can only be enabled when available")
        }
        () if was_external && !is_external && release == Release::BeforeMay2026 => {
            Some("externallyProvisioned can not be changed from true to false")
        }
        () => None,
    }
}
