mod application;
mod application_set;
mod handling;
mod helm_release;
mod kustomization;

use std::collections::BTreeMap;

use serde_json::json;

use super::*;

const URL: &str = "https://git.example.test/fleet.git";

/// Some objects, and the files of the repository at [`URL`].
#[derive(Default)]
struct World {
    objects: Vec<Value>,
    files: BTreeMap<String, String>,
}

impl World {
    fn with(mut self, object: Value) -> Self {
        self.objects.insert(0, object);
        self
    }

    fn with_files(mut self, files: &[(&str, &str)]) -> Self {
        self.files.extend(files.iter().map(|(path, text)| ((*path).into(), (*text).into())));
        self
    }
}

impl Surroundings for World {
    fn object(&self, wanted: &ObjectName<'_>) -> Option<Value> {
        self.objects(wanted.group, wanted.kind).into_iter().find(|it| {
            it["metadata"]["name"] == wanted.name && it["metadata"]["namespace"] == wanted.namespace
        })
    }

    fn objects(&self, group: &str, kind: &str) -> Vec<Value> {
        let matches = |it: &&Value| {
            it["kind"] == kind && paths::parent(it["apiVersion"].as_str().unwrap()) == group
        };
        self.objects.iter().filter(matches).cloned().collect()
    }

    fn files(&self, source: &Source, folder: &str) -> Option<Vec<String>> {
        let is_below =
            |path: &&String| paths::within(folder, path).is_some_and(|it| !it.is_empty());
        (source.name == URL).then(|| self.files.keys().filter(is_below).cloned().collect())
    }

    fn read(&self, source: &Source, path: &str) -> Option<String> {
        self.files.get(path).filter(|_| source.name == URL).cloned()
    }
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "ops"});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn flux_source(kind: &str, name: &str, spec: Value) -> Value {
    object("source.toolkit.fluxcd.io/v1", kind, name, spec)
}

/// A ConfigMap or a Secret with these members.
fn holder(kind: &str, name: &str, members: Value) -> Value {
    merged(object("v1", kind, name, Value::Null), members)
}

fn merged(mut base: Value, over: Value) -> Value {
    spec::merge(&mut base, over);
    base
}

fn head() -> Source {
    Source { name: URL.into(), revision: Revision::Head }
}

fn only(delivery: Delivery) -> Content {
    let [content] = delivery.contents.try_into().unwrap();
    content
}

fn chart_of(content: Content) -> (Chart, Release) {
    let Content::Chart { chart, release } = content else { panic!("{content:?}") };
    (chart, release)
}

fn folder_of(content: Content) -> (Source, String, Build) {
    let Content::Folder { source, path, build } = content else { panic!("{content:?}") };
    (source, path, build)
}

/// Why a content is unknown, and the path of its folder.
fn unknown(content: Content) -> (String, Option<String>) {
    let Content::Unknown { why, folder, .. } = content else { panic!("{content:?}") };
    (why, folder.map(|(_, path)| path))
}

fn published(repository: &str, name: &str, version: &str) -> Chart {
    Chart::Published { repository: repository.into(), name: name.into(), version: version.into() }
}

#[test]
fn only_the_four_kinds_deliver() {
    assert!(delivers("argoproj.io", "ApplicationSet"));
    assert!(!delivers("kustomize.config.k8s.io", "Kustomization"));
    assert_eq!(of(&flux_source("GitRepository", "a", json!({})), &World::default()), None);
    assert!(is_mentioned("apiVersion: source.toolkit.fluxcd.io/v1beta2"));
    assert!(is_mentioned("apiVersion: argoproj.io/v1alpha1\nkind: Application"));
    assert!(!is_mentioned("kustomize.toolkit.fluxcd.io/prune: disabled"));
    assert!(!is_mentioned("apiVersion: argoproj.io/v1alpha1\nkind: Workflow"));
}

#[test]
fn a_malformed_object_delivers_what_is_unknown() {
    let broken = object("argoproj.io/v1alpha1", "Application", "a", json!({"sources": 1}));
    let (why, _) = unknown(only(of(&broken, &World::default()).unwrap()));
    assert_eq!(why, "one of its fields has the wrong type");
}
