//! What `plan --live` reads of a cluster.

mod defaults;
mod rebuilt;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, anyhow, ensure};
use kube::Client;
use serde_json::{Value, json};

pub(super) use self::rebuilt::Doubts;
use crate::adapters::{self, Adapter, Reader};
use crate::apis::{cluster_api, metal3, tinkerbell};
use crate::cli::offline::Files;
use crate::cluster::client::{self, root_cause};
use crate::cluster::objects::{Objects, if_found};
use crate::engine::{hides_machines, validator_for};
use crate::model::{AnyPart, Id};
use crate::policy::{Json, Resource};

pub(super) struct Live {
    pub stored: Vec<Value>,
    pub doubts: Doubts,
}

/// The objects of the input's kinds and namespaces, each in the input's version, and the servers
/// and machines there. The namespaces of the Clusters that use a class there are read too.
pub(super) async fn read(files: &Files, connection: &client::Connection) -> anyhow::Result<Live> {
    let client = client::connect(connection).await?;
    let manifests = Vec::from_iter(files.new.objects(&files.namespace).filter(is_compared));
    let written = served_resources(&client, &manifests).await?;
    let mut reading =
        Reading { objects: Objects::new(client), resources: written.clone(), stored: Vec::new() };
    reading.resources.extend(context());

    let namespaces = BTreeSet::from_iter(manifests.iter().map(|it| it.namespace().to_owned()));
    let mut listed = HashSet::new();
    reading.list(&namespaces, &mut listed).await?;
    if manifests.iter().any(may_be_part_of_class) {
        let further = reading.namespaces_using_classes().await?;
        reading.list(&further, &mut listed).await?;
    }
    for resource in &written {
        reading.remove_defaults(resource, &manifests).await?;
    }
    let doubts = Doubts::of(&reading.objects, &reading.stored, &manifests).await;
    Ok(Live { doubts: doubts.map_err(|error| unreadable(&error))?, stored: reading.stored })
}

fn is_known(object: &Value) -> bool {
    validator_for(object).is_some_and(|it| it.profile.admission.reviews_writes())
        || adapters::converts(object.group(), object.text("kind"))
}

fn is_compared(object: &Value) -> bool {
    is_known(object) || (object.text("kind") != "Secret" && hides_machines(object))
}

fn may_be_part_of_class(object: &Value) -> bool {
    let kind = object.text("kind");
    cluster_api::has_group(object.group()) && (kind == "ClusterClass" || kind.ends_with("Template"))
}

/// The kinds that are read even if the input has none, each in its newest version first.
fn context() -> impl Iterator<Item = Resource> {
    let is_context = |adapter: &&Adapter| {
        adapter.is_watched
            || matches!(adapter.read, Reader::Machine(_) | Reader::InfrastructureMachine(_))
    };
    let of_model = adapters::all().filter(is_context).flat_map(|it| it.resources().rev());
    [metal3::HOST, tinkerbell::HARDWARE].into_iter().chain(of_model)
}

fn unreadable(error: &kube::Error) -> anyhow::Error {
    anyhow!("cannot read the cluster: {}", root_cause(error))
}

async fn served_resources(client: &Client, manifests: &[Value]) -> anyhow::Result<Vec<Resource>> {
    let groups = client.list_api_groups().await.map_err(|error| unreadable(&error))?.groups;
    // A file for some other tool, such as eksctl, looks like a manifest but is never applied.
    let is_applied = |it: &&Value| {
        is_known(it) || it.group().is_empty() || groups.iter().any(|group| group.name == it.group())
    };
    let types =
        manifests.iter().filter(is_applied).map(|it| (it.text("apiVersion"), it.text("kind")));
    let mut resources = Vec::new();
    for (api_version, kind) in BTreeSet::from_iter(types) {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_name =
            |it: &str| it.chars().all(|it| it.is_ascii_alphanumeric() || ".-".contains(it));
        ensure!(
            is_name(group) && is_name(version),
            "{} is no API version",
            api_version.escape_debug()
        );
        let list = match group {
            "" => client.list_core_api_resources(version).await,
            _ => client.list_api_group_resources(api_version).await,
        };
        let all = if_found(list).map_err(|error| unreadable(&error))?.map(|list| list.resources);
        let served = all.into_iter().flatten().find(|it| it.kind == kind && !it.name.contains('/'));
        // Stored in another version, its objects would all seem new.
        let served =
            served.with_context(|| format!("the cluster does not serve {api_version} {kind}"))?;
        let [group, version, kind] = [group, version, kind].map(|it| &*it.to_owned().leak());
        let resource = Resource::new(group, version, kind, served.name.leak());
        resources.push(Resource { namespaced: served.namespaced, ..resource });
    }
    Ok(resources)
}

/// The objects of one kind in one namespace, or in the whole cluster if the kind has none.
#[derive(PartialEq, Eq, Hash)]
struct Scope {
    group: &'static str,
    kind: &'static str,
    namespace: Option<String>,
}

struct Reading {
    objects: Objects,
    /// A kind is read in the first of its versions here that the cluster serves.
    resources: Vec<Resource>,
    stored: Vec<Value>,
}

impl Reading {
    async fn list(
        &mut self,
        namespaces: &BTreeSet<String>,
        listed: &mut HashSet<Scope>,
    ) -> anyhow::Result<()> {
        for resource in &self.resources {
            for namespace in namespaces {
                let Resource { group, kind, namespaced, .. } = *resource;
                let scope = Scope { group, kind, namespace: namespaced.then(|| namespace.clone()) };
                if listed.contains(&scope) {
                    continue;
                }
                let found = self.objects.list_whole(resource, Some(namespace)).await;
                let found =
                    found.map_err(|it| anyhow!("cannot list {resource}: {}", root_cause(&it)))?;
                listed.extend(found.is_some().then_some(scope));
                // The items of a list of Kubernetes' own kinds do not say what they are.
                let of_type = json!({"apiVersion": resource.api_version(), "kind": kind});
                for mut object in found.into_iter().flatten() {
                    json_patch::merge(&mut object, &of_type);
                    self.stored.push(object);
                }
            }
        }
        Ok(())
    }

    /// The namespaces of all the Clusters whose class has been read.
    async fn namespaces_using_classes(&self) -> anyhow::Result<BTreeSet<String>> {
        let classes = self.stored.iter().filter(|it| it.text("kind") == "ClusterClass");
        let classes = HashSet::<_>::from_iter(classes.map(Id::of));
        let uses_one = |cluster: &&Value| match adapters::convert(cluster) {
            AnyPart::Cluster(it) => {
                it.topology.class.target().is_some_and(|id| classes.contains(&id))
            }
            _ => false,
        };
        for version in cluster_api::VERSIONS.into_iter().filter(|_| !classes.is_empty()) {
            let found =
                self.objects.list(&cluster_api::cluster(version), None).await.map_err(|it| {
                    anyhow!(
                        "cannot list all namespaces' Clusters, which may use a class: {}",
                        root_cause(&it)
                    )
                })?;
            if let Some(clusters) = found {
                return Ok(clusters
                    .iter()
                    .filter(uses_one)
                    .map(|it| it.namespace().into())
                    .collect());
            }
        }
        Ok(BTreeSet::new())
    }

    async fn remove_defaults(
        &mut self,
        resource: &Resource,
        manifests: &[Value],
    ) -> anyhow::Result<()> {
        if resource.group.is_empty() {
            return Ok(());
        }
        let document = self.objects.open_api(resource).await.map_err(|error| unreadable(&error))?;
        let Some(schema) = document.as_ref().and_then(|it| defaults::schema_of(it, resource.kind))
        else {
            return Ok(());
        };
        let is_of_it = |it: &Value| {
            it.text("kind") == resource.kind && it.text("apiVersion") == resource.api_version()
        };
        let key = |it: &Value| {
            let namespace = if resource.namespaced { it.namespace() } else { "" };
            format!("{namespace}/{}", it.name())
        };
        let written: HashMap<_, _> =
            manifests.iter().filter(|it| is_of_it(it)).map(|it| (key(it), it)).collect();
        for stored in self.stored.iter_mut().filter(|it| is_of_it(it)) {
            if let (Some(manifest), Some(spec)) =
                (written.get(&key(stored)), stored.get_mut("spec"))
            {
                defaults::remove(spec, manifest.at("spec"), schema.at("properties.spec"));
            }
        }
        Ok(())
    }
}
