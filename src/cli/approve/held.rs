//! Finds the objects that wait for a decision.

use anyhow::{anyhow, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::Args;
use crate::apis::hold::Decision;
use crate::apis::metal3::{HOST, Host, Pause};
use crate::apis::tinkerbell::HARDWARE;
use crate::checks::confirmation::Confirmation;
use crate::cli::api::explain;
use crate::cluster::objects::{Objects, has_code};
use crate::effects::hardware::HardwareState;
use crate::fleet::SERVERS;
use crate::kinds::metal3::host::adoption::{self, RESTORE_FIRST};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::{accepts_decision, awaits_decision, foreign_host};
use crate::kinds::tinkerbell::hardware;
use crate::policy::{Json, Resource, View};
use crate::report::printable;

const CONCURRENT_READS: usize = 16;

/// A NodeConfig, a host or Hardware.
pub(super) struct Held {
    pub resource: Resource,
    pub object: Value,
}

impl Held {
    pub(super) fn id(&self) -> String {
        format!("{}/{}", self.object.namespace(), self.object.name())
    }

    fn host(&self) -> Option<Host> {
        (self.resource == HOST).then(|| Host::read(&self.object))
    }

    fn awaits_decision(&self, confirmation: Confirmation) -> bool {
        match self.resource {
            NODE_CONFIG => awaits_decision(&self.object, confirmation),
            _ if self.object.is_being_deleted() => false,
            HOST => Host::read(&self.object).hold().is_some(),
            _ => HardwareState::read(&self.object).is_held,
        }
    }

    /// Whether a decision by name can still matter. It does for a host that someone has paused
    /// before Metal3 saw it, even if nodegate has not marked that host.
    fn accepts_decision(&self) -> bool {
        let is_untouched =
            |host: Host| host.is_paused && !host.marks.has_status && !host.marks.is_deleted;
        match self.resource {
            NODE_CONFIG => accepts_decision(&self.object),
            _ => {
                self.awaits_decision(Confirmation::Confirmed)
                    || self.host().is_some_and(is_untouched)
            }
        }
    }

    fn obstacle_to_adoption(&self) -> Option<&'static str> {
        let host = self.host()?;
        adoption::obstacle(&host, Some(&host))
    }

    pub(super) fn has_foreign_pause(&self) -> bool {
        self.resource == HOST && Pause::of(&self.object).is_some_and(|it| !it.is_nodegates())
    }

    pub(super) fn patch(&self, decision: Decision) -> Value {
        match self.resource {
            HOST => adoption::release_patch(&self.object, decision),
            HARDWARE => hardware::hold::release_patch(&self.object, decision),
            _ => decision.patch(&self.object),
        }
    }
}

/// The held servers, divided by whether `--all` decides about them.
#[derive(Default)]
pub(super) struct Selection {
    pub taken: Vec<Held>,
    pub left_out: Vec<LeftOut>,
}

pub(super) struct LeftOut {
    pub server: Held,
    pub why: &'static str,
}

impl Selection {
    /// What `adopt --all` has left behind may be running, so `approve --all` leaves it out too.
    pub(super) fn of(held: Vec<Held>, decision: Decision) -> Self {
        let mut selection = Self::default();
        for server in held {
            let awaits_status = decision == Decision::Approve && server.has_foreign_pause();
            let paused = awaits_status.then_some("someone else has paused it");
            match server.obstacle_to_adoption().or(paused) {
                Some(why) => selection.left_out.push(LeftOut { server, why }),
                None => selection.taken.push(server),
            }
        }
        selection
    }
}

/// Every held server of one namespace or of all. A kind whose CRD is absent has none.
pub(super) async fn all(
    objects: &Objects,
    scope: Option<&str>,
    confirmation: Confirmation,
) -> anyhow::Result<Vec<Held>> {
    let mut held = Vec::new();
    let mut forbidden = Vec::new();
    let mut is_any_read = false;
    for resource in SERVERS {
        match objects.list(&resource, scope).await {
            Ok(listed) => {
                is_any_read |= listed.is_some();
                held.extend(listed.into_iter().flatten().map(|object| Held { resource, object }));
            }
            Err(error) if has_code(&error, 403) => forbidden.push(resource.to_string()),
            Err(error) => bail!("cannot list {resource}: {}", explain(&error)),
        }
    }
    if !forbidden.is_empty() {
        let message = format!("you may not list {}", forbidden.join(", "));
        ensure!(is_any_read, message);
        eprintln!("note: {message}");
    }
    held.retain(|server| server.awaits_decision(confirmation));
    Ok(held)
}

/// The servers that the arguments name. All of them are checked before any is changed.
pub(super) async fn named(
    objects: &Objects,
    namespace: &str,
    args: &Args,
    decision: Decision,
) -> anyhow::Result<Vec<Held>> {
    let check = async |name: &String| {
        let mut found = with_name(objects, namespace, name).await?;
        found.iter().try_for_each(check_own_host)?;
        found.retain(Held::accepts_decision);
        ensure!(
            !found.is_empty(),
            "{namespace}/{name} is not held, so nothing was changed; to see its state: \
             nodegate status {name} -n {namespace}{}",
            args.connection.flags()
        );
        let obstacle = found.iter().find_map(Held::obstacle_to_adoption);
        if let Some(why) = obstacle.filter(|_| decision == Decision::Adopt) {
            bail!(
                "nothing was changed: {namespace}/{name} cannot be adopted, since {why}; \
                 {RESTORE_FIRST}"
            );
        }
        Ok(found)
    };
    stream::iter(args.names.iter().map(check)).buffered(CONCURRENT_READS).try_concat().await
}

fn check_own_host(server: &Held) -> anyhow::Result<()> {
    match foreign_host(&server.object).filter(|_| server.resource == NODE_CONFIG) {
        Some(why) => bail!("nothing was changed, since for {} {}", server.id(), printable(why)),
        None => Ok(()),
    }
}

/// The objects of this name, of which there is at least one. A NodeConfig and its host share theirs.
async fn with_name(objects: &Objects, namespace: &str, name: &str) -> anyhow::Result<Vec<Held>> {
    let unreadable = |error| anyhow!("cannot read {namespace}/{name}: {}", explain(&error));
    let mut found = Vec::new();
    let mut refusal = None;
    for resource in SERVERS {
        match objects.get(&resource, namespace, name).await {
            Ok(object) => found.extend(object.map(|object| Held { resource, object })),
            Err(error) if has_code(&error, 403) => refusal = refusal.or(Some(error)),
            Err(error) => return Err(unreadable(error)),
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    Err(refusal.map_or_else(
        || anyhow!("there is no NodeConfig {name} in namespace {namespace}, and no such host or Hardware"),
        unreadable,
    ))
}
