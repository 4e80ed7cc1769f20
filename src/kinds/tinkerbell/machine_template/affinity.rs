//! `hardwareAffinity`: which Hardware a machine may claim, and in what order.

use super::MACHINE;
use crate::apis::tinkerbell::{AffinityTerm, HardwareAffinity, OWNER, WeightedTerm};
use crate::checks::selector;
use crate::policy::selector::LabelSelector;
use crate::policy::{Findings, Path, rules};

rules! {
    /// No free Hardware can ever match a required term that contradicts itself or needs claimed
    /// Hardware. If every term is like that, machines wait for ever and the template is denied;
    /// otherwise it is a warning.
    UNSATISFIABLE = deny "affinity-unsatisfiable";
    /// Hardware need match only one required term, and an empty one matches all of it. A machine
    /// may then claim and wipe a host that the other terms were meant to keep out.
    EMPTY_TERM = warn "affinity-empty-term";
    /// Weights do not add up: Hardware that matches several preferred terms scores only the weight
    /// of the last, so it can rank below Hardware that matches fewer. Only the first 32 terms are
    /// compared.
    OVERLAP = warn "affinity-overlap";
}

/// Preferred terms are compared in pairs, so a long list would be slow.
const MAX_COMPARED: usize = 32;

// Certain: cluster-api-provider-tinkerbell `controller/machine/hardware.go` stops at a malformed
// selector, and looks only among unclaimed Hardware, in `hardwareForMachine`.
pub(super) fn check(affinity: &HardwareAffinity, findings: &mut Findings) {
    let path = MACHINE.field("hardwareAffinity");
    check_required(&affinity.required, path.field("required"), findings);
    check_preferred(&affinity.preferred, path.field("preferred"), findings);
}

fn check_required(terms: &[AffinityTerm], path: Path<'_>, findings: &mut Findings) {
    let can_none_match = terms.iter().all(|term| obstacle(&term.label_selector).is_some());
    let does_any_select = terms.iter().any(|term| !term.label_selector.is_empty());
    for (path, AffinityTerm { label_selector }) in path.items(terms) {
        let path = path.field("labelSelector");
        selector::check(label_selector, path, findings);
        if let Some(Obstacle { message, hint }) = obstacle(label_selector) {
            findings.invalid(&UNSATISFIABLE, path, message).hint(hint).certain_if(can_none_match);
        }
        if does_any_select && label_selector.is_empty() {
            let message = "is empty and matches all Hardware, so the other terms have no effect";
            findings
                .invalid(&EMPTY_TERM, path, message)
                .hint("remove this term, or give it a label");
        }
    }
}

/// Why no free Hardware can match a well-formed selector.
struct Obstacle {
    message: String,
    hint: &'static str,
}

fn obstacle(selector: &LabelSelector) -> Option<Obstacle> {
    let constraints = selector.constraints()?;
    // The provider leaves claimed Hardware out of every search.
    if constraints.demands(OWNER) {
        let message = format!("may not require {OWNER}, which only claimed Hardware has");
        return Some(Obstacle { message, hint: "select by a label of your own" });
    }
    let key = constraints.contradiction()?;
    let message =
        format!("must not contradict itself, but no Hardware can meet its conditions on {key}");
    Some(Obstacle { message, hint: "to offer alternatives, put them in separate terms" })
}

fn check_preferred(terms: &[WeightedTerm], path: Path<'_>, findings: &mut Findings) {
    let mut earlier = Vec::new();
    for (index, (path, term)) in path.items(terms).enumerate() {
        let selector = &term.hardware_affinity_term.label_selector;
        selector::check(selector, path.field("hardwareAffinityTerm.labelSelector"), findings);
        let Some(ours) = selector.constraints().filter(|_| index < MAX_COMPARED) else { continue };
        if let Some((other, _)) = earlier.iter().find(|(_, theirs)| ours.overlaps(theirs)) {
            let message = format!(
                "can match the same Hardware as preferred[{other}], and the weights do not add up"
            );
            findings
                .invalid(&OVERLAP, path, message)
                .hint("the last matching term gives the score, so put the heaviest last");
        }
        earlier.push((index, ours));
    }
}
