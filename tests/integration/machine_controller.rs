//! The stack in the shared cluster, with a second API server as its tenant. There are no nodes, so
//! the tests say when a Deployment is available.

mod host;
mod tenant;

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, condition, example};

const STACK: &str = "machinecontroller/machine-controller";
const CONTROLLER: &str = "deployment/machine-controller";
const WEBHOOK: &str = "deployment/machine-controller-webhook";
const KUBECONFIG: &str = "machinecontroller-kubeconfig";
const SERVING: &str = "machinecontroller-webhook-serving-cert";
const MEMBERS: &str = "deployments,services,serviceaccounts,roles,rolebindings,secrets";

fn manifest() -> Value {
    example("machine-controller/good.yaml").remove(0)
}

fn put_secret(ns: &Namespace, name: &str, data: &Value) {
    let metadata = json!({"name": name});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data});
    ns.apply(&secret).succeeded();
}

/// Creates all that the example names.
pub(crate) fn put_inputs(ns: &Namespace, kubeconfig: &str) {
    put_secret(ns, KUBECONFIG, &json!({"kubeconfig": kubeconfig}));
    put_secret(ns, "cloud-credentials", &json!({"HZ_TOKEN": "first"}));
    ns.kubectl(&["create", "configmap", "ca-bundle", "--from-literal=ca-bundle.pem=first"])
        .succeeded();
}

/// Waits until a condition gives this reason for the present generation, and returns its message.
#[track_caller]
pub(crate) fn wait_for_reason(ns: &Namespace, type_: &str, reason: &str) -> String {
    let stack = ns.wait_for(STACK, |stack| {
        stack["status"]["observedGeneration"] == stack["metadata"]["generation"]
            && condition(stack, type_).is_some_and(|found| found["reason"] == reason)
    });
    condition(&stack, type_).unwrap()["message"].as_str().unwrap().to_owned()
}

fn make_available(ns: &Namespace, deployment: &str) {
    let generation = ns.wait_for(deployment, |_| true)["metadata"]["generation"].take();
    let status = json!({
        "observedGeneration": generation,
        "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
    });
    ns.patch_status(deployment, &json!({"status": status})).succeeded();
}

/// Asserts that `disturb` causes no write, not even one that changes nothing.
#[track_caller]
fn assert_no_writes(ns: &Namespace, disturb: impl FnOnce()) {
    let writes = || {
        let log = Cluster::shared_nodegate().logs();
        log.lines().filter(|line| line.contains(&ns.name) && line.contains("written")).count()
    };
    // The address is ignored at this version, and its generation shows that a pass has run.
    let pass = |address: Value| {
        ns.patch(STACK, &json!({"spec": {"clusterDNS": address}})).admitted();
        wait_for_reason(ns, "InputsFound", "Found");
    };
    pass(json!("192.0.2.10"));
    let before = writes();
    assert!(before > 0, "writes are no longer logged");
    disturb();
    pass(Value::Null);
    assert_eq!(writes(), before);
}

#[test]
fn the_author_needs_the_access_that_the_pods_get() {
    let ns = Cluster::shared().namespace();
    let grant = |role: &str, verbs: &str, resources: &str| {
        ns.kubectl(&["create", "role", role, "--verb", verbs, "--resource", resources]).succeeded();
        ns.kubectl(&["create", "rolebinding", role, "--role", role, "--user=dana"]).succeeded();
    };
    let dana = ns.with(&["--as=dana", "--dry-run=server"]);
    let until = |what, attempt: &dyn Fn() -> bool| crate::harness::eventually(what, attempt);
    grant("stacks", "get,create,patch", "machinecontrollers");
    until("a denial", &|| dana.create(&manifest()).stderr.contains("caller-access"));
    dana.create(&manifest()).denied_with(&["create deployments.apps", "get secrets"]);

    ns.create(&manifest()).admitted();
    dana.patch(STACK, &json!({"spec": {"paused": true}})).admitted();
    let upgrade = json!({"spec": {"version": "v1.65.0"}});
    dana.patch(STACK, &upgrade).denied_with(&["caller-access"]);
    grant("pods", "get,create", "secrets,deployments");
    until("the upgrade to pass", &|| dana.patch(STACK, &upgrade).is_success());
}
