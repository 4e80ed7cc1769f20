//! Whether the host of a NodeConfig's name belongs to that NodeConfig, and how it comes to.

use serde_json::{Value, json};

use super::report::SyncedCondition;
use super::{LiveHost, Obstacle, Planner, Progress, Stop};
use crate::apis::metal3::{ADOPTED, Consumer, HOST, INHERITED, ORIGIN};
use crate::apis::server::Server;
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::Decision;
use crate::kinds::node_config::status::Status;
use crate::policy::{Json, Write};

pub(super) const HOST_UNAVAILABLE: &str = "HostUnavailable";
/// The one objection that `nodegate adopt` overcomes. The status has no other record of it than
/// these words in the condition's message.
const ONLY_EXTERNAL: &str = "is externally provisioned, and this NodeConfig is not";

/// Why the controller has not taken over the existing host, unless adopting it would help.
pub(in crate::kinds::node_config) fn objection_despite_adoption(config: &Value) -> Option<&str> {
    let SyncedCondition { reason, message } = SyncedCondition::read(config);
    (reason == HOST_UNAVAILABLE && !message.contains(ONLY_EXTERNAL)).then_some(message)
}

/// How the NodeConfig stands towards the host of its name.
pub(super) enum Ownership<'a> {
    Missing,
    Adoptable(&'a LiveHost<'a>),
    Ours(&'a LiveHost<'a>),
    Barred(Obstacle),
}

impl<'a> Ownership<'a> {
    pub(super) fn own_host(&self) -> Option<&'a LiveHost<'a>> {
        if let Self::Ours(host) = self { Some(host) } else { None }
    }
}

impl LiveHost<'_> {
    pub(super) fn origin(&self) -> Option<&str> {
        self.raw.annotation(ORIGIN)
    }

    /// Whether it has, or has had, an operating system.
    pub(super) fn is_installed(&self) -> bool {
        let view = &self.view;
        view.reprovision.is_some() || view.names_system() || view.externally_provisioned
    }
}

pub(super) fn is_owned_by(object: &Value, owner: &Value) -> bool {
    object.owners().iter().any(|reference| reference.text("uid") == owner.uid())
}

/// The owners of `object`, except `owner`.
pub(super) fn owners_except(object: &Value, owner: &Value) -> Vec<Value> {
    object.owners().iter().filter(|other| other.text("uid") != owner.uid()).cloned().collect()
}

impl Planner<'_> {
    pub(super) fn ownership(&self) -> Ownership<'_> {
        let barred = |reason, message: String| Ownership::Barred(Obstacle { reason, message });
        let ownership = match &self.host {
            None => Ownership::Missing,
            Some(host) if self.is_ours(host) => Ownership::Ours(host),
            Some(host) => match self.objection_to_adopting(host) {
                None => Ownership::Adoptable(host),
                Some(why) => return barred(HOST_UNAVAILABLE, format!("the existing host {why}")),
            },
        };
        let record = self.status.host.as_ref();
        let own_host = ownership.own_host();
        let survives = own_host.is_some_and(|host| host.is_installed() || self.is_recorded(host));
        let acted_on = record.map_or(0, |record| record.reprovision);
        let has_consent = self.spec.reprovision > acted_on || self.decision().is_some();
        if self.had_host() && !survives && !has_consent {
            let adopt = Decision::Adopt.command(self.config);
            let next = acted_on.saturating_add(1);
            let message = format!(
                "the host has gone, and a new one would reinstall the server; to do that, set \
                 spec.reprovision to {next}; if it still runs, keep it with `{adopt}`"
            );
            return barred("HostLost", message);
        }
        ownership
    }

    pub(super) fn had_host(&self) -> bool {
        self.status.host.is_some() || self.status.inherited
    }

    fn is_recorded(&self, host: &LiveHost<'_>) -> bool {
        self.status.host.as_ref().is_some_and(|record| record.uid == host.raw.uid())
    }

    pub(super) fn has_our_bmc(&self, host: &LiveHost<'_>) -> bool {
        host.view.server().has_same_bmc(&Server::of(self.config))
    }

    fn is_ours(&self, host: &LiveHost<'_>) -> bool {
        match host.view.consumer {
            Consumer::Other => false,
            _ if self.is_recorded(host) || self.was_associated_by_tmax(host) => true,
            // An earlier NodeConfig of this name has left the host behind.
            Consumer::Namesake => self.has_our_bmc(host),
            Consumer::Nobody => false,
        }
    }

    /// Whether tmax's operator associated this very NodeConfig with the host.
    fn was_associated_by_tmax(&self, host: &LiveHost<'_>) -> bool {
        let user_data = self.secrets.get(self.config.name());
        host.user_data_secret == self.config.name()
            && (is_owned_by(self.config, host.raw)
                || user_data.is_some_and(|secret| is_owned_by(secret, self.config)))
    }

    fn objection_to_adopting(&self, host: &LiveHost<'_>) -> Option<String> {
        let LiveHost { raw, view, .. } = host;
        let both_external = view.externally_provisioned && self.wants_external();
        let objection = if view.consumer == Consumer::Other {
            "has another consumer"
        } else if !self.has_our_bmc(host) {
            "has another BMC"
        } else if raw.is_being_deleted() {
            "is being deleted"
        } else if !view.image_url.is_empty() || host.has_custom_deploy {
            "has someone else's image"
        } else if host.is_in_error {
            "is in error"
        } else if view.is_idle() || both_external {
            return None;
        } else if view.externally_provisioned {
            return Some(format!(
                "{ONLY_EXTERNAL}; to take it on as it is, run `{}`",
                Decision::Adopt.command(self.config)
            ));
        } else {
            return Some(format!("is {}", view.state));
        };
        Some(objection.to_owned())
    }

    pub(super) fn adopt(&self, host: &LiveHost<'_>) -> Progress {
        self.check_rival()?;
        if !host.view.externally_provisioned {
            self.check_hold_flag("the existing host would be taken over")?;
        }
        let note = "adopted the existing BareMetalHost";
        Err(Stop::announce(self.mark(host, ADOPTED), "HostAdopted", note).claiming())
    }

    /// The host's `consumerRef`, which keeps Cluster API from taking the host too. It has no uid,
    /// so that a NodeConfig that is created again finds its host.
    pub(super) fn consumer_ref(&self) -> Value {
        json!({
            "apiVersion": NODE_CONFIG.api_version(),
            "kind": NODE_CONFIG.kind,
            "name": self.config.name(),
            "namespace": self.config.namespace(),
        })
    }

    fn mark(&self, host: &LiveHost<'_>, origin: &str) -> Write {
        let patch = json!({
            "metadata": {"annotations": {ORIGIN: origin}},
            "spec": {"consumerRef": self.consumer_ref()},
        });
        Write::merge(HOST, host.raw, patch)
    }

    /// Records that the host is ours, and removes the owner references along which a deletion could
    /// cascade. The record must come first, because those references are the only sign that tmax's
    /// operator made the host.
    pub(super) fn secure(&self, host: &LiveHost<'_>) -> Progress {
        if host.origin().is_none() && self.was_associated_by_tmax(host) {
            let note = "took the BareMetalHost over from tmax's operator";
            return Err(Stop::announce(self.mark(host, INHERITED), "HostInherited", note));
        }
        let status = Status { host: Some(self.record_of(host)), ..self.status.clone() };
        let recorded = self.status.host.as_ref().map(|record| record.reprovision);
        let is_behind = recorded < status.host.as_ref().map(|record| record.reprovision);
        if (!self.is_recorded(host) || is_behind)
            && let Some(write) = Write::status(NODE_CONFIG, self.config, &json!(status))
        {
            return Err(Stop::write(write));
        }
        self.give_secrets_to(host)?;
        // tmax's operator made the host the owner of the NodeConfig. If the NodeConfig were deleted
        // with its host, GitOps would create it again, and that would reinstall the server.
        if is_owned_by(self.config, host.raw) {
            let patch =
                json!({"metadata": {"ownerReferences": owners_except(self.config, host.raw)}});
            return Err(Stop::write(Write::merge(NODE_CONFIG, self.config, patch)));
        }
        Ok(())
    }
}
