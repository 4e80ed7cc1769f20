//! Deleting a Namespace or a CRD deletes many objects at once.

use serde_json::Value;

use super::hardware::HardwareState;
use super::{ServerEffect, ServerState, between};
use crate::apis::consent::DeletionConsent;
use crate::apis::metal3::{HOST, Host};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{Json, Lookup, Path, Related, Resource, Seen, View};

/// An object that takes others with it when it is deleted.
#[derive(Clone, Copy)]
pub(crate) enum Sweep<'a> {
    Namespace { name: &'a str },
    Definition { name: &'a str, group: &'a str, kind: &'a str },
}

/// What happens to a server whose object is swept away.
pub(crate) struct SweptServer {
    pub place: Related,
    pub effect: ServerEffect,
    /// The object's own consent to being deleted.
    pub consent: DeletionConsent,
}

impl<'a> Sweep<'a> {
    pub(crate) fn is_kind(kind: &str) -> bool {
        kind == Resource::NAMESPACE.kind || kind == Resource::DEFINITION.kind
    }

    /// `object` is a Namespace or a CRD.
    pub(crate) fn read(object: &'a Value) -> Self {
        let name = object.name();
        if object.text("kind") == Resource::NAMESPACE.kind {
            return Self::Namespace { name };
        }
        let group = object.text("spec.group");
        Self::Definition { name, group, kind: object.text("spec.names.kind") }
    }

    /// Whether it takes the objects of this group and kind in this namespace.
    pub(crate) fn takes(self, group: &str, kind: &str, namespace: &str) -> bool {
        match self {
            Self::Namespace { name } => name == namespace,
            Self::Definition { group: own_group, kind: own_kind, .. } => {
                own_group == group && own_kind == kind
            }
        }
    }

    /// What it does to the hosts and the Hardware of a Namespace, or to the hosts of their CRD.
    pub(crate) fn servers(self, lookup: Lookup<'_>) -> Vec<SweptServer> {
        let (hosts, hardware) = match self {
            Self::Namespace { name } => {
                (lookup.with_key::<Host>(name), lookup.with_key::<Hardware>(name))
            }
            Self::Definition { name, .. } if name == HOST.to_string() => (lookup.all(), None),
            Self::Definition { .. } => return Vec::new(),
        };
        let mut servers = Vec::new();
        for host in hosts.iter().flatten() {
            servers.extend(swept(host, &host.view, host.deletion_consent));
        }
        for hardware in hardware.iter().flatten() {
            let state = HardwareState::of_view(hardware);
            servers.extend(swept(hardware, &state, hardware.deletion_consent));
        }
        servers
    }
}

fn swept<V: View>(
    object: &Seen<V>,
    state: &impl ServerState,
    consent: DeletionConsent,
) -> impl Iterator<Item = SweptServer> {
    between(Some(state), None).into_iter().map(move |effect| SweptServer {
        place: Related::of(object, Path::root("metadata.name"), "this server is in use"),
        effect,
        consent,
    })
}
