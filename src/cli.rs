//! The command line: one module per command.

mod api;
mod approve;
mod audit;
mod certs;
mod check;
mod completions;
mod config_file;
mod confirm;
mod crds;
mod default;
mod import;
mod kinds;
mod offline;
mod plan;
mod power;
mod render;
mod rules;
mod schema;
mod selection;
mod serve;
mod status;
mod webhooks;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::apis::hold::Decision;
use crate::hibernation::Power;
use crate::report::{ExitStatus, printable};

#[derive(Parser)]
#[command(version, about)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge manifests as the webhook would, without a cluster
    Check(check::Args),
    /// Say what a change to manifests does to machines
    Plan(plan::Args),
    /// Print manifests as the webhook would store them
    Default(default::Args),
    /// Print the resources and values that would be derived from manifests
    Render(render::Args),
    /// Print NodeConfigs for the servers of a spreadsheet
    Import(import::Args),
    /// Show every server's state, or say why one is not ready
    Status(status::Args),
    /// Judge what a cluster already holds
    Audit(audit::Args),
    /// Let held servers be erased and installed. With --all -A, also confirm the cluster
    Approve(approve::Args),
    /// Take held servers on as they run, without touching them
    Adopt(approve::Args),
    /// Let later servers be installed without approval. Those that are held stay held
    Confirm(confirm::Args),
    /// Put a HibernationRequest's machines to sleep now, by an override
    Hibernate(power::Args),
    /// Wake a HibernationRequest's machines now, by an override
    Resume(power::Args),
    /// Print nodegate's CustomResourceDefinitions
    Crds(crds::Args),
    /// Print both webhook configurations, without caBundle; `serve` fills that in
    Webhooks(webhooks::Args),
    /// Print the kinds that are judged, each with the permissions that its rules need
    Kinds,
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Print the JSON Schema of one of nodegate's kinds, for editors
    Schema(schema::Args),
    /// Print a script that completes commands, flags and rule names in a shell
    Completions(completions::Args),
    /// Run the webhook and the controllers
    Serve(Box<serve::Args>),
    /// Write a CA and a serving certificate as files
    Certs(certs::Args),
}

impl Command {
    fn run(self) -> ExitCode {
        let done = match self {
            Self::Check(args) => return judged(check::run(&args)),
            Self::Plan(args) => return judged(plan::run(&args)),
            Self::Default(args) => return judged(default::run(&args)),
            Self::Render(args) => return judged(render::run(&args)),
            Self::Import(args) => return judged(import::run(&args)),
            Self::Status(args) => status::run(&args),
            Self::Audit(args) => return judged(audit::run(&args)),
            Self::Approve(args) => approve::run(&args, Decision::Approve),
            Self::Adopt(args) => approve::run(&args, Decision::Adopt),
            Self::Confirm(args) => confirm::run(&args),
            Self::Hibernate(args) => power::run(&args, Power::Hibernating),
            Self::Resume(args) => power::run(&args, Power::Running),
            Self::Crds(args) => crds::run(&args),
            Self::Kinds => kinds::run(),
            Self::Rules(args) => rules::run(&args),
            Self::Schema(args) => schema::run(&args),
            Self::Completions(args) => completions::run(&args),
            Self::Webhooks(args) => webhooks::run(args),
            Self::Serve(args) => serve::run(*args),
            Self::Certs(args) => certs::run(args),
        };
        done.map_or_else(|error| failed(&error, ExitCode::FAILURE), |()| ExitCode::SUCCESS)
    }
}

/// For commands whose exit code 1 means a denial, and so cannot mean that they failed.
fn judged(outcome: anyhow::Result<ExitStatus>) -> ExitCode {
    outcome.map_or_else(|error| failed(&error, ExitStatus::Unreadable.into()), ExitCode::from)
}

fn failed(error: &anyhow::Error, code: ExitCode) -> ExitCode {
    let message = crate::policy::redact(&format!("{error:#}"));
    eprintln!("error: {}", Vec::from_iter(message.lines().map(printable)).join("\n"));
    code
}

pub(crate) fn run() -> ExitCode {
    Cli::parse().command.run()
}
