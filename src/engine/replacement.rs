//! Two versions of a manifest are not always an update to the API server. Then what is refused
//! only in an update, such as an edit of a fixed field, does not apply.

use std::collections::HashSet;

use serde_json::Value;

use super::{Change, Verdict, cluster_rules, decode};
use crate::policy::{Finding, Json, Protection};

const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const FLUX_FORCE: &str = "kustomize.toolkit.fluxcd.io/force";

/// Judges a change from one manifest to another. `is_old_stored` says that the old one is known to
/// be in a cluster, and `judge_write` gives the verdict on a plain create or update.
pub(super) fn judge(
    change: Change<'_>,
    is_old_stored: bool,
    judge_write: impl Fn(Change<'_>) -> Option<Verdict>,
) -> Option<Verdict> {
    let judge_create = |new| judge_write(Change { new, old: None });
    let mut verdict = judge_write(change)?;
    let Some(old) = change.old.filter(|_| !verdict.allowed()) else { return Some(verdict) };
    if is_recreated_template(change.new) {
        return judge_create(change.new);
    }
    if !is_old_stored {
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
fn is_recreated_template(object: &Value) -> bool {
    let argo_options = object.annotation(ARGO_OPTIONS).unwrap_or_default();
    let flux_settings = [object.annotation(FLUX_FORCE), object.label(FLUX_FORCE)];
    let is_forced = argo_options.split(',').any(|option| option.trim() == "Force=true")
        || flux_settings.iter().flatten().any(|setting| setting.eq_ignore_ascii_case("enabled"));
    is_forced && object.text("kind").ends_with("Template")
}

fn is_refusal_by_api_server(finding: &Finding) -> bool {
    decode::is_about_schema(&finding.rule) || *finding.rule == cluster_rules::SCHEMA
}
