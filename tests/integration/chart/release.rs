//! One release, from before its installation to after its removal.
//!
//! The control plane has no nodes, so the test runs the binary as the pods would.

use serde_json::{Value, json};

use super::helm::{every_kind, helm, merged, of_kind, only, template, variants};
use super::{items, permissions, printed, reports, text};
use crate::harness::{
    Cluster, HOME_NAMESPACE, Namespace, Nodegate, Output, documents, eventually, example,
    project_path,
};
use crate::machine_controller;

pub(super) const CONFIGURATIONS: [&str; 2] =
    ["mutatingwebhookconfiguration/nodegate", "validatingwebhookconfiguration/nodegate"];
const NODE_CONFIGS: &str = "nodeconfigs.bootstrap.tmax.io";

#[test]
fn a_release_through_its_life() {
    let release = Release::prepare();
    takes_over_upstreams_crd(&release);
    every_variant_is_accepted(&release);
    permissions::users_get_roles(&release);
    permissions::only_the_ca_bundle_can_be_written(&release);
    permissions::only_the_confirmation_can_be_written(&release);
    an_upgrade_keeps_the_ca_bundle(&release);
    permissions::follow_the_switches(&release);
    let ns = reviews_and_reconciles(&release);
    uninstalling_keeps_objects_and_blocks_nothing(&release, &ns);
}

pub(super) struct Release {
    pub(super) cluster: Cluster,
    pub(super) home: Namespace,
}

impl Release {
    fn prepare() -> Self {
        let cluster = Cluster::start();
        let ours = printed(&["crds"]);
        cluster.install_crds_where(|name| ours.iter().all(|crd| crd["metadata"]["name"] != name));
        let labels = json!({
            "pod-security.kubernetes.io/enforce": "restricted",
            "pod-security.kubernetes.io/warn": "restricted",
        });
        let metadata = json!({"name": HOME_NAMESPACE, "labels": labels});
        let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        cluster.kubectl_with_input(&["create", "-f-"], &home.to_string()).succeeded();
        cluster.start_controller_manager();
        Self { home: Namespace::existing(&cluster, HOME_NAMESPACE), cluster }
    }

    fn helm(&self, args: &[&str], input: &str) -> Output {
        helm(&self.cluster.kubeconfig(), args, input)
    }

    /// The webhooks select no namespace, because nothing answers at the Service's address.
    fn deploy(&self, values: &Value, flags: &[&str]) -> Output {
        let nowhere = json!({"matchLabels": {"example.test/gated": "true"}});
        let base = merged(every_kind(), &json!({"webhook": {"namespaceSelector": nowhere}}));
        let values = merged(base, values);
        let args = ["upgrade", "--install", "nodegate", "./nodegate", "--values=-"];
        self.helm(&[&args, flags].concat(), &values.to_string())
    }

    pub(super) fn upgrade(&self, values: &Value) {
        self.deploy(values, &[]).succeeded();
    }

    pub(super) fn kubeconfig_of(&self, account: &str) -> std::path::PathBuf {
        let token = self.home.kubectl(&["create", "token", account]);
        let mut config = self.cluster.kubectl(&["config", "view", "-ojson"]).succeeded().json();
        config["users"][0]["user"] = json!({"token": token.succeeded().stdout.trim_end()});
        let path = self.cluster.dir().join(format!("account-{account}"));
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// Starts nodegate with the Deployment's arguments and service account.
    pub(super) fn serve(&self) -> Nodegate {
        let pod = &self.home.get("deployment/nodegate")["spec"]["template"]["spec"];
        let set_by_harness = ["serve", "--service=nodegate", "--namespace=nodegate-system"];
        let args = items(&pod["containers"][0]["args"]).iter().map(text);
        // As the kubelet would mount it.
        let config_file = self.cluster.dir().join("config.yaml");
        let config_map = self.home.get("configmap/nodegate");
        std::fs::write(&config_file, text(&config_map["data"]["config.yaml"])).unwrap();
        let config_flag = format!("--config={}", config_file.display());
        let args = args.map(|arg| if arg.starts_with("--config=") { &config_flag } else { arg });
        let args = Vec::from_iter(args.filter(|arg| !set_by_harness.contains(arg)));
        let mut nodegate = Nodegate::new(&self.cluster, &args);

        nodegate.confirms_cluster = false;
        nodegate.kubeconfig = self.kubeconfig_of(text(&pod["serviceAccountName"]));
        nodegate.start();
        nodegate
    }
}

pub(super) fn schemaless_crd(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [
                {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}},
            ],
        },
    })
}

fn upstreams_crd() -> String {
    if let Some(real) = crate::harness::real_crd(NODE_CONFIGS) {
        return real;
    }
    let mut crd = schemaless_crd("bootstrap.tmax.io", "NodeConfig");
    crd["spec"]["versions"][0]["name"] = json!("v1alpha1");
    crd.to_string()
}

fn takes_over_upstreams_crd(release: &Release) {
    let cluster = &release.cluster;
    cluster.kubectl_with_input(&["apply", "-f-"], &upstreams_crd()).succeeded();
    cluster.wait_for_crds();
    let ns = cluster.namespace();
    let old = json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "old"},
        "spec": {
            "bmc": {"address": "ipmi://192.0.2.9", "username": "admin", "password": "secret"},
            "image": {"url": "https://images.example.test/a.qcow2", "checksum": "a".repeat(32)},
            "files": [{"path": "/etc/motd", "content": "hello"}],
            "users": [{"name": "ops", "sudo": "ALL=(ALL) NOPASSWD:ALL"}],
        },
    });
    let stored = ns.create(&old).succeeded().json();

    release.deploy(&json!({}), &[]).failed_with(&[NODE_CONFIGS, "invalid ownership metadata"]);
    let is_helm_3 = release.helm(&["version", "--short"], "").stdout.starts_with("v3");
    let flags = ["--take-ownership", "--force-conflicts"];
    release.deploy(&json!({}), if is_helm_3 { &flags[..1] } else { &flags }).succeeded();
    cluster.wait_for_crds();

    for ours in printed(&["crds"]) {
        let installed = cluster.get(&format!("crd/{}", text(&ours["metadata"]["name"])));
        assert_eq!(installed["spec"]["versions"], ours["spec"]["versions"]);
    }
    let newer = merged(old, &json!({"metadata": {"name": "new"}, "spec": {"reprovision": "x"}}));
    eventually("our schema to be in force", || {
        ns.with(&["--dry-run=server"]).create(&newer).stderr.contains("must be of type integer")
    });
    assert_eq!(ns.get("nodeconfig/old"), stored);
}

/// Pod Security answers a Deployment with warnings, and a Pod with a denial.
fn every_variant_is_accepted(Release { cluster, home }: &Release) {
    let others = [
        schemaless_crd("cert-manager.io", "Issuer"),
        schemaless_crd("cert-manager.io", "Certificate"),
        schemaless_crd("monitoring.coreos.com", "ServiceMonitor"),
        schemaless_crd("monitoring.coreos.com", "PrometheusRule"),
    ];
    cluster.install(&json!({"apiVersion": "v1", "kind": "List", "items": others}).to_string());
    cluster.wait_for_crds();

    let dry_run = home.with(&["--dry-run=server"]);
    let apply = |values: &Value| {
        let rendered = template(values, &[]).succeeded().stdout;
        // As Helm's own manager, so that what a variant leaves out is removed.
        let args = ["apply", "--server-side", "--force-conflicts", "--field-manager=helm", "-f-"];
        let applied = dry_run.kubectl_with_input(&args, &rendered).succeeded();
        let pod = of_kind(&documents(&rendered), "Deployment")[0]["spec"]["template"].clone();
        let identity = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}});
        (applied, dry_run.create(&merged(pod, &identity)))
    };
    for values in variants() {
        let (applied, pod) = apply(&values);
        applied.without_warnings();
        pod.admitted();
    }
    let (applied, pod) = apply(&json!({"podSecurityContext": {"runAsUser": 0}}));
    applied.warned_with(&["would violate PodSecurity"]);
    pod.denied_with(&["violates PodSecurity"]);
}

fn an_upgrade_keeps_the_ca_bundle(release: &Release) {
    let bundles = || {
        let configurations = CONFIGURATIONS.map(|name| release.cluster.get(name));
        let webhooks = configurations.iter().flat_map(|found| items(&found["webhooks"]));
        Vec::from_iter(
            webhooks.map(|webhook| text(&webhook["clientConfig"]["caBundle"]).to_owned()),
        )
    };
    // It must be gone, or it would repair what the upgrade breaks.
    drop(release.serve());
    let before = bundles();
    release.upgrade(&json!({"webhook": {"timeoutSeconds": 7}}));
    assert_eq!(release.cluster.get(CONFIGURATIONS[0])["webhooks"][0]["timeoutSeconds"], 7);
    assert_eq!(bundles(), before);

    // A webhook goes with its kind, although nodegate owns one of its fields. A CRD stays.
    release.upgrade(&only(&["clusterDeployment"], &[]));
    assert_eq!(bundles(), before[..4]);
    assert!(release.cluster.get(&format!("crd/{NODE_CONFIGS}"))["metadata"]["uid"].is_string());
    release.upgrade(&only(&[], &[]));
    assert!(bundles().is_empty());
}

/// Leaves the webhooks pointing at a nodegate that has stopped.
fn reviews_and_reconciles(release: &Release) -> Namespace {
    let on = json!({"enabled": true});
    release.upgrade(&json!({"controllers": {"machineController": on}, "policyReports": on}));
    let nodegate = release.serve();
    for (name, path) in CONFIGURATIONS.into_iter().zip(["mutate", "validate"]) {
        let mut webhooks = release.cluster.get(name)["webhooks"].take();
        for webhook in webhooks.as_array_mut().unwrap() {
            let url = format!("{}/{path}", nodegate.url);
            let change = json!({"service": null, "url": url});
            json_patch::merge(webhook, &json!({"clientConfig": change, "namespaceSelector": null}));
        }
        release.home.patch(name, &json!({"webhooks": webhooks})).succeeded();
    }
    nodegate.wait_until_called();

    let ns = release.cluster.namespace();
    release
        .cluster
        .kubectl(&["label", "namespace", &ns.name, "example.test/gated=true"])
        .succeeded();
    let folders = std::fs::read_dir(project_path("examples")).unwrap().flatten();
    for good in folders.map(|folder| folder.path().join("good.yaml")).filter(|file| file.exists()) {
        let applied = ns.kubectl(&["apply", "-f", good.to_str().unwrap()]);
        if good.ends_with("bare-metal-host/good.yaml") {
            applied.warned_with(&["installation-held"]);
        } else {
            applied.admitted();
        }
    }
    release.cluster.nodegate(&["approve", "worker-1", "-n", &ns.name], "").succeeded();
    ns.wait_for_condition("nodeconfig/worker-1", "Synced", "True");
    eventually("an event", || !ns.list("events").is_empty());
    builds_a_stack(&ns);
    permissions::assert_sufficient(&nodegate);
    reports::are_published(release, &ns);
    ns
}

/// The webhook's Deployment is written last, after the Role and its binding.
fn builds_a_stack(ns: &Namespace) {
    let webhook = "deployment/machine-controller-webhook";
    machine_controller::put_inputs(ns, "unusable");
    machine_controller::wait_for_reason(ns, "WebhookAvailable", "Unavailable");
    ns.patch(webhook, &json!({"metadata": {"ownerReferences": null}})).succeeded();
    ns.wait_for(webhook, |found| found["metadata"]["ownerReferences"].is_array());
}

fn uninstalling_keeps_objects_and_blocks_nothing(release: &Release, ns: &Namespace) {
    let mut config = example("node-config/good.yaml").pop().unwrap();
    config["metadata"]["name"] = json!("worker-2");
    ns.create(&config).failed_with(&["failed calling webhook"]);
    let before = ns.get("nodeconfig/worker-1");

    let manifest = release.helm(&["get", "manifest", "nodegate"], "").succeeded().stdout;
    release.helm(&["uninstall", "nodegate"], "").succeeded();

    let crds = printed(&["crds"]).len();
    eventually("only the CRDs to be left", || {
        let args = ["get", "-f-", "--ignore-not-found", "-oname"];
        let left = release.home.kubectl_with_input(&args, &manifest).succeeded();
        let is_crd = |line: &str| line.starts_with("customresourcedefinition");
        let is_done = left.stdout.lines().map(is_crd).eq(vec![true; crds]);
        if is_done { Ok(()) } else { Err(left) }
    });
    eventually("writes to pass", || ns.create(&config).into_result());
    assert_eq!(ns.get("nodeconfig/worker-1"), before);
    // The CRDs that were kept are no obstacle.
    release.upgrade(&json!({}));
}
