use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::azure::giant_swarm::{
    CLUSTER_LABEL, OPERATOR_VERSION_LABEL, ORGANIZATION_LABEL, RELEASE_LABEL,
};
use crate::policy::Json;

fn pool(patch: Value) -> Value {
    let labels = json!({
        OPERATOR_VERSION_LABEL: "7.0.0", RELEASE_LABEL: "19.0.0",
        CLUSTER_LABEL: "c1", ORGANIZATION_LABEL: "acme",
    });
    let base = json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "AzureMachinePool",
        "metadata": {"name": "np1", "namespace": "lab", "labels": labels},
        "spec": {"template": {"vmSize": "Standard_D4s_v3"}},
    });
    merged(base, patch)
}

fn template(template: Value) -> Value {
    pool(json!({"spec": {"template": template}}))
}

fn create(object: Value) -> Case {
    Case::create(object).offline().config(&json!({"azure": {"location": "westeurope"}}))
}

fn update(old: Value, new: Value) -> Case {
    Case::update(create(old).stored(), new)
}

#[test]
fn a_plain_capz_pool_with_giant_swarms_general_labels_is_left_alone() {
    let object = pool(json!({
        "metadata": {"name": "a".repeat(60), "labels": {OPERATOR_VERSION_LABEL: null}},
        "spec": {"template": {"sshPublicKey": "a2V5", "terminateNotificationTimeout": 1}},
    }));
    let case = create(object.clone());
    case.is_clean();
    assert_eq!(case.stored(), object);
}

#[test]
fn blanks_are_filled_once_and_stay_filled() {
    for blanks in [json!({}), json!({"location": "", "template": {"dataDisks": []}})] {
        let object = pool(json!({"spec": blanks}));
        let stored = create(object.clone()).stored();
        assert_eq!(stored.text("spec.location"), "westeurope");
        let disks = json!([
            {"nameSuffix": "docker", "diskSizeGB": 100, "lun": 21},
            {"nameSuffix": "kubelet", "diskSizeGB": 100, "lun": 22},
        ]);
        assert_eq!(*stored.at("spec.template.dataDisks"), disks);
        let again = Case::update(stored.clone(), object);
        again.is_clean();
        assert_eq!(again.stored(), stored);
    }
}

#[test]
fn the_region_matters_only_if_it_is_configured() {
    let located = |location| pool(json!({"spec": {"location": location}}));
    create(located("West Europe")).is_clean();
    create(located("eastus")).finds(&["deny azure-pool-location spec.location"]);
    Case::create(located("eastus")).offline().is_clean();
    assert!(Case::create(pool(json!({}))).stored().at("spec.location").is_null());
}

#[test]
fn names_must_fit_azure() {
    let named = |name: String| create(pool(json!({"metadata": {"name": name}})));
    named("a".repeat(47)).is_clean();
    named("a".repeat(48)).finds(&["deny azure-derived-name metadata.name"]);
    named("a.b".to_owned()).finds(&["deny azure-derived-name metadata.name"]);
    let long_id = pool(json!({"metadata": {"labels": {CLUSTER_LABEL: "a".repeat(21)}}}));
    create(long_id.clone())
        .finds(&["deny azure-derived-name metadata.labels[giantswarm.io/cluster]"]);
    update(long_id.clone(), long_id).is_clean();
}

#[test]
fn the_os_disk_has_one_of_two_types_or_none() {
    let of = |name| template(json!({"osDisk": {"managedDisk": {"storageAccountType": name}}}));
    let field = "spec.template.osDisk.managedDisk.storageAccountType";
    create(of("")).is_clean();
    create(of("Premium_LRS")).is_clean();
    create(of("UltraSSD_LRS")).finds(&[&format!("deny azure-pool-os-disk {field}")]);
    update(of("Premium_LRS"), template(json!({})))
        .finds(&[&format!("deny azure-pool-immutable {field}")]);
}

#[test]
fn capzs_rules_on_images_and_identities_apply() {
    create(pool(json!({"spec": {"identity": "UserAssigned", "template": {"image": {}}}}))).finds(
        &[
            "deny azure-image-source spec.template.image",
            "deny azure-user-identities spec.userAssignedIdentities",
        ],
    );
}

#[test]
fn what_capzs_webhook_does_is_no_change() {
    let written = template(json!({"acceleratedNetworking": true, "sshPublicKey": "a2V5"}));
    let moved = |flag| {
        let interfaces = json!([{"acceleratedNetworking": flag}]);
        template(json!({"networkInterfaces": interfaces, "sshPublicKey": "a2V5"}))
    };
    update(written.clone(), moved(true)).is_clean();
    update(moved(true), written.clone()).is_clean();
    update(written, moved(false))
        .finds(&["deny azure-pool-immutable spec.template.networkInterfaces"]);
    update(template(json!({})), template(json!({"acceleratedNetworking": false})))
        .finds(&["deny azure-pool-immutable spec.template.acceleratedNetworking"]);
}

#[test]
fn a_spot_price_is_compared_as_a_quantity() {
    let spot = |price: Value| template(json!({"spotVMOptions": {"maxPrice": price}}));
    update(spot(json!("0.009")), spot(json!("9m"))).is_clean();
    update(spot(json!(-1)), spot(json!("-1"))).is_clean();
    for other in [json!("6m"), Value::Null] {
        update(spot(json!("5m")), spot(other))
            .finds(&["deny azure-pool-immutable spec.template.spotVMOptions.maxPrice"]);
    }
    update(spot(json!("5m")), template(json!({})))
        .finds(&["deny azure-pool-immutable spec.template.spotVMOptions"]);
}

#[test]
fn updates_are_not_judged_from_release_20() {
    let moved = |release: Value| {
        let metadata = json!({"labels": {RELEASE_LABEL: release}});
        update(pool(json!({})), pool(json!({"metadata": metadata, "spec": {"location": "eastus"}})))
    };
    for release in [json!("19.9.0"), Value::Null] {
        moved(release).finds(&["deny azure-pool-immutable spec.location"]);
    }
    moved(json!("20.0.0-v1alpha3")).is_clean();
    moved(json!("v20.1")).is_clean();
}

#[test]
fn a_rolling_update_needs_room_in_one_direction() {
    let rolling = |bounds| create(pool(json!({"spec": {"strategy": {"rollingUpdate": bounds}}})));
    rolling(json!({"maxSurge": 0}))
        .finds(&["deny azure-pool-rolling-update spec.strategy.rollingUpdate.maxSurge"]);
    rolling(json!({"maxSurge": 0, "maxUnavailable": "10%"})).is_clean();
    rolling(json!({"maxSurge": "10%", "maxUnavailable": 0})).is_clean();
}
