//! Telling a template that was never rendered from a manifest that is merely wrong.
//!
//! Manifests carry templates and shell variables in their strings on purpose, so this only ever
//! explains a fault that was found by other means.

use super::Fault;
use super::source::lines;

const RENDER: &str = "render the template first, as in `helm template CHART | nodegate check -`";
const SUBSTITUTE: &str =
    "substitute the `${VARIABLE}` first, with `envsubst` or `clusterctl generate`";

/// The hint for a wrong value that looks as if a tool should have replaced it.
pub(crate) fn placeholder(value: &str) -> Option<&'static str> {
    if value.trim_end().contains('\n') {
        return None;
    }
    if mentions_helm(value) {
        return Some(RENDER);
    }
    // With several words it is more likely a command, whose variables are the shell's.
    let (before, name, after) = variable(value)?;
    let is_word = ![before, after.trim_end()].iter().any(|text| text.contains(char::is_whitespace));
    (is_word && !["HOME", "PATH", "PWD", "USER"].contains(&name)).then_some(SUBSTITUTE)
}

/// Replaces `fault` if a placeholder stands where YAML's structure should, on its line or above.
/// `text` is the document, which starts at `base`.
pub(super) fn blame(text: &str, base: usize, fault: Fault) -> Fault {
    let mut block_indent = None;
    for (start, line) in lines(text, 0).take_while(|(start, _)| base + start <= fault.offset) {
        let content = line.trim_start_matches([' ', '-']);
        let indent = line.len() - line.trim_start().len();
        if content.trim().is_empty() || block_indent.is_some_and(|parent| indent > parent) {
            continue;
        }
        let content = content.split(" #").next().unwrap_or_default();
        if content.starts_with('#') {
            continue;
        }
        let value = content.split_once(": ").map_or(content, |(_, value)| value).trim();
        let parent = if value == content.trim() {
            indent
        } else {
            line.len() - line.trim_start_matches([' ', '-']).len()
        };
        let last_word = value.rsplit(' ').next().unwrap_or_default();
        block_indent = last_word.starts_with(['|', '>']).then_some(parent);

        let at = |mark| base + start + line.find(mark).unwrap_or_default();
        let is_faulty = fault.offset < base + start + line.len();
        let in_brackets = value.starts_with(['[', '{']) && !value.contains(['"', '\'']);
        if content.starts_with("{{")
            || value.starts_with("{{")
            || is_faulty && mentions_helm(content)
            || in_brackets && value.contains("{{")
        {
            return Fault::new(at("{{"), "this is an unrendered Helm or Go template").hint(
                "render it first, as with `helm template`; if the braces are meant to stay, quote the value",
            );
        }
        let stands_alone = line.trim_start().starts_with("${");
        if (stands_alone || in_brackets) && variable(content).is_some() {
            return Fault::new(at("${"), "this is an unsubstituted variable").hint(SUBSTITUTE);
        }
    }
    fault
}

fn mentions_helm(text: &str) -> bool {
    const MARKS: [&str; 5] = [".Values", ".Release.", ".Chart.", "include \"", ".Capabilities."];
    let mut actions = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
    actions.any(|(action, _)| MARKS.iter().any(|mark| action.contains(mark)))
}

/// Splits at the first `${NAME}` or `${NAME:=default}`.
fn variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (inside, after) = rest.split_once('}')?;
    let name = inside.split([':', '=', '-']).next()?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((before, name, after))
}
