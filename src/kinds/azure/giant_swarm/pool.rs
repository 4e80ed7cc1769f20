//! What both halves of a node pool share: whether azure-operator runs it, and for which cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::{
    CLUSTER_LABEL, LABELS, OPERATOR_VERSION_LABEL, ORGANIZATION_LABEL, RELEASE_LABEL, release,
};
use crate::apis::cluster_api;
use crate::policy::{
    Findings, Freshness, Json, Lookup, MatchCondition, Request, Resource, Seen, View, rules,
};

rules! {
    /// azure-operator finds a pool's cluster and its Azure credentials by the labels
    /// giantswarm.io/cluster and giantswarm.io/organization. They must name one Cluster and its
    /// organization, and a pool cannot move to another organization.
    OWNER = deny "azure-pool-owner";
    /// A pool gets no machines until its Cluster and its AzureMachinePool exist. It is only a
    /// warning, because GitOps tools and restores create objects in any order.
    MISSING = warn "azure-pool-reference-missing";
    /// azure-operator cannot carry this change over to a scale set that exists. Make a new pool.
    IMMUTABLE = deny "azure-pool-immutable";
}

pub(crate) const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";

/// Without one of these labels [`is_operated`] is false, whatever else the cluster holds.
pub(crate) const MAY_BE_OPERATED: MatchCondition = MatchCondition {
    name: "leads-to-a-release",
    expression: "\
['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version',
  'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name'
].exists(key, object.?metadata.?labels[?key].orValue('') != '')",
};

/// The labels of a Cluster, in whichever version is served.
pub(crate) struct Cluster<const V1BETA2: bool> {
    id: Option<String>,
    organization: Option<String>,
    release: Option<String>,
}

impl<const V1BETA2: bool> View for Cluster<V1BETA2> {
    const RESOURCE: Resource =
        cluster_api::resource(cluster_api::GROUP, V1BETA2, "Cluster", "clusters");

    fn read(cluster: &Value) -> Self {
        let [id, organization, release] = [CLUSTER_LABEL, ORGANIZATION_LABEL, RELEASE_LABEL]
            .map(|key| label(cluster, key).map(str::to_owned));
        Self { id, organization, release }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        Vec::from_iter(seen.id.clone())
    }
}

fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object.label(key).filter(|value| !value.is_empty())
}

/// Whether azure-operator is known to run this pool. Giant Swarm's other labels do not say so:
/// its plain CAPZ clusters have them too.
pub(crate) fn is_operated(pool: &Value, lookup: Lookup<'_>) -> bool {
    let has_operator = |label: String| {
        let release = release::find(lookup, &label).found();
        release.is_some_and(|it| it.component("azure-operator").is_some_and(|v| !v.is_empty()))
    };
    label(pool, OPERATOR_VERSION_LABEL).is_some()
        || release_label(pool, lookup).is_some_and(has_operator)
}

/// The pool's own, or else its Cluster's.
pub(crate) fn release_label(pool: &Value, lookup: Lookup<'_>) -> Option<String> {
    label(pool, RELEASE_LABEL).map(str::to_owned).or_else(|| {
        let name = label(pool, CLUSTER_NAME_LABEL).or_else(|| label(pool, CLUSTER_LABEL))?;
        match lookup.get::<Cluster<true>>(pool.namespace(), name).found() {
            Some(cluster) => cluster.release.clone(),
            None => lookup.get::<Cluster<false>>(pool.namespace(), name).found()?.release.clone(),
        }
    })
}

/// Whether the rules have anything to say of this write.
pub(crate) fn is_judged<Spec>(request: &Request<'_, Spec>) -> bool {
    let is_leaving = request.old.is_some_and(Json::is_being_deleted);
    !is_leaving && is_operated(request.new.raw, request.lookup)
}

pub(crate) fn check_owner<Spec>(request: &Request<'_, Spec>, findings: &mut Findings) {
    let pool = request.new.raw;
    if let Some(old) = request.old {
        // A pool that lacks the label may gain it.
        let before = label(old.raw, ORGANIZATION_LABEL);
        if before.is_some() && before != label(pool, ORGANIZATION_LABEL) {
            findings.forbidden(&OWNER, LABELS.key(ORGANIZATION_LABEL), "may not be changed");
        }
        return;
    }
    for key in [CLUSTER_LABEL, ORGANIZATION_LABEL] {
        if label(pool, key).is_none() {
            findings.required(&OWNER, LABELS.key(key), "must be the same as on the Cluster");
        }
    }
    if let Some(id) = label(pool, CLUSTER_LABEL) {
        check_cluster(id, label(pool, ORGANIZATION_LABEL), request.lookup, findings);
    }
}

fn check_cluster(
    id: &str,
    organization: Option<&str>,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    let clusters = |how| {
        let served =
            [organizations::<false>(id, how, lookup), organizations::<true>(id, how, lookup)];
        let is_known = served.iter().any(Option::is_some);
        is_known.then(|| Organizations::from_iter(served.into_iter().flatten().flatten()))
    };
    let is_fit = |clusters: &Organizations| {
        let is_other = |theirs: &String| organization.is_some_and(|ours| ours != theirs);
        clusters.len() <= 1 && !clusters.values().flatten().any(is_other)
    };
    let clusters = match clusters(Freshness::MayLag) {
        Some(cached) if !is_fit(&cached) => clusters(Freshness::Current),
        cached => cached,
    };
    let Some(clusters) = clusters else { return };
    let field = LABELS.key(CLUSTER_LABEL);
    // Another namespace's names are not the caller's to learn.
    if clusters.is_empty() {
        findings.not_found(&MISSING, field, "is on no Cluster yet").showing(id);
    } else if clusters.len() > 1 {
        findings.invalid(&OWNER, field, "must be on only one Cluster").showing(id);
    } else if !is_fit(&clusters) {
        let field = LABELS.key(ORGANIZATION_LABEL);
        findings.invalid(&OWNER, field, "must be the same as on the Cluster");
    }
}

/// By the namespace and name of a Cluster.
type Organizations = BTreeMap<(String, String), Option<String>>;

/// Those of the Clusters with this ID; `None` if that is unknown.
fn organizations<const V1BETA2: bool>(
    id: &str,
    how: Freshness,
    lookup: Lookup<'_>,
) -> Option<Organizations> {
    let entry = |cached: Arc<Seen<Cluster<V1BETA2>>>| {
        let cluster = match how {
            Freshness::MayLag => cached,
            Freshness::Current => lookup.current(&cached.namespace, &cached.name).found()?,
        };
        let place = (cluster.namespace.clone(), cluster.name.clone());
        (cluster.id.as_deref() == Some(id)).then(|| (place, cluster.organization.clone()))
    };
    Some(lookup.with_key(id)?.into_iter().filter_map(entry).collect())
}
