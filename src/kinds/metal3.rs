//! Metal3's kinds.

pub(crate) mod machine_template;
