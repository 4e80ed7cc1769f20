use std::cell::Cell;

use serde_json::{Value, json};

use super::autoscaler::{CLUSTER_API_MIN_SIZE, MAX_SIZE, MIN_SIZE};
use crate::config::Config;
use crate::engine::testing::{Case, merged, summary};
use crate::engine::{Change, ReviewContext, validator_for};
use crate::kinds::azure::giant_swarm::pool::CLUSTER_NAME_LABEL;
use crate::kinds::azure::giant_swarm::{
    CLUSTER_LABEL, OPERATOR_VERSION_LABEL, ORGANIZATION_LABEL, RELEASE_LABEL,
};
use crate::policy::{
    Access, Answer, Caller, Erased, Freshness, Inventory, Json, Lookup, LookupBackend, Reading,
    ViewType,
};

const ORGANIZATION: &str = "deny azure-pool-owner metadata.labels[giantswarm.io/organization]";

fn pool(patch: Value) -> Value {
    let labels =
        json!({OPERATOR_VERSION_LABEL: "7.0.0", CLUSTER_LABEL: "c1", ORGANIZATION_LABEL: "acme"});
    let base = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta1",
        "kind": "MachinePool",
        "metadata": {"name": "np1", "namespace": "lab", "labels": labels},
        "spec": {"clusterName": "c1", "template": {"spec": {
            "bootstrap": {"configRef": {"kind": "Spark", "name": "np1"}},
            "infrastructureRef": {"kind": "AzureMachinePool", "name": "np1"},
        }}},
    });
    merged(base, patch)
}

fn labelled(labels: Value) -> Value {
    pool(json!({"metadata": {"labels": labels}}))
}

fn cluster(version: &str, namespace: &str, organization: &str) -> Value {
    let labels =
        json!({CLUSTER_LABEL: "c1", ORGANIZATION_LABEL: organization, RELEASE_LABEL: "19.0.0"});
    json!({
        "apiVersion": format!("cluster.x-k8s.io/{version}"),
        "kind": "Cluster",
        "metadata": {"name": "c1", "namespace": namespace, "labels": labels},
    })
}

fn infrastructure() -> Value {
    json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "AzureMachinePool",
        "metadata": {"name": "np1", "namespace": "lab"},
    })
}

fn release(component: &str) -> Value {
    json!({
        "apiVersion": "release.giantswarm.io/v1alpha1",
        "kind": "Release",
        "metadata": {"name": "v19.0.0"},
        "spec": {"components": [{"name": component, "version": "7.0.0"}]},
    })
}

#[test]
fn only_azure_operators_pools_are_touched() {
    for own_release in [json!("19.0.0"), Value::Null] {
        let labels = json!({OPERATOR_VERSION_LABEL: "", RELEASE_LABEL: own_release, ORGANIZATION_LABEL: null});
        let object = labelled(labels);
        for version in ["v1beta1", "v1beta2"] {
            let case = || Case::create(object.clone()).with(cluster(version, "lab", "acme"));
            for plain in [case(), case().offline(), case().with(release("cluster-azure"))] {
                plain.is_clean();
                assert_eq!(plain.stored(), object);
            }
            case().with(release("azure-operator")).offline().finds_once_settled(&[ORGANIZATION]);
        }
    }
}

#[test]
fn the_autoscalers_bounds_follow_the_replicas() {
    for (replicas, given, expected) in [
        (json!(3), json!(null), ["3", "3"]),
        (json!(null), json!(null), ["1", "1"]),
        (json!(null), json!({CLUSTER_API_MIN_SIZE: "4"}), ["4", "4"]),
        (json!(3), json!({MIN_SIZE: "5"}), ["5", "5"]),
        (json!(3), json!({MIN_SIZE: "0", MAX_SIZE: "9"}), ["0", "9"]),
        (json!(3), json!({MAX_SIZE: "5"}), ["3", "5"]),
    ] {
        let patch = json!({"metadata": {"annotations": given}, "spec": {"replicas": replicas}});
        let stored = Case::create(pool(patch)).stored();
        assert_eq!([MIN_SIZE, MAX_SIZE].map(|key| stored.annotation(key).unwrap()), expected);
        assert_eq!(*stored.at("spec.replicas"), replicas);
    }
}

#[test]
fn bounds_that_cannot_work_are_denied_and_never_replaced() {
    for (given, at_fault) in [
        (json!({MIN_SIZE: "3", MAX_SIZE: "20 "}), MAX_SIZE),
        (json!({MIN_SIZE: "3", MAX_SIZE: "2O"}), MAX_SIZE),
        (json!({MAX_SIZE: "5"}), MAX_SIZE),
        (json!({MIN_SIZE: "5", MAX_SIZE: "2"}), MAX_SIZE),
        (json!({MIN_SIZE: "-1"}), MIN_SIZE),
    ] {
        let object = pool(json!({"metadata": {"annotations": given}, "spec": {"replicas": 10}}));
        let finding = format!("azure-pool-autoscaler-bounds metadata.annotations[{at_fault}]");
        let case = Case::create(object.clone()).offline();
        case.finds(&[&format!("deny {finding}")]);
        let stored = case.stored();
        for key in [MIN_SIZE, MAX_SIZE] {
            assert_eq!(stored.annotation(key), given[key].as_str());
        }
        Case::update(object.clone(), object).finds(&[&format!("warn {finding}")]);
    }
}

#[test]
fn a_cluster_name_label_that_is_given_stays() {
    let stored = Case::create(labelled(json!({CLUSTER_NAME_LABEL: "other"}))).stored();
    assert_eq!(stored.label(CLUSTER_NAME_LABEL), Some("other"));
}

#[test]
fn only_v1beta1_gets_the_fields_that_v1beta2_dropped() {
    let stored = Case::create(pool(json!({}))).stored();
    assert_eq!(stored.label(CLUSTER_NAME_LABEL), Some("c1"));
    assert_eq!(stored["spec"]["minReadySeconds"], 0);
    assert_eq!(stored.text("spec.template.spec.bootstrap.configRef.namespace"), "lab");
    assert_eq!(stored.text("spec.template.spec.infrastructureRef.namespace"), "lab");
    assert_eq!(Case::update(stored.clone(), pool(json!({}))).stored(), stored);

    let newer = pool(json!({"apiVersion": "cluster.x-k8s.io/v1beta2"}));
    assert_eq!(Case::create(newer.clone()).stored()["spec"], newer["spec"]);
}

#[test]
fn what_is_not_there_yet_only_warns() {
    let case = || Case::create(pool(json!({})));
    case().offline().is_clean();
    case().finds(&[
        "warn azure-pool-reference-missing metadata.labels[giantswarm.io/cluster]",
        "warn azure-pool-reference-missing spec.template.spec.infrastructureRef.name",
    ]);
    case().with(cluster("v1beta2", "lab", "acme")).with(infrastructure()).is_clean();
}

#[test]
fn a_new_pool_belongs_to_one_cluster_of_its_organization() {
    let with = |first| Case::create(pool(json!({}))).offline().with(first);
    let ours = || with(cluster("v1beta1", "lab", "acme"));
    ours().with(cluster("v1beta2", "lab", "acme")).is_clean();
    ours()
        .with(cluster("v1beta1", "other", "acme"))
        .finds_once_settled(&["deny azure-pool-owner metadata.labels[giantswarm.io/cluster]"]);
    with(cluster("v1beta2", "lab", "rival")).finds_once_settled(&[ORGANIZATION]);
}

/// A cluster whose caches are behind.
struct Lagging {
    cached: Inventory,
    live: Inventory,
    live_reads: Cell<usize>,
}

impl LookupBackend for Lagging {
    fn named(&self, of: &ViewType, namespace: &str, name: &str, how: Freshness) -> Answer<Erased> {
        if how == Freshness::MayLag && of.reading == Reading::Cached {
            return self.cached.named(of, namespace, name, how);
        }
        self.live_reads.update(|count| count + 1);
        self.live.named(of, namespace, name, how)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.cached.listed(source, key)
    }

    fn permits(&self, _: &Access) -> Option<bool> {
        None
    }
}

/// The findings on a new pool, and how many requests to the API server they took.
fn review(cached: &[&Value], live: &[&Value]) -> (Vec<String>, usize) {
    let new = pool(json!({}));
    let validator = validator_for(&new).unwrap();
    let [cached, live] = [cached, live].map(|objects| {
        let mut inventory = Inventory::default();
        inventory.complete = true;
        objects.iter().for_each(|object| inventory.add(validator.profile.reads, object));
        inventory
    });
    let facts = Lagging { cached, live, live_reads: Cell::new(0) };
    let context = ReviewContext {
        caller: Caller::default(),
        lookup: Lookup(&facts),
        config: &Config::default(),
        now: jiff::Timestamp::UNIX_EPOCH,
    };
    let (_, verdict) = validator.admit(Change { new: &new, old: None }, context);
    (summary(&verdict), facts.live_reads.get())
}

#[test]
fn the_api_server_is_asked_only_to_confirm_a_fault() {
    let [ours, rivals, twin] = &[("lab", "acme"), ("lab", "rival"), ("other", "acme")]
        .map(|(namespace, organization)| cluster("v1beta2", namespace, organization));
    let azure = &infrastructure();
    assert_eq!(review(&[ours, azure], &[ours, azure]), (vec![], 0));
    assert_eq!(review(&[ours], &[ours, azure]), (vec![], 1));
    assert_eq!(review(&[rivals, azure], &[ours, azure]), (vec![], 1));
    assert_eq!(review(&[ours, twin, azure], &[ours, azure]), (vec![], 2));
    assert_eq!(review(&[rivals, azure], &[rivals, azure]), (vec![ORGANIZATION.to_owned()], 1));
}

#[test]
fn the_organization_may_be_added_but_not_changed() {
    let of = |organization: Value| labelled(json!({ORGANIZATION_LABEL: organization}));
    Case::update(of(Value::Null), of(json!("acme"))).is_clean();
    Case::update(of(json!("acme")), of(json!("rival"))).finds(&[ORGANIZATION]);
    Case::update(of(json!("acme")), of(Value::Null)).finds(&[ORGANIZATION]);
}

#[test]
fn references_are_present_and_stay_in_the_namespace() {
    let with =
        |machine| Case::create(pool(json!({"spec": {"template": {"spec": machine}}}))).offline();
    with(json!({"bootstrap": {"configRef": null, "dataSecretName": ""}})).is_clean();
    with(json!({"infrastructureRef": {"kind": "AzureMachineTemplate"}}))
        .finds(&["deny azure-pool-reference spec.template.spec.infrastructureRef"]);
    with(json!({"bootstrap": null}))
        .finds(&["deny azure-pool-reference spec.template.spec.bootstrap"]);
    with(json!({"bootstrap": {"configRef": {"namespace": "other"}}}))
        .finds(&["deny azure-pool-reference spec.template.spec.bootstrap.configRef.namespace"]);
}

#[test]
fn zones_and_cluster_are_fixed_until_the_pool_is_being_deleted() {
    let zoned = |zones| pool(json!({"spec": {"failureDomains": zones}}));
    Case::update(zoned(json!(["1", "2"])), zoned(json!(["2", "1"]))).is_clean();
    let moved = pool(json!({"spec": {"clusterName": "c2", "failureDomains": ["1"]}}));
    Case::update(pool(json!({})), moved.clone()).finds(&[
        "deny azure-pool-immutable spec.clusterName",
        "deny azure-pool-immutable spec.failureDomains",
    ]);
    let leaving = pool(json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}));
    Case::update(leaving, moved).is_clean();
}
