//! The defaults that come from Cluster API: the hosts' Cluster, and that Cluster's kubeconfig.
//!
//! Each makes nodegate use another object, so it is filled only if the caller is known to have
//! access to that object too.

use std::collections::BTreeSet;

use serde_json::json;

use super::references::{CLUSTER, MACHINE};
use super::spec::DEFAULT_KUBECONFIG_KEY;
use super::{HibernationRequestSpec, selection};
use crate::policy::{Access, Draft, FieldPath, Json, Path, Request, Resource, SPEC, is_defaulted};
use crate::syntax::names;

type Change<'a> = Request<'a, HibernationRequestSpec>;

/// This field is filled as a whole, whereas a site default is filled member by member. So this
/// default can be recognised, and withdrawn when the Cluster changes.
pub(crate) const KUBECONFIG: Path<'static> = SPEC.field("kubeconfigSecretRef");

pub(super) fn fill(request: &Change<'_>, draft: &mut Draft<'_>) {
    let spec = &request.new.spec;
    if spec.target.cluster_deployment.is_some() {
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

/// The one Cluster that would replace the selected hosts, if the caller may hold it.
fn only_cluster(request: &Change<'_>) -> Option<String> {
    let hosts = request.new.spec.target.bare_metal()?;
    let namespace = request.new.namespace();
    let members = selection::select(hosts, namespace, request.lookup).into_iter();
    let members = members.filter_map(|host| host.membership);
    let at_risk = members.filter(|member| !member.is_exempt && member.namespace == namespace);
    let mut clusters = BTreeSet::from_iter(at_risk.filter_map(|member| member.cluster));
    let cluster = clusters.pop_first().filter(|_| clusters.is_empty())?;
    // All three are asked before any answer is used, so that one round trip fetches them.
    let may_patch_hosts = may(request, "patch", hosts.operator.resource(), "");
    let may_patch_cluster = may(request, "patch", CLUSTER, &cluster);
    let may_patch_machines = may(request, "patch", MACHINE, "");
    (may_patch_hosts && may_patch_cluster && may_patch_machines).then_some(cluster)
}

fn fill_kubeconfig(request: &Change<'_>, secret: Option<String>, draft: &mut Draft<'_>) {
    let field = FieldPath::from(KUBECONFIG);
    let present = request.new.spec.kubeconfig_secret_ref.as_ref().map(|given| &given.name);
    if present == secret.as_ref() {
        // The API server may call the webhook twice. The second call sees the Secret that the first
        // filled for a changed Cluster, and must keep it on record as a default.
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
