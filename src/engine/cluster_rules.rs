//! What the API server itself would refuse: by a CRD's schema, or by a ValidatingAdmissionPolicy.

mod cost;
pub(super) mod expression;
mod policies;
mod schemas;
mod source;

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

    /// Adds to what nodegate's own rules have said, if any of these apply.
    /// `file` holds the object, and `find` gives an object of the input by its group, kind, namespace and name.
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
        let mut verdict = verdict.unwrap_or_default();
        let is_said = |new: &Finding| {
            *new.rule == SCHEMA && verdict.errors().any(|known| known.field == new.field)
        };
        let mut found = Vec::from_iter(
            findings.into_vec().into_iter().filter(|finding| !is_said(finding)).take(100),
        );
        found.iter_mut().for_each(|finding| finding.message = redact(&finding.message));
        verdict.findings.retain(|known| {
            known.is_error()
                || !found.iter().any(|new| new.field == known.field && *new.rule == SCHEMA)
        });
        #[cfg(test)]
        super::sites::record(&found, change.new);
        verdict.findings.append(&mut found);
        verdict.findings.sort_by_key(|finding| finding.severity);
        Some(verdict)
    }
}

fn version(object: &Value) -> &str {
    object.text("apiVersion").rsplit('/').next().unwrap_or_default()
}
