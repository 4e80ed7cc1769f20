//! Each check, with a bootstrap that fails it and a mended twin. The rows lie in YAML files.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::engine::examples::nested;
use crate::engine::testing::{Case, merged};
use crate::kinds::cluster_api::bootstrap::ALL_RULES;
use crate::policy::Finding;

/// Short names that a row may use for the start of a path.
const SHORT_NAMES: [(&str, &str); 6] = [
    ("API_SERVER", "clusterConfiguration.apiServer.extraArgs"),
    ("CONTROLLERS", "clusterConfiguration.controllerManager.extraArgs"),
    ("VOLUMES", "clusterConfiguration.apiServer.extraVolumes"),
    ("KUBELET", "joinConfiguration.nodeRegistration.kubeletExtraArgs"),
    ("FIRST_KUBELET", "initConfiguration.nodeRegistration.kubeletExtraArgs"),
    ("NODE", "joinConfiguration.nodeRegistration"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    /// The one finding, as `deny|warn RULE FIELD`. The field is given from the top of the bootstrap.
    finds: String,
    /// A part of its message.
    says: String,
    /// Merge patches of an empty bootstrap, each under a dotted path.
    bad: Map<String, Value>,
    /// Further patches, after which there is no finding.
    mend: Map<String, Value>,
    /// The minor release of Kubernetes. It is 33 by default.
    minor: Option<u64>,
    /// The spec of the machines' VSphereMachineTemplate.
    machine: Option<Value>,
    /// Whether the bootstrap is for workers, and not for a control plane.
    #[serde(default)]
    workers: bool,
}

fn in_full(path: &str) -> String {
    let expanded =
        |(short, long): &(&str, &str)| Some(format!("{long}{}", path.strip_prefix(short)?));
    SHORT_NAMES.iter().find_map(expanded).unwrap_or(path.to_owned())
}

fn patched(config: Value, patches: &Map<String, Value>) -> Value {
    let apply = |config, (path, value): (&String, &Value)| {
        merged(config, nested(&in_full(path), value.clone()))
    };
    patches.iter().fold(config, apply)
}

fn object(group: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "a", "namespace": "lab"});
    json!({"apiVersion": format!("{group}/v1beta1"), "kind": kind, "metadata": metadata, "spec": spec})
}

fn reference_to(object: &Value) -> Value {
    json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "name": "a"})
}

impl Row {
    /// Where the bootstrap lies in its object.
    fn root(&self) -> &'static str {
        if self.workers { "spec.template.spec" } else { "spec.kubeadmConfigSpec" }
    }

    fn case(&self, config: &Value) -> Case {
        let version = format!("v1.{}.0", self.minor.unwrap_or(33));
        let machine = nested("template.spec", self.machine.clone().unwrap_or(json!({})));
        let machine = object("infrastructure.cluster.x-k8s.io", "VSphereMachineTemplate", machine);
        let case = if self.workers {
            let spec = nested("template.spec", config.clone());
            let template = object("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate", spec);
            let spec = json!({
                "version": version,
                "bootstrap": {"configRef": reference_to(&template)},
                "infrastructureRef": reference_to(&machine),
            });
            let group =
                object("cluster.x-k8s.io", "MachineDeployment", nested("template.spec", spec));
            Case::create(template).with(group)
        } else {
            let spec = json!({
                "version": version,
                "replicas": 3,
                "machineTemplate": {"infrastructureRef": reference_to(&machine)},
                "kubeadmConfigSpec": config,
            });
            Case::create(object("controlplane.cluster.x-k8s.io", "KubeadmControlPlane", spec))
        };
        case.with(machine).in_file()
    }

    /// What the rules on bootstraps find, each as `deny|warn RULE FIELD: MESSAGE`.
    fn findings(&self, config: &Value) -> Vec<String> {
        let rules = ALL_RULES.concat();
        let line = |finding: &Finding| {
            let verb = if finding.is_error() { "deny" } else { "warn" };
            format!("{verb} {} {}: {}", finding.rule.name, finding.field, finding.message)
        };
        let verdict = self.case(config).verdict();
        verdict.findings.iter().filter(|it| rules.contains(&&*it.rule)).map(line).collect()
    }

    fn fault(&self) -> Option<String> {
        let (verdict, field) = self.finds.rsplit_once(' ').unwrap();
        let start = format!("{verdict} {}.{}: ", self.root(), in_full(field));
        let bad = patched(json!({}), &self.bad);
        let found = self.findings(&bad);
        let left = self.findings(&patched(bad, &self.mend));
        let is_found =
            matches!(&found[..], [it] if it.starts_with(&start) && it.contains(&self.says));
        let fault = format!("{} ({}): found {found:?}, and then {left:?}", self.finds, self.says);
        (!is_found || !left.is_empty()).then_some(fault)
    }
}

#[track_caller]
fn assert_rows_hold(rows: &str) {
    let rows: Vec<Row> = serde_saphyr::from_str(rows).unwrap();
    let faults = Vec::from_iter(rows.iter().filter_map(Row::fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn files_users_commands_and_disks() {
    assert_rows_hold(include_str!("system.yaml"));
}

#[test]
fn the_arguments_of_nodes_and_of_the_control_plane() {
    assert_rows_hold(include_str!("arguments.yaml"));
}

#[test]
fn the_settings_of_containerd_and_kube_vip() {
    assert_rows_hold(include_str!("programs.yaml"));
}

#[test]
fn kubeadms_own_settings() {
    assert_rows_hold(include_str!("kubeadm.yaml"));
}
