//! `status --watch`

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures::{StreamExt, stream};
use kube::runtime::watcher::{Config, Event};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::{Args, Format};
use crate::cluster::watch::{FullObject, watch_in};
use crate::fleet::{Fleet, Server};
use crate::policy::Resource;
use crate::report::output::print;
use crate::report::status::{Table, Totals};
use crate::telemetry::{LogFormat, init_logs};

/// A NodeConfig and its host change one after the other, and should make one line.
const SETTLE: Duration = Duration::from_millis(500);

/// Prints every server, and from then on those that change.
pub(super) async fn follow(
    client: &kube::Client,
    resources: &[Resource],
    namespace: Option<&str>,
    args: &Args,
) -> anyhow::Result<()> {
    // A watch that fails is retried, and says so only in the log.
    init_logs(LogFormat::Text, "warn")?;
    let mut events = stream::select_all(resources.iter().map(|&resource| {
        let config = Config { label_selector: args.selector_for(resource), ..Config::default() };
        watch_in(client.clone(), resource, namespace, config)
            .map(move |event| (resource, event))
            .boxed()
    }));
    let mut fleet = Fleet::default();
    let mut still_listing = BTreeSet::from_iter(resources.iter().copied());
    let mut screen = Screen::new(args.output, Table::for_scope(namespace));
    while let Some(first) = events.next().await {
        let deadline = Instant::now() + SETTLE;
        let mut next = Some(first);
        while let Some((resource, event)) = next {
            apply(&mut fleet, &mut still_listing, resource, event);
            next = timeout_at(deadline, events.next()).await.ok().flatten();
        }
        if still_listing.is_empty() {
            screen.print_changes(fleet.servers())?;
        }
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
struct ServerKey {
    kind: &'static str,
    namespace: String,
    name: String,
}

impl ServerKey {
    fn of(server: &Server) -> Self {
        Self { kind: server.kind, namespace: server.namespace.clone(), name: server.name.clone() }
    }

    fn into_gone_server(self) -> Server {
        let Self { kind, namespace, name } = self;
        Server { kind, namespace, name, state: "gone".into(), ..Server::default() }
    }
}

/// What has been printed so far.
struct Screen {
    format: Format,
    table: Table,
    servers: HashMap<ServerKey, Server>,
    totals: Option<Totals>,
    /// The servers that have been in a rollout.
    rolled: BTreeSet<String>,
}

impl Screen {
    fn new(format: Format, table: Table) -> Self {
        Self { format, table, servers: HashMap::new(), totals: None, rolled: BTreeSet::new() }
    }

    fn print_changes(&mut self, servers: Vec<Server>) -> anyhow::Result<()> {
        let totals = Totals::of(&servers, &mut self.rolled);
        let has_new_totals = self.totals.as_ref() != Some(&totals);
        let changed = self.replace_servers(servers);
        if self.format == Format::Text {
            self.table.print(&changed)?;
            if has_new_totals {
                totals.print()?;
            }
        } else if has_new_totals || !changed.is_empty() {
            print(&format!("{}\n", json!({"servers": changed, "totals": totals})))?;
        }
        self.totals = Some(totals);
        Ok(())
    }

    /// Returns those that are new or changed, and then those that are gone.
    fn replace_servers(&mut self, mut servers: Vec<Server>) -> Vec<Server> {
        let present =
            servers.iter().map(|server| (ServerKey::of(server), server.clone())).collect();
        let mut before = std::mem::replace(&mut self.servers, present);
        servers.retain(|server| before.remove(&ServerKey::of(server)).as_ref() != Some(server));
        servers.extend(before.into_keys().map(ServerKey::into_gone_server));
        servers
    }
}

fn apply(
    fleet: &mut Fleet,
    listing: &mut BTreeSet<Resource>,
    resource: Resource,
    event: Event<FullObject>,
) {
    match event {
        Event::Init => {
            listing.insert(resource);
            fleet.remove(resource, None);
        }
        Event::InitDone => _ = listing.remove(&resource),
        Event::InitApply(it) | Event::Apply(it) => fleet.add(resource, &it.object),
        Event::Delete(it) => fleet.remove(resource, Some(&it.object)),
    }
}
