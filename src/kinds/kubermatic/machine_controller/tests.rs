use serde::Deserialize;
use serde_json::{Value, json};

use super::drift::{Derived, is_ours};
use super::stack::{ControllerStack, MEMBERS};
use super::status::availability;
use super::{MachineControllerSpec, render};
use crate::engine::testing::{Case, merged};
use crate::policy::{Json, Object};

fn manifest(spec: Value) -> Value {
    json!({
        "apiVersion": "nodegate.io/v1alpha1",
        "kind": "MachineController",
        "metadata": {"name": "machine-controller", "namespace": "lab", "uid": "1"},
        "spec": merged(json!({"kubeconfigSecretRef": {"name": "tenant"}}), spec),
    })
}

fn object(raw: &Value) -> Object<'_, MachineControllerSpec> {
    Object { spec: MachineControllerSpec::deserialize(&raw["spec"]).unwrap(), raw }
}

/// The controller's and the webhook's.
fn deployments(spec: Value) -> Vec<Derived> {
    let mut all = ControllerStack(&object(&manifest(spec))).workload(&[], &json!({}));
    all.split_off(all.len() - 2)
}

fn command_lines(spec: Value) -> Vec<String> {
    let line = |derived: Derived| {
        let container = &derived.object.list("spec.template.spec.containers")[0];
        let words = container.list("command").iter().chain(container.list("args"));
        Vec::from_iter(words.filter_map(Value::as_str)).join(" ")
    };
    deployments(spec).into_iter().map(line).collect()
}

#[test]
fn defaults_are_stored() {
    let stored = Case::create(manifest(json!({"caBundleConfigMapRef": {"name": "cas"}}))).stored();
    let expected = json!({
        "kubeconfigSecretRef": {"name": "tenant", "key": "kubeconfig"},
        "caBundleConfigMapRef": {"name": "cas", "key": "ca-bundle.pem"},
        "imageRepository": "quay.io/kubermatic/machine-controller",
        "version": "v1.66.2",
    });
    assert_eq!(stored["spec"], expected);
}

#[test]
fn each_setting_takes_only_its_own_syntax() {
    let check = |rule: &str, field: &str, good: &[&str], bad: &[&str]| {
        let case = |value: &str| {
            let spec = field.rsplit('.').fold(json!(value), |inner, name| json!({name: inner}));
            Case::create(manifest(spec))
        };
        good.iter().for_each(|value| case(value).is_clean());
        let finding = format!("deny machine-controller-{rule} spec.{field}");
        bad.iter().for_each(|value| case(value).finds(&[&finding]));
    };
    let bad = ["", "1.66.2", "v1.66", "v1.066.2", "v1.66.2-", "v1.66.2+a", "v1.+66.2"];
    check("version", "version", &["v1.60.0", "v1.66.0-rc.1"], &bad);
    let bad = ["", "a:1", "a/b@sha256:0", "https://a.test/b", "a b", "a/B", "a/"];
    check("image", "imageRepository", &["a", "Host:5000/x", "[2001:db8::1]:5/a/b_c"], &bad);
    let good = ["api", "api.lab.svc.cluster.local.", "192.0.2.1:443", "[2001:db8::1]"];
    let bad = ["", "api:", "api:0", "api:65536", "api/x", "2001:db8::1", "a@api", "$(A)"];
    check("api-server", "waitForAPIServer.host", &good, &bad);
    check("cluster-dns", "clusterDNS", &[], &["", "192.0.2.0/24"]);

    let old = |version| Case::create(manifest(json!({"version": version, "clusterDNS": "::1"})));
    old("v1.45.0").is_clean();
    old("v1.44.9").finds(&["deny machine-controller-version spec.version"]);
}

#[test]
fn access_is_checked_whenever_secrets_go_somewhere_new() {
    let old = manifest(json!({
        "credentialsSecretRef": {"name": "cloud"},
        "imagePullSecrets": [{"name": "pull"}],
    }));
    let all = [
        "deny caller-access spec",
        "deny caller-access spec.credentialsSecretRef.name",
        "deny caller-access spec.imagePullSecrets[0].name",
        "deny caller-access spec.kubeconfigSecretRef.name",
    ];
    Case::create(old.clone()).access(|_| Some(false)).finds(&all);
    Case::create(old.clone()).access(|access| Some(access.verb == "get")).finds(&all[..1]);
    let update = |spec: Value| {
        Case::update(old.clone(), merged(old.clone(), json!({"spec": spec})))
            .access(|_| Some(false))
    };
    update(json!({"version": "v1.65.0"})).finds(&all);
    update(json!({"imageRepository": "example.test/other"})).finds(&all);
    update(json!({"caBundleConfigMapRef": {"name": "cas"}})).finds(&all);
    update(json!({"credentialsSecretRef": {"name": "other"}})).finds(&all);
    update(json!({"paused": true})).is_clean();
}

#[test]
fn flags_follow_the_spec_and_the_version() {
    let controller = "/usr/local/bin/machine-controller \
        -kubeconfig /etc/kubernetes/kubeconfig/kubeconfig -health-probe-address 0.0.0.0:8085 \
        -metrics-address 0.0.0.0:8080 -node-csr-approver";
    let webhook = "/usr/local/bin/webhook \
        -worker-cluster-kubeconfig /etc/kubernetes/worker-kubeconfig/kubeconfig \
        -listen-address 0.0.0.0:9876 -namespace lab \
        -tls-cert-path /etc/kubernetes/pki/serving-cert/cert.pem \
        -tls-key-path /etc/kubernetes/pki/serving-cert/key.pem";
    assert_eq!(command_lines(json!({"clusterDNS": "192.0.2.10"})), [controller, webhook]);
    let old =
        json!({"version": "v1.59.3", "clusterDNS": "192.0.2.10", "externalCloudProvider": true});
    let external = "-node-external-cloud-provider";
    let expected = [
        format!("{controller} -cluster-dns 192.0.2.10 {external}"),
        format!("{webhook} {external}"),
    ];
    assert_eq!(command_lines(old), expected);
}

#[test]
fn the_prober_is_given_the_original_command() {
    let wrapped = command_lines(json!({"waitForAPIServer": {"host": "api:6443"}}));
    for (plain, wrapped) in command_lines(json!({})).iter().zip(wrapped) {
        let words = Vec::from_iter(plain.split(' '));
        let original = json!({"command": words[0], "args": words[1..]});
        let expected = format!(
            "/http-prober-bin/http-prober -endpoint https://api:6443/healthz -insecure \
             -retries 100 -retry-wait 2 -timeout 1 -command {original} \
             --crd-to-wait-for Machine,cluster.k8s.io/v1alpha1"
        );
        assert_eq!(wrapped, expected);
    }
}

#[test]
fn additions_are_drift_but_scheduling_is_not() {
    let derived = deployments(json!({})).remove(0);
    let with =
        |pod: Value| merged(derived.object.clone(), json!({"spec": {"template": {"spec": pod}}}));
    let scheduled = with(json!({"nodeSelector": {"pool": "a"}, "dnsPolicy": "ClusterFirst"}));
    assert!(derived.write(Some(&scheduled)).is_none());
    for addition in [
        json!({"hostNetwork": true}),
        json!({"initContainers": [{"name": "more"}]}),
        json!({"securityContext": {"supplementalGroups": [0]}}),
    ] {
        let live = merged(scheduled.clone(), json!({"spec": with(addition)["spec"]}));
        let repaired = merged(live.clone(), derived.write(Some(&live)).unwrap().body);
        assert_eq!(repaired["spec"], scheduled["spec"]);
    }
}

#[test]
fn a_restored_object_is_ours_and_a_claimed_one_is_not() {
    let ours = deployments(json!({})).remove(0).object;
    let with = |metadata: Value| merged(ours.clone(), json!({"metadata": metadata}));
    assert!(is_ours(&with(json!({"annotations": null})), "lab"));
    assert!(is_ours(&with(json!({"ownerReferences": null})), "lab"));
    assert!(!is_ours(&with(json!({"ownerReferences": null})), "other"));
    assert!(!is_ours(&with(json!({"ownerReferences": null, "annotations": null})), "lab"));
    let other = json!([{"apiVersion": "example.test/v1", "kind": "Cluster", "controller": true}]);
    assert!(!is_ours(&with(json!({"ownerReferences": other})), "lab"));
}

#[test]
fn a_deployment_is_available_once_only_its_new_pod_serves() {
    let reason = |change: Value| {
        let status = json!({"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
        let up = json!({"metadata": {"generation": 2}, "spec": {"replicas": 1}, "status": status});
        availability(Some(&merged(up, change))).err().map(|why| why.reason)
    };
    assert_eq!(reason(json!({})), None);
    assert_eq!(reason(json!({"spec": {"replicas": 0}})), Some("Paused"));
    assert_eq!(reason(json!({"status": {"availableReplicas": null}})), Some("Unavailable"));
    assert_eq!(reason(json!({"status": {"replicas": 2}})), Some("RollingOut"));
    assert_eq!(reason(json!({"metadata": {"generation": 3}})), Some("RollingOut"));
}

#[test]
fn render_shows_every_member_and_no_key() {
    let objects = render::render(&object(&manifest(json!({})))).objects;
    let shown = Vec::from_iter(objects.iter().map(|object| (object.text("kind"), object.name())));
    let in_tenant = ("MutatingWebhookConfiguration", "machine-controller.kubermatic.io");
    assert_eq!(
        shown,
        [&MEMBERS.map(|(resource, name)| (resource.kind, name))[..], &[in_tenant]].concat()
    );
    assert_eq!(objects[0]["data"], json!({"ca.crt": "***", "ca.key": "***"}));
}

#[test]
fn the_ca_bundle_needs_a_name_and_a_key_that_a_config_map_can_have() {
    let with = |bundle: Value| Case::create(manifest(json!({"caBundleConfigMapRef": bundle})));
    with(json!({"name": "cas", "key": "ca.pem"})).is_clean();
    with(json!({"name": "lab/cas", "key": "certs/ca.pem"})).finds(&[
        "deny machine-controller-ca-bundle spec.caBundleConfigMapRef.name",
        "deny machine-controller-ca-bundle spec.caBundleConfigMapRef.key",
    ]);
}
