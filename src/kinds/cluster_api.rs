//! Cluster API's own kinds, and what its providers' kinds share with them.

mod bootstrap;
pub(crate) mod class;
pub(crate) mod cluster;
pub(crate) mod config;
pub(crate) mod control_plane;
pub(crate) mod deployment;
pub(crate) mod endpoint;
pub(crate) mod health_check;
pub(crate) mod ip_pool;
pub(crate) mod machines;
mod matching;
pub(crate) mod outline;
pub(crate) mod plan;
pub(crate) mod pools;
pub(crate) mod references;
pub(crate) mod review;
#[cfg(test)]
pub(crate) mod tests;
mod version;
