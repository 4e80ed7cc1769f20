//! The extra arguments of one program, which kubeadm passes on unchecked.

use super::releases::{self, NEWEST};
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, Findings, rules};

rules! {
    /// The program exits on a flag that its release has dropped. A name that it is not known to
    /// have yet is only a warning, since forks and patch releases add flags.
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
    /// Whether systemd removes the value's quotes before the program sees it.
    loses_quotes: bool,
}

pub(crate) struct Arguments<'a> {
    pub field: Field<'a>,
    pub all: Vec<Argument<'a>>,
}

impl<'a> Arguments<'a> {
    /// From the map of v1beta1, or the list of v1beta2.
    pub(crate) fn of(field: &Field<'a>) -> Self {
        let argument = |name, value, field| Argument { name, value, field, loses_quotes: false };
        let named = field.members().map(|(name, field)| argument(name, field.str(), field));
        let listed = field.items().map(|it| argument(it.text("name"), it.text("value"), it));
        Self { all: named.chain(listed).take(MOST).collect(), field: field.clone() }
    }

    /// As the kubelet gets them. kubeadm joins them into one line, which systemd splits and
    /// unquotes, so a value may be in quotes or be followed by further flags.
    pub(super) fn of_kubelet(field: &Field<'a>) -> Self {
        let mut arguments = Self::of(field);
        for argument in &mut arguments.all {
            let own = argument.value.split(" -").next().unwrap_or_default().trim();
            let unquoted = |quote: char| own.strip_prefix(quote)?.strip_suffix(quote);
            argument.value = unquoted('"').or(unquoted('\'')).unwrap_or(own);
            argument.loses_quotes = true;
        }
        arguments
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Argument<'a>> {
        self.all.iter().rfind(|argument| argument.name == name)
    }

    /// One whose value is known.
    pub(super) fn literal(&self, name: &str) -> Option<&Argument<'a>> {
        self.get(name).filter(|it| !it.value.is_empty() && it.is_known(it.value))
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
        if let Some(gates) = self.get("feature-gates") {
            let is_emulated = self.get("emulated-version").is_some();
            for setting in gates.items() {
                check_gate(setting, &gates.field, Release { minor, is_emulated }, findings);
            }
        }
        self.check_cloud_provider(program, minor, findings);
        self.check_tls(program, findings);
    }

    fn check_cloud_provider(&self, program: &str, minor: Option<u64>, findings: &mut Findings) {
        let Some(argument) = self.literal("cloud-provider").filter(|_| program != "apiserver")
        else {
            return;
        };
        let is_switched_off = !self.value("feature-gates").contains("DisableCloudProviders");
        let (gone, is_certain) = match argument.value {
            "external" => return,
            "openstack" => (26, true),
            "aws" => (27, true),
            // In v1.29 a gate brings these back, and a kubelet may get its gates from a file.
            "azure" | "vsphere" if is_switched_off => {
                (29, program != "kubelet" || minor >= Some(30))
            }
            "azure" | "vsphere" => (30, true),
            "gce" => (31, true),
            _ => (0, false),
        };
        if minor.unwrap_or_default() >= gone {
            let message = "must be external, as this release has no such provider built in";
            // Certain: cloud-provider `plugins.go` gives the error with which both programs exit in
            // `ErrorForDisabledProvider`.
            findings
                .invalid(&VALUE, &argument.field, message)
                .showing(argument.value)
                .certain_if(is_certain);
        }
    }

    fn check_tls(&self, program: &str, findings: &mut Findings) {
        // Certain: component-base `cli/flag/ciphersuites_flag.go` refuses other names in
        // `TLSVersion` and `TLSCipherSuites`.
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
        // The list is read as CSV, in which a name may be in quotes.
        let names = || suites.items().map(|suite| suite.trim_matches('"'));
        if let Some(foreign) =
            names().find(|suite| !suite.starts_with("TLS_") || suite.starts_with("TLS_DHE_"))
        {
            findings
                .invalid(&VALUE, &suites.field, "must list suites that Go has, by their IANA names")
                .showing(foreign);
        } else if program != "kubelet" && self.needs_http2_suite() && !names().any(suits_http2) {
            // Certain: apiserver `pkg/server/secure_serving.go` gives up in `Serve` if HTTP/2
            // cannot be set up.
            findings.invalid(
                &VALUE,
                &suites.field,
                "must include TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, which HTTP/2 requires",
            );
        }
    }

    fn needs_http2_suite(&self) -> bool {
        let version = self.value("tls-min-version");
        version != "VersionTLS13"
            && !has_placeholder(version)
            && self.get("disable-http2-serving").is_none_or(|flag| flag.value == "false")
    }
}

impl<'a> Argument<'a> {
    /// Whether the program gets this part of the value as it is written.
    pub(super) fn is_known(&self, part: &str) -> bool {
        let is_unquoted = self.loses_quotes && part.contains(['"', '\'', '\\']);
        !is_unquoted && !has_placeholder(part) && !self.value.contains("{%")
    }

    /// The value as it is in the manifest.
    pub(super) fn written(&self) -> &'a str {
        self.field.value.as_str().unwrap_or(self.field.text("value"))
    }

    /// The items of a comma-separated value. A comma inside a variable's braces separates nothing.
    pub(super) fn all_items(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut depth = 0_usize;
        let separates = move |c: char| {
            match c {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            c == ',' && depth == 0
        };
        self.value.split(separates).map(str::trim).filter(|item| !item.is_empty()).take(MOST)
    }

    /// The items that are known.
    pub(super) fn items(&self) -> impl Iterator<Item = &'a str> {
        self.all_items().filter(|item| self.is_known(item))
    }
}

fn check_name(argument: &Argument<'_>, program: &str, minor: Option<u64>, findings: &mut Findings) {
    let (name, field) = (argument.name.replace('_', "-"), &argument.field);
    // Certain: kubernetes `cmd/kubelet/app/server.go` exits in `NewKubeletCommand` on a flag that
    // it cannot parse or does not have, as the other programs do. No flag has a capital letter.
    if name.starts_with('-') || name.contains(['=', ' ']) {
        // Joined to its value, `a=b` may make a sound flag, and for the kubelet `a --b` makes two.
        let may_parse = !name.starts_with('-') && (name.contains('=') || program == "kubelet");
        let message = "must be the flag's name alone, as kubeadm adds the dashes and the =";
        findings.invalid(&FLAG, field, message).certain_if(!may_parse);
    } else if let Some(life) = releases::find(program, &name) {
        if let Some(absence) = life.absence(minor) {
            findings
                .forbidden(&FLAG, field, format!("is the flag {name}, which {absence}"))
                .certain_if(life.is_gone(minor));
        }
    } else if let Some(meant) = releases::meant(program, &name) {
        let is_certain = name.contains(char::is_uppercase);
        findings
            .not_supported(&FLAG, field, format!("is no flag of the {program}"))
            .hint(format!("did you mean {meant}?"))
            .certain_if(is_certain);
    } else if program != "etcd" && minor.is_none_or(|minor| minor <= NEWEST)
        || name.contains(char::is_uppercase)
    {
        let finding =
            findings.not_supported(&FLAG, field, format!("is no known flag of the {program}"));
        finding.certain_if(name.contains(char::is_uppercase));
        if let Some(owner) = PROGRAMS.iter().find(|other| releases::find(other, &name).is_some()) {
            finding.hint(format!("it is one of the {owner}"));
        }
    }
}

#[derive(Clone, Copy)]
struct Release {
    minor: Option<u64>,
    /// Whether the program is told to act as an older release, in which a gate may not be locked.
    is_emulated: bool,
}

// Certain: component-base `featuregate/feature_gate.go` refuses a malformed setting in
// `SetWithLogger`, and an unknown or locked gate in `unsafeSetFromMap`.
fn check_gate(setting: &str, field: &Field<'_>, release: Release, findings: &mut Findings) {
    let Release { minor, is_emulated } = release;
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
            (Some(absence), _) => (format!("is a gate that {absence}"), life.is_gone(minor)),
            (None, Some(locked)) if locked != value => {
                (format!("is locked to {locked} in this release"), !is_emulated)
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
    findings.invalid(&GATE, field, message).showing(name).certain_if(is_certain);
}
