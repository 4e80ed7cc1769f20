//! Kubernetes' own kinds, whose deletion takes servers with it.

pub(crate) mod definition;
pub(crate) mod namespace;
