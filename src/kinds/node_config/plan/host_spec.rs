//! Everything on the BareMetalHost except its image.
//!
//! Server-side apply removes a field that it set before and now leaves out, and Metal3 wipes a
//! server whose image is removed. So the image is never applied; `installation` patches it.

use serde_json::{Map, Value, json};

use super::{LiveHost, Obstacle, Planner, Progress, Stop};
use crate::apis::metal3::{ADOPTED, ADOPTED_IMAGE, CREATED, HOST, ORIGIN, TURN, Turn};
use crate::kinds::node_config::bmc::BOOT_MODE_FIELD;
use crate::kinds::node_config::bmc_secret_name;
use crate::kinds::node_config::hold::Decision;
use crate::policy::{Json, Write, is_defaulted, satisfies};
use crate::syntax::bmc_address;

/// The fields of `spec.host` that go to the host unchanged.
const PASSED_ON: &[&str] = &[
    "rootDeviceHints",
    "networkData",
    "metaData",
    "preprovisioningNetworkDataName",
    "raid",
    "automatedCleaningMode",
];

/// Labels, and prefixes of labels, that are not copied to the host. A GitOps tool prunes an object
/// that has its label and is not in git.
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

/// Which BMC and boot MAC address a host is to have.
#[derive(Clone, Copy, PartialEq)]
enum Addresses {
    /// Those of the spec, as far as Metal3 lets them change.
    FromSpec,
    /// Those that it has, because it may not follow the spec to another server.
    Kept,
}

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
        let write = Write::apply_tracked(HOST, self.desired_host(None, Addresses::FromSpec), None);
        Err(Stop::announce(write, "HostCreated", "created the BareMetalHost").claiming())
    }

    /// Whether a new host would wipe a server that was installed, and so needs a turn.
    fn creation_wipes(&self) -> bool {
        self.had_host() && !self.wants_external()
    }

    /// Brings the host in step with the spec. If the spec names another server, and the host may
    /// not follow it there, it returns why not.
    pub(super) fn update_host(&self, host: &LiveHost<'_>) -> Progress<Option<Obstacle>> {
        let moves = !host.view.has_address(self.spec.bmc_address()) || self.changes_boot_mac(host);
        let refused_move = if moves { self.check_movable(host).err() } else { None };
        let addresses = if refused_move.is_some() { Addresses::Kept } else { Addresses::FromSpec };
        let desired = self.desired_host(Some(host), addresses);
        let write = Write::apply_tracked(HOST, desired, Some(host.raw));
        if satisfies(host.raw, &write.body) {
            return Ok(refused_move);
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

    fn changes_boot_mac(&self, host: &LiveHost<'_>) -> bool {
        let wanted = self.stored.boot_mac;
        !wanted.is_empty() && !wanted.eq_ignore_ascii_case(&host.view.boot_mac)
    }

    fn check_movable(&self, host: &LiveHost<'_>) -> Result<(), Obstacle> {
        let is_same_bmc = self.has_our_bmc(host);
        let field = if self.changes_boot_mac(host) && !host.view.boot_mac.is_empty() {
            "boot MAC address"
        } else if !is_same_bmc && !host.view.may_move() {
            "BMC address"
        } else {
            return self.check_rival();
        };
        let message = format!("the host has another {field}, and Metal3 does not let that change");
        Err(Obstacle { reason: "HostDiffers", message })
    }

    /// The host as it should be. `live` is the host that exists, if there is one.
    fn desired_host(&self, live: Option<&LiveHost<'_>>, addresses: Addresses) -> Value {
        let config = &self.inputs.defaulted;
        let mut labels = self.host_labels();
        if live.map_or(self.creation_wipes(), |host| host.view.turn == Some(Turn::Created)) {
            labels.insert(TURN.into(), json!(Turn::Created.label()));
        }
        let mut spec = json!({
            "bmc": self.desired_bmc(live, addresses),
            "consumerRef": self.consumer_ref(),
            "userData": {"name": config.name(), "namespace": config.namespace()},
            "externallyProvisioned": self.is_to_be_external(live),
            "online": self.is_to_be_online(live),
        });
        // Merging leaves out the fields that are null.
        json_patch::merge(&mut spec, &self.optional_fields(live, addresses));
        json!({
            "apiVersion": HOST.api_version(),
            "kind": HOST.kind,
            "metadata": {
                "name": config.name(),
                "namespace": config.namespace(),
                "labels": labels,
                "annotations": self.host_annotations(live),
            },
            "spec": spec,
        })
    }

    fn desired_bmc(&self, live: Option<&LiveHost<'_>>, addresses: Addresses) -> Value {
        let address = match live {
            Some(host) if addresses == Addresses::Kept || !host.view.may_move() => {
                host.view.address.clone()
            }
            _ => bmc_address::for_metal3(self.spec.bmc_address()).to_string(),
        };
        let asked = self.spec.bmc.as_ref().and_then(|bmc| bmc.disable_certificate_verification);
        let kept = made_by_others(live).is_some_and(|host| host.view.skips_certificate);
        json!({
            "address": address,
            "credentialsName": bmc_secret_name(self.inputs.defaulted.name()),
            "disableCertificateVerification": asked.unwrap_or(kept),
        })
    }

    /// The flag is only ever added here. Removing it reinstalls the server, so only `installation`
    /// may do that.
    fn is_to_be_external(&self, live: Option<&LiveHost<'_>>) -> bool {
        let is_external = live.is_some_and(|host| host.view.externally_provisioned);
        let takes_flag = live.is_none_or(|host| host.view.is_idle() && host.view.is_available());
        is_external || (self.wants_external() && takes_flag)
    }

    /// Power is the user's to set, so `online` is normally kept. But nodegate creates its own hosts
    /// offline until they are installed. If such a host becomes external, its server is running,
    /// and must not be switched off.
    fn is_to_be_online(&self, live: Option<&LiveHost<'_>>) -> bool {
        let is_ours_to_set =
            made_by_others(live).is_none() && live.is_none_or(|host| !host.is_installed());
        live.is_some_and(|host| host.is_online) || (is_ours_to_set && self.is_to_be_external(live))
    }

    /// The fields of the host's spec that may be absent, with null for those that are.
    fn optional_fields(&self, live: Option<&LiveHost<'_>>, addresses: Addresses) -> Value {
        let config = &self.inputs.defaulted;
        let passed_on = |name: &&str| ((*name).to_owned(), config.at("spec.host").at(name).clone());
        let mut fields = Map::from_iter(PASSED_ON.iter().map(passed_on));
        if let Some(name) = self.spec.network_secret(config.name()) {
            let secret = json!({"name": name, "namespace": config.namespace()});
            fields.insert("networkData".into(), secret);
        }
        fields.insert("bootMACAddress".into(), json!(self.desired_boot_mac(live, addresses)));
        fields.insert("bootMode".into(), json!(self.desired_boot_mode(live)));
        let waits_for_flag = !self.is_to_be_external(live)
            && live.is_some_and(|host| self.is_becoming_external(host));
        if waits_for_flag {
            // The host must become available before it takes the flag. On the way there, Metal3
            // would build the RAID volumes and clean the disks.
            fields.insert("raid".into(), Value::Null);
            fields.insert("automatedCleaningMode".into(), json!("disabled"));
        }
        Value::Object(fields)
    }

    /// Metal3 never lets a boot MAC address change, so only a host without one takes the spec's.
    fn desired_boot_mac<'h>(
        &'h self,
        live: Option<&'h LiveHost<'_>>,
        addresses: Addresses,
    ) -> Option<&'h str> {
        let present = live.map_or("", |host| &host.view.boot_mac);
        let asked = self.spec.bmc.as_ref().map_or("", |bmc| &bmc.boot_mac_address);
        let takes_asked = addresses == Addresses::FromSpec && present.is_empty();
        Some(if takes_asked { asked } else { present }).filter(|mac| !mac.is_empty())
    }

    /// A default never replaces the boot mode of a host that someone else has made.
    fn desired_boot_mode<'h>(&'h self, live: Option<&'h LiveHost<'_>>) -> Option<&'h str> {
        match made_by_others(live) {
            Some(host) if is_defaulted(&self.inputs.defaulted, BOOT_MODE_FIELD) => host.boot_mode,
            _ => self.spec.bmc.as_ref()?.boot_mode.as_deref(),
        }
    }

    fn host_annotations(&self, live: Option<&LiveHost<'_>>) -> Map<String, Value> {
        let origin = live.map_or(CREATED, |host| host.origin().unwrap_or(ADOPTED));
        let mut annotations = Map::from_iter([(ORIGIN.into(), json!(origin))]);
        let is_adopting =
            self.decision() == Some(Decision::Adopt) && !self.spec.host.externally_provisioned;
        let recorded = live.and_then(|host| host.raw.annotation(ADOPTED_IMAGE)).map(str::to_owned);
        let adopted_image = recorded.or_else(|| is_adopting.then(|| self.image().to_string()));
        if let Some(image) = adopted_image.filter(|_| self.is_to_be_external(live)) {
            annotations.insert(ADOPTED_IMAGE.into(), json!(image));
        }
        annotations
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

/// The host, if it exists and nodegate did not create it. Such a host keeps the settings that the
/// spec leaves out.
fn made_by_others<'h, 'a>(live: Option<&'h LiveHost<'a>>) -> Option<&'h LiveHost<'a>> {
    live.filter(|host| host.origin() != Some(CREATED))
}
