//! The Helm chart. What is in this file needs no helm, so it always runs.

#[cfg(feature = "chart-tests")]
mod config;
#[cfg(feature = "chart-tests")]
mod helm;
#[cfg(feature = "chart-tests")]
mod outage;
#[cfg(feature = "chart-tests")]
mod permissions;
#[cfg(feature = "chart-tests")]
mod release;
#[cfg(feature = "chart-tests")]
mod rendering;
#[cfg(feature = "chart-tests")]
mod reports;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{HOME_NAMESPACE, cli, documents, project_path};

fn chart_file(path: &str) -> Vec<Value> {
    documents(&std::fs::read_to_string(project_path("charts/nodegate").join(path)).unwrap())
}

fn printed(args: &[&str]) -> Vec<Value> {
    documents(&cli(args).succeeded().stdout)
}

fn printed_webhooks() -> Vec<Value> {
    printed(&["webhooks", "--service", "nodegate", "--namespace", HOME_NAMESPACE])
}

#[cfg(feature = "chart-tests")]
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(feature = "chart-tests")]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("expected text, found {value}"))
}

/// The keys under `kinds` or `controllers` in the chart's values.
fn switches(group: &str) -> BTreeSet<String> {
    chart_file(&format!("files/{group}.yaml"))[0].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn the_generated_files_are_current() {
    assert!(chart_file("files/crds.yaml") == printed(&["crds"]), "run `make generate`");
    assert!(chart_file("files/kinds.yaml") == printed(&["kinds"]), "run `make generate`");
    assert!(chart_file("files/webhooks.yaml") == printed_webhooks(), "run `make generate`");
}

#[test]
fn the_chart_knows_the_levels_that_each_rule_may_have() {
    let printed = cli(&["rules", "--output=json"]).succeeded().json();
    let levels = printed["rules"].as_array().unwrap().iter().flat_map(|rule| {
        let levels = if rule["configurable"] == true {
            json!(["deny", "warn", "off"])
        } else if rule["severity"] == "error" {
            json!(["deny"])
        } else {
            json!(["warn"])
        };
        let names = [&rule["name"], &rule["family"]].into_iter().filter_map(Value::as_str);
        names.map(move |name| (name, levels.clone()))
    });
    assert!(chart_file("files/rules.yaml") == [Value::from_iter(levels)], "run `make generate`");
}

#[test]
fn the_chart_has_the_binarys_version() {
    let chart = &chart_file("Chart.yaml")[0];
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn every_kind_and_controller_has_a_switch() {
    for group in ["kinds", "controllers"] {
        let refusal = cli(&["serve", &format!("--{group}=?")]).failed_with(&["any of: "]).stderr;
        let (_, known) = refusal.lines().find_map(|line| line.split_once("any of: ")).unwrap();
        let known = BTreeSet::from_iter(known.split(", ").map(str::to_owned));
        let listed = switches(group).into_iter().map(|key| key.to_lowercase());
        assert_eq!(
            BTreeSet::from_iter(listed),
            known.iter().map(|name| name.replace('.', "-")).collect()
        );
    }
}
