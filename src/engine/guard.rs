//! Runs the guard of Cluster API's machines, and notes the consent that a write gives.
//!
//! The guard covers kinds that have no validator, and runs beside the validator of those that do.

use std::sync::LazyLock;

use serde_json::Value;

use super::{Change, ReviewContext, Verdict, verdict};
use crate::adapters;
use crate::apis::ApiVersion;
use crate::apis::cluster_api::{self, VERSIONS};
use crate::checks::guard::{self as shared, NAMESPACE_VIEW};
use crate::effects::sweep::Sweep;
use crate::kinds::cluster_api::guard::{self, Sort, filter};
use crate::neighbours::views;
use crate::policy::{
    Admission, Findings, Json, Object, Profile, Project, Request, Resource, Rule, ViewType,
};

static READS: LazyLock<Vec<ViewType>> =
    LazyLock::new(|| [&views::WATCHED[..], &[NAMESPACE_VIEW]].concat());

/// Kind Machine stands for the whole guard in flags, in the chart and in the rule book.
pub(super) fn profiles() -> impl Iterator<Item = Profile> {
    VERSIONS.into_iter().rev().map(|version: ApiVersion| Profile {
        rules: guard::ALL_RULES,
        examples: include_str!("../kinds/cluster_api/guard/examples.yaml"),
        reads: &READS,
        reads_offline: &[views::FILES],
        lists: filter::GUARDED,
        admission: Admission::EveryMachine,
        ..Profile::of(Project::ClusterApi, cluster_api::machine(version))
    })
}

/// The guard's rules that the rule book lists under a kind that has a validator of its own.
pub(super) fn rules_for(group: &str, kind: &str) -> &'static [&'static [&'static Rule]] {
    match covers(group, kind) {
        true => guard::RULES_OF_GROUPS,
        false => &[],
    }
}

/// Whether deleting an object of this kind can take machines with it.
pub(crate) fn covers(group: &str, kind: &str) -> bool {
    Sort::of(group, kind).is_some()
}

/// Judges a create or an update of any kind that takes consent, or that machines are made from.
pub(crate) fn judge_write(change: Change<'_>, context: ReviewContext<'_>) -> Verdict {
    let (group, kind) = (change.new.group(), change.new.text("kind"));
    let mut given = Vec::new();
    let mut verdict = run(change, context, |request, findings| {
        given = shared::consent_given(request);
        if adapters::converts(group, kind) {
            guard::check_write(request, findings);
        } else if Sweep::is_kind(kind) {
            let is_namespace = kind == Resource::NAMESPACE.kind;
            let resource = if is_namespace { Resource::NAMESPACE } else { Resource::DEFINITION };
            shared::check_consent(request, resource, findings);
        }
    });
    verdict.trail.splice(..0, given);
    verdict
}

/// Judges the deletion of an object whose kind the guard [`covers`].
pub(crate) fn judge_deletion(object: &Value, context: ReviewContext<'_>) -> Verdict {
    run(Change { new: object, old: None }, context, guard::check_deletion)
}

fn run(
    change: Change<'_>,
    context: ReviewContext<'_>,
    rules: impl FnOnce(&Request<'_, ()>, &mut Findings),
) -> Verdict {
    let ReviewContext { caller, config, .. } = context;
    if caller.is_trusted(&config.guard.trusted_users) {
        return Verdict::default();
    }
    let object = |raw| Object { spec: (), raw };
    let (new, old) = (object(change.new), change.old.map(object));
    let mut findings = Findings::default();
    rules(&context.request(&new, old.as_ref()), &mut findings);
    let mut findings = findings.into_vec();
    findings.retain_mut(|finding| finding.test_premises(caller.origin));
    Verdict::new(verdict::grade(findings, config), change.new, config)
}
