//! The image that is written to each host.

use url::{ParseError, Url};

use super::MACHINE;
use super::spec::{Image, Version};
use crate::policy::{Findings, rules};
use crate::syntax::checksum::{Checksum, refused_by_go};

rules! {
    /// Metal3 refuses a template without the URL of an image, unless it has a customDeploy method.
    URL = deny "metal3-image-url";
    /// Metal3 refuses an image whose checksum is missing or is a malformed URL. A live ISO needs
    /// none, and an oci:// image may have none.
    CHECKSUM = deny "metal3-image-checksum";
    /// A checksum is the URL of a checksum file, or a hex digest of the type in checksumType.
    /// Nothing else looks at it until a host is being installed.
    DIGEST = warn "metal3-image-digest";
}

pub(super) fn check<V: Version>(image: &Image<V>, findings: &mut Findings) {
    let field = MACHINE.field("image.url");
    if image.url.is_empty() {
        findings.required(&URL, field, "must be set, unless customDeploy.method is");
    } else if !is_request_uri(&image.url) {
        let message = refused_by_go(&image.url).unwrap_or("must be a URL with a scheme");
        findings.invalid(&URL, field, message).showing(&image.url);
    }
    if !image.url.to_ascii_lowercase().starts_with("oci://") {
        check_checksum(image, findings);
    } else if !image.checksum.is_empty() {
        let message = "must be empty for an oci image, or Metal3 refuses to give it to a host";
        findings.forbidden(&CHECKSUM, MACHINE.field("image.checksum"), message);
    }
    let format = image.versioned.disk_format();
    crate::checks::image::check_name(
        &image.url,
        &image.checksum,
        format,
        MACHINE.field("image"),
        findings,
    );
}

fn check_checksum<V: Version>(image: &Image<V>, findings: &mut Findings) {
    let (field, checksum) = (MACHINE.field("image.checksum"), image.checksum.as_str());
    if checksum.is_empty() {
        if !image.url.is_empty() && image.versioned.disk_format() != "live-iso" {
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

/// False only where Go's `url.ParseRequestURI`, which Metal3 uses, is sure to fail. That takes a
/// bare path, and hosts and ports that `Url` does not.
fn is_request_uri(text: &str) -> bool {
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split(['/', '?']).next());
    let host = authority.and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    let port = host.rsplit(']').next().and_then(|end| end.rsplit_once(':')).map(|(_, port)| port);
    let is_absolute = Url::parse(text) != Err(ParseError::RelativeUrlWithoutBase)
        && !text.starts_with(' ')
        && refused_by_go(text).is_none()
        && port.is_none_or(|port| port.bytes().all(|byte| byte.is_ascii_digit()));
    !text.contains(|c: char| c.is_ascii_control()) && (text.starts_with('/') || is_absolute)
}
