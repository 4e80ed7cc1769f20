//! Decides, once for each cluster, whether it was in use before nodegate began to hold new servers.

use std::sync::Arc;
use std::time::Duration;

use kube::api::ListParams;
use tracing::{info, warn};

use crate::apis::metal3::HOST;
use crate::checks::confirmation::{self, Confirmation, SYSTEM_NAMESPACE};
use crate::cluster::caches::Caches;
use crate::cluster::client::root_cause;
use crate::cluster::objects::{Objects, has_code, if_found};
use crate::policy::{Json, Resource, View, ViewType};

const RETRY: Duration = Duration::from_secs(2);
const PAGE_SIZE: u32 = 200;

/// Keeps the record on `kube-system`. Every replica runs this from its start, so that the first
/// review need not wait for a leader. `confirmed_uid` is the value of `--confirmed-cluster`.
pub(crate) async fn run(objects: Objects, caches: Arc<Caches>, confirmed_uid: Option<String>) {
    let Some(mut changes) = caches.changed(&ViewType::of::<Confirmation>()) else { return };
    let mut known = Confirmation::Undecided;
    loop {
        match settle(&objects, confirmed_uid.as_deref(), known).await {
            Ok(state) => known = state,
            Err(error) if has_code(&error, 409) => continue,
            Err(error) => {
                warn!(
                    error = root_cause(&error),
                    "cannot annotate namespace {SYSTEM_NAMESPACE}; new servers wait"
                );
                tokio::time::sleep(RETRY).await;
                continue;
            }
        }
        if changes.changed().await.is_err() {
            return;
        }
    }
}

/// Reads the record, and writes it if it is due. `known` is what this replica last found.
async fn settle(
    objects: &Objects,
    confirmed_uid: Option<&str>,
    known: Confirmation,
) -> Result<Confirmation, kube::Error> {
    let namespace = objects.get(&Resource::NAMESPACE, "", SYSTEM_NAMESPACE).await?;
    let Some(namespace) = namespace else { return Ok(known) };
    let is_named = confirmed_uid == Some(namespace.uid());
    if confirmed_uid.is_some() && !is_named && known == Confirmation::Undecided {
        warn!("--confirmed-cluster is another cluster's uid, and confirms nothing");
    }
    let is_confirmed = match (Confirmation::read(&namespace), known) {
        (Confirmation::Confirmed, _) => return Ok(Confirmation::Confirmed),
        _ if is_named => true,
        (Confirmation::Unconfirmed, _) => return Ok(Confirmation::Unconfirmed),
        (Confirmation::Undecided, Confirmation::Undecided) => has_installed_hosts(objects).await?,
        // Something has removed the record. Hosts that have come since then prove nothing.
        (Confirmation::Undecided, _) => false,
    };
    objects.write(&confirmation::record(&namespace, is_confirmed)).await?;
    info!(is_confirmed, "recorded whether new servers are installed without approval");
    Ok(if is_confirmed { Confirmation::Confirmed } else { Confirmation::Unconfirmed })
}

async fn has_installed_hosts(objects: &Objects) -> Result<bool, kube::Error> {
    let mut pages = objects.pages(&HOST, None, ListParams::default().limit(PAGE_SIZE));
    while let Some(page) = if_found(pages.next().await)?.flatten() {
        if page.items.iter().any(confirmation::was_installed_here) {
            return Ok(true);
        }
    }
    Ok(false)
}
