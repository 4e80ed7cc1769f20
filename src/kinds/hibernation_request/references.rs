//! The other objects that a request names: whether the caller may use them, and whether they exist.
//!
//! Both are asked only of the write that names an object. So whoever may edit a request can wake
//! its machines without access to its credentials, and learns nothing about them.

use std::sync::Arc;

use super::target::{Provider, TARGET};
use super::{HibernationRequestSpec, duplicate, selection};
use crate::apis::identity::Identified;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::apis::{ApiVersion, cluster_api, rufio};
use crate::checks::access;
use crate::checks::secret::{self, SecretExists};
use crate::kinds::hive::cluster_deployment::Hibernatable;
use crate::policy::selector::LabelSelector;
use crate::policy::{
    Access, Answer, Findings, Json, Lookup, Path, Request, Resource, SPEC, Seen, View,
    is_defaulted, rules,
};
use crate::syntax::names;

rules! {
    /// No object can have such a name, so the reference could never be resolved.
    OBJECT_REFERENCE = deny "object-reference";
    /// The request cannot work until the Secret or target exists. It may be about to be created, or
    /// its name may be misspelt. Only what is newly named is looked up, and `clusterRef` never is.
    REFERENCE_MISSING = warn "reference-missing";
    /// Hive can stop machines only on AWS, Azure, GCP and IBM Cloud. Elsewhere they would go on
    /// running. A fake cluster is exempt.
    TARGET_PLATFORM = deny "target-platform";
}

/// Only access is asked for these two, and RBAC grants that for all versions alike.
pub(super) const CLUSTER: Resource = cluster_api::cluster(ApiVersion::V1Beta1);
pub(super) const MACHINE: Resource = cluster_api::machine(ApiVersion::V1Beta1);

pub(super) fn check(request: &Request<'_, HibernationRequestSpec>, findings: &mut Findings) {
    let new = &request.new.spec;
    // The operator can let a target change. The credentials and the kubeconfig then serve other
    // machines, so everything counts as newly named.
    let old = request.old.map(|old| &old.spec).filter(|old| old.target == new.target);
    let scope =
        |is_new| Scope { namespace: request.new.namespace(), lookup: request.lookup, is_new };

    check_targets(request, &scope(old.is_none()), findings);
    let is_cluster_new = old.is_none_or(|old| old.cluster_ref != new.cluster_ref);
    check_cluster(new, &scope(is_cluster_new), findings);
    let is_kubeconfig_new =
        old.is_none_or(|old| old.kubeconfig_secret_ref != new.kubeconfig_secret_ref);
    check_kubeconfig(request, &scope(is_kubeconfig_new), findings);
}

fn check_targets(
    request: &Request<'_, HibernationRequestSpec>,
    scope: &Scope<'_>,
    findings: &mut Findings,
) {
    let target = &request.new.spec.target;
    // A target that uses nodegate's own identity names no Secret. The operator's grant stands in
    // for the caller's access.
    let is_granted = target.grant(scope.namespace, request.settings.grants).is_some();
    let mut may_use_target = !scope.is_new;
    for (name, provider) in target.providers() {
        let path = TARGET.field(name);
        let is_newly_usable =
            if is_granted { scope.is_new } else { scope.check_target(provider, path, findings) };
        if is_newly_usable {
            duplicate::check(request, provider, path, findings);
            may_use_target = true;
        }
    }
    if may_use_target {
        selection::check(request, findings);
    }
}

fn check_cluster(spec: &HibernationRequestSpec, scope: &Scope<'_>, findings: &mut Findings) {
    let Some(cluster) = &spec.cluster_ref else { return };
    let path = SPEC.field("clusterRef");
    scope.check_patched(CLUSTER, &cluster.name, path.field("name"), findings);
    // On bare metal nodegate annotates the Cluster's Machines, and their names are not known yet.
    if spec.target.bare_metal().is_some() {
        scope.newly_permits("patch", MACHINE, "", path, findings);
    }
}

fn check_kubeconfig(
    request: &Request<'_, HibernationRequestSpec>,
    scope: &Scope<'_>,
    findings: &mut Findings,
) {
    let Some(kubeconfig) = &request.new.spec.kubeconfig_secret_ref else { return };
    let path = SPEC.field("kubeconfigSecretRef");
    secret::check_key(&kubeconfig.key, path.field("key"), findings);
    if is_defaulted(request.new.raw, path) {
        // The default Secret need not exist. Cluster API may write it later, and a resume works
        // without it.
        scope.may_read(&kubeconfig.name, path.field("name"), findings);
    } else {
        scope.check_secret(&kubeconfig.name, path.field("name"), findings);
    }
}

/// Checks one reference. Each method returns whether the reference is new and the caller may use
/// it; only then may anything be said about what exists.
struct Scope<'a> {
    namespace: &'a str,
    lookup: Lookup<'a>,
    is_new: bool,
}

impl Scope<'_> {
    fn check_target(&self, target: Provider<'_>, path: Path<'_>, findings: &mut Findings) -> bool {
        match target {
            Provider::BareMetalHosts(selector) => {
                self.check_selected::<Host>(selector, path.field("selector"), findings)
            }
            Provider::TinkerbellHardware(selector) => {
                // Hardware is switched on and off by Rufio Jobs, which nodegate creates.
                self.newly_permits("create", rufio::JOB, "", path, findings);
                self.check_selected::<Hardware>(selector, path.field("selector"), findings)
            }
            Provider::ClusterDeployment(name) => {
                self.check_deployment(name, path.field("name"), findings)
            }
            cloud => cloud.credentials().is_some_and(|secret| {
                self.check_secret(&secret.name, path.field("credentialsSecretRef.name"), findings)
            }),
        }
    }

    fn check_selected<V: Identified>(
        &self,
        selector: &LabelSelector,
        field: Path<'_>,
        findings: &mut Findings,
    ) -> bool {
        let resource = V::RESOURCE;
        // Labels change, so any server in the namespace may come to be selected.
        if !self.newly_permits("patch", resource, "", field, findings) {
            return false;
        }
        if !selector.is_empty()
            && selector.constraints().is_some()
            && let Some(servers) = selector.select::<V>(Some(self.namespace), self.lookup)
            && servers.is_empty()
        {
            let message = format!("matches no {} in this namespace yet", resource.kind);
            findings.not_found(&REFERENCE_MISSING, field, message);
        }
        true
    }

    fn check_deployment(&self, name: &str, field: Path<'_>, findings: &mut Findings) -> bool {
        // A patch returns the object, so whoever may patch it may see it.
        if !self.check_patched(Hibernatable::RESOURCE, name, field, findings) {
            return false;
        }
        if self.find::<Hibernatable>(name, field, findings).is_some_and(|found| !found.is_supported)
        {
            let message = "must name a cluster on a platform that Hive can hibernate";
            findings
                .forbidden(&TARGET_PLATFORM, field, message)
                .showing(name)
                .hint("for bare metal, use the bareMetalHosts target");
        }
        true
    }

    fn may_read(&self, secret: &str, field: Path<'_>, findings: &mut Findings) -> bool {
        secret::check_name(secret, field, findings)
            && self.newly_permits("get", Resource::SECRET, secret, field, findings)
    }

    fn check_secret(&self, name: &str, field: Path<'_>, findings: &mut Findings) -> bool {
        let usable = self.may_read(name, field, findings);
        if usable {
            self.find::<SecretExists>(name, field, findings);
        }
        usable
    }

    fn check_patched(
        &self,
        resource: Resource,
        name: &str,
        field: Path<'_>,
        findings: &mut Findings,
    ) -> bool {
        if names::is_subdomain(name) {
            return self.newly_permits("patch", resource, name, field, findings);
        }
        let message = format!("must be the name of a {} in this namespace", resource.kind);
        if name.is_empty() {
            findings.required(&OBJECT_REFERENCE, field, message);
        } else {
            findings.invalid(&OBJECT_REFERENCE, field, message).showing(name);
        }
        false
    }

    fn newly_permits(
        &self,
        verb: &'static str,
        resource: Resource,
        name: &str,
        field: Path<'_>,
        findings: &mut Findings,
    ) -> bool {
        let access = Access::to(verb, resource, self.namespace, name);
        self.is_new && access::require(&access, field, self.lookup, findings)
    }

    fn find<V: View>(
        &self,
        name: &str,
        field: Path<'_>,
        findings: &mut Findings,
    ) -> Option<Arc<Seen<V>>> {
        let answer = self.lookup.get::<V>(self.namespace, name);
        if matches!(answer, Answer::Absent) {
            let message = format!("no such {} exists in this namespace yet", V::RESOURCE.kind);
            findings.not_found(&REFERENCE_MISSING, field, message).showing(name);
        }
        answer.found()
    }
}
