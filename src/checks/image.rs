//! The image that Metal3 writes to a server.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::policy::{Findings, Path, Rule, SPEC, rules};
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::checksum::{Checksum, absolute_url, refused_by_go};

rules! {
    /// Metal3 can fetch an image only from an absolute http, https, ftp or oci URL.
    URL = deny "image-url";
    /// The image is verified only after the old system has been erased, so a checksum that cannot
    /// match leaves the server empty. Give a digest or the URL of a checksum file. A `live-iso`
    /// needs none, and an `oci` image may have none.
    CHECKSUM = deny "image-checksum";
    /// A digest computed with another algorithm never matches. A checksum file whose name suggests
    /// another algorithm is only a warning.
    CHECKSUM_TYPE = deny "image-checksum-type";
    /// Metal3 refuses a disk format that it does not know.
    FORMAT = deny "image-format";
    /// Some releases of Metal3 refuse a `live-iso` unless the BMC itself boots it, by virtual media
    /// or UEFI HTTP. The server would then get no host.
    LIVE_ISO_DRIVER = warn "live-iso-driver";
    /// The image's name suggests that it is not what Metal3 will take it for. Metal3 unpacks
    /// nothing, and writes a `raw` image to the disk unexamined, so the server does not boot.
    SUSPICIOUS = warn "image-suspicious";
}

/// For a kind that checks the rest of its image itself.
pub(crate) const NAME_RULES: &[&Rule] = &[&SUSPICIOUS];

pub(crate) const IMAGE: Path<'static> = SPEC.field("image");
const CHECKSUM_FIELD: Path<'static> = IMAGE.field("checksum");
pub(crate) const URL_FIELD: Path<'static> = IMAGE.field("url");
pub(crate) const CHECKSUM_TYPE_FIELD: Path<'static> = IMAGE.field("checksumType");

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Image {
    /// An http, https, ftp or oci URL. Required.
    pub url: String,
    /// A hex digest, or the URL of a checksum file. Not needed for a live-iso, and not allowed
    /// for an oci image.
    pub checksum: String,
    /// md5, sha256, sha512 or auto. By default it follows from the checksum.
    pub checksum_type: Option<String>,
    /// raw, qcow2, vdi, vmdk or live-iso.
    pub format: Option<String>,
}

impl Image {
    fn is_oci(&self) -> bool {
        self.url.get(.."oci://".len()).is_some_and(|start| start.eq_ignore_ascii_case("oci://"))
    }

    /// The `checksumType` that follows from the checksum.
    pub(crate) fn implied_checksum_type(&self) -> Option<&'static str> {
        let checksum = Checksum::parse(&self.checksum).filter(|_| !self.is_oci())?;
        Some(checksum.algorithm().unwrap_or("auto"))
    }
}

pub(crate) fn check(image: &Image, bmc: Option<&BmcAddress>, findings: &mut Findings) {
    let url = absolute_url(&image.url, &["http", "https", "ftp", "oci"]);
    if image.url.is_empty() {
        findings.required(&URL, URL_FIELD, "must give the image's URL");
    } else if url.is_none() {
        let message = "must be an absolute http, https, ftp or oci URL";
        findings.invalid(&URL, URL_FIELD, message).showing(&image.url);
    } else if let Some(message) = refused_by_go(&image.url) {
        findings.invalid(&URL, URL_FIELD, message).showing(&image.url);
    }
    check_name(
        &image.url,
        &image.checksum,
        image.format.as_deref().unwrap_or_default(),
        IMAGE,
        findings,
    );
    let checksum = check_checksum(image, url.as_ref(), findings);
    if let Some(given) = &image.checksum_type {
        check_checksum_type(given, checksum.as_ref(), findings);
    }
    if let Some(format) = &image.format {
        let formats = ["raw", "qcow2", "vdi", "vmdk", "live-iso"];
        findings.one_of(&FORMAT, IMAGE.field("format"), format, &formats);
        if format == "live-iso" && bmc.is_some_and(|bmc| !bmc.boots_images) {
            findings
                .invalid(
                    &LIVE_ISO_DRIVER,
                    IMAGE.field("format"),
                    "needs a BMC that can boot an ISO",
                )
                .hint("use a redfish-virtualmedia address");
        }
    }
}

fn check_checksum(image: &Image, url: Option<&Url>, findings: &mut Findings) -> Option<Checksum> {
    let text = image.checksum.as_str();
    if text.is_empty() {
        if !image.is_oci() && image.format.as_deref() != Some("live-iso") {
            let message = "must be the image's digest, or the URL of a checksum file";
            findings.required(&CHECKSUM, CHECKSUM_FIELD, message);
        }
        return None;
    }
    let message = match Checksum::parse(text) {
        _ if image.is_oci() => "must be empty for an oci image, which carries its own digest",
        None => "must be a digest of 32, 64 or 128 hex digits, or the URL of a checksum file",
        Some(Checksum::File(file)) if Some(&file) == url => {
            "must be the URL of a checksum file, not of the image itself"
        }
        checksum => return checksum,
    };
    let finding = findings.invalid(&CHECKSUM, CHECKSUM_FIELD, message).showing(text);
    if text.split([':', ' ']).any(|part| part != text && Checksum::parse(part).is_some()) {
        finding.hint("give the digest alone");
    }
    None
}

fn check_checksum_type(given: &str, checksum: Option<&Checksum>, findings: &mut Findings) {
    let (field, algorithms) = (CHECKSUM_TYPE_FIELD, ["md5", "sha256", "sha512"]);
    if !algorithms.contains(&given) {
        findings.one_of(&CHECKSUM_TYPE, field, given, &["md5", "sha256", "sha512", "auto"]);
        return;
    }
    let Some(actual) = checksum.and_then(Checksum::algorithm).filter(|actual| *actual != given)
    else {
        return;
    };
    let certain = matches!(checksum, Some(Checksum::Digest { .. }));
    let evidence = if certain { "has the length of" } else { "has a name that suggests" };
    let message = format!("{evidence} {actual}, but checksumType is {given}");
    findings
        .invalid(&CHECKSUM_TYPE, CHECKSUM_FIELD, message)
        .hint("correct checksumType, or leave it out")
        .deny_only_if(certain);
}

/// Judges an image by its file name. `path` is the image's.
pub(crate) fn check_name(
    url: &str,
    checksum: &str,
    format: &str,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let Some(url) = absolute_url(url, &["http", "https"]) else { return };
    let file_of = |url: &Url| url.path().rsplit('/').next().unwrap_or_default().to_lowercase();
    let file = file_of(&url);
    let fault = match (file.rsplit('.').next().unwrap_or_default(), format) {
        ("gz" | "xz" | "bz2" | "zst" | "zip" | "tar" | "tgz" | "ova", _) => {
            "seems to be compressed, and Metal3 does not unpack it"
        }
        ("qcow2" | "vmdk" | "vdi", "raw" | "live-iso") | ("raw", "qcow2" | "live-iso") => {
            "has a name that disagrees with its format"
        }
        ("iso", _) if format != "live-iso" => {
            "seems to be an ISO, which boots only with the format live-iso"
        }
        _ if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) => {
            "is fetched by the server, to which this host is itself"
        }
        _ => "",
    };
    if !fault.is_empty() {
        findings.invalid(&SUSPICIOUS, path.field("url"), fault);
    }
    let is_for_other_file = |sums: &Url| {
        let listed = file_of(sums);
        let listed = listed.rsplit_once('.').map_or("", |(name, _)| name);
        [".qcow2", ".img", ".raw"].iter().any(|end| listed.ends_with(end)) && listed != file
    };
    let fault = match Checksum::parse(checksum) {
        Some(Checksum::File(sums)) if is_for_other_file(&sums) => "is named after another image",
        Some(Checksum::Digest { .. }) if checksum.contains(|c: char| c.is_ascii_uppercase()) => {
            "should be in lower case, as the server compares it letter by letter"
        }
        _ => return,
    };
    findings.invalid(&SUSPICIOUS, path.field("checksum"), fault);
}
