//! The reports of `wgpolicyk8s.io`, which Policy Reporter and its kin show.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{ObjectResult, Report};
use crate::policy::{Json, Resource, Severity, without_nulls};

pub(crate) const POLICY_REPORT: Resource =
    Resource::new("wgpolicyk8s.io", "v1alpha2", "PolicyReport", "policyreports").without_status();
pub(crate) const CLUSTER_POLICY_REPORT: Resource = Resource {
    kind: "ClusterPolicyReport",
    plural: "clusterpolicyreports",
    namespaced: false,
    ..POLICY_REPORT
};
/// The label that marks our reports, and the value that it has on them.
pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub(crate) const MANAGER: &str = "nodegate";

/// `kubectl apply` copies a report into an annotation, which holds 256 KiB.
const MOST_BYTES: usize = 200_000;

impl Report {
    /// One for each namespace, or several if it has many objects. They have no times in them, so
    /// that applying one again changes nothing.
    pub(crate) fn policy_reports(&self) -> Vec<Value> {
        let mut by_namespace = BTreeMap::<&str, Parts>::new();
        for judged in self.results.iter().filter(|judged| !judged.deleted) {
            let parts = by_namespace.entry(&judged.namespace).or_default();
            results(judged).into_iter().for_each(|result| parts.add(result));
        }
        let reports = by_namespace.into_iter().flat_map(|(namespace, parts)| {
            let numbered = parts.results.into_iter().zip(1..);
            numbered.map(move |(results, number)| report(namespace, number, &results))
        });
        reports.collect()
    }
}

/// The results of one namespace, divided into parts that each fit one report.
#[derive(Default)]
struct Parts {
    results: Vec<Vec<Value>>,
    bytes_in_last: usize,
}

impl Parts {
    fn add(&mut self, result: Value) {
        let bytes = result.to_string().len();
        match self.results.last_mut() {
            Some(last) if self.bytes_in_last + bytes <= MOST_BYTES => {
                last.push(result);
                self.bytes_in_last += bytes;
            }
            _ => {
                self.results.push(vec![result]);
                self.bytes_in_last = bytes;
            }
        }
    }
}

fn results(judged: &ObjectResult) -> Vec<Value> {
    let result = |policy: &str, outcome: &str, message: &str, severity: Option<&str>| {
        let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let resource = without_nulls(&json!({
            "apiVersion": judged.api_version,
            "kind": judged.kind,
            "namespace": given(&judged.namespace),
            "name": judged.name,
            "uid": given(&judged.uid),
        }));
        without_nulls(&json!({
            "source": "nodegate",
            "category": judged.kind,
            "policy": policy,
            "result": outcome,
            "severity": severity,
            "message": message,
            "resources": [resource],
        }))
    };
    let found = judged.findings.iter().map(|finding| {
        let message = super::with_hint(
            &format!("{}: {}", finding.field, finding.message),
            finding.hint.as_deref(),
        );
        match finding.severity == Severity::Error || finding.would_deny {
            true => result(&finding.rule.name, "fail", &message, Some("high")),
            false => result(&finding.rule.name, "warn", &message, Some("low")),
        }
    });
    let passed =
        judged.findings.is_empty().then(|| result("all-rules", "pass", "no findings", None));
    found.chain(passed).collect()
}

fn report(namespace: &str, number: usize, results: &[Value]) -> Value {
    let count = |outcome| results.iter().filter(|result| result.text("result") == outcome).count();
    let resource = if namespace.is_empty() { CLUSTER_POLICY_REPORT } else { POLICY_REPORT };
    let outcomes = ["pass", "fail", "warn", "error", "skip"];
    without_nulls(&json!({
        "apiVersion": resource.api_version(),
        "kind": resource.kind,
        "metadata": {
            "name": format!("nodegate-{number}"),
            "namespace": resource.namespaced.then_some(namespace),
            "labels": {MANAGED_BY: MANAGER},
        },
        "results": results,
        "summary": Value::from_iter(outcomes.map(|outcome| (outcome, count(outcome)))),
    }))
}
