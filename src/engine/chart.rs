//! What the Helm chart needs to know of each kind: its switch, its webhooks and its permissions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{KINDS, Validator};
use crate::checks::access::CALLER_ACCESS;
use crate::checks::confirmation::SYSTEM_NAMESPACE;
use crate::policy::Reading;

/// By the kind's key under `kinds` in the chart's values.
pub(crate) fn kinds() -> Value {
    let mut versions = BTreeMap::<_, Vec<_>>::new();
    KINDS.iter().for_each(|kind| versions.entry(key(&kind.name)).or_default().push(kind));
    versions.into_iter().filter_map(|(key, versions)| Some((key, entry(&versions)?))).collect()
}

/// `helm --set` takes a dot for a separator.
fn key(name: &str) -> String {
    let (first, rest) = name.split_at_checked(1).unwrap_or_default();
    first.to_lowercase() + &rest.replace('.', "-")
}

fn entry(versions: &[&Validator]) -> Option<Value> {
    let first = versions.first()?;
    let checks_access = first.rules().any(|rule| *rule == CALLER_ACCESS);
    let mut verbs = BTreeMap::<_, BTreeSet<_>>::new();
    for view in versions.iter().flat_map(|version| version.profile.reads) {
        let (name, needed) = match view.reading {
            Reading::Cached => (None, &["get", "list", "watch"][..]),
            Reading::Only(name) => (Some(name), &["get", "list", "watch"][..]),
            Reading::Live | Reading::LiveMetadata => (None, &["get"][..]),
            Reading::InFiles => continue,
        };
        verbs.entry((view.resource.group, view.resource.plural, name)).or_default().extend(needed);
    }
    if first.needs_confirmation() {
        verbs.entry(("", "namespaces", Some(SYSTEM_NAMESPACE))).or_default().insert(&"patch");
    }
    if checks_access {
        verbs.insert(("authorization.k8s.io", "subjectaccessreviews", None), [&"create"].into());
    }
    let rules = verbs.into_iter().map(|((group, plural, name), verbs)| {
        let mut rule = json!({"apiGroups": [group], "resources": [plural], "verbs": verbs});
        json_patch::merge(&mut rule, &json!({"resourceNames": name.map(|name| [name])}));
        rule
    });
    Some(json!({
        "name": first.name.to_lowercase(),
        "resource": first.profile.resource.to_string(),
        "checksAccess": checks_access,
        "sensitive": !first.profile.secret_fields.is_empty(),
        "rules": Vec::from_iter(rules),
    }))
}
