//! Which machines a deployment takes for its own.

use serde::Deserialize;
use serde_json::Value;

use crate::apis::stack;
use crate::checks::selector;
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
    let mut labels = Labels::deserialize(written).unwrap_or_default();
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
    let selector = group.at("spec.selector");
    let match_labels = Labels::deserialize(selector.at("matchLabels")).unwrap_or_default();
    let mut selector = LabelSelector {
        match_labels,
        match_expressions: Vec::deserialize(selector.at("matchExpressions")).unwrap_or_default(),
    };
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
            .deny_only_if(false);
    }
    let Some(selector) = written(group) else { return };
    selector::check(&selector, SPEC.field("selector"), findings);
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
    let stale = selector.match_labels.iter().find(|(key, value)| {
        *key == own && *value != group.name() && group.name().len() < 64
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
    let in_template =
        Labels::deserialize(group.at("spec.template.metadata.labels")).unwrap_or_default();
    if selector.constraints().is_some() && !selector.matches(&in_template) {
        let is_variable =
            selector.match_labels.values().any(|value| super::review::has_placeholder(value));
        findings
            .invalid(&SELECTOR, LABELS, "must match spec.template.metadata.labels")
            .deny_only_if(!is_variable);
    } else if review.old.is_some_and(|old| !selector.matches(&machine_labels(old, cluster))) {
        findings.invalid(&AMBIGUOUS, LABELS, "no longer matches the machines that exist");
    } else if own == DEPLOYMENT {
        let siblings = review.stack.in_cluster("MachineDeployment", cluster);
        let matches = selector.matcher();
        if let Some(sibling) = siblings
            .iter()
            .find(|other| !stack::is_same(other, group) && matches(&machine_labels(other, cluster)))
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
