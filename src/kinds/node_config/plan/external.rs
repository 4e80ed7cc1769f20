//! Changing a host's `externallyProvisioned` where Metal3 refuses that change.
//!
//! Metal3 accepts the flag only on a new or an available host, and its releases before May 2026
//! never let it be removed. Deleting a host that is registering or detached does not touch the
//! server, so such a host is deleted and created again.

use serde_json::json;

use super::installation::REINSTALLING;
use super::{LiveHost, Planner, Progress, Stop};
use crate::apis::metal3::{CREATED, DETACHED, FOR_REPLACEMENT, HOST, STATUS, Turn};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::Decision;
use crate::kinds::node_config::status::{ReplacedHost, Status};
use crate::policy::{Json, Write};

pub(super) const REPLACING_HOST: &str = "ReplacingHost";

impl Planner<'_> {
    /// Whether the server is to stay as it is, but its host does not say so yet.
    pub(super) fn is_becoming_external(&self, host: &LiveHost<'_>) -> bool {
        self.wants_external() && host.view.is_idle()
    }

    /// Refuses to make a host external after nodegate has had its server erased. Otherwise a revert
    /// that comes too late would pass an empty server off as a running one.
    pub(super) fn check_not_erased(&self, host: &LiveHost<'_>) -> Progress {
        let view = &host.view;
        let was_erased = matches!(view.turn, Some(Turn::Taken | Turn::Created))
            && view.is_available()
            && (host.cleans_disks || view.has_failed)
            && !host.is_copy();
        let is_adopted = Decision::of(self.config) == Some(Decision::Adopt);
        if !was_erased || is_adopted || !self.is_becoming_external(host) {
            return Ok(());
        }
        let message = format!(
            "the server has been erased; to install it, drop host.externallyProvisioned; if you \
             have installed it by hand since, run `{}`",
            Decision::Adopt.command(self.config)
        );
        Err(Stop::wait("HostDiffers", message))
    }

    /// Keeps Metal3 from installing or inspecting a server that is to be external. It must run
    /// before the BMC's Secret is written, because with that Secret Metal3 starts on the server.
    pub(super) fn stop_installation(&self, host: &LiveHost<'_>) -> Progress {
        if !self.is_becoming_external(host) {
            return Ok(());
        }
        if host.view.has_known_state() {
            return self.withdraw_image(host);
        }
        // The host has no status yet, but that may be about to be restored from a backup.
        self.check_active(host)?;
        if host.raw.annotation(STATUS).is_some() {
            return Err(Stop::wait(
                "HostDiffers",
                "waiting for Metal3 to restore the host's status",
            ));
        }
        if host.origin() == Some(CREATED) || host.is_copy() {
            self.check_hold_flag("the server would be taken on as it is")?;
            return self.delete_for_replacement(host, None);
        }
        if !host.view.image_url.is_empty() {
            return self.take_image_back(host);
        }
        let message = format!(
            "Metal3 will inspect the server unless you delete its host, which is not nodegate's, \
             while that is registering; then run `{}`",
            Decision::Adopt.command(self.config)
        );
        Err(Stop::wait("HostDiffers", message))
    }

    pub(super) fn check_external(&self, host: &LiveHost<'_>) -> Progress {
        let message = "Metal3 has begun to inspect the server, and takes it as external after that";
        if self.is_becoming_external(host) {
            Err(Stop::wait("HostDiffers", message))
        } else {
            Ok(())
        }
    }

    pub(super) fn check_not_deleted(&self, host: &LiveHost<'_>) -> Progress {
        match (host.raw.is_being_deleted(), &self.status.replaced_host) {
            (false, _) => Ok(()),
            (true, None) => Err(Stop::wait("HostLost", "the host is being deleted")),
            (true, Some(_)) => {
                Err(Stop::wait(REPLACING_HOST, "waiting for Metal3 to remove the host"))
            }
        }
    }

    /// Takes the image off a host that Metal3 would otherwise install. A host without a status
    /// keeps its image: it may turn out to be provisioned, and Metal3 wipes a provisioned host that
    /// has no image.
    pub(super) fn withdraw_image(&self, host: &LiveHost<'_>) -> Progress {
        let view = &host.view;
        let is_pending = view.has_known_state() && view.is_idle() && !view.image_url.is_empty();
        if is_pending { self.take_image_back(host) } else { Ok(()) }
    }

    fn take_image_back(&self, host: &LiveHost<'_>) -> Progress {
        // A host that is only held gets this annotation, so that an approval brings its image back.
        let reinstalling = (!self.wants_external()).then_some("true");
        let patch = json!({"metadata": {"annotations": {REINSTALLING: reinstalling}}, "spec": {"image": null}});
        let note = "took the image back before it was installed, as the server may be running";
        Err(Stop::announce(Write::merge(HOST, host.raw, patch), "ImageWithdrawn", note))
    }

    /// Goes on with a host that nodegate has detached, or attaches it if that is no longer wanted.
    pub(super) fn continue_replacement(&self, host: &LiveHost<'_>, acted_on: i64) -> Progress {
        if host.raw.annotation(DETACHED) != Some(FOR_REPLACEMENT) {
            return Ok(());
        }
        if self.spec.reprovision <= acted_on || self.wants_external() {
            let patch = json!({"metadata": {"annotations": {DETACHED: null}}});
            return Err(Stop::write(Write::merge(HOST, host.raw, patch)));
        }
        // Some releases of Metal3 power the server off on deletion unless the status shows that the
        // host is detached.
        if !host.view.detached {
            return Err(Stop::wait(REPLACING_HOST, "waiting for Metal3 to detach the host"));
        }
        self.check_not_paused(host)?;
        self.delete_for_replacement(host, Some(acted_on))
    }

    /// Records the host in the status first, so that its absence is not taken for a loss, and then
    /// deletes it.
    fn delete_for_replacement(&self, host: &LiveHost<'_>, reprovision: Option<i64>) -> Progress {
        let replaced_host = Some(ReplacedHost { uid: host.raw.uid().to_owned(), reprovision });
        let status = Status { replaced_host, ..self.status.clone() };
        if let Some(write) = Write::status(NODE_CONFIG, self.config, &json!(status)) {
            return Err(Stop::write(write));
        }
        let note = "deleting the BareMetalHost to create it again, as Metal3 will not change its \
                    externallyProvisioned; this does not touch the server";
        Err(Stop::announce(Write::delete(HOST, host.raw), REPLACING_HOST, note))
    }

    /// The record of the host that nodegate deleted, once that has gone.
    pub(super) fn replaced_host(&self) -> Option<&ReplacedHost> {
        let present = self.host.as_ref().map(|host| host.raw.uid());
        self.status.replaced_host.as_ref().filter(|replaced| present != Some(&replaced.uid))
    }

    /// The record of the host that is being replaced. There is none if the deletion was called off
    /// before it happened.
    pub(super) fn replacement_under_way(&self) -> Option<&ReplacedHost> {
        let is_going = self.host.as_ref().is_some_and(|host| host.raw.is_being_deleted());
        if is_going { self.status.replaced_host.as_ref() } else { self.replaced_host() }
    }
}
