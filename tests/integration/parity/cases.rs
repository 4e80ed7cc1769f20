//! The objects to compare, and what must be stored first.

#[path = "../../../src/engine/examples/file.rs"]
#[allow(dead_code, reason = "nodegate itself uses the rest")]
mod file;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{documents, project_path};
use file::{File, Operation};

/// Cases that need the same objects in the cluster.
#[derive(Default)]
pub(super) struct Fixture {
    pub with: Vec<Value>,
    pub old: Option<Value>,
    pub cases: Vec<Case>,
}

pub(super) struct Case {
    pub name: String,
    pub object: Value,
}

impl Fixture {
    /// Gives it a namespace, BMCs and MAC addresses that no other test has.
    pub(super) fn set_apart(mut self, namespace: &str, index: usize) -> Self {
        let cases = self.cases.iter_mut().map(|case| &mut case.object);
        for object in self.with.iter_mut().chain(&mut self.old).chain(cases) {
            let text = object.to_string();
            let text = text.replace(".example.test", &format!(".{namespace}.example.test"));
            let own_prefix = format!("02:70:61:{:02x}:{:02x}:", index / 256, index % 256);
            let text = text.replace("00:00:5e:00:53:", &own_prefix);
            *object = serde_json::from_str(&text).unwrap();
            if object["kind"] != "GlobalInClusterIPPool" {
                object["metadata"]["namespace"] = namespace.into();
            }
        }
        self
    }
}

pub(super) fn all() -> Vec<Fixture> {
    let (mut fixtures, mut plain) = (Vec::new(), Fixture::default());
    for path in files_below(project_path("src"))
        .into_iter()
        .filter(|path| path.to_string_lossy().ends_with("examples.yaml"))
    {
        let text = fs::read_to_string(path).unwrap();
        let File { base, rules } = serde_saphyr::from_str(&text).unwrap();
        for (rule, example) in rules {
            // `check` has no caller and judges only writes, and the shared nodegate has no file.
            if example.forbidden.is_some()
                || example.during != Operation::Write
                || example.config.is_some()
            {
                continue;
            }
            let cases = [("bad", &example.bad), ("good", &example.good)].map(|(side, patch)| {
                Case { name: format!("the {side} example of {rule}"), object: patch.apply(&base) }
            });
            match (example.with, example.old.map(|old| old.apply(&base))) {
                (None, None) => plain.cases.extend(cases),
                (with, old) => {
                    fixtures.push(Fixture {
                        with: with.unwrap_or_default(),
                        old,
                        cases: cases.into(),
                    });
                }
            }
        }
    }
    let is_manifest = |path: &PathBuf| {
        path.parent() != Some(&project_path("examples"))
            && path.extension() == Some("yaml".as_ref())
    };
    for path in files_below(project_path("examples")).into_iter().filter(is_manifest) {
        let objects = documents(&fs::read_to_string(&path).unwrap());
        let judged = objects.into_iter().filter(|object| object["apiVersion"] != "v1");
        plain.cases.extend(judged.map(|object| Case { name: path.display().to_string(), object }));
    }
    fixtures.push(plain);
    fixtures
}

fn files_below(path: PathBuf) -> BTreeSet<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else { return [path].into() };
    entries.flat_map(|entry| files_below(entry.unwrap().path())).collect()
}
