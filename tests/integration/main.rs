//! Drives the real binary through a real kube-apiserver. See `docs/development.md`.

#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used
)]
#![allow(clippy::too_many_lines, reason = "a test may be one long story")]

mod audit;
mod azure_config;
mod azure_pools;
mod azure_template;
mod certificates;
mod chart;
mod check;
mod cluster_api;
mod cluster_deployment;
mod config;
mod guard;
mod harness;
mod hibernation;
mod hibernation_request;
mod machine_controller;
mod machine_deployment;
mod machine_guard;
mod manifests;
#[path = "../metal3/mod.rs"]
mod metal3;
mod metal3_template;
mod mutated;
mod node_config;
mod observability;
mod operations;
mod outage;
mod parity;
mod proxy;
mod reference;
mod render;
mod restore;
mod reviews;
mod scope;
mod server;
mod tinkerbell_template;
mod tools;
