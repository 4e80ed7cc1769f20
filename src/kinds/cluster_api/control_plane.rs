//! A control plane.

use super::references::{self, Expected};
use super::review::Review;
use super::version::{self, Upgraded};
use super::{bootstrap, image, labels, servers};
use crate::model::At;
use crate::model::bootstrap::Bootstrap;
use crate::model::group::Group;
use crate::model::rollout::Rollout;
use crate::policy::{Amount, Findings, rules};

rules! {
    /// etcd needs a majority, so Cluster API refuses a control plane with no machines or an even
    /// number. It also refuses `maxSurge` other than 0 or 1, and 0 with fewer than three machines.
    SIZE = deny "control-plane-size";
}

pub(super) fn check(review: &Review<'_, Group>, findings: &mut Findings) {
    let group = review.new;
    references::check(review, &group.machine_template, Expected::MACHINE_TEMPLATE, findings);
    labels::check(&group.machine_labels, findings);
    version::check_form(&group.version, findings);
    if let Some(before) = review.changed_from(|group| &group.version) {
        version::check_step(before, &group.version, Upgraded::ControlPlane, findings);
    }
    // The sizes and the image are kubeadm's concern, so other control planes are not held to them.
    let kubeadm = group.own_bootstrap().filter(|bootstrap| bootstrap.kubeadm.is_some());
    if let Some(kubeadm) = kubeadm {
        let faults =
            findings.added_by(|it| check_size(&group.size.replicas, &group.rollout, kubeadm, it));
        if faults.count() == 0 {
            check_surge(&group.rollout, findings);
        }
    }
    if let Some(template) = review.neighbours.machine_template_of(group) {
        if kubeadm.is_some_and(|kubeadm| !kubeadm.installs_kubernetes()) {
            image::check(review, &template.image, findings);
        }
        servers::check(review, &template, findings);
    }
    bootstrap::check_of_control_plane(review, findings);
}

/// The three values are passed apart, because with a topology `replicas` is written in the Cluster,
/// and the other two in the template of its class.
pub(super) fn check_size(
    replicas: &At<i64>,
    rollout: &Rollout,
    kubeadm: &Bootstrap,
    findings: &mut Findings,
) {
    let count = replicas.get().unwrap_or(1);
    // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go` refuses each in `validateKubeadmControlPlaneSpec` and `validateRolloutAndCertValidityFields`.
    if count < 1 {
        findings.invalid(&SIZE, replicas, "must be at least 1");
    } else if count % 2 == 0 && !kubeadm.has_external_etcd() {
        findings.invalid(&SIZE, replicas, "must be odd, unless etcd is external");
    } else if count < 3 && rollout.max_surge.get() == Some(Amount::Count(0)) {
        findings.invalid(&SIZE, replicas, "must be at least 3 while maxSurge is 0");
    }
}

fn check_surge(rollout: &Rollout, findings: &mut Findings) {
    // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go` refuses it in `validateRolloutAndCertValidityFields`.
    if let Some(Amount::Count(..0 | 2..)) = rollout.max_surge.get() {
        findings.invalid(&SIZE, &rollout.max_surge, "must be 0 or 1");
    }
}
