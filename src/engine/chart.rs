//! What the Helm chart needs to know of each kind: its switch, its webhooks and its permissions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::webhooks::webhook_name;
use super::{KINDS, Validator};
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::checks::access::CALLER_ACCESS;
use crate::checks::confirmation::SYSTEM_NAMESPACE;
use crate::policy::{Reading, Resource, Resources};

/// By the kind's key under `kinds` in the chart's values.
pub(crate) fn kinds() -> Value {
    let mut versions = BTreeMap::<_, Vec<_>>::new();
    KINDS.iter().for_each(|kind| versions.entry(key(&kind.name)).or_default().push(kind));
    versions.into_iter().filter_map(|(key, versions)| Some((key, entry(&versions)?))).collect()
}

/// The name with a small first letter. Dots become hyphens, since `helm --set` splits at them.
fn key(name: &str) -> String {
    let (first, rest) = name.split_at_checked(1).unwrap_or_default();
    first.to_lowercase() + &rest.replace('.', "-")
}

/// The objects that one RBAC rule is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RuleTarget {
    group: &'static str,
    plural: &'static str,
    /// Absent for every object of the resource.
    name: Option<&'static str>,
}

fn checks_access(kind: &Validator) -> bool {
    kind.rules().any(|rule| *rule == CALLER_ACCESS)
}

/// `versions` are those of one kind.
fn entry(versions: &[&Validator]) -> Option<Value> {
    let first = versions.first()?;
    let rules = permissions(versions).into_iter().map(|(target, verbs)| {
        let mut rule =
            json!({"apiGroups": [target.group], "resources": [target.plural], "verbs": verbs});
        json_patch::merge(&mut rule, &json!({"resourceNames": target.name.map(|name| [name])}));
        rule
    });
    Some(json!({
        "name": first.name.to_lowercase(),
        "resource": first.profile.resource.to_string(),
        "webhook": webhook_name(&first.profile),
        "isOurs": first.profile.definition.is_some(),
        "guards": first.is_guard(),
        "checksAccess": checks_access(first),
        "sensitive": !first.profile.secret_fields.is_empty(),
        "rules": Vec::from_iter(rules),
    }))
}

/// The verbs that nodegate needs in order to review these versions of one kind.
fn permissions(versions: &[&Validator]) -> BTreeMap<RuleTarget, BTreeSet<&'static str>> {
    const WATCH: &[&str] = &["get", "list", "watch"];
    let mut verbs = BTreeMap::<_, BTreeSet<&str>>::new();
    let mut allow = |group, plural, name, needed: &[&'static str]| {
        verbs.entry(RuleTarget { group, plural, name }).or_default().extend(needed);
    };
    for view in versions.iter().flat_map(|version| version.profile.reads) {
        let Resource { group, plural, .. } = view.resource;
        match view.reading {
            Reading::Cached => allow(group, plural, None, WATCH),
            Reading::Only(name) => allow(group, plural, Some(name), WATCH),
            Reading::Live | Reading::LiveMetadata => allow(group, plural, None, &["get"]),
            Reading::InFiles => {}
        }
    }
    for Resources { group, plurals } in versions.iter().flat_map(|version| version.profile.lists) {
        plurals.iter().for_each(|plural| allow(group, plural, None, &["list"]));
    }
    if versions.iter().any(|version| version.is_guard()) {
        allow("events.k8s.io", "events", None, &["create"]);
    }
    if versions.iter().any(|version| version.needs_confirmation()) {
        allow("", "namespaces", Some(SYSTEM_NAMESPACE), &["patch"]);
    }
    if versions.iter().any(|version| version.profile.resource == WORKFLOW) {
        // The consent that a Workflow has used is recorded on its Hardware.
        allow(HARDWARE.group, HARDWARE.plural, None, &["patch"]);
    }
    if versions.iter().any(|version| checks_access(version)) {
        allow("authorization.k8s.io", "subjectaccessreviews", None, &["create"]);
    }
    verbs
}
