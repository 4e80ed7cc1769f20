//! Site defaults: the operator's values for fields that a new object leaves out.
//!
//! They are computed on create. Afterwards the stored values stand until the kind asks for a
//! [`Renewal`], so a change to the operator's file alters no existing object.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::iter::once;

use serde_json::{Value, json};

use crate::checks::confirmation::RESTORE_LABEL;
use crate::config::Config;
use crate::policy::{
    Caller, Draft, FieldPath, Findings, Json, Path, Profile, Renewal, SPEC, defaulted_fields, rules,
};
use crate::syntax::json::LAST_APPLIED;

rules! {
    /// The object keeps the value that was the site default when it was created. Only `audit`
    /// reports this. To bring the object up to date, give the new value in its manifest.
    SITE_DEFAULT_STALE = warn "site-default-stale";
}

/// Each value in a partial spec that is filled as a whole: a scalar or a list.
pub(super) fn leaves(spec: &Value) -> Vec<(FieldPath, &Value)> {
    fn collect<'v>(value: &'v Value, path: Path<'_>, found: &mut Vec<(FieldPath, &'v Value)>) {
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(name, value)| collect(value, path.member(name), found));
            }
            Value::Null => {}
            _ => found.push((path.into(), value)),
        }
    }
    let mut found = Vec::new();
    collect(spec, SPEC, &mut found);
    found
}

fn members(group: &[&str]) -> Vec<FieldPath> {
    group.iter().map(|fields| Path::root(fields).into()).collect()
}

/// On create, fills the absent fields for which the operator has a default.
pub(super) fn fill(profile: &Profile, config: &Config, new: &Value, draft: &mut Draft<'_>) {
    // Such an object is being restored, moved or managed by a topology, and must stay as it was.
    let has_history = !new.owners().is_empty() || new.label(RESTORE_LABEL).is_some();
    let is_managed = profile.definition.is_none() && has_history;
    if is_managed || !defaulted_fields(new).is_empty() {
        return;
    }
    fill_from(profile, config.site_defaults(new), draft);
}

/// Fills absent fields from each of `specs` in turn. A group of fields that is already begun, and
/// the alternative to a field that is given, are left alone.
fn fill_from<'s>(profile: &Profile, specs: impl Iterator<Item = &'s Value>, draft: &mut Draft<'_>) {
    for spec in specs {
        let groups = profile.default_groups.iter().map(|group| members(group));
        let begun = groups.filter(|group| group.iter().any(|member| draft.has(member)));
        let mut closed: Vec<_> = begun.flatten().collect();
        for (given, other) in profile.alternatives.iter().flat_map(|[a, b]| [(a, b), (b, a)]) {
            if draft.has(&Path::root(given).into()) {
                closed.push(Path::root(other).into());
            }
        }
        let is_open = |field: &FieldPath| !closed.iter().any(|closed| field.starts_with(closed));
        for (field, value) in leaves(spec).into_iter().filter(|(field, _)| is_open(field)) {
            draft.fill(field, value.clone());
        }
    }
}

/// On update, fills the renewal's fields as a create would, and leaves what the user gave.
pub(super) fn renew(
    profile: &Profile,
    caller: Caller<'_>,
    config: &Config,
    renewal: &Renewal,
    draft: &mut Draft<'_>,
) {
    let new = draft.original();
    let empty = json!({});
    let mut today = Draft::new(&empty, None);
    let specs =
        once(&renewal.preferred).chain(config.site_defaults(new)).chain([&renewal.fallback]);
    fill_from(profile, specs, &mut today);
    let today = today.snapshot();
    let present = draft.snapshot();
    let listed = defaulted_fields(new);
    let sent = as_sent(caller, new);
    let is_users = |field: &FieldPath| {
        // A second pass finds our new value where the stored object has the old one.
        let is_renewed = listed.contains(field) && field.find(new) == field.find(&today);
        let is_ours = draft.is_ours(field) || is_renewed;
        draft.has(field) && (!is_ours || is_in_manifest(field, &sent))
    };
    let groups = profile.default_groups.iter().map(|group| members(group));
    let closed: Vec<_> = groups.filter(|group| group.iter().any(is_users)).flatten().collect();
    let scope = members(renewal.fields);
    let all = [&today, &present].into_iter().flat_map(|object| leaves(object.at("spec")));
    let open: BTreeSet<_> = (all.map(|(field, _)| field))
        .filter(|field| scope.iter().any(|start| field.starts_with(start)))
        .filter(|field| !closed.contains(field) && !is_users(field))
        .collect();
    for field in open {
        let value = field.find(&today);
        draft.renew(field, value);
    }
}

/// On update, withdraws our defaults from each group of fields in which the user now gives one.
/// For example, our checksum must not be paired with their image.
pub(super) fn give_way(profile: &Profile, caller: Caller<'_>, new: &Value, draft: &mut Draft<'_>) {
    let sent = LazyCell::new(|| as_sent(caller, new));
    for group in profile.default_groups {
        let present = members(group).into_iter().filter(|member| draft.has(member));
        let (ours, theirs): (Vec<_>, Vec<_>) = present.partition(|field| draft.is_ours(field));
        for field in ours.iter().filter(|_| !theirs.is_empty()) {
            if is_in_manifest(field, &sent) {
                draft.disown(field.clone())
            } else {
                draft.withdraw(field)
            }
        }
    }
}

/// The object as the caller sent it, with its `managedFields`.
fn as_sent(caller: Caller<'_>, new: &Value) -> Value {
    caller.sent.map_or_else(|| new.clone(), |read| read())
}

/// Whether the user's manifest has a field whose value happens to equal ours. An apply merges it
/// into the stored object, so only its own bookkeeping can tell.
fn is_in_manifest(field: &FieldPath, sent: &Value) -> bool {
    let applied = sent.annotation(LAST_APPLIED).and_then(|text| serde_json::from_str(text).ok());
    let owned = format!("fieldsV1.f:{}", field.to_string().replace('.', ".f:"));
    applied.is_some_and(|applied| field.find(&applied).is_some())
        || sent.list("metadata.managedFields").iter().any(|manager| !manager.at(&owned).is_null())
}

pub(super) fn check_stale(config: &Config, stored: &Value, findings: &mut Findings) {
    let mut unchecked = defaulted_fields(stored);
    for (field, today) in config.site_defaults(stored).flat_map(leaves) {
        if unchecked.remove(&field) && field.find(stored) != Some(today) {
            findings.invalid(&SITE_DEFAULT_STALE, field, "differs from today's site default");
        }
    }
}
