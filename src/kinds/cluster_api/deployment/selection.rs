//! Which machines a deployment takes for its own.

use serde_json::Value;

use crate::apis::stack;
use crate::kinds::cluster_api::matching::{self, labels_in, may_equal, selects};
use crate::kinds::cluster_api::review::Review;
use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{Findings, Json, Path, SPEC, rules};

rules! {
    /// The selector does not find the machines that the deployment makes, so it makes more without
    /// end, or none. Cluster API overwrites the labels that name a deployment or a set.
    SELECTOR = deny "cluster-api-selector";
    /// The selector also matches another deployment's machines, or no longer matches its own.
    /// Machines are then orphaned, or adopted by the wrong deployment after a restore.
    AMBIGUOUS = warn "cluster-api-selector-ambiguous";
}

const CLUSTER: &str = "cluster.x-k8s.io/cluster-name";
const DEPLOYMENT: &str = "cluster.x-k8s.io/deployment-name";
const SET: &str = "cluster.x-k8s.io/set-name";
const LABELS: Path<'static> = Path::root("spec.selector.matchLabels");

pub(crate) fn own_label(group: &Value) -> &'static str {
    match group.text("kind") {
        "MachineDeployment" => DEPLOYMENT,
        "MachineSet" => SET,
        "MachinePool" => "cluster.x-k8s.io/pool-name",
        _ => "cluster.x-k8s.io/control-plane-name",
    }
}

/// The labels that the Machines of a deployment or a control plane get.
pub(crate) fn machine_labels(group: &Value, cluster: &str) -> Labels {
    let is_control_plane = group.text("kind").ends_with("ControlPlane");
    let written = group.at(if is_control_plane {
        "spec.machineTemplate.metadata.labels"
    } else {
        "spec.template.metadata.labels"
    });
    let mut labels = labels_in(written);
    labels.extend(
        [(CLUSTER, cluster), (own_label(group), group.name())]
            .map(|(key, value)| (key.into(), value.into())),
    );
    labels
        .extend(is_control_plane.then(|| ("cluster.x-k8s.io/control-plane".into(), String::new())));
    labels
}

/// The selector once Cluster API has defaulted it, or `None` if it then names the deployment itself.
fn written(group: &Value) -> Option<LabelSelector> {
    let mut selector = matching::selector_of(group);
    if selector.is_empty() {
        return None;
    }
    selector.match_labels.remove(CLUSTER);
    Some(selector)
}

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (group, cluster) = (review.object.value, review.spec.text("clusterName"));
    if !review.spec.get("selector").is_set() {
        findings
            .required(&SELECTOR, SPEC.field("selector"), "should be set, if only to {}")
            .doubtful();
    }
    let Some(selector) = written(group) else { return };
    matching::check_selector(&selector, findings);
    // Certain: cluster-api `core/reconcilers/machineset/machineset_controller.go` fails on any other expression in `getAndAdoptMachinesForMachineSet`.
    for (path, expression) in
        SPEC.field("selector.matchExpressions").items(&selector.match_expressions)
    {
        if expression.operator != "In" || expression.values.len() > 1 {
            findings.forbidden(
                &SELECTOR,
                path,
                "must be In with one value, as Cluster API turns it into a label",
            );
        }
    }
    let own = own_label(group);
    // Certain: cluster-api `core/reconcilers/machineset/machineset_controller.go` overwrites both labels in `machineLabelsFromMachineSet`.
    let stale = selector.match_labels.iter().find(|(key, value)| {
        *key == own && !may_equal(value, group.name()) && group.name().len() < 64
            || *key == SET && own != SET
    });
    if let Some((key, _)) = stale {
        findings
            .invalid(
                &SELECTOR,
                LABELS.key(key),
                "is a label that Cluster API overwrites, so no machine would match",
            )
            .hint("use this object's name, or a label of your own");
        return;
    }
    let mut in_template = labels_in(group.at("spec.template.metadata.labels"));
    // Cluster API's defaults add this label to a deployment's template.
    in_template.extend((own == DEPLOYMENT).then(|| (CLUSTER.into(), cluster.into())));
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses the mismatch in `validate`.
    if selects(&selector, &in_template) == Some(false) {
        findings.invalid(&SELECTOR, LABELS, "must match spec.template.metadata.labels");
    } else if review
        .old
        .is_some_and(|old| selects(&selector, &machine_labels(old, cluster)) == Some(false))
    {
        findings.invalid(&AMBIGUOUS, LABELS, "no longer matches the machines that exist");
    } else if own == DEPLOYMENT {
        let siblings = review.stack.in_cluster("MachineDeployment", cluster);
        let matches =
            |other: &Value| selects(&selector, &machine_labels(other, cluster)) == Some(true);
        if let Some(sibling) =
            siblings.iter().find(|other| !stack::is_same(other, group) && matches(other))
        {
            findings
                .invalid(
                    &AMBIGUOUS,
                    LABELS,
                    format!("also matches the machines of {}", sibling.name()),
                )
                .hint("give each deployment a label of its own, or an empty selector")
                .related
                .extend(stack::place(
                    sibling,
                    SPEC.field("template.metadata.labels"),
                    "these match too",
                ));
        }
    }
}
