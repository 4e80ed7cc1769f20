//! Fields that go wrong once the template is copied into machines.

use super::MACHINE;
use super::spec::{MachineSpec, Metal3TemplateSpec, SecretReference};
use crate::checks::access;
use crate::policy::{Access, Findings, Json, Request, Resource, rules};

rules! {
    /// Recent releases of Metal3 refuse a machine whose Secrets are in another namespace. The
    /// template is stored, but no machine can be made from it.
    SECRET_NAMESPACE = warn "metal3-secret-namespace";
    /// providerID identifies one machine, and every copy of the template would share it.
    PROVIDER_ID = warn "metal3-provider-id";
}

/// One of the Secrets that each machine is installed with.
struct NamedSecret<'a> {
    /// The field of the machine that gives its namespace.
    namespace_field: &'static str,
    reference: &'a SecretReference,
}

fn secrets(machine: &MachineSpec) -> [NamedSecret<'_>; 3] {
    [
        NamedSecret { namespace_field: "userData.namespace", reference: &machine.user_data },
        NamedSecret { namespace_field: "metaData.namespace", reference: &machine.meta_data },
        NamedSecret { namespace_field: "networkData.namespace", reference: &machine.network_data },
    ]
}

pub(super) fn check(request: &Request<'_, Metal3TemplateSpec>, findings: &mut Findings) {
    let machine = request.new.spec.machine();
    for secret in secrets(machine) {
        check_secret(&secret, request, findings);
    }
    if !machine.provider_id.is_empty() {
        findings
            .forbidden(&PROVIDER_ID, MACHINE.field("providerID"), "should not be set in a template")
            .hint("to use one host, label it and select it in hostSelector");
    }
}

fn check_secret(
    secret: &NamedSecret<'_>,
    request: &Request<'_, Metal3TemplateSpec>,
    findings: &mut Findings,
) {
    let SecretReference { name, namespace } = secret.reference;
    let own = request.new.namespace();
    // A file need not say which namespace it is meant for.
    if own.is_empty() || namespace.is_empty() || namespace == own {
        return;
    }
    let field = MACHINE.field(secret.namespace_field);
    findings
        .invalid(&SECRET_NAMESPACE, field, "should be the template's own")
        .showing(namespace)
        .hint("copy the Secret to the template's namespace");
    // Older releases of Metal3 read it with their own permissions, and hand it to the server.
    let mut stored = request.old.into_iter().flat_map(|old| secrets(old.spec.machine()));
    if !stored.any(|old| old.reference == secret.reference) {
        let needed = Access::to("get", Resource::SECRET, namespace, name);
        access::require(&needed, field, request.lookup, findings);
    }
}
