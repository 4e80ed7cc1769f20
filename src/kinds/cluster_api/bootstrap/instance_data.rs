//! The Jinja that cloud-init runs over all of the user data, and the variables that it is given.

use super::contains_any;
use super::machines::spelt_for_jinja;
use super::subject::Subject;
use crate::checks::first_boot::JINJA_SYNTAX;
use crate::checks::first_boot::encoding::Decoder;
use crate::checks::first_boot::templating::is_instance_data;
use crate::model::Text;
use crate::model::bootstrap::Format;
use crate::policy::{Findings, rules};
use crate::syntax::jinja::{self, Template};

rules! {
    /// Nothing fills in this variable: the provider offers no such key, or Jinja does not see the
    /// text. cloud-init writes CI_MISSING_JINJA_VAR in its place, which is no valid name or label.
    MISSING = warn "bootstrap-variable";
}

/// The variables that cloud-init has on every provider, and Jinja's own constants.
const KNOWN_VARIABLES: &[&str] = &[
    "ds",
    "v1",
    "local_hostname",
    "instance_id",
    "region",
    "availability_zone",
    "cloud_name",
    "cloud_id",
    "platform",
    "subplatform",
    "distro",
    "distro_version",
    "distro_release",
    "variant",
    "machine",
    "kernel_release",
    "system_platform",
    "python_version",
    "public_ssh_keys",
    "merged_cfg",
    "merged_system_cfg",
    "sys_info",
    "features",
    "userdata",
    "vendordata",
    "true",
    "false",
    "none",
];

/// A text that holds a Jinja tag.
struct Tagged<'a> {
    text: &'a Text,
    sort: TextSort,
}

#[derive(Clone, Copy, PartialEq)]
enum TextSort {
    Command,
    /// The provider runs it as a template of its own, so its tags may never reach Jinja.
    RenderedByProvider,
    Other,
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let runs_cloud_init =
        subject.format() == Format::CloudConfig && !subject.machines.imitate_cloud_init();
    if subject.format() == Format::Ignition {
        for Tagged { text, .. } in texts_with_tags(subject) {
            if uses_instance_data(text.as_str()) {
                let message = "has a variable of cloud-init, which Ignition does not fill in";
                findings.invalid(&MISSING, text, message);
            }
        }
    } else if runs_cloud_init && subject.bootstrap.user_data.is_jinja_template {
        check_encoded_files(subject, findings);
        check_templates(subject, &texts_with_tags(subject), findings);
    }
}

/// The texts that the machines get, in the order in which the provider writes them out.
fn texts_with_tags<'a>(subject: &Subject<'a>) -> Vec<Tagged<'a>> {
    let bootstrap = subject.bootstrap;
    let mut found = Vec::new();
    let mut add = |text: &'a Text, sort| {
        if jinja::has_tag(text.as_str()) {
            found.push(Tagged { text, sort });
        }
    };
    for file in subject.files() {
        let is_rendered = file.is_rendered_by_provider;
        let sort = if is_rendered { TextSort::RenderedByProvider } else { TextSort::Other };
        for text in [&file.path, &file.owner, &file.permissions, &file.content] {
            add(text, sort);
        }
    }
    if let Some(kubeadm) = subject.kubeadm() {
        let for_first_machine =
            kubeadm.cluster.settings_with_tags.iter().chain(&kubeadm.init.settings_with_tags);
        let for_first_machine = for_first_machine.filter(|_| subject.is_control_plane());
        for text in for_first_machine.chain(&kubeadm.join.settings_with_tags) {
            add(text, TextSort::Other);
        }
    }
    for command in bootstrap.commands.all() {
        add(command, TextSort::Command);
    }
    for text in bootstrap.user_data.settings_with_tags.iter().chain(&*bootstrap.user_data.ignition)
    {
        add(text, TextSort::Other);
    }
    found
}

fn uses_instance_data(text: &str) -> bool {
    text.split("{{").skip(1).any(|expression| is_instance_data(expression.trim_start()))
}

fn check_encoded_files(subject: &Subject<'_>, findings: &mut Findings) {
    let mut decoder = Decoder::new();
    for file in subject.files().filter(|file| file.encoding.is_set()) {
        let encoded = file.content.as_str().as_bytes();
        let decoded = decoder.decode(encoded, Some(file.encoding.as_str())).unwrap_or_default();
        if uses_instance_data(&String::from_utf8_lossy(&decoded)) {
            let message = "is encoded, so Jinja does not see its variables";
            findings.invalid(&MISSING, &file.content, message);
        }
    }
}

/// What holds for all of the user data, which is one template.
struct Scope {
    /// The keys of `ds.meta_data`, if all of them are known.
    metadata_keys: Option<Vec<String>>,
    /// Whether it has a `{% %}`, which may define a variable or keep an expression from running.
    has_statements: bool,
    /// Whether the provider puts a backslash before each double quote of a command.
    escapes_commands: bool,
}

fn check_templates(subject: &Subject<'_>, texts: &[Tagged<'_>], findings: &mut Findings) {
    if texts.is_empty() {
        return;
    }
    let sources = Vec::from_iter(texts.iter().map(|tagged| tagged.text.as_str()));
    let scope = Scope {
        metadata_keys: subject.machines.metadata_keys(subject.neighbours),
        has_statements: sources.iter().any(|source| source.contains("{%")),
        escapes_commands: subject.bootstrap.user_data.is_pasted,
    };
    // A block may open in one text and close in another. What lies between them may be raw text.
    let has_split_block = scope.has_statements
        && Template::parse(&sources.join("\n")).is_ok()
        && sources.iter().any(|source| Template::parse(source).is_err());
    let is_certain = subject.machines.are_sure_to_run_jinja() && !has_split_block;
    findings.certain_if(is_certain, |findings| {
        for tagged in texts.iter().filter(|it| it.sort != TextSort::RenderedByProvider) {
            match Template::parse(tagged.text.as_str()) {
                Ok(template) => {
                    for code in template.expressions() {
                        check_expression(code, tagged, &scope, findings);
                    }
                }
                Err(_) if has_split_block => {}
                Err(fault) => {
                    // Certain: cloud-init `cloudinit/handlers/jinja_template.py` drops all of the
                    // user data in `handle_part`.
                    findings
                        .invalid(&JINJA_SYNTAX, tagged.text, format!("must be valid Jinja: {fault}"))
                        .hint("put other braces between {% raw %} and {% endraw %}, or encode the file");
                }
            }
        }
    });
}

/// `code` is what stands between `{{` and `}}`.
fn check_expression(code: &str, tagged: &Tagged<'_>, scope: &Scope, findings: &mut Findings) {
    let field = tagged.text;
    let lookup = KeyLookup::at_start_of(code);
    let has_fallback = scope.has_statements || contains_any(code, &["default", " or ", " if "]);
    let is_escaped = scope.escapes_commands && tagged.sort == TextSort::Command;
    if is_escaped && has_double_quotes(code) {
        let message = "may not have double quotes inside {{ }}, as Cluster API escapes them";
        // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/commands.go` puts a backslash,
        // which Jinja cannot read, before each in `commandsTemplate`.
        findings.invalid(&JINJA_SYNTAX, field, message).hint("use single quotes");
    } else if lookup.as_ref().is_some_and(KeyLookup::is_cut_at_hyphen) {
        let message = "has a key with a hyphen, which Jinja takes for a subtraction";
        // Certain: cloud-init `cloudinit/handlers/jinja_template.py` drops all of the user data in
        // `render_jinja_payload`, if Jinja gets as far as the subtraction.
        findings
            .invalid(&JINJA_SYNTAX, field, message)
            .hint("write it with an underscore")
            .certain_if(!scope.has_statements && !code.contains(" if "));
    } else if let Some(keys) = &scope.metadata_keys
        && lookup.is_some_and(|lookup| lookup.misses(keys))
        && !has_fallback
    {
        findings
            .invalid(
                &MISSING,
                field,
                "uses a key of ds.meta_data that these machines are not given",
            )
            .hint(format!("they have {}", keys.join(", ")));
    } else if starts_with_unknown_variable(code) && !has_fallback {
        findings
            .invalid(&MISSING, field, "has a variable that cloud-init does not know")
            .hint("put another tool's braces between {% raw %} and {% endraw %}");
    }
}

/// Whether the code has a double quote outside single quotes. Inside them the escaping does no
/// harm, since Jinja reads `\"` there as a double quote.
fn has_double_quotes(code: &str) -> bool {
    let mut outside_single_quotes = code.split('\'').step_by(2);
    outside_single_quotes.any(|part| part.contains('"'))
}

/// An expression that calls a function is left alone, since Jinja has functions of its own.
fn starts_with_unknown_variable(code: &str) -> bool {
    let name = leading_name(code);
    name.starts_with(char::is_alphabetic) && !KNOWN_VARIABLES.contains(&name) && !code.contains('(')
}

fn leading_name(code: &str) -> &str {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// `ds.meta_data.KEY` or `ds.meta_data['KEY']`.
struct KeyLookup<'a> {
    key: &'a str,
    /// The code after a key that is written without quotes.
    after: &'a str,
}

impl<'a> KeyLookup<'a> {
    fn at_start_of(code: &'a str) -> Option<Self> {
        let access = code.strip_prefix("ds.meta_data")?;
        if let Some(rest) = access.strip_prefix('.') {
            let key = leading_name(rest);
            return Some(Self { key, after: rest.strip_prefix(key)? });
        }
        let key = access.strip_prefix('[')?.split(['"', '\'']).nth(1)?;
        Some(Self { key, after: "" })
    }

    /// Whether the key goes on after a hyphen, as in `ds.meta_data.local-hostname`. If `ds` follows
    /// the hyphen, a real subtraction may be meant.
    fn is_cut_at_hyphen(&self) -> bool {
        let subtracted = self.after.strip_prefix('-').map_or("", leading_name);
        subtracted.starts_with(char::is_alphabetic) && subtracted != "ds"
    }

    fn misses(&self, keys: &[String]) -> bool {
        let is_method = self.after.starts_with('(');
        !self.key.is_empty() && !is_method && !keys.contains(&spelt_for_jinja(self.key))
    }
}
