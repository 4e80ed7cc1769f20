//! The writes that the controller has made for one NodeConfig, for a plain client to repeat.

use serde_json::{Value, json};

use crate::fleet::{CONFIGS, Call, HOSTS, Store};

const FIRST: &str = "node-0";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const EVENTS: &str = "/apis/events.k8s.io/v1/namespaces/default/events";

/// Made from what is stored. The caller checks that they are as many as the controller's.
pub(crate) fn calls_for_first(store: &Store) -> Vec<Call> {
    let as_written = |mut object: Value| {
        for added in ["uid", "resourceVersion", "managedFields", "creationTimestamp", "generation"]
        {
            object["metadata"].as_object_mut().unwrap().remove(added);
        }
        object
    };
    let apply = |path: String| {
        let object = as_written(store.get(&path).unwrap());
        ("APPLY", path + "?fieldManager=nodegate&force=true", object)
    };
    // It is applied without a member, which a merge patch then adds.
    let in_two = |path: String, parent: &str, member: &str| {
        let mut first = apply(path.clone());
        let held_back = first.2[parent].as_object_mut().unwrap().remove(member);
        [first, ("PATCH", path, json!({parent: {member: held_back}}))]
    };
    let secret = |end| in_two(format!("{SECRETS}/{FIRST}{end}"), "metadata", "ownerReferences");
    let [host, image] = in_two(format!("{HOSTS}/{FIRST}"), "spec", "image");
    let stored = &store.get(&format!("{CONFIGS}/{FIRST}")).unwrap()["status"];
    let status = |status| ("PATCH", format!("{CONFIGS}/{FIRST}/status"), json!({"status": status}));
    let mut calls = vec![host, status(json!({"host": stored["host"]}))];
    calls.extend([secret("-bmc-secret"), secret(""), [image, status(stored.clone())]].concat());
    let events = store.get(&format!("{EVENTS}?fieldSelector=regarding.name={FIRST}")).unwrap();
    let events = events["items"].as_array().unwrap().iter().cloned().map(as_written);
    calls.extend(events.map(|event| ("POST", EVENTS.to_owned(), event)));
    calls
}

pub(crate) fn renumbered(calls: &[Call], number: usize) -> Vec<Call> {
    let renamed = |text: &str| text.replace(FIRST, &format!("node-{number}"));
    let call = |(method, path, body): &Call| {
        (*method, renamed(path), serde_json::from_str(&renamed(&body.to_string())).unwrap())
    };
    calls.iter().map(call).collect()
}
