//! `nodegate confirm`

use std::io::{self, Write as _};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::Value;

use super::api::explain;
use crate::checks::confirmation::{self, Confirmation, Extent, SYSTEM_NAMESPACE};
use crate::cluster::client;
use crate::cluster::objects::Objects;
use crate::policy::{Resource, View};
use crate::report::output::print;

pub(super) const CONSEQUENCE: &str =
    "The cluster will be confirmed: later servers are ERASED and installed without approval.\n";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    connection: client::Connection,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(confirm(args))
}

async fn confirm(args: &Args) -> anyhow::Result<()> {
    let objects = Objects::new(client::connect(&args.connection).await?);
    if state(&objects).await? == Confirmation::Confirmed {
        return print("The cluster is confirmed already.\n");
    }
    print(CONSEQUENCE)?;
    print("Servers that are held now stay held.\n")?;
    if !args.yes {
        ask()?;
    }
    record(&objects).await
}

async fn system_namespace(objects: &Objects) -> anyhow::Result<Value> {
    let read = objects.get(&Resource::NAMESPACE, "", SYSTEM_NAMESPACE).await;
    read.map_err(|error| anyhow!("cannot read namespace {SYSTEM_NAMESPACE}: {}", explain(&error)))?
        .with_context(|| format!("there is no namespace {SYSTEM_NAMESPACE}"))
}

pub(super) async fn state(objects: &Objects) -> anyhow::Result<Confirmation> {
    Ok(Confirmation::read(&system_namespace(objects).await?))
}

pub(super) async fn record(objects: &Objects) -> anyhow::Result<()> {
    let write = confirmation::record(&system_namespace(objects).await?, Extent::Everything);
    let written = objects.write(&write).await;
    written.map_err(|error| anyhow!("cannot confirm the cluster: {}", explain(&error)))?;
    print("cluster confirmed\n")
}

pub(super) fn ask() -> anyhow::Result<()> {
    eprint!("Continue? [y/N] ");
    io::stderr().flush()?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer).context("cannot read the answer")? == 0 {
        bail!("there was no answer, so nothing was changed; in a script, pass --yes");
    }
    let is_yes = matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes");
    ensure!(is_yes, "nothing was changed");
    Ok(())
}
