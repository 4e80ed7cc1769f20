//! The rule that guards the server of a new BareMetalHost.

use crate::policy::rules;

rules! {
    /// Metal3 reboots the server of a new host to inspect it, and then erases its disks. In a
    /// rebuilt cluster that server may be running. So such a host is refused until the cluster is
    /// confirmed, and anywhere if it is a copy of a host in use that has lost its status.
    CREATION = guard "creation-guard";
}
