//! Decides, once for each cluster, whether it was in use before nodegate began to hold new servers.

use std::sync::Arc;
use std::time::Duration;

use kube::api::ListParams;
use serde_json::Value;
use tracing::{info, warn};

use crate::apis::metal3::HOST;
use crate::apis::tinkerbell::HARDWARE;
use crate::checks::confirmation::{
    self, Confirmation, Extent, HardwareConfirmation, SYSTEM_NAMESPACE,
};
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
    let recorded = Confirmation::read(&namespace);
    let HardwareConfirmation(of_hardware) = HardwareConfirmation::read(&namespace);
    let is_complete = recorded != Confirmation::Undecided && of_hardware != Confirmation::Undecided;
    let extent = match recorded {
        Confirmation::Confirmed => return Ok(recorded),
        _ if is_named => Extent::Everything,
        _ if is_complete => return Ok(recorded),
        _ if known == Confirmation::Undecided => first_look(objects, recorded).await?,
        // Something has removed the record. Servers that have come since then prove nothing.
        _ => Extent::Nothing,
    };
    objects.write(&confirmation::record(&namespace, extent)).await?;
    let is_confirmed = extent == Extent::Everything;
    info!(is_confirmed, ?extent, "recorded whether new servers are installed without approval");
    Ok(if is_confirmed { Confirmation::Confirmed } else { Confirmation::Unconfirmed })
}

/// What the servers show that the cluster already has. Hosts are not looked at a second time.
async fn first_look(objects: &Objects, recorded: Confirmation) -> Result<Extent, kube::Error> {
    if recorded == Confirmation::Undecided
        && has_any(objects, &HOST, confirmation::was_installed_here).await?
    {
        return Ok(Extent::Everything);
    }
    let is_in_service = |hardware: &Value| confirmation::is_in_service(hardware, recorded);
    let has_hardware = has_any(objects, &HARDWARE, is_in_service).await?;
    Ok(if has_hardware { Extent::OnlyHardware } else { Extent::Nothing })
}

async fn has_any(
    objects: &Objects,
    resource: &Resource,
    is_wanted: impl Fn(&Value) -> bool,
) -> Result<bool, kube::Error> {
    let mut pages = objects.pages(resource, None, ListParams::default().limit(PAGE_SIZE));
    while let Some(page) = if_found(pages.next().await)?.flatten() {
        if page.items.iter().any(&is_wanted) {
            return Ok(true);
        }
    }
    Ok(false)
}
