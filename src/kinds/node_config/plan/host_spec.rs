//! Everything on the BareMetalHost except its image.
//!
//! An apply drops whatever it set before and now leaves out, and Metal3 wipes a server whose image
//! is dropped. So the image is never applied; see `installation`.

use serde_json::{Map, Value, json};

use super::{LiveHost, Obstacle, Planner, Progress, Stop};
use crate::apis::metal3::{ADOPTED, ADOPTED_IMAGE, CREATED, HOST, ORIGIN, TURN, Turn};
use crate::kinds::node_config::bmc::BOOT_MODE_FIELD;
use crate::kinds::node_config::bmc_secret_name;
use crate::kinds::node_config::hold::Decision;
use crate::policy::{Json, Write, is_defaulted, satisfies};
use crate::syntax::bmc_address;

/// Of `spec.host`, what goes to the host unchanged.
const PASSED_ON: &[&str] = &[
    "rootDeviceHints",
    "networkData",
    "metaData",
    "preprovisioningNetworkDataName",
    "raid",
    "automatedCleaningMode",
];

/// A GitOps tool that finds its label on an object that is not in git prunes the object.
const TRACKING_LABELS: &[&str] = &[
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "applyset.kubernetes.io/",
    "argocd.argoproj.io/",
    "configmanagement.gke.io/",
    "configsync.gke.io/",
    "fluxcd.io/",
    "helm.sh/",
    "helm.toolkit.fluxcd.io/",
    "kapp.k14s.io/",
    "kluctl.io/",
    "kubecfg.ksonnet.io/",
    "kustomize.toolkit.fluxcd.io/",
    "objectset.rio.cattle.io/",
    "qbec.io/",
    "tanka.dev/",
];

impl Planner<'_> {
    pub(super) fn create_host(&self) -> Progress {
        self.check_rival()?;
        self.check_hold_flag(if self.wants_external() {
            "the server would be taken on as it is"
        } else {
            "the server would be wiped and installed"
        })?;
        self.write_bmc_secret()?;
        if self.creation_wipes() {
            self.check_queue(None)?;
            // Metal3 cleans the disks of a new host, so all that it needs has to be there first.
            self.write_first_boot()?;
            self.check_preflight()?;
            self.take_turn(None)?;
        }
        let write = Write::apply_tracked(HOST, self.desired_host(None, true), None);
        Err(Stop::announce(write, "HostCreated", "created the BareMetalHost").claiming())
    }

    /// Whether a new host would wipe a server that was installed, and so needs a turn.
    fn creation_wipes(&self) -> bool {
        self.had_host() && !self.wants_external()
    }

    /// Brings the host in step. The inner error is why it still stands for another server than
    /// the spec names.
    pub(super) fn update_host(&self, host: &LiveHost<'_>) -> Progress<Result<(), Obstacle>> {
        let moves = !host.view.has_address(self.spec.bmc_address()) || self.changes_boot_mac(host);
        let movable = if moves { self.check_movable(host) } else { Ok(()) };
        let desired = self.desired_host(Some(host), movable.is_ok());
        let write = Write::apply_tracked(HOST, desired, Some(host.raw));
        if satisfies(host.raw, &write.body) {
            return Ok(movable);
        }
        self.note_former_secrets(host, &write.body)?;
        Err(if moves { Stop::write(write).claiming() } else { Stop::write(write) })
    }

    /// A host that cannot follow the spec to another BMC must not get that server's credentials,
    /// user data or disk layout.
    pub(super) fn check_same_bmc(&self, host: &LiveHost<'_>) -> Result<(), Obstacle> {
        let stays = host.view.has_address(self.spec.bmc_address()) || self.has_our_bmc(host);
        if stays { Ok(()) } else { self.check_movable(host) }
    }

    fn boot_mac(&self) -> &str {
        self.config.text("spec.bmc.bootMACAddress")
    }

    fn changes_boot_mac(&self, host: &LiveHost<'_>) -> bool {
        !self.boot_mac().is_empty() && !self.boot_mac().eq_ignore_ascii_case(&host.view.boot_mac)
    }

    fn check_movable(&self, host: &LiveHost<'_>) -> Result<(), Obstacle> {
        let respelt = self.has_our_bmc(host);
        let field = if self.changes_boot_mac(host) && !host.view.boot_mac.is_empty() {
            "boot MAC address"
        } else if !respelt && !host.view.may_move() {
            "BMC address"
        } else {
            return self.check_rival();
        };
        let message = format!("the host has another {field}, and Metal3 does not let that change");
        Err(Obstacle { reason: "HostDiffers", message })
    }

    fn desired_host(&self, live: Option<&LiveHost<'_>>, may_move: bool) -> Value {
        let config = &self.inputs.defaulted;
        let kept = |fields| live.map_or(&Value::Null, |host| host.raw.at(fields));
        let origin = live.map_or(Some(CREATED), LiveHost::origin);
        let made_by_us = origin == Some(CREATED);

        let takes_address = may_move && live.is_none_or(|host| host.view.may_move());
        let takes_mac = may_move && kept("spec.bootMACAddress").as_str().is_none_or(str::is_empty);
        let takes_mode = made_by_us || !is_defaulted(config, BOOT_MODE_FIELD);
        let either = |takes, ours, theirs| if takes { config.at(ours) } else { kept(theirs) };
        let unverified = "spec.bmc.disableCertificateVerification";
        let takes_unverified = made_by_us || !config.at(unverified).is_null();
        // Only `installation` may take this off a host, since that reinstalls the server.
        let takes_flag = live.is_none_or(|host| host.view.is_idle() && host.view.is_available());
        let external =
            kept("spec.externallyProvisioned") == true || (self.wants_external() && takes_flag);
        // Until a host of ours is installed, `online: false` is our placeholder, not the user's wish.
        let is_running = external && made_by_us && live.is_none_or(|host| !host.is_installed());

        let address = bmc_address::for_metal3(self.spec.bmc_address());
        let mut spec = json!({
            "bmc": {
                "address": if takes_address { &*address } else { live.map_or("", |host| &host.view.address) },
                "credentialsName": bmc_secret_name(config.name()),
                "disableCertificateVerification": either(takes_unverified, unverified, unverified) == true,
            },
            "consumerRef": self.consumer_ref(),
            "userData": {"name": config.name(), "namespace": config.namespace()},
            "externallyProvisioned": external,
            // Power is the user's. A server that is already running must not be switched off.
            "online": is_running || kept("spec.online") == true,
        });
        let mut optional = Map::from_iter(
            PASSED_ON
                .iter()
                .map(|name| ((*name).to_owned(), config.at("spec.host").at(name).clone())),
        );
        if let Some(name) = self.spec.network_secret(config.name()) {
            optional.insert(
                "networkData".into(),
                json!({"name": name, "namespace": config.namespace()}),
            );
        }
        let boot_mac = either(takes_mac, "spec.bmc.bootMACAddress", "spec.bootMACAddress");
        optional.insert(
            "bootMACAddress".into(),
            if boot_mac == "" { Value::Null } else { boot_mac.clone() },
        );
        optional.insert(
            "bootMode".into(),
            either(takes_mode, "spec.bmc.bootMode", "spec.bootMode").clone(),
        );
        if !external && live.is_some_and(|host| self.is_becoming_external(host)) {
            // On the way to available, Metal3 would build the RAID volumes and clean the disks.
            optional.insert("raid".into(), Value::Null);
            optional.insert("automatedCleaningMode".into(), json!("disabled"));
        }
        // As a merge patch, the nulls among them are left out.
        json_patch::merge(&mut spec, &Value::Object(optional));

        let is_adopting =
            self.decision() == Some(Decision::Adopt) && !self.spec.host.externally_provisioned;
        let adopted_image =
            live.and_then(|host| host.raw.annotation(ADOPTED_IMAGE)).map(str::to_owned);
        let adopted_image = adopted_image.or_else(|| is_adopting.then(|| self.image().to_string()));
        let mut annotations = Map::from_iter([(ORIGIN.into(), json!(origin.unwrap_or(ADOPTED)))]);
        annotations.extend(
            adopted_image.filter(|_| external).map(|image| (ADOPTED_IMAGE.into(), json!(image))),
        );
        let mut labels = self.host_labels();
        if live.map_or(self.creation_wipes(), |host| host.view.turn == Some(Turn::Created)) {
            labels.insert(TURN.into(), json!(Turn::Created.label()));
        }

        json!({
            "apiVersion": HOST.api_version(),
            "kind": HOST.kind,
            "metadata": {
                "name": config.name(),
                "namespace": config.namespace(),
                "labels": labels,
                "annotations": annotations,
            },
            "spec": spec,
        })
    }

    fn host_labels(&self) -> Map<String, Value> {
        let is_tracking = |key: &str| {
            TRACKING_LABELS.iter().any(|t| key == *t || (t.ends_with('/') && key.starts_with(t)))
        };
        let labels = self.config.at("metadata.labels").as_object().into_iter().flatten();
        let labels = labels.filter(|(key, _)| !is_tracking(key) && *key != TURN);
        labels.map(|(k, v)| (k.clone(), v.clone())).collect()
    }
}
