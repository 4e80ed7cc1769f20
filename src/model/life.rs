//! Where an object stands in its life. Only a stored object shows most of this.

use super::Id;
use crate::apis::consent::DeletionConsent;

pub(crate) struct Life {
    pub owners: Vec<Owner>,
    pub is_being_deleted: bool,
    pub deletion_consent: DeletionConsent,
    /// Whether `clusterctl move` has said that it is about to delete the object.
    pub is_marked_for_move: bool,
    /// How many machines the object itself shows to be in use. For a Machine that is 0 or 1.
    pub machines_in_use: u64,
    /// Whether this control plane, or that of this Cluster, has ever come up.
    pub is_initialised: bool,
    /// Whether a condition says that this Machine's Node or etcd member is not well.
    pub is_unhealthy: bool,
}

#[derive(PartialEq)]
pub(crate) struct Owner {
    pub group: String,
    pub id: Id,
    pub is_controller: bool,
}

impl Life {
    pub(crate) fn controller(&self) -> Option<&Owner> {
        self.owners.iter().find(|owner| owner.is_controller)
    }
}
