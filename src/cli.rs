//! The command line: one module per command.

mod certs;
mod config_file;
mod crds;
mod output;
mod rules;
mod selection;
mod serve;
mod webhooks;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print nodegate's CustomResourceDefinitions
    Crds(crds::Args),
    /// Print both webhook configurations, without caBundle; `serve` fills that in
    Webhooks(webhooks::Args),
    /// List the rules of each kind
    Rules,
    /// Run the webhook and the controllers
    Serve(Box<serve::Args>),
    /// Write a CA and a serving certificate as files
    Certs(certs::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Crds(args) => crds::run(&args),
            Self::Rules => rules::run(),
            Self::Webhooks(args) => webhooks::run(args),
            Self::Serve(args) => serve::run(*args),
            Self::Certs(args) => certs::run(args),
        }
    }
}

pub(crate) fn run() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
