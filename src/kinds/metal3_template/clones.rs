//! Fields that go wrong once the template is copied into machines.

use super::MACHINE;
use super::spec::Machine;
use crate::policy::{Findings, rules};

rules! {
    /// Recent releases of Metal3 refuse a machine whose Secrets are in another namespace. The
    /// template is stored, but no machine can be made from it.
    SECRET_NAMESPACE = warn "metal3-secret-namespace";
    /// providerID identifies one machine, and every copy of the template would share it.
    PROVIDER_ID = warn "metal3-provider-id";
}

pub(super) fn check<V: Default>(machine: &Machine<V>, namespace: &str, findings: &mut Findings) {
    for (field, secret) in [
        ("userData.namespace", &machine.user_data),
        ("metaData.namespace", &machine.meta_data),
        ("networkData.namespace", &machine.network_data),
    ] {
        // A file need not say which namespace it is meant for.
        if !namespace.is_empty() && !secret.namespace.is_empty() && secret.namespace != namespace {
            findings
                .invalid(&SECRET_NAMESPACE, MACHINE.field(field), "should be the template's own")
                .showing(&secret.namespace)
                .hint("copy the Secret to the template's namespace");
        }
    }
    if !machine.provider_id.is_empty() {
        findings
            .forbidden(&PROVIDER_ID, MACHINE.field("providerID"), "should not be set in a template")
            .hint("to use one host, label it and select it in hostSelector");
    }
}
