//! Types and rules that several kinds share.

pub(crate) mod access;
pub(crate) mod capz;
pub(crate) mod cluster_api;
pub(crate) mod condition;
pub(crate) mod event;
pub(crate) mod giant_swarm;
pub(crate) mod hardware;
pub(crate) mod immutability;
pub(crate) mod power;
pub(crate) mod rollout;
pub(crate) mod rufio;
pub(crate) mod secret;
pub(crate) mod selector;
