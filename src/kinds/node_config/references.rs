//! The Secrets that a NodeConfig names, and who may name them.

use std::collections::HashSet;

use super::bmc::CREDENTIALS_NAME_FIELD;
use super::host_settings::SecretReference;
use super::spec::{NodeConfigSpec, ValueFrom};
use crate::checks::{access, secret};
use crate::policy::{Access, Findings, Json, Path, Request, Resource, SPEC};

/// A Secret, and where its content goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reference<'a> {
    /// Empty for the NodeConfig's own.
    namespace: &'a str,
    pub name: &'a str,
    pub key: Option<&'a str>,
    destination: Destination<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Destination<'a> {
    Bmc { verified: bool },
    File(&'a str),
    Password(&'a str),
    AuthorizedKeys(&'a str),
    Host(&'static str),
}

impl NodeConfigSpec {
    /// Calls `visit` with each reference and the paths of its name and its key.
    pub(super) fn each_reference<'a>(
        &'a self,
        mut visit: impl FnMut(Reference<'a>, Path<'_>, Path<'_>),
    ) {
        let whole = |name, destination| Reference { namespace: "", name, key: None, destination };
        if let Some(bmc) = &self.bmc
            && let Some(name) = &bmc.credentials_name
        {
            let verified = bmc.disable_certificate_verification != Some(true);
            let field = CREDENTIALS_NAME_FIELD;
            visit(whole(name, Destination::Bmc { verified }), field, field);
        }
        let host = &self.host;
        let placed = |data: &'a Option<SecretReference>| {
            data.as_ref().map(|data| (&*data.namespace, &data.name))
        };
        let for_ramdisk = host.preprovisioning_network_data_name.as_ref();
        for (field, secret) in [
            ("host.networkData.name", placed(&host.network_data)),
            ("host.metaData.name", placed(&host.meta_data)),
            ("host.preprovisioningNetworkDataName", for_ramdisk.map(|name| ("", name))),
        ] {
            if let Some((namespace, name)) = secret {
                let reference = Reference { namespace, ..whole(name, Destination::Host(field)) };
                visit(reference, SPEC.field(field), SPEC.field(field));
            }
        }
        let mut keyed = |from: &'a Option<ValueFrom>, destination, path: Path<'_>| {
            let Some(ValueFrom { secret }) = from else { return };
            let reference =
                Reference { key: Some(&secret.key), ..whole(&secret.name, destination) };
            visit(reference, path.field("secret.name"), path.field("secret.key"));
        };
        for (path, file) in SPEC.field("files").items(&self.files) {
            keyed(&file.content_from, Destination::File(&file.path), path.field("contentFrom"));
        }
        for (path, user) in SPEC.field("users").items(&self.users) {
            keyed(&user.passwd_from, Destination::Password(&user.name), path.field("passwdFrom"));
            let field = path.field("sshAuthorizedKeysFrom");
            keyed(&user.ssh_authorized_keys_from, Destination::AuthorizedKeys(&user.name), field);
        }
    }

    pub(super) fn references(&self) -> Vec<Reference<'_>> {
        let mut references = Vec::new();
        self.each_reference(|reference, _, _| references.push(reference));
        references
    }

    pub(super) fn bmc_address(&self) -> &str {
        self.bmc.as_ref().map_or("", |bmc| &bmc.address)
    }
}

pub(super) fn check(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    let new = request.new;
    // Access is asked only for a reference that is new. With another BMC this is another server, so
    // every Secret then goes somewhere new.
    let same_server = request.old.filter(|old| old.spec.bmc_address() == new.spec.bmc_address());
    let granted: HashSet<_> = same_server.iter().flat_map(|old| old.spec.references()).collect();
    new.spec.each_reference(|reference, name_field, key_field| {
        secret::check_name(reference.name, name_field, findings);
        if let Some(key) = reference.key {
            secret::check_key(key, key_field, findings);
        }
        if reference.name == new.name() {
            let message = "may not be the NodeConfig's own name, which its user data Secret takes";
            findings.forbidden(&secret::SECRET_REFERENCE, name_field, message);
        }
        if !granted.contains(&reference) && !reference.name.is_empty() {
            // Access is asked in the namespace that is named. The rule against another namespace
            // can be waived, and older releases of Metal3 would read the Secret there.
            let namespace = Some(reference.namespace).filter(|given| !given.is_empty());
            let namespace = namespace.unwrap_or(new.namespace());
            let access = Access::to("get", Resource::SECRET, namespace, reference.name);
            access::require(&access, name_field, request.lookup, findings);
        }
    });
}
