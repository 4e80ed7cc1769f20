//! The objects that are reviewed, and a cluster that holds what they refer to.

use serde_json::{Value, json};

use crate::bodies::{NARROW_USER, Review, SERIAL, USER};
use crate::harness::{Cluster, Namespace, Nodegate, TlsClient, documents, example};

pub(crate) const NAMESPACE: &str = "fleet";
/// Holds one whole cluster of Cluster API, and enough free hosts for it.
const STACK: &str = "edge";
const FREE_HOSTS: usize = 17;
/// How many Hardware there are, and how many hosts.
const SERVERS: usize = 10;
/// Kinds whose rules leave no room for a number in the name, so that a label has it.
const FIXED_NAMES: [&str; 4] =
    ["AzureConfig", "AzureMachinePool", "MachinePool", "MachineController"];

pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) manifest: Value,
    /// The most CPU that a review should take, in floors.
    pub(crate) target: Option<f64>,
    namespace: &'static str,
    user: &'static str,
}

impl Subject {
    fn new(mut manifest: Value, variant: &str, target: Option<f64>) -> Self {
        let name = format!("{}{variant}", manifest["kind"].as_str().unwrap());
        let own_name = manifest["metadata"]["name"].as_str().unwrap();
        if FIXED_NAMES.contains(&name.as_str()) {
            manifest["metadata"]["labels"]["serial"] = json!(SERIAL);
        } else if !own_name.contains(SERIAL) {
            manifest["metadata"]["name"] = json!(format!("{own_name}-{SERIAL}"));
        }
        Self { name, manifest, target, namespace: NAMESPACE, user: USER }
    }

    /// It keeps its name, so that the objects around it refer to it.
    fn in_stack(mut manifest: Value) -> Self {
        let name = format!("{}, in a stack", manifest["kind"].as_str().unwrap());
        manifest["metadata"]["labels"]["serial"] = json!(SERIAL);
        Self { name, manifest, target: Some(3.0), namespace: STACK, user: USER }
    }

    /// The requests to `/mutate` and `/validate`.
    pub(crate) fn reviews(&self, nodegate: &TlsClient) -> [Review; 2] {
        Review::of_create(nodegate, self.namespace, &self.manifest, self.user)
    }
}

fn manifest(name: &str) -> Value {
    documents(include_str!("manifests.yaml"))[0][name].take()
}

/// A NodeConfig with a user, files and commands, which names Secret `bmc-login`.
pub(crate) fn node_config() -> Subject {
    Subject::new(manifest("node-config"), "", Some(2.0))
}

pub(crate) fn subjects() -> Vec<Subject> {
    let good = |folder: &str| example(&format!("{folder}/good.yaml"));
    let mut own_secret = manifest("node-config");
    own_secret["spec"]["bmc"]["credentialsName"] = json!(format!("login-{SERIAL}"));
    let template = good("tinkerbell-machine-template").remove(0);
    let mut with_workflow = template.clone();
    with_workflow["spec"]["template"]["spec"]["templateOverride"] = manifest("workflow");

    let mut subjects = vec![
        node_config(),
        Subject::new(own_secret.clone(), ", own Secret", Some(4.0)),
        Subject { user: NARROW_USER, ..Subject::new(own_secret, ", access by name", Some(4.0)) },
        Subject::new(manifest("host"), "", Some(3.0)),
        Subject::new(manifest("hardware"), "", None),
        Subject::new(good("hibernation-request").remove(0), "", None),
        Subject::new(template, "", Some(2.0)),
        Subject::new(with_workflow, ", workflow", Some(3.0)),
        Subject::new(manifest("metal3-template"), "", Some(2.0)),
        Subject::new(good("azure-machine-template").remove(0), "", Some(2.0)),
    ];
    subjects.extend(stack().into_iter().map(Subject::in_stack));
    let others = ["azure-config", "azure-pools", "machine-deployment", "machine-controller"];
    let others = others.into_iter().flat_map(good).chain([manifest("cluster-deployment")]);
    subjects.extend(others.map(|manifest| Subject::new(manifest, "", None)));
    subjects
}

fn stack() -> Vec<Value> {
    example("cluster-api/good.yaml")
}

/// A new control plane with every CRD and the objects that the subjects refer to.
pub(crate) fn cluster() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_crds_where(|_| true);
    let rbac = "rbac.authorization.k8s.io";
    let mut objects = vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}),
        json!({
            "apiVersion": format!("{rbac}/v1"), "kind": "ClusterRoleBinding",
            "metadata": {"name": "deployer"},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"apiGroup": rbac, "kind": "User", "name": USER}],
        }),
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": STACK}}),
        json!({
            "apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": metadata("tenant"),
            "rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}],
        }),
        json!({
            "apiVersion": format!("{rbac}/v1"), "kind": "RoleBinding", "metadata": metadata("tenant"),
            "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "tenant"},
            "subjects": [{"apiGroup": rbac, "kind": "User", "name": NARROW_USER}],
        }),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("ca-bundle")}),
    ];
    objects.extend(["bmc-login", "cloud-credentials", "machinecontroller-kubeconfig"].map(secret));
    objects.extend(azure_cluster());
    objects.extend((0..SERVERS).flat_map(|number| [hardware(number), host(number)]));
    let free = SERVERS..SERVERS + FREE_HOSTS;
    objects.extend(stack().into_iter().chain(free.clone().map(host)).map(|mut object| {
        object["metadata"]["namespace"] = json!(STACK);
        object
    }));
    cluster.install(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    let status = json!({"status": {
        "provisioning": {"ID": "", "state": "available"},
        "errorCount": 0, "errorMessage": "", "operationalStatus": "OK", "poweredOn": false,
    }});
    // Of the fleet only the last is free, as in one that is in use.
    for (namespace, number) in free.map(|number| (STACK, number)).chain([(NAMESPACE, SERVERS - 1)])
    {
        let host = format!("baremetalhost/host-{number}");
        Namespace::existing(&cluster, namespace).patch_status(&host, &status).succeeded();
    }
    cluster
}

/// nodegate as it runs by default, with every kind and controller, in a new [`cluster`].
pub(crate) fn nodegate() -> Nodegate {
    Nodegate::serve(&cluster(), &[])
}

fn metadata(name: &str) -> Value {
    let labels = json!({"role": "worker", "cluster.x-k8s.io/cluster-name": "dev"});
    json!({"name": name, "namespace": NAMESPACE, "labels": labels})
}

fn secret(name: &str) -> Value {
    let data = json!({"username": "admin", "password": "not-a-real-password"});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata(name), "stringData": data})
}

/// What the example's pools look up: their Cluster, and the MachinePool's AzureMachinePool.
fn azure_cluster() -> [Value; 2] {
    let mut pool = example("azure-pools/good.yaml").remove(0);
    pool["metadata"]["namespace"] = json!(NAMESPACE);
    let mut metadata = pool["metadata"].clone();
    metadata["name"] = metadata["labels"]["giantswarm.io/cluster"].clone();
    [
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": metadata}),
        pool,
    ]
}

fn hardware(number: usize) -> Value {
    let name = format!("server-{number}");
    let mac = format!("00:00:5e:00:53:{number:02x}");
    let ip = json!({"address": format!("192.0.2.{}", 100 + number), "netmask": "255.255.255.0"});
    json!({
        "apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata(&name),
        "spec": {
            "bmcRef": {"apiGroup": "bmc.tinkerbell.org", "kind": "Machine", "name": name},
            "disks": [{"device": "/dev/sda"}],
            "interfaces": [{
                "dhcp": {"mac": mac, "ip": ip},
                "netboot": {"allowPXE": true, "allowWorkflow": true},
            }],
            "metadata": {"instance": {"id": mac}},
        },
    })
}

fn host(number: usize) -> Value {
    let name = format!("host-{number}");
    let address = format!("redfish://{name}.example.test/redfish/v1/Systems/1");
    json!({
        "apiVersion": "metal3.io/v1alpha1", "kind": "BareMetalHost", "metadata": metadata(&name),
        "spec": {
            "online": true,
            "bmc": {"address": address, "credentialsName": "bmc-login"},
            "bootMACAddress": format!("00:00:5e:00:53:{:02x}", 128 + number),
        },
    })
}
