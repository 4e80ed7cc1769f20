//! Which machines a deployment or a set takes for its own.

use crate::kinds::cluster_api::review::Review;
use crate::kinds::cluster_api::selector::{self, selects};
use crate::model::Part;
use crate::model::group::{Group, WorkerSort, Workers, label};
use crate::policy::selector::LabelSelector;
use crate::policy::{Findings, rules};
use crate::syntax::placeholder::may_equal;

rules! {
    /// The selector does not find the machines that the deployment makes, so it makes more without
    /// end, or none. Cluster API overwrites the labels that name a deployment or a set.
    SELECTOR = deny "cluster-api-selector";
    /// The selector also matches another deployment's machines, or no longer matches its own.
    /// Machines are then orphaned, or adopted by the wrong deployment after a restore.
    AMBIGUOUS = warn "cluster-api-selector-ambiguous";
}

/// A longer name does not fit into a label, so Cluster API writes a hash there.
const LONGEST_LABEL_VALUE: usize = 63;

pub(super) fn check(review: &Review<'_, Group>, workers: &Workers, findings: &mut Findings) {
    let written = &workers.selector;
    if !written.is_written {
        findings.required(&SELECTOR, &written.location, "should be set, if only to {}").doubtful();
    }
    // Cluster API fills an empty selector with the group's own name.
    if written.terms.is_empty() {
        return;
    }
    // Cluster API sets the cluster's label in the selector, whatever is written there.
    let mut terms = written.terms.clone();
    terms.match_labels.remove(label::CLUSTER);
    selector::check(&terms, &written.location, findings);
    // Certain: cluster-api `core/reconcilers/machineset/machineset_controller.go` fails on any other expression in `getAndAdoptMachinesForMachineSet`.
    for (location, expression) in written.expressions.iter().zip(&terms.match_expressions) {
        if expression.operator != "In" || expression.values.len() > 1 {
            let message = "must be In with one value, as Cluster API turns it into a label";
            findings.forbidden(&SELECTOR, location, message);
        }
    }
    if let Some(key) = overwritten_label(review.new, &terms) {
        let message = "is a label that Cluster API overwrites, so no machine would match";
        // Certain: cluster-api `core/reconcilers/machineset/machineset_controller.go` overwrites both labels in `machineLabelsFromMachineSet`.
        findings
            .invalid(&SELECTOR, &written.labels.entry(key), message)
            .hint("use this object's name, or a label of your own");
    } else {
        check_matches(review, workers, &terms, findings);
    }
}

/// The key of a label that the selector asks for, and to which Cluster API gives another value.
fn overwritten_label<'a>(group: &Part<Group>, terms: &'a LabelSelector) -> Option<&'a str> {
    let is_overwritten = |key: &str, value: &str| {
        if key == group.name_label() {
            !may_equal(value, group.name()) && group.name().len() <= LONGEST_LABEL_VALUE
        } else {
            key == label::SET
        }
    };
    terms
        .match_labels
        .iter()
        .find(|(key, value)| is_overwritten(key, value))
        .map(|(key, _)| key.as_str())
}

fn check_matches(
    review: &Review<'_, Group>,
    workers: &Workers,
    terms: &LabelSelector,
    findings: &mut Findings,
) {
    let (group, field) = (review.new, &workers.selector.labels);
    let cluster = workers.cluster.name.as_str();
    let is_deployment = workers.sort == WorkerSort::Deployment;
    let mut in_template = group.machine_labels.entries().clone();
    // Cluster API's defaults add this label to a deployment's template.
    if is_deployment {
        in_template.insert(label::CLUSTER.into(), cluster.into());
    }
    let selects_machines_of =
        |other: &Part<Group>| selects(terms, &other.labels_of_machines(cluster));
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses the mismatch in `validate`.
    if selects(terms, &in_template) == Some(false) {
        findings.invalid(&SELECTOR, field, "must match spec.template.metadata.labels");
    } else if review.old.is_some_and(|old| selects_machines_of(old) == Some(false)) {
        findings.invalid(&AMBIGUOUS, field, "no longer matches the machines that exist");
    } else if let Some(cluster) = workers.cluster.target().filter(|_| is_deployment) {
        let rival = review.neighbours.groups_naming(&cluster).into_iter().find(|other| {
            other.is(WorkerSort::Deployment)
                && other.id() != group.id()
                && selects_machines_of(other) == Some(true)
        });
        let Some(rival) = rival else { return };
        let finding = findings
            .invalid(&AMBIGUOUS, field, format!("also matches the machines of {}", rival.name()))
            .hint("give each deployment a label of its own, or an empty selector");
        finding.related.extend(rival.meta.related(&rival.machine_labels, "these match too"));
    }
}
