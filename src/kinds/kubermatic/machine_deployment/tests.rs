mod clouds;
mod nodes;

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::engine::validator_for;
use crate::syntax::ssh_key::tests::{PRIVATE, PUBLIC};

const VALUE: &str = "spec.template.spec.providerSpec.value";

fn deployment(spec: Value) -> Value {
    let value = json!({"cloudProvider": "hetzner", "operatingSystem": "ubuntu"});
    let base = json!({
        "apiVersion": "cluster.k8s.io/v1alpha1",
        "kind": "MachineDeployment",
        "metadata": {"name": "workers", "namespace": "lab"},
        "spec": {
            "selector": {"matchLabels": {"pool": "a"}},
            "template": {
                "metadata": {"labels": {"pool": "a"}},
                "spec": {"versions": {"kubelet": "1.33.2"}, "providerSpec": {"value": value}},
            },
        },
    });
    merged(base, json!({"spec": spec}))
}

fn machine(machine: Value) -> Value {
    deployment(json!({"template": {"spec": machine}}))
}

fn settings(value: Value) -> Case {
    Case::create(machine(json!({"providerSpec": {"value": value}})))
}

#[test]
fn it_passes_untouched_before_and_after_machine_controllers_defaults() {
    let bounds = json!({"maxSurge": 1, "maxUnavailable": 0});
    let defaulted = json!({
        "replicas": 1, "minReadySeconds": 0, "revisionHistoryLimit": 1,
        "strategy": {"type": "RollingUpdate", "rollingUpdate": bounds},
    });
    for object in [deployment(json!({})), deployment(defaulted)] {
        let case = Case::create(object.clone());
        case.is_clean();
        assert_eq!(case.stored(), object);
    }
}

#[test]
fn cluster_apis_kind_of_the_same_name_is_another() {
    for version in ["v1alpha1", "v1beta1", "v1beta2"] {
        let group = json!({"apiVersion": format!("cluster.x-k8s.io/{version}")});
        assert!(
            validator_for(&merged(deployment(json!({})), group))
                .is_none_or(|it| it.name != "MachineDeployment")
        );
    }
}

#[test]
fn a_selector_gets_one_finding_for_one_fault() {
    let with = |selector| Case::create(deployment(json!({"selector": selector})));
    with(Value::Null).finds(&["deny machine-deployment-selector spec.selector"]);
    with(json!({"matchExpressions": [{"key": "gpu", "operator": "DoesNotExist"}]})).is_clean();
    with(json!({"matchExpressions": [{"key": "gpu", "operator": "Has"}]}))
        .finds(&["deny selector-operator spec.selector.matchExpressions[0].operator"]);
}

#[test]
fn rolling_update_bounds_are_judged_with_their_defaults() {
    for (surge, unavailable, at_fault) in [
        (json!(null), json!(0), None),
        (json!("200%"), json!("100%"), None),
        (json!(0), json!(101), None),
        (json!(0), json!("1%"), None),
        (json!(0), json!(null), Some("maxSurge")),
        (json!("0%"), json!("0%"), Some("maxSurge")),
        (json!(-1), json!(0), Some("maxSurge")),
        (json!("+5%"), json!(0), Some("maxSurge")),
        (json!("1"), json!(0), Some("maxSurge")),
        (json!(1.5), json!(0), Some("maxSurge")),
        (json!(0), json!("-5%"), Some("maxUnavailable")),
        (json!(1), json!("101%"), Some("maxUnavailable")),
    ] {
        let bounds = json!({"maxSurge": surge, "maxUnavailable": unavailable});
        let finding = at_fault.map(|field| {
            format!("deny machine-deployment-rolling-update spec.strategy.rollingUpdate.{field}")
        });
        Case::create(deployment(json!({"strategy": {"rollingUpdate": bounds}})))
            .finds(finding.as_deref().as_slice());
    }
}

#[test]
fn names_of_any_release_pass_and_new_ones_only_warn() {
    settings(json!({"cloudProvider": "packet", "operatingSystem": "sles"})).is_clean();
    settings(json!({"cloudProvider": "equinixmetal", "operatingSystem": "rockylinux"})).is_clean();
    settings(json!({"cloudProvider": "newcloud", "operatingSystem": "amzn2023"})).finds(&[
        &format!("warn machine-deployment-provider {VALUE}[cloudProvider]"),
        &format!("warn machine-deployment-os {VALUE}[operatingSystem]"),
    ]);
}

#[test]
fn the_provider_spec_is_required_and_its_keys_may_have_any_case() {
    settings(Value::Null).finds(&[&format!("deny machine-deployment-provider-spec {VALUE}")]);
    settings(json!({"cloudProvider": null, "cloudprovider": "aws"})).is_clean();
    assert!(settings(json!({"sshPublicKey": []})).messages().contains("mean sshPublicKeys?"));
}

#[test]
fn the_provider_spec_is_refused_under_its_former_name() {
    Case::create(machine(json!({"providerSpec": null, "providerConfig": {"value": {}}})))
        .finds(&["deny machine-deployment-provider-spec spec.template.spec.providerConfig"]);
}

#[test]
fn ssh_keys_must_be_a_list() {
    settings(json!({"sshPublicKeys": [PUBLIC]})).is_clean();
    settings(json!({"sshPublicKeys": PUBLIC}))
        .finds(&[&format!("deny machine-deployment-ssh-key {VALUE}[sshPublicKeys]")]);
}

#[test]
fn a_kubelet_that_is_no_version_warns() {
    let with = |version| Case::create(machine(json!({"versions": {"kubelet": version}})));
    for version in ["v1.33.2", "1.33", "1.34.0-rc.1+build"] {
        with(version).is_clean();
    }
    with("latest").finds(&["warn machine-deployment-kubelet spec.template.spec.versions.kubelet"]);
}

#[test]
fn ssh_keys_are_denied_only_where_go_would_refuse_them() {
    let with = |key: &str| settings(json!({"sshPublicKeys": [key]}));
    let finding = |verb| format!("{verb} machine-deployment-ssh-key {VALUE}[sshPublicKeys][0]");
    with(&format!("# ops\nno-pty {PUBLIC} ops\n")).is_clean();
    with(&PUBLIC.replace("ssh-ed25519", "ssh-rsa")).finds(&[&finding("warn")]);
    for key in ["", PRIVATE, &PUBLIC.replace("HR4f", "")] {
        with(key).finds(&[&finding("deny")]);
    }
}

#[test]
fn no_message_quotes_a_secret() {
    let case = settings(json!({
        "token": "hunter2", "cloudProviderSpec": {"token": "hunter2", "serverType": "cx33"}, "sshPublicKeys": [PRIVATE],
    }));
    assert_eq!(case.messages().lines().count(), 2);
    assert!(!case.messages().contains("hunter2"));
}

#[test]
fn scaling_says_nothing_of_the_machine() {
    let old = machine(json!({"versions": null, "configSource": {}}));
    Case::update(old.clone(), merged(old, json!({"spec": {"replicas": 5}}))).is_clean();
    Case::update(deployment(json!({})), machine(json!({"versions": null})))
        .finds(&["deny machine-deployment-kubelet spec.template.spec.versions.kubelet"]);
}
