//! A Kubernetes admission webhook, and the controllers behind it, for machine manifests.
//!
//! The interface is the `nodegate` command. This library holds its code and promises no API.

#![cfg_attr(test, allow(clippy::too_many_lines, reason = "a test may be one long table"))]

mod adapters;
mod apis;
mod checks;
mod cli;
mod cluster;
#[cfg(test)]
mod compatibility;
mod config;
mod controllers;
mod delivery;
mod effects;
mod engine;
mod fleet;
#[cfg(fuzzing)]
pub mod fuzzing;
mod hibernation;
mod kinds;
#[cfg(test)]
mod layers;
mod manifest;
mod model;
mod neighbours;
mod net;
mod pki;
mod policy;
mod preflight;
mod providers;
mod report;
mod syntax;
mod telemetry;
mod webhook;

use std::process::ExitCode;

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    // The only error is that a provider is installed already.
    let _ = pki::provider().install_default();
    cli::run()
}
