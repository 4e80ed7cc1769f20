//! Keeps our own status writes from setting off the next pass. A machine that fails to start
//! changes its status each time, and its provider would be called as fast as it can answer.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use crate::controllers::driver::ObjectId;
use crate::policy::Json;

/// How long each object rests. An empty entry is made as its pass begins. A trigger during the pass
/// removes that entry, and then the pass ends without a rest.
#[derive(Default)]
pub(crate) struct Pacing(Mutex<HashMap<ObjectId, Option<Rest>>>);

struct Rest {
    resource_version: String,
    until: Instant,
}

impl Pacing {
    fn rests(&self) -> MutexGuard<'_, HashMap<ObjectId, Option<Rest>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a pass. If the object is unchanged and still resting, the error says how long to wait.
    pub(crate) fn begin(&self, object: &Value) -> Result<(), Duration> {
        let mut rests = self.rests();
        let entry = rests.entry(ObjectId::of(object)).or_default();
        let version = object.text("metadata.resourceVersion");
        entry.take_if(|rest| rest.resource_version != version || rest.until <= Instant::now());
        entry.as_ref().map_or(Ok(()), |rest| Err(rest.until - Instant::now()))
    }

    /// Ends a pass. `object`, as the pass has left it, rests for `wait` unless it changes.
    pub(crate) fn rest(&self, object: &Value, wait: Duration) -> Duration {
        if let Some(entry) = self.rests().get_mut(&ObjectId::of(object)) {
            let resource_version = object.text("metadata.resourceVersion").to_owned();
            *entry = Some(Rest { resource_version, until: Instant::now() + wait });
        }
        wait
    }

    /// Ends the rest of every object of a namespace, and names them.
    pub(crate) fn forget_namespace(&self, namespace: &str) -> Vec<ObjectId> {
        self.rests().extract_if(|id, _| id.namespace == namespace).map(|(id, _)| id).collect()
    }

    pub(crate) fn forget(&self, id: &ObjectId) {
        self.rests().remove(id);
    }
}
