//! The example's cluster with one edit at a time. Each rule's own example covers it further.

mod certainty;
mod classes;
mod clusters;
mod groups;
mod health_checks;
mod objects;
mod references;
mod variables;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::engine::examples::nested;
use crate::engine::testing::{Case, merged, summary};
use crate::policy::{Caller, Origin};
use crate::syntax::document;

pub(crate) fn stack() -> Vec<Value> {
    let documents = document::parse(include_str!("../../../examples/cluster-api/good.yaml"));
    let in_lab = |object| merged(object, json!({"metadata": {"namespace": "lab"}}));
    documents.into_iter().map(|document| in_lab(document.ok().unwrap().value)).collect()
}

/// Merge patches, each under a kind and a dotted path.
pub(crate) fn edited(edits: &Value) -> Vec<Value> {
    let mut objects = stack();
    for (place, value) in edits.as_object().unwrap() {
        let (kind, path) = place.split_once(' ').unwrap();
        let object = objects.iter_mut().find(|object| object["kind"] == kind).unwrap();
        json_patch::merge(object, &nested(path, value.clone()));
    }
    objects
}

fn among(objects: &[Value], case: Case) -> Case {
    objects.iter().cloned().fold(case, Case::with)
}

/// What `check` says of the edited stack.
pub(super) fn findings(edits: &Value) -> Vec<String> {
    let objects = edited(edits);
    objects
        .iter()
        .flat_map(|object| {
            summary(&among(&objects, Case::create(object.clone()).in_file()).verdict())
        })
        .collect()
}

/// An update of the example's object of this `kind`, among the others, which get their edits too.
fn update_of(kind: &str, edits: &Value) -> Case {
    let objects = edited(edits);
    let pick = |objects: &[Value]| objects.iter().find(|it| it["kind"] == kind).unwrap().clone();
    among(&objects, Case::update(pick(&stack()), pick(&objects)))
}

/// Edits, and the start of the one finding that they get.
fn mistakes() -> Vec<(Value, &'static str)> {
    let network = "Metal3DataTemplate spec.networkData";
    vec![
        (
            json!({"Cluster spec.clusterNetwork.services.cidrBlocks": ["192.0.2.0/28"]}),
            "warn cluster-range-overlap spec.clusterNetwork.services.cidrBlocks[0]",
        ),
        (
            json!({"Cluster spec.clusterNetwork.pods.cidrBlocks": ["10.244.0.0/25"]}),
            "deny cluster-range spec.clusterNetwork.pods.cidrBlocks[0]",
        ),
        (
            json!({"Cluster spec.clusterNetwork.pods.cidrBlocks": ["10.244.0.0/21"]}),
            "warn cluster-range-small spec.clusterNetwork.pods.cidrBlocks[0]",
        ),
        (
            json!({"Metal3Cluster spec.controlPlaneEndpoint.host": "192.0.2.120"}),
            "warn endpoint-conflict spec.controlPlaneEndpoint.host",
        ),
        (
            json!({"Metal3Cluster spec.cloudProviderEnabled": null}),
            "warn metal3-cloud-provider spec.cloudProviderEnabled",
        ),
        (json!({"MachineDeployment spec.replicas": 47}), "warn pool-small spec.pools"),
        (
            json!({"KubeadmControlPlane spec.version": "v1.32.1", "Metal3MachineTemplate spec.template.spec.image.url": "https://images.example.test/a.qcow2"}),
            "warn kubernetes-version-skew spec.template.spec.version",
        ),
        (
            json!({"KubeadmConfigTemplate spec.template.spec.joinConfiguration.nodeRegistration.name": "{{ ds.meta_data.hostname }}"}),
            "warn bootstrap-variable spec.template.spec.joinConfiguration",
        ),
        (
            json!({"KubeadmConfigTemplate spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs.network-plugin": "cni"}),
            "deny kubernetes-flag spec.template.spec.joinConfiguration",
        ),
        (
            json!({"IPPool spec": {"gateway": "2001:db8::1", "prefix": 64, "pools": [{"subnet": "2001:db8::100/120"}]}}),
            "warn metal3-data-pool spec.networkData.networks.ipv4[0].ipAddressFromIPPool",
        ),
        (
            json!({format!("{network}.services.dnsFromIPPool"): "edge"}),
            "warn metal3-data-pool spec.networkData.services.dnsFromIPPool",
        ),
    ]
}

#[test]
fn files_report_a_conflict_once_where_it_can_be_mended() {
    assert_eq!(findings(&json!({})), [""; 0]);
    for (edits, expected) in mistakes() {
        let found = findings(&edits);
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{edits}: {found:?}");
    }
}

/// What the webhook says while the objects arrive in some order.
fn arrivals(mut objects: Vec<Value>, seed: u64) -> Vec<String> {
    Rng::with_seed(seed).shuffle(&mut objects);
    let review = |(index, object): (usize, &Value)| {
        summary(&among(&objects[..index], Case::create(object.clone())).verdict())
    };
    objects
        .iter()
        .enumerate()
        .flat_map(review)
        .filter(|line| !line.contains("metal3-no-host"))
        .collect()
}

#[test]
fn in_any_order_a_good_stack_is_silent_and_a_conflict_warns() {
    for seed in 0..8 {
        assert_eq!(arrivals(stack(), seed), [""; 0], "seed {seed}");
        for (edits, _) in mistakes() {
            let found = arrivals(edited(&edits), seed);
            assert!(
                !found.is_empty() && found.iter().all(|line| line.starts_with("warn")),
                "seed {seed}, {edits}: {found:?}"
            );
        }
    }
}

#[test]
fn a_neighbours_finding_is_not_retold_if_its_rule_is_off_or_waived() {
    let review = |waiver: &str, config: Value| {
        let objects = edited(&json!({
            "Metal3Cluster metadata.annotations": {"nodegate.io/waive": waiver},
            "IPPool spec.pools": [{"start": "192.0.2.5", "end": "192.0.2.99"}],
        }));
        let pool = objects.last().unwrap().clone();
        among(&edited(&json!({})), Case::create(pool)).with(objects[1].clone()).config(&config)
    };
    let told = ["warn stack-conflict spec"];
    review("", json!({})).finds(&told);
    review("", json!({"rules": {"endpoint-conflict": "off"}})).is_clean();
    review("pool, endpoint-conflict", json!({})).is_clean();
    review("endpoint-conflicts", json!({})).finds(&told);
    review("endpoint-conflict", json!({"waivers": false})).finds(&told);
}

#[test]
fn only_files_and_audits_miss_an_absent_object() {
    let edit =
        json!({"MachineDeployment spec.template.spec.bootstrap.configRef.name": "edge-worker"});
    assert_eq!(
        findings(&edit),
        ["warn reference-dangling spec.template.spec.bootstrap.configRef.name"]
    );
    assert_eq!(arrivals(edited(&edit), 0), [""; 0]);
}

#[test]
fn what_controllers_write_is_not_judged() {
    let bad = edited(&json!({"KubeadmControlPlane spec.replicas": 2})).remove(2);
    Case::create(bad.clone()).finds(&["deny control-plane-size spec.replicas"]);
    let username = Some("system:serviceaccount:capi-system:capi-manager");
    Case::create(bad.clone()).caller(Caller::strict(Origin::Webhook { username })).is_clean();
    let labelled =
        |key: &str| Case::create(merged(bad.clone(), json!({"metadata": {"labels": {key: ""}}})));
    labelled("topology.cluster.x-k8s.io/owned").is_clean();
    labelled("velero.io/restore-name").finds(&["warn control-plane-size spec.replicas"]);
}

#[test]
fn a_rollout_needs_a_spare_server_unless_it_removes_first() {
    let host = |name: usize, state: &str| {
        let metadata = json!({"name": format!("h{name}"), "namespace": "lab"});
        json!({"apiVersion": "metal3.io/v1alpha1", "kind": "BareMetalHost", "metadata": metadata, "status": {"provisioning": {"state": state}}})
    };
    let update = |surge: u8, last: &str| {
        let edits = json!({"KubeadmControlPlane spec.kubeadmConfigSpec.verbosity": 2, "KubeadmControlPlane spec.rolloutStrategy.rollingUpdate.maxSurge": surge});
        let case = among(&stack(), Case::update(stack().remove(2), edited(&edits).remove(2)));
        (0..3).map(|name| host(name, "provisioned")).chain([host(3, last)]).fold(case, Case::with)
    };
    update(1, "provisioned")
        .finds(&["warn too-few-servers spec.rolloutStrategy.rollingUpdate.maxSurge"]);
    update(1, "available").is_clean();
    update(0, "provisioned").is_clean();
}

#[test]
fn other_providers_forks_and_placeholders_are_left_alone() {
    let rke2 =
        json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta1", "kind": "RKE2ControlPlane"});
    for edits in [
        json!({"Cluster spec.controlPlaneRef": rke2, "Cluster spec.clusterNetwork.pods.cidrBlocks": ["10.244.0.0/25"]}),
        json!({"KubeadmControlPlane spec.kubeadmConfigSpec": {"format": "bottlerocket"}}),
        json!({"KubeadmControlPlane spec.version": "${KUBERNETES_VERSION}", "IPPool spec.gateway": "${GATEWAY}"}),
    ] {
        assert_eq!(findings(&edits), [""; 0], "{edits}");
    }
}

#[test]
fn the_newer_version_has_its_own_fields() {
    let with = |reference: Value, arguments: Value| {
        let spec = json!({
            "version": "v1.33.4",
            "machineTemplate": {"spec": {"infrastructureRef": reference}},
            "kubeadmConfigSpec": {"clusterConfiguration": {"apiServer": {"extraArgs": arguments}}},
        });
        let (version, metadata) =
            ("controlplane.cluster.x-k8s.io/v1beta2", json!({"name": "a", "namespace": "lab"}));
        Case::create(json!({"apiVersion": version, "kind": "KubeadmControlPlane", "metadata": metadata, "spec": spec})).in_file()
    };
    let reference = |key: &str| json!({key: "infrastructure.cluster.x-k8s.io", "kind": "AWSMachineTemplate", "name": "a"});
    let (flags, at) = (
        "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs",
        "spec.machineTemplate.spec.infrastructureRef",
    );
    with(reference("apiGroup"), json!([{"name": "v", "value": "2"}])).is_clean();
    with(reference("apiGroup"), json!([{"name": "cloud-provider", "value": "external"}]))
        .finds(&[&format!("deny kubernetes-flag {flags}[0]")]);
    with(reference("apiGroup"), json!({"v": "2"})).finds(&[&format!("deny field-type {flags}")]);
    with(reference("apiVersion"), json!([{"name": "v", "value": "2"}])).finds(&[
        &format!("deny cluster-api-reference {at}"),
        &format!("warn field-misplaced {at}.apiVersion"),
    ]);
}
