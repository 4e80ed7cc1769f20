//! A provider's object for a whole cluster, such as a Metal3Cluster.

use super::endpoint::{self, Subject};
use super::review::Review;
use crate::model::cluster::{CloudProviderSwitch, Cluster, InfrastructureCluster};
use crate::model::group::Group;
use crate::policy::{Findings, Premise, rules};

rules! {
    /// Metal3 leaves each node's providerID to a cloud provider, but the kubelets are set up for
    /// none. No node is then matched with its Machine, and the cluster never becomes ready.
    CLOUD_PROVIDER = warn "metal3-cloud-provider";
}

pub(super) fn check(review: &Review<'_, InfrastructureCluster>, findings: &mut Findings) {
    let own = review.new;
    let cluster = review.neighbours.naming::<Cluster>(own.id()).found.pop();
    if own.endpoint.is_set() {
        let subject = Subject {
            endpoint: &own.endpoint,
            old: review.old.map(|old| &old.endpoint),
            holder: &own.meta,
            machine_ranges: &own.machine_ranges,
            cluster: cluster.as_deref(),
        };
        endpoint::check(&subject, review.neighbours, findings);
    } else if own.needs_endpoint && cluster.as_ref().is_some_and(|it| has_no_other_source(it)) {
        // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3cluster_webhook.go`
        // refuses an empty host in `validate`.
        findings
            .required(
                &endpoint::FORM,
                &own.endpoint.host,
                "must give the address of the cluster's API",
            )
            .certain_assuming(Premise::OthersAreSettled);
    }
    if let Some(switch) = &own.cloud_provider {
        let control_plane =
            cluster.and_then(|cluster| review.neighbours.control_plane_of(&cluster));
        check_cloud_provider(switch, control_plane.as_ref().map(|it| &it.fields), findings);
    }
}

/// Whether only the provider's object can give the endpoint. Otherwise the Cluster gives it, or a
/// control plane other than kubeadm's may write it later.
fn has_no_other_source(cluster: &Cluster) -> bool {
    cluster.control_plane.runs_kubeadm() && !cluster.endpoint.is_set()
}

fn check_cloud_provider(
    switch: &CloudProviderSwitch,
    control_plane: Option<&Group>,
    findings: &mut Findings,
) {
    let bootstrap = control_plane.and_then(Group::own_bootstrap);
    if switch.is_contradicted {
        // Only in v1beta1.
        findings.invalid(&CLOUD_PROVIDER, &switch.location, "contradicts noCloudProvider");
    } else if switch.is_on && bootstrap.is_some_and(|it| !it.prepares_provider_id()) {
        let message = "leaves the providerID to a cloud provider, but the kubelets have none";
        findings
            .invalid(&CLOUD_PROVIDER, &switch.location, message)
            .hint("set cloudProviderEnabled: false");
    }
}
