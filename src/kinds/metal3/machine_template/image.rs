//! The image that is written to each host.

use super::MACHINE;
use super::spec::Image;
use crate::apis::ApiVersion;
use crate::policy::{Findings, rules};
use crate::syntax::checksum::{Checksum, is_request_uri, refused_by_go};

rules! {
    /// Metal3 refuses a template without the URL of an image, unless it has a customDeploy method.
    URL = deny "metal3-image-url";
    /// Metal3 refuses an image whose checksum is missing or is a malformed URL. That of a live ISO
    /// is never read. An oci:// image may have none, which in `v1beta1` is only a warning, since
    /// older releases require one.
    CHECKSUM = deny "metal3-image-checksum";
    /// A checksum is the URL of a checksum file, or a hex digest of the type in checksumType.
    /// Nothing else looks at it until a host is being installed.
    DIGEST = warn "metal3-image-digest";
}

pub(super) fn check(image: &Image, version: ApiVersion, findings: &mut Findings) {
    let field = MACHINE.field("image.url");
    // Certain: cluster-api-provider-metal3 `api/v1beta2/common_types.go` refuses an empty or
    // malformed URL in `Validate`.
    if image.url.is_empty() {
        findings.required(&URL, field, "must be set, unless customDeploy.method is set");
    } else if !is_request_uri(&image.url) {
        let message = refused_by_go(&image.url).unwrap_or("must be a URL with a scheme");
        findings.invalid(&URL, field, message).showing(&image.url);
    }
    let format = image.disk_format_in(version);
    if image.url.to_ascii_lowercase().starts_with("oci://") {
        check_oci_checksum(image, version, findings);
    } else if format != "live-iso" {
        check_checksum(image, findings);
    }
    crate::checks::image::check_name(
        &image.url,
        &image.checksum,
        format,
        MACHINE.field("image"),
        findings,
    );
}

fn check_oci_checksum(image: &Image, version: ApiVersion, findings: &mut Findings) {
    if !image.checksum.is_empty() {
        // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` refuses it
        // in `GetChecksum`, in every release that goes with `v1beta2`.
        let message = "must be empty for an oci image, or Metal3 refuses it from v0.12 on";
        findings
            .forbidden(&CHECKSUM, MACHINE.field("image.checksum"), message)
            .certain_if(version >= ApiVersion::V1Beta2);
    }
}

fn check_checksum(image: &Image, findings: &mut Findings) {
    let field = MACHINE.field("image.checksum");
    let checksum = image.checksum.as_str();
    // Certain: cluster-api-provider-metal3 `api/v1beta2/common_types.go` refuses an empty checksum,
    // and a malformed URL of one, in `Validate`.
    if checksum.is_empty() {
        if !image.url.is_empty() {
            findings.required(&CHECKSUM, field, "must be set, unless the format is live-iso");
        }
        return;
    }
    let is_http = checksum.starts_with("http://") || checksum.starts_with("https://");
    if is_http && !is_request_uri(checksum) {
        findings.invalid(&CHECKSUM, field, "must be a well-formed URL").showing(checksum);
        return;
    }
    match Checksum::parse(checksum) {
        None => {
            let message = "should be a URL, or a digest of 32, 64 or 128 hex digits";
            findings.invalid(&DIGEST, field, message).showing(checksum);
        }
        Some(Checksum::Digest { algorithm })
            if !["", algorithm].contains(&image.checksum_type.as_str()) =>
        {
            let message =
                format!("has the length of {algorithm}, which checksumType does not name");
            findings.invalid(&DIGEST, field, message);
        }
        Some(_) => {}
    }
}
