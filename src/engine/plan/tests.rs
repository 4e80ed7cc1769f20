//! Each edit that wipes, beside its neighbours that do not.

mod groups;
mod rendered;
mod rollouts;
mod servers;
mod topologies;
mod unfollowed;

use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::examples::nested;
use crate::engine::testing::merged;
use crate::engine::{Member, ObjectSet, Planned};
use crate::kinds::cluster_api::tests::{edited, stack};
use crate::policy::Count;

/// Each effect as `Action NAME COUNT`, sorted.
fn plan(old: &[Value], new: &[Value]) -> String {
    let members =
        |objects: &[Value]| objects.iter().map(|object| Member::new("", object)).collect();
    let config = Config::default();
    let set = ObjectSet::new(
        members(new),
        members(old),
        true,
        &config,
        "2027-01-01T12:00:00Z".parse().unwrap(),
    );
    let mut lines = Vec::from_iter(set.plan().into_iter().map(|Planned { member, effect }| {
        let count = match effect.machines {
            Count::Exactly(0) => String::new(),
            Count::Exactly(count) => format!(" {count}"),
            Count::AtMost(count) => format!(" ≤{count}"),
            Count::Unknown => " ?".to_owned(),
        };
        format!("{:?} {}{count}", effect.action, member.identity.parts()[3])
    }));
    lines.sort();
    lines.join(", ")
}

fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "lab"}, "spec": spec})
}

/// Rows of an edit to the old object, an edit to the new one, and the plan. Null deletes.
#[track_caller]
fn assert_rows(base: &Value, beside: &[Value], rows: Value) {
    let with = |base: &Value, edits: &Value| {
        edits.as_object().map(|edits| {
            edits.iter().fold(base.clone(), |object, (path, value)| {
                merged(object, nested(path, value.clone()))
            })
        })
    };
    for row in rows.as_array().unwrap() {
        let [old, new] = [&row[0], &row[1]].map(|edits| {
            Vec::from_iter(with(base, edits).into_iter().chain(beside.iter().cloned()))
        });
        assert_eq!(plan(&old, &new), row[2], "{row}");
    }
}
