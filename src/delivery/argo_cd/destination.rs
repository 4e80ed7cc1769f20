//! The cluster to which an Application goes, which it may give by its name or by its address.

use std::collections::HashMap;

use serde::Deserialize;

use super::{OWN_CLUSTER_NAME, OWN_CLUSTER_SERVER, clusters};
use crate::delivery::Surroundings;
use crate::delivery::spec::{Text, non_empty};
use crate::delivery::stored::Entry;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Destination {
    server: String,
    name: Text,
    pub namespace: Text,
}

/// The names of the clusters whose Secrets are in view and readable, by their addresses.
pub(crate) struct ClusterNames(HashMap<String, String>);

impl ClusterNames {
    pub(crate) fn of(surroundings: &dyn Surroundings) -> Self {
        let secrets = clusters::registered(surroundings);
        let names = secrets.iter().filter_map(|secret| {
            match (secret.entries.get("server")?, secret.entries.get("name")?) {
                (Entry::Plain(server), Entry::Plain(name)) if !name.is_empty() => {
                    Some((address(server).to_owned(), name.clone()))
                }
                _ => None,
            }
        });
        Self(names.collect())
    }
}

/// One spelling for all those of a server.
fn address(server: &str) -> &str {
    let server = server.trim_end_matches('/').trim_end_matches(":443");
    server.strip_suffix(".cluster.local").filter(|it| *it == OWN_CLUSTER_SERVER).unwrap_or(server)
}

impl Destination {
    /// It is `None` for Argo CD's own. See `GetDestinationCluster` in `util/argo/argo.go`.
    pub(super) fn cluster(&self, surroundings: &dyn Surroundings) -> Option<String> {
        let server = address(&self.server);
        if server == OWN_CLUSTER_SERVER || *self.name == *OWN_CLUSTER_NAME {
            return None;
        }
        let written = non_empty(&self.name).or(non_empty(server))?;
        let ClusterNames(names) = &*surroundings.cluster_names();
        let name = names.get(written).map_or(written, String::as_str);
        names.get(OWN_CLUSTER_SERVER).is_none_or(|own| own != name).then(|| name.to_owned())
    }
}
