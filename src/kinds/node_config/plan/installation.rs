//! The host's image. This module and `deletion` are the only code that can wipe a server.
//!
//! The user consents to an installation by raising `spec.reprovision`. Each write changes the image
//! and the record of that consent together, so that one consent is used only once.

use serde_json::{Value, json};

use super::external::REPLACING_HOST;
use super::live_host::ImageFields;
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
    /// Whether [`HANDED_TO`] may be set to this host's uid. On a host without a state it may not,
    /// because [`Self::is_blank`] would then take a restored, running server for an empty one.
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

    /// How the server differs from one that runs `wanted`, as words that follow "the host".
    fn difference_from(&self, wanted: ImageFields<'_>) -> Option<&'static str> {
        if let Some(url) = &self.view.adopted_url {
            return (url != wanted.url).then_some("was adopted with another image");
        }
        if self.view.externally_provisioned {
            return Some("is externally provisioned");
        }
        let Some(present) = self.image else { return Some("has had its image removed") };
        let differs = present.url != wanted.url || present.checksum != wanted.checksum;
        differs.then_some("has another image")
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
        let is_raised = self.spec.reprovision > acted_on;
        let is_stamped = host.raw.annotation(HANDED_TO).is_some();
        if !is_stamped && host.may_be_stamped() && !is_raised {
            return Err(Stop::write(self.record_alone(host)));
        }
        if is_stamped && host.is_copy() && (is_raised || host.may_be_stamped()) {
            // The backup may be older than the reinstallation that used this consent.
            let note = "the host is a restored copy, so only a later raise of reprovision counts";
            return Err(Stop::announce(self.record_alone(host), "HostRestored", note));
        }
        self.continue_replacement(host, acted_on)?;
        if self.wants_external() {
            // A raise is used up without effect. Otherwise it would count as consent on the day
            // that `externallyProvisioned` is dropped.
            return if is_raised { Err(Stop::write(self.record_alone(host))) } else { Ok(()) };
        }
        if host.raw.annotation(REINSTALLING).is_some() && !host.view.externally_provisioned {
            return self.finish_reinstallation(host);
        }
        if !is_raised {
            self.correct(host, acted_on)
        } else if host.view.is_running() {
            self.reinstall(host)
        } else {
            self.replace_image(host)
        }
    }

    /// Gives the image back to a host from which nodegate has taken it, once the server is erased.
    fn finish_reinstallation(&self, host: &LiveHost<'_>) -> Progress {
        if !host.view.image_url.is_empty() {
            // Someone has put an image back, so the host will never become available.
            let patch = json!({"metadata": {"annotations": {REINSTALLING: null}}});
            return Err(Stop::write(Write::merge(HOST, host.raw, patch)));
        }
        if !host.view.is_available() || host.counts_failures {
            return Err(Stop::wait("Reinstalling", "waiting for the host to become available"));
        }
        self.replace_image(host)
    }

    /// For a host on which no value of `reprovision` has been recorded yet.
    fn install_first(&self, host: &LiveHost<'_>) -> Progress {
        if host.is_installed() || !host.view.is_idle() || host.origin() == Some(INHERITED) {
            // Nobody knows under which value of `reprovision` this server was installed. So the
            // present value is recorded, and only a later raise counts as consent.
            return Err(Stop::write(self.record_alone(host)));
        }
        if self.wants_external() {
            return Ok(());
        }
        // The host may have waited long for its image, and another object may have claimed the
        // server since.
        self.check_rival()?;
        self.check_active(host)?;
        self.check_startable()?;
        // If the host was created in its turn, the turn now becomes `taken`. The apply in
        // `host_spec` sets the label only while its value is `created`, so it lets go of it here.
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
        if !host.would_install(self.wanted_image().url) {
            self.check_accepted(self.image_write(host, &json!({})))?;
        }
        Err(self.image_change(host, &json!({})))
    }

    /// Gives the host the image if Metal3 would then install it. Otherwise takes the present image
    /// off, so that Metal3 erases the server first. `also` is a patch to go into the same write.
    fn image_change(&self, host: &LiveHost<'_>, also: &Value) -> Stop {
        if host.would_install(self.wanted_image().url) {
            return self.hand_over(host, also);
        }
        let note = "took the image off the host, so that Metal3 installs the server again";
        Stop::announce(
            self.record(host, merged(also.clone(), &image_removal())),
            "Reprovisioning",
            note,
        )
    }

    /// Follows a change of the image for which `reprovision` was not raised. Without that consent,
    /// the image changes only on a server that has nothing to lose.
    fn correct(&self, host: &LiveHost<'_>, acted_on: i64) -> Progress {
        let wanted = self.wanted_image();
        if let Some(present) = host.image.filter(|_| host.is_blank()) {
            if present == wanted {
                return Ok(());
            }
            if host.view.state == "provisioned" && host.view.installed_url == wanted.url {
                // The spec has gone back to the installed image before Metal3 has begun the wipe.
                // Giving the image back calls the wipe off, so it is done even during a pause.
                return Err(self.hand_over(host, &json!({})));
            }
            return self.replace_image(host);
        }
        let Some(difference) = host.difference_from(wanted) else { return Ok(()) };
        let next = acted_on.saturating_add(1);
        let message = format!(
            "the host {difference}; to wipe the server and install this image, set \
             spec.reprovision to {next}"
        );
        Err(Stop::wait("ReprovisionRequired", message))
    }

    pub(super) fn wanted_image(&self) -> ImageFields<'_> {
        ImageFields::read(self.image())
    }

    /// The image as it is written to the host.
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
        // Only these fields are removed if the spec lacks them. Others, such as Metal3's pull
        // secret, stay.
        let ours = json!({"checksum": "", "checksumType": "", "format": ""});
        let patch = json!({
            "metadata": {"annotations": {HANDED_TO: host.raw.uid(), REINSTALLING: null}},
            "spec": {"image": replacing(&ours, self.image())},
        });
        self.record(host, merged(patch, also))
    }

    /// Records that `reprovision` has been acted on, and changes nothing else.
    fn record_alone(&self, host: &LiveHost<'_>) -> Write {
        self.record(host, json!({}))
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
