//! Hive's kinds.

pub(crate) mod cluster_deployment;
