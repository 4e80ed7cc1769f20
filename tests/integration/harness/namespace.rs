//! One test's own namespace. Objects are named as kubectl names them: `secret/worker-1`.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use super::{Cluster, Output, condition, decode, eventually};

/// It lasts as long as its cluster, because deleting a namespace costs more than most tests.
/// Writes return kubectl's output, whose [`json`](Output::json) is the stored object. Reads are
/// the admin's.
pub(crate) struct Namespace {
    pub(crate) name: String,
    pub(crate) cluster: Cluster,
    flags: Vec<String>,
}

impl Namespace {
    pub(super) fn create_in(cluster: &Cluster) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test-{:04}", COUNT.fetch_add(1, Ordering::Relaxed));
        cluster.kubectl(&["create", "namespace", &name]).succeeded();
        Self::existing(cluster, &name)
    }

    pub(crate) fn existing(cluster: &Cluster, name: &str) -> Self {
        let flags = vec![format!("--namespace={name}")];
        Self { name: name.to_owned(), cluster: cluster.clone(), flags }
    }

    /// The same namespace, with more flags for kubectl: `ns.with(&["--as=eve"]).create(…)`.
    pub(crate) fn with(&self, flags: &[&str]) -> Self {
        let flags = self.flags.iter().cloned().chain(flags.iter().map(|&flag| flag.to_owned()));
        Self { name: self.name.clone(), cluster: self.cluster.clone(), flags: flags.collect() }
    }

    pub(crate) fn kubectl(&self, args: &[&str]) -> Output {
        self.kubectl_with_input(args, "")
    }

    pub(crate) fn kubectl_with_input(&self, args: &[&str], input: &str) -> Output {
        let flags = self.flags.iter().map(String::as_str);
        self.cluster.kubectl_with_input(&Vec::from_iter(args.iter().copied().chain(flags)), input)
    }

    pub(crate) fn create(&self, object: &Value) -> Output {
        self.write("create", object)
    }

    pub(crate) fn apply(&self, object: &Value) -> Output {
        self.write("apply", object)
    }

    pub(crate) fn replace(&self, object: &Value) -> Output {
        self.write("replace", object)
    }

    fn write(&self, verb: &str, object: &Value) -> Output {
        self.kubectl_with_input(&[verb, "-f-", "-ojson"], &object.to_string())
    }

    /// Sends a JSON merge patch.
    pub(crate) fn patch(&self, object: &str, patch: &Value) -> Output {
        let args = ["patch", object, "--type=merge", "-ojson", "--patch-file=/dev/stdin"];
        self.kubectl_with_input(&args, &patch.to_string())
    }

    /// Sends a JSON merge patch, `{"status": …}`, to the status subresource.
    pub(crate) fn patch_status(&self, object: &str, patch: &Value) -> Output {
        self.with(&["--subresource=status"]).patch(object, patch)
    }

    /// Asks for deletion, and does not wait for finalizers.
    pub(crate) fn delete(&self, object: &str) -> Output {
        self.kubectl(&["delete", object, "--wait=false"])
    }

    #[track_caller]
    pub(crate) fn get(&self, object: &str) -> Value {
        let Some(found) = self.try_get(object) else { panic!("{object} does not exist") };
        found
    }

    /// `None` if the object does not exist. Any other error fails the test.
    #[track_caller]
    pub(crate) fn try_get(&self, object: &str) -> Option<Value> {
        self.cluster.reader().get(&self.cluster, &self.name, object)
    }

    /// All objects of one or more kinds, such as `secrets,events`.
    #[track_caller]
    pub(crate) fn list(&self, kinds: &str) -> Vec<Value> {
        let list = |kind| self.cluster.reader().list(&self.cluster, &self.name, kind);
        kinds.split(',').flat_map(list).collect()
    }

    #[track_caller]
    pub(crate) fn secret_value(&self, name: &str, key: &str) -> String {
        decode(&self.get(&format!("secret/{name}"))["data"][key])
    }

    /// Waits until the object exists and satisfies `is_wanted`, and returns it.
    #[track_caller]
    pub(crate) fn wait_for(&self, object: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(object, || match self.try_get(object) {
            Some(found) if is_wanted(&found) => Ok(found),
            Some(found) => Err(format!("it is {found:#}")),
            None => Err("it does not exist".to_owned()),
        })
    }

    /// Waits until a condition has this status for the object's current generation.
    #[track_caller]
    pub(crate) fn wait_for_condition(&self, object: &str, type_: &str, status: &str) -> Value {
        self.wait_for(object, |found| {
            condition(found, type_).is_some_and(|condition| {
                let seen = condition.get("observedGeneration");
                condition["status"] == status
                    && seen.is_none_or(|seen| *seen == found["metadata"]["generation"])
            })
        })
    }

    #[track_caller]
    pub(crate) fn wait_until_gone(&self, object: &str) {
        eventually(&format!("{object} to go"), || match self.try_get(object) {
            Some(found) => Err(format!("it is {found:#}")),
            None => Ok(()),
        });
    }
}

impl Drop for Namespace {
    /// The shared nodegate is never dropped, so it cannot print its own log when a test fails.
    fn drop(&mut self) {
        if std::thread::panicking() {
            super::nodegate::print_logs_about(&self.cluster, &self.name);
        }
    }
}
