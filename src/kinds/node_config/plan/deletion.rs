//! `spec.deletionPolicy`. Only `Delete` needs a finalizer.

use serde_json::json;

use super::ownership::Ownership;
use super::{Planner, Progress, Stop};
use crate::apis::metal3::{CREATED, HOST};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Write};

const FINALIZER: &str = "nodegate.io/delete-host";

impl Planner<'_> {
    pub(super) fn honour_deletion_policy(&self, ownership: &Ownership<'_>) -> Progress {
        let deletes = self.config.text("spec.deletionPolicy") == "Delete";
        if !self.config.is_being_deleted() {
            return self.set_finalizer(deletes);
        }
        if let Ownership::Ours(host) = ownership
            && deletes
            // Taking the finalizer off calls the deletion off, whichever others remain.
            && self.has_finalizer()
            // A manifest for another server says nothing about this one.
            && self.has_our_bmc(host)
            && host.origin() == Some(CREATED)
        {
            if host.raw.is_being_deleted() {
                return Err(Stop::wait("Deleting", "waiting for Metal3 to remove the host"));
            }
            self.check_active(host)?;
            if host.view.is_running() {
                self.take_turn(Some(host))?;
            }
            let note = "deleting the BareMetalHost, as deletionPolicy is Delete";
            return Err(Stop::announce(Write::delete(HOST, host.raw), "HostDeleted", note));
        }
        // Nobody would be left to give the turn back.
        self.drop_claim()?;
        self.set_finalizer(false)?;
        Err(Stop::wait("Deleting", "the NodeConfig is being deleted"))
    }

    fn has_finalizer(&self) -> bool {
        self.config.list("metadata.finalizers").iter().any(|name| name == FINALIZER)
    }

    fn set_finalizer(&self, wanted: bool) -> Progress {
        if self.has_finalizer() == wanted {
            return Ok(());
        }
        let present = self.config.list("metadata.finalizers");
        let others = present.iter().filter(|name| *name != FINALIZER).cloned();
        let finalizers: Vec<_> = others.chain(wanted.then(|| json!(FINALIZER))).collect();
        let patch = json!({"metadata": {"finalizers": finalizers}});
        Err(Stop::write(Write::merge(NODE_CONFIG, self.config, patch)))
    }
}
