//! Cluster.

mod network;
mod topology;

use super::outline::{self, outlined_kind};
use super::review::{self, Review};
use super::{control_plane, deployment, endpoint, health_check, matching, references, version};
use crate::apis::stack;
use crate::checks::{autoscaler, reference, selector};
use crate::policy::{Findings, Json, Origin, Profile};

outlined_kind!(
    ClusterSpec,
    check,
    Profile {
        needs_group: true,
        rules: &[
            network::RULES,
            topology::RULES,
            endpoint::RULES,
            references::RULES,
            reference::RULES,
            version::RULES,
            deployment::RULES,
            control_plane::RULES,
            health_check::RULES,
            autoscaler::RULES,
            selector::LABEL_RULES,
            review::RULES,
        ],
        plan: Some(super::plan::topology::of_cluster),
        examples: include_str!("cluster/examples.yaml"),
        secret_fields: &["spec.topology.variables"],
        ..review::profile(stack::version(&stack::CLUSTER, NEWER))
    }
);

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, topology) = (&review.spec, review.spec.get("topology"));
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses such a name in `validate`.
    deployment::check_label_value(&review.object.get("metadata.name"), findings);
    if topology.is_set() {
        topology::check(review, &topology, findings);
    }
    let parts = [
        ("controlPlaneRef", references::A_CONTROL_PLANE),
        ("infrastructureRef", references::INFRASTRUCTURE_CLUSTER),
    ];
    // The topology controller writes these itself.
    for (reference, target) in
        parts.map(|(name, target)| (spec.get(name), target)).iter().filter(|_| !topology.is_set())
    {
        if reference.is_set() {
            references::check_optional(review, reference, *target, findings);
        } else if review.changed_from(reference).is_some() {
            // Releases before v1.10 admit this, and none of them serves v1beta2.
            // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses the removal in `validate`.
            findings
                .forbidden(&references::REFERENCE, reference, "may not be removed")
                .certain_if(outline::is_newer(review.object.value));
        }
    }
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses the removal in `validate`.
    if !topology.is_set() && review.old.is_some_and(|old| !old.at("spec.topology").is_null()) {
        findings.forbidden(&references::REFERENCE, &topology, "may not be removed");
    }
    if !topology.is_set()
        && parts.iter().all(|(name, _)| !spec.get(name).is_set())
        && review.stack.origin != Origin::Stored
    {
        findings
            .required(
                &references::REFERENCE,
                spec,
                "should have a topology, or a controlPlaneRef and an infrastructureRef",
            )
            .doubtful();
    }
    let cluster = review.object.value;
    let (own, infrastructure) = (
        spec.get("controlPlaneEndpoint"),
        review.stack.follow(cluster.at("spec.infrastructureRef")),
    );
    let theirs = infrastructure
        .as_ref()
        .map(|it| it.at("spec.controlPlaneEndpoint"))
        .filter(|it| !it.text("host").is_empty());
    if !own.text("host").is_empty() {
        endpoint::check(review, &own, Some(cluster), findings);
        if theirs.is_some_and(|theirs| !matching::may_equal(theirs.text("host"), own.text("host")))
        {
            findings.invalid(
                &endpoint::CONFLICT,
                &own.get("host"),
                "differs from the infrastructure cluster's",
            );
        }
    } else if let Some(other) =
        infrastructure.as_ref().filter(|it| theirs.is_some() && it.text("kind") != "Metal3Cluster")
    {
        endpoint::check_elsewhere(review, other, findings);
    }
    network::check(
        review,
        Some(own.value).filter(|own| !own.text("host").is_empty()).or(theirs),
        findings,
    );
}
