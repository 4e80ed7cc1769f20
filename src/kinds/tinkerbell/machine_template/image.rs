//! The `imageLookup` fields, from which the built-in workflow gets the image's URL.

use serde_json::json;

use super::MACHINE;
use super::spec::Machine;
use crate::kinds::tinkerbell::expansion;
use crate::policy::{Findings, Path, rules};
use crate::syntax::go_template::{self, BUILTINS, Use};

rules! {
    /// The format is a Go template with no functions but Go's own. If it does not parse, no
    /// machine gets a workflow. It is unused, and only a warning, where the template, its cluster or
    /// its Hardware overrides the workflow.
    FORMAT_SYNTAX = deny "image-format-syntax";
    /// The format can use only .BaseRegistry, .OSDistro, .OSVersion and .KubernetesVersion. A
    /// field that is not always reached is a warning.
    FORMAT_FIELD = deny "image-format-field";
    /// The built-in workflow pulls the image as an OCI reference, and chooses how to decompress it
    /// by its ending: .gz, .xz, .bzip2 or .zs.
    REFERENCE = warn "image-reference";
    /// Only the built-in workflow uses the image fields, and only those that the format names.
    UNUSED = warn "image-field-unused";
    /// A template that names a distro but no version takes its cluster's version, which is usually
    /// one of Ubuntu.
    VERSION_INHERITED = warn "image-version-inherited";
}

const DATA: [&str; 4] = ["KubernetesVersion", "BaseRegistry", "OSDistro", "OSVersion"];
const COMPRESSED_ENDINGS: [&str; 4] = [".gz", ".xz", ".bzip2", ".zs"];
const SAMPLE_KUBERNETES_VERSION: &str = "v1.34.0";
const FORMAT: Path<'static> = MACHINE.field("imageLookupFormat");

/// The four fields of a template or a cluster. One that is not given is empty.
#[derive(Clone, Copy)]
pub(super) struct ImageLookup<'a> {
    format: &'a str,
    registry: &'a str,
    distro: &'a str,
    version: &'a str,
}

/// What the provider puts in a cluster that has no values of its own.
pub(super) const STOCK: ImageLookup<'static> = ImageLookup {
    format: "{{.BaseRegistry}}/{{.OSDistro}}-{{.OSVersion}}:{{.KubernetesVersion}}.gz",
    registry: "ghcr.io/tinkerbell/cluster-api-provider-tinkerbell",
    distro: "ubuntu",
    version: "20.04",
};

pub(super) struct LookupField<'a> {
    pub name: &'static str,
    pub value: &'a str,
    /// The name by which the format uses it. The format itself has none.
    name_in_format: Option<&'static str>,
}

impl<'a> ImageLookup<'a> {
    pub(super) fn of(machine: &'a Machine) -> Self {
        Self {
            format: &machine.image_lookup_format,
            registry: &machine.image_lookup_base_registry,
            distro: &machine.image_lookup_os_distro,
            version: &machine.image_lookup_os_version,
        }
    }

    /// The fields that are not empty, with the format first.
    pub(super) fn given_fields(self) -> impl Iterator<Item = LookupField<'a>> {
        let field = |name, value, name_in_format| LookupField { name, value, name_in_format };
        let all = [
            field("imageLookupFormat", self.format, None),
            field("imageLookupBaseRegistry", self.registry, Some("BaseRegistry")),
            field("imageLookupOSDistro", self.distro, Some("OSDistro")),
            field("imageLookupOSVersion", self.version, Some("OSVersion")),
        ];
        all.into_iter().filter(|field| !field.value.is_empty())
    }

    /// Takes each field that is empty from `fallback`.
    pub(super) fn or(self, fallback: Self) -> Self {
        Self {
            format: or_if_empty(self.format, fallback.format),
            registry: or_if_empty(self.registry, fallback.registry),
            distro: or_if_empty(self.distro, fallback.distro),
            version: or_if_empty(self.version, fallback.version),
        }
    }

    /// The image's URL, or `None` if the format cannot be evaluated.
    pub(super) fn url(self, kubernetes_version: &str) -> Option<String> {
        let data = json!({
            "BaseRegistry": self.registry,
            "OSDistro": self.distro.to_lowercase(),
            "OSVersion": self.version.replace('.', ""),
            "KubernetesVersion": kubernetes_version,
        });
        let format = go_template::parse(self.format).ok()?;
        Some(go_template::evaluate(&format, &data, |_, _| None).ok()?.text)
    }
}

fn or_if_empty<'a>(value: &'a str, fallback: &'a str) -> &'a str {
    if value.is_empty() { fallback } else { value }
}

/// A TinkerbellCluster's fields. Its CRD fills a registry or a distro only if it is absent, whereas
/// its webhook also fills a format or a version that is empty.
pub(super) struct ClusterImage {
    pub format: String,
    pub registry: Option<String>,
    pub distro: Option<String>,
    pub version: String,
}

impl ClusterImage {
    pub(super) fn as_written(&self) -> ImageLookup<'_> {
        ImageLookup {
            format: &self.format,
            registry: self.registry.as_deref().unwrap_or_default(),
            distro: self.distro.as_deref().unwrap_or_default(),
            version: &self.version,
        }
    }

    /// The fields once the provider has defaulted them.
    pub(super) fn defaulted(&self) -> ImageLookup<'_> {
        let distro = self.distro.as_deref().unwrap_or(STOCK.distro);
        let stock_version =
            if distro.eq_ignore_ascii_case(STOCK.distro) { STOCK.version } else { "" };
        ImageLookup {
            format: or_if_empty(&self.format, STOCK.format),
            registry: self.registry.as_deref().unwrap_or(STOCK.registry),
            distro,
            version: or_if_empty(&self.version, stock_version),
        }
    }
}

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    let image = ImageLookup::of(machine);
    if image.given_fields().next().is_none() {
        return;
    }
    if !machine.template_override.is_empty() {
        return check_overridden(image, findings);
    }
    let is_format_known = check_format(image.format, findings) && !image.format.is_empty();
    let may_be_used = |name: &str| !is_format_known || image.format.contains(name);
    for field in image.given_fields() {
        if !field.name_in_format.is_none_or(may_be_used) {
            let message = "has no effect, as imageLookupFormat does not use it";
            findings.invalid(&UNUSED, MACHINE.field(field.name), message);
        }
    }
    let has_own_distro =
        !image.distro.is_empty() && !image.distro.eq_ignore_ascii_case(STOCK.distro);
    if has_own_distro && image.version.is_empty() && may_be_used("OSVersion") {
        let message = "should be set for a distro other than ubuntu";
        findings.required(&VERSION_INHERITED, MACHINE.field("imageLookupOSVersion"), message);
    }
    check_url(image, findings);
}

/// Judges the fields of a template that has a workflow of its own, and so never reads them.
fn check_overridden(image: ImageLookup<'_>, findings: &mut Findings) {
    for finding in findings.added_by(|findings| _ = check_format(image.format, findings)) {
        finding.doubtful();
    }
    for field in image.given_fields() {
        findings.invalid(
            &UNUSED,
            MACHINE.field(field.name),
            "has no effect beside templateOverride",
        );
    }
}

fn check_url(image: ImageLookup<'_>, findings: &mut Findings) {
    let Some(url) = image.or(STOCK).url(SAMPLE_KUBERNETES_VERSION) else { return };
    let is_compressed = COMPRESSED_ENDINGS.iter().any(|ending| url.ends_with(ending));
    let is_reference =
        !url.starts_with('/') && !url.contains("://") && !url.contains(char::is_whitespace);
    if !is_compressed || !is_reference {
        let first_given = image.given_fields().next().map_or(FORMAT, |it| MACHINE.field(it.name));
        let message =
            "should give an OCI reference, without a scheme, ending in .gz, .xz, .bzip2 or .zs";
        findings.invalid(&REFERENCE, first_given, message).showing(&url);
    }
}

/// Returns whether the format could be parsed.
fn check_format(format: &str, findings: &mut Findings) -> bool {
    // Certain: cluster-api-provider-tinkerbell `controller/machine/template.go` parses the format with
    // no functions, and runs it on these four fields, in `imageURL`.
    let Some(template) = expansion::parse(format, &FORMAT_SYNTAX, FORMAT, findings) else {
        return false;
    };
    for (_, used) in go_template::uses(&template) {
        match used {
            Use::Function { name, .. } if !BUILTINS.contains(&name) => {
                let message = "may call only Go's built-in functions";
                findings.invalid(&FORMAT_SYNTAX, FORMAT, message).showing(name);
            }
            Use::Data { fields: [name, ..], always, .. } if !DATA.contains(name) => {
                let message = format!("may use only .{}", DATA.join(", ."));
                findings.invalid(&FORMAT_FIELD, FORMAT, message).showing(name).certain_if(always);
            }
            _ => {}
        }
    }
    true
}
