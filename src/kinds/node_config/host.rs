//! What rules and the controller know about a Metal3 BareMetalHost.

use serde::Deserialize;
use serde_json::Value;

use super::NODE_CONFIG;
use super::server::Server;
use crate::kinds::common::selector::Labels;
use crate::policy::{Json, Resource, Seen, View};
use crate::syntax::bmc_address;
use crate::syntax::mac::Mac;

pub(crate) const HOST: Resource =
    Resource::new("metal3.io", "v1alpha1", "BareMetalHost", "baremetalhosts");

/// On the host: how it came to be ours.
pub(super) const ORIGIN: &str = "nodegate.io/origin";
pub(super) const CREATED: &str = "created";
pub(super) const ADOPTED: &str = "adopted";
/// From tmax's operator.
pub(super) const INHERITED: &str = "inherited";

/// On the host: the value of `spec.reprovision` that has been acted on.
pub(super) const REPROVISION: &str = "nodegate.io/reprovision";
/// On the host: its uid when consent was last recorded. A copy restored from a backup has another.
pub(super) const HANDED_TO: &str = "nodegate.io/image-handed-to";
/// On an adopted host: `spec.image` at the adoption, as JSON. The server is taken to run that.
pub(super) const ADOPTED_IMAGE: &str = "nodegate.io/adopted-image";
/// A label on the host, so that the API server can list the holders. See [`Turn`].
pub(crate) const TURN: &str = "nodegate.io/turn";

pub(super) const PAUSED: &str = "baremetalhost.metal3.io/paused";
pub(super) const DETACHED: &str = "baremetalhost.metal3.io/detached";
/// The value of [`DETACHED`] on a host that nodegate is about to delete and create again.
pub(super) const FOR_REPLACEMENT: &str = "nodegate.io/replacing";

/// Provisioning states in which nothing is installed.
pub(super) const IDLE_STATES: &[&str] =
    &["", "registering", "inspecting", "match profile", "preparing", "ready", "available"];
pub(super) const INSTALLED_STATES: &[&str] = &["provisioned", "externally provisioned"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Consumer {
    #[default]
    Nobody,
    /// The NodeConfig of the same name.
    Namesake,
    Other,
}

/// How far a host's turn in a rollout has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// Announced, so that other claimants see it. The server is untouched.
    Claimed,
    /// The wipe has been ordered.
    Taken,
    /// The host was created, in its turn, for a server that had one before.
    Created,
}

impl Turn {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Claimed => "claimed",
            Self::Taken => "taken",
            Self::Created => "created",
        }
    }

    fn parse(label: &str) -> Self {
        let known = [Self::Claimed, Self::Created].into_iter().find(|turn| turn.label() == label);
        known.unwrap_or(Self::Taken)
    }
}

#[derive(Default)]
pub(crate) struct Host {
    pub(super) address: String,
    pub(super) boot_mac: String,
    /// Those that inspection has found.
    pub(super) macs: Vec<Mac>,
    /// The image that the host is told to have.
    pub(super) image_url: String,
    /// The image that Metal3 has finished installing.
    pub(super) installed_url: String,
    /// From [`ADOPTED_IMAGE`].
    pub(super) adopted_url: Option<String>,
    pub(super) state: String,
    /// Metal3's `errorType`, or empty.
    pub(super) error: String,
    /// Whether Metal3 has failed to install this image, and may be trying again.
    pub(super) has_failed: bool,
    pub(super) detached: bool,
    /// Whether it is being deleted, or nodegate is about to replace it.
    pub(super) is_leaving: bool,
    pub(super) externally_provisioned: bool,
    pub(super) skips_certificate: bool,
    /// Whether someone else made it, so that it keeps the settings which the spec leaves out.
    pub(super) keeps_own_settings: bool,
    pub(super) consumer: Consumer,
    pub(super) reprovision: Option<i64>,
    pub(super) turn: Option<Turn>,
    /// Kept only during a turn, when they say to which rollout it belongs.
    pub(super) labels: Labels,
}

impl Host {
    pub(super) fn server(&self) -> Server {
        Server::new(&self.address, &self.boot_mac)
    }

    /// Whether a NodeConfig's `address` is the one that the host has.
    pub(super) fn has_address(&self, address: &str) -> bool {
        self.address == address || self.address == bmc_address::for_metal3(address)
    }

    /// A restored copy of a running host passes through these states before it has its status back.
    pub(super) fn has_known_state(&self) -> bool {
        !matches!(self.state.as_str(), "" | "registering")
    }

    pub(super) fn is_available(&self) -> bool {
        matches!(self.state.as_str(), "available" | "ready")
    }

    /// Whether Metal3 has installed nothing, and has not begun to.
    pub(super) fn is_idle(&self) -> bool {
        IDLE_STATES.contains(&self.state.as_str())
            && self.installed_url.is_empty()
            && !self.externally_provisioned
    }

    /// Whether the spec orders a wipe that Metal3 has not begun. It compares with the status.
    fn awaits_wipe(&self) -> bool {
        match self.state.as_str() {
            "provisioned" => {
                self.image_url.is_empty()
                    || (!self.installed_url.is_empty() && self.installed_url != self.image_url)
            }
            "externally provisioned" => !self.externally_provisioned && self.image_url.is_empty(),
            _ => false,
        }
    }

    /// Whether the server has an operating system that Metal3 will leave alone.
    pub(super) fn is_running(&self) -> bool {
        let is_installed = INSTALLED_STATES.contains(&self.state.as_str());
        (is_installed || self.externally_provisioned) && !self.awaits_wipe()
    }

    /// Whether it is running, and Metal3 has said so and reports no error.
    pub(super) fn is_ready(&self) -> bool {
        let is_installed = INSTALLED_STATES.contains(&self.state.as_str());
        is_installed && !self.awaits_wipe() && self.error.is_empty() && !self.is_leaving
    }

    /// Whether another image would cost nothing, as the server is empty or past saving.
    pub(super) fn is_erased(&self) -> bool {
        let was_ordered = matches!(self.turn, Some(Turn::Taken | Turn::Created));
        match self.state.as_str() {
            "deprovisioning" => true,
            "provisioning" => was_ordered || self.has_failed,
            _ => self.is_idle() || (was_ordered && self.awaits_wipe()),
        }
    }

    /// A turn lasts until the server is ready again, even if its NodeConfig goes meanwhile.
    pub(super) fn holds_turn(&self) -> bool {
        self.turn.is_some_and(|turn| turn == Turn::Claimed || !self.is_ready())
    }

    /// Whether Metal3 would take a new BMC address.
    pub(super) fn may_move(&self) -> bool {
        self.address.is_empty() || self.state == "registering" || self.detached
    }
}

/// The image that an adopted server is taken to run.
pub(super) fn adopted_image(host: &Value) -> Option<Value> {
    let image = host.annotation(ADOPTED_IMAGE).filter(|_| host.flag("spec.externallyProvisioned"));
    serde_json::from_str(image?).ok()
}

impl View for Host {
    const RESOURCE: Resource = HOST;

    fn read(host: &Value) -> Self {
        let consumer = host.at("spec.consumerRef");
        let is_namesake = consumer.text("kind") == NODE_CONFIG.kind
            && consumer.text("name") == host.name()
            && ["", host.namespace()].contains(&consumer.text("namespace"));
        let error = match host.text("status.errorType") {
            "" if host.text("status.operationalStatus") == "error" => "error",
            error => error,
        };
        let failures = host.at("status.provisioningFailCount").as_i64().unwrap_or_default();
        let nics = host.list("status.hardware.nics");
        let turn = host.label(TURN).map(Turn::parse);
        let labels = turn.and_then(|_| Labels::deserialize(host.at("metadata.labels")).ok());
        Self {
            address: host.text("spec.bmc.address").to_owned(),
            boot_mac: host.text("spec.bootMACAddress").to_owned(),
            macs: nics.iter().filter_map(|nic| Mac::parse(nic.text("mac"))).collect(),
            image_url: host.text("spec.image.url").to_owned(),
            installed_url: host.text("status.provisioning.image.url").to_owned(),
            adopted_url: adopted_image(host).map(|image| image.text("url").to_owned()),
            state: host.text("status.provisioning.state").to_owned(),
            error: error.to_owned(),
            has_failed: error == "provisioning error" || failures > 0,
            detached: host.text("status.operationalStatus") == "detached",
            is_leaving: host.is_being_deleted()
                || host.annotation(DETACHED) == Some(FOR_REPLACEMENT),
            externally_provisioned: host.flag("spec.externallyProvisioned"),
            skips_certificate: host.flag("spec.bmc.disableCertificateVerification"),
            keeps_own_settings: host.annotation(ORIGIN) != Some(CREATED),
            consumer: match consumer {
                Value::Null => Consumer::Nobody,
                _ if is_namesake => Consumer::Namesake,
                _ => Consumer::Other,
            },
            reprovision: host.annotation(REPROVISION).and_then(|text| text.parse().ok()),
            turn,
            labels: labels.unwrap_or_default(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let macs = seen.macs.iter().map(|mac| mac.index_key());
        let turn = seen.holds_turn().then(|| TURN.to_owned());
        seen.server().keys().into_iter().chain(macs).chain(turn).collect()
    }
}
