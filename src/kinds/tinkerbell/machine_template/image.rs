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
    /// The version then comes from the cluster, where it is usually Ubuntu's.
    VERSION_INHERITED = warn "image-version-inherited";
}

pub(super) const FIELDS: [&str; 4] =
    ["imageLookupFormat", "imageLookupBaseRegistry", "imageLookupOSDistro", "imageLookupOSVersion"];
/// What the provider puts in a cluster that has no values of its own.
pub(super) const STOCK: [&str; 4] = [
    "{{.BaseRegistry}}/{{.OSDistro}}-{{.OSVersion}}:{{.KubernetesVersion}}.gz",
    "ghcr.io/tinkerbell/cluster-api-provider-tinkerbell",
    "ubuntu",
    "20.04",
];
const DATA: [&str; 4] = ["KubernetesVersion", "BaseRegistry", "OSDistro", "OSVersion"];
const FORMAT: Path<'static> = MACHINE.field("imageLookupFormat");

impl Machine {
    /// In the order of [`FIELDS`].
    pub(super) fn image_fields(&self) -> [&str; 4] {
        [
            &self.image_lookup_format,
            &self.image_lookup_base_registry,
            &self.image_lookup_os_distro,
            &self.image_lookup_os_version,
        ]
    }

    /// The image's URL, with `fallback` for each field that the template leaves empty.
    pub(super) fn image_url(
        &self,
        fallback: [&str; 4],
        kubernetes_version: &str,
    ) -> Option<String> {
        let mut fields = self.image_fields();
        for (field, fallback) in
            fields.iter_mut().zip(fallback).filter(|(field, _)| field.is_empty())
        {
            *field = fallback;
        }
        let [format, registry, distro, version] = fields;
        let data = json!({
            "BaseRegistry": registry,
            "OSDistro": distro.to_lowercase(),
            "OSVersion": version.replace('.', ""),
            "KubernetesVersion": kubernetes_version,
        });
        Some(
            go_template::evaluate(&go_template::parse(format).ok()?, &data, |_, _| None).ok()?.text,
        )
    }
}

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    if machine.image_fields().iter().all(|field| field.is_empty()) {
        return;
    }
    let is_used = machine.template_override.is_empty();
    let named = check_format(&machine.image_lookup_format, is_used, findings);
    for ((field, value), datum) in FIELDS.into_iter().zip(machine.image_fields()).zip(DATA) {
        let is_named =
            field == "imageLookupFormat" || named.as_ref().is_none_or(|n| n.contains(&datum));
        let message = match (is_used, is_named) {
            (true, true) => continue,
            _ if value.is_empty() => continue,
            (false, _) => "has no effect beside templateOverride",
            (true, false) => "has no effect, as imageLookupFormat does not use it",
        };
        findings.invalid(&UNUSED, MACHINE.field(field), message);
    }
    if !is_used {
        return;
    }
    let [format, _, distro, version] = machine.image_fields();
    let needs_version = named.is_none_or(|named| named.contains(&"OSVersion"));
    if needs_version && version.is_empty() && !matches!(&*distro.to_lowercase(), "" | "ubuntu") {
        let field = MACHINE.field("imageLookupOSVersion");
        findings.required(
            &VERSION_INHERITED,
            field,
            "should be set for a distro other than ubuntu",
        );
    }
    if let Some(url) = machine.image_url(STOCK, "v1.34.0") {
        let is_compressed = [".gz", ".xz", ".bzip2", ".zs"].iter().any(|end| url.ends_with(end));
        if !is_compressed
            || url.starts_with('/')
            || url.contains("://")
            || url.contains(char::is_whitespace)
        {
            let given = FIELDS.into_iter().zip(machine.image_fields()).find(|(_, v)| !v.is_empty());
            let field =
                given.filter(|_| format.is_empty()).map_or(FORMAT, |(f, _)| MACHINE.field(f));
            let message =
                "should give an OCI reference, without a scheme, ending in .gz, .xz, .bzip2 or .zs";
            findings.invalid(&REFERENCE, field, message).showing(&url);
        }
    }
}

/// Returns which of the data the format names, if that is known.
fn check_format(format: &str, is_used: bool, findings: &mut Findings) -> Option<Vec<&'static str>> {
    // Certain: cluster-api-provider-tinkerbell `controller/machine/template.go` parses the format with
    // no functions, and runs it on these four fields, in `imageURL`.
    let template = expansion::parse(format, &FORMAT_SYNTAX, FORMAT, is_used, findings)?;
    for (_, used) in go_template::uses(&template) {
        match used {
            Use::Function { name, .. } if !BUILTINS.contains(&name) => {
                let message = "may call only Go's built-in functions";
                findings.invalid(&FORMAT_SYNTAX, FORMAT, message).showing(name).certain_if(is_used);
            }
            Use::Data { fields: [name, ..], always, .. } if !DATA.contains(name) => {
                let message = format!("may use only .{}", DATA.join(", ."));
                findings
                    .invalid(&FORMAT_FIELD, FORMAT, message)
                    .showing(name)
                    .certain_if(is_used && always);
            }
            _ => {}
        }
    }
    (!format.is_empty()).then(|| DATA.into_iter().filter(|name| format.contains(name)).collect())
}
