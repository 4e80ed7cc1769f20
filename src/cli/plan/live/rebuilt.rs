//! In a cluster that has been rebuilt every server looks new, so an installation may be a wipe.

use serde_json::Value;

use crate::apis::cluster_api;
use crate::apis::metal3::{HOST, Host};
use crate::apis::tinkerbell::{HARDWARE, Hardware, WORKFLOW};
use crate::checks::confirmation::{Confirmation, HardwareConfirmation, SYSTEM_NAMESPACE};
use crate::cluster::objects::{Objects, has_code};
use crate::engine::Identity;
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Action, Effect, Json, Resource, View};

/// Whose installations may hit a running server.
#[derive(Default)]
pub(in crate::cli) struct Doubts {
    hosts: bool,
    node_configs: bool,
    workflows: bool,
    /// Cluster API's, which take whichever servers are free.
    machines: bool,
}

impl Doubts {
    /// Whoever may not read `kube-system` learns only what the servers themselves show.
    pub(super) async fn of(
        objects: &Objects,
        stored: &[Value],
        manifests: &[Value],
    ) -> Result<Self, kube::Error> {
        let system = match objects.get(&Resource::NAMESPACE, "", SYSTEM_NAMESPACE).await {
            Err(error) if has_code(&error, 403) => None,
            read => read?,
        };
        let lacks = |read: fn(&Value) -> Confirmation| {
            system.as_ref().is_some_and(|it| read(it) != Confirmation::Confirmed)
        };
        let is_unconfirmed = lacks(Confirmation::read);
        let is_hardware_unconfirmed = lacks(|it| HardwareConfirmation::read(it).0);
        let has = |objects: &[Value], resource| objects.iter().any(|it| is_of(it, resource));
        let brings_first = |resource| has(manifests, resource) && !has(stored, resource);
        Ok(Self {
            hosts: is_unconfirmed || !has(stored, HOST),
            node_configs: is_unconfirmed,
            workflows: is_hardware_unconfirmed,
            machines: stored.iter().any(is_held)
                || (is_unconfirmed && brings_first(HOST))
                || (is_hardware_unconfirmed && brings_first(HARDWARE)),
        })
    }

    pub(in crate::cli) fn correct(&self, object: &Identity, effect: &mut Effect) {
        let is_in_doubt = match object.kind() {
            kind if kind == HOST.kind => self.hosts,
            kind if kind == NODE_CONFIG.kind => self.node_configs,
            kind if kind == WORKFLOW.kind => self.workflows,
            _ => self.machines && cluster_api::has_group(object.group()),
        };
        if is_in_doubt && effect.action == Action::Install {
            effect.action = Action::Reinstall;
            effect.machines = effect.machines.in_doubt();
            effect.note = "if the cluster was rebuilt, this erases a server that is running".into();
        }
    }
}

fn is_of(object: &Value, resource: Resource) -> bool {
    object.text("kind") == resource.kind && object.group() == resource.group
}

fn is_held(object: &Value) -> bool {
    (is_of(object, HOST) && Host::read(object).hold().is_some())
        || (is_of(object, HARDWARE) && Hardware::read(object).is_held)
}
