//! Metal3's BareMetalHost, with the marks that nodegate puts on it.

mod marks;
mod system;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use self::marks::Marks;
pub(crate) use self::marks::{INSPECT, Pause, REBOOT, RESTORE_LABEL};
pub(crate) use self::system::{Installed, RestoredStatus, System, WipeCause};
use super::consent::DeletionConsent;
use super::hold::HoldReason;
use super::identity::{HELD_BY, Identified, MachineIdentity, held_key};
use super::server::{ConsumerRef, Server};
use crate::policy::selector::Labels;
use crate::policy::selector::index::{self, Labelled};
use crate::policy::{Json, Resource, Seen, View};
use crate::syntax::bmc_address;
use crate::syntax::mac::Mac;

pub(crate) const HOST: Resource =
    Resource::new("metal3.io", "v1alpha1", "BareMetalHost", "baremetalhosts");

/// On the host: how it came to be ours.
pub(crate) const ORIGIN: &str = "nodegate.io/origin";
pub(crate) const CREATED: &str = "created";
pub(crate) const ADOPTED: &str = "adopted";
/// From tmax's operator.
pub(crate) const INHERITED: &str = "inherited";

/// On the host: the value of `spec.reprovision` that has been acted on.
pub(crate) const REPROVISION: &str = "nodegate.io/reprovision";
/// On the host: its uid when consent was last recorded. A copy restored from a backup has another.
pub(crate) const HANDED_TO: &str = "nodegate.io/image-handed-to";
/// On an adopted host: `spec.image` at the adoption, as JSON. The server is taken to run that.
pub(crate) const ADOPTED_IMAGE: &str = "nodegate.io/adopted-image";
/// A label on the host, so that the API server can list the holders. See [`Turn`].
pub(crate) const TURN: &str = "nodegate.io/turn";

pub(crate) const PAUSED: &str = "baremetalhost.metal3.io/paused";
pub(crate) const DETACHED: &str = "baremetalhost.metal3.io/detached";
/// Metal3 makes its value the status of a new host.
pub(crate) const STATUS: &str = "baremetalhost.metal3.io/status";
const UNHEALTHY: &str = "capm3.metal3.io/unhealthy";
/// The value of [`DETACHED`] on a host that nodegate is about to delete and create again.
pub(crate) const FOR_REPLACEMENT: &str = "nodegate.io/replacing";

/// Provisioning states in which nothing is installed.
pub(crate) const IDLE_STATES: &[&str] =
    &["", "registering", "inspecting", "match profile", "preparing", "ready", "available"];
/// The provisioning states that a host only passes through.
pub(crate) const BUSY_STATES: &[&str] = &[
    "registering",
    "inspecting",
    "preparing",
    "provisioning",
    "deprovisioning",
    "powering off before delete",
    "deleting",
];
pub(crate) const RESTING_STATES: &[&str] =
    &["unmanaged", "ready", "available", "provisioned", "externally provisioned"];
/// The values of `status.errorType`.
pub(crate) const ERRORS: &[&str] = &[
    "registration error",
    "inspection error",
    "preparation error",
    "provisioning error",
    "provisioned registration error",
    "power management error",
    "servicing error",
    "detach error",
];
pub(crate) const INSTALLED_STATES: &[&str] = &["provisioned", "externally provisioned"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Consumer {
    #[default]
    Nobody,
    /// The NodeConfig of the same name.
    Namesake,
    Other,
}

impl Consumer {
    fn read(host: &Value) -> Self {
        let is_namesake = |consumer: ConsumerRef<'_>| {
            consumer.kind == "NodeConfig"
                && consumer.name == host.name()
                && consumer.namespace == host.namespace()
        };
        match ConsumerRef::of_host(host) {
            None => Self::Nobody,
            Some(consumer) if is_namesake(consumer) => Self::Namesake,
            Some(_) => Self::Other,
        }
    }
}

/// How far a host's turn in a rollout has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    /// Announced, so that other claimants see it. The server is untouched.
    Claimed,
    /// The wipe has been ordered.
    Taken,
    /// The host was created, in its turn, for a server that had one before.
    Created,
}

impl Turn {
    pub(crate) fn label(self) -> &'static str {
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

/// The state of a host and of its server. Rules, the effect model and `status` all read this.
#[derive(Default)]
pub(crate) struct Host {
    pub address: String,
    pub boot_mac: String,
    /// The MAC addresses that inspection has found.
    pub macs: Vec<Mac>,
    /// Their interfaces' names, separated by spaces.
    pub interfaces: Box<str>,
    /// The image that the host is told to have.
    pub image_url: String,
    /// The image that Metal3 has finished installing.
    pub installed_url: String,
    /// The checksum of the adopted image if there is one, and otherwise of the spec's image.
    pub checksum: String,
    /// The format of the same image.
    pub format: Option<String>,
    pub checksum_type: Box<str>,
    /// The name of the Secret with the login for the image's registry, or empty.
    pub registry_login: Box<str>,
    /// From [`ADOPTED_IMAGE`].
    pub adopted_url: Option<String>,
    pub state: String,
    /// When it entered that state, if Metal3 has recorded it.
    pub since: Option<Timestamp>,
    pub is_paused: bool,
    /// Whether the spec wants the server to be on.
    pub is_online: bool,
    pub marks: Marks,
    /// Metal3's `errorType`, or empty.
    pub error: String,
    /// Whether Metal3 has failed to install this image, and may be trying again.
    pub has_failed: bool,
    /// Whether Metal3 reports it as detached.
    pub detached: bool,
    /// Whether it is being deleted, or nodegate is about to replace it.
    pub is_leaving: bool,
    pub externally_provisioned: bool,
    pub skips_certificate: bool,
    /// Whether someone else made it, so that it keeps the settings which the spec leaves out.
    pub keeps_own_settings: bool,
    pub consumer: Consumer,
    pub reprovision: Option<i64>,
    pub turn: Option<Turn>,
    pub labels: Labels,
    pub identity: MachineIdentity,
    /// The HibernationRequest that has turned it off.
    pub held_by: Option<String>,
    /// Whether Cluster API's provider could pick it for a new machine.
    pub is_free: bool,
    /// The custom deploy method that the host is told to have. It can take the place of an image.
    pub method: Box<str>,
    /// The custom deploy method that Metal3 has finished installing with.
    pub installed_method: Box<str>,
    /// Whether Metal3 has let go of the server, so that deleting the host does nothing to it.
    pub is_released: bool,
    pub never_powers_off: bool,
    pub deletion_consent: DeletionConsent,
}

impl Host {
    pub(crate) fn server(&self) -> Server {
        Server::new(&self.address, &self.boot_mac)
    }

    /// Whether a NodeConfig's `address` is the one that the host has.
    pub(crate) fn has_address(&self, address: &str) -> bool {
        self.address == address || self.address == bmc_address::for_metal3(address)
    }

    /// A restored copy of a running host passes through these states before it has its status back.
    pub(crate) fn has_known_state(&self) -> bool {
        !matches!(self.state.as_str(), "" | "registering")
    }

    pub(crate) fn is_available(&self) -> bool {
        matches!(self.state.as_str(), "available" | "ready")
    }

    /// Whether an annotation keeps Metal3 from acting on it.
    pub(crate) fn is_stopped(&self) -> bool {
        self.is_paused || self.marks.asks_to_detach
    }

    /// Why nodegate holds it. A hold ends once the status says that the server runs what the spec
    /// names. Under someone else's pause, any status that has come back and orders no wipe ends it.
    pub(crate) fn hold(&self) -> Option<HoldReason> {
        let is_status_back = match self.marks.pause {
            Some(Pause::Held) => INSTALLED_STATES.contains(&self.state.as_str()),
            _ => self.has_known_state(),
        };
        self.marks.hold().filter(|_| !is_status_back || self.awaits_wipe())
    }

    /// Whether Metal3 is writing a system to the server, and has not failed at that.
    pub(crate) fn is_being_installed(&self) -> bool {
        self.state == "provisioning"
            && self.names_system()
            && !self.has_failed
            && self.error.is_empty()
    }

    pub(crate) fn wanted_system(&self) -> System<'_> {
        System { url: &self.image_url, method: &self.method }
    }

    pub(crate) fn installed_system(&self) -> System<'_> {
        System { url: &self.installed_url, method: &self.installed_method }
    }

    /// Whether the spec names something for Metal3 to install.
    pub(crate) fn names_system(&self) -> bool {
        !self.wanted_system().is_empty()
    }

    /// Whether Metal3 has installed nothing, and has not begun to.
    pub(crate) fn is_idle(&self) -> bool {
        IDLE_STATES.contains(&self.state.as_str())
            && self.installed_system().is_empty()
            && !self.externally_provisioned
    }

    /// Whether both specs name the same system, with the same settings.
    pub(crate) fn orders_same_installation(&self, other: &Self) -> bool {
        self.image_url == other.image_url
            && self.method == other.method
            && self.checksum == other.checksum
            && self.checksum_type == other.checksum_type
            && self.format == other.format
            && self.registry_login == other.registry_login
    }

    /// What the server is known to have on it. An external server has a system before Metal3 says so.
    pub(crate) fn installed(&self) -> Option<Installed<'_>> {
        if self.externally_provisioned && !self.has_known_state() {
            return Some(Installed::Externally);
        }
        Installed::in_state(&self.state, self.installed_system())
    }

    /// The status that Metal3 has yet to read from the annotation. A paused host keeps it only
    /// there, from a restore or a move until its pause ends.
    pub(crate) fn unread_status(&self) -> Option<&RestoredStatus> {
        self.marks.restored_status.as_deref().filter(|_| !self.marks.has_status)
    }

    /// The state from which Metal3 will go on, or empty if nothing gives one.
    pub(crate) fn effective_state(&self) -> &str {
        self.unread_status().map_or(&self.state, |status| &status.state)
    }

    /// What the server has on it according to the status, or else to the annotation.
    pub(crate) fn recorded(&self) -> Option<Installed<'_>> {
        self.installed().or_else(|| self.unread_status()?.installed())
    }

    /// The wipe that the spec orders from some release of Metal3, and that has not begun.
    pub(crate) fn pending_wipe(&self) -> Option<WipeCause> {
        self.installed()?.wiped_by(self)
    }

    /// Whether the spec orders a wipe from every release of Metal3.
    fn awaits_wipe(&self) -> bool {
        self.pending_wipe().is_some_and(|cause| !cause.depends_on_release())
    }

    /// Whether the server has an operating system that Metal3 will leave alone.
    pub(crate) fn is_running(&self) -> bool {
        let is_installed = INSTALLED_STATES.contains(&self.state.as_str());
        (is_installed || self.externally_provisioned) && !self.awaits_wipe()
    }

    /// Whether it is running, and Metal3 has said so and reports no error.
    pub(crate) fn is_ready(&self) -> bool {
        let is_installed = INSTALLED_STATES.contains(&self.state.as_str());
        is_installed && !self.awaits_wipe() && self.error.is_empty() && !self.is_leaving
    }

    /// Whether another image would cost nothing, as the server is empty or past saving.
    pub(crate) fn is_erased(&self) -> bool {
        let was_ordered = matches!(self.turn, Some(Turn::Taken | Turn::Created));
        match self.state.as_str() {
            "deprovisioning" => true,
            "provisioning" => was_ordered || self.has_failed,
            _ => self.is_idle() || (was_ordered && self.awaits_wipe()),
        }
    }

    /// The image that the server runs or is getting, in the form of `spec.image`.
    pub(crate) fn running_image(&self) -> Option<Value> {
        let url = self.adopted_url.as_ref().unwrap_or(&self.image_url);
        let checksum = Some(&self.checksum).filter(|checksum| !checksum.is_empty());
        let image = json!({"url": url, "checksum": checksum, "format": self.format});
        (!url.is_empty() && !self.is_erased()).then_some(image)
    }

    /// The index key of a namespace's free hosts.
    pub(crate) fn free_key(namespace: &str) -> String {
        format!("{namespace} free")
    }

    /// A turn lasts until the server is ready again, even if its NodeConfig goes meanwhile.
    pub(crate) fn holds_turn(&self) -> bool {
        self.turn.is_some_and(|turn| turn == Turn::Claimed || !self.is_ready())
    }

    /// Whether Metal3 would take a new BMC address.
    pub(crate) fn may_move(&self) -> bool {
        self.address.is_empty() || self.state == "registering" || self.detached
    }
}

/// The image that an adopted server is taken to run.
fn adopted_image(host: &Value) -> Option<Value> {
    let image = host.annotation(ADOPTED_IMAGE).filter(|_| host.flag("spec.externallyProvisioned"));
    serde_json::from_str(image?).ok()
}

/// When the host entered `state`.
fn entered(host: &Value, state: &str) -> Option<Timestamp> {
    let at = |field| host.at("status.operationHistory").text(field).parse::<Timestamp>().ok();
    let last_end = || {
        ["register.end", "inspect.end", "provision.end", "deprovision.end"]
            .into_iter()
            .filter_map(at)
            .max()
    };
    let created = || host.text("metadata.creationTimestamp").parse().ok();
    match state {
        "" | "unmanaged" => created(),
        "registering" => at("register.start").or_else(created),
        "inspecting" => at("inspect.start"),
        "provisioning" => at("provision.start"),
        "provisioned" => at("provision.end"),
        "deprovisioning" => at("deprovision.start"),
        "powering off before delete" | "deleting" => {
            host.text("metadata.deletionTimestamp").parse().ok()
        }
        // An available host is prepared again when its settings change, of which there is no record.
        "preparing" => None,
        _ => last_end(),
    }
}

fn error_type(host: &Value) -> &str {
    match host.text("status.errorType") {
        "" if host.text("status.operationalStatus") == "error" => "error",
        error => error,
    }
}

/// Whether Cluster API's provider could pick the host for a new machine.
fn is_free(host: &Value, state: &str) -> bool {
    matches!(state, "available" | "ready")
        && ConsumerRef::of_host(host).is_none()
        && host.text("status.errorMessage").is_empty()
        && !host.is_being_deleted()
        && [PAUSED, UNHEALTHY].iter().all(|mark| host.annotation(mark).is_none())
}

impl View for Host {
    const RESOURCE: Resource = HOST;

    fn read(host: &Value) -> Self {
        let error = error_type(host);
        let detached = host.text("status.operationalStatus") == "detached";
        let failures = host.at("status.provisioningFailCount").as_i64().unwrap_or_default();
        let nics = host.list("status.hardware.nics");
        let adopted = adopted_image(host);
        let state = host.text("status.provisioning.state");
        let image = adopted.as_ref().unwrap_or(host.at("spec.image"));
        Self {
            address: host.text("spec.bmc.address").to_owned(),
            boot_mac: host.text("spec.bootMACAddress").to_owned(),
            macs: nics.iter().filter_map(|nic| Mac::parse(nic.text("mac"))).collect(),
            interfaces: Vec::from_iter(nics.iter().map(|nic| nic.text("name"))).join(" ").into(),
            image_url: host.text("spec.image.url").to_owned(),
            installed_url: host.text("status.provisioning.image.url").to_owned(),
            checksum: image.text("checksum").to_owned(),
            format: image.at("format").as_str().map(str::to_owned),
            checksum_type: image.text("checksumType").into(),
            registry_login: image.text("ociAuthSecretName").into(),
            adopted_url: adopted.as_ref().map(|image| image.text("url").to_owned()),
            state: state.to_owned(),
            since: entered(host, state),
            is_paused: host.annotation(PAUSED).is_some(),
            is_online: host.flag("spec.online"),
            marks: Marks::read(host),
            error: error.to_owned(),
            has_failed: error == "provisioning error" || failures > 0,
            detached,
            is_leaving: host.is_being_deleted()
                || host.annotation(DETACHED) == Some(FOR_REPLACEMENT),
            externally_provisioned: host.flag("spec.externallyProvisioned"),
            skips_certificate: host.flag("spec.bmc.disableCertificateVerification"),
            keeps_own_settings: host.annotation(ORIGIN) != Some(CREATED),
            consumer: Consumer::read(host),
            reprovision: host.annotation(REPROVISION).and_then(|text| text.parse().ok()),
            turn: host.label(TURN).map(Turn::parse),
            labels: Labels::deserialize(host.at("metadata.labels")).unwrap_or_default(),
            identity: MachineIdentity::of_bare_metal_host(host),
            held_by: host.annotation(HELD_BY).map(str::to_owned),
            method: host.text("spec.customDeploy.method").into(),
            installed_method: host.text("status.provisioning.customDeploy.method").into(),
            // With `deleteAction: delay`, the wipe is only put off. OpenShift's Metal3 spares a
            // server only once the status says that it is detached.
            is_released: host.annotation(DETACHED).is_some_and(|how| !how.contains("delay"))
                && (state.is_empty() || detached),
            never_powers_off: host.flag("spec.disablePowerOff"),
            deletion_consent: DeletionConsent::of(host),
            is_free: is_free(host, state),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let macs = seen.macs.iter().map(|mac| mac.index_key());
        let turn = seen.holds_turn().then(|| TURN.to_owned());
        let free = seen.is_free.then(|| Self::free_key(&seen.namespace));
        let held = seen.held_by.iter().map(|request| held_key(&seen.namespace, request));
        let labels = index::keys(Some(&seen.namespace), &seen.labels);
        let marks = turn.into_iter().chain(free).chain(held).chain([seen.namespace.clone()]);
        seen.server().keys().into_iter().chain(macs).chain(labels).chain(marks).collect()
    }
}

impl Labelled for Host {
    fn labels(&self) -> &Labels {
        &self.labels
    }
}

impl Identified for Host {
    fn identity(&self) -> &MachineIdentity {
        &self.identity
    }
}
