//! Access to the Kubernetes API.

pub(crate) mod caches;
pub(crate) mod inquiry;
pub(crate) mod objects;
pub(crate) mod watch;
