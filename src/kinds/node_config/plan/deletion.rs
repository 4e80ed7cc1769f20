//! Carries out `spec.deletionPolicy`. Only `Delete` needs a finalizer on the NodeConfig.

use serde_json::{Value, json};

use super::ownership::Ownership;
use super::{LiveHost, Planner, Progress, Stop};
use crate::apis::metal3::{CREATED, HOST};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Write};

const FINALIZER: &str = "nodegate.io/delete-host";

impl Planner<'_> {
    pub(super) fn honour_deletion_policy(&self, ownership: &Ownership<'_>) -> Progress {
        if !self.config.is_being_deleted() {
            return if self.stored.deletes_host {
                self.add_finalizer()
            } else {
                self.remove_finalizer()
            };
        }
        if let Some(host) = ownership.own_host().filter(|host| self.is_to_be_deleted(host)) {
            return self.delete_host(host);
        }
        // Once the NodeConfig has gone, nobody would be left to give its turn back.
        self.drop_claim()?;
        self.remove_finalizer()?;
        Err(Stop::wait("Deleting", "the NodeConfig is being deleted"))
    }

    fn is_to_be_deleted(&self, host: &LiveHost<'_>) -> bool {
        self.stored.deletes_host
            // A user who removes our finalizer calls the deletion off, even if others remain.
            && self.has_finalizer()
            // If the spec names another BMC, its policy was written for another server.
            && self.has_our_bmc(host)
            && host.origin() == Some(CREATED)
    }

    fn delete_host(&self, host: &LiveHost<'_>) -> Progress {
        if host.raw.is_being_deleted() {
            return Err(Stop::wait("Deleting", "waiting for Metal3 to remove the host"));
        }
        self.check_active(host)?;
        if host.view.is_running() {
            self.take_turn(Some(host))?;
        }
        let note = "deleting the BareMetalHost, as deletionPolicy is Delete";
        Err(Stop::announce(Write::delete(HOST, host.raw), "HostDeleted", note))
    }

    fn finalizers(&self) -> impl Iterator<Item = &str> {
        self.config.list("metadata.finalizers").iter().filter_map(Value::as_str)
    }

    fn has_finalizer(&self) -> bool {
        self.finalizers().any(|name| name == FINALIZER)
    }

    fn add_finalizer(&self) -> Progress {
        if self.has_finalizer() {
            return Ok(());
        }
        Err(self.set_finalizers(self.finalizers().chain([FINALIZER]).collect()))
    }

    fn remove_finalizer(&self) -> Progress {
        if !self.has_finalizer() {
            return Ok(());
        }
        Err(self.set_finalizers(self.finalizers().filter(|name| *name != FINALIZER).collect()))
    }

    fn set_finalizers(&self, finalizers: Vec<&str>) -> Stop {
        let patch = json!({"metadata": {"finalizers": finalizers}});
        Stop::write(Write::merge(NODE_CONFIG, self.config, patch))
    }
}
