//! One watch per cached view. Only the view is kept, never the object.

use std::any::TypeId;
use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, PoisonError, RwLock};

use futures::StreamExt;
use kube::runtime::watcher::{Config, Event};

use super::watch::{Whole, watch};
use crate::policy::{Entry, Reading, Source, Table};

/// `None` until the first list is complete.
type Cache = RwLock<Option<Table>>;

pub(crate) struct Caches(HashMap<TypeId, Arc<Cache>>);

impl Caches {
    pub(crate) fn start(client: &kube::Client, sources: Vec<Source>) -> Arc<Self> {
        let cached = sources.into_iter().filter(|s| s.reading == Reading::Cached);
        let start = |source: Source| {
            let cache = Arc::<Cache>::default();
            tokio::spawn(fill(client.clone(), source, cache.clone()));
            (source.id, cache)
        };
        Arc::new(Self(cached.map(start).collect()))
    }

    pub(crate) fn synced(&self) -> bool {
        self.0.values().all(|cache| cache.read().is_ok_and(|table| table.is_some()))
    }

    /// `None` if `source` is not cached, or not yet.
    pub(crate) fn read<T>(&self, source: &Source, read: impl FnOnce(&Table) -> T) -> Option<T> {
        self.0.get(&source.id)?.read().ok()?.as_ref().map(read)
    }
}

async fn fill(client: kube::Client, source: Source, cache: Arc<Cache>) {
    let entry = |watched: Whole| -> Entry { (source.read)(&watched.object) };
    let lock = || cache.write().unwrap_or_else(PoisonError::into_inner);
    // A relist is gathered aside, so that readers never see half of one.
    let mut listed = Table::default();
    let mut events = pin!(watch(client, source.resource, Config::default()));
    while let Some(event) = events.next().await {
        match event {
            Event::Init => listed = Table::default(),
            Event::InitApply(object) => listed.insert(entry(object)),
            Event::InitDone => *lock() = Some(std::mem::take(&mut listed)),
            Event::Apply(object) => lock().get_or_insert_default().insert(entry(object)),
            Event::Delete(object) => lock().get_or_insert_default().remove(&entry(object).id),
        }
    }
}
