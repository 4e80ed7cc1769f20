//! Stacks that come and go in one tenant.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::{
    CONTROLLER, KUBECONFIG, MEMBERS, SERVING, STACK, WEBHOOK, assert_no_writes, make_available,
    manifest, put_inputs, put_secret, wait_for_reason,
};
use crate::harness::{Cluster, Namespace, decode, eventually};

const REGISTRATION: &str = "mutatingwebhookconfiguration/machine-controller.kubermatic.io";
const CA: &str = "machinecontroller-webhook-ca";

#[test]
fn stacks_through_their_lives() {
    let tenant = Cluster::start();
    let cluster_wide = Namespace::existing(&tenant, "default");
    let kubeconfig = tenant.kubectl(&["config", "view", "--flatten", "-ojson"]).succeeded().json();
    let start = || {
        let ns = Cluster::shared().namespace();
        put_inputs(&ns, &kubeconfig.to_string());
        ns.create(&manifest()).admitted();
        ns
    };

    let first = start();
    wait_for_reason(&first, "Ready", "MachineCRDMissing");
    tenant.install(&machine_crd().to_string());
    tenant.wait_for_crds();
    first.patch(STACK, &json!({"spec": {"externalCloudProvider": true}})).admitted();
    wait_for_reason(&first, "TenantRegistered", "AwaitingWebhook");
    assert_eq!(cluster_wide.try_get(REGISTRATION), None);
    becomes_ready(&first, &tenant);

    // Its tenant falls silent, and its deletion waits while the others go on.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut moved = kubeconfig.clone();
    moved["clusters"][0]["cluster"]["server"] =
        json!(format!("https://{}", silent.local_addr().unwrap()));
    put_secret(&first, KUBECONFIG, &json!({"kubeconfig": moved.to_string()}));
    first.delete(STACK).succeeded();

    let second = start();
    make_available(&second, WEBHOOK);
    wait_for_reason(&second, "WebhookAvailable", "Available");
    wait_for_reason(&second, "TenantRegistered", "NameTaken");
    assert!(tenant.get(REGISTRATION).to_string().contains(&first.name));
    cluster_wide.delete(REGISTRATION).succeeded();
    becomes_ready(&second, &tenant);
    assert_no_writes(&second, || {});
    pausing_spares_the_webhook_and_the_registration_is_repaired(&second, &cluster_wide);
    a_new_ca_is_published_before_it_signs(&second, &tenant);

    second.delete(STACK).succeeded();
    second.wait_until_gone(STACK);
    assert_eq!(cluster_wide.try_get(REGISTRATION), None);
    second.collect_garbage(&format!("machinecontrollers,{MEMBERS}"));
    let is_member = |found: &Value| found["metadata"]["ownerReferences"].is_array();
    assert!(!second.list(MEMBERS).iter().any(is_member));

    let third = start();
    becomes_ready(&third, &tenant);
    third.delete(&format!("secret/{KUBECONFIG}")).succeeded();
    third.delete(STACK).succeeded();
    for abandoned in [third, first] {
        abandoned.wait_until_gone(STACK);
        assert!(abandoned.list("events").iter().any(|event| event["reason"] == "RegistrationLeft"));
    }
}

fn becomes_ready(ns: &Namespace, tenant: &Cluster) {
    make_available(ns, WEBHOOK);
    make_available(ns, CONTROLLER);
    let stack = ns.wait_for_condition(STACK, "Ready", "True");
    assert!(stack["status"]["certificateNotAfter"].is_string());
    assert_eq!(trusted(tenant), ns.secret_value(SERVING, "ca.crt"));
    let url = format!("https://machine-controller-webhook.{}.svc/machines", ns.name);
    assert_eq!(tenant.get(REGISTRATION)["webhooks"][1]["clientConfig"]["url"], url);
}

fn pausing_spares_the_webhook_and_the_registration_is_repaired(ns: &Namespace, tenant: &Namespace) {
    let before = tenant.get(REGISTRATION)["webhooks"].take();
    let mut drifted = before.clone();
    drifted[0]["objectSelector"] = json!({"matchLabels": {"a": "b"}});
    tenant.patch(REGISTRATION, &json!({"webhooks": drifted})).succeeded();

    ns.patch(STACK, &json!({"spec": {"paused": true}})).admitted();
    wait_for_reason(ns, "Ready", "Paused");
    assert_eq!([CONTROLLER, WEBHOOK].map(|it| ns.get(it)["spec"]["replicas"].take()), [0, 1]);
    assert_eq!(tenant.get(REGISTRATION)["webhooks"], before);
}

fn a_new_ca_is_published_before_it_signs(ns: &Namespace, tenant: &Cluster) {
    let secret = format!("secret/{CA}");
    let annotate = |key: &str, value: &str| {
        ns.patch(&secret, &json!({"metadata": {"annotations": {key: value}}})).succeeded();
    };
    let (published_at, long_ago) = ("nodegate.io/next-ca-published-at", "2020-01-01T00:00:00Z");
    let (old, pod) = (trusted(tenant), ns.get(WEBHOOK)["spec"]["template"].take());
    annotate("nodegate.io/rotate-ca", "true");
    ns.wait_for(&secret, |found| found["metadata"]["annotations"][published_at].is_string());
    let new = ns.secret_value(CA, "next-ca.crt");
    let has_both = || [&old, &new].iter().all(|ca| trusted(tenant).contains(*ca));
    assert!(has_both());
    assert_eq!(ns.secret_value(SERVING, "ca.crt"), old);

    annotate(published_at, long_ago);
    ns.wait_for(WEBHOOK, |found| found["spec"]["template"] != pod);
    assert_eq!(ns.secret_value(SERVING, "ca.crt"), new);

    // However long it takes, the old pod is trusted until the new one is up.
    annotate("nodegate.io/previous-ca-retired-at", long_ago);
    ns.patch(STACK, &json!({"spec": {"paused": false}})).admitted();
    wait_for_reason(ns, "WebhookAvailable", "RollingOut");
    assert!(has_both());
    make_available(ns, WEBHOOK);
    eventually("the old CA to be dropped", || trusted(tenant) == new);
}

fn trusted(tenant: &Cluster) -> String {
    decode(&tenant.get(REGISTRATION)["webhooks"][0]["clientConfig"]["caBundle"])
}

fn machine_crd() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": "machines.cluster.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"},
        },
        "spec": {
            "group": "cluster.k8s.io",
            "names": {"kind": "Machine", "plural": "machines"},
            "scope": "Namespaced",
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
