//! Records on Hardware the `allow-wipe` of each Workflow that runs on it, so that it works once.

use std::sync::Arc;
use std::time::Duration;

use tracing::warn;

use crate::apis::tinkerbell::{HARDWARE, Hardware};
use crate::cluster::caches::Caches;
use crate::cluster::client::root_cause;
use crate::cluster::lookup::LiveLookup;
use crate::cluster::objects::{Objects, has_code};
use crate::kinds::tinkerbell::used_consent::{MissingEntry, WorkflowConsent, missing_entries};
use crate::policy::ViewType;

const RETRY: Duration = Duration::from_secs(5);

/// Every replica runs this, so that the record need not wait for a leader. It ends at once if
/// Workflows are not reviewed.
pub(crate) async fn run(objects: Objects, caches: Arc<Caches>) {
    let Some(mut workflows) = caches.changed(&ViewType::of::<WorkflowConsent>()) else { return };
    let Some(mut hardware) = caches.changed(&ViewType::of::<Hardware>()) else { return };
    loop {
        if let Err(error) = record_all(&objects, &caches).await {
            warn!(error = root_cause(&error), "cannot record a Workflow's consent on its Hardware");
            tokio::time::sleep(RETRY).await;
            continue;
        }
        let changed = tokio::select! {
            changed = workflows.changed() => changed,
            changed = hardware.changed() => changed,
        };
        if changed.is_err() {
            return;
        }
    }
}

/// One failure does not keep the other entries from being written.
async fn record_all(objects: &Objects, caches: &Caches) -> Result<(), kube::Error> {
    let mut outcome = Ok(());
    for entry in LiveLookup::new(objects, caches, None).run_to_the_end(missing_entries).await {
        outcome = outcome.and(record(objects, &entry).await);
    }
    outcome
}

async fn record(objects: &Objects, entry: &MissingEntry) -> Result<(), kube::Error> {
    let hardware = objects.get(&HARDWARE, &entry.namespace, &entry.hardware).await?;
    let Some(write) = hardware.and_then(|hardware| entry.write(&hardware)) else { return Ok(()) };
    match objects.write(&write).await {
        // The change that came first starts another pass.
        Err(error) if has_code(&error, 409) => Ok(()),
        written => written.map(drop),
    }
}
