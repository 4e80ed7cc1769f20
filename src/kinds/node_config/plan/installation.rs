//! The host's image: the only code that can wipe a server.
//!
//! Each write changes the image and the record of consent together, so consent is used once.

use serde_json::{Value, json};

use super::ownership::INHERITED;
use super::{LiveHost, Planner, Progress, Stop};
use crate::kinds::node_config::host::{HOST, REPROVISION};
use crate::policy::{Json, Write, replacing};

/// On the host: its uid when consent was last recorded. A copy restored from a backup has another.
const HANDED_TO: &str = "nodegate.io/image-handed-to";
/// On the host, while its image is taken away so that the same one can be installed again.
const REINSTALLING: &str = "nodegate.io/reinstalling";

impl LiveHost<'_> {
    /// A restored copy of a running host passes through these states before it has its status back.
    fn has_known_state(&self) -> bool {
        !matches!(self.view.state.as_str(), "" | "registering")
    }

    /// Whether [`HANDED_TO`] can name this host without making it pass for blank.
    fn may_be_stamped(&self) -> bool {
        self.has_known_state() || self.view.externally_provisioned
    }
}

impl Planner<'_> {
    pub(super) fn install(&self, host: &LiveHost<'_>) -> Progress {
        let Some(acted_on) = host.view.reprovision else { return self.install_first(host) };
        let raised = self.spec.reprovision > acted_on;
        let handed_to = host.raw.annotation(HANDED_TO);
        if handed_to.is_none() && host.may_be_stamped() && !raised {
            return Err(Stop::write(self.record(host, json!({}))));
        }
        let is_copy = handed_to.is_some_and(|uid| uid != host.raw.uid());
        if is_copy && (raised || host.may_be_stamped()) {
            // The backup may be older than the reinstallation that used this consent.
            let note = "the host is a restored copy, so only a later raise of reprovision counts";
            return Err(Stop::announce(self.record(host, json!({})), "HostRestored", note));
        }
        if self.spec.host.externally_provisioned {
            // Used up, or it would stand as consent on the day that the flag is dropped.
            return if raised { Err(Stop::write(self.record(host, json!({})))) } else { Ok(()) };
        }
        if host.raw.annotation(REINSTALLING).is_some() && !host.view.externally_provisioned {
            if !host.view.image_url.is_empty() {
                // Someone has put an image back, so the host will never become available.
                let patch = json!({"metadata": {"annotations": {REINSTALLING: null}}});
                return Err(Stop::write(Write::merge(HOST, host.raw, patch)));
            }
            if !matches!(host.view.state.as_str(), "available" | "ready") {
                return Err(Stop::wait("Reinstalling", "waiting for the host to become available"));
            }
            return self.hand_over(host, json!({}));
        }
        if raised { self.reinstall(host) } else { self.correct(host, acted_on) }
    }

    /// For a server that is declared external too late. Metal3 takes that flag only once the host
    /// is available, which is also the moment at which it starts to install.
    pub(super) fn call_off_installation(&self, host: &LiveHost<'_>) -> Progress {
        let is_pending =
            host.has_known_state() && host.view.is_idle() && !host.view.image_url.is_empty();
        if !(is_pending && self.spec.host.externally_provisioned) {
            return Ok(());
        }
        let write = self.record(host, json!({"spec": {"image": null}}));
        let note = "took the image back before it was installed, as the server is external";
        Err(Stop::announce(write, "ImageWithdrawn", note))
    }

    fn install_first(&self, host: &LiveHost<'_>) -> Progress {
        if host.is_installed() || !host.view.is_idle() || host.origin() == Some(INHERITED) {
            // There is no telling which value of `reprovision` led here, so none is consent.
            return Err(Stop::write(self.record(host, json!({}))));
        }
        // The host may have waited long for its image, and someone else has taken the server since.
        self.check_rival().map_err(Stop::Wait)?;
        self.hand_over(host, json!({"online": true}))
    }

    fn reinstall(&self, host: &LiveHost<'_>) -> Progress {
        let LiveHost { view, .. } = host;
        let url = self.image().text("url");
        let is_new = |present: &str| !present.is_empty() && present != url;
        let replaces = is_new(&view.image_url) && is_new(&view.installed_url);
        if (replaces && !view.externally_provisioned) || self.is_blank(host) {
            return self.hand_over(host, json!({}));
        }
        // Metal3 sees no reason to install the same URL again. It takes a host to have whatever
        // image it names when it stops being external, or when an installation under way ends. So
        // the image has to go first.
        self.check_hold("the server would be wiped")?;
        self.check_preflight()?;
        let patch = json!({
            "metadata": {"annotations": {REINSTALLING: "true"}},
            "spec": {"image": null, "externallyProvisioned": false},
        });
        let note = "took the image off the host to install it again, as reprovision was raised";
        Err(Stop::announce(self.record(host, patch), "Reprovisioning", note))
    }

    /// Without consent, an image changes only on a host that has not begun to install it.
    fn correct(&self, host: &LiveHost<'_>, acted_on: i64) -> Progress {
        let (live, wanted) = (host.raw.at("spec.image"), self.image());
        let differs = |field| live.text(field) != wanted.text(field);
        let external = host.view.externally_provisioned;
        if self.is_blank(host) && !live.is_null() {
            let in_step = !["url", "checksum", "checksumType", "format"].into_iter().any(differs);
            return if in_step { Ok(()) } else { self.hand_over(host, json!({})) };
        }
        let difference = match () {
            () if external => "is externally provisioned",
            () if live.is_null() => "has had its image removed",
            () if differs("url") || differs("checksum") => "has another image",
            () => return Ok(()),
        };
        let next = acted_on.saturating_add(1);
        let message = format!(
            "the host {difference}; to wipe the server and install this image, set \
             spec.reprovision to {next}"
        );
        Err(Stop::wait("ReprovisionRequired", message))
    }

    /// Whether the server is known to have nothing installed.
    fn is_blank(&self, host: &LiveHost<'_>) -> bool {
        let is_original = host.raw.annotation(HANDED_TO) == Some(host.raw.uid());
        host.view.is_idle() && (is_original || host.has_known_state())
    }

    pub(super) fn image(&self) -> &Value {
        self.premises.defaulted.at("spec.image")
    }

    fn hand_over(&self, host: &LiveHost<'_>, also: Value) -> Progress {
        self.check_hold("the server would be wiped and installed")?;
        self.check_preflight()?;
        // Metal3's own fields, such as the pull secret, are not ours to drop.
        let ours = json!({"checksum": "", "checksumType": "", "format": ""});
        let mut patch = json!({
            "metadata": {"annotations": {HANDED_TO: host.raw.uid(), REINSTALLING: null}},
            "spec": {"image": replacing(&ours, self.image())},
        });
        json_patch::merge(&mut patch, &json!({"spec": also}));
        Err(Stop::announce(self.record(host, patch), "ImageHandedOver", "gave the host its image"))
    }

    /// `patch`, together with the record that `reprovision` has been acted on.
    fn record(&self, host: &LiveHost<'_>, mut patch: Value) -> Write {
        let acted_on = host.view.reprovision.unwrap_or(i64::MIN).max(self.spec.reprovision);
        let mut annotations = json!({REPROVISION: acted_on.to_string()});
        if host.may_be_stamped() {
            json_patch::merge(&mut annotations, &json!({HANDED_TO: host.raw.uid()}));
        }
        json_patch::merge(&mut patch, &json!({"metadata": {"annotations": annotations}}));
        Write::merge(HOST, host.raw, patch)
    }
}
