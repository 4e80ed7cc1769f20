//! What the API server itself would refuse: by a CRD's schema, or by a ValidatingAdmissionPolicy.

mod cel_path;
mod cost;
pub(super) mod expression;
mod json_schema;
mod policies;
mod policy_scope;
mod schemas;
mod served;
mod source;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::{Change, Verdict};
use crate::policy::{Finding, Findings, Json, Packed, redact, rules};
use policies::Policies;
use schemas::Schemas;
pub(crate) use source::{Given, Source};

rules! {
    /// The API server refuses this by the schema of the kind's CRD, or by one of its CEL rules.
    SCHEMA = deny "crd-schema";
    /// This expression cannot be evaluated without the cluster, so the object is not known to pass it.
    NOT_EVALUATED = warn "not-evaluated";
}

/// More would bury the reader.
const MOST_FINDINGS: usize = 100;

pub(crate) struct ClusterRules {
    schemas: Schemas,
    policies: Policies,
}

impl ClusterRules {
    /// The kinds that are rules, or that rules read.
    pub(crate) fn reads(kind: &str) -> bool {
        kind == "CustomResourceDefinition"
            || kind == "Namespace"
            || kind.starts_with("ValidatingAdmissionPolicy")
    }

    pub(crate) fn new(sources: Vec<Source>) -> Self {
        let schemas = Schemas::new(&sources);
        let objects = Vec::from_iter(sources.into_iter().map(|source| source.object));
        Self { schemas, policies: Policies::new(&objects) }
    }

    /// Adds to `verdict`, which is what nodegate's own rules have said, if a CRD or a policy is
    /// about the object. `file` holds the object, and `find` gives another object of the input by
    /// its group, kind, namespace and name.
    pub(crate) fn judge(
        &self,
        change: Change<'_>,
        file: &str,
        verdict: Option<Verdict>,
        find: &dyn Fn([&str; 4]) -> Option<Packed>,
    ) -> Option<Verdict> {
        let mut findings = Findings::default();
        let stored = self.schemas.check(change, file, &mut findings);
        let plural = self
            .schemas
            .plural(change.new)
            .or(super::validator_for(change.new).map(|it| it.profile.resource.plural));
        let defaulted = Change { new: stored.as_ref().unwrap_or(change.new), ..change };
        let is_matched = plural
            .is_some_and(|plural| self.policies.check(defaulted, plural, find, &mut findings));
        if stored.is_none() && !is_matched && !findings.has(&SCHEMA) {
            return verdict;
        }
        let findings = findings.into_vec();
        #[cfg(test)]
        super::sites::record(&findings, change.new);
        Some(combine(verdict.unwrap_or_default(), findings))
    }
}

/// Where both speak of one field, nodegate's own error is kept, and its own warning gives way.
fn combine(mut verdict: Verdict, mut found: Vec<Finding>) -> Verdict {
    found.retain(|new| *new.rule != SCHEMA || verdict.errors().all(|own| own.field != new.field));
    found.truncate(MOST_FINDINGS);
    found.iter_mut().for_each(|finding| finding.message = redact(&finding.message));
    let is_repeated =
        |own: &Finding| found.iter().any(|new| *new.rule == SCHEMA && new.field == own.field);
    verdict.findings.retain(|own| own.is_error() || !is_repeated(own));
    verdict.findings.append(&mut found);
    verdict.findings.sort_by_key(|finding| finding.severity);
    verdict
}

fn version(object: &Value) -> &str {
    object.text("apiVersion").rsplit('/').next().unwrap_or_default()
}
