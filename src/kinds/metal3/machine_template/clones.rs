//! Fields that go wrong once the template is copied into machines.

use super::MACHINE;
use super::spec::{Machine, Metal3TemplateSpec, SecretReference, Version};
use crate::checks::access;
use crate::policy::{Access, Findings, Json, Request, Resource, rules};

rules! {
    /// Recent releases of Metal3 refuse a machine whose Secrets are in another namespace. The
    /// template is stored, but no machine can be made from it.
    SECRET_NAMESPACE = warn "metal3-secret-namespace";
    /// providerID identifies one machine, and every copy of the template would share it.
    PROVIDER_ID = warn "metal3-provider-id";
}

fn secrets<V: Default>(machine: &Machine<V>) -> [(&'static str, &SecretReference); 3] {
    [
        ("userData.namespace", &machine.user_data),
        ("metaData.namespace", &machine.meta_data),
        ("networkData.namespace", &machine.network_data),
    ]
}

pub(super) fn check<V: Version>(
    request: &Request<'_, Metal3TemplateSpec<V>>,
    findings: &mut Findings,
) {
    let (machine, namespace) = (request.new.spec.machine(), request.new.namespace());
    for (field, secret) in secrets(machine) {
        // A file need not say which namespace it is meant for.
        if namespace.is_empty() || ["", namespace].contains(&secret.namespace.as_str()) {
            continue;
        }
        findings
            .invalid(&SECRET_NAMESPACE, MACHINE.field(field), "should be the template's own")
            .showing(&secret.namespace)
            .hint("copy the Secret to the template's namespace");
        // Older releases of Metal3 read it with their own permissions, and hand it to the server.
        let mut stored = request.old.into_iter().flat_map(|old| secrets(old.spec.machine()));
        if !stored.any(|(_, old)| (&old.namespace, &old.name) == (&secret.namespace, &secret.name))
        {
            let needed = Access::to("get", Resource::SECRET, &secret.namespace, &secret.name);
            access::require(&needed, MACHINE.field(field), request.lookup, findings);
        }
    }
    if !machine.provider_id.is_empty() {
        findings
            .forbidden(&PROVIDER_ID, MACHINE.field("providerID"), "should not be set in a template")
            .hint("to use one host, label it and select it in hostSelector");
    }
}
