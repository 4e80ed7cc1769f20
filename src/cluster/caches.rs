//! One watch per cached resource. Only its views are kept, never the object.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use kube::runtime::watcher::{Config, Event};

use tokio::sync::watch;

use super::watch::FullObject;
use crate::policy::{Entry, Reading, Seen, Table, View, ViewId, ViewType};

/// `None` until the first list is complete.
type Cache = watch::Sender<Option<Table>>;

pub(crate) struct Caches(BTreeMap<ViewId, Cache>);

impl Caches {
    pub(crate) fn start(client: &kube::Client, sources: Vec<ViewType>) -> Arc<Self> {
        let cached = sources
            .into_iter()
            .filter(|source| matches!(source.reading, Reading::Cached | Reading::Only(_)));
        let mut views: Vec<_> = cached.map(|source| (source, Cache::default())).collect();
        let watched = |view: &ViewType| (view.resource, view.older_version, view.reading);
        views.sort_by_key(|(source, _)| (source.resource, source.older_version));
        for views in views.chunk_by(|(a, _), (b, _)| watched(a) == watched(b)) {
            tokio::spawn(fill(client.clone(), views.to_vec()));
        }
        Arc::new(Self(views.into_iter().map(|(source, cache)| (source.id, cache)).collect()))
    }

    pub(crate) fn synced(&self) -> bool {
        self.0.values().all(|cache| cache.borrow().is_some())
    }

    /// `None` if `source` is not cached, or not yet.
    pub(crate) fn read<T>(&self, source: &ViewType, read: impl FnOnce(&Table) -> T) -> Option<T> {
        self.0.get(&source.id)?.borrow().as_ref().map(read)
    }

    /// The views filed under `key`; none while the cache is not filled.
    pub(crate) fn with_key<V: View>(&self, key: &str) -> Vec<Arc<Seen<V>>> {
        self.views(Some(key))
    }

    /// Every view of this type; none while the cache is not filled.
    pub(crate) fn all<V: View>(&self) -> Vec<Arc<Seen<V>>> {
        self.views(None)
    }

    fn views<V: View>(&self, key: Option<&str>) -> Vec<Arc<Seen<V>>> {
        let listed = self.read(&ViewType::of::<V>(), |table| table.list(key));
        listed.into_iter().flatten().filter_map(|seen| seen.downcast().ok()).collect()
    }

    /// Yields once for each burst of changes to the cache of `source`, `settle` after the first.
    pub(crate) fn bursts(
        &self,
        source: &ViewType,
        settle: Duration,
    ) -> impl Stream<Item = ()> + use<> {
        stream::unfold(self.changed(source), move |changed| async move {
            let mut changed = changed?;
            changed.changed().await.ok()?;
            tokio::time::sleep(settle).await;
            changed.mark_unchanged();
            Some(((), Some(changed)))
        })
    }

    /// Tells when the cache of `source` has changed.
    pub(crate) fn changed(&self, source: &ViewType) -> Option<watch::Receiver<Option<Table>>> {
        self.0.get(&source.id).map(Cache::subscribe)
    }
}

/// Keeps the caches of all `views` of one resource.
async fn fill(client: kube::Client, views: Vec<(ViewType, Cache)>) {
    let Some((ViewType { resource, older_version, reading, .. }, _)) = views.first() else {
        return;
    };
    let config = match reading {
        Reading::Only(name) => Config::default().fields(&format!("metadata.name={name}")),
        _ => Config::default(),
    };
    // A relist is gathered aside, so that readers never see half of one.
    let mut listed: Vec<_> = views.iter().map(|_| Table::default()).collect();
    let mut events = pin!(super::watch::watch_either(client, *resource, *older_version, config));
    while let Some(event) = events.next().await {
        for ((source, cache), listed) in views.iter().zip(&mut listed) {
            apply(&event, source, cache, listed);
        }
    }
}

fn apply(event: &Event<FullObject>, source: &ViewType, cache: &Cache, listed: &mut Table) {
    let entry = |watched: &FullObject| -> Entry { (source.read)(&watched.object) };
    match event {
        Event::Init => *listed = Table::default(),
        Event::InitApply(object) => listed.insert(entry(object)),
        Event::InitDone => {
            let table = std::mem::take(listed);
            // An absent CRD is listed as empty again and again, which need not wake anyone.
            cache.send_if_modified(|held| {
                let is_news = !table.is_empty() || held.as_ref().is_none_or(|t| !t.is_empty());
                *held = Some(table);
                is_news
            });
        }
        Event::Apply(object) => {
            let entry = entry(object);
            cache.send_modify(|table| table.get_or_insert_default().insert(entry));
        }
        Event::Delete(object) => {
            let id = entry(object).id;
            cache.send_modify(|table| table.get_or_insert_default().remove(&id));
        }
    }
}
