//! Other projects' resources, with one partial type for each.

pub(crate) mod cluster_api;
pub(crate) mod condition;
pub(crate) mod consent;
pub(crate) mod event;
pub(crate) mod hold;
pub(crate) mod identity;
pub(crate) mod metal3;
pub(crate) mod rolling_update;
pub(crate) mod rufio;
pub(crate) mod schema;
pub(crate) mod secret;
pub(crate) mod server;
pub(crate) mod static_pod;
pub(crate) mod tinkerbell;
mod version;

pub(crate) use version::ApiVersion;
