//! Metal3's kinds.

pub(crate) mod host;
pub(crate) mod machine_template;
#[cfg(test)]
mod tests;
