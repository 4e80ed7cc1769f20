//! A MachineHealthCheck, and the machines that it selects.

pub(super) mod settings;

use std::sync::Arc;

use self::settings::{Checked, INEFFECTIVE};
use super::review::Review;
use super::selector::selects;
use super::{references, selector};
use crate::model::Part;
use crate::model::cluster::Cluster;
use crate::model::group::{Group, WorkerSort, label};
use crate::model::health_check::HealthCheck;
use crate::policy::InView;
use crate::policy::{Findings, Premise, rules};

rules! {
    /// Cluster API refuses a health check whose selector is empty, or names another cluster than
    /// the health check does.
    SELECTOR = deny "health-check-selector" in "health-check";
}

/// The groups whose machines a health check selects.
struct Matched {
    groups: Vec<Arc<Part<Group>>>,
    /// Whether it is known of every group in view if it matches. A placeholder can leave that open.
    is_decided: bool,
    /// Whether all of the cluster's groups are in view.
    is_whole_cluster_seen: bool,
}

pub(super) fn check(review: &Review<'_, HealthCheck>, findings: &mut Findings) {
    let check = review.new;
    selector::check(&check.selector.terms, &check.selector.location, findings);
    references::check_exists(review.neighbours, &check.cluster, findings);
    let is_selector_refused = findings.added_by(|it| check_selector(check, it)).count() > 0;

    let cluster = review.neighbours.follow::<Cluster>(&check.cluster);
    let matched = matched(review, cluster.as_deref());
    settings::check(&check.settings, &matched.machines(), findings);

    // The groups of a topology are made later, and a set's name is not known beforehand.
    let is_plain_cluster = cluster.is_some_and(|cluster| !cluster.topology.is_written);
    let names_set = check.selector.labels.value_of(label::SET).is_some();
    let matches_none =
        matched.groups.is_empty() && matched.is_decided && matched.is_whole_cluster_seen;
    if matches_none
        && is_plain_cluster
        && !names_set
        && !is_selector_refused
        && !may_gain_groups(review)
    {
        findings
            .invalid(&INEFFECTIVE, &check.selector.labels, "matches no machine of this cluster")
            .assuming(Premise::OthersAreSettled);
    }
    check_rivals(review, &matched, findings);
}

fn check_selector(check: &HealthCheck, findings: &mut Findings) {
    let named_cluster = check.selector.labels.entry(label::CLUSTER);
    // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses both in `validate`.
    if check.selector.terms.is_empty() {
        findings.required(&SELECTOR, &check.selector.location, "must select some machines");
    } else if named_cluster.is_set() && !named_cluster.may_equal(check.cluster.name.as_str()) {
        findings.invalid(&SELECTOR, &named_cluster, "must equal spec.clusterName");
    }
}

/// Whether `check` selects the machines of `group`, or `None` if that depends on a variable.
fn selects_group(check: &HealthCheck, group: &Part<Group>) -> Option<bool> {
    selects(&check.selector.terms, &group.labels_of_machines(check.cluster.name.as_str()))
}

fn matched(review: &Review<'_, HealthCheck>, cluster: Option<&Part<Cluster>>) -> Matched {
    let candidates = match (cluster, review.new.cluster.target()) {
        (Some(cluster), _) => review.neighbours.groups_of(cluster),
        (None, Some(unseen)) => {
            InView { is_complete: false, ..review.neighbours.groups_naming(&unseen) }
        }
        (None, None) => InView { found: Vec::new(), is_complete: false },
    };
    let mut matched = Matched {
        groups: Vec::new(),
        is_decided: true,
        is_whole_cluster_seen: candidates.is_complete,
    };
    for group in candidates {
        match selects_group(review.new, &group) {
            Some(true) => matched.groups.push(group),
            Some(false) => {}
            None => matched.is_decided = false,
        }
    }
    matched
}

impl Matched {
    fn machines(&self) -> Checked {
        let is_counted = self.is_decided && self.groups.iter().all(|group| group.size.is_known());
        let total = self.groups.iter().map(|group| group.size.most()).sum();
        Checked {
            total: Some(total).filter(|total| *total > 0 && is_counted),
            total_assumes: Some(Premise::OthersAreSettled),
            is_physical: self.groups.iter().any(|group| group.machine_template.is_physical()),
            is_in_force: true,
        }
    }
}

/// Whether a deployment names its Cluster with a placeholder, and so may turn out to belong to this
/// one.
fn may_gain_groups(review: &Review<'_, HealthCheck>) -> bool {
    let cluster = review.new.cluster.name.as_str();
    let may_join = |group: Arc<Part<Group>>| {
        let Some(theirs) = group.workers().map(|workers| &workers.cluster.name) else {
            return false;
        };
        group.is(WorkerSort::Deployment)
            && theirs.as_str() != cluster
            && theirs.may_equal(cluster)
            && review.neighbours.cluster_of(&group).is_none()
    };
    review.neighbours.in_namespace(&review.new.id().namespace).into_iter().any(may_join)
}

/// Two health checks with the same conditions each replace machines up to their own limit.
fn check_rivals(review: &Review<'_, HealthCheck>, matched: &Matched, findings: &mut Findings) {
    let check = review.new;
    let Some(cluster) = check.cluster.target() else { return };
    let is_rival = |other: &Arc<Part<HealthCheck>>| {
        other.id() != check.id()
            && other.settings.node_conditions == check.settings.node_conditions
            && other.settings.machine_conditions == check.settings.machine_conditions
            && matched.groups.iter().any(|group| selects_group(other, group) == Some(true))
    };
    if let Some(rival) = review.neighbours.naming(&cluster).into_iter().find(is_rival) {
        let message = format!(
            "matches machines that {} checks in the same way, so neither's limit holds",
            rival.name()
        );
        findings.invalid(&INEFFECTIVE, &check.selector.labels, message);
    }
}
