//! What follows from any admitted object can be stored.

#[path = "../../src/engine/properties/mutation.rs"]
mod mutation;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Cluster, binary, cli, documents, example, run};
use mutation::{mutate, rounds};

/// A good example of each kind that derives objects, a kind that it derives, and how many
/// mutations to try. Most are denied.
const SOURCES: [(&str, &str, &str, u64); 4] = [
    ("node-config", "NodeConfig", "BareMetalHost", 100),
    ("machine-controller", "MachineController", "Deployment", 40),
    ("azure-config", "AzureConfig", "ConfigMap", 30),
    ("azure-pools", "AzureMachinePool", "ConfigMap", 20),
];

/// Each in a namespace of its own and for a server of its own, so that none is another's rival.
fn mutations(original: &Value, schema: &Value, count: u64) -> Vec<Value> {
    let mutation = |seed: u64| {
        let (rng, [.., high, low]) = (&mut Rng::with_seed(seed), seed.to_be_bytes());
        let text = original.to_string().replace(".example.test", &format!(".n{seed}.example.test"));
        let text = text.replace("00:00:5e:00:53:", &format!("02:00:00:{high:02x}:{low:02x}:"));
        let mut object: Value = serde_json::from_str(&text).unwrap();
        object["metadata"]["namespace"] = json!(format!("n{seed}"));
        mutate(rng, &mut object, schema);
        object
    };
    (0..rounds(count)).map(mutation).collect()
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[test]
fn the_api_server_accepts_what_admitted_objects_derive() {
    let crds = documents(&cli(&["crds", "--stand-ins"]).succeeded().stdout);
    let mut derived = Vec::new();
    for (folder, kind, expected, count) in SOURCES {
        let examples = example(&format!("{folder}/good.yaml"));
        let original = examples.iter().find(|object| object["kind"] == kind).unwrap();
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == kind).unwrap();
        // A stand-in has none.
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];

        // It renders only what `check` admits.
        let input = list(&mutations(original, schema, count));
        let output = run(binary().args(["render", "--show-secrets"]), &input);
        assert!(!output.stderr.contains("cannot render"), "{}", output.stderr);
        let objects = documents(&output.stdout);
        let made = objects.iter().filter(|object| object["kind"] == expected).count();
        assert!(made >= 3, "too few mutations of a {kind} were admitted: {}", output.stderr);
        derived.extend(objects);
    }
    let ns = Cluster::shared().namespace();
    for namespace in derived.iter_mut().filter_map(|o| o.pointer_mut("/metadata/namespace")) {
        *namespace = json!(ns.name);
    }
    // Keys are made only in a cluster, and the mask that stands for them is not base64.
    let data = derived.iter_mut().filter_map(|object| object.get_mut("data")?.as_object_mut());
    for value in data.flat_map(|data| data.values_mut()).filter(|value| **value == "***") {
        *value = json!("a2V5");
    }
    derived.sort_by_cached_key(Value::to_string);
    derived.dedup();
    let created = ns.kubectl_with_input(
        &["create", "--dry-run=server", "--field-manager=nodegate", "-f-"],
        &list(&derived),
    );
    assert_eq!(created.succeeded().stdout.lines().count(), derived.len());
}
