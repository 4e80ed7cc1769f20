//! The servers that a Workflow names.
//!
//! `hardwareRef` only gives the boot options and the Template's data. The tasks run on the agent
//! whose id is their worker, as tinkerbell's `tink/server/internal/grpc/grpc.go` hands them out.
//! That id is a MAC address or the Hardware's `agentID`, and usually comes from `hardwareMap`.

use std::sync::Arc;

use serde_json::Value;

use crate::apis::tinkerbell::Hardware;
use crate::effects::hardware::HardwareState;
use crate::policy::{Answer, FieldPath, Json, Lookup, SPEC, Seen};
use crate::syntax::mac::Mac;

pub(crate) struct NamedServer {
    pub hardware: Arc<Seen<Hardware>>,
    /// The field of the Workflow that names it.
    pub field: FieldPath,
    /// Whether only the Template names it.
    pub is_from_template: bool,
}

/// All that may name a server in one Workflow.
pub(crate) struct ServerNames {
    namespace: String,
    hardware: String,
    agents: Vec<AgentId>,
}

struct AgentId {
    id: String,
    /// Its key in `hardwareMap`. There is none if it comes from the Template.
    key: Option<String>,
}

impl ServerNames {
    pub(crate) fn of(workflow: &Value) -> Self {
        let entries = workflow.at("spec.hardwareMap").as_object().into_iter().flatten();
        let agent = |(key, id): (&String, &Value)| {
            Some(AgentId { id: id.as_str()?.to_owned(), key: Some(key.clone()) })
        };
        Self {
            namespace: workflow.namespace().to_owned(),
            hardware: workflow.text("spec.hardwareRef").to_owned(),
            agents: entries.filter_map(agent).collect(),
        }
    }

    pub(crate) fn and_worker(mut self, worker: Option<&str>) -> Self {
        self.agents.extend(worker.map(|id| AgentId { id: id.to_owned(), key: None }));
        self
    }

    /// Gives each server once, as the cache has it.
    pub(crate) fn find(&self, lookup: Lookup<'_>) -> Vec<NamedServer> {
        self.beside(lookup.get(&self.namespace, &self.hardware).found(), lookup)
    }

    /// Whether the Hardware of `hardwareRef` is missing, or without that field, that of every agent.
    pub(crate) fn lacks_hardware(&self, lookup: Lookup<'_>) -> bool {
        if self.hardware.is_empty() {
            return !self.agents.is_empty() && self.find(lookup).is_empty();
        }
        lookup.get::<Hardware>(&self.namespace, &self.hardware).found().is_none()
            && lookup.current::<Hardware>(&self.namespace, &self.hardware).is_absent()
    }

    /// The servers that are in use or held. Hardware is often created, or approved, a moment before
    /// its Workflow, so the cache is trusted only where it shows a free server.
    pub(super) fn running(&self, lookup: Lookup<'_>) -> Vec<NamedServer> {
        let may_run = |hardware: &Hardware| {
            let state = HardwareState::of_view(hardware);
            state.is_in_use() || state.is_held
        };
        let referenced = match lookup.get(&self.namespace, &self.hardware) {
            _ if self.hardware.is_empty() => None,
            Answer::Found(hardware) => Some(hardware),
            _ => lookup.current(&self.namespace, &self.hardware).found(),
        };
        let still_running = |server: NamedServer| {
            let hardware = match lookup.current(&server.hardware.namespace, &server.hardware.name) {
                Answer::Found(hardware) => hardware,
                Answer::Absent => return None,
                Answer::Unknown => server.hardware,
            };
            may_run(&hardware).then_some(NamedServer { hardware, ..server })
        };
        let named = self.beside(referenced, lookup).into_iter();
        named.filter(|server| may_run(&server.hardware)).filter_map(still_running).collect()
    }

    /// The Hardware of `hardwareRef`, followed by that of each agent.
    fn beside(
        &self,
        referenced: Option<Arc<Seen<Hardware>>>,
        lookup: Lookup<'_>,
    ) -> Vec<NamedServer> {
        let mut servers = Vec::from_iter(referenced.map(|hardware| NamedServer {
            hardware,
            field: SPEC.field("hardwareRef").into(),
            is_from_template: false,
        }));
        for agent in &self.agents {
            for hardware in agent.hardware(lookup) {
                if servers.iter().all(|known| known.hardware.id() != hardware.id()) {
                    let is_from_template = agent.key.is_none();
                    servers.push(NamedServer { hardware, field: agent.field(), is_from_template });
                }
            }
        }
        servers
    }
}

impl AgentId {
    /// A Template may change the spelling of a MAC address, so any spelling counts.
    fn hardware(&self, lookup: Lookup<'_>) -> impl Iterator<Item = Arc<Seen<Hardware>>> {
        let mac = Mac::parse(&self.id.replace('-', ":")).map(Mac::index_key);
        let keys = mac.into_iter().chain([Hardware::agent_key(&self.id)]);
        keys.flat_map(move |key| lookup.with_key::<Hardware>(&key).unwrap_or_default())
    }

    fn field(&self) -> FieldPath {
        match &self.key {
            Some(key) => SPEC.field("hardwareMap").key(key).into(),
            None => SPEC.field("templateRef").into(),
        }
    }
}
