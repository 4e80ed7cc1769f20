//! Tinkerbell's kinds.

pub(crate) mod machine_template;
