//! A deployment or a set of workers.

mod scaling;
pub(super) mod selection;

use super::references::{self, Expected};
use super::review::Review;
use super::rollout::{self, Applies};
use super::{image, labels, servers, version};
use crate::model::bootstrap::Bootstrap;
use crate::model::group::{Group, WorkerSort, Workers};
use crate::model::machine::Image;
use crate::model::{Part, Release};
use crate::policy::{Findings, Premise, Related, rules};

rules! {
    /// Workers name their Cluster twice, and Cluster API refuses a name that is missing, that
    /// changes, or that differs from the other. In v1beta1 a difference is a warning, since releases
    /// before v1.11 ignore it.
    CLUSTER_NAME = deny "cluster-api-cluster-name" in "cluster-api-name";
    /// A kubelet may not be newer than its control plane, nor over three minor releases older.
    /// From v1.9 on, Cluster API by default adds no machine to such a pool.
    SKEW = warn "kubernetes-version-skew";
    /// kubeadm joins only the control plane's own minor release, so Cluster API adds no machine to
    /// a pool that lags. That is usual for a while during an upgrade.
    LAG = warn "kubernetes-version-lag";
}

/// With this annotation, Cluster API adds machines whatever their version is.
const SKIPS_PREFLIGHT_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

pub(super) fn check(review: &Review<'_, Group>, workers: &Workers, findings: &mut Findings) {
    let group = review.new;
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses such a name in `validate`.
    if workers.sort == WorkerSort::Deployment {
        labels::check_name(&group.meta.name, findings);
    }
    check_cluster_name(review, workers, findings);
    labels::check(&group.machine_labels, findings);
    selection::check(review, workers, findings);
    check_templates(review, workers, findings);
    rollout::check(&group.rollout, &group.meta, Applies::AsWritten, findings);
    scaling::check(group, findings);
    if group.version.is_set() {
        version::check_form(&group.version, findings);
        check_skew(review, workers, findings);
    }
    if let Some(template) = review.neighbours.machine_template_of(group) {
        check_image(review, workers, &template.image, findings);
        servers::check(review, &template, findings);
    }
}

/// Checks that the templates of a generated MachineSet exist. A deployment's old set needs them
/// until its last machine has gone.
pub(super) fn check_generated(review: &Review<'_, Group>, findings: &mut Findings) {
    let group = review.new;
    let Some(workers) = group.workers() else { return };
    if workers.sort == WorkerSort::Set && group.size.wanted() != Some(0) {
        references::check_exists(review.neighbours, &group.machine_template, findings);
        references::check_exists(review.neighbours, &workers.bootstrap_template, findings);
    }
}

fn check_cluster_name(review: &Review<'_, Group>, workers: &Workers, findings: &mut Findings) {
    let (name, repeated) = (&workers.cluster.name, &workers.machines_cluster);
    let before = review.old.and_then(|old| old.workers()).map(|old| &old.cluster.name);
    // Certain: cluster-api `core/config/crd/bases/cluster.x-k8s.io_machinedeployments.yaml` requires `clusterName` in both places.
    if !name.is_set() {
        findings.required(&CLUSTER_NAME, name, "must name the Cluster");
    } else if before.is_some_and(|before| !before.may_equal(name.as_str())) {
        // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses a change of cluster in `validate`.
        findings.forbidden(&CLUSTER_NAME, name, "may not be changed");
    } else if !repeated.is_set() || !repeated.may_equal(name.as_str()) {
        // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses a difference in `validate`, since v1.11.
        findings
            .invalid(&CLUSTER_NAME, repeated, "must equal spec.clusterName")
            .certain_if(!repeated.is_set() || review.new.meta.needs_at_least(Release(11)));
    } else {
        references::check_exists(review.neighbours, &workers.cluster, findings);
    }
}

fn check_templates(review: &Review<'_, Group>, workers: &Workers, findings: &mut Findings) {
    references::check(review, &review.new.machine_template, Expected::MACHINE_TEMPLATE, findings);
    let bootstrap = &workers.bootstrap_template;
    // Certain: cluster-api `core/webhooks/admission/machine.go` refuses a Machine with neither a configuration nor a Secret in `validate`.
    if workers.bootstrap_secret.is_written() {
        references::check_optional(review, bootstrap, Expected::BOOTSTRAP_TEMPLATE, findings);
    } else {
        references::check(review, bootstrap, Expected::BOOTSTRAP_TEMPLATE, findings);
    }
}

/// Only kubeadm takes Kubernetes from the image, and only if its commands do not fetch another.
fn check_image(
    review: &Review<'_, Group>,
    workers: &Workers,
    image: &Image,
    findings: &mut Findings,
) {
    if !workers.bootstrap_template.runs_kubeadm() {
        return;
    }
    match review.neighbours.follow::<Bootstrap>(&workers.bootstrap_template) {
        Some(bootstrap) if bootstrap.installs_kubernetes() => {}
        Some(_) => image::check(review, image, findings),
        // At admission, a template that fetches Kubernetes may be the next to arrive.
        None => {
            for finding in findings.added_by(|it| image::check(review, image, it)) {
                finding.assuming(Premise::OthersAreSettled);
            }
        }
    }
}

/// The minor release of a cluster's control plane, and where that is written.
struct ControlPlaneVersion {
    minor: u64,
    place: Option<Related>,
}

impl ControlPlaneVersion {
    fn beside(review: &Review<'_, Group>) -> Option<Self> {
        const NOTE: &str = "the control plane's version";
        let cluster = review.neighbours.cluster_of(review.new)?;
        let control_plane = review.neighbours.control_plane_of(&cluster);
        let (holder, written) = match &control_plane {
            Some(control_plane) => (&control_plane.meta, &control_plane.version),
            None => (&cluster.meta, &cluster.topology.version),
        };
        Some(Self { minor: version::parse(written)?.minor, place: holder.related(written, NOTE) })
    }
}

fn check_skew(review: &Review<'_, Group>, workers: &Workers, findings: &mut Findings) {
    let group = review.new;
    let Some(own) = version::parse(&group.version) else { return };
    let Some(ControlPlaneVersion { minor, place }) = ControlPlaneVersion::beside(review) else {
        return;
    };
    let finding = match minor.checked_sub(own.minor) {
        None => {
            let message = format!("may not be newer than the control plane, at v1.{minor}");
            findings.invalid(&SKEW, &group.version, message)
        }
        Some(4..) => {
            let message = format!(
                "may be at most three minor releases behind the control plane, at v1.{minor}"
            );
            findings.invalid(&SKEW, &group.version, message)
        }
        Some(1..) if should_report_lag(group, review.old, workers) => {
            let message =
                format!("gets no new machines while it is behind the control plane, at v1.{minor}");
            let finding = findings.invalid(&LAG, &group.version, message);
            // Every upgrade begins with the control plane, whose own write must not get this warning.
            if review.old.is_none() { finding.assuming(Premise::OthersAreSettled) } else { finding }
        }
        Some(_) => return,
    };
    finding.related.extend(place);
}

/// Whether lagging behind the control plane keeps this group from getting machines, and this write
/// creates the group or edits its spec.
fn should_report_lag(group: &Part<Group>, old: Option<&Part<Group>>, workers: &Workers) -> bool {
    workers.bootstrap_template.runs_kubeadm()
        && group.meta.annotations.value_of(SKIPS_PREFLIGHT_CHECKS).is_none()
        && old.is_none_or(|old| !old.meta.has_same_spec(&group.meta))
}
