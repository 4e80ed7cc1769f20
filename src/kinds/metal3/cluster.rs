//! Metal3Cluster.

use crate::apis::stack;
use crate::kinds::cluster_api::endpoint;
use crate::kinds::cluster_api::outline::{self, outlined_kind};
use crate::kinds::cluster_api::review::{self, Review};
use crate::policy::{Field, Findings, Json, Profile, Project, rules};

rules! {
    /// Metal3 leaves each node's providerID to a cloud provider, but the kubelets are set up for
    /// none. No node is then matched with its Machine, and the cluster never becomes ready.
    CLOUD_PROVIDER = warn "metal3-cloud-provider";
}

outlined_kind!(
    ClusterSpec,
    check,
    Profile {
        rules: &[RULES, endpoint::RULES, review::RULES, outline::RULES],
        examples: include_str!("cluster/examples.yaml"),
        project: Project::Metal3,
        ..review::profile(stack::version(&stack::METAL3_CLUSTER, NEWER))
    }
);

pub(crate) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, cluster) = (&review.spec, review.stack.cluster_of(review.object.value));
    let endpoint = spec.get("controlPlaneEndpoint");
    if endpoint.text("host").is_empty() {
        // A hosted control plane writes it later.
        let is_certain = cluster.as_ref().is_some_and(|it| {
            it.text("spec.controlPlaneRef.kind") == "KubeadmControlPlane"
                && it.text("spec.controlPlaneEndpoint.host").is_empty()
        });
        if is_certain {
            // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3cluster_webhook.go`
            // refuses an empty host in `validate`.
            findings
                .required(
                    &endpoint::FORM,
                    &endpoint.get("host"),
                    "must give the address of the cluster's API",
                )
                .certain_if(review.is_settled());
        }
    } else {
        endpoint::check(review, &endpoint, cluster.as_deref(), findings);
    }

    let (enabled, disabled) = (spec.get("cloudProviderEnabled"), spec.get("noCloudProvider"));
    if enabled.is_set() && enabled.value == disabled.value {
        findings.invalid(&CLOUD_PROVIDER, &enabled, "contradicts noCloudProvider");
        return;
    }
    let control_plane = cluster.and_then(|cluster| review.stack.control_plane_of(&cluster));
    let Some(config) = control_plane
        .as_ref()
        .map(|it| it.at("spec.kubeadmConfigSpec"))
        .filter(|config| config.is_object())
    else {
        return;
    };
    let written = config.to_string().to_lowercase();
    let is_prepared =
        ["cloud-provider", "provider-id", "providerid"].iter().any(|word| written.contains(word));
    let field: &Field<'_> = if disabled.is_set() { &disabled } else { &enabled };
    // The releases that have only `v1beta1` expect a cloud provider unless told otherwise.
    let is_enabled_by_default = review.object.text("apiVersion").ends_with("/v1beta1");
    let is_enabled = enabled.value.as_bool().unwrap_or(is_enabled_by_default) && !disabled.flag();
    if is_enabled && !is_prepared {
        findings
            .invalid(
                &CLOUD_PROVIDER,
                field,
                "leaves the providerID to a cloud provider, but the kubelets have none",
            )
            .hint("set cloudProviderEnabled: false");
    }
}
