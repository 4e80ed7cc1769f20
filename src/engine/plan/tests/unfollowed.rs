//! Changes of which nodegate cannot tell what they do, beside those that are known to do nothing.

use base64::Engine;

use super::*;
use crate::engine::mentions_machine_group;

#[test]
fn a_text_mentions_a_group_only_before_a_version() {
    for text in ["apiVersion: hive.openshift.io/v1", "\"infrastructure.cluster.x-k8s.io/{{ .v }}\""]
    {
        assert!(mentions_machine_group(text), "{text}");
    }
    for text in
        ["cluster.x-k8s.io/cluster-name: a", "addons.cluster.x-k8s.io/v1", "notmetal3.io/v1"]
    {
        assert!(!mentions_machine_group(text), "{text}");
    }
}

#[test]
fn a_listed_kind_is_in_doubt_only_for_what_may_destroy() {
    let nodes = |names: &[&str]| {
        let nodes = Vec::from_iter(names.iter().map(|name| json!({"hostName": name})));
        json!({"spec.clusters": [{"clusterName": "a", "nodes": nodes}]})
    };
    let site = object("ran.openshift.io/v1", "SiteConfig", "s", json!({"baseDomain": "a"}));
    let rows = json!([
        [null, {}, ""],
        [{}, {}, ""],
        [{}, null, "Wipe s ?"],
        [{}, {"metadata.labels.a": "b"}, ""],
        [{}, {"spec.baseDomain": "b"}, "Replace s ?"],
        [{}, {"spec.sshPublicKey": "b"}, ""],
        [nodes(&["a"]), nodes(&["b", "a"]), ""],
        [nodes(&["a", "b"]), nodes(&["a"]), "Replace s ?"],
    ]);
    assert_rows(&site, &[], rows);
    let set = object("machine.openshift.io/v1beta1", "MachineSet", "s", json!({"replicas": 2}));
    let rows = json!([
        [{}, {"spec.replicas": 1}, "Replace s ?"],
        [{}, {"spec.replicas": 3}, ""],
        [{}, {"spec.template.spec.a": 1}, ""],
    ]);
    assert_rows(&set, &[], rows);
    let hive = object("hive.openshift.io/v1", "ClusterDeployment", "c", json!({}));
    let rows = json!([
        [{}, null, "Wipe c ?"],
        [{"spec.preserveOnDelete": true}, null, ""],
        [{"kind": "ClusterImageSet"}, null, ""],
    ]);
    assert_rows(&hive, &[], rows);
    let config = object("rke-machine-config.cattle.io/v1", "VmwarevsphereConfig", "c", Value::Null);
    assert_rows(&config, &[], json!([[{"cpuCount": "2"}, {"cpuCount": "4"}, "Replace c ?"]]));
    let path =
        |path| json!({"metadata.annotations": {"apps.open-cluster-management.io/git-path": path}});
    let subscription = object("apps.open-cluster-management.io/v1", "Subscription", "s", json!({}));
    assert_rows(&subscription, &[], json!([[path("a"), path("b"), "Replace s ?"]]));
}

#[test]
fn a_larger_pool_destroys_nothing_and_a_larger_disk_may() {
    let pool = object("hypershift.openshift.io/v1beta1", "NodePool", "p", json!({}));
    let (disk, most) = ("spec.platform.aws.rootVolume.size", "spec.autoScaling.max");
    let rows = json!([
        [{disk: 120}, {disk: 240}, "Replace p ?"],
        [{most: 3}, {most: 6}, ""],
        [{most: 6}, {most: 3}, "Replace p ?"],
    ]);
    assert_rows(&pool, &[], rows);
}

#[test]
fn an_order_to_destroy_counts_when_it_is_made() {
    let order = object("hive.openshift.io/v1", "ClusterDeprovision", "o", json!({}));
    assert_rows(&order, &[], json!([[null, {}, "Wipe o ?"], [{}, {}, ""], [{}, null, ""]]));
    let version = "cluster.open-cluster-management.io/v1beta1";
    let wish = |wish| json!({"spec.desiredCuration": wish});
    let rows = json!([[null, wish("destroy"), "Wipe c ?"], [null, wish("install"), ""]]);
    assert_rows(&object(version, "ClusterCurator", "c", json!({})), &[], rows);
}

#[test]
fn the_settings_of_a_hosted_node_pool_are_in_doubt() {
    let text = |group, more| format!("apiVersion: {group}/v1\n{more}");
    let (ours, other) = ("machineconfiguration.openshift.io", "example.test");
    let rows = json!([
        [{"data.config": text(ours, "a")}, {"data.config": text(ours, "b")}, "Replace c ?"],
        [{"data.config": text(ours, "a")}, {"data.config": text(ours, "a"), "data.b": "b"}, ""],
        [{"data.config": text(other, "a")}, {"data.config": text(other, "b")}, ""],
    ]);
    assert_rows(&object("v1", "ConfigMap", "c", Value::Null), &[], rows);
}

#[test]
fn a_version_that_is_not_read_is_in_doubt() {
    for (version, kind) in [
        ("cluster.x-k8s.io/v1alpha3", "MachineDeployment"),
        ("cluster.x-k8s.io/v1", "Cluster"),
        ("metal3.io/v1beta1", "BareMetalHost"),
    ] {
        let rows = json!([
            [{}, {"spec.a": 2}, "Replace o ?"],
            [{}, {"metadata.labels.a": "b"}, ""],
            [{}, null, "Wipe o ?"],
        ]);
        assert_rows(&object(version, kind, "o", json!({"a": 1})), &[], rows);
    }
}

#[test]
fn a_providers_pool_or_managed_control_plane_is_in_doubt() {
    let (core, provider) = ("cluster.x-k8s.io/v1beta1", "infrastructure.cluster.x-k8s.io/v1beta1");
    let machines = object(provider, "AzureMachinePool", "m", json!({"template": {"vmSize": "a"}}));
    let machine = json!({"infrastructureRef": {"kind": "AzureMachinePool", "name": "m"}});
    let pool =
        object(core, "MachinePool", "p", json!({"replicas": 2, "template": {"spec": machine}}));
    let rows = json!([
        [{}, {"spec.template.vmSize": "b"}, "Replace m ?"],
        [{}, {"spec.additionalTags.a": "b"}, ""],
        [{}, null, "Wipe m ?"],
    ]);
    assert_rows(&machines, std::slice::from_ref(&pool), rows);
    assert_eq!(plan(&[pool, machines], &[]), "Wipe p 2");

    for (kind, edited) in [("AzureManagedControlPlane", "Replace p ?"), ("KamajiControlPlane", "")]
    {
        let plane = object(provider, kind, "p", json!({"version": "v1.33.4"}));
        let spec = json!({"controlPlaneRef": {"kind": kind, "name": "p"}});
        let cluster = [object(core, "Cluster", "c", spec)];
        assert_rows(&plane, &cluster, json!([[{}, {"spec.version": "v1.34.0"}, edited]]));
        assert_eq!(plan(&[plane, cluster[0].clone()], &[]), "Wipe c ?");
    }
}

#[test]
fn embedded_manifests_count_only_if_they_are_of_machines() {
    let host = |url| format!("apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nurl: {url}\n");
    let other = "---\napiVersion: v1\nkind: Service\n";
    let rows = json!([
        [{"data.a": host("a")}, {"data.a": host("b")}, "Replace c ?"],
        [{"data.a": host("a")}, {"data.a": host("a") + other, "data.b": "b"}, ""],
        [{"data.a": host("a")}, null, "Wipe c ?"],
        [{"data.a": other}, null, ""],
    ]);
    assert_rows(&object("v1", "ConfigMap", "c", Value::Null), &[], rows);
    let encoded = json!({"data.a": base64::engine::general_purpose::STANDARD.encode(host("a"))});
    assert_rows(
        &object("v1", "Secret", "s", Value::Null),
        &[],
        json!([[encoded, {}, "Replace s ?"]]),
    );

    let holding = |compliance: &str, kind: &str, replicas: u8| {
        let inner =
            object("machine.openshift.io/v1beta1", kind, "m", json!({"replicas": replicas}));
        json!({"spec.object-templates": [{"complianceType": compliance, "objectDefinition": inner}]})
    };
    let set = holding("musthave", "MachineSet", 2);
    let rows = json!([
        [set, holding("musthave", "MachineSet", 1), "Replace p ?"],
        [set, holding("musthave", "MachineSet", 3), ""],
        [set, holding("mustnothave", "MachineSet", 2), "Replace p ?"],
        [holding("musthave", "MachineHealthCheck", 2), null, ""],
    ]);
    let policy =
        object("policy.open-cluster-management.io/v1", "ConfigurationPolicy", "p", json!({}));
    assert_rows(&policy, &[], rows);
}

#[test]
fn a_claim_is_in_doubt_unless_its_composition_makes_no_machines() {
    let (crossplane, own) = ("apiextensions.crossplane.io/v1", "example.test/v1");
    let names = json!({"group": "example.test", "names": {"kind": "XSite"}, "claimNames": {"kind": "Site"}});
    let definition = object(crossplane, "CompositeResourceDefinition", "d", names);
    let composition = |kind| {
        let base = object("ec2.aws.upbound.io/v1beta1", kind, "", json!({}));
        let composite = json!({"apiVersion": own, "kind": "XSite"});
        let spec = json!({"compositeTypeRef": composite, "resources": [{"base": base}]});
        object(crossplane, "Composition", "c", spec)
    };
    let claim = object(own, "Site", "s", json!({"a": 1}));
    for (beside, expected) in [
        (vec![], ""),
        (vec![definition.clone()], "Wipe s ?"),
        (vec![definition.clone(), composition("Instance")], "Wipe s ?"),
        (vec![definition.clone(), composition("VPC")], ""),
    ] {
        assert_rows(&claim, &beside, json!([[{}, null, expected]]));
    }
    assert_rows(&claim, &[], json!([[{"spec.compositionRef.name": "c"}, null, "Wipe s ?"]]));
    for (kind, expected) in [("Instance", "Replace c ?"), ("VPC", "")] {
        assert_rows(&composition(kind), &[], json!([[{}, {"spec.mode": "Pipeline"}, expected]]));
    }
}

#[test]
fn a_changed_placeholder_in_a_field_that_wipes_is_never_nothing() {
    let host = object("metal3.io/v1alpha1", "BareMetalHost", "h", json!({"online": true}));
    let config = crate::kinds::node_config::tests::config(json!({}));
    for (object, field, expected) in [
        (&host, "spec.externallyProvisioned", "Reinstall h ≤1"),
        (&host, "spec.image", "Reinstall h ≤1"),
        (&config, "spec.reprovision", "Reinstall n1 ≤1"),
        (&stack()[3], "spec.template.spec.infrastructureRef", "Replace edge-workers ?"),
    ] {
        let rows = json!([[{field: "${A}"}, {field: "${B}"}, expected], [{field: "${A}"}, {field: "${A}"}, ""]]);
        assert_rows(object, &[], rows);
    }
    assert_rows(&config, &[], json!([[{"spec.deletionPolicy": "${POLICY}"}, null, "Wipe n1 ≤1"]]));
}
