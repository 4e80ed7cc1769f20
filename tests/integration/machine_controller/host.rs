//! What needs no tenant: the kubeconfig here is unusable.

use serde_json::{Value, json};

use super::{
    CONTROLLER, MEMBERS, SERVING, STACK, WEBHOOK, assert_no_writes, manifest, put_inputs,
    put_secret, wait_for_reason,
};
use crate::harness::{Cluster, Namespace, cli};

fn built() -> Namespace {
    let ns = Cluster::shared().namespace();
    put_inputs(&ns, "unusable");
    ns.create(&manifest()).admitted().without_warnings();
    wait_for_reason(&ns, "WebhookAvailable", "Unavailable");
    ns
}

fn template(ns: &Namespace, deployment: &str) -> Value {
    ns.get(deployment)["spec"]["template"].take()
}

#[test]
fn the_pods_are_restricted_and_mount_the_ca_bundle() {
    let ns = built();
    let label = "pod-security.kubernetes.io/enforce=restricted";
    ns.kubectl(&["label", "namespace", &ns.name, label]).succeeded();
    let create = |mut pod: Value| {
        let identity = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}});
        json_patch::merge(&mut pod, &identity);
        ns.with(&["--dry-run=server"]).create(&pod)
    };
    let mut lax = template(&ns, WEBHOOK);
    lax["spec"]["securityContext"] = json!({});
    crate::harness::eventually("Pod Security to be in force", || {
        create(lax.clone()).stderr.contains("violates PodSecurity")
    });

    for is_wrapped in [true, false] {
        for deployment in [CONTROLLER, WEBHOOK] {
            let pod = create(template(&ns, deployment)).admitted().json()["spec"].take();
            let container = &pod["containers"][0];
            let bundle = |list: &Value| {
                list.as_array().unwrap().iter().find(|it| it["name"] == "ca-bundle").cloned()
            };
            assert_eq!(bundle(&pod["volumes"]).unwrap()["configMap"]["name"], "ca-bundle");
            let dir = "/etc/kubernetes/pki/ca-bundle";
            assert_eq!(bundle(&container["volumeMounts"]).unwrap()["mountPath"], dir);
            assert!(container["args"].to_string().contains(&format!("{dir}/ca-bundle.pem")));
            assert_eq!(pod["initContainers"].is_array(), is_wrapped);
            assert!(!pod.to_string().contains("webhook-ca"));
        }
        ns.patch(STACK, &json!({"spec": {"waitForAPIServer": null}})).admitted();
        wait_for_reason(&ns, "InputsFound", "Found");
    }
    assert_no_writes(&ns, || {});
}

#[test]
fn pods_roll_when_what_they_read_changes_and_only_then() {
    let ns = built();
    let rolled = |deployment: &str, before: &Value| {
        ns.wait_for(deployment, |found| found["spec"]["template"] != *before);
        template(&ns, deployment)
    };
    assert_no_writes(&ns, || {
        let touch = json!({"metadata": {"labels": {"a": "b"}}});
        ns.patch("secret/cloud-credentials", &touch).succeeded();
        ns.patch("configmap/ca-bundle", &json!({"data": {"unread": "x"}})).succeeded();
    });

    let (mut controller, mut webhook) = (template(&ns, CONTROLLER), template(&ns, WEBHOOK));
    for (input, change) in [
        ("secret/cloud-credentials", json!({"stringData": {"HZ_TOKEN": "second"}})),
        ("configmap/ca-bundle", json!({"data": {"ca-bundle.pem": "second"}})),
    ] {
        ns.patch(input, &change).succeeded();
        (controller, webhook) = (rolled(CONTROLLER, &controller), rolled(WEBHOOK, &webhook));
    }

    // From the stack's own CA, so that nothing is wrong with it but its names.
    let ca = |key| ns.secret_value("machinecontroller-webhook-ca", key);
    let ca_key = rcgen::KeyPair::from_pem(&ca("ca.key")).unwrap();
    let issuer = rcgen::Issuer::from_ca_cert_pem(&ca("ca.crt"), ca_key).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let mut nameless = rcgen::CertificateParams::default();
    nameless.not_before =
        time::OffsetDateTime::from(std::time::SystemTime::now()) - time::Duration::HOUR;
    let nameless = nameless.signed_by(&key, &issuer).unwrap().pem();
    let data = json!({"stringData": {"cert.pem": nameless, "key.pem": key.serialize_pem()}});
    ns.patch(&format!("secret/{SERVING}"), &data).succeeded();

    rolled(WEBHOOK, &webhook);
    assert_eq!(template(&ns, CONTROLLER), controller);
    let der = pem::parse(ns.secret_value(SERVING, "cert.pem")).unwrap().into_contents();
    let (_, reissued) = x509_parser::parse_x509_certificate(&der).unwrap();
    let names = reissued.subject_alternative_name().unwrap().unwrap().value;
    let service = format!("machine-controller-webhook.{}.svc", ns.name);
    assert!(names.general_names.contains(&x509_parser::prelude::GeneralName::DNSName(&service)));
}

#[test]
fn drift_is_repaired() {
    let ns = built();
    let (service, role) =
        ("service/machine-controller-webhook", "role/kubermatic:machine-controller-webhook");
    let binding = "rolebinding/kubermatic:machine-controller-webhook";
    let container = "/spec/template/spec/containers/0";
    let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]});
    for (object, path, value) in [
        (CONTROLLER, "/spec/replicas", json!(3)),
        (CONTROLLER, "/spec/template/spec/containers/-", json!({"name": "more", "image": "more"})),
        (CONTROLLER, "/spec/template/spec/hostPID", json!(true)),
        (WEBHOOK, &format!("{container}/args/-"), json!("-more")),
        (WEBHOOK, &format!("{container}/securityContext/capabilities/add"), json!(["NET_RAW"])),
        (service, "/spec/selector/more", json!("more")),
        (service, "/spec/type", json!("NodePort")),
        (role, "/rules/-", rule),
        (binding, "/subjects/-", json!({"kind": "User", "name": "dana"})),
    ] {
        let content = |found: &Value| ["spec", "rules", "subjects"].map(|it| found[it].clone());
        let before = content(&ns.get(object));
        let patch = json!([{"op": "add", "path": path, "value": value}]).to_string();
        let drifted = ns.kubectl(&["patch", object, "--type=json", "-ojson", "-p", &patch]);
        assert_ne!(content(&drifted.succeeded().json()), before);
        ns.wait_for(object, |found| content(found) == before);
    }
    ns.delete(service).succeeded();
    ns.wait_for(service, |_| true);

    // As after a restore from backup.
    ns.patch(WEBHOOK, &json!({"metadata": {"ownerReferences": null}})).succeeded();
    ns.wait_for(WEBHOOK, |found| found["metadata"]["ownerReferences"].is_array());
    assert_no_writes(&ns, || {
        let scheduled = json!({"spec": {"template": {"spec": {"nodeSelector": {"pool": "a"}}}}});
        ns.patch(CONTROLLER, &scheduled).succeeded();
    });
}

#[test]
fn nothing_is_written_while_an_input_is_missing_or_a_name_is_taken() {
    let ns = Cluster::shared().namespace();
    put_secret(&ns, SERVING, &json!({"cert.pem": "theirs"}));
    ns.create(&manifest()).admitted();
    let missing = wait_for_reason(&ns, "InputsFound", "InputMissing");
    assert!(missing.contains("ConfigMap ca-bundle does not exist"), "{missing}");
    put_inputs(&ns, "unusable");
    assert!(wait_for_reason(&ns, "Ready", "NameTaken").contains(SERVING));
    assert_eq!(ns.secret_value(SERVING, "cert.pem"), "theirs");
    assert!(ns.list(MEMBERS).iter().all(|found| found["metadata"]["ownerReferences"].is_null()));

    ns.delete(&format!("secret/{SERVING}")).succeeded();
    wait_for_reason(&ns, "Ready", "KubeconfigUnusable");

    // A cluster can be put to sleep even so.
    ns.delete("secret/cloud-credentials").succeeded();
    ns.patch(STACK, &json!({"spec": {"paused": true}})).admitted();
    wait_for_reason(&ns, "ControllerAvailable", "Paused");
}

#[test]
fn a_refused_write_does_not_keep_the_controller_from_pausing() {
    let ns = built();
    let stuck = json!({"immutable": true, "stringData": {"cert.pem": "damaged"}});
    ns.patch(&format!("secret/{SERVING}"), &stuck).succeeded();
    assert!(wait_for_reason(&ns, "Ready", "WriteRefused").contains(SERVING));
    ns.patch(STACK, &json!({"spec": {"paused": true}})).admitted();
    wait_for_reason(&ns, "ControllerAvailable", "Paused");
    wait_for_reason(&ns, "Ready", "WriteRefused");
}

#[test]
fn render_prints_the_stack() {
    let file = crate::harness::project_path("examples/machine-controller/good.yaml");
    let printed = cli(&["render", file.to_str().unwrap()]).succeeded().stdout;
    let objects = crate::harness::documents(&printed);
    assert_eq!(objects.iter().filter(|object| object["kind"] == "Deployment").count(), 2);
}
