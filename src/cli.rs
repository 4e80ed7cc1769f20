//! The command line: one module per command.

mod crds;
mod output;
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
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Crds(args) => crds::run(&args),
            Self::Webhooks(args) => webhooks::run(args),
        }
    }
}

pub(crate) fn run() -> ExitCode {
    match Cli::try_parse().map(|cli| cli.command.run()) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        Err(usage) => usage.exit(),
    }
}
