//! The cluster to which an Application goes, which it may give by its name or by its address.

use std::collections::HashMap;

use serde::Deserialize;

use super::{OWN_CLUSTER_NAME, OWN_CLUSTER_SERVER, clusters};
use crate::delivery::spec::{Text, non_empty};
use crate::delivery::stored::Entry;
use crate::delivery::{ClusterKey, Surroundings};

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
    pub(super) fn cluster(&self, surroundings: &dyn Surroundings) -> Option<ClusterKey> {
        let server = address(&self.server);
        if server == OWN_CLUSTER_SERVER || *self.name == *OWN_CLUSTER_NAME {
            return None;
        }
        let ClusterNames(names) = &*surroundings.cluster_names();
        let Some(name) = non_empty(&self.name).or(names.get(server).map(String::as_str)) else {
            return non_empty(server).map(|server| ClusterKey::Address(server.to_owned()));
        };
        let is_own = names.get(OWN_CLUSTER_SERVER).is_some_and(|own| own == name);
        (!is_own).then(|| ClusterKey::Name(name.to_owned()))
    }
}
