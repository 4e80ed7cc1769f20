//! Which Cluster API Cluster would replace a machine that is off.

use std::sync::Arc;

use serde_json::Value;

use crate::apis::identity::{MachineIdentity, SKIP_REMEDIATION, provider_key};
use crate::apis::{ApiVersion, cluster_api};
use crate::policy::{Json, Lookup, Resource, Seen, View};

/// An annotation on an object of Cluster API. It says that nodegate, and not the object's owner,
/// has paused it or exempted it from health checks.
pub(crate) const UNDO_ON_RESUME: &str = "nodegate.io/undo-on-resume";

/// A Machine of Cluster API. It is found by its provider ID and by its infrastructure machine.
pub(crate) struct ClusterMachine {
    cluster: String,
    pub provider_key: Option<String>,
    consumer_key: String,
    /// Whether its owner has told health checks to leave it alone.
    is_exempt: bool,
}

impl View for ClusterMachine {
    const RESOURCE: Resource = cluster_api::machine(ApiVersion::V1Beta2);
    const OLDER_VERSION: Option<&'static str> = Some(ApiVersion::V1Beta1.name());

    fn read(machine: &Value) -> Self {
        let consumer = machine.at("spec.infrastructureRef");
        Self {
            cluster: machine.text("spec.clusterName").to_owned(),
            provider_key: provider_key(machine.text("spec.providerID")),
            consumer_key: consumer_key(
                consumer.text("kind"),
                machine.namespace(),
                consumer.text("name"),
            ),
            is_exempt: machine.annotation(SKIP_REMEDIATION).is_some()
                && machine.annotation(UNDO_ON_RESUME).is_none(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.provider_key.iter().chain([&seen.consumer_key]).cloned().collect()
    }
}

fn consumer_key(kind: &str, namespace: &str, name: &str) -> String {
    format!("{kind} {namespace}/{name}")
}

/// The Machine through which Cluster API uses `machine`, if this cluster holds it.
pub(super) fn machine_of(
    machine: &MachineIdentity,
    lookup: Lookup<'_>,
) -> Option<Arc<Seen<ClusterMachine>>> {
    let consumer = machine.consumer().map(|it| consumer_key(it.kind, &it.namespace, &it.name));
    let mut keys = consumer.iter().chain(&machine.keys);
    keys.find_map(|key| lookup.with_key::<ClusterMachine>(key)?.into_iter().next())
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
pub(crate) fn of(machine: &MachineIdentity, lookup: Lookup<'_>) -> Option<Membership> {
    if let Some(found) = machine_of(machine, lookup) {
        return Some(Membership {
            namespace: found.namespace.clone(),
            cluster: Some(found.cluster.clone()),
            is_exempt: found.is_exempt,
        });
    }
    let host = machine.host.as_ref()?;
    let consumer = machine.consumer()?;
    // The Machine is not here. It may be in another management cluster, which nodegate cannot
    // pause, so only the annotation on the host can show that it is exempt.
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
