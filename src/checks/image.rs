//! The image that Metal3 writes to a server.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::policy::{Findings, Path, Rule, SPEC, rules};
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::checksum::{Checksum, absolute_url, is_request_uri, refused_by_go};

rules! {
    /// Metal3 cannot fetch an image from this URL. A scheme that only some of its releases take,
    /// such as `file`, is a warning.
    URL = deny "image-url";
    /// The image is verified only after the old system has been erased, so a checksum that cannot
    /// match leaves the server empty. Give a digest or the URL of a checksum file. That of a
    /// `live-iso` is never read. Beside an `oci` image it is a warning, since Metal3 requires one
    /// before v0.12 and refuses one from then on.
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
    MISLEADING_NAME = warn "image-file-name" in "image-suspicious";
    /// The server fetches the image itself, so `localhost` is the server, and not the machine that
    /// serves the image.
    LOOPBACK = warn "image-loopback" in "image-suspicious";
    /// The checksum is well formed, but will probably not match. It is a file that is named after
    /// another image, or a digest in upper case.
    CHECKSUM_SUSPICIOUS = warn "image-checksum-suspicious" in "image-suspicious";
}

/// The rules of [`check_name`], for a kind that checks the rest of its image itself.
pub(crate) const NAME_RULES: &[&Rule] = &[&MISLEADING_NAME, &LOOPBACK, &CHECKSUM_SUSPICIOUS];

pub(crate) const IMAGE: Path<'static> = SPEC.field("image");
const CHECKSUM_FIELD: Path<'static> = IMAGE.field("checksum");
pub(crate) const URL_FIELD: Path<'static> = IMAGE.field("url");
pub(crate) const CHECKSUM_TYPE_FIELD: Path<'static> = IMAGE.field("checksumType");

/// Ironic can fetch these, but Metal3's webhook refuses them from v0.14 on.
const FORMER_SCHEMES: &[&str] = &["file", "nfs", "cifs", "smb", "glance", "swift"];

/// How a server gets its operating system. Each way reads different fields, and a fault in a field
/// that is not read does no harm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Deployment {
    /// Ironic writes the image to a disk.
    Image,
    /// The server boots the image, and nothing is written.
    LiveIso,
    /// A step of the user's own ramdisk installs it.
    Custom,
    /// The server is installed already.
    External,
    /// The host waits for Cluster API or another consumer to give it an image.
    Undecided,
}

impl Deployment {
    pub(crate) fn fetches_image(self) -> bool {
        matches!(self, Self::Image | Self::LiveIso)
    }

    fn verifies_checksum(self) -> bool {
        self == Self::Image
    }

    pub(crate) fn picks_root_disk(self) -> bool {
        matches!(self, Self::Image | Self::Undecided)
    }

    pub(crate) fn builds_raid(self) -> bool {
        self != Self::External
    }

    pub(crate) fn writes_config_drive(self) -> bool {
        matches!(self, Self::Image | Self::Custom)
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Image {
    /// An http, https or oci URL. Required.
    pub url: String,
    /// A hex digest, or the URL of a checksum file. Not read for a live-iso. Current releases of
    /// Metal3 allow none for an oci image.
    pub checksum: String,
    /// md5, sha256, sha512 or auto. By default it follows from the checksum.
    pub checksum_type: Option<String>,
    /// raw, qcow2, vdi, vmdk or live-iso.
    pub format: Option<String>,
}

impl Image {
    /// What Metal3 does with this image when nothing else in the spec says otherwise.
    pub(crate) fn deployment(&self) -> Deployment {
        if self.is_live_iso() { Deployment::LiveIso } else { Deployment::Image }
    }

    pub(crate) fn is_live_iso(&self) -> bool {
        self.format.as_deref() == Some("live-iso")
    }

    pub(crate) fn is_oci(&self) -> bool {
        self.url.get(.."oci://".len()).is_some_and(|start| start.eq_ignore_ascii_case("oci://"))
    }

    /// The `checksumType` that follows from the checksum.
    pub(crate) fn implied_checksum_type(&self) -> Option<&'static str> {
        let checksum = Checksum::parse(&self.checksum).filter(|_| !self.is_oci())?;
        Some(checksum.algorithm().unwrap_or("auto"))
    }
}

pub(crate) fn check(
    image: &Image,
    deployment: Deployment,
    bmc: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let url = check_url(&image.url, deployment, findings);
    let format = image.format.as_deref().unwrap_or_default();
    check_name(&image.url, &image.checksum, format, IMAGE, findings);
    if !image.is_live_iso() {
        check_checksum(image, url.as_ref(), deployment, findings);
    }
    // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` lists the values
    // of `ChecksumType` and `DiskFormat`.
    if let Some(given) = &image.checksum_type {
        let types = ["md5", "sha256", "sha512", "auto"];
        findings.one_of(&CHECKSUM_TYPE, CHECKSUM_TYPE_FIELD, given, &types);
    }
    if image.format.is_some() {
        let formats = ["raw", "qcow2", "vdi", "vmdk", "live-iso"];
        findings.one_of(&FORMAT, IMAGE.field("format"), format, &formats);
    }
    if image.is_live_iso() && bmc.is_some_and(|bmc| !bmc.boots_images) {
        findings
            .invalid(&LIVE_ISO_DRIVER, IMAGE.field("format"), "needs a BMC that can boot an ISO")
            .hint("use a redfish-virtualmedia address");
    }
}

/// Returns the URL, if every release of Metal3 takes it.
fn check_url(text: &str, deployment: Deployment, findings: &mut Findings) -> Option<Url> {
    const ABSOLUTE: &str = "must be an absolute http, https or oci URL";
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/common_validation.go`
    // refuses what Go cannot parse, an empty URL included, in `validateURL`.
    if text.is_empty() {
        findings.required(&URL, URL_FIELD, "must give the image's URL");
        return None;
    }
    if !is_request_uri(text) {
        findings.invalid(&URL, URL_FIELD, refused_by_go(text).unwrap_or(ABSOLUTE)).showing(text);
        return None;
    }
    let url = absolute_url(text, &["http", "https", "ftp", "oci"]);
    if Url::parse(text).is_ok_and(|url| FORMER_SCHEMES.contains(&url.scheme())) {
        findings
            .invalid(&URL, URL_FIELD, "has a scheme that Metal3 refuses from v0.14 on")
            .hint("serve the image over http or https")
            .doubtful();
    } else if url.is_none() {
        // Certain: ironic `ironic/common/image_service.py` refuses a missing or unknown scheme in
        // `get_image_service`.
        findings
            .invalid(&URL, URL_FIELD, ABSOLUTE)
            .showing(text)
            .certain_if(deployment.fetches_image());
    }
    url
}

fn check_checksum(
    image: &Image,
    url: Option<&Url>,
    deployment: Deployment,
    findings: &mut Findings,
) {
    let text = image.checksum.as_str();
    if image.is_oci() {
        if !text.is_empty() {
            let message = "should be empty for an oci image, or Metal3 refuses it from v0.12 on";
            findings.invalid(&CHECKSUM, CHECKSUM_FIELD, message).doubtful();
        }
        return;
    }
    if text.is_empty() {
        // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` requires it
        // in `GetChecksum`. Before v0.11 only the installation asks for it.
        let message = "must be the image's digest, or the URL of a checksum file";
        findings
            .required(&CHECKSUM, CHECKSUM_FIELD, message)
            .certain_if(deployment.verifies_checksum());
        return;
    }
    // Certain: ironic-python-agent `ironic_python_agent/extensions/standby.py` compares the text
    // with the digest in `verify_image`, and reads a URL as a list of digests in `_fetch_checksum`.
    let finding = match Checksum::parse(text) {
        None => {
            let message =
                "must be a digest of 32, 64 or 128 hex digits, or the URL of a checksum file";
            findings.invalid(&CHECKSUM, CHECKSUM_FIELD, message)
        }
        Some(Checksum::File(file)) if Some(&file) == url => {
            let message = "must be the URL of a checksum file, not of the image itself";
            findings.invalid(&CHECKSUM, CHECKSUM_FIELD, message)
        }
        Some(checksum) => return check_algorithm(image, &checksum, deployment, findings),
    };
    finding.showing(text).certain_if(deployment.verifies_checksum() && !is_labelled_digest(text));
    if text.split([':', ' ']).any(|part| part != text && Checksum::parse(part).is_some()) {
        finding.hint("give the digest alone");
    }
}

/// Ironic reads `ALGORITHM:DIGEST` where it fetches the image itself, though its agent does not.
fn is_labelled_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, digest)| {
        digest.len() >= 32 && digest.chars().all(|c| c.is_ascii_hexdigit())
    })
}

fn check_algorithm(
    image: &Image,
    checksum: &Checksum,
    deployment: Deployment,
    findings: &mut Findings,
) {
    let Some(given @ ("md5" | "sha256" | "sha512")) = image.checksum_type.as_deref() else {
        return;
    };
    let Some(actual) = checksum.algorithm().filter(|actual| *actual != given) else { return };
    let is_digest = matches!(checksum, Checksum::Digest { .. });
    let evidence = if is_digest { "has the length of" } else { "has a name that suggests" };
    let message = format!("{evidence} {actual}, but checksumType is {given}");
    // Certain: ironic-python-agent `ironic_python_agent/extensions/standby.py` hashes with the
    // given algorithm in `ImageDownload`, whatever the digest's length.
    findings
        .invalid(&CHECKSUM_TYPE, CHECKSUM_FIELD, message)
        .hint("correct checksumType, or leave it out")
        .certain_if(is_digest && deployment.verifies_checksum());
}

/// Judges an image by its URL, and its checksum by how it looks. `path` is the image's.
pub(crate) fn check_name(
    url: &str,
    checksum: &str,
    format: &str,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let Some(url) = absolute_url(url, &["http", "https"]) else { return };
    let file = file_name(&url);
    if let Some(message) = extension_mismatch(&file, format) {
        findings.invalid(&MISLEADING_NAME, path.field("url"), message);
    } else if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        let message =
            "names a loopback host, so the server would try to fetch the image from itself";
        findings.invalid(&LOOPBACK, path.field("url"), message);
    }
    if format != "live-iso" {
        check_checksum_looks(checksum, &file, path.field("checksum"), findings);
    }
}

/// The last part of the URL's path, in lower case.
fn file_name(url: &Url) -> String {
    url.path().rsplit('/').next().unwrap_or_default().to_lowercase()
}

/// How the file's extension disagrees with what Metal3 will do with the file, if it does.
fn extension_mismatch(file: &str, format: &str) -> Option<&'static str> {
    let extension = file.rsplit('.').next().unwrap_or_default();
    match (extension, format) {
        ("gz" | "xz" | "bz2" | "zst" | "zip" | "tar" | "tgz" | "ova", _) => {
            Some("seems to be compressed, and Metal3 does not unpack it")
        }
        ("qcow2" | "vmdk" | "vdi", "raw" | "live-iso") | ("raw", "qcow2" | "live-iso") => {
            Some("has a name that disagrees with its format")
        }
        ("iso", _) if format != "live-iso" => {
            Some("seems to be an ISO, which boots only with the format live-iso")
        }
        _ => None,
    }
}

fn check_checksum_looks(
    checksum: &str,
    image_file: &str,
    field: Path<'_>,
    findings: &mut Findings,
) {
    match Checksum::parse(checksum) {
        Some(Checksum::File(sums)) if is_for_other_image(&sums, image_file) => {
            findings.invalid(&CHECKSUM_SUSPICIOUS, field, "is named after another image");
        }
        Some(Checksum::Digest { .. }) if checksum.contains(|c: char| c.is_ascii_uppercase()) => {
            let message = "should be in lower case, as the server compares it letter by letter";
            findings.invalid(&CHECKSUM_SUSPICIOUS, field, message);
        }
        _ => {}
    }
}

/// Whether the checksum file has a name such as `a.qcow2.sha256`, and the image is not `a.qcow2`.
fn is_for_other_image(sums: &Url, image_file: &str) -> bool {
    let name = file_name(sums);
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let names_image = [".qcow2", ".img", ".raw"].iter().any(|extension| stem.ends_with(extension));
    names_image && stem != image_file
}
