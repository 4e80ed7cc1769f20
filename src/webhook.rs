//! The HTTPS endpoint that kube-apiserver calls, and the configurations that point it there.

mod body;
mod fleet_metrics;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
pub(crate) mod health;
mod judge;
mod large;
pub(crate) mod listener;
mod own_account;
mod request;
mod response;
pub(crate) mod reviewer;
pub(crate) mod routes;
mod scale;
pub(crate) mod tls;
mod trail;
