//! The kinds of Cluster API's provider for Azure, and of Giant Swarm's azure-operator.

pub(crate) mod capz;
pub(crate) mod config;
pub(crate) mod giant_swarm;
pub(crate) mod machine_pool;
pub(crate) mod machine_template;
