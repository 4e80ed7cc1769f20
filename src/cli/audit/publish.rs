//! `audit --publish`

use std::collections::HashSet;

use anyhow::{anyhow, ensure};
use serde_json::Value;

use crate::cli::api::explain;
use crate::cluster::objects::{Objects, has_code};
use crate::policy::{Json, Verb, Write};
use crate::report::Report;
use crate::report::output::print;
use crate::report::policy_report::{CLUSTER_POLICY_REPORT, MANAGED_BY, MANAGER, POLICY_REPORT};

/// Writes the reports, and deletes those of ours that an earlier run left in `namespace`, or anywhere.
pub(super) async fn publish(
    objects: &Objects,
    report: &Report,
    namespace: Option<&str>,
) -> anyhow::Result<()> {
    let reports = report.policy_reports();
    let id = |report: &Value| (report.namespace().to_owned(), report.name().to_owned());
    let current: HashSet<_> = reports.iter().map(id).collect();
    let mut writes = Vec::new();
    for resource in [POLICY_REPORT, CLUSTER_POLICY_REPORT]
        .into_iter()
        .filter(|it| it.namespaced || namespace.is_none())
    {
        let selector = format!("{MANAGED_BY}={MANAGER}");
        let stored = objects.list_labelled(&resource, namespace, Some(selector)).await;
        let stored =
            stored.map_err(|error| anyhow!("cannot list {resource}: {}", explain(&error)))?;
        let own =
            Vec::from_iter(reports.iter().filter(|report| report.text("kind") == resource.kind));
        ensure!(
            stored.is_some() || own.is_empty(),
            "the cluster has no CRD for {resource}; Policy Reporter and Kyverno each install it"
        );
        writes.extend(own.into_iter().map(|body| Write {
            verb: Verb::Apply,
            resource,
            body: body.clone(),
        }));
        let stale = stored.into_iter().flatten().filter(|stored| !current.contains(&id(stored)));
        writes.extend(stale.map(|body| Write { verb: Verb::Delete, resource, body }));
    }
    let mut failures = Vec::new();
    for write in &writes {
        match objects.write(write).await {
            Ok(_) => {}
            // The report's namespace has gone, or is going.
            Err(error) if has_code(&error, 404) || is_namespace_terminating(&error) => {}
            Err(error) => failures.push(explain(&error)),
        }
    }
    ensure!(failures.is_empty(), "cannot publish every report: {}", failures.join("; "));
    print(&format!("{}; published\n", report.summary()))
}

fn is_namespace_terminating(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    causes.any(|cause| cause.reason == "NamespaceTerminating")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_terminating_namespace_is_known_by_the_cause_of_the_refusal() {
        let is_terminating = |reason| {
            let cause = json!({"reason": reason, "field": "metadata.namespace"});
            let status =
                json!({"code": 403, "reason": "Forbidden", "details": {"causes": [cause]}});
            is_namespace_terminating(&kube::Error::Api(serde_json::from_value(status).unwrap()))
        };
        assert_eq!(
            ["NamespaceTerminating", "FieldValueInvalid"].map(is_terminating),
            [true, false]
        );
    }
}
