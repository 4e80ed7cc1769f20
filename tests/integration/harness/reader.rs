//! Reads objects over a connection that stays open. Tests poll thousands of times, and starting
//! kubectl for each would take a third of the suite's time.

use std::sync::{LazyLock, Mutex};

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{Cluster, eventually};

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// The admin's client, for use on [`RUNTIME`].
pub(crate) fn api_client(cluster: &Cluster) -> Client {
    let kubeconfig = Kubeconfig::read_from(cluster.kubeconfig()).unwrap();
    RUNTIME.block_on(async {
        let options = KubeConfigOptions::default();
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await.unwrap();
        config.proxy_url = None;
        Client::try_from(config).unwrap()
    })
}

/// A line of `kubectl api-resources`.
#[derive(Clone)]
struct Resource {
    /// The plural comes first.
    names: Vec<String>,
    api_version: String,
    is_namespaced: bool,
    kind: String,
}

impl Resource {
    fn parse(line: &str) -> Option<Self> {
        let words = Vec::from_iter(line.split_whitespace());
        let [names @ .., api_version, namespaced, kind] = &words[..] else { return None };
        let names = names.iter().flat_map(|it| it.split(',')).chain([*kind]);
        Some(Self {
            names: names.map(str::to_lowercase).collect(),
            api_version: (*api_version).to_owned(),
            is_namespaced: *namespaced == "true",
            kind: (*kind).to_owned(),
        })
    }

    fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    fn is_called(&self, wanted: &str) -> bool {
        let (name, group) = wanted.split_once('.').unwrap_or((wanted, self.group()));
        group == self.group() && self.names.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    fn path(&self, namespace: &str) -> String {
        let root = if self.group().is_empty() { "api" } else { "apis" };
        let scope = if self.is_namespaced { format!("/namespaces/{namespace}") } else { "".into() };
        format!("/{root}/{}{scope}/{}", self.api_version, self.names[0])
    }

    /// The object as kubectl prints it.
    fn printed(&self, mut object: Value) -> Value {
        let (api_version, kind, metadata) =
            (&self.api_version, &self.kind, json!({"managedFields": null}));
        let change = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        json_patch::merge(&mut object, &change);
        object
    }
}

pub(super) struct Reader {
    client: Client,
    resources: Mutex<Vec<Resource>>,
}

impl Reader {
    pub(super) fn new(cluster: &Cluster) -> Self {
        Self { client: api_client(cluster), resources: Mutex::default() }
    }

    /// One object, as `kind/name`.
    #[track_caller]
    pub(super) fn get(&self, cluster: &Cluster, namespace: &str, object: &str) -> Option<Value> {
        let (kind, name) = object.split_once('/').expect("kind/name");
        let resource = self.resource(cluster, kind);
        match self.request(&format!("{}/{name}", resource.path(namespace))) {
            Ok(found) => Some(resource.printed(found)),
            // An answer without details says that the kind is not served.
            Err(kube::Error::Api(status)) if status.code == 404 && status.details.is_some() => None,
            Err(error) => panic!("cannot read {object}: {error}"),
        }
    }

    #[track_caller]
    pub(super) fn list(&self, cluster: &Cluster, namespace: &str, kind: &str) -> Vec<Value> {
        let resource = self.resource(cluster, kind);
        let mut list = self.request(&resource.path(namespace)).unwrap();
        let items = list["items"].as_array_mut().unwrap().drain(..);
        items.map(|item| resource.printed(item)).collect()
    }

    fn request(&self, path: &str) -> kube::Result<Value> {
        RUNTIME.block_on(self.client.request(hyper::Request::get(path).body(Vec::new()).unwrap()))
    }

    /// Kubernetes' own group is listed first, and wins as it does with kubectl.
    #[track_caller]
    fn resource(&self, cluster: &Cluster, kind: &str) -> Resource {
        let find = |all: &[Resource]| all.iter().find(|it| it.is_called(kind)).cloned();
        let known = find(&self.resources.lock().unwrap());
        known.unwrap_or_else(|| {
            eventually(&format!("kind {kind} to be served"), || {
                let listed = cluster.kubectl(&["api-resources", "--no-headers"]).stdout;
                let mut all = self.resources.lock().unwrap();
                *all = listed.lines().filter_map(Resource::parse).collect();
                find(&all)
            })
        })
    }
}
