//! Deleting a Namespace or a CRD deletes many objects at once.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::hardware::HardwareState;
use super::node_config::NodeConfigState;
use super::{ServerEffect, ServerState, between};
use crate::apis::consent::DeletionConsent;
use crate::apis::metal3::{Consumer, HOST, Host};
use crate::apis::tinkerbell::{HARDWARE, Hardware};
use crate::policy::{
    Freshness, InView, Json, Lookup, Path, Reading, Related, Resource, Seen, View, ViewType,
};

pub(crate) const NODE_CONFIGS: ViewType = ViewType::of::<DeletionPolicy>();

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

/// Whether a NodeConfig takes its host with it.
struct DeletionPolicy {
    deletes_host: bool,
}

impl View for DeletionPolicy {
    const RESOURCE: Resource =
        Resource::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", "nodeconfigs");
    const READING: Reading = Reading::Live;

    fn read(config: &Value) -> Self {
        Self {
            deletes_host: NodeConfigState::read(config, None)
                .on_deletion()
                .is_some_and(|it| it.destroys()),
        }
    }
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

    /// What it does to the servers of hosts and Hardware.
    pub(crate) fn servers(self, lookup: Lookup<'_>, freshness: Freshness) -> InView<SweptServer> {
        let hosts = |namespace| lookup.in_namespace::<Host>(namespace, freshness);
        let hardware = |namespace| of_hardware(lookup.in_namespace(namespace, freshness));
        let is = |resource: Resource, name| resource.to_string() == name;
        match self {
            Self::Namespace { name } => of_hosts(hosts(Some(name))).and(hardware(Some(name))),
            Self::Definition { name, .. } if is(HOST, name) => of_hosts(hosts(None)),
            Self::Definition { name, .. } if is(HARDWARE, name) => hardware(None),
            Self::Definition { name, .. } if is(DeletionPolicy::RESOURCE, name) => {
                of_hosts(deleted_with(&lookup.in_namespace(None, freshness), hosts(None)))
            }
            Self::Definition { .. } => InView::none(),
        }
    }
}

/// The hosts that nodegate has created, and deletes with their NodeConfigs.
fn deleted_with(
    configs: &InView<Arc<Seen<DeletionPolicy>>>,
    mut hosts: InView<Arc<Seen<Host>>>,
) -> InView<Arc<Seen<Host>>> {
    let deleting = configs.found.iter().filter(|config| config.deletes_host);
    let deleting: HashSet<_> = deleting.map(|config| config.id()).collect();
    hosts.found.retain(|host| {
        host.consumer == Consumer::Namesake
            && !host.keeps_own_settings
            && deleting.contains(&host.id())
    });
    InView { is_complete: hosts.is_complete && configs.is_complete, ..hosts }
}

fn of_hosts(hosts: InView<Arc<Seen<Host>>>) -> InView<SweptServer> {
    hosts.filter_map(|host| swept(&host, &host.view, host.deletion_consent))
}

fn of_hardware(all: InView<Arc<Seen<Hardware>>>) -> InView<SweptServer> {
    all.filter_map(|it| swept(&it, &HardwareState::of_view(&it), it.deletion_consent))
}

fn swept<V: View>(
    object: &Seen<V>,
    state: &impl ServerState,
    consent: DeletionConsent,
) -> Option<SweptServer> {
    between(Some(state), None).pop().map(|effect| SweptServer {
        place: Related::of(object, Path::root("metadata.name"), "this server is in use"),
        effect,
        consent,
    })
}
