//! The objects that a MachineController names, and whether the caller may hand them to its pods.

use super::MachineControllerSpec;
use super::stack::{CA_SECRET, DEPLOYMENT, SERVING_SECRET};
use crate::checks::{access, secret};
use crate::policy::{Access, Findings, Json, Path, Request, Resource, SPEC, rules};
use crate::syntax::names;

rules! {
    /// nodegate writes these Secrets itself, and one holds the CA's key, which no pod may see.
    OWN_SECRET = deny "machine-controller-own-secret";
    /// No ConfigMap can have such a name or key, so the pods could never start.
    CA_BUNDLE = deny "machine-controller-ca-bundle";
    /// The old tenant would keep its registration of the webhook, and could no longer write
    /// Machines. To change the credentials, change the Secret's content.
    TENANT_IMMUTABLE = deny "machine-controller-tenant-immutable";
}

const KUBECONFIG: Path<'static> = Path::root("spec.kubeconfigSecretRef");

pub(super) fn check(request: &Request<'_, MachineControllerSpec>, findings: &mut Findings) {
    let new = &request.new.spec;
    let old = request.old.map(|old| &old.spec);
    let needs_access = old.is_none_or(|old| changes_exposure(old, new));
    let require = |verb, resource, name: &str, field: Path<'_>, findings: &mut Findings| {
        if needs_access {
            let access = Access::to(verb, resource, request.new.namespace(), name);
            access::require(&access, field, request.lookup, findings);
        }
    };
    require("create", DEPLOYMENT, "", SPEC, findings);

    let mut check_secret = |name: &str, field: Path<'_>| {
        if [CA_SECRET, SERVING_SECRET].contains(&name) {
            let message = "may not be one of the Secrets that nodegate writes for this stack";
            findings.forbidden(&OWN_SECRET, field, message).showing(name);
        }
        if secret::check_name(name, field, findings) {
            require("get", Resource::SECRET, name, field, findings);
        }
    };
    check_secret(&new.kubeconfig_secret_ref.name, KUBECONFIG.field("name"));
    if let Some(credentials) = &new.credentials_secret_ref {
        check_secret(&credentials.name, SPEC.field("credentialsSecretRef.name"));
    }
    for (item, pull) in SPEC.field("imagePullSecrets").items(&new.image_pull_secrets) {
        check_secret(&pull.name, item.field("name"));
    }
    secret::check_key(&new.kubeconfig_secret_ref.key, KUBECONFIG.field("key"), findings);
    check_ca_bundle(new, findings);
    if let Some(old) = old {
        check_same_tenant(old, new, findings);
    }
}

fn check_same_tenant(
    old: &MachineControllerSpec,
    new: &MachineControllerSpec,
    findings: &mut Findings,
) {
    let stored = &old.kubeconfig_secret_ref;
    // A malformed reference has never reached a tenant, so it may be corrected.
    let was_usable = names::is_subdomain(&stored.name) && names::is_data_key(&stored.key);
    if was_usable && *stored != new.kubeconfig_secret_ref {
        findings.forbidden(&TENANT_IMMUTABLE, KUBECONFIG, "may not be changed").hint(
            "change the Secret's content, or delete the MachineController and create it anew",
        );
    }
}

/// Whether an update changes which Secrets the pods get, which program gets them, or which
/// servers that program trusts with them.
fn changes_exposure(old: &MachineControllerSpec, new: &MachineControllerSpec) -> bool {
    old.kubeconfig_secret_ref != new.kubeconfig_secret_ref
        || old.credentials_secret_ref != new.credentials_secret_ref
        || old.image_pull_secrets != new.image_pull_secrets
        || old.image_repository != new.image_repository
        || old.version != new.version
        || old.ca_bundle_config_map_ref != new.ca_bundle_config_map_ref
}

fn check_ca_bundle(spec: &MachineControllerSpec, findings: &mut Findings) {
    let Some(bundle) = &spec.ca_bundle_config_map_ref else { return };
    let path = SPEC.field("caBundleConfigMapRef");
    if !names::is_subdomain(&bundle.name) {
        let message = "must be the name of a ConfigMap in this namespace";
        findings.invalid(&CA_BUNDLE, path.field("name"), message).showing(&bundle.name);
    }
    if !names::is_data_key(&bundle.key) {
        let message = "must be a ConfigMap's key: letters, digits, '-', '_' and '.'";
        findings.invalid(&CA_BUNDLE, path.field("key"), message).showing(&bundle.key);
    }
}
