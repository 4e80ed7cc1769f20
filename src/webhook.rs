//! The HTTPS endpoint that kube-apiserver calls, and the configurations that point it there.

pub(crate) mod configuration;
pub(crate) mod review;
pub(crate) mod reviewer;
