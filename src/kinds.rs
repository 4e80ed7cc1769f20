//! One module per kind, grouped by project: its types, defaults, rules and what follows from it.

pub(crate) mod azure;
pub(crate) mod cluster_api;
pub(crate) mod hibernation_request;
pub(crate) mod hive;
pub(crate) mod kubermatic;
pub(crate) mod kubernetes;
pub(crate) mod metal3;
pub(crate) mod node_config;
pub(crate) mod tinkerbell;
