//! Rollouts that wait, that are let go, or that reach only some machines.

use super::*;

const VERSION: &str = "spec.template.spec.version";

fn deployment() -> Value {
    stack().remove(3)
}

fn machine(name: &str, group: Value, created: &str, status: Value) -> Value {
    let machine =
        object("cluster.x-k8s.io/v1beta2", "Machine", name, json!({"clusterName": "edge"}));
    let metadata = json!({"labels": group, "creationTimestamp": created});
    merged(machine, json!({"metadata": metadata, "status": status}))
}

#[test]
fn an_edit_waits_under_a_hold_and_is_counted_when_that_ends() {
    let status = |up_to_date: u8, seen: u8| {
        let status =
            json!({"replicas": 12, "updatedReplicas": up_to_date, "observedGeneration": seen});
        json!({"metadata.generation": 2, "status": status})
    };
    for hold in [
        json!({"spec.paused": true}),
        json!({"spec.strategy.type": "OnDelete"}),
        json!({"metadata.annotations": {"cluster.x-k8s.io/paused": ""}}),
    ] {
        let with = |edits: Value| merged(hold.clone(), edits);
        let rows = json!([
            [{}, hold, ""],
            [hold, hold, ""],
            [hold, with(json!({VERSION: "v1.34.0"})), "Deferred edge-workers"],
            [hold, with(json!({"spec.replicas": 2})), "Wipe edge-workers 10"],
            [hold, {}, "Replace edge-workers ≤12"],
            [hold, {VERSION: "v1.34.0"}, "Replace edge-workers 12"],
            [with(status(7, 2)), status(7, 2), "Replace edge-workers 5"],
            [with(status(12, 2)), status(12, 2), ""],
            [with(status(12, 1)), status(12, 1), "Replace edge-workers ≤12"],
        ]);
        assert_rows(&deployment(), &[], rows);
    }
    let rows = json!([
        [{"spec.paused": true, "spec.strategy.type": "OnDelete"}, {"spec.paused": true}, ""],
        [{"spec.paused": "${A}"}, {"spec.paused": "${A}"}, ""],
        [{"spec.paused": "${A:=true}"}, {"spec.paused": "${A:=false}"}, "Replace edge-workers ≤12"],
    ]);
    assert_rows(&deployment(), &[], rows);
    let paused = edited(&json!({"Cluster spec.paused": true}));
    assert_eq!(plan(&paused, &stack()), "Replace edge ≤3, Replace edge-workers ≤12");
}

#[test]
fn machines_that_were_scaled_away_during_a_pause_go_when_it_ends() {
    let running = json!({"spec.replicas": 2, "status.replicas": 12});
    let paused = json!({"metadata.annotations": {"cluster.x-k8s.io/paused": ""}});
    let expected = "Replace edge-workers ≤2, Wipe edge-workers 10";
    assert_rows(&deployment(), &[], json!([[merged(running.clone(), paused), running, expected]]));
}

#[test]
fn a_stalled_rollout_goes_on_with_its_template_or_without_a_surge() {
    let template = stack().remove(5);
    assert_rows(&template, &[deployment()], json!([[null, {}, "Replace edge-workers ≤12"]]));
    let limits = "spec.strategy.rollingUpdate";
    let without_surge = json!({limits: {"maxSurge": 0, "maxUnavailable": 1}});
    let in_cloud = json!({"spec.template.spec.infrastructureRef.kind": "AWSMachineTemplate"});
    let rows = json!([
        [{}, without_surge, "Replace edge-workers ≤12"],
        [without_surge, {}, ""],
        [{}, {limits: {"maxSurge": 2}}, ""],
        [in_cloud, merged(in_cloud.clone(), without_surge.clone()), ""],
    ]);
    assert_rows(&deployment(), &[], rows);
}

#[test]
fn a_time_replaces_only_older_machines() {
    let after = |year: u16| json!({"spec.rolloutAfter": format!("{year}-01-01T00:00:00Z")});
    let days = |days: u8| json!({"spec.rolloutBefore.certificatesExpiryDays": days});
    let (cluster, plane) = (stack().remove(0), stack().remove(2));
    let rows = json!([
        [after(2026), after(2020), ""],
        [after(2020), after(2026), "Replace edge ≤3"],
        [{}, after(2030), "Replace edge ≤3"],
        [after(2030), after(2026), "Replace edge ≤3"],
        [{"metadata.creationTimestamp": "2025-01-01T00:00:00Z"}, after(2020), ""],
        [{}, days(21), "Replace edge ≤3"],
        [days(30), days(21), ""],
    ]);
    assert_rows(&plane, &[], rows);

    let member = |name, created, expiry: &str| {
        let group = json!({"cluster.x-k8s.io/control-plane-name": "edge"});
        machine(name, group, created, json!({"certificatesExpiryDate": expiry}))
    };
    let beside = [
        cluster,
        member("old", "2025-06-01T00:00:00Z", "2027-01-20T00:00:00Z"),
        member("young", "2026-06-01T00:00:00Z", "2027-06-01T00:00:00Z"),
    ];
    let rows = json!([
        [{}, after(2026), "Replace edge 1"],
        [{}, after(2020), "Deferred edge"],
        [{}, days(21), "Replace edge 1"],
        [{}, days(7), "Deferred edge"],
    ]);
    assert_rows(&plane, &beside, rows);
}

#[test]
fn a_size_that_is_not_written_is_not_one() {
    let bounds = |min: &str, max: &str| {
        let key = |end| format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{end}-size");
        json!({"spec.replicas": null, "metadata.annotations": {key("min"): min, key("max"): max}})
    };
    let (none, count) =
        (json!({"spec.replicas": null}), |text: &str| json!({"spec.replicas": text}));
    let rows = json!([
        [{}, bounds("1", "10"), "Wipe edge-workers 2"],
        [{}, bounds("1", "20"), ""],
        [{}, bounds("15", "20"), "Install edge-workers 3"],
        [{}, bounds("1", "${MAX}"), "Wipe edge-workers ≤12"],
        [none, none, ""],
        [none, {"spec.replicas": null, VERSION: "v1.34.0"}, "Replace edge-workers ?"],
        [none, null, "Wipe edge-workers ?"],
        [null, none, "Install edge-workers 1"],
        [count("${WORKERS:=12}"), count("${WORKERS:=2}"), "Wipe edge-workers ?"],
        [count("${WORKERS}"), none, "Wipe edge-workers ?"],
    ]);
    assert_rows(&deployment(), &[], rows);
}

#[test]
fn a_selector_that_loses_its_machines_makes_new_ones() {
    let selecting = |labels: Value| json!({"spec.selector.matchLabels": labels, "spec.template.metadata.labels": labels});
    let expected = "Install edge-workers 12, Release edge-workers 12";
    let rows = json!([
        [selecting(json!({"a": "1"})), selecting(json!({"a": "2"})), expected],
        [selecting(json!({"a": "1", "b": "1"})), selecting(json!({"a": "1"})), ""],
    ]);
    assert_rows(&deployment(), &[], rows);
}

#[test]
fn a_control_plane_is_compared_as_cluster_api_stores_it() {
    let config = "spec.kubeadmConfigSpec.clusterConfiguration";
    let flags = |flags: Value| json!({"apiServer": {"extraArgs": flags}});
    let converted = |first: &str, second: &str| {
        let list = json!([{"name": first, "value": "1"}, {"name": second, "value": "1"}]);
        json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", config: flags(list)})
    };
    let spec = json!({"replicas": 3});
    let plane = object("controlplane.cluster.x-k8s.io/v1beta1", "KubeadmControlPlane", "c", spec);
    let map = json!({config: flags(json!({"b": "1", "a": "1"}))});
    let rows = json!([
        [map, converted("a", "b"), ""],
        [map, converted("b", "a"), "Replace c 3"],
        [{}, {config: {"clusterName": "c", "networking": {"dnsDomain": "example.test"}}}, ""],
    ]);
    assert_rows(&plane, &[], rows);
}

#[test]
fn a_cleaning_mode_reaches_running_hosts_unless_it_is_dropped() {
    let mode = json!({"spec.template.spec.automatedCleaningMode": "disabled"});
    let rows = json!([[{}, mode, "Reconfigure edge-1-33 ≤12"], [mode, {}, "Deferred edge-1-33"]]);
    assert_rows(&stack()[5], &[deployment()], rows);
}

#[test]
fn a_host_that_is_resumed_or_joins_the_pool_is_listed() {
    let spec = json!({"online": true, "bmc": {"address": "ipmi://bmc.example.test"}});
    let host = object("metal3.io/v1alpha1", "BareMetalHost", "h", spec);
    let paused = json!({"metadata.annotations": {"baremetalhost.metal3.io/paused": ""}});
    let image = json!({"spec.image.url": "https://images.example.test/a"});
    let idle = json!({"status.provisioning.state": "available"});
    let rows = json!([
        [null, {}, "Install h 1"],
        [null, paused, ""],
        [{}, paused, ""],
        [merged(paused.clone(), image.clone()), image, "Reinstall h ≤1"],
        [merged(paused.clone(), idle.clone()), idle, ""],
    ]);
    assert_rows(&host, &[], rows);
}
