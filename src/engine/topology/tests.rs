//! One class and its Cluster, rendered and judged with one edit at a time.

use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::testing::summary;
use crate::engine::{Change, Member, ObjectSet};
use crate::policy::{Json, RenderOptions, Rendering};
use crate::syntax::document;

pub(in crate::engine) const COMMANDS: &str = "/spec/template/spec/preKubeadmCommands/-";
const ARGUMENTS: &str = "/spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs";

/// Each edit is under an object's name and a JSON pointer, whose missing parents are added. Null
/// removes. A name alone removes that object, or adds one.
pub(in crate::engine) fn topology(edits: &[&Value]) -> Vec<Value> {
    let documents = document::parse(include_str!("tests.yaml"));
    let mut objects = Vec::from_iter(documents.into_iter().map(|it| it.ok().unwrap().value));
    for (place, value) in edits.iter().flat_map(|edits| edits.as_object().unwrap()) {
        let Some((name, pointer)) = place.split_once(' ') else {
            objects.retain(|object| object.name() != place);
            objects.extend(Some(value.clone()).filter(Value::is_object));
            continue;
        };
        let object = objects.iter_mut().find(|object| object.name() == name).unwrap();
        edit(object, &Vec::from_iter(pointer.split('/').skip(1)), value);
    }
    objects
}

fn edit(place: &mut Value, steps: &[&str], value: &Value) {
    match (steps, place) {
        ([], place) => *place = value.clone(),
        (["-"], Value::Array(items)) => items.push(value.clone()),
        ([name], Value::Object(members)) if value.is_null() => _ = members.remove(*name),
        ([index, rest @ ..], Value::Array(items)) => {
            edit(&mut items[index.parse::<usize>().unwrap()], rest, value);
        }
        ([name, rest @ ..], place) => edit(&mut place[name.replace("~1", "/")], rest, value),
    }
}

/// An edit that adds a patch of the workers' bootstrap.
pub(in crate::engine) fn patch(enabled_if: &str, operations: Value) -> Value {
    let selector = json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2",
        "kind": "KubeadmConfigTemplate",
        "matchResources": {"machineDeploymentClass": {"names": ["worker"]}},
    });
    let mut patch =
        json!({"name": "boot", "definitions": [{"selector": selector, "jsonPatches": operations}]});
    if !enabled_if.is_empty() {
        patch["enabledIf"] = json!(enabled_if);
    }
    json!({"metal /spec/patches/-": patch})
}

/// An edit that appends a command from a Go template.
pub(in crate::engine) fn command(template: &str) -> Value {
    patch("", json!([{"op": "add", "path": COMMANDS, "valueFrom": {"template": template}}]))
}

/// An edit that adds a patch which an extension makes.
pub(in crate::engine) fn external() -> Value {
    json!({"metal /spec/patches/-": {"name": "x", "external": {"generatePatchesExtension": "x"}}})
}

pub(in crate::engine) fn variable(name: &str, value: &str) -> Value {
    json!({"edge /spec/topology/variables/-": {"name": name, "value": value}})
}

fn with_set<T>(edits: &[&Value], look: impl Fn(&ObjectSet<'_, &str>) -> T) -> T {
    let members = topology(edits).iter().map(|object| Member::new("", object)).collect();
    look(&ObjectSet::new(members, Vec::new(), true, &Config::default(), Default::default()))
}

/// Each finding as `NAME deny|warn RULE FIELD`.
fn findings(edits: &[&Value]) -> Vec<String> {
    with_set(edits, |set| {
        let of_member = |member: &Member<&str>| {
            let new = member.object.unpack();
            let verdict = set.judge(member, Change { new: &new, old: None }).unwrap_or_default();
            Vec::from_iter(summary(&verdict).iter().map(|it| format!("{} {it}", new.name())))
        };
        set.members.iter().flat_map(of_member).collect()
    })
}

fn rendering(edits: &[&Value], options: &RenderOptions) -> Rendering {
    with_set(edits, |set| {
        let cluster = set.members.iter().find(|it| it.identity.kind() == "Cluster").unwrap();
        cluster.validator.unwrap().render(&cluster.object.unpack(), set.context(), options).unwrap()
    })
}

const WITH_SECRETS: RenderOptions = RenderOptions { show_secrets: true, kubernetes_version: None };

fn rendered(edits: &[&Value], name: &str) -> Value {
    rendering(edits, &WITH_SECRETS).objects.into_iter().find(|it| it.name() == name).unwrap()
}

#[test]
fn a_topology_is_rendered_to_all_its_objects() {
    let Rendering { objects, sections } = rendering(&[], &WITH_SECRETS);
    let kinds = Vec::from_iter(objects.iter().map(|object| object.text("kind")));
    let pool = ["MachineDeployment", "KubeadmConfigTemplate", "Metal3MachineTemplate"];
    assert_eq!(
        kinds,
        [["Metal3Cluster", "KubeadmControlPlane", "Metal3MachineTemplate"], pool, pool].concat()
    );
    assert!(sections.is_empty() && objects.iter().all(|object| object.namespace() == "lab"));
    let control_plane = rendered(&[], "edge-plane");
    assert_eq!(
        control_plane.text("spec.machineTemplate.spec.infrastructureRef.name"),
        "edge-nodes"
    );
    assert_eq!(
        (control_plane.at("spec.replicas"), control_plane.text("spec.version")),
        (&json!(3), "v1.33.4")
    );
}

#[test]
fn an_override_wins_over_the_topology_and_that_over_a_nested_default() {
    let url = |edits: &Value, name| {
        rendered(&[edits], name).text("spec.template.spec.image.url").to_owned()
    };
    assert!(
        url(&json!({"edge /spec/topology/variables": null}), "edge-a-nodes").ends_with("b.qcow2")
    );
    assert!(url(&json!({}), "edge-nodes").ends_with("a.qcow2"));
    let edits = json!({
        "edge /spec/topology/variables/0/value/url": "all",
        "edge /spec/topology/workers/machineDeployments/1/variables/overrides": [{"name": "image", "value": {"url": "own"}}],
    });
    assert_eq!([url(&edits, "edge-a-nodes"), url(&edits, "edge-b-nodes")], ["all", "own"]);
}

#[test]
fn templates_read_builtins_and_conditions_decide() {
    let commands = |edits: &[&Value]| {
        rendered(edits, "edge-a-setup").at("spec.template.spec.preKubeadmCommands").clone()
    };
    let builtins =
        command("{{ .builtin.cluster.name | upper }} {{ .builtin.machineDeployment.replicas }}");
    assert_eq!(commands(&[&builtins]), json!(["swapoff -a", "EDGE 5"]));
    let first =
        json!([{"op": "add", "path": "/spec/template/spec/preKubeadmCommands/0", "value": "sync"}]);
    let optional = patch("{{ if .extra }}true{{ end }}", first);
    assert_eq!(commands(&[&optional]), json!(["swapoff -a"]));
    assert_eq!(commands(&[&optional, &variable("extra", "x")]), json!(["sync", "swapoff -a"]));
}

#[test]
fn a_patch_changes_neither_what_cluster_api_sets_nor_what_lies_outside_the_machine() {
    let operations = "metal /spec/patches/0/definitions/0/jsonPatches/-";
    let outside = json!({operations: {"op": "add", "path": "/spec/nodeReuse", "value": true}});
    assert!(rendered(&[&outside], "edge-a-nodes").at("spec.nodeReuse").is_null());
    let selector = json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlaneTemplate", "matchResources": {"controlPlane": true}});
    let version = json!([{"op": "add", "path": "/spec/template/spec/version", "value": "v1.20.0"}]);
    let preserved = json!({"metal /spec/patches/0/definitions/-": {"selector": selector, "jsonPatches": version}});
    assert_eq!(rendered(&[&preserved], "edge-plane").text("spec.version"), "v1.33.4");
}

#[test]
fn what_is_not_rendered_is_named() {
    let gaps = |edits: &[&Value]| rendering(edits, &WITH_SECRETS).sections.remove(0).text;
    assert!(gaps(&[&json!({"metal": null})]).contains("ClusterClass metal is not in view"));
    assert!(gaps(&[&json!({"boot": null})]).contains("boot of pool a is not in view"));
    assert!(gaps(&[&external()]).contains("an extension makes it"));
    assert!(gaps(&[&command("{{ .builtin.machineDeployment.name }}")]).contains("made up"));
    assert!(gaps(&[&command("{{ .extra }}"), &variable("extra", "${X}")]).contains("placeholder"));
}

#[test]
fn secrets_are_masked_unless_they_are_asked_for() {
    let label = json!([{"op": "add", "path": "/spec/template/spec/joinConfiguration/nodeRegistration/name", "valueFrom": {"variable": "joinToken"}}]);
    let edits = [&patch("", label), &variable("joinToken", "hunter2")];
    let text = |options| json!(rendering(&edits, options).objects).to_string();
    let masked = text(&RenderOptions { show_secrets: false, kubernetes_version: None });
    assert!(text(&WITH_SECRETS).contains("hunter2"));
    assert!(
        !masked.contains("hunter2") && !masked.contains("swapoff") && masked.contains("b.qcow2")
    );
}

#[test]
fn a_fault_in_a_rendered_object_is_reported_once_where_it_is_written() {
    let none: [&str; 0] = [];
    assert_eq!(findings(&[]), none);
    let flag = |index: &str, value: Value| {
        let operation = json!({"op": "add", "path": format!("{ARGUMENTS}/{index}")});
        patch("", json!([crate::engine::testing::merged(operation, value)]))
    };
    let removed = json!({"name": "network-plugin", "value": "cni"});
    assert_eq!(
        findings(&[&flag("-", json!({"value": removed}))]),
        ["metal deny kubernetes-flag spec.patches[1].definitions[0].jsonPatches[0]"]
    );
    let from_variable =
        flag("-", json!({"valueFrom": {"template": "{name: {{ .extra }}, value: cni}"}}));
    assert_eq!(
        findings(&[&from_variable, &variable("extra", "network-plugin")]),
        ["edge deny kubernetes-flag spec.topology.variables[1].value"]
    );
    assert_eq!(findings(&[&from_variable, &variable("extra", "${FLAG}")]), none);

    // The patch shifts the item. An extension may mend it, so beside one it is only a warning.
    let harmless = flag("0", json!({"value": {"name": "max-pods", "value": "110"}}));
    let in_template = json!({format!("boot {ARGUMENTS}/-"): removed});
    let severities = |edits: &[&Value]| {
        Vec::from_iter(
            findings(edits).iter().map(|it| it.split(" spec").next().unwrap().to_owned()),
        )
    };
    assert_eq!(severities(&[&harmless, &in_template]), ["boot deny kubernetes-flag"]);
    assert_eq!(severities(&[&external(), &in_template]), ["boot warn kubernetes-flag"]);
}

#[test]
fn nothing_is_found_in_an_object_that_an_extension_may_patch() {
    let bad_url = json!({"edge /spec/topology/variables/0/value/url": "not a url"});
    assert!(findings(&[&bad_url])[0].starts_with("edge deny"));
    assert_eq!(findings(&[&bad_url, &external()]), [""; 0]);
}

#[test]
fn a_patch_that_fails_for_a_cluster_is_a_finding() {
    let unset =
        patch("", json!([{"op": "add", "path": COMMANDS, "valueFrom": {"variable": "extra"}}]));
    assert_eq!(findings(&[&unset]), ["edge deny topology-patch spec.topology.variables"]);
    assert_eq!(findings(&[&unset, &variable("extra", "sync")]), [""; 0]);
    assert_eq!(
        findings(&[&command("{{ upper .extra }}")]),
        ["edge deny topology-patch spec.topology.variables"]
    );

    let no_list = json!([{"op": "add", "path": "/spec/template/spec/postKubeadmCommands/-", "value": "sync"}]);
    let optional = patch("{{ if .extra }}true{{ end }}", no_list);
    let at = "class-patch-fails spec.patches[1].definitions[0].jsonPatches[0].path";
    assert_eq!(findings(&[&optional]), [format!("metal warn {at}")]);
    assert_eq!(findings(&[&optional, &variable("extra", "x")]), [format!("metal deny {at}")]);
}
