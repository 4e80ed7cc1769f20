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
    let (mut fleet, mut listing) =
        (Fleet::default(), BTreeSet::from_iter(resources.iter().copied()));
    let (mut table, mut rolled) = (Table::new(namespace.is_none()), BTreeSet::new());
    let (mut shown, mut shown_totals) = (HashMap::new(), None);
    let key = |server: &Server| (server.kind, server.namespace.clone(), server.name.clone());

    while let Some(first) = events.next().await {
        let (deadline, mut next) = (Instant::now() + SETTLE, Some(first));
        while let Some((resource, event)) = next {
            apply(&mut fleet, &mut listing, resource, event);
            next = timeout_at(deadline, events.next()).await.ok().flatten();
        }
        if !listing.is_empty() {
            continue;
        }
        let servers = fleet.servers();
        let totals = Totals::of(&servers, &mut rolled);
        let mut before =
            std::mem::replace(&mut shown, servers.iter().map(|it| (key(it), it.clone())).collect());
        let mut changed = Vec::from_iter(
            servers.into_iter().filter(|it| before.remove(&key(it)).as_ref() != Some(it)),
        );
        changed.extend(before.into_keys().map(|(kind, namespace, name)| Server {
            kind,
            namespace,
            name,
            state: "gone".into(),
            ..Server::default()
        }));
        let is_news = shown_totals.as_ref() != Some(&totals);
        if args.output == Format::Text {
            table.print(&changed)?;
            is_news.then(|| totals.print()).transpose()?;
        } else if is_news || !changed.is_empty() {
            print(&format!("{}\n", json!({"servers": changed, "totals": totals})))?;
        }
        shown_totals = Some(totals);
    }
    Ok(())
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
