//! Access to the Kubernetes API.

pub(crate) mod access_cache;
pub(crate) mod caches;
pub(crate) mod client;
pub(crate) mod events;
pub(crate) mod leader;
pub(crate) mod lookup;
pub(crate) mod objects;
mod proxy;
mod query;
pub(crate) mod remote;
pub(crate) mod user;
pub(crate) mod watch;
