//! Keeps our own status writes from setting off the next pass. A machine that fails to start
//! changes its status each time, and its provider would be called as fast as it can answer.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::id;
use crate::controllers::driver::Id;
use crate::policy::Json;

/// An entry is made as a pass begins, so that a trigger during the pass can remove it.
#[derive(Default)]
pub(crate) struct Pacing(Mutex<HashMap<Id, Option<Backoff>>>);

struct Backoff {
    resource_version: String,
    until: Instant,
}

impl Pacing {
    fn rests(&self) -> MutexGuard<'_, HashMap<Id, Option<Backoff>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a pass, unless nothing has happened since the last; then says how long to wait.
    pub(crate) fn begin(&self, object: &Value) -> Result<(), Duration> {
        let mut rests = self.rests();
        let entry = rests.entry(id(object)).or_default();
        let version = object.text("metadata.resourceVersion");
        entry.take_if(|rest| rest.resource_version != version || rest.until <= Instant::now());
        entry.as_ref().map_or(Ok(()), |rest| Err(rest.until - Instant::now()))
    }

    /// Ends the pass that left `object` as it is.
    pub(crate) fn rest(&self, object: &Value, wait: Duration) -> Duration {
        if let Some(entry) = self.rests().get_mut(&id(object)) {
            let resource_version = object.text("metadata.resourceVersion").to_owned();
            *entry = Some(Backoff { resource_version, until: Instant::now() + wait });
        }
        wait
    }

    /// Ends the rest of every object of a namespace, and names them.
    pub(crate) fn forget_namespace(&self, namespace: &str) -> Vec<Id> {
        self.rests().extract_if(|(ns, _), _| ns == namespace).map(|(id, _)| id).collect()
    }

    pub(crate) fn forget(&self, id: &Id) {
        self.rests().remove(id);
    }
}
