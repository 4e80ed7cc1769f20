//! Keeps the serving certificate valid, and trusted by the webhook configurations.
//!
//! Every replica runs this, with no leader: each write names the `resourceVersion` that it is based
//! on, and the loser of a race adopts the winner's result. Watches only say when to look. Each pass
//! reads afresh, so a replica that lags cannot put back an older bundle.

mod configurations;
mod external;
pub(crate) mod secret;
mod serving;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use self::configurations::{Configurations, Wanted};
pub(crate) use self::external::Directory;
use self::external::External;
pub(crate) use self::serving::ServingCertificate;
use crate::cluster::client::lost_race;
use crate::pki::rotation::{Observed, Policy, State};
use crate::telemetry::METRICS;

/// The longest time between passes. Timers stop while a machine is suspended, so nothing sleeps
/// until an expiry: each pass looks at the wall clock.
const RESYNC: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(1);
/// The shortest time between passes, which limits a fight with another writer.
const PAUSE: Duration = Duration::from_millis(100);
const PASS_TIMEOUT: Duration = Duration::from_secs(10);
/// The time that API servers get to load a CA which had to be replaced without warning.
const SETTLE: Duration = Duration::from_secs(1);

pub(crate) struct CertificateKeeper {
    configurations: Configurations,
    serving: Arc<ServingCertificate>,
    last_problem: Option<String>,
}

/// The Secret, and what this replica remembers of it.
struct Store {
    secrets: Api<Secret>,
    policy: Policy,
    held: Option<State>,
    held_uid: Option<String>,
    /// When the API servers were found to have been given the current CA.
    trusted_since: Option<Instant>,
}

impl CertificateKeeper {
    pub(crate) fn new(client: Client, serving: Arc<ServingCertificate>) -> Self {
        Self { configurations: Configurations::new(client), serving, last_problem: None }
    }

    /// Makes and renews the certificates in the Secret, for ever.
    pub(crate) async fn run_on_secret(mut self, secrets: Api<Secret>, policy: Policy) {
        let secret_changes = changes(secrets.clone(), secret::NAME);
        let mut changes = stream::select(self.configurations.changes(), secret_changes);
        let mut store = Store { secrets, policy, held: None, held_uid: None, trusted_since: None };
        loop {
            let outcome = timeout(PASS_TIMEOUT, self.sync_secret(&mut store)).await;
            let is_settled = self.report(outcome);
            let period = RESYNC.min(store.policy.step_interval(store.held.as_ref()));
            sleep(PAUSE).await;
            let _ =
                timeout(if is_settled { period } else { RETRY.min(period) }, changes.next()).await;
            // The next pass covers all changes that have come meanwhile.
            while let Some(Some(())) = changes.next().now_or_never() {}
        }
    }

    /// Serves what someone else puts in a directory, for ever.
    pub(crate) async fn run_on_directory(mut self, mut directory: Directory) {
        let mut changes = self.configurations.changes();
        let mut synced_at: Option<Instant> = None;
        loop {
            if directory.reload() || synced_at.is_none_or(|at| at.elapsed() >= RESYNC) {
                let outcome = timeout(PASS_TIMEOUT, self.sync_external(directory.current())).await;
                // Reloading must work while the API server is down.
                if !matches!(outcome, Ok(Ok(_))) {
                    self.serving.set(&directory.current().leaf);
                }
                synced_at = self.report(outcome).then(Instant::now);
            }
            sleep(PAUSE).await;
            if timeout(RETRY, changes.next()).await.is_ok() {
                synced_at = None;
            }
        }
    }

    /// One pass. Returns whether nothing is left to do.
    async fn sync_secret(&self, store: &mut Store) -> anyhow::Result<bool> {
        // Read first: if the Secret changes later and another replica publishes that, the patch
        // below fails its precondition.
        let configurations = self.configurations.read().await?;
        let found = store.secrets.get_opt(secret::NAME).await.context("cannot read the Secret")?;
        let now = SystemTime::now();

        if let Some(found) = &found
            && let Some(manager) = secret::other_manager(found, store.held_uid.as_deref())
        {
            let external =
                External::read(|key| secret::value(found, key), &store.policy.hosts, now);
            let external = external.with_context(|| {
                let name = secret::NAME;
                format!("Secret {name} is left alone because {manager}; repair or delete it")
            })?;
            return self.sync_external(&external).await;
        }

        let published: Vec<_> = configurations.iter().flat_map(|found| found.bundles()).collect();
        let stored = found.as_ref().map(secret::decode).unwrap_or_default();
        let observed = Observed { stored, held: store.held.as_ref(), published: &published, now };
        let state = store.policy.step(&observed)?;
        store.save(found, &state).await?;

        let ca = state.ca.certificate();
        METRICS.certificate_expires("ca", ca.not_after());
        if !published.iter().all(|bundle| bundle.contains(ca)) {
            store.trusted_since = None;
        }
        // The old certificate is served, if it is still valid, until the API servers know the new CA.
        let should_wait = store.trusted_since.is_none_or(|since| since.elapsed() < SETTLE)
            && self.serving.get().is_some_and(|old| {
                old.certificate().check_dates(now).is_ok() && !old.certificate().is_signed_by(ca)
            });
        if !should_wait {
            self.serving.set(&state.leaf);
        }
        let bundle = state.bundle();
        store.held = Some(state);

        self.configurations.publish(&configurations, Wanted::Exactly(&bundle)).await?;
        store.trusted_since.get_or_insert_with(Instant::now);
        self.serving.mark_published();
        Ok(!should_wait)
    }

    async fn sync_external(&self, external: &External) -> anyhow::Result<bool> {
        let configurations = self.configurations.read().await?;
        let wanted = Wanted::AtLeast(&external.cas);
        let published = self.configurations.publish(&configurations, wanted).await;
        let is_replacement = self.serving.get().is_some_and(|old| *old != external.leaf);
        if is_replacement && matches!(published, Ok(true)) {
            sleep(SETTLE).await;
        }
        self.serving.set(&external.leaf);
        published?;
        self.serving.mark_published();
        Ok(true)
    }

    /// Logs a problem once for as long as it lasts. Returns whether nothing is left to do.
    fn report(
        &mut self,
        outcome: Result<anyhow::Result<bool>, tokio::time::error::Elapsed>,
    ) -> bool {
        match outcome.context("the API server did not answer").flatten() {
            Ok(is_settled) => {
                if self.last_problem.take().is_some() {
                    info!("certificates are in order again");
                }
                return is_settled;
            }
            Err(error) if error.downcast_ref().is_some_and(lost_race) => {}
            Err(error) => {
                let error = format!("{error:#}");
                if self.last_problem.as_ref() != Some(&error) {
                    warn!(error, "cannot bring the certificates up to date; retrying");
                }
                self.last_problem = Some(error);
            }
        }
        false
    }
}

impl Store {
    /// Applies the Secret, since a role can limit that to one name, and a plain create it cannot.
    async fn create(&self, mut secret: Secret) -> kube::Result<Secret> {
        // No stored Secret has version 1, so this creates or conflicts.
        secret.metadata.resource_version = Some("1".to_owned());
        self.secrets
            .patch(secret::NAME, &PatchParams::apply("nodegate"), &Patch::Apply(secret))
            .await
    }

    /// Makes the Secret hold `state`, unless it has changed since it was `found`.
    async fn save(&mut self, found: Option<Secret>, state: &State) -> anyhow::Result<()> {
        let wanted = secret::encode(state, found.clone());
        if found.as_ref() == Some(&wanted) {
            self.held_uid = wanted.metadata.uid;
            return Ok(());
        }
        let params = PostParams { field_manager: Some("nodegate".into()), ..PostParams::default() };
        let written = match found {
            Some(_) => self.secrets.replace(secret::NAME, &params, &wanted).await,
            None => self.create(wanted).await,
        };
        self.held_uid = written.context("cannot write the Secret")?.metadata.uid;
        let change = match &self.held {
            None => "issued certificates",
            Some(held) if held == state => "restored the certificates",
            Some(held) if held.ca != state.ca => "switched to a new CA",
            Some(held) if held.next != state.next => "prepared the next CA",
            Some(held) if held.previous != state.previous => "dropped the previous CA",
            Some(_) => "renewed the serving certificate",
        };
        info!(name = secret::NAME, "{change}");
        Ok(())
    }
}

/// Yields when the object called `name` may have changed. Selecting it by name lets RBAC grant
/// the watch through `resourceNames`.
fn changes<K>(api: Api<K>, name: &str) -> BoxStream<'static, ()>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
    watcher(api, config).default_backoff().map(drop).boxed()
}
