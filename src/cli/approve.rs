//! `nodegate approve` and `nodegate adopt`

use std::io::{self, Write as _};

use anyhow::{Context, anyhow, bail, ensure};
use kube::Api;
use kube::api::{DynamicObject, Patch, PatchParams};
use serde_json::Value;

use super::api::{FIELD_MANAGER, explain};
use crate::checks::confirmation::{self, Confirmation, SYSTEM_NAMESPACE};
use crate::cluster::client;
use crate::cluster::objects::{Objects, api_resource};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::{Decision, accepts_decision, awaits_decision, foreign_host};
use crate::policy::{Json, Resource, View, without_credentials};
use crate::report::output::print;
use crate::report::printable;
use crate::syntax::names;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The NodeConfigs
    #[arg(value_name = "NAME", required_unless_present = "all", conflicts_with = "all")]
    names: Vec<String>,
    /// Every held NodeConfig. They are listed, and you are asked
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
    ensure!(are_names, "NAME must be a NodeConfig's name, without its kind");
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(decide(args, decision))
}

async fn decide(args: &Args, decision: Decision) -> anyhow::Result<()> {
    let client = client::connect(&args.connection).await?;
    let objects = Objects::new(client.clone());
    let namespace = args.namespace.as_deref().unwrap_or(client.default_namespace());
    if !args.all {
        return record(&client, &named(&objects, namespace, args).await?, decision).await;
    }

    // Whoever works in one namespace may have no right to read kube-system. The NodeConfigs that
    // nodegate holds are marked, so they are found without it.
    let (scope, system) = match args.all_namespaces {
        true => (None, system_namespace(&objects).await?),
        false => (Some(namespace), None),
    };
    let state = system.as_ref().map_or(Confirmation::Confirmed, Confirmation::read);
    let confirms = decision == Decision::Approve && state != Confirmation::Confirmed;
    let listed = objects.list(&NODE_CONFIG, scope).await;
    let listed = listed.map_err(|error| anyhow!("cannot list NodeConfigs: {}", explain(&error)))?;
    let mut held = listed.unwrap_or_default();
    held.retain(|config| awaits_decision(config, state));

    print(&summary(&held, scope, decision))?;
    if confirms {
        print("The cluster will be confirmed: later servers are installed without approval.\n")?;
    }
    if held.is_empty() && !confirms {
        return Ok(());
    }
    if !args.yes {
        ask()?;
    }
    record(&client, &held, decision).await?;
    if confirms && let Some(system) = system_namespace(&objects).await? {
        let written = objects.write(&confirmation::record(&system, true)).await;
        written.map_err(|error| anyhow!("cannot confirm the cluster: {}", explain(&error)))?;
        print("cluster confirmed\n")?;
    }
    Ok(())
}

async fn system_namespace(objects: &Objects) -> anyhow::Result<Option<Value>> {
    let read = objects.get(&Resource::NAMESPACE, "", SYSTEM_NAMESPACE).await;
    read.map_err(|error| anyhow!("cannot read namespace {SYSTEM_NAMESPACE}: {}", explain(&error)))
}

/// The NodeConfigs that the arguments name. All of them are checked before any is changed.
async fn named(objects: &Objects, namespace: &str, args: &Args) -> anyhow::Result<Vec<Value>> {
    let mut configs = Vec::new();
    for name in &args.names {
        let config = objects.get(&NODE_CONFIG, namespace, name).await;
        let config = config
            .map_err(|error| anyhow!("cannot read {namespace}/{name}: {}", explain(&error)))?
            .with_context(|| format!("there is no NodeConfig {name} in namespace {namespace}"))?;
        if let Some(why) = foreign_host(&config) {
            bail!("nothing was changed, since for {namespace}/{name} {}", printable(why));
        }
        ensure!(
            accepts_decision(&config),
            "{namespace}/{name} is not held, so nothing was changed; to see its state: \
             nodegate status {name} -n {namespace}{}",
            args.connection.flags()
        );
        configs.push(config);
    }
    Ok(configs)
}

fn summary(held: &[Value], scope: Option<&str>, decision: Decision) -> String {
    let mut text = match (held.is_empty(), decision, scope) {
        (true, _, None) => "No server is held.\n".to_owned(),
        (true, _, Some(namespace)) => format!("No server is held in namespace {namespace}.\n"),
        (false, Decision::Approve, _) => "These servers will be ERASED and installed:\n".to_owned(),
        (false, Decision::Adopt, _) => {
            "These servers will be taken on as they run, and not installed:\n".to_owned()
        }
    };
    let id = |config: &Value| format!("{}/{}", config.namespace(), config.name());
    let width = held.iter().map(|config| id(config).len()).max().unwrap_or_default();
    for config in held {
        let address = printable(&without_credentials(config.text("spec.bmc.address")));
        text += &format!("  {:width$}  {address}\n", id(config));
    }
    text
}

fn ask() -> anyhow::Result<()> {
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

async fn record(
    client: &kube::Client,
    configs: &[Value],
    decision: Decision,
) -> anyhow::Result<()> {
    let done = if decision == Decision::Approve { "approved" } else { "adopted" };
    for config in configs {
        let namespace = config.namespace();
        let name = config.name();
        let api = Api::<DynamicObject>::namespaced_with(
            client.clone(),
            namespace,
            &api_resource(&NODE_CONFIG),
        );
        let patch = Patch::Merge(decision.patch(config));
        api.patch(name, &PatchParams::apply(FIELD_MANAGER), &patch)
            .await
            .map_err(|error| anyhow!("cannot change {namespace}/{name}: {}", explain(&error)))?;
        print(&format!("{namespace}/{name} {done}\n"))?;
    }
    Ok(())
}
