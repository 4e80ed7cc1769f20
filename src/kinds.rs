//! One module per kind: its types, defaults, rules and what follows from it.

pub(crate) mod azure_config;
pub(crate) mod azure_machine_pool;
pub(crate) mod azure_template;
pub(crate) mod cluster_deployment;
pub(crate) mod common;
pub(crate) mod hibernation_request;
pub(crate) mod machine_controller;
pub(crate) mod machine_deployment;
pub(crate) mod machine_pool;
pub(crate) mod metal3_template;
pub(crate) mod node_config;
pub(crate) mod tinkerbell_template;
