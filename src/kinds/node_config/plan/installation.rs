//! The host's image: with `deletion`, the only code that can wipe a server.
//!
//! Each write changes the image and the record of consent together, so consent is used once.

use serde_json::{Value, json};

use super::external::REPLACING_HOST;
use super::turn::labelled;
use super::{LiveHost, Planner, Progress, Stop};
use crate::apis::metal3::{
    ADOPTED_IMAGE, CREATED, DETACHED, FOR_REPLACEMENT, HANDED_TO, HOST, INHERITED, REPROVISION,
    Turn,
};
use crate::effects::host::{Handover, handover};
use crate::policy::{Json, Write, replacing};

/// On the host, while its image is taken away so that the same one can be installed again.
pub(super) const REINSTALLING: &str = "nodegate.io/reinstalling";

impl LiveHost<'_> {
    /// Whether [`HANDED_TO`] can name this host without making it pass for blank.
    fn may_be_stamped(&self) -> bool {
        self.view.has_known_state() || self.view.externally_provisioned
    }

    /// Whether the server is known to have nothing to lose.
    fn is_blank(&self) -> bool {
        self.view.is_erased() && (self.is_original() || self.view.has_known_state())
    }

    /// Whether Metal3 would really install `url` if the host were given it now.
    fn would_install(&self, url: &str) -> bool {
        match handover(&self.view, url) {
            Handover::Installs => true,
            Handover::InstallsIfBlank => self.is_blank(),
            Handover::DoesNotInstall => false,
        }
    }
}

/// The patch that makes Metal3 erase the server, after which it is given the image.
fn image_removal() -> Value {
    json!({
        "metadata": {"annotations": {REINSTALLING: "true", ADOPTED_IMAGE: null}},
        "spec": {"image": null, "externallyProvisioned": false},
    })
}

/// One merge patch that does what both do. Unlike applying one to the other, it keeps the nulls.
fn merged(patch: Value, more: &Value) -> Value {
    let (Value::Object(mut members), Value::Object(more)) = (patch, more) else {
        return more.clone();
    };
    for (key, value) in more {
        let both = merged(members.remove(key).unwrap_or_default(), value);
        members.insert(key.clone(), both);
    }
    Value::Object(members)
}

impl Planner<'_> {
    pub(super) fn install(&self, host: &LiveHost<'_>) -> Progress {
        let Some(acted_on) = host.view.reprovision else { return self.install_first(host) };
        let raised = self.spec.reprovision > acted_on;
        let handed_to = host.raw.annotation(HANDED_TO);
        if handed_to.is_none() && host.may_be_stamped() && !raised {
            return Err(Stop::write(self.record(host, json!({}))));
        }
        if handed_to.is_some() && host.is_copy() && (raised || host.may_be_stamped()) {
            // The backup may be older than the reinstallation that used this consent.
            let note = "the host is a restored copy, so only a later raise of reprovision counts";
            return Err(Stop::announce(self.record(host, json!({})), "HostRestored", note));
        }
        self.continue_replacement(host, acted_on)?;
        if self.wants_external() {
            // Used up, or it would stand as consent on the day that the flag is dropped.
            return if raised { Err(Stop::write(self.record(host, json!({})))) } else { Ok(()) };
        }
        if host.raw.annotation(REINSTALLING).is_some() && !host.view.externally_provisioned {
            if !host.view.image_url.is_empty() {
                // Someone has put an image back, so the host will never become available.
                let patch = json!({"metadata": {"annotations": {REINSTALLING: null}}});
                return Err(Stop::write(Write::merge(HOST, host.raw, patch)));
            }
            let failures = host.raw.at("status.provisioningFailCount").as_i64();
            if !host.view.is_available() || failures > Some(0) {
                return Err(Stop::wait("Reinstalling", "waiting for the host to become available"));
            }
            return self.replace_image(host);
        }
        match (raised, host.view.is_running()) {
            (true, true) => self.reinstall(host),
            (true, false) => self.replace_image(host),
            (false, _) => self.correct(host, acted_on),
        }
    }

    fn install_first(&self, host: &LiveHost<'_>) -> Progress {
        if host.is_installed() || !host.view.is_idle() || host.origin() == Some(INHERITED) {
            // There is no telling which value of `reprovision` led here, so none is consent.
            return Err(Stop::write(self.record(host, json!({}))));
        }
        if self.wants_external() {
            return Ok(());
        }
        // The host may have waited long for its image, and someone else has taken the server since.
        self.check_rival()?;
        self.check_active(host)?;
        self.check_startable()?;
        // An apply keeps this label only while it has the value that the apply gave it.
        let turn = host.view.turn.map_or(json!({}), |_| labelled(Some(Turn::Taken)));
        Err(self.hand_over(host, &merged(json!({"spec": {"online": true}}), &turn)))
    }

    /// Wipes a running server, in its turn.
    fn reinstall(&self, host: &LiveHost<'_>) -> Progress {
        self.check_hold_flag("the server would be wiped")?;
        self.check_can_install(host)?;
        self.check_queue(Some(host))?;
        self.check_preflight()?;
        self.check_accepted(self.image_write(host, &json!({})))?;
        let taken = labelled(Some(Turn::Taken));
        if host.view.externally_provisioned {
            let removal = self.record(host, image_removal());
            if host.origin() != Some(CREATED) {
                self.check_accepted(removal)?;
            } else if self.dry_run(removal)?.is_some() {
                self.take_turn(Some(host))?;
                let detach = json!({"metadata": {"annotations": {DETACHED: FOR_REPLACEMENT}}});
                let write = Write::merge(HOST, host.raw, merged(detach, &taken));
                let note = "detached the host to replace it, as reprovision was raised";
                return Err(Stop::announce(write, REPLACING_HOST, note));
            }
        }
        self.take_turn(Some(host))?;
        Err(self.image_change(host, &taken))
    }

    /// Gives the image to a server that has nothing to lose, and so needs no turn.
    fn replace_image(&self, host: &LiveHost<'_>) -> Progress {
        self.check_active(host)?;
        self.check_startable()?;
        if !host.would_install(self.image().text("url")) {
            self.check_accepted(self.image_write(host, &json!({})))?;
        }
        Err(self.image_change(host, &json!({})))
    }

    fn image_change(&self, host: &LiveHost<'_>, also: &Value) -> Stop {
        if host.would_install(self.image().text("url")) {
            return self.hand_over(host, also);
        }
        let note = "took the image off the host, so that Metal3 installs the server again";
        Stop::announce(
            self.record(host, merged(also.clone(), &image_removal())),
            "Reprovisioning",
            note,
        )
    }

    /// Without consent, an image changes only on a server that has nothing to lose.
    fn correct(&self, host: &LiveHost<'_>, acted_on: i64) -> Progress {
        let (live, wanted) = (host.raw.at("spec.image"), self.image());
        let differs = |field| live.text(field) != wanted.text(field);
        if host.is_blank() && !live.is_null() {
            if !["url", "checksum", "checksumType", "format"].into_iter().any(differs) {
                return Ok(());
            }
            if host.view.state == "provisioned" && host.view.installed_url == wanted.text("url") {
                // Metal3 has not begun the wipe, so the revert is in time, even during a pause.
                return Err(self.hand_over(host, &json!({})));
            }
            return self.replace_image(host);
        }
        let difference = match &host.view.adopted_url {
            Some(url) if url == wanted.text("url") => return Ok(()),
            Some(_) => "was adopted with another image",
            None if host.view.externally_provisioned => "is externally provisioned",
            None if live.is_null() => "has had its image removed",
            None if differs("url") || differs("checksum") => "has another image",
            None => return Ok(()),
        };
        let next = acted_on.saturating_add(1);
        let message = format!(
            "the host {difference}; to wipe the server and install this image, set \
             spec.reprovision to {next}"
        );
        Err(Stop::wait("ReprovisionRequired", message))
    }

    pub(super) fn image(&self) -> &Value {
        self.inputs.defaulted.at("spec.image")
    }

    fn check_startable(&self) -> Progress {
        self.check_hold_flag("the server would be wiped and installed")?;
        self.check_preflight()
    }

    fn hand_over(&self, host: &LiveHost<'_>, also: &Value) -> Stop {
        Stop::announce(self.image_write(host, also), "ImageHandedOver", "gave the host its image")
    }

    fn image_write(&self, host: &LiveHost<'_>, also: &Value) -> Write {
        // Metal3's own fields, such as the pull secret, are not ours to drop.
        let ours = json!({"checksum": "", "checksumType": "", "format": ""});
        let patch = json!({
            "metadata": {"annotations": {HANDED_TO: host.raw.uid(), REINSTALLING: null}},
            "spec": {"image": replacing(&ours, self.image())},
        });
        self.record(host, merged(patch, also))
    }

    /// `patch`, together with the record that `reprovision` has been acted on.
    pub(super) fn record(&self, host: &LiveHost<'_>, patch: Value) -> Write {
        let acted_on = match host.view.reprovision.filter(|_| host.is_original()) {
            Some(recorded) => recorded.max(self.spec.reprovision),
            // A value that an earlier host has seen must not count again on this one.
            None => self.record_of(host).reprovision,
        };
        let mut annotations = json!({REPROVISION: acted_on.to_string()});
        if host.may_be_stamped() {
            json_patch::merge(&mut annotations, &json!({HANDED_TO: host.raw.uid()}));
        }
        Write::merge(
            HOST,
            host.raw,
            merged(patch, &json!({"metadata": {"annotations": annotations}})),
        )
    }
}
