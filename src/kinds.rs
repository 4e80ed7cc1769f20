//! One module per kind: its types, defaults, rules and what follows from it.

pub(crate) mod common;
pub(crate) mod node_config;
pub(crate) mod tinkerbell_template;
