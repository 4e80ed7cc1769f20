//! Which Cluster API Cluster would replace a machine that is off.

use serde_json::Value;

use crate::apis::cluster_api;
use crate::apis::identity::{Identity, SKIP_REMEDIATION, provider_key};
use crate::policy::{Json, Lookup, Resource, Seen, View};

/// Present if it was nodegate that held an object back, and not the object's owner.
pub(crate) const UNDO_ON_RESUME: &str = "nodegate.io/undo-on-resume";

/// A Machine of Cluster API.
#[derive(Clone)]
pub(crate) struct Member {
    namespace: String,
    cluster: String,
    pub provider_key: Option<String>,
    consumer_key: String,
    /// Whether its owner has told health checks to leave it alone.
    is_exempt: bool,
}

/// Filed under its provider ID and its infrastructure machine.
pub(crate) struct ClusterMachine<const V1BETA2: bool>(Member);

impl<const V1BETA2: bool> View for ClusterMachine<V1BETA2> {
    const RESOURCE: Resource = cluster_api::machine(V1BETA2);

    fn read(machine: &Value) -> Self {
        let (namespace, consumer) = (machine.namespace(), machine.at("spec.infrastructureRef"));
        Self(Member {
            namespace: namespace.to_owned(),
            cluster: machine.text("spec.clusterName").to_owned(),
            provider_key: provider_key(machine.text("spec.providerID")),
            consumer_key: consumer_key(consumer.text("kind"), namespace, consumer.text("name")),
            is_exempt: machine.annotation(SKIP_REMEDIATION).is_some()
                && machine.annotation(UNDO_ON_RESUME).is_none(),
        })
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.provider_key.iter().chain([&seen.0.consumer_key]).cloned().collect()
    }
}

fn consumer_key(kind: &str, namespace: &str, name: &str) -> String {
    format!("{kind} {namespace}/{name}")
}

pub(super) fn machine_of(machine: &Identity, lookup: Lookup<'_>) -> Option<Member> {
    fn first<const V1BETA2: bool>(key: &str, lookup: Lookup<'_>) -> Option<Member> {
        let found = lookup.with_key::<ClusterMachine<V1BETA2>>(key)?;
        found.first().map(|machine| machine.0.clone())
    }
    let consumer = machine.consumer().map(|it| consumer_key(it.kind, &it.namespace, &it.name));
    let mut keys = consumer.iter().chain(&machine.keys);
    keys.find_map(|key| first::<true>(key, lookup).or_else(|| first::<false>(key, lookup)))
}

/// The Cluster that a machine is part of.
pub(crate) struct Membership {
    pub namespace: String,
    /// Absent if neither a Machine nor a label names it.
    pub cluster: Option<String>,
    /// Whether health checks leave the machine alone already.
    pub is_exempt: bool,
}

/// `None` for a machine that Cluster API does not use.
pub(crate) fn of(machine: &Identity, lookup: Lookup<'_>) -> Option<Membership> {
    if let Some(Member { namespace, cluster, is_exempt, .. }) = machine_of(machine, lookup) {
        return Some(Membership { namespace, cluster: Some(cluster), is_exempt });
    }
    let (host, consumer) = (machine.host.as_ref()?, machine.consumer()?);
    // The Machine may be in another management cluster, where only its owner can exempt it.
    Some(Membership {
        namespace: consumer.namespace.clone(),
        cluster: consumer.cluster.clone(),
        is_exempt: host.skips_remediation,
    })
}

impl Membership {
    /// Why a request in `namespace` that holds Cluster `held` may not stop the machine. It
    /// continues a sentence about the machine.
    pub(crate) fn obstacle(&self, namespace: &str, held: Option<&str>) -> Option<String> {
        match (self.cluster.as_deref(), held) {
            _ if self.is_exempt => None,
            // The reader may have no right to know what another namespace holds.
            _ if self.namespace != namespace => Some(format!(
                "belongs to a Cluster in another namespace, which would replace it unless its \
                 Machine has annotation {SKIP_REMEDIATION}"
            )),
            (Some(cluster), held) if held != Some(cluster) => Some(format!(
                "belongs to Cluster {cluster}, which would replace it unless spec.clusterRef names it"
            )),
            (None, None) => Some(
                "is used by Cluster API, which would replace it unless spec.clusterRef names its \
                 Cluster"
                    .to_owned(),
            ),
            _ => None,
        }
    }
}
