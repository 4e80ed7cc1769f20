//! A fault is denied only where every supported release refuses it or fails on it.

use serde_json::{Value, json};

use super::objects::*;
use super::{among, edited, findings};
use crate::engine::testing::{Case, merged};

#[test]
fn what_only_newer_releases_refuse_is_denied_only_in_v1beta2() {
    for (version, verb) in [(OLDER, "warn"), (NEWER, "deny")] {
        machine(version, json!({"clusterName": "core"}))
            .finds(&[&format!("{verb} cluster-api-cluster-name spec.template.spec.clusterName")]);

        let removed = cluster(version, json!({"controlPlaneRef": null}));
        Case::update(cluster(version, json!({})), removed)
            .finds(&[&format!("{verb} cluster-part-removed spec.controlPlaneRef")]);

        machine(version, json!({"bootstrap": {"configRef": {}}})).in_this_version_only().finds(&[
            &format!("{verb} cluster-api-reference spec.template.spec.bootstrap.configRef"),
        ]);

        let metadata = json!({"annotations": {MIN: "1", MAX: "3"}});
        let pools = json!([{"class": "worker", "name": "a", "replicas": 2, "metadata": metadata}]);
        let both = json!({"workers": {"machineDeployments": pools, "machinePools": pools}});
        in_file(topology_of(version, both)).finds(&[
            &format!("{verb} topology spec.topology.workers.machineDeployments[0].replicas"),
            "warn topology spec.topology.workers.machinePools[0].replicas",
        ]);
    }
    machine(OLDER, json!({"clusterName": null}))
        .finds(&["deny cluster-api-cluster-name spec.template.spec.clusterName"]);
}

#[test]
fn rollout_bounds_are_denied_where_cluster_api_refuses_them() {
    let surge = |value: Value| json!({"strategy": {"rollingUpdate": {"maxSurge": value}}});
    let field = "strategy.rollingUpdate.maxSurge";
    for (value, verb) in [(json!(0), "warn"), (json!(-1), "warn"), (json!("1"), "deny")] {
        deployment(OLDER, surge(value))
            .finds(&[&format!("{verb} cluster-api-rollout spec.{field}")]);
    }
    deployment(NEWER, json!({"rollout": surge(json!(0))}))
        .finds(&[&format!("deny cluster-api-rollout spec.rollout.{field}")]);
    deployment(NEWER, surge(json!(0))).finds(&["warn field-misplaced spec.strategy"]);
    in_file(class(workers(surge(json!("1")))))
        .finds(&[&format!("warn cluster-api-rollout spec.workers.machineDeployments[0].{field}")]);
}

#[test]
fn a_reference_is_denied_only_if_no_release_can_follow_it() {
    let to =
        |group, kind| machine(NEWER, json!({"infrastructureRef": reference(NEWER, group, kind)}));
    let at = "cluster-api-reference spec.template.spec.infrastructureRef";
    to("vmware.infrastructure.cluster.x-k8s.io", "VSphereMachineTemplate").is_clean();
    to("cluster.x-k8s.io", "VSphereMachineTemplate").finds(&[&format!("deny {at}.apiGroup")]);
    to(INFRASTRUCTURE, "Metal3Machine").finds(&[&format!("deny {at}.kind")]);
    to(INFRASTRUCTURE, "DockerMachine").finds(&[&format!("warn {at}.kind")]);
    to(BOOTSTRAP, "KubeadmConfigTemplate").finds(&[&format!("deny {at}.kind")]);
    machine(OLDER, json!({"infrastructureRef": {"namespace": "shared"}}))
        .finds(&[&format!("warn {at}.namespace")]);
    in_file(cluster(NEWER, json!({"controlPlaneRef": {"kind": "ProxmoxControlPlane"}}))).is_clean();
}

#[test]
fn a_version_is_denied_only_if_every_release_refuses_it() {
    for (version, verb) in [("v1.33.4-build_7", "warn"), ("v1.33", "deny"), ("v1.033.4", "deny")] {
        machine(OLDER, json!({"version": version}))
            .finds(&[&format!("{verb} kubernetes-version spec.template.spec.version")]);
    }
    for (version, verb) in [("v1.35.0-rc.0", "warn"), ("v1.35.0", "deny")] {
        let at = |version| topology_of(OLDER, json!({"version": version}));
        (Case::update(at("v1.33.4"), at(version)).in_file().with(class(json!({}))))
            .finds(&[&format!("{verb} kubernetes-version-step spec.topology.version")]);
    }
    let offering = class(json!({"kubernetesVersions": ["v1.33.4"]}));
    topology(json!({"version": "1.33.4"})).with(offering.clone()).is_clean();
    (topology(json!({"version": "1.33.5"})).with(offering))
        .finds(&["deny topology spec.topology.version"]);
}

#[test]
fn a_selector_is_read_as_cluster_api_stores_it() {
    let expression = |value| json!({"key": "cluster.x-k8s.io/cluster-name", "operator": "In", "values": [value]});
    let naming = |value| json!({"selector": {"matchExpressions": [expression(value)]}});
    deployment(OLDER, naming("edge")).is_clean();
    deployment(OLDER, naming("core"))
        .finds(&["deny cluster-api-selector spec.selector.matchLabels"]);

    let exists = json!([{"key": "pool", "operator": "Exists", "values": null}]);
    let spec = |expressions| json!({"clusterName": "edge", "selector": {"matchLabels": null, "matchExpressions": expressions}});
    in_file(core(OLDER, "MachineHealthCheck", spec(exists))).is_clean();
    in_file(core(OLDER, "MachineHealthCheck", spec(json!([]))))
        .finds(&["deny health-check-selector spec.selector"]);
}

#[test]
fn a_health_check_is_denied_if_it_is_refused_or_soon_replaces_healthy_machines() {
    let condition = |kind, status, timeout| json!({"unhealthyConditions": [{"type": kind, "status": status, "timeout": timeout}]});
    for (settings, verb) in [
        (condition("Ready", "True", "5m"), "deny"),
        (condition("DiskPressure", "False", "5m"), "deny"),
        (condition("Ready", "True", "720h"), "warn"),
        (condition("NetworkUnavailable", "False", "5m"), "warn"),
    ] {
        health_check(settings)
            .finds(&[&format!("{verb} health-check-condition spec.unhealthyConditions[0].status")]);
    }
    for (limit, verb) in [(json!(-1), "warn"), (json!("1"), "deny")] {
        health_check(json!({"maxUnhealthy": limit}))
            .finds(&[&format!("{verb} health-check spec.maxUnhealthy")]);
    }

    let harmful = merged(condition("Ready", "True", "5m"), json!({"unhealthyRange": "[3-1]"}));
    let finds = |case: Case, verb: &str, at: &str| {
        let start = format!("{at}.controlPlane.machineHealthCheck");
        case.finds(&[
            &format!("{verb} health-check-condition {start}.unhealthyConditions[0].status"),
            &format!("{verb} health-check {start}.unhealthyRange"),
        ]);
    };
    let holding = |check: Value| json!({"controlPlane": {"machineHealthCheck": check}});
    finds(topology(holding(harmful.clone())), "deny", "spec.topology");
    finds(
        topology(holding(merged(harmful.clone(), json!({"enable": false})))),
        "warn",
        "spec.topology",
    );
    finds(in_file(class(holding(harmful))), "warn", "spec");
}

#[test]
fn a_range_is_denied_only_if_kubeadm_is_sure_to_read_it() {
    let (pods, at) =
        ("Cluster spec.clusterNetwork.pods.cidrBlocks", "spec.clusterNetwork.pods.cidrBlocks");
    let two = json!(["10.244.0.0/16", "10.245.0.0/16"]);
    assert_eq!(findings(&json!({pods: two})), [format!("deny cluster-range {at}")]);
    let objects = edited(&json!({pods: two}));
    let before = merged(objects[0].clone(), json!({"spec": {"clusterNetwork": null}}));
    among(&objects, Case::update(before, objects[0].clone()).in_file())
        .finds(&[&format!("warn cluster-range {at}")]);

    let small = json!({"clusterNetwork": {"services": {"cidrBlocks": ["10.96.0.0/29"]}}});
    for (version, verb) in [(OLDER, "warn"), (NEWER, "deny")] {
        in_file(cluster(version, small.clone()))
            .finds(&[&format!("{verb} cluster-range spec.clusterNetwork.services.cidrBlocks[0]")]);
    }

    let flags = "KubeadmControlPlane spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs";
    for (flag, verb) in [("node-cidr-mask-size", "warn"), ("node-cidr-mask-size-ipv4", "deny")] {
        let found = findings(&json!({pods: ["10.128.0.0/9"], flags: {flag: "26"}}));
        assert_eq!(found, [format!("{verb} cluster-range {at}[0]")]);
    }
}

#[test]
fn a_pool_of_a_topology_may_inherit_one_of_the_autoscalers_bounds() {
    let pool = |min| {
        let pool = json!({"class": "worker", "name": "a", "metadata": {"annotations": {MIN: min}}});
        topology(json!({"workers": {"machineDeployments": [pool]}}))
    };
    let at =
        "deny autoscaler-bounds spec.topology.workers.machineDeployments[0].metadata.annotations";
    pool("2").is_clean();
    let bounded = workers(json!({"template": {"metadata": {"annotations": {MAX: "5"}}}}));
    pool("2").with(class(bounded)).is_clean();
    pool("2").with(class(workers(json!({})))).finds(&[&format!("{at}[{MAX}]")]);
    pool("two").finds(&[&format!("{at}[{MIN}]")]);
}

#[test]
fn an_even_control_plane_is_admitted_if_a_patch_may_move_etcd_out() {
    let with = |patch: Value| {
        topology(json!({"controlPlane": {"replicas": 2}}))
            .with(class(json!({"patches": [patch]})))
            .with(control_plane_template())
    };
    let adding = |field: &str| {
        let path = format!("/spec/template/spec/kubeadmConfigSpec/{field}");
        patch_of(json!([{"op": "add", "path": path, "valueFrom": {"variable": "x"}}]))
    };
    with(adding("clusterConfiguration")).is_clean();
    with(json!({"name": "a", "external": {"generateExtension": "b"}})).is_clean();
    with(adding("files")).finds(&["deny control-plane-size spec.topology.controlPlane.replicas"]);
}

#[test]
fn a_variables_value_is_judged_as_json_schema_does() {
    let given = |schema: Value, value: Value| {
        topology(json!({"variables": [{"name": "x", "value": value}]}))
            .with(class(variable(schema)))
    };
    let denied = ["deny topology-variable spec.topology.variables[0].value"];
    given(json!({"type": "integer", "enum": [3]}), json!(3.0)).is_clean();
    given(json!({"type": "integer", "enum": [3]}), json!(4)).finds(&denied);
    given(json!({"type": "integer"}), json!(3.5)).finds(&denied);

    let item = json!({"type": "object", "properties": {"a": {"type": "integer", "default": 1}}});
    given(merged(item.clone(), json!({"enum": [{"a": 1}]})), json!({})).is_clean();
    let list = |keeps| json!({"type": "array", "items": item, "x-kubernetes-preserve-unknown-fields": keeps});
    given(list(true), json!([{"b": 1}])).is_clean();
    given(list(false), json!([{"b": 1}])).finds(&[&format!("{}[0].b", denied[0])]);

    topology(json!({"variables": [{"name": "x", "value": 1, "definitionFrom": "extension"}]}))
        .with(class(variable(json!({"type": "string"}))))
        .in_this_version_only()
        .is_clean();
}

#[test]
fn a_patch_is_denied_only_if_it_is_refused_or_sure_to_fail() {
    let with = |patch: Value| {
        let spec = merged(variable(json!({"type": "number"})), json!({"patches": [patch]}));
        in_file(class(spec)).with(control_plane_template())
    };
    let path = |field: &str| format!("/spec/template/spec/kubeadmConfigSpec/{field}");
    let add = |field: &str, value: Value| json!({"op": "add", "path": path(field), "value": value});
    let from = |verb, name| json!({"op": verb, "path": path("verbosity"), "value": null, "valueFrom": {"variable": name}});
    let at = "spec.patches[0].definitions[0].jsonPatches[0]";

    with(patch_of(json!([from("add", "x")]))).is_clean();
    with(patch_of(json!([from("remove", "y")]))).is_clean();
    with(patch_of(json!([from("add", "y")])))
        .finds(&[&format!("deny class-patch {at}.valueFrom.variable")]);

    let external = json!({"external": {"generateExtension": "b"}});
    with(merged(json!({"name": "a", "definitions": []}), external.clone())).is_clean();
    with(merged(patch_of(json!([])), external)).finds(&["deny class-patch spec.patches[0]"]);

    let ill_typed = add("verbosity", json!("5"));
    with(patch_of(json!([ill_typed]))).finds(&[&format!("deny class-patch-fails {at}.value")]);
    with(patch_of(json!([ill_typed, add("verbosity", json!(5))])))
        .finds(&[&format!("warn class-patch-fails {at}.value")]);
    with(merged(patch_of(json!([ill_typed])), json!({"enabledIf": "false"})))
        .finds(&[&format!("warn class-patch-fails {at}.value")]);

    with(patch_of(json!([add("preKubeadmCommands/-", json!("sync"))])))
        .finds(&[&format!("deny class-patch-fails {at}.path")]);
    with(patch_of(json!([add(
        "clusterConfiguration/networking/dnsDomain",
        json!("example.test")
    )])))
    .finds(&[&format!("warn class-patch-fails {at}.path")]);
}

#[test]
fn an_in_cluster_pool_is_denied_only_for_what_its_version_has() {
    let pool = |version: &str, patch: Value| {
        let spec = merged(json!({"addresses": ["2001:db8::10-2001:db8::20"], "prefix": 64}), patch);
        in_file(object(&format!("ipam.cluster.x-k8s.io/{version}"), "InClusterIPPool", spec))
    };
    pool("v1alpha1", json!({"prefix": null})).finds(&["warn pool spec.prefix"]);
    pool("v1alpha2", json!({"prefix": null})).finds(&["deny pool spec.prefix"]);
    let excluded = json!({"excludedAddresses": ["none"]});
    pool("v1alpha1", excluded.clone()).finds(&["warn field-misplaced spec.excludedAddresses"]);
    pool("v1alpha2", excluded).finds(&["deny pool spec.excludedAddresses[0]"]);
    pool("v1alpha2", json!({"gateway": "fe80::1%eth0"})).is_clean();
    pool("v1alpha2", json!({"gateway": "192.0.2.1"})).finds(&["deny pool spec.gateway"]);
}
