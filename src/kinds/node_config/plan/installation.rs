//! The host's image: the only code that can wipe a server.
//!
//! Each write changes the image and the record of consent together, so consent is used once.

use serde_json::{Value, json};

use super::ownership::INHERITED;
use super::{LiveHost, Planner, Progress, Stop};
use crate::kinds::node_config::host::{HOST, REPROVISION};
use crate::policy::{Json, Write, replacing};

/// On the host: its uid when it got its image. A copy restored from a backup has another.
const HANDED_TO: &str = "nodegate.io/image-handed-to";
/// On the host, while its image is taken away so that the same one can be installed again.
const REINSTALLING: &str = "nodegate.io/reinstalling";

impl Planner<'_> {
    pub(super) fn install(&self, host: &LiveHost<'_>) -> Progress {
        let Some(acted_on) = host.view.reprovision else { return self.install_first(host) };
        let raised = self.spec.reprovision > acted_on;
        if self.spec.host.externally_provisioned {
            // Used up, or it would stand as consent on the day that the flag is dropped.
            return if raised { Err(Stop::write(self.record(host, json!({})))) } else { Ok(()) };
        }
        if host.raw.annotation(REINSTALLING).is_some() {
            if !matches!(host.view.state.as_str(), "available" | "ready") {
                return Err(Stop::wait("Reinstalling", "waiting for the host to become available"));
            }
            return self.hand_over(host, json!({}));
        }
        if raised { self.reinstall(host) } else { self.correct(host, acted_on) }
    }

    fn install_first(&self, host: &LiveHost<'_>) -> Progress {
        if host.is_installed() || !host.view.is_idle() || host.origin() == Some(INHERITED) {
            // There is no telling which value of `reprovision` led here, so none is consent.
            return Err(Stop::write(self.record(host, json!({}))));
        }
        self.hand_over(host, json!({"online": true}))
    }

    fn reinstall(&self, host: &LiveHost<'_>) -> Progress {
        let LiveHost { view, .. } = host;
        if view.externally_provisioned {
            return self.hand_over(host, json!({"externallyProvisioned": false}));
        }
        let url = self.image().text("url");
        let replaces =
            !view.image_url.is_empty() && url != view.image_url && url != view.installed_url;
        if replaces || self.is_blank(host) {
            return self.hand_over(host, json!({}));
        }
        // Metal3 sees no reason to install the same URL again, so the image has to go first.
        self.check_hold("the server would be wiped")?;
        let patch =
            json!({"metadata": {"annotations": {REINSTALLING: "true"}}, "spec": {"image": null}});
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

    /// Whether the server is known to have nothing installed. A host with no status may be a
    /// restored copy of one that is running.
    fn is_blank(&self, host: &LiveHost<'_>) -> bool {
        let is_original = host.raw.annotation(HANDED_TO) == Some(host.raw.uid());
        host.view.is_idle() && (is_original || !host.view.state.is_empty())
    }

    fn image(&self) -> &Value {
        self.premises.defaulted.at("spec.image")
    }

    fn hand_over(&self, host: &LiveHost<'_>, also: Value) -> Progress {
        self.check_hold("the server would be wiped and installed")?;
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
        let annotations = json!({REPROVISION: acted_on.to_string()});
        json_patch::merge(&mut patch, &json!({"metadata": {"annotations": annotations}}));
        Write::merge(HOST, host.raw, patch)
    }
}
