//! Metrics and logs, and the queries that the chart ships.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::harness::{Cluster, documents, eventually, example, project_path};

/// Scrapes the shared nodegate once it has done a little of everything.
fn exported() -> String {
    let (nodegate, ns) = (Cluster::shared_nodegate(), Cluster::shared().namespace());
    ns.create(&example("node-config/bad.yaml")[0]).denied_with(&["boot-mac"]);
    let mut good = example("node-config/good.yaml").remove(1);
    good["spec"]["bmc"] = json!({"address": ns.name, "credentialsName": "absent"});
    ns.create(&good).admitted();
    ns.create(&example("hibernation-request/good.yaml").pop().unwrap()).admitted();
    nodegate.client().post("/validate", "no review");
    eventually("a reconcile", || {
        Some(nodegate.health("/metrics").body).filter(|text| {
            text.contains(r#"result="ok""#) && text.contains("nodegate_slept_seconds{")
        })
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What stands between each `open` and the next `close`.
fn between<'a>(text: &'a str, open: &'a str, close: char) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).map(move |rest| rest.split(close).next().unwrap())
}

fn matched_labels(series: &str) -> impl Iterator<Item = &str> {
    let pairs = between(series, "{", '}').flat_map(|pairs| pairs.split(','));
    pairs.filter_map(|pair| words(pair).next())
}

fn queries(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(queries).collect(),
        Value::Object(members) => {
            value["expr"].as_str().into_iter().chain(members.values().flat_map(queries)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn reviews_findings_certificates_and_leadership_are_counted() {
    let text = exported();
    let value = |series: &str| -> f64 {
        let line = text.lines().find_map(|line| line.strip_prefix(series));
        line.unwrap_or_else(|| panic!("no {series} in {text}")).trim().parse().unwrap()
    };
    for series in [
        r#"nodegate_reviews_total{phase="validate",kind="NodeConfig",operation="CREATE",verdict="denied"}"#,
        r#"nodegate_reviews_total{phase="mutate",kind="NodeConfig",operation="CREATE",verdict="patched"}"#,
        r#"nodegate_findings_total{kind="NodeConfig",rule="boot-mac",severity="error"}"#,
        r#"nodegate_refused_requests_total{reason="Bad Request"}"#,
        r#"nodegate_controller_running{kind="NodeConfig"}"#,
        "nodegate_leader",
    ] {
        assert!(value(series) >= 1.0, "{series}");
    }
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    for (certificate, days) in [("serving", 365.0), ("ca", 3650.0)] {
        let series = format!(
            r#"nodegate_certificate_expiry_timestamp_seconds{{certificate="{certificate}"}}"#
        );
        assert_eq!(((value(&series) - now) / 86400.0).round(), days);
    }
    let logs = Cluster::shared_nodegate().logs();
    assert!(logs.lines().any(|line| line.contains("uid=") && line.contains("boot-mac")));
}

#[test]
fn the_dashboard_and_the_alerts_use_only_metrics_and_labels_that_are_exported() {
    let text = exported();
    let mut labels = BTreeMap::<&str, BTreeSet<&str>>::new();
    for series in text.lines().filter(|line| !line.starts_with('#')) {
        labels.entry(words(series).next().unwrap()).or_default().extend(matched_labels(series));
    }
    for file in ["dashboard.json", "alerts.yaml"] {
        let content = std::fs::read_to_string(project_path("charts/nodegate/files").join(file));
        let document = documents(&content.unwrap()).remove(0);
        assert!(!queries(&document).is_empty());
        for query in queries(&document) {
            let metrics: Vec<_> =
                words(query).filter(|word| word.starts_with("nodegate_")).collect();
            assert!(!metrics.is_empty(), "{query}");
            let has = |metric: &str| {
                labels.get(metric).unwrap_or_else(|| panic!("{metric} is not exported"))
            };
            let known: BTreeSet<_> = metrics.into_iter().flat_map(has).collect();
            for label in matched_labels(query).chain(between(query, "by (", ')').flat_map(words)) {
                assert!(known.contains(&label), "no label {label} for {query}");
            }
        }
    }
}

#[test]
fn another_programs_error_is_passed_on_without_its_credentials() {
    let ns = Cluster::shared().namespace();
    let address = format!("ipmi://{}.example.test", ns.name);
    ns.create(&json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "n1"},
        "spec": {
            "bmc": {"address": address, "username": "admin", "password": "correct-horse"},
            "image": {"url": "https://images.example.test/a.qcow2", "checksum": "a".repeat(64)},
        },
    }))
    .admitted();
    ns.wait_for_condition("nodeconfig/n1", "Synced", "True");
    let status = json!({"status": {
        "errorCount": 1, "errorType": "provisioning error", "operationalStatus": "error",
        "errorMessage": "cannot fetch https://ci:hunter2@h.example.test/a?sig=hunter2",
        "poweredOn": true, "provisioningFailCount": 1,
        "provisioning": {"ID": "id", "state": "provisioning"},
    }});
    ns.patch_status("baremetalhost/n1", &status).succeeded();
    let masked = "https://***@h.example.test/a?***";
    let events = eventually("the event", || {
        Some(Value::from(ns.list("events")).to_string()).filter(|all| all.contains(masked))
    });
    let conditions = ns.get("nodeconfig/n1")["status"]["conditions"].to_string();
    for text in [events, conditions, Cluster::shared_nodegate().logs()] {
        assert!(text.contains(masked) && !text.contains("ci:hunter2"), "{text}");
    }
}
