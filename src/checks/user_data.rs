//! User data that someone has written whole, as cloud-init will take it.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::policy::Json;
use crate::syntax::document;
use crate::syntax::libyaml::{self, Error};
use crate::syntax::placeholder::{Form, has_form};

const JINJA: &str = "## template: jinja";
const CLOUD_CONFIG: &str = "#cloud-config";
const HEADERS: &[&str] =
    &[CLOUD_CONFIG, JINJA, "#!", "#include", "#cloud-boothook", "#part-handler", "#ps1"];
/// By these, a text without a header is known to be meant for cloud-init.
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

/// Whether the text shows that the server runs cloud-init. Other systems also run scripts.
pub(crate) fn is_cloud_config(bytes: &[u8]) -> bool {
    [CLOUD_CONFIG, JINJA].iter().any(|header| bytes.trim_ascii().starts_with(header.as_bytes()))
}

/// Why the text would not have its effect, and whether that is certain. It quotes nothing.
pub(crate) fn fault(bytes: &[u8]) -> Option<(String, bool)> {
    let doubt = |message: &str| Some((message.to_owned(), false));
    let Ok(text) = str::from_utf8(bytes) else {
        return doubt("is not text, and Metal3 passes on only text");
    };
    let start = text.trim_start().chars().take(4096).collect::<String>().to_lowercase();
    let parsed = || document::parse(text).into_iter().next()?.ok().map(|document| document.value);
    if start.starts_with(CLOUD_CONFIG) {
        if let Err(Error::Syntax { offset, problem }) = libyaml::parse(text) {
            let line = text.get(..offset).map_or(0, |before| before.matches('\n').count()) + 1;
            let has_variable =
                text.lines().nth(line - 1).is_some_and(|it| has_form(it, Form::Braced));
            let is_rendered = !has_form(text, Form::Action) && !has_variable;
            // Certain: cloud-init `cloudinit/handlers/cloud_config.py` drops a part that it cannot
            // load in `handle_part`.
            return Some((format!("is not YAML in line {line}: {problem}"), is_rendered));
        }
        if ["{{ ds.", "{{ds.", "{{ v1.", "{{v1.", "{{ .", "{{."]
            .iter()
            .any(|tag| text.contains(tag))
        {
            return doubt(
                "has a template's variable, which is filled only below `## template: jinja`",
            );
        }
        let config = parsed()?;
        let lists =
            ["runcmd", "bootcmd", "write_files", "packages", "ssh_authorized_keys", "mounts"];
        let wrong = lists.into_iter().find(|key| config.at(key).is_object());
        return doubt(&format!("has a mapping under {}, where cloud-init needs a list", wrong?));
    }
    if HEADERS.iter().any(|header| start.starts_with(header)) || start.contains("mime-version:") {
        return None;
    }
    let decoded =
        BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).unwrap_or_default();
    if HEADERS.iter().any(|header| decoded.starts_with(header.as_bytes())) {
        return doubt("is base64 once too often");
    }
    let is_for_cloud_init = start.contains("cloud-config")
        || parsed().is_some_and(|config| MODULES.iter().any(|key| config.get(key).is_some()));
    doubt("does not start with #cloud-config, so cloud-init ignores it")
        .filter(|_| is_for_cloud_init)
}
