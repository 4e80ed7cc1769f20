//! Where kustomize takes a text for the name of a file, and which names it takes for URLs.

use serde_json::Value;

use crate::manifest::renderer::Remote;

/// The keys of a kustomization that list files, folders, URLs, or settings written in place.
const ENTRY_KEYS: [&str; 9] = [
    "resources",
    "bases",
    "components",
    "crds",
    "configurations",
    "generators",
    "transformers",
    "validators",
    "patchesstrategicmerge",
];
/// The keys of a kustomization that hold the settings of built-in plug-ins which read files.
const SETTINGS_KEYS: [&str; 6] = [
    "patches",
    "patchesjson6902",
    "replacements",
    "openapi",
    "configmapgenerator",
    "secretgenerator",
];
/// The members of such settings that name files: all that reach `Load` in kustomize's `api/`.
const FILE_KEYS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetfilepath"];

/// A key as Go compares it with the name of a field. kustomize takes keys in any such spelling.
pub(super) fn folded(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}

/// The member of `settings` that kustomize takes for `key`. The last spelling counts.
pub(super) fn member<'a>(settings: &'a Value, key: &str) -> &'a Value {
    let (members, key) = (settings.as_object().into_iter().flatten(), folded(key));
    members.rev().find(|(name, _)| folded(name) == key).map_or(&Value::Null, |(_, value)| value)
}

/// The items of a list, or else the value itself.
fn each(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        single => std::slice::from_mut(single),
    }
}

/// Visits each name under one folded `key` of a kustomization. The visitor may change it.
pub(super) fn visit_member(key: &str, member: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    for item in each(member) {
        match item {
            // Old versions of kustomize take `patches` as a list of names too.
            Value::String(entry) if ENTRY_KEYS.contains(&key) || key == "patches" => visit(entry),
            settings if SETTINGS_KEYS.contains(&key) => visit_settings(settings, visit),
            _ => {}
        }
    }
}

/// Visits each name of a file in the settings of one plug-in.
pub(super) fn visit_settings(settings: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    for (key, member) in settings.as_object_mut().into_iter().flatten() {
        let key = folded(key);
        for item in each(member) {
            match item {
                Value::String(source) if key == "files" => {
                    // A generator's file may be written as `KEY=NAME`.
                    let mut name = source.split_off(source.find('=').map_or(0, |at| at + 1));
                    visit(&mut name);
                    source.push_str(&name);
                }
                Value::String(name) if FILE_KEYS.contains(&key.as_str()) => visit(name),
                inner if key == "replacements" || key == "secretfrom" => {
                    visit_settings(inner, visit);
                }
                _ => {}
            }
        }
    }
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    (folded(start) == prefix).then_some(rest)
}

pub(super) fn is_local_url(name: &str) -> bool {
    without_prefix(without_prefix(name, "git::").unwrap_or(name), "file:").is_some()
}

/// Whether kustomize fetches this even if there is a file of that name.
pub(super) fn is_web_url(name: &str) -> bool {
    ["http:", "https:"].iter().any(|scheme| without_prefix(name, scheme).is_some())
}

/// What kustomize would fetch for `name`. See `extractHost` in its `api/internal/git/repospec.go`.
pub(super) fn remote(name: &str) -> Option<Remote> {
    let url = without_prefix(name, "git::").unwrap_or(name);
    let url = url.split('?').next().unwrap_or(url);
    let schemes = ["https://", "http://", "ssh://"];
    let after_scheme = schemes.iter().find_map(|scheme| without_prefix(url, scheme));
    let is_short_form = url.split_once('@').is_some_and(|(user, _)| is_made_of(user, "-"))
        || ["github.com/", "github.com:"].iter().any(|host| without_prefix(url, host).is_some());
    let rest = after_scheme.or(is_short_form.then_some(url))?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, after_colon) = address.split_once(':').unwrap_or((address, ""));
    let is_port = after_colon.chars().all(|it| it.is_ascii_digit());
    // kustomize, git and ssh disagree about where the host is in any other URL.
    let is_clear = is_made_of(host, "-._")
        && is_made_of(user, "-._:${}")
        && without_prefix(user, "github.com").is_none()
        && (is_port || !path.contains('@'))
        && (is_web_url(url) || !rest.contains(['[', '%']));
    if !is_clear {
        let name = rest.rsplit('@').next().unwrap_or_default().to_owned();
        return Some(Remote { host: String::new(), name });
    }
    let start = if is_port { address.to_owned() } else { format!("{host}/{after_colon}") };
    let name = format!("{start}/{path}").trim_end_matches('/').to_owned();
    Some(Remote { host: host.to_ascii_lowercase(), name })
}

/// Whether a text has only letters, digits and those `signs`.
fn is_made_of(text: &str, signs: &str) -> bool {
    text.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_known_by_its_host_and_named_without_credentials() {
        for (url, host, name) in [
            (
                "https://me:pw@Git.example.test/a/b?ref=v1",
                "git.example.test",
                "Git.example.test/a/b",
            ),
            ("git::ssh://git@example.test:22/a//b", "example.test", "example.test:22/a//b"),
            ("git@example.test:a/b.git", "example.test", "example.test/a/b.git"),
            ("github.com/a/b/c?ref=v1", "github.com", "github.com/a/b/c"),
            ("https://me:p/w@example.test/a", "", "example.test/a"),
            ("ssh://a.example.test#@b.example.test/a/b", "", "b.example.test/a/b"),
            ("ssh://a.example.test/a@[b.example.test]/b", "", "[b.example.test]/b"),
            ("https://github.com:a@example.test/a/b", "", "example.test/a/b"),
        ] {
            assert_eq!(remote(url), Some(Remote { host: host.into(), name: name.into() }), "{url}");
        }
        for local in ["a.yaml", "../example.test/a", "kind: A\nowner: me@example.test"] {
            assert_eq!(remote(local), None, "{local}");
        }
    }
}
