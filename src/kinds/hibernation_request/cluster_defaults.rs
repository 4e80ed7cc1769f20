//! The defaults that come from Cluster API: the hosts' Cluster, and that Cluster's kubeconfig.
//!
//! Each makes nodegate use another object, so it is filled only for a caller who may use it too.

use std::collections::BTreeSet;

use serde_json::json;

use super::references::{CLUSTER, MACHINE};
use super::spec::DEFAULT_KUBECONFIG_KEY;
use super::{HibernationRequestSpec, is_write, selection};
use crate::policy::{Access, Draft, FieldPath, Json, Path, Request, Resource, SPEC, is_defaulted};
use crate::syntax::names;

type Change<'a> = Request<'a, HibernationRequestSpec>;

/// It is filled as a whole, which tells it from a site default and lets it be withdrawn.
pub(crate) const KUBECONFIG: Path<'static> = SPEC.field("kubeconfigSecretRef");

pub(super) fn fill(request: &Change<'_>, draft: &mut Draft<'_>) {
    let spec = &request.new.spec;
    // A controller also applies defaults, but for nobody whose access was checked.
    if !is_write(request) || spec.target.cluster_deployment.is_some() {
        return;
    }
    let named = spec.cluster_ref.as_ref().map(|cluster| cluster.name.clone());
    let cluster = named.or_else(|| {
        let cluster = only_cluster(request)?;
        draft.fill(SPEC.field("clusterRef.name"), cluster.as_str());
        Some(cluster)
    });
    let secret = cluster.map(|cluster| format!("{cluster}-kubeconfig"));
    fill_kubeconfig(request, secret.filter(|name| names::is_subdomain(name)), draft);
}

fn may(request: &Change<'_>, verb: &'static str, resource: Resource, name: &str) -> bool {
    let access = Access::to(verb, resource, request.new.namespace(), name);
    request.lookup.permits(&access) == Some(true)
}

fn only_cluster(request: &Change<'_>) -> Option<String> {
    let (hosts, namespace) = (request.new.spec.target.bare_metal()?, request.new.namespace());
    let members = selection::select(hosts, namespace, request.lookup).into_iter();
    let members = members.filter_map(|host| host.membership);
    let at_risk = members.filter(|member| !member.is_exempt && member.namespace == namespace);
    let mut clusters = BTreeSet::from_iter(at_risk.filter_map(|member| member.cluster));
    let cluster = clusters.pop_first().filter(|_| clusters.is_empty())?;
    let needed = [(hosts.operator.resource(), ""), (CLUSTER, &cluster), (MACHINE, "")];
    // All are asked at once, which saves two round trips.
    let answers = needed.map(|(resource, name)| may(request, "patch", resource, name));
    (answers == [true; 3]).then_some(cluster)
}

fn fill_kubeconfig(request: &Change<'_>, secret: Option<String>, draft: &mut Draft<'_>) {
    let field = FieldPath::from(KUBECONFIG);
    let present = request.new.spec.kubeconfig_secret_ref.as_ref().map(|given| &given.name);
    if present == secret.as_ref() {
        // A second pass must not take the Secret of a changed Cluster for the user's own choice.
        if is_defaulted(draft.original(), KUBECONFIG) && !draft.is_ours(&field) {
            draft.follow(KUBECONFIG, None);
        }
        return;
    }
    draft.withdraw(&field);
    if !draft.has(&field)
        && let Some(name) = secret.filter(|name| may(request, "get", Resource::SECRET, name))
    {
        draft.fill(field, json!({"name": name, "key": DEFAULT_KUBECONFIG_KEY}));
    }
}
