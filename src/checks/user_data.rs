//! User data that someone has written whole, as cloud-init will take it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::syntax::document;
use crate::syntax::libyaml::{self, Error};
use crate::syntax::placeholder::{Form, has_form};

const JINJA: &str = "## template: jinja";
const CLOUD_CONFIG: &str = "#cloud-config";
const HEADERS: &[&str] =
    &[CLOUD_CONFIG, JINJA, "#!", "#include", "#cloud-boothook", "#part-handler", "#ps1"];
/// Top-level keys of cloud-config. A text that has one of them is meant for cloud-init, even if it
/// has no header.
const MODULES: &[&str] = &[
    "bootcmd",
    "chpasswd",
    "hostname",
    "packages",
    "password",
    "runcmd",
    "ssh_authorized_keys",
    "ssh_pwauth",
    "users",
    "write_files",
];
/// The keys of cloud-config that must hold a list.
const LISTS: &[&str] =
    &["runcmd", "bootcmd", "write_files", "packages", "ssh_authorized_keys", "mounts"];
/// How cloud-init's instance data, or a field of a Go template, begins.
const TEMPLATE_VARIABLES: &[&str] = &["{{ ds.", "{{ds.", "{{ v1.", "{{v1.", "{{ .", "{{."];
/// cloud-init looks for a header in this many characters.
const SNIFFED: usize = 4096;

/// Whether the text shows that the server runs cloud-init. Other systems also run scripts.
pub(crate) fn is_cloud_config(bytes: &[u8]) -> bool {
    [CLOUD_CONFIG, JINJA].iter().any(|header| bytes.trim_ascii().starts_with(header.as_bytes()))
}

/// Why user data would not have its effect.
pub(crate) struct UserDataFault {
    /// It never quotes the user data.
    pub message: String,
    pub is_certain: bool,
}

impl UserDataFault {
    fn doubtful(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_certain: false }
    }
}

pub(crate) fn fault(bytes: &[u8]) -> Option<UserDataFault> {
    let Ok(text) = str::from_utf8(bytes) else {
        return Some(UserDataFault::doubtful("is not text, and Metal3 passes on only text"));
    };
    let start = text.trim_start().chars().take(SNIFFED).collect::<String>().to_lowercase();
    if start.starts_with(CLOUD_CONFIG) {
        return syntax_fault(text).or_else(|| cloud_config_fault(text));
    }
    let has_header = HEADERS.iter().any(|header| start.starts_with(header));
    if has_header || start.contains("mime-version:") {
        return None;
    }
    if hides_header_in_base64(text) {
        return Some(UserDataFault::doubtful("is base64 once too often"));
    }
    let has_module = |config: Value| MODULES.iter().any(|key| config.get(key).is_some());
    let is_for_cloud_init = start.contains("cloud-config") || parsed(text).is_some_and(has_module);
    is_for_cloud_init.then(|| {
        UserDataFault::doubtful("does not start with #cloud-config, so cloud-init ignores it")
    })
}

fn syntax_fault(text: &str) -> Option<UserDataFault> {
    let Err(Error::Syntax { offset, problem }) = libyaml::parse(text) else { return None };
    let line = text.get(..offset).map_or(0, |before| before.matches('\n').count()) + 1;
    let has_variable = text.lines().nth(line - 1).is_some_and(|it| has_form(it, Form::Braced));
    // A template may become valid YAML when it is filled in.
    let is_template = has_variable || has_form(text, Form::Action);
    // Certain: cloud-init `cloudinit/handlers/cloud_config.py` drops a part that it cannot
    // load in `handle_part`.
    let message = format!("is not YAML in line {line}: {problem}");
    Some(UserDataFault { message, is_certain: !is_template })
}

fn cloud_config_fault(text: &str) -> Option<UserDataFault> {
    if TEMPLATE_VARIABLES.iter().any(|start| text.contains(start)) {
        let message = "has a template's variable, which is filled only below `## template: jinja`";
        return Some(UserDataFault::doubtful(message));
    }
    let config = parsed(text)?;
    let key = LISTS.iter().find(|key| config.get(key).is_some_and(Value::is_object))?;
    Some(UserDataFault::doubtful(format!(
        "has a mapping under {key}, where cloud-init needs a list"
    )))
}

fn hides_header_in_base64(text: &str) -> bool {
    let decoded =
        BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).unwrap_or_default();
    HEADERS.iter().any(|header| decoded.starts_with(header.as_bytes()))
}

fn parsed(text: &str) -> Option<Value> {
    Some(document::parse(text).into_iter().next()?.ok()?.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_told_apart_and_only_broken_yaml_is_certain() {
        let encoded = BASE64_STANDARD.encode("#cloud-config\n");
        for (bytes, start, is_certain) in [
            (&b"\xff"[..], "is not text", false),
            (b"#cloud-config\na: [", "is not YAML", true),
            (b"#cloud-config\na: [ {{ name }}", "is not YAML", false),
            (b"#cloud-config\nhostname: '{{ v1.id }}'", "has a template's variable", false),
            (b"#cloud-config\nruncmd: {a: b}", "has a mapping under runcmd", false),
            (encoded.as_bytes(), "is base64", false),
            (b"runcmd: [reboot]", "does not start with #cloud-config", false),
        ] {
            let found = fault(bytes).unwrap();
            assert!(found.message.starts_with(start), "{}", found.message);
            assert_eq!(found.is_certain, is_certain, "{start}");
        }
    }

    #[test]
    fn sound_user_data_and_that_of_other_systems_has_no_fault() {
        for text in [
            "#cloud-config\nruncmd: [reboot]",
            "## template: jinja\n#cloud-config\nhostname: {{ v1.id }}",
            "#!/bin/sh\nreboot",
            r#"{"ignition": {"version": "3.4.0"}}"#,
        ] {
            assert!(fault(text.as_bytes()).is_none(), "{text}");
        }
    }
}
