//! What `plan --live` reads of a cluster.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, anyhow};
use serde_json::Value;

use crate::apis::{cluster_api, metal3, stack, tinkerbell};
use crate::cli::offline::{Files, in_namespace};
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
    for place in files.new.sets().flat_map(|(_, places)| places) {
        let object = in_namespace(place.manifest.object.unpack(), &files.namespace);
        if validator_for(&object).is_some_and(|it| it.profile.admission.reviews_writes())
            || object.group().ends_with(cluster_api::GROUP)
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
    let of_provider = |kind, plural| {
        [true, false]
            .map(|is_newer| cluster_api::resource(stack::INFRASTRUCTURE, is_newer, kind, plural))
    };
    resources.extend([
        metal3::HOST,
        tinkerbell::HARDWARE,
        cluster_api::machine(true),
        cluster_api::machine(false),
    ]);
    resources.extend(
        [
            of_provider("Metal3Machine", "metal3machines"),
            of_provider("TinkerbellMachine", "tinkerbellmachines"),
        ]
        .concat(),
    );
    resources.extend(
        stack::VIEWS
            .iter()
            .flat_map(|view| [true, false].map(|is_newer| stack::version(view, is_newer))),
    );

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
