//! The machine that a deployment makes, as far as it can be judged without its cloud.

use std::collections::BTreeMap;

use serde_json::Value;

use super::spec::Machine;
use crate::policy::{Findings, Path, Rule, rules};
use crate::syntax::spelling::closest;
use crate::syntax::ssh_key;

rules! {
    /// machine-controller makes a machine from `providerSpec.value`, and refuses one that is
    /// missing or has a key that it does not know.
    PROVIDER_SPEC = deny "machine-deployment-provider-spec";
    /// machine-controller refuses a cloud provider that it does not know. A name that is new to
    /// nodegate is only a warning, since a newer release may know it.
    PROVIDER = deny "machine-deployment-provider";
    /// machine-controller refuses an operating system that it does not know. A name that is new to
    /// nodegate is only a warning, since a newer release may know it.
    OPERATING_SYSTEM = deny "machine-deployment-os";
    /// machine-controller must be told which kubelet to install. Text that is no version is only a
    /// warning, since not every release refuses it.
    KUBELET = deny "machine-deployment-kubelet";
    /// machine-controller refuses an SSH key that is not a line of authorized_keys, in plain text.
    SSH_KEY = deny "machine-deployment-ssh-key";
    /// Kubernetes has dropped dynamic kubelet configuration, and recent releases of
    /// machine-controller refuse a machine that asks for it.
    CONFIG_SOURCE = warn "machine-deployment-config-source";
}

const MACHINE: Path<'static> = Path::root("spec.template.spec");
const VALUE: Path<'static> = Path::root("spec.template.spec.providerSpec.value");

const KEYS: &[&str] = &[
    "caPublicKey",
    "cloudProvider",
    "cloudProviderSpec",
    "network",
    "operatingSystem",
    "operatingSystemSpec",
    "overwriteCloudConfig",
    "sshPublicKeys",
];

/// Those of any release from v1.45 to v1.66.
const PROVIDERS: &[&str] = &[
    "alibaba",
    "anexia",
    "aws",
    "azure",
    "baremetal",
    "digitalocean",
    "edge",
    "equinixmetal",
    "external",
    "fake",
    "gce",
    "hetzner",
    "kubevirt",
    "linode",
    "nutanix",
    "opennebula",
    "openstack",
    "packet",
    "scaleway",
    "vmware-cloud-director",
    "vsphere",
    "vultr",
];
const SYSTEMS: &[&str] = &["amzn2", "centos", "flatcar", "rhel", "rockylinux", "sles", "ubuntu"];

/// A member of `providerSpec.value`, with its key as it is written.
#[derive(Clone, Copy)]
struct Member<'a> {
    key: &'a str,
    value: &'a Value,
}

impl<'a> Member<'a> {
    /// Go's decoder ignores case, and takes the last of several keys that match.
    fn find(settings: &'a BTreeMap<String, Value>, key: &'a str) -> Self {
        match settings.iter().rfind(|(written, _)| written.eq_ignore_ascii_case(key)) {
            Some((key, value)) => Self { key, value },
            None => Self { key, value: &Value::Null },
        }
    }
}

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    check_kubelet(&machine.versions.kubelet, findings);
    if !machine.config_source.is_null() {
        let message = "is refused by recent releases of machine-controller";
        findings.forbidden(&CONFIG_SOURCE, MACHINE.field("configSource"), message);
    }
    let Some(settings) = &machine.provider_spec.value else {
        findings.required(&PROVIDER_SPEC, VALUE, "must name a cloud provider and a system");
        return;
    };
    for key in settings.keys().filter(|key| !KEYS.iter().any(|k| k.eq_ignore_ascii_case(key))) {
        let finding = findings.forbidden(&PROVIDER_SPEC, VALUE.key(key), "is not a known key");
        match closest(key, KEYS) {
            Some(meant) => finding.hint(format!("did you mean {meant}?")),
            None => finding.hint("a cloud's own settings go under cloudProviderSpec"),
        };
    }
    check_name(&PROVIDER, Member::find(settings, "cloudProvider"), PROVIDERS, findings);
    check_name(&OPERATING_SYSTEM, Member::find(settings, "operatingSystem"), SYSTEMS, findings);
    check_ssh_keys(Member::find(settings, "sshPublicKeys"), findings);
}

fn check_name(rule: &'static Rule, member: Member<'_>, known: &[&str], findings: &mut Findings) {
    let field = VALUE.key(member.key);
    let name = member.value.as_str().unwrap_or_default();
    if name.is_empty() {
        findings.required(rule, field, format!("must be a name such as {}", known.join(", ")));
    } else if !known.contains(&name) {
        let miscased = known.iter().copied().find(|known| known.eq_ignore_ascii_case(name));
        let message = "is not known to machine-controller v1.45 to v1.66";
        let finding = findings.not_supported(rule, field, message);
        finding.showing(name).certain_if(miscased.is_some());
        if let Some(meant) = miscased.or_else(|| closest(name, known)) {
            finding.hint(format!("did you mean {meant}?"));
        }
    }
}

fn check_kubelet(version: &str, findings: &mut Findings) {
    let field = MACHINE.field("versions.kubelet");
    let message = "must be a version such as 1.33.2";
    let numbers = version.strip_prefix('v').unwrap_or(version).split(['-', '+']).next();
    let mut numbers = numbers.unwrap_or_default().splitn(3, '.');
    if version.is_empty() {
        findings.required(&KUBELET, field, message);
    } else if !numbers.all(|number| number.parse::<u64>().is_ok()) {
        findings.invalid(&KUBELET, field, message).showing(version).doubtful();
    }
}

fn check_ssh_keys(Member { key, value }: Member<'_>, findings: &mut Findings) {
    let field = VALUE.key(key);
    if !value.is_array() && !value.is_null() {
        findings.invalid(&SSH_KEY, field, "must be a list");
    }
    for (field, entry) in field.items(value.as_array().map_or(&[], Vec::as_slice)) {
        let text = entry.as_str().unwrap_or_default();
        // Go's parser skips lines until it finds a key.
        if !ssh_key::entries(text).any(ssh_key::is_authorized_key) {
            let message = "must be a public key as in authorized_keys, not encoded again";
            findings.invalid(&SSH_KEY, field, message).certain_if(!has_mislabelled_key(text));
        }
    }
}

/// Whether a sound key stands behind the name of another type. Older releases of Go's parser
/// accept that, since they take the type from the key's data.
fn has_mislabelled_key(text: &str) -> bool {
    const TYPES: [&str; 5] = [
        "ssh-rsa",
        "ssh-ed25519",
        "ecdsa-sha2-nistp256",
        "ecdsa-sha2-nistp384",
        "ecdsa-sha2-nistp521",
    ];
    let is_key = |data| TYPES.iter().any(|it| ssh_key::is_authorized_key(&format!("{it} {data}")));
    ssh_key::entries(text).filter_map(|line| line.split_ascii_whitespace().nth(1)).any(is_key)
}
