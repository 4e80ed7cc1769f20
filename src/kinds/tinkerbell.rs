//! Tinkerbell's kinds.

pub(crate) mod bmc_machine;
mod boot;
mod effects;
mod expansion;
pub(crate) mod hardware;
pub(crate) mod machine_template;
mod tasks;
pub(crate) mod template;
#[cfg(test)]
mod tests;
pub(crate) mod used_consent;
pub(crate) mod workflow;
mod workflow_guard;
