//! `nodegate approve` and `nodegate adopt`

mod held;
mod summary;

use anyhow::{Context, anyhow, bail, ensure};
use futures::{StreamExt, stream};
use kube::Api;
use kube::api::{DynamicObject, Patch, PatchParams};

use self::held::{Held, Selection};
use super::api::{FIELD_MANAGER, explain};
use super::confirm::{self, ask};
use crate::apis::hold::Decision;
use crate::checks::confirmation::Confirmation;
use crate::cluster::client;
use crate::cluster::objects::{Objects, api_resource};
use crate::policy::Json;
use crate::report::output::print;
use crate::syntax::names;

const CONCURRENT_WRITES: usize = 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The NodeConfigs, BareMetalHosts or Hardware
    #[arg(value_name = "NAME", required_unless_present = "all", conflicts_with = "all")]
    names: Vec<String>,
    /// Every held server. They are listed, and you are asked
    #[arg(long)]
    all: bool,
    /// Their namespace [default: that of the kubeconfig's context]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// With --all, those of every namespace
    #[arg(short = 'A', long, conflicts_with = "names")]
    all_namespaces: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    connection: client::Connection,
}

pub(super) fn run(args: &Args, decision: Decision) -> anyhow::Result<()> {
    let is_name = args.namespace.as_deref().is_none_or(names::is_subdomain);
    ensure!(is_name, "--namespace must be the name of a namespace");
    let are_names = args.names.iter().all(|name| names::is_subdomain(name));
    ensure!(are_names, "NAME must be a server's name, without its kind");
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(decide(args, decision))
}

async fn decide(args: &Args, decision: Decision) -> anyhow::Result<()> {
    let client = client::connect(&args.connection).await?;
    let objects = Objects::new(client.clone());
    let namespace = args.namespace.as_deref().unwrap_or(client.default_namespace());
    if !args.all {
        let named = held::named(&objects, namespace, args, decision).await?;
        return record(&client, &named, decision).await;
    }

    // Whoever works in one namespace may have no right to read kube-system. The servers that
    // nodegate holds are marked, so they are found without it.
    let (scope, state) = match args.all_namespaces {
        true => (None, confirm::state(&objects).await?),
        false => (Some(namespace), Confirmation::Confirmed),
    };
    let confirms = decision == Decision::Approve && state != Confirmation::Confirmed;
    let selection = Selection::of(held::all(&objects, scope, state).await?, decision);
    print(&summary::of(&selection, scope, decision))?;
    if confirms {
        print(confirm::CONSEQUENCE)?;
    }
    if !args.yes && (confirms || !selection.taken.is_empty()) {
        ask()?;
    }
    record(&client, &selection.taken, decision).await?;
    if confirms {
        confirm::record(&objects).await?;
    }
    let left = selection.left_out.len();
    ensure!(decision == Decision::Approve || left == 0, "{left} of the held servers stay held");
    Ok(())
}

/// Gives the decision to each server. One failure does not stop the others.
async fn record(client: &kube::Client, servers: &[Held], decision: Decision) -> anyhow::Result<()> {
    let done = if decision == Decision::Approve { "approved" } else { "adopted" };
    let writes = servers.iter().map(async |server| (server, write(client, server, decision).await));
    let mut outcomes = stream::iter(writes).buffered(CONCURRENT_WRITES);
    let mut failures = Vec::new();
    while let Some((server, outcome)) = outcomes.next().await {
        match outcome {
            Ok(()) if server.has_foreign_pause() => {
                print(&format!(
                    "{} {done}; its pause is not nodegate's, and stays\n",
                    server.id()
                ))?;
            }
            Ok(()) => print(&format!("{} {done}\n", server.id()))?,
            Err(error) => failures.push(error.to_string()),
        }
    }
    if !failures.is_empty() {
        bail!(failures.join("\n"));
    }
    Ok(())
}

async fn write(client: &kube::Client, server: &Held, decision: Decision) -> anyhow::Result<()> {
    let resource = api_resource(&server.resource);
    let api =
        Api::<DynamicObject>::namespaced_with(client.clone(), server.object.namespace(), &resource);
    let patch = Patch::Merge(server.patch(decision));
    let written = api.patch(server.object.name(), &PatchParams::apply(FIELD_MANAGER), &patch).await;
    written.map(drop).map_err(|error| anyhow!("cannot change {}: {}", server.id(), explain(&error)))
}
