//! Telling a template that was never rendered from a manifest that is merely wrong.
//!
//! Manifests carry templates and shell variables in their strings on purpose, so this only ever
//! explains a fault that was found by other means.

use super::Fault;
use super::source::lines;

const RENDER: &str = "render the template first, as in `helm template CHART | nodegate check -`";
const SUBSTITUTE: &str =
    "substitute the `${VARIABLE}` first, with `--var`, `--env-file` or `envsubst`";
const UNRENDERED: &str = "this is an unrendered";
const UNSUBSTITUTED: &str = "this is an unsubstituted variable";

pub(crate) fn is_template(error: &super::Error) -> bool {
    error.message.starts_with(UNRENDERED) || error.message == UNSUBSTITUTED
}

/// The hint for a wrong value that looks as if a tool should have replaced it.
pub(crate) fn placeholder(value: &str) -> Option<&'static str> {
    if value.trim_end().contains('\n') {
        return None;
    }
    if mentions_helm(value) {
        return Some(RENDER);
    }
    variable_name(value).map(|_| SUBSTITUTE)
}

/// The name in a value such as `${NAME}`, `v${NAME}` or `<< NAME >>`.
pub(crate) fn variable_name(value: &str) -> Option<&str> {
    let angled = value.split_once("<<").and_then(|(before, rest)| {
        rest.split_once(">>").map(|(name, after)| (before, name.trim(), after))
    });
    let (before, name, after) = variable(value).or(angled.filter(|(_, name, _)| is_name(name)))?;
    // With several words it is more likely a command, whose variables are the shell's.
    let is_word = ![before, after.trim_end()].iter().any(|text| text.contains(char::is_whitespace));
    (is_word && !["HOME", "PATH", "PWD", "USER"].contains(&name)).then_some(name)
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Fills in each `${NAME}` that `value_of` knows, and each default in `${NAME:=default}`. Others stay.
pub(crate) fn substitute<'v>(text: &str, value_of: impl Fn(&str) -> Option<&'v str>) -> String {
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let found =
            piece.split_once('}').filter(|_| !filled.ends_with('$')).and_then(|(inside, after)| {
                let (name, default) = [":=", ":-", "="]
                    .iter()
                    .find_map(|mark| inside.split_once(mark))
                    .map_or((inside, None), |(name, default)| (name, Some(default)));
                Some((value_of(name.trim()).or(default).filter(|_| is_name(name.trim()))?, after))
            });
        let (value, after) = found.unwrap_or(("${", piece));
        filled.extend([value, after]);
    }
    filled
}

/// Replaces `fault` if a placeholder stands where YAML's structure should, on its line or above.
/// `text` is the document, which starts at `base`.
pub(super) fn blame(text: &str, base: usize, fault: Fault) -> Fault {
    for (start, line) in structure(text).take_while(|(start, _)| base + start <= fault.offset) {
        let at = |mark| base + start + line.find(mark).unwrap_or_default();
        let entry = line.trim_start_matches([' ', '-']);
        let value = entry.split_once(": ").map_or(entry, |(_, value)| value).trim();
        let in_brackets = value.starts_with(['[', '{']) && !value.contains(['"', '\'']);
        let is_faulty = fault.offset < base + start + line.len();
        if entry.starts_with("{%") || value.starts_with("{%") {
            let hint = "render it first, with Jinja or Ansible";
            return Fault::new(at("{%"), format!("{UNRENDERED} Jinja template")).hint(hint);
        }
        if entry.starts_with("{{")
            || value.starts_with("{{")
            || (in_brackets && value.contains("{{"))
            || (is_faulty
                && (mentions_helm(entry)
                    || value.starts_with("\"")
                        && value.contains("{{")
                        && value.matches('"').count() > 2))
        {
            let hint = "render it first, as with `helm template`, or quote braces that must stay";
            return Fault::new(at("{{"), format!("{UNRENDERED} Helm or Go template")).hint(hint);
        }
        if (in_brackets || line.trim_start().starts_with("${")) && variable(entry).is_some() {
            return Fault::new(at("${"), UNSUBSTITUTED).hint(SUBSTITUTE);
        }
    }
    fault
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

fn mentions_helm(text: &str) -> bool {
    const MARKS: [&str; 5] = [".Values", ".Release.", ".Chart.", "include \"", ".Capabilities."];
    let mut actions = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
    actions.any(|(action, _)| MARKS.iter().any(|mark| action.contains(mark)))
}

/// Splits at the first `${NAME}` or `${NAME:=default}`.
fn variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (inside, after) = rest.split_once('}')?;
    let name = inside.split([':', '=', '-']).next()?.trim();
    is_name(name).then_some((before, name, after))
}
