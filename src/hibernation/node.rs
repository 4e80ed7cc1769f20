//! A Node of the cluster that sleeps.

use serde_json::Value;

use super::health::has_condition;
use super::machine::{Machine, State};
use crate::apis::identity::{is_uid_key, provider_key};
use crate::policy::Json;

/// A Node that has one of these under `node-role.kubernetes.io/` belongs to the control plane.
const CONTROL_PLANE_ROLES: [&str; 3] = ["control-plane", "master", "etcd"];

pub(super) struct WorkloadNode<'a> {
    pub name: &'a str,
    provider_id: &'a str,
    pub is_ready: bool,
    pub is_cordoned: bool,
    pub is_control_plane: bool,
}

impl<'a> WorkloadNode<'a> {
    pub(super) fn read(node: &'a Value) -> Self {
        let has_role = |role| node.label(&format!("node-role.kubernetes.io/{role}")).is_some();
        Self {
            name: node.name(),
            provider_id: node.text("spec.providerID"),
            is_ready: has_condition(node, "Ready", "True"),
            is_cordoned: node.flag("spec.unschedulable"),
            is_control_plane: CONTROL_PLANE_ROLES.into_iter().any(has_role),
        }
    }

    /// Whether its provider ID proves that it is on none of `machines`.
    pub(super) fn is_elsewhere(&self, machines: &[Machine]) -> bool {
        let key = provider_key(self.provider_id).filter(|key| !is_uid_key(key));
        key.is_some_and(|key| !machines.iter().any(|machine| machine.identity.keys.contains(&key)))
    }

    /// The machine that it runs on, if exactly one of `machines` can be that one.
    pub(super) fn machine<'m>(&self, machines: &'m [Machine]) -> Option<&'m Machine> {
        match self.possible_machines(machines)[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether its machine has been turned off by its owner, so that nobody should wait for it.
    pub(super) fn is_kept_off(&self, machines: &[Machine]) -> bool {
        let possible = self.possible_machines(machines);
        !possible.is_empty() && possible.iter().all(|machine| machine.state == State::KeptOff)
    }

    /// The provider ID decides. The Node's name is compared only if there is no usable ID.
    fn possible_machines<'m>(&self, machines: &'m [Machine]) -> Vec<&'m Machine> {
        if let Some(host) = self.host_name() {
            return machines.iter().filter(|machine| machine.name == host).collect();
        }
        let key = provider_key(self.provider_id);
        let has_key =
            |machine: &&Machine| key.iter().any(|key| machine.identity.keys.contains(key));
        let identified = Vec::from_iter(machines.iter().filter(has_key));
        if !identified.is_empty() || self.is_elsewhere(machines) {
            return identified;
        }
        let has_name = |machine: &&Machine| {
            machine.identity.host_names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
        };
        machines.iter().filter(has_name).collect()
    }

    /// The BareMetalHost or Hardware that the provider ID names. The namespace is left out,
    /// because a host keeps only its name when it is moved to another namespace or cluster.
    fn host_name(&self) -> Option<&str> {
        match self.provider_id.split_once("://")? {
            ("metal3" | "tinkerbell", path) => path.split('/').nth(1),
            _ => None,
        }
    }
}
