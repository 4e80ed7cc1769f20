//! Telling the objects that make machines from all the others, and saying so where nodegate cannot
//! follow what a change to one does.

pub(super) mod composite;
mod edits;
mod embedded;
mod plan;
mod table;
mod unfilled;

use serde_json::Value;

pub(super) use self::plan::plan;
use crate::policy::Json;

/// The API groups, each with those below it, of which nodegate plans the kinds that matter.
const PLANNED: &[&str] = &["cluster.k8s.io", "cluster.x-k8s.io", "metal3.io", "tinkerbell.org"];

/// The groups among those that only install software.
const SOFTWARE: &[&str] = &[
    "addons.cluster.x-k8s.io",
    "clusterctl.cluster.x-k8s.io",
    "ironic.metal3.io",
    "operator.cluster.x-k8s.io",
    "runtime.cluster.x-k8s.io",
];

fn is_within(group: &str, parents: &[&str]) -> bool {
    parents.iter().any(|parent| {
        group.strip_suffix(parent).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    })
}

fn is_planned(group: &str) -> bool {
    is_within(group, PLANNED) && !SOFTWARE.contains(&group)
}

/// Whether some objects of an API group describe or make machines.
pub(crate) fn is_about_machines(group: &str) -> bool {
    group.contains('.')
        && (is_planned(group) || table::rows().any(|row| is_within(group, row.groups)))
}

/// Whether a change to this object may wipe machines in a way that nodegate cannot follow.
pub(crate) fn hides_machines(object: &Value) -> bool {
    table::row_for(object).is_some()
        || composite::has_own_fields(object)
        || embedded::has_any(object)
}

/// Whether a manifest of this type, inside another object, may make or change machines.
fn is_machine_type(group: &str, kind: &str) -> bool {
    let is_ours = || {
        super::KINDS.iter().any(|it| {
            let resource = it.profile.resource;
            it.profile.plan.is_some() && resource.group == group && resource.kind == kind
        })
    };
    if is_planned(group) { !table::is_inert(kind) } else { table::has(group, kind) || is_ours() }
}

pub(crate) fn is_machine_manifest(value: &Value) -> bool {
    let is_reference = value.get("metadata").is_none() && value.get("spec").is_none();
    !is_reference && is_machine_type(value.group(), value.text("kind"))
}

/// Whether a text, which need not parse, has an `apiVersion` of such a group. The version may be a
/// placeholder.
pub(crate) fn mentions_machine_group(text: &str) -> bool {
    groups_in(text).any(is_about_machines)
}

/// Each word of a text that stands before a slash and a version.
fn groups_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('/').filter_map(|(slash, _)| {
        let (before, after) = text.split_at_checked(slash)?;
        if !matches!(after.as_bytes(), [_, b'v', b'0'..=b'9', ..] | [_, b'{' | b'$' | b'%', ..]) {
            return None;
        }
        before.rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '.' && it != '-').next()
    })
}
