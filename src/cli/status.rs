//! `nodegate status`

mod watch;

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::{Context, anyhow, bail, ensure};
use futures::future::join_all;
use jiff::Timestamp;
use kube::api::ListParams;
use serde_json::json;

use super::api::explain;
use super::audit::consents::Consents;
use crate::apis::metal3::HOST;
use crate::apis::rufio::MACHINE;
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::cluster::client;
use crate::cluster::objects::{Objects, has_code};
use crate::fleet::{DETAILS, Fleet, SERVERS, diagnosis};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Resource};
use crate::report::guard::{StandingConsent, print_consents};
use crate::report::output::print_json;
use crate::report::status::{Table, Totals, print_diagnosis};
use crate::syntax::names;

const PAGE_SIZE: u32 = 1000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Say why this server is not ready, and what to do
    #[arg(conflicts_with_all = ["all_namespaces", "selector", "watch"])]
    name: Option<String>,
    /// The namespace [default: that of the kubeconfig's context]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only servers with these labels, as with kubectl
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,
    /// Go on to print each change, and how far a rollout has come
    #[arg(short, long)]
    watch: bool,
    /// How to report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    connection: client::Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    /// A Hardware's labels are not on its Machine or its Workflows.
    fn selector_for(&self, resource: Resource) -> Option<String> {
        self.selector.clone().filter(|_| SERVERS.contains(&resource))
    }
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    ensure!(
        args.namespace.as_deref().is_none_or(names::is_subdomain),
        "--namespace must be the name of a namespace"
    );
    ensure!(
        args.name.as_deref().is_none_or(names::is_subdomain),
        "NAME must be a server's name, without its kind"
    );
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(show(args))
}

async fn show(args: &Args) -> anyhow::Result<()> {
    let client = client::connect(&args.connection).await?;
    let objects = Objects::new(client.clone());
    let namespace = args.namespace.as_deref().unwrap_or(client.default_namespace());
    if let Some(name) = &args.name {
        let cluster_flags = args.connection.flags();
        let found = gather(&objects, namespace, name).await?;
        let diagnosis = diagnosis::Objects { cluster_flags, ..found }.diagnose();
        ensure!(
            !diagnosis.servers.is_empty(),
            "namespace {namespace} has no NodeConfig, BareMetalHost or Hardware {name} that you may read"
        );
        return if args.output == Format::Json {
            print_json(&diagnosis)
        } else {
            print_diagnosis(&diagnosis)
        };
    }
    let scope = Some(namespace).filter(|_| !args.all_namespaces);
    let Listed { fleet, readable, consents } = list_all(&objects, scope, args).await?;
    let consents = if args.watch {
        Consents::default()
    } else {
        Consents::read(&objects, scope, consents).await
    };
    ensure!(
        !readable.is_empty() || !consents.standing.is_empty(),
        "the cluster has no CRD for NodeConfig, BareMetalHost or Hardware"
    );
    if args.watch {
        return watch::follow(&client, &readable, scope, args).await;
    }
    consents.note().inspect(|note| eprintln!("note: {note}"));
    let servers = fleet.servers();
    let totals = Totals::of(&servers, &mut BTreeSet::new());
    if args.output == Format::Json {
        return print_json(
            &json!({"servers": servers, "totals": totals, "consents": consents.standing}),
        );
    }
    if servers.is_empty() && scope.is_some() {
        eprintln!("note: only namespace {namespace} was read; -A reads all");
    }
    Table::for_scope(scope).print(&servers)?;
    totals.print()?;
    print_consents(&consents.standing)
}

struct Listed {
    fleet: Fleet,
    /// The resources that could be listed.
    readable: Vec<Resource>,
    /// The consent that stands on the servers.
    consents: Vec<StandingConsent>,
}

async fn list_all(
    objects: &Objects,
    namespace: Option<&str>,
    args: &Args,
) -> anyhow::Result<Listed> {
    let (consents, now) = (RefCell::new(Vec::new()), Timestamp::now());
    let fleet = RefCell::new(Fleet::default());
    let list = async |resource: Resource| {
        let params = ListParams {
            label_selector: args.selector_for(resource),
            ..ListParams::default().limit(PAGE_SIZE)
        };
        let mut pages = objects.pages(&resource, namespace, params);
        while let Some(page) = pages.next().await? {
            page.items.iter().for_each(|object| fleet.borrow_mut().add(resource, object));
            let standing =
                page.items.iter().filter_map(|it| StandingConsent::on(resource.kind, it, now));
            consents.borrow_mut().extend(standing.filter(|_| SERVERS.contains(&resource)));
            // A watch lists for itself.
            if args.watch {
                break;
            }
        }
        Ok::<_, kube::Error>(())
    };
    let resources = [&SERVERS[..], &DETAILS].concat();
    let (mut readable, mut forbidden) = (Vec::new(), Vec::new());
    for (resource, outcome) in
        resources.iter().zip(join_all(resources.iter().copied().map(list)).await)
    {
        match outcome {
            Ok(()) => readable.push(*resource),
            Err(error) if has_code(&error, 404) => {}
            Err(error) if has_code(&error, 403) => forbidden.push(resource.to_string()),
            Err(error) => bail!("cannot list {resource}: {}", explain(&error)),
        }
    }
    if !forbidden.is_empty() {
        let message = format!("you may not list {}", forbidden.join(", "));
        ensure!(SERVERS.iter().any(|it| readable.contains(it)), message);
        eprintln!("note: {message}");
    }
    Ok(Listed { fleet: fleet.into_inner(), readable, consents: consents.into_inner() })
}

async fn gather(
    objects: &Objects,
    namespace: &str,
    name: &str,
) -> anyhow::Result<diagnosis::Objects> {
    // `None` for what the user may not read, and null for what is absent.
    let get = async |resource: Resource, name: &str| match objects
        .get(&resource, namespace, name)
        .await
    {
        Ok(found) => Ok(Some(found.unwrap_or_default())),
        Err(error) if has_code(&error, 403) => Ok(None),
        Err(error) => Err(anyhow!("cannot read {resource}: {}", explain(&error))),
    };
    let hardware = get(HARDWARE, name).await?.unwrap_or_default();
    let mut found = diagnosis::Objects {
        config: get(NODE_CONFIG, name).await?.unwrap_or_default(),
        host: get(HOST, name).await?.unwrap_or_default(),
        machine: get(MACHINE, hardware.text("spec.bmcRef.name")).await?.unwrap_or_default(),
        hardware,
        ..diagnosis::Objects::default()
    };
    if !found.hardware.is_null() {
        let workflows = objects.list(&WORKFLOW, Some(namespace)).await;
        let workflows =
            workflows.map_err(|error| anyhow!("cannot list {WORKFLOW}: {}", explain(&error)))?;
        found.workflows = workflows.unwrap_or_default();
    }
    for name in found.secret_names() {
        found.secrets.extend(get(Resource::SECRET, &name).await?.map(|secret| (name, secret)));
    }
    Ok(found)
}
