//! What rules and the controller know about a Metal3 BareMetalHost.

use serde_json::Value;

use super::NODE_CONFIG;
use super::server::Server;
use crate::policy::{Json, Resource, Seen, View};

pub(crate) const HOST: Resource =
    Resource::new("metal3.io", "v1alpha1", "BareMetalHost", "baremetalhosts");

/// On the host: the value of `spec.reprovision` that has been acted on.
pub(super) const REPROVISION: &str = "nodegate.io/reprovision";

/// Provisioning states in which nothing is installed.
const IDLE_STATES: &[&str] =
    &["", "registering", "inspecting", "match profile", "preparing", "ready", "available"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consumer {
    Nobody,
    /// The NodeConfig of the same name.
    Namesake,
    Other,
}

pub(super) struct Host {
    pub address: String,
    pub boot_mac: String,
    /// The image that the host is told to have.
    pub image_url: String,
    /// The image that Metal3 has finished installing.
    pub installed_url: String,
    pub state: String,
    pub detached: bool,
    pub externally_provisioned: bool,
    pub consumer: Consumer,
    pub reprovision: Option<i64>,
}

impl Host {
    pub(super) fn server(&self) -> Server {
        Server::new(&self.address, &self.boot_mac)
    }

    /// Whether it has no operating system to lose.
    pub(super) fn is_idle(&self) -> bool {
        IDLE_STATES.contains(&self.state.as_str())
            && self.installed_url.is_empty()
            && !self.externally_provisioned
    }

    /// Whether Metal3 would take a new BMC address.
    pub(super) fn may_move(&self) -> bool {
        self.address.is_empty() || self.state == "registering" || self.detached
    }
}

impl View for Host {
    const RESOURCE: Resource = HOST;

    fn read(host: &Value) -> Self {
        let consumer = host.at("spec.consumerRef");
        let is_namesake = consumer.text("kind") == NODE_CONFIG.kind
            && consumer.text("name") == host.name()
            && ["", host.namespace()].contains(&consumer.text("namespace"));
        Self {
            address: host.text("spec.bmc.address").to_owned(),
            boot_mac: host.text("spec.bootMACAddress").to_owned(),
            image_url: host.text("spec.image.url").to_owned(),
            installed_url: host.text("status.provisioning.image.url").to_owned(),
            state: host.text("status.provisioning.state").to_owned(),
            detached: host.text("status.operationalStatus") == "detached",
            externally_provisioned: host.flag("spec.externallyProvisioned"),
            consumer: match consumer {
                Value::Null => Consumer::Nobody,
                _ if is_namesake => Consumer::Namesake,
                _ => Consumer::Other,
            },
            reprovision: host.annotation(REPROVISION).and_then(|text| text.parse().ok()),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.server().keys().collect()
    }
}
