//! Feature gates: those in a program's `feature-gates` flag, and kubeadm's own.

use super::flags::CommandLine;
use super::releases::{self, Names};
use crate::model::Text;
use crate::model::bootstrap::kubeadm::Gate;
use crate::policy::{Findings, rules};

rules! {
    /// The program exits on a feature gate that its release does not have, or has locked to the
    /// other value. kubeadm's own gates and those of the other programs are separate lists.
    GATE = deny "kubernetes-feature-gate";
}

// Certain: component-base `featuregate/feature_gate.go` refuses a malformed setting in
// `SetWithLogger`, and an unknown or locked gate in `unsafeSetFromMap`.
pub(super) fn check(line: &CommandLine<'_>, findings: &mut Findings) {
    let Some(flag) = line.flags.get("feature-gates") else { return };
    let field = &flag.value;
    for item in flag.known_items() {
        let Some(Setting { name, is_on }) = Setting::parse(item) else {
            let message = "must give each gate as NAME=true or NAME=false";
            findings.invalid(&GATE, field, message).showing(item);
            continue;
        };
        let Some(lifespan) = Names::Gates.find(name) else {
            check_unknown(name, field, line.minor, findings);
            continue;
        };
        if let Some(absence) = lifespan.absence(line.minor) {
            findings
                .invalid(&GATE, field, format!("is a gate that {absence}"))
                .showing(name)
                .certain_if(absence.is_certain());
        } else if let Some(locked) = lifespan.locked_to(line.minor).filter(|it| *it != is_on) {
            // The program may be told to act as an older release, in which the gate is not locked.
            findings
                .invalid(&GATE, field, format!("is locked to {locked} in this release"))
                .showing(name)
                .certain_if(!line.flags.has("emulated-version"));
        }
    }
}

struct Setting<'a> {
    name: &'a str,
    is_on: bool,
}

impl<'a> Setting<'a> {
    /// Reads `NAME=true`, in any spelling that Go takes. `kube:` may stand before the name.
    fn parse(item: &'a str) -> Option<Self> {
        let (name, value) = item.split_once('=')?;
        let is_on = match value.trim() {
            "true" | "True" | "TRUE" | "t" | "T" | "1" => true,
            "false" | "False" | "FALSE" | "f" | "F" | "0" => false,
            _ => return None,
        };
        Some(Self { name: name.trim().trim_start_matches("kube:"), is_on })
    }
}

fn check_unknown(name: &str, field: &Text, minor: Option<u64>, findings: &mut Findings) {
    if Names::KubeadmGates.has(name) {
        let message = "is kubeadm's own gate, and belongs under clusterConfiguration.featureGates";
        findings.invalid(&GATE, field, message).showing(name);
    } else if let Some(meant) = Names::Gates.similar_to(name) {
        findings
            .invalid(&GATE, field, format!("is not a known gate; did you mean {meant}?"))
            .showing(name)
            .doubtful();
    } else if releases::is_listed(minor) {
        findings.invalid(&GATE, field, "is not a known gate").showing(name).doubtful();
    }
}

// Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses a gate that
// it does not have in `ValidateClusterConfiguration`.
pub(super) fn check_of_kubeadm(gate: &Gate, minor: Option<u64>, findings: &mut Findings) {
    let field = &gate.is_on;
    if let Some(lifespan) = Names::KubeadmGates.find(&gate.name) {
        if let Some(absence) = lifespan.absence(minor) {
            findings.forbidden(&GATE, field, format!("is a gate that {absence}"));
        }
    } else if Names::Gates.has(&gate.name) {
        findings
            .forbidden(&GATE, field, "is not one of kubeadm's own gates")
            .hint("pass it in the feature-gates flag of each program");
    } else {
        findings
            .forbidden(&GATE, field, "is not a known gate of kubeadm")
            .certain_if(releases::is_listed(minor));
    }
}
