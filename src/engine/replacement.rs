//! Two versions of a manifest are not always an update to the API server. Then what is refused
//! only in an update, such as an edit of a fixed field, does not apply.

use std::collections::HashSet;

use serde_json::Value;

use super::{Change, Member, Verdict, cluster_rules, decode};
use crate::delivery::Recreation;
use crate::policy::{Finding, Protection};

/// Judges a member's change from one manifest to another. `judge_write` gives the verdict on a
/// plain create or update.
pub(super) fn judge<P>(
    member: &Member<P>,
    change: Change<'_>,
    judge_write: impl Fn(Change<'_>) -> Option<Verdict>,
) -> Option<Verdict> {
    let judge_create = |new| judge_write(Change { new, old: None });
    let mut verdict = judge_write(change)?;
    let Some(old) = change.old.filter(|_| !verdict.allowed()) else { return Some(verdict) };
    if is_recreated_template(member, change.new) {
        return judge_create(change.new);
    }
    if !member.replaces_export {
        let old_alone = judge_create(old).unwrap_or_default();
        let new_alone = judge_create(change.new).unwrap_or_default();
        doubt_if_old_was_refused(&mut verdict, &old_alone, &new_alone);
    }
    Some(verdict)
}

/// If the change mends something that an API server refuses, the old manifest was never stored,
/// and so this is no update of it. The cluster may still hold an even older one, so what only an
/// update would be told stays as a warning.
fn doubt_if_old_was_refused(update: &mut Verdict, old_alone: &Verdict, new_alone: &Verdict) {
    let remaining: HashSet<_> = new_alone.errors().map(Finding::subject).collect();
    let mut mended = old_alone.errors().filter(|error| !remaining.contains(&error.subject()));
    if !mended.any(is_refusal_by_api_server) {
        return;
    }
    for finding in &mut update.findings {
        let is_waivable = finding.rule.protection == Protection::Waivable;
        finding.certain_if(!is_waivable || remaining.contains(&finding.subject()));
    }
    update.findings.sort_by_key(|finding| finding.severity);
}

/// Argo CD and Flux can be told to delete an object whose update is refused, and to create it
/// again. That is harmless only for a template; for anything else the refusal stands.
fn is_recreated_template<P>(member: &Member<P>, object: &Value) -> bool {
    member.bundle.handling.recreates(object) != Recreation::Never
        && member.identity.kind().ends_with("Template")
}

fn is_refusal_by_api_server(finding: &Finding) -> bool {
    decode::is_about_schema(&finding.rule) || *finding.rule == cluster_rules::SCHEMA
}
