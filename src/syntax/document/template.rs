//! Telling a template that was never rendered from a manifest that is merely wrong.
//!
//! Manifests carry templates and shell variables in their strings on purpose, so this only ever
//! explains a fault that was found by other means.

use super::Fault;
use super::source::lines;
use crate::syntax::placeholder::{Form, Variable, has_form, has_helm_action};

/// A language whose placeholders break YAML until they are filled in.
struct Language {
    opening: &'static str,
    message: &'static str,
    hint: &'static str,
}

const JINJA: Language = Language {
    opening: "{%",
    message: "this is an unrendered Jinja template",
    hint: "render it first, with Jinja or Ansible",
};
const GO_TEMPLATE: Language = Language {
    opening: "{{",
    message: "this is an unrendered Helm or Go template",
    hint: "render it first, as with `helm template`, or quote braces that must stay",
};
const ENVSUBST: Language = Language {
    opening: "${",
    message: "this is an unsubstituted variable",
    hint: "substitute the `${VARIABLE}` first, with `--var`, `--env-file` or `envsubst`",
};

/// Replaces `fault` if a placeholder stands where YAML's structure should, on its line or above.
/// `text` is the document, which starts at `base`.
pub(super) fn blame(text: &str, base: usize, fault: Fault) -> Fault {
    for (start, text) in structure(text).take_while(|(start, _)| base + start <= fault.offset) {
        let line_start = base + start;
        let entry = text.trim_start_matches([' ', '-']);
        let value = entry.split_once(": ").map_or(entry, |(_, value)| value).trim();
        let line = Line { text, entry, value, is_faulty: fault.offset < line_start + text.len() };
        if let Some(Language { opening, message, hint }) = line.language() {
            let offset = line_start + text.find(opening).unwrap_or_default();
            return Fault { is_template: true, ..Fault::new(offset, message).hint(hint) };
        }
    }
    fault
}

struct Line<'a> {
    text: &'a str,
    /// The text after the indentation and any dashes.
    entry: &'a str,
    /// The text after the key, or the entry if it has no key.
    value: &'a str,
    /// Whether the parser has stopped on this line.
    is_faulty: bool,
}

impl Line<'_> {
    fn language(&self) -> Option<Language> {
        let is_in_brackets =
            self.value.starts_with(['[', '{']) && !self.value.contains(['"', '\'']);
        if self.starts_with(JINJA.opening) {
            return Some(JINJA);
        }
        if self.starts_with(GO_TEMPLATE.opening)
            || is_in_brackets && has_form(self.value, Form::Action)
            || self.is_faulty && (has_helm_action(self.entry) || self.has_quotes_in_quoted_action())
        {
            return Some(GO_TEMPLATE);
        }
        let is_in_structure =
            is_in_brackets || self.text.trim_start().starts_with(ENVSUBST.opening);
        (is_in_structure && Variable::braced(self.entry).is_some()).then_some(ENVSUBST)
    }

    fn starts_with(&self, opening: &str) -> bool {
        self.entry.starts_with(opening) || self.value.starts_with(opening)
    }

    /// As in `"{{ default "a" .b }}"`, where the inner quote ends the string for YAML.
    fn has_quotes_in_quoted_action(&self) -> bool {
        self.value.starts_with('"')
            && has_form(self.value, Form::Action)
            && self.value.matches('"').count() > 2
    }
}

/// The lines outside block scalars, without comments. It goes by indentation alone, because the
/// parser has given up.
fn structure(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut block_parent = None;
    lines(text, 0).filter_map(move |(start, line)| {
        let indent = line.len() - line.trim_start().len();
        if line.trim().is_empty() || block_parent.is_some_and(|parent| indent > parent) {
            return None;
        }
        let line = line.split(" #").next().filter(|line| !line.starts_with('#'))?;
        let key_column = line.len() - line.trim_start_matches([' ', '-']).len();
        let opens_block =
            line.split_whitespace().last().is_some_and(|word| word.starts_with(['|', '>']));
        block_parent = opens_block.then_some(if line.contains(": ") { key_column } else { indent });
        Some((start, line))
    })
}
