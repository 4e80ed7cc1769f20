//! A Cluster.

pub(super) mod network;
pub(super) mod patches;
pub(super) mod topology;
pub(super) mod variables;

use super::endpoint::{self, Subject};
use super::labels;
use super::references::{self, Expected, REFERENCE};
use super::review::Review;
use crate::model::cluster::{Cluster, InfrastructureCluster};
use crate::model::{ObjectReference, Part, Release};
use crate::policy::{Findings, Premise, rules};

rules! {
    /// Cluster API refuses an update that takes a Cluster's topology, control plane or
    /// infrastructure away. In v1beta1 the last two are warnings, since releases before v1.10 admit
    /// them.
    REMOVED = deny "cluster-part-removed" in "cluster-api-reference";
}

pub(super) fn check(review: &Review<'_, Cluster>, findings: &mut Findings) {
    let cluster = review.new;
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses such a name in `validate`.
    labels::check_name(&cluster.meta.name, findings);
    // The topology controller writes the references itself.
    if cluster.topology.is_written {
        topology::check(review, findings);
    } else {
        check_references(review, findings);
    }
    let infrastructure = review.neighbours.follow::<InfrastructureCluster>(&cluster.infrastructure);
    let infrastructure = infrastructure.as_deref().filter(|it| it.endpoint.is_set());
    if cluster.endpoint.is_set() {
        check_own_endpoint(review, infrastructure, findings);
        network::check(review, Some(&cluster.endpoint), findings);
    } else {
        if let Some(unjudged) = infrastructure.filter(|it| !it.meta.is_judged) {
            retell_endpoint_of(unjudged, review, findings);
        }
        network::check(review, infrastructure.map(|it| &it.endpoint), findings);
    }
}

fn check_references(review: &Review<'_, Cluster>, findings: &mut Findings) {
    let cluster = review.new;
    check_reference(review, |it| &it.control_plane, Expected::CONTROL_PLANE, findings);
    check_reference(review, |it| &it.infrastructure, Expected::INFRASTRUCTURE_CLUSTER, findings);
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses the removal in `validate`.
    if review.old.is_some_and(|old| old.topology.is_written) {
        findings.forbidden(&REMOVED, &cluster.topology, "may not be removed");
    }
    if !cluster.control_plane.is_written && !cluster.infrastructure.is_written {
        let message = "should have a topology, or a controlPlaneRef and an infrastructureRef";
        findings
            .required(&REFERENCE, &cluster.meta.spec, message)
            .doubtful()
            .assuming(Premise::IsBeingWritten);
    }
}

fn check_reference(
    review: &Review<'_, Cluster>,
    pick: fn(&Cluster) -> &ObjectReference,
    expected: Expected,
    findings: &mut Findings,
) {
    let reference = pick(review.new);
    if reference.is_written {
        references::check_optional(review, reference, expected, findings);
    } else if review.old.is_some_and(|old| pick(old).is_written) {
        // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses the removal in `validate`.
        findings
            .forbidden(&REMOVED, reference, "may not be removed")
            .certain_if(review.new.meta.needs_at_least(Release(10)));
    }
}

/// Judges the endpoint in the Cluster itself. `infrastructure` is the provider's object, if that
/// has an endpoint too.
fn check_own_endpoint(
    review: &Review<'_, Cluster>,
    infrastructure: Option<&Part<InfrastructureCluster>>,
    findings: &mut Findings,
) {
    let cluster = review.new;
    let subject = Subject {
        endpoint: &cluster.endpoint,
        old: review.old.map(|old| &old.endpoint),
        holder: &cluster.meta,
        machine_ranges: &[],
        cluster: Some(cluster),
    };
    endpoint::check(&subject, review.neighbours, findings);
    let host = &cluster.endpoint.host;
    if infrastructure.is_some_and(|it| !it.endpoint.host.may_equal(host.as_str())) {
        findings.invalid(&endpoint::CONFLICT, host, "differs from the infrastructure cluster's");
    }
}

/// Judges the endpoint of a provider's object that gets no findings of its own, and reports the
/// faults as warnings at the Cluster's reference to it.
fn retell_endpoint_of(
    infrastructure: &Part<InfrastructureCluster>,
    review: &Review<'_, Cluster>,
    findings: &mut Findings,
) {
    if infrastructure.endpoint.host.has_placeholder() {
        return;
    }
    let subject = Subject {
        endpoint: &infrastructure.endpoint,
        old: None,
        holder: &infrastructure.meta,
        machine_ranges: &infrastructure.machine_ranges,
        cluster: Some(review.new),
    };
    let kind = &infrastructure.id().kind;
    for finding in findings.added_by(|it| endpoint::check(&subject, review.neighbours, it)) {
        finding.message = format!("in the {kind}, {} {}", finding.field, finding.message);
        finding.field = (&review.new.infrastructure).into();
        finding.doubtful();
    }
}
