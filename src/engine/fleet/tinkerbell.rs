//! Hardware as a server. It has no state of its own, so its Machine and its last Workflow speak.

use jiff::Timestamp;
use serde_json::Value;

use super::{Health, Server};
use crate::apis::identity::HELD_BY;
use crate::apis::tinkerbell::{HARDWARE, OWNER, PROVISIONED};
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

pub(super) fn hardware(hardware: &Value) -> (Server, String) {
    let owner = hardware.label(OWNER);
    let server = Server {
        state: match (hardware.annotation(PROVISIONED), owner) {
            (Some("true"), _) => "provisioned",
            (_, Some(_)) => "claimed",
            (_, None) => "available",
        }
        .to_owned(),
        power: if hardware.annotation(HELD_BY).is_some() { "asleep" } else { "" },
        consumer: owner.map(|name| format!("TinkerbellMachine/{name}")).unwrap_or_default(),
        ..Server::of(HARDWARE, hardware)
    };
    (server, hardware.text("spec.bmcRef.name").to_owned())
}

pub(super) fn together(mut server: Server, bmc: Option<&Bmc>, run: Option<&Run>) -> Server {
    if let Some(run) = run {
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
