//! The kinds around Kubermatic's machine-controller.

pub(crate) mod machine_controller;
pub(crate) mod machine_deployment;
