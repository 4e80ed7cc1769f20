//! Rules that several kinds share.

pub(crate) mod access;
pub(crate) mod autoscaler;
pub(crate) mod bmc;
pub(crate) mod confirmation;
pub(crate) mod disks;
pub(crate) mod first_boot;
pub(crate) mod guard;
pub(crate) mod image;
pub(crate) mod immutability;
pub(crate) mod links;
pub(crate) mod login;
pub(crate) mod moves;
pub(crate) mod network_data;
pub(crate) mod reference;
pub(crate) mod secret;
pub(crate) mod selector;
pub(crate) mod user_data;
pub(crate) mod variable_value;
