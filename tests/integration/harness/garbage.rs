//! Garbage collection that works with and without kube-controller-manager.

use serde_json::{Value, json};

use super::{Namespace, eventually};

const FOREGROUND: &str = "foregroundDeletion";
const ORPHAN: &str = "orphan";

/// One thing that the garbage collector has left to do.
enum Step {
    Delete,
    /// Merge this into the object's metadata.
    Amend(Value),
}

impl Namespace {
    /// Returns when the garbage collector has nothing left to do among `kinds`, which must name
    /// owners and dependents alike: `nodeconfigs,baremetalhosts,secrets`. Without a controller
    /// manager, this does the collector's work.
    #[track_caller]
    pub(crate) fn collect_garbage(&self, kinds: &str) {
        if self.cluster.has_controller_manager() {
            self.cluster.start_controller_manager();
            eventually("garbage collection", || {
                let objects = self.list(kinds);
                objects.iter().all(|object| next_step(object, &objects).is_none())
            });
        } else {
            self.act_as_garbage_collector(kinds);
        }
    }

    #[track_caller]
    pub(crate) fn act_as_garbage_collector(&self, kinds: &str) {
        eventually("garbage collection", || {
            let objects = self.list(kinds);
            let steps = objects.iter().filter_map(|o| Some((o, next_step(o, &objects)?)));
            // A step that loses a race is worked out again in the next round.
            steps.map(|(object, step)| self.take(step, object)).collect::<Vec<()>>().is_empty()
        });
    }

    fn take(&self, step: Step, object: &Value) {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap();
        let group = text("/apiVersion").split_once('/').map_or("", |(group, _)| group);
        let name = format!("{}.{group}/{}", text("/kind"), text("/metadata/name"));
        match step {
            Step::Delete => self.delete(&name),
            Step::Amend(mut metadata) => {
                metadata["resourceVersion"] = text("/metadata/resourceVersion").into();
                self.patch(&name, &json!({"metadata": metadata}))
            }
        };
    }
}

fn next_step(object: &Value, all: &[Value]) -> Option<Step> {
    let uid = &object["metadata"]["uid"];
    let mut references_to_it =
        all.iter().flat_map(|other| list(other, "ownerReferences")).filter(|r| r["uid"] == *uid);
    if is_waiting_on(object, ORPHAN) {
        return references_to_it.next().is_none().then(|| drop_finalizer(object, ORPHAN));
    }
    if is_waiting_on(object, FOREGROUND) {
        let is_blocked = references_to_it.any(|reference| reference["blockOwnerDeletion"] == true);
        return (!is_blocked).then(|| drop_finalizer(object, FOREGROUND));
    }

    let owner = |reference: &Value| all.iter().find(|o| o["metadata"]["uid"] == reference["uid"]);
    let references = list(object, "ownerReferences");
    let keep_if = |is_kept: &dyn Fn(Option<&Value>) -> bool| {
        Vec::from_iter(references.iter().filter(|reference| is_kept(owner(reference))))
    };
    let not_orphaning = keep_if(&|owner| !owner.is_some_and(|o| is_waiting_on(o, ORPHAN)));
    let living = keep_if(&|owner| owner.is_some_and(|o| !is_waiting_on(o, FOREGROUND)));
    if not_orphaning.len() < references.len() {
        Some(Step::Amend(json!({"ownerReferences": not_orphaning})))
    } else if living.len() == references.len() || is_deleting(object) {
        None
    } else if living.is_empty() {
        Some(Step::Delete)
    } else {
        Some(Step::Amend(json!({"ownerReferences": living})))
    }
}

fn list<'a>(object: &'a Value, field: &str) -> &'a [Value] {
    object["metadata"][field].as_array().map_or(&[], Vec::as_slice)
}

fn is_deleting(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

fn is_waiting_on(object: &Value, finalizer: &str) -> bool {
    is_deleting(object) && list(object, "finalizers").iter().any(|name| name == finalizer)
}

fn drop_finalizer(object: &Value, finalizer: &str) -> Step {
    let rest = Vec::from_iter(list(object, "finalizers").iter().filter(|name| *name != finalizer));
    Step::Amend(json!({"finalizers": rest}))
}
