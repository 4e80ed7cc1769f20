//! A Cluster's topology, and how it fits its class.

use std::collections::HashSet;

use super::variables;
use crate::checks::autoscaler;
use crate::kinds::cluster_api::health_check::settings::{self, Checked};
use crate::kinds::cluster_api::review::Review;
use crate::kinds::cluster_api::rollout::{self, Applies};
use crate::kinds::cluster_api::version::{self, Upgraded};
use crate::kinds::cluster_api::{control_plane, labels, references};
use crate::model::class::{Class, Makes, WorkerClass};
use crate::model::cluster::{Cluster, Topology, TopologyGroup};
use crate::model::group::{ControlPlaneTemplate, WorkerSort};
use crate::model::{Meta, Release, Text};
use crate::policy::{Findings, Premise, rules};
use crate::syntax::placeholder::may_equal;

rules! {
    /// Cluster API cannot build this topology from its class. Its own webhook says so only if the
    /// class is there first; otherwise the Cluster is admitted and never gets a machine.
    TOPOLOGY = deny "topology";
}

pub(super) fn check(review: &Review<'_, Cluster>, findings: &mut Findings) {
    let topology = &review.new.topology;
    let class = review.neighbours.follow::<Class>(&topology.class);
    let class = class.as_ref().map(|class| &class.fields);
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it in `validateTopology`.
    if !topology.class.name.is_set() {
        findings.required(&TOPOLOGY, &topology.class.name, "must name a ClusterClass");
    }
    references::check_exists_beside(review, &topology.class, findings);
    check_version(review, class, findings);

    if let Some(control_plane) = topology.control_plane() {
        check_health(control_plane, findings);
    }
    check_worker_groups(topology, &review.new.meta, class, findings);
    for group in &topology.groups {
        labels::check(&group.passed_on.labels, findings);
    }
    let Some(class) = class else { return };
    let against_class = findings.added_by(|findings| {
        check_choices(topology, class, findings);
        check_control_plane_size(review, class, findings);
        variables::check(topology, class, findings);
    });
    for finding in against_class {
        finding.certain_assuming(Premise::OthersAreSettled);
    }
}

fn check_version(review: &Review<'_, Cluster>, class: Option<&Class>, findings: &mut Findings) {
    let topology = &review.new.topology;
    version::check_form(&topology.version, findings);
    let goes_step_by_step = class.is_some_and(|class| !class.plans_upgrades);
    let before = review.changed_from(|cluster| &cluster.topology.version);
    if let Some(before) = before.filter(|_| goes_step_by_step && !topology.skips_version_checks) {
        version::check_step(before, &topology.version, Upgraded::Topology, findings);
    }
}

fn check_worker_groups(
    topology: &Topology,
    holder: &Meta,
    class: Option<&Class>,
    findings: &mut Findings,
) {
    let mut names = HashSet::new();
    for group in topology.worker_groups() {
        let sort = group.slot.worker_sort();
        let is_deployment = sort == Some(WorkerSort::Deployment);
        // Certain: cluster-api `exp/topology/desiredstate/desired_state.go` puts the name into a label in `computeMachineDeployment` and `computeMachinePool`.
        labels::check_name(&group.name, findings);
        // Certain: cluster-api `internal/topology/check/compatibility.go` refuses it in `MachineDeploymentTopologiesAreValidAndDefinedInClusterClass`, and likewise for pools.
        if !names.insert((sort, group.name.as_str())) {
            findings.duplicate(&TOPOLOGY, &group.name, "is the name of an earlier pool");
        }
        if is_deployment {
            rollout::check(&group.rollout, holder, Applies::AsWritten, findings);
            check_health(group, findings);
        }
        if group.size.replicas.is_written() && group.size.is_autoscaled() {
            // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it for deployments in `validateAutoscalerAnnotationsForCluster`.
            findings
                .forbidden(
                    &TOPOLOGY,
                    &group.size.replicas,
                    "may not be set beside the autoscaler's annotations",
                )
                .certain_if(is_deployment && holder.needs_at_least(Release(8)));
        }
        check_bounds(group, class, findings);
    }
}

fn check_health(group: &TopologyGroup, findings: &mut Findings) {
    let checked = Checked {
        total: group.size.wanted().filter(|count| *count > 0),
        total_assumes: None,
        is_physical: false,
        is_in_force: !group.is_health_checked.is_written() || group.is_health_checked.is_true(),
    };
    settings::check(&group.health, &checked, findings);
}

/// Whether `group` is built from `worker`, or may be once its variables are filled in.
fn may_be_class_of(worker: &WorkerClass, group: &TopologyGroup) -> bool {
    Some(worker.sort) == group.slot.worker_sort()
        && worker.name.may_equal(group.worker_class.as_str())
}

/// A group inherits the annotations of its worker class, so it may give only one of the bounds.
fn check_bounds(group: &TopologyGroup, class: Option<&Class>, findings: &mut Findings) {
    let lacks_bound = !group.size.min.is_written() || !group.size.max.is_written();
    let gives_bound =
        |worker: &WorkerClass| worker.size.is_autoscaled() && may_be_class_of(worker, group);
    if lacks_bound && class.is_none_or(|class| class.workers.iter().any(gives_bound)) {
        autoscaler::check_each_bound(&group.size, findings);
    } else {
        autoscaler::check(&group.size, findings);
    }
}

/// The version and the workers must be among those that the class offers.
fn check_choices(topology: &Topology, class: &Class, findings: &mut Findings) {
    // Cluster API adds the `v` that a topology leaves out.
    let chosen = topology.version.as_str().trim_start_matches('v');
    let is_chosen = |offered: &Text| may_equal(offered.as_str().trim_start_matches('v'), chosen);
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses both in `ValidateClusterForClusterClass`.
    if !class.versions.items().is_empty() && !class.versions.iter().any(is_chosen) {
        findings.invalid(
            &TOPOLOGY,
            &topology.version,
            "must be one of the class's kubernetesVersions",
        );
    }
    for group in topology.worker_groups() {
        if !class.workers.iter().any(|worker| may_be_class_of(worker, group)) {
            findings
                .not_found(&TOPOLOGY, &group.worker_class, "is not among the class's workers")
                .showing(group.worker_class.as_str());
        }
    }
}

/// The number of replicas must suit the class's control plane, unless a patch may change that.
fn check_control_plane_size(review: &Review<'_, Cluster>, class: &Class, findings: &mut Findings) {
    const DECIDING: [&str; 2] = [
        "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration/etcd/external",
        "/spec/template/spec/rollout",
    ];
    let Some(group) = review.new.topology.control_plane() else { return };
    if !group.size.replicas.is_written() || DECIDING.iter().any(|it| class.may_patch(it)) {
        return;
    }
    let named = class.templates.iter().find(|template| template.makes == Makes::ControlPlane);
    let template =
        named.and_then(|it| review.neighbours.follow::<ControlPlaneTemplate>(&it.reference));
    if let Some(template) = template {
        control_plane::check_size(
            &group.size.replicas,
            &template.rollout,
            &template.bootstrap,
            findings,
        );
    }
}
