//! What `plan --live` reads of a cluster.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, anyhow};
use serde_json::Value;

use crate::adapters::{self, Adapter, Reader};
use crate::apis::{metal3, tinkerbell};
use crate::cli::offline::Files;
use crate::cluster::client::{self, root_cause};
use crate::cluster::objects::Objects;
use crate::engine::validator_for;
use crate::policy::{Json, Resource};

/// The objects of the input's kinds and namespaces, each in the input's version, and the servers
/// and machines there.
pub(super) async fn read(
    files: &Files,
    connection: &client::Connection,
) -> anyhow::Result<Vec<Value>> {
    let client = client::connect(connection).await?;
    let (mut types, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
    for object in files.new.objects(&files.namespace) {
        if validator_for(&object).is_some_and(|it| it.profile.admission.reviews_writes())
            || adapters::converts(object.group(), object.text("kind"))
        {
            types.insert((object.text("apiVersion").to_owned(), object.text("kind").to_owned()));
            namespaces.insert(object.namespace().to_owned());
        }
    }
    let mut resources = Vec::new();
    for (version, kind) in types {
        let served = match client.list_api_group_resources(&version).await {
            Ok(list) => {
                list.resources.into_iter().find(|it| it.kind == kind && !it.name.contains('/'))
            }
            Err(kube::Error::Api(status)) if status.code == 404 => None,
            Err(error) => return Err(anyhow!("cannot read the cluster: {}", root_cause(&error))),
        };
        // Stored in another version, its objects would all seem new.
        let served =
            served.with_context(|| format!("the cluster does not serve {version} {kind}"))?;
        let (group, version) = version.leak().split_once('/').unwrap_or_default();
        resources.push(Resource {
            namespaced: served.namespaced,
            ..Resource::new(group, version, kind.leak(), served.name.leak())
        });
    }
    resources.extend([metal3::HOST, tinkerbell::HARDWARE]);
    let is_context = |adapter: &&Adapter| {
        adapter.is_watched
            || matches!(adapter.read, Reader::Machine(_) | Reader::InfrastructureMachine(_))
    };
    // A kind is read in the newest version that the cluster serves.
    resources.extend(adapters::all().filter(is_context).flat_map(|it| it.resources().rev()));

    let (objects, mut stored, mut listed) = (Objects::new(client), Vec::new(), HashSet::new());
    for (resource, namespace) in resources
        .iter()
        .flat_map(|resource| namespaces.iter().map(move |namespace| (resource, namespace)))
    {
        let scope = (resource.group, resource.kind, resource.namespaced.then_some(namespace));
        if !listed.contains(&scope) {
            let found = objects
                .list_whole(resource, namespace)
                .await
                .map_err(|error| anyhow!("cannot list {resource}: {}", root_cause(&error)))?;
            listed.extend(found.is_some().then_some(scope));
            stored.extend(found.into_iter().flatten());
        }
    }
    Ok(stored)
}
