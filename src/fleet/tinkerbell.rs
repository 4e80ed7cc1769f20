//! Hardware as a server. It has no status, so its Rufio Machine and its last Workflow tell how it is.

use jiff::Timestamp;
use serde_json::Value;

use super::{HELD, Health, Server, consumer_name};
use crate::apis::identity::HELD_BY;
use crate::apis::server::ConsumerRef;
use crate::apis::tinkerbell::{ADOPTED_OWNER, HARDWARE, HELD_OWNER};
use crate::effects::hardware::HardwareState;
use crate::kinds::node_config::plan::PROVISIONING_HELD;
use crate::policy::{Json, without_credentials};

pub(super) struct Bmc {
    power: &'static str,
    is_unreachable: bool,
}

/// Rufio's `Contactable` condition, if it is false.
pub(super) fn failed_contact(machine: &Value) -> Option<&Value> {
    let conditions = machine.list("status.conditions");
    conditions.iter().find(|it| (it.text("type"), it.text("status")) == ("Contactable", "False"))
}

impl Bmc {
    pub(super) fn of(machine: &Value) -> Self {
        let power = ["on", "off"].into_iter().find(|it| *it == machine.text("status.powerState"));
        Self { power: power.unwrap_or_default(), is_unreachable: failed_contact(machine).is_some() }
    }
}

pub(super) struct Run {
    pub hardware: String,
    pub created: Option<Timestamp>,
    ended: Option<Timestamp>,
    state: String,
    image: String,
}

pub(super) fn actions(workflow: &Value) -> impl Iterator<Item = &Value> {
    workflow.list("status.tasks").iter().flat_map(|task| task.list("actions"))
}

impl Run {
    pub(super) fn of(workflow: &Value) -> Self {
        let image = actions(workflow).find_map(|action| action.at("environment.IMG_URL").as_str());
        Self {
            hardware: workflow.text("spec.hardwareRef").to_owned(),
            created: workflow.text("metadata.creationTimestamp").parse().ok(),
            ended: actions(workflow).filter_map(|it| it.text("executionStop").parse().ok()).max(),
            // Older releases have the prefix.
            state: workflow.text("status.state").trim_start_matches("STATE_").to_owned(),
            image: without_credentials(image.unwrap_or_default()),
        }
    }
}

/// What a Hardware itself says of its server.
pub(super) struct HardwareRow {
    pub server: Server,
    /// The name of its Rufio Machine, or empty.
    pub bmc: String,
}

pub(super) fn hardware(hardware: &Value) -> HardwareRow {
    let marks = HardwareState::read(hardware);
    let state = match marks {
        HardwareState { is_held: true, .. } => HELD,
        HardwareState { is_provisioned: true, .. } => "provisioned",
        HardwareState { is_claimed: true, .. } => "claimed",
        _ => "available",
    };
    let is_machine = |owner: &ConsumerRef<'_>| ![HELD_OWNER, ADOPTED_OWNER].contains(&owner.name);
    let server = Server {
        state: state.to_owned(),
        power: if hardware.annotation(HELD_BY).is_some() { "asleep" } else { "" },
        consumer: consumer_name(ConsumerRef::of_hardware(hardware).filter(is_machine)),
        health: if marks.is_held { Health::Blocked } else { Health::Fine },
        reason: if marks.is_held { PROVISIONING_HELD } else { "" }.to_owned(),
        ..Server::of(HARDWARE, hardware)
    };
    HardwareRow { server, bmc: hardware.text("spec.bmcRef.name").to_owned() }
}

pub(super) fn together(mut server: Server, bmc: Option<&Bmc>, run: Option<&Run>) -> Server {
    if let Some(run) = run.filter(|_| server.state != HELD) {
        let (health, state, error) = match run.state.as_str() {
            "SUCCESS" => (Health::Fine, "provisioned", ""),
            "FAILED" => (Health::Failed, "provisioning", "workflow failed"),
            "TIMEOUT" => (Health::Failed, "provisioning", "workflow timed out"),
            _ => (Health::Busy, "provisioning", ""),
        };
        let since = run.ended.filter(|_| health == Health::Fine).or(run.created);
        server = Server {
            health,
            state: state.into(),
            error: error.into(),
            since,
            image: run.image.clone(),
            ..server
        };
    }
    if let Some(bmc) = bmc {
        if server.power.is_empty() || bmc.power == "on" {
            server.power = bmc.power;
        }
        if bmc.is_unreachable {
            server = Server { health: Health::Failed, error: "BMC unreachable".into(), ..server };
        }
    }
    server
}
