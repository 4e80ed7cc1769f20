//! The Jinja that cloud-init runs over the whole configuration, and the data that it is given.

use super::{Config, Format, certainty};
use crate::apis::stack::Stack;
use crate::checks::first_boot::JINJA_SYNTAX;
use crate::checks::first_boot::encoding::Decoder;
use crate::checks::first_boot::templating::is_instance_data;
use crate::kinds::metal3::data_template;
use crate::policy::{Field, FieldPath, Findings, Json, rules};
use crate::syntax::jinja::{self, Template};

rules! {
    /// Nothing fills in this variable: the provider offers no such key, or Jinja does not see the
    /// text. cloud-init writes CI_MISSING_JINJA_VAR in its place, which is no valid name or label.
    MISSING = warn "bootstrap-variable";
}

/// What cloud-init has at the top level on every data source, and Jinja's own.
const TOP_LEVEL: &[&str] = &[
    "ds",
    "v1",
    "local_hostname",
    "instance_id",
    "region",
    "availability_zone",
    "cloud_name",
    "cloud_id",
    "platform",
    "subplatform",
    "distro",
    "distro_version",
    "distro_release",
    "variant",
    "machine",
    "kernel_release",
    "system_platform",
    "python_version",
    "public_ssh_keys",
    "merged_cfg",
    "merged_system_cfg",
    "sys_info",
    "features",
    "userdata",
    "vendordata",
    "true",
    "false",
    "none",
];

/// The keys of `ds.meta_data`, with underscores, where all of them are known.
fn keys(config: &Config<'_>, stack: &Stack<'_>) -> Option<Vec<String>> {
    let provider = config
        .machines
        .provider
        .trim_end_matches("Template")
        .trim_end_matches("Pool")
        .trim_end_matches("Machine");
    let own = match provider {
        "Metal3" => "uuid name metal3_name metal3_namespace",
        "Tinkerbell" => {
            "hostname iqn plan facility tags public_ipv4 public_ipv6 local_ipv4 operating_system"
        }
        "Azure" => "imds random_seed azure_data",
        "GCP" => "availability_zone instance_data project_data public_keys_data user_data",
        "OpenStack" => {
            "uuid hostname name availability_zone project_id launch_index meta keys devices random_seed admin_pass dedicated_cpus"
        }
        "VSphere" => "hostname network wait_on_network local_ipv4 local_ipv6 hostname_fqdn",
        "Proxmox" => "hostname kubernetes_version provider_id proxmox_node zone",
        "HCloud" => "network_config private_networks region availability_zone",
        "Nutanix" => "hostname uuid",
        _ => return None,
    };
    let mut keys = Vec::from_iter(
        own.split(' ')
            .chain(["instance_id", "local_hostname", "public_keys", "dsmode"])
            .map(str::to_owned),
    );
    if provider == "Metal3" {
        let machine = config.machines.template.as_ref()?.at("spec.template.spec");
        machine.at("metaData").is_null().then_some(())?;
        if let name @ [_, ..] = machine.text("dataTemplate.name").as_bytes() {
            let data = stack.get("Metal3DataTemplate", str::from_utf8(name).ok()?)?;
            keys.extend(
                data_template::metadata_keys(&data).iter().map(|key| key.replace(['-', '.'], "_")),
            );
        }
    }
    Some(keys)
}

/// The sections of a configuration, in the order in which Cluster API writes them out.
const SECTIONS: [&str; 11] = [
    "files",
    "clusterConfiguration",
    "initConfiguration",
    "joinConfiguration",
    "bootCommands",
    "preKubeadmCommands",
    "postKubeadmCommands",
    "ntp",
    "users",
    "diskSetup",
    "mounts",
];

/// Those that the machines get, in their order.
fn texts_with_tags<'a>(config: &Config<'a>) -> Vec<Field<'a>> {
    let is_written = |section: &&str| {
        config.is_control_plane || !["clusterConfiguration", "initConfiguration"].contains(section)
    };
    let sections = SECTIONS.into_iter().filter(is_written).chain(["ignition"]);
    let texts = sections.flat_map(|section| config.spec.get(section).texts());
    texts.filter(|text| jinja::has_tag(text.str())).collect()
}

pub(super) fn check(config: &Config<'_>, stack: &Stack<'_>, findings: &mut Findings) {
    let has_instance_data =
        |text: &str| text.split("{{").skip(1).any(|rest| is_instance_data(rest.trim_start()));
    let texts = texts_with_tags(config);
    if config.format == Format::Ignition {
        for text in texts.iter().filter(|text| has_instance_data(text.str())) {
            findings.invalid(
                &MISSING,
                text,
                "has a variable of cloud-init, which Ignition does not fill in",
            );
        }
    }
    if config.format != Format::CloudConfig || config.machines.imitate_cloud_init() {
        return;
    }
    let mut decoder = Decoder::new();
    for file in config.files().filter(|file| file.get("encoding").is_set()) {
        let decoded = decoder
            .decode(file.text("content").as_bytes(), Some(file.text("encoding")))
            .unwrap_or_default();
        if has_instance_data(&String::from_utf8_lossy(&decoded)) {
            findings.invalid(
                &MISSING,
                &file.get("content"),
                "is encoded, so Jinja does not see its variables",
            );
        }
    }
    if texts.is_empty() {
        return;
    }
    let keys = keys(config, stack);
    let templated = Vec::from_iter(
        config
            .files()
            .filter(|file| file.text("contentFormat") == "Template")
            .map(|file| FieldPath::from(&file)),
    );
    // A block may open in one text and close in another.
    let has_statements = texts.iter().any(|text| text.str().contains("{%"));
    let is_split = has_statements
        && Template::parse(&Vec::from_iter(texts.iter().map(Field::str)).join("\n")).is_ok();
    // Some providers run no Jinja, and Nutanix's runs it only in some releases.
    let provider = &config.machines.provider;
    let runs_jinja = !provider.is_empty() && !provider.starts_with("Nutanix");
    // Whatever lies between the two ends of such a block may be raw text.
    let may_be_raw = is_split && texts.iter().any(|text| Template::parse(text.str()).is_err());
    let mut found = Findings::default();
    for text in texts
        .iter()
        .filter(|text| !templated.iter().any(|file| FieldPath::from(*text).starts_with(file)))
    {
        match Template::parse(text.str()) {
            Ok(template) => template.expressions().for_each(|code| {
                check_expression(code, text, keys.as_deref(), has_statements, &mut found)
            }),
            Err(_) if is_split => {}
            Err(fault) => {
                // Certain: cloud-init `cloudinit/handlers/jinja_template.py` drops all of the user
                // data in `handle_part`.
                found.invalid(&JINJA_SYNTAX, text, format!("must be valid Jinja: {fault}")).hint(
                    "put other braces between {% raw %} and {% endraw %}, or encode the file",
                );
            }
        }
    }
    certainty::deny_only_if(runs_jinja && !may_be_raw, found, findings);
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn check_expression(
    code: &str,
    field: &Field<'_>,
    keys: Option<&[String]>,
    has_statements: bool,
    findings: &mut Findings,
) {
    let mut found = Findings::default();
    let is_command = || FieldPath::from(field).without_indexes().to_string().ends_with("Commands");
    let (first, _) = word(code);
    let has_fallback = code.contains("default")
        || code.contains(" or ")
        || code.contains(" if ")
        || has_statements;
    let after = code.strip_prefix("ds.meta_data").unwrap_or_default();
    let quoted = after
        .strip_prefix('[')
        .and_then(|rest| rest.split(['"', '\'']).nth(1))
        .map(|key| (key, ""));
    let (key, rest) = after.strip_prefix('.').map(word).or(quoted).unwrap_or_default();
    // Inside single quotes, an escaped double quote is still a double quote.
    let has_double_quotes = code.split('\'').step_by(2).any(|outside| outside.contains('"'));
    let subtracted = rest.strip_prefix('-').map_or("", |rest| word(rest).0);
    if has_double_quotes && is_command() {
        // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/commands.go` puts a backslash,
        // which Jinja cannot read, before each in `commandsTemplate`.
        found
            .invalid(
                &JINJA_SYNTAX,
                field,
                "may not have double quotes inside {{ }}, as Cluster API escapes them",
            )
            .hint("use single quotes");
    } else if subtracted.starts_with(char::is_alphabetic) && subtracted != "ds" {
        // Certain: cloud-init `cloudinit/handlers/jinja_template.py` drops all of the user data in
        // `render_jinja_payload`, if Jinja gets as far as the subtraction.
        found
            .invalid(
                &JINJA_SYNTAX,
                field,
                "has a key with a hyphen, which Jinja takes for a subtraction",
            )
            .hint("write it with an underscore")
            .certain_if(!has_statements && !code.contains(" if "));
    } else if let Some(keys) = keys.filter(|keys| {
        !key.is_empty()
            && !rest.starts_with('(')
            && !has_fallback
            && !keys.contains(&key.replace(['-', '.'], "_"))
    }) {
        found
            .invalid(
                &MISSING,
                field,
                "uses a key of ds.meta_data that these machines are not given",
            )
            .hint(format!("they have {}", keys.join(", ")));
    } else if first.starts_with(char::is_alphabetic)
        && !TOP_LEVEL.contains(&first)
        && !has_fallback
        && !code.contains('(')
    {
        found
            .invalid(&MISSING, field, "has a variable that cloud-init does not know")
            .hint("put another tool's braces between {% raw %} and {% endraw %}");
    }
    found.into_vec().into_iter().for_each(|finding| findings.push(finding));
}
