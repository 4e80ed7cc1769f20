//! The extra arguments of one program, which kubeadm passes on unchecked.

use super::releases::{self, NEWEST};
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Cause, Field, Findings, rules};

rules! {
    /// The program exits on a flag that its release does not have. A name that no release is known
    /// to have is only a warning, since forks and newer releases add flags.
    FLAG = deny "kubernetes-flag";
    /// The program exits on this value, or on this pair of flags. What only weakens it is a warning.
    VALUE = deny "kubernetes-flag-value";
    /// The program exits on a feature gate that its release does not have, or has locked to the
    /// other value. kubeadm's own gates and those of the other programs are separate lists.
    GATE = deny "kubernetes-feature-gate";
}

const PROGRAMS: [&str; 4] = ["kubelet", "apiserver", "controller-manager", "scheduler"];
/// No command line has more, and each is looked up among the near misses.
const MOST: usize = 256;

pub(crate) struct Argument<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub field: Field<'a>,
}

pub(crate) struct Arguments<'a> {
    pub field: Field<'a>,
    pub all: Vec<Argument<'a>>,
}

impl<'a> Arguments<'a> {
    /// From the map of v1beta1, or the list of v1beta2.
    pub(crate) fn of(field: &Field<'a>) -> Self {
        let named =
            field.members().map(|(name, field)| Argument { name, value: field.str(), field });
        let listed = field.items().map(|field| Argument {
            name: field.text("name"),
            value: field.text("value"),
            field,
        });
        Self { all: named.chain(listed).take(MOST).collect(), field: field.clone() }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Argument<'a>> {
        self.all.iter().rfind(|argument| argument.name == name)
    }

    /// One whose value is known.
    pub(super) fn literal(&self, name: &str) -> Option<&Argument<'a>> {
        self.get(name)
            .filter(|argument| !argument.value.is_empty() && !has_placeholder(argument.value))
    }

    pub(crate) fn value(&self, name: &str) -> &'a str {
        self.get(name).map_or("", |argument| argument.value)
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        self.all.iter().any(|argument| has_placeholder(argument.value))
    }

    /// What holds for every program. `program` names its list in the table of releases.
    pub(super) fn check(&self, program: &str, minor: Option<u64>, findings: &mut Findings) {
        for argument in self.all.iter().filter(|argument| !has_placeholder(argument.name)) {
            check_name(argument, program, minor, findings);
        }
        if program == "etcd" {
            return;
        }
        for argument in self.all.iter().filter(|argument| argument.name == "feature-gates") {
            argument
                .items()
                .for_each(|setting| check_gate(setting, &argument.field, minor, findings));
        }
        self.check_cloud_provider(program, minor, findings);
        self.check_tls(program, findings);
    }

    fn check_cloud_provider(&self, program: &str, minor: Option<u64>, findings: &mut Findings) {
        let Some(argument) = self.literal("cloud-provider").filter(|_| program != "apiserver")
        else {
            return;
        };
        let gone = match argument.value {
            "external" => return,
            "openstack" => 26,
            "aws" => 27,
            "azure" | "vsphere"
                if !self.value("feature-gates").contains("DisableCloudProviders=false") =>
            {
                29
            }
            "azure" | "vsphere" => 30,
            "gce" => 31,
            _ => 0,
        };
        if minor.unwrap_or_default() >= gone {
            findings
                .invalid(
                    &VALUE,
                    &argument.field,
                    "must be external, as this release has no such provider built in",
                )
                .showing(argument.value)
                .deny_only_if(gone > 0);
        }
    }

    fn check_tls(&self, program: &str, findings: &mut Findings) {
        if let Some(version) = self.literal("tls-min-version") {
            findings.one_of(
                &VALUE,
                &version.field,
                version.value,
                &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"],
            );
        }
        let Some(suites) = self.literal("tls-cipher-suites") else { return };
        let suits_http2 =
            |suite: &str| suite.starts_with("TLS_ECDHE_") && suite.ends_with("_AES_128_GCM_SHA256");
        if let Some(foreign) =
            suites.items().find(|suite| !suite.starts_with("TLS_") || suite.starts_with("TLS_DHE_"))
        {
            findings
                .invalid(&VALUE, &suites.field, "must list suites that Go has, by their IANA names")
                .showing(foreign);
        } else if program != "kubelet"
            && self.value("tls-min-version") != "VersionTLS13"
            && !suites.items().any(suits_http2)
        {
            findings.invalid(
                &VALUE,
                &suites.field,
                "must include TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, which HTTP/2 requires",
            );
        }
    }
}

impl<'a> Argument<'a> {
    /// The items of a comma-separated value that are known.
    pub(super) fn items(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_computed = self.value.contains("{%");
        self.value
            .split(',')
            .map(str::trim)
            .filter(move |item| {
                !item.is_empty() && !is_computed && !has_placeholder(item) && !item.contains("}}")
            })
            .take(MOST)
    }
}

fn check_name(argument: &Argument<'_>, program: &str, minor: Option<u64>, findings: &mut Findings) {
    let (name, field) = (argument.name.replace('_', "-"), &argument.field);
    if name.starts_with('-') || name.contains(['=', ' ']) {
        findings.invalid(
            &FLAG,
            field,
            "must be the flag's name alone, as kubeadm adds the dashes and the =",
        );
    } else if let Some(life) = releases::find(program, &name) {
        if let Some(absence) = life.absence(minor) {
            findings.forbidden(&FLAG, field, format!("is a flag that {absence}")).showing(&name);
        }
    } else if let Some(meant) = releases::meant(program, &name) {
        let is_certain = name.contains(char::is_uppercase);
        findings
            .add(Cause::NotSupported, &FLAG, field, format!("is no flag of the {program}"))
            .hint(format!("did you mean {meant}?"))
            .deny_only_if(is_certain);
    } else if program != "etcd" && minor.is_none_or(|minor| minor <= NEWEST)
        || name.contains(char::is_uppercase)
    {
        let finding = findings.add(
            Cause::NotSupported,
            &FLAG,
            field,
            format!("is no known flag of the {program}"),
        );
        finding.deny_only_if(name.contains(char::is_uppercase));
        if let Some(owner) = PROGRAMS.iter().find(|other| releases::find(other, &name).is_some()) {
            finding.hint(format!("it is one of the {owner}"));
        }
    }
}

fn check_gate(setting: &str, field: &Field<'_>, minor: Option<u64>, findings: &mut Findings) {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    let name = name.trim().trim_start_matches("kube:");
    let value = match value.trim() {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => true,
        "false" | "False" | "FALSE" | "f" | "F" | "0" => false,
        _ => {
            findings
                .invalid(&GATE, field, "must give each gate as NAME=true or NAME=false")
                .showing(setting);
            return;
        }
    };
    let (message, is_certain) = match (releases::find("gate", name), releases::meant("gate", name))
    {
        (Some(life), _) => match (life.absence(minor), life.locked_to(minor)) {
            (Some(absence), _) => (format!("is a gate that {absence}"), true),
            (None, Some(locked)) if locked != value => {
                (format!("is locked to {locked} in this release"), true)
            }
            _ => return,
        },
        _ if releases::find("kubeadm-gate", name).is_some() => (
            "is kubeadm's own gate, and belongs under clusterConfiguration.featureGates".to_owned(),
            true,
        ),
        (None, Some(meant)) => (format!("is no known gate; did you mean {meant}?"), false),
        (None, None) if minor.is_some_and(|minor| minor <= NEWEST) => {
            ("is no known gate".to_owned(), false)
        }
        (None, None) => return,
    };
    findings.invalid(&GATE, field, message).showing(name).deny_only_if(is_certain);
}
