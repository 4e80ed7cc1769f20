//! The flags and environment variables that an object gives to a program.
//!
//! Any of them may hold a secret, whatever it is called, so only those that are known to be
//! harmless are shown. A block of them is a map, or a list of items with `name` and `value`.

use serde_json::Value;

use crate::policy::{FieldPath, Json, Segment};

/// The flags whose values rules judge, and which a reader must see to mend them.
const HARMLESS: &[&str] = &[
    "anonymous-auth",
    "authorization-mode",
    "cgroup-driver",
    "cloud-provider",
    "cpu-manager-policy",
    "disable-admission-plugins",
    "enable-admission-plugins",
    "eviction-hard",
    "eviction-soft",
    "feature-gates",
    "image-gc-high-threshold",
    "image-gc-low-threshold",
    "kube-reserved",
    "max-pods",
    "memory-manager-policy",
    "node-cidr-mask-size",
    "node-cidr-mask-size-ipv4",
    "node-cidr-mask-size-ipv6",
    "node-labels",
    "pods-per-core",
    "register-node",
    "register-with-taints",
    "system-reserved",
    "tls-cipher-suites",
    "tls-min-version",
    "topology-manager-policy",
];
/// A flag whose name ends in one of these takes a file's path.
const PATH_ENDINGS: [&str; 3] = ["-config", "-file", "-path"];

/// Whether what is written at `field` of `object` may be the secret value of a flag.
pub(super) fn hides_value(field: &FieldPath, object: &Value) -> bool {
    let Some(depth) = depth_of_block(field) else { return false };
    let entry = field.clone().truncated(depth + 1).find(object).unwrap_or(&Value::Null);
    match field.segments().get(depth..).unwrap_or_default() {
        [Segment::Index(_), member] => match member.name() {
            Some("name") => !is_name(entry.text("name")),
            Some("value") => !is_harmless(entry.text("name"), entry.at("value")),
            _ => true,
        },
        [Segment::Index(_)] => !is_harmless(entry.text("name"), entry.at("value")),
        [flag] => !is_harmless(flag.name().unwrap_or_default(), entry),
        _ => true,
    }
}

/// Whether the last name in `field` may hold a value, as `--token abc` does. In `{token: ab,cd}`,
/// the rest of the value is a name that has no value.
pub(super) fn hides_name(field: &FieldPath, object: &Value) -> bool {
    let is_in_block = depth_of_block(field).is_some_and(|depth| depth < field.segments().len());
    let name = field.segments().last().and_then(Segment::name).filter(|_| is_in_block);
    name.is_some_and(|name| {
        let has_no_value = field.is_written_in(object) && field.find(object).is_none();
        !is_name(name) || has_no_value && !["name", "value"].contains(&name)
    })
}

/// Adds the values of all flags at or below `value` that may be secret.
pub(super) fn collect_values<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    for item in value.as_array().into_iter().flatten() {
        collect_values(item, found);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        if !is_block(name) {
            collect_values(member, found);
            continue;
        }
        let named = member.as_object().into_iter().flatten().map(|(name, it)| (name.as_str(), it));
        let items = member.as_array().into_iter().flatten();
        let flags = named.chain(items.map(|item| (item.text("name"), item.at("value"))));
        let secret = flags.filter(|(name, value)| !is_harmless(name, value));
        found.extend(secret.filter_map(|(_, value)| value.as_str()));
    }
}

/// How many segments of `field` lead to the block that it is or lies in.
fn depth_of_block(field: &FieldPath) -> Option<usize> {
    field.segments().iter().position(|it| it.name().is_some_and(is_block)).map(|at| at + 1)
}

/// `extraArgs`, `kubeletExtraArgs` and `extraEnvs`, also where they are misplaced or misspelt.
fn is_block(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("extraarg") || name.contains("extraenv")
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn is_harmless(name: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    let is_path = text.starts_with('/') && PATH_ENDINGS.iter().any(|end| name.ends_with(end));
    let has_further_flags = text.split_whitespace().skip(1).any(|word| word.starts_with('-'));
    (HARMLESS.contains(&name) || is_path) && !has_further_flags
}
