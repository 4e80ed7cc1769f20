//! Topologies whose class and templates are all in view, so that their counts are exact.

use serde_json::{Value, json};

use super::plan;
use crate::config::Config;
use crate::engine::topology::tests::{COMMANDS, command, external, patch, topology, variable};
use crate::engine::{Member, ObjectSet};

const POOLS: &str = "Replace edge 2, Replace edge 5";
const PERHAPS_POOLS: &str = "Replace edge ≤2, Replace edge ≤5";
const PERHAPS_ALL: &str = "Replace edge ≤2, Replace edge ≤3, Replace edge ≤5";
const FIRST: &str = "edge /spec/topology/workers/machineDeployments/0";
const WORKER: &str = "metal /spec/workers/machineDeployments/0";
const URL: &str = "edge /spec/topology/variables/0/value/url";

/// The plan for `edit`, in a topology that has the edits of `base` on both sides.
fn planned(base: &[&Value], edit: &Value) -> String {
    plan(&topology(base), &topology(&[base, &[edit]].concat()))
}

fn in_first(pointer: &str, value: Value) -> Value {
    json!({format!("{FIRST}/{pointer}"): value})
}

/// The causes of the first effect that wipes, each as `NAME FIELD`, or as a field of the Cluster.
fn causes(base: &[&Value], edit: &Value) -> Vec<String> {
    let members = |objects: Vec<Value>| objects.iter().map(|it| Member::new("", it)).collect();
    let (old, new) = (members(topology(base)), members(topology(&[base, &[edit]].concat())));
    let config = Config::default();
    let set = ObjectSet::new(new, old, true, &config, Default::default());
    let effect = set.plan().into_iter().map(|it| it.effect).find(|it| it.action.wipes()).unwrap();
    let text = |cause: crate::policy::Trigger| match cause.object {
        Some((_, name)) => format!("{name} {}", cause.field),
        None => cause.field.to_string(),
    };
    effect.causes.into_iter().map(text).collect()
}

#[test]
fn only_what_changes_a_rendered_template_replaces_machines() {
    for (edit, expected) in [
        (json!({URL: "https://images.example.test/c.qcow2"}), POOLS),
        (json!({URL: "https://images.example.test/b.qcow2"}), ""),
        (json!({URL: "${URL}"}), PERHAPS_POOLS),
        (json!({"edge /spec/topology/variables/0/value/note": "unread"}), ""),
        (
            in_first("variables/overrides", json!([{"name": "image", "value": {"url": "x"}}])),
            "Replace edge 5",
        ),
        (json!({"nodes /spec/template/spec/image/url": "overwritten"}), ""),
        (json!({"nodes /spec/nodeReuse": true}), POOLS),
        (json!({"nodes /spec/nodeReuse": false}), ""),
        (json!({"nodes /metadata/labels/a": "b"}), ""),
        (json!({"boot /spec/template/metadata/labels/a": "b"}), POOLS),
        (json!({"boot /spec/template/spec/format": "cloud-config"}), ""),
        (json!({"boot /spec/template/spec/files": []}), PERHAPS_POOLS),
        (json!({"site /spec/template/spec/controlPlaneEndpoint/port": 443}), ""),
        (
            json!({"plane /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands/-": "sync"}),
            "Replace edge 3",
        ),
        (json!({"plane /spec/template/spec/remediation/maxRetry": 3}), ""),
        (json!({format!("{WORKER}/failureDomain"): "rack-1"}), POOLS),
        (
            json!({"metal /spec/variables/0/schema/openAPIV3Schema/properties/url/default": "x"}),
            PERHAPS_POOLS,
        ),
        (json!({"metal /spec/patches": null}), POOLS),
        (in_first("replicas", json!(6)), "Install edge 1"),
    ] {
        assert_eq!(planned(&[], &edit), expected, "{edit}");
    }
}

#[test]
fn a_builtin_replaces_machines_if_a_patch_reads_it() {
    let scaled = in_first("replicas", json!(6));
    let replicas = command("echo {{ .builtin.machineDeployment.replicas }}");
    assert_eq!(planned(&[&replicas], &scaled), "Install edge 1, Replace edge 5");
    let label = command("echo {{ .builtin.cluster.metadata.labels.site }}");
    assert_eq!(planned(&[&label], &json!({"edge /metadata/labels/site": "a"})), POOLS);
    assert_eq!(planned(&[&label], &json!({"edge /metadata/labels/other": "a"})), "");
    let pods = json!({"edge /spec/clusterNetwork/pods/cidrBlocks": ["10.244.0.0/16"]});
    assert_eq!(planned(&[&command("echo {{ toJson .builtin.cluster.network }}")], &pods), POOLS);
    assert_eq!(planned(&[], &pods), "");
}

#[test]
fn what_cannot_be_rendered_counts_at_most_and_only_if_its_inputs_change() {
    let (extra, scaled) = (variable("extra", "x"), in_first("replicas", json!(6)));
    let unsupported = command("{{ derivePassword 1 \"long\" .extra \"a\" \"b\" }}");
    let set = json!({"edge /spec/topology/variables/1/value": "y"});
    assert_eq!(planned(&[&unsupported, &extra], &set), PERHAPS_POOLS);
    assert_eq!(planned(&[&unsupported, &extra], &scaled), "Install edge 1");
    let named = command("echo {{ .builtin.machineDeployment.name }} {{ .extra }}");
    assert_eq!(planned(&[&named, &extra], &set), PERHAPS_POOLS);

    let consent = json!({"edge /metadata/annotations/nodegate.io~1allow-wipe": "1"});
    for unknown in [external(), json!({"metal": null})] {
        assert_eq!(planned(&[&unknown], &extra), PERHAPS_ALL);
        assert_eq!(planned(&[&unknown], &scaled), "Install edge 1, Replace edge ≤5");
        assert_eq!(planned(&[&unknown], &consent), "");
    }
    assert_eq!(planned(&[&json!({"nodes": null})], &json!({URL: "x"})), PERHAPS_POOLS);
}

#[test]
fn a_class_that_can_be_applied_again_lets_earlier_edits_through() {
    assert_eq!(plan(&topology(&[&json!({"site": null})]), &topology(&[])), PERHAPS_ALL);
    let unset =
        patch("", json!([{"op": "add", "path": COMMANDS, "valueFrom": {"variable": "extra"}}]));
    assert_eq!(planned(&[&unset], &variable("extra", "sync")), PERHAPS_ALL);
}

#[test]
fn a_rebase_replaces_only_what_the_other_class_builds_otherwise() {
    let mut other = topology(&[]).into_iter().find(|it| it["kind"] == "ClusterClass").unwrap();
    other["metadata"]["name"] = json!("other");
    let (other, rebase) =
        (json!({"other": other}), json!({"edge /spec/topology/classRef/name": "other"}));
    assert_eq!(planned(&[&other], &rebase), "");
    let unpatched = json!({"other /spec/patches": null});
    assert_eq!(planned(&[&other, &unpatched], &rebase), POOLS);
    assert_eq!(causes(&[&other, &unpatched], &rebase), ["spec.topology.classRef.name"]);
}

#[test]
fn a_cause_is_what_a_person_has_edited() {
    let domain = json!({format!("{WORKER}/failureDomain"): "rack-1"});
    let replicas = command("echo {{ .builtin.machineDeployment.replicas }}");
    for (base, edit, expected) in [
        (&json!({}), json!({URL: "x"}), "spec.topology.variables[0].value"),
        (&json!({}), json!({"nodes /spec/nodeReuse": true}), "nodes spec.nodeReuse"),
        (&json!({}), command("sync"), "metal spec.patches[1].definitions[0].jsonPatches[0]"),
        (&json!({}), domain, "metal spec.workers.machineDeployments[0].failureDomain"),
        (
            &replicas,
            in_first("replicas", json!(6)),
            "spec.topology.workers.machineDeployments[0].replicas",
        ),
    ] {
        assert_eq!(causes(&[base], &edit), [expected]);
    }
}

#[test]
fn a_deferred_upgrade_counts_when_it_is_let_go() {
    let annotated = |name: &str| {
        in_first(&format!("metadata/annotations/topology.cluster.x-k8s.io~1{name}"), json!(""))
    };
    let (defer, hold) = (annotated("defer-upgrade"), annotated("hold-upgrade-sequence"));
    let (upgrade, lift) =
        (json!({"edge /spec/topology/version": "v1.34.0"}), in_first("metadata", Value::Null));
    assert_eq!(planned(&[], &defer), "");
    assert_eq!(planned(&[&defer], &upgrade), "Deferred edge, Replace edge 2, Replace edge 3");
    assert_eq!(planned(&[&hold], &upgrade), "Deferred edge, Deferred edge, Replace edge 3");
    assert_eq!(planned(&[&defer], &json!({URL: "x"})), "Replace edge 2, Replace edge ≤5");
    assert_eq!(planned(&[&defer], &lift), "Replace edge ≤5");
    assert_eq!(planned(&[&hold], &lift), PERHAPS_POOLS);

    let made = |kind: &str, spec: Value| {
        let labels = json!({"topology.cluster.x-k8s.io/owned": "", "topology.cluster.x-k8s.io/deployment-name": "a"});
        let metadata = json!({"name": "made", "namespace": "lab", "labels": labels});
        json!({"made": {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "metadata": metadata, "spec": spec, "status": {"replicas": 5}}})
    };
    for (version, of_deployment, of_machine) in
        [("v1.32.0", "Replace edge 5", "Replace edge 1"), ("v1.33.4", "", "")]
    {
        let deployment = json!({"clusterName": "edge", "template": {"spec": {"version": version}}});
        assert_eq!(
            planned(&[&defer, &made("MachineDeployment", deployment)], &lift),
            of_deployment
        );
        let machine = made("Machine", json!({"clusterName": "edge", "version": version}));
        assert_eq!(planned(&[&defer, &machine], &lift), of_machine);
    }
}

#[test]
fn a_pause_and_on_delete_hold_edits_back_until_they_end() {
    let edit = json!({URL: "x"});
    assert_eq!(
        planned(&[&json!({"edge /spec/paused": true})], &edit),
        "Deferred edge, Deferred edge"
    );
    assert_eq!(
        planned(&[&json!({"edge /spec/paused": true})], &json!({"edge /spec/paused": null})),
        PERHAPS_ALL
    );

    let on_delete = json!({format!("{WORKER}/rollout/strategy/type"): "OnDelete"});
    let ended = json!({format!("{WORKER}/rollout"): null});
    assert_eq!(planned(&[&on_delete], &edit), "Deferred edge, Deferred edge");
    assert_eq!(planned(&[&on_delete], &ended), PERHAPS_POOLS);
    assert_eq!(
        causes(&[&on_delete], &ended),
        ["metal spec.workers.machineDeployments[0].rollout.strategy.type"]
    );
    let own = in_first("rollout/strategy/type", json!("RollingUpdate"));
    assert_eq!(planned(&[&on_delete, &own], &edit), "Deferred edge, Replace edge 5");
}

#[test]
fn an_autoscaled_pool_counts_with_the_maximum_that_it_inherits() {
    let bound = "metadata/annotations/cluster.x-k8s.io~1cluster-api-autoscaler-node-group";
    let autoscaled = json!({
        format!("{WORKER}/{bound}-min-size"): "1",
        format!("{WORKER}/{bound}-max-size"): "9",
        "edge /spec/topology/workers/machineDeployments": [{"class": "worker", "name": "a"}],
    });
    assert_eq!(planned(&[&autoscaled], &json!({URL: "x"})), "Replace edge ≤9");
}

#[test]
fn a_class_without_clusters_in_view_is_no_all_clear() {
    let schema = "metal /spec/variables/0/schema/openAPIV3Schema";
    for (edit, expected) in [
        (json!({"nodes /spec/nodeReuse": true}), "Replace metal ?"),
        (json!({"nodes /spec/nodeReuse": false}), ""),
        (json!({format!("{schema}/properties/url/default"): "x"}), "Replace metal ?"),
        (json!({format!("{schema}/description"): "x"}), ""),
        (command("sync"), "Replace metal ?"),
    ] {
        assert_eq!(planned(&[&json!({"edge": null})], &edit), expected, "{edit}");
    }
}
