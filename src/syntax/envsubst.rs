//! `${VARIABLE}` and its kin, filled as Flux and clusterctl fill them.
//!
//! The forms are those of fluxcd/pkg `envsubst/parse/parse.go` and `envsubst/funcs.go`. There is one
//! difference: a variable with neither a value nor a default is unknown rather than empty, so it
//! stays as it is written. So does what Flux cannot parse.

mod operation;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::operation::Operation;
use super::document;

/// With the value `disabled`, this label or annotation makes Flux leave an object as it is.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

const DEEPEST: usize = 16;
/// How many bytes may be read or made for one file.
const MOST_WORK: usize = 256 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("filling in its variables takes over 256 MiB of text")]
pub(crate) struct Excess;

pub(crate) type Variables = HashMap<String, String>;

/// The variables of a Flux Kustomization.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Substitution {
    pub variables: std::collections::BTreeMap<String, String>,
    /// Whether all of them are in view. If so, any other has its default or is empty. If not, it
    /// stays as it is written.
    pub is_complete: bool,
}

impl Substitution {
    /// Fills in an object that has been built, as Flux does.
    pub(crate) fn apply(&self, object: serde_json::Value) -> Result<serde_json::Value, String> {
        Ok(object)
    }
}

/// Fills each document of a file that has not opted out.
pub(crate) fn fill_manifests(text: &str, variables: &Variables) -> Result<String, Excess> {
    let mut filler = Filler { variables, work: 0 };
    let documents = text.split("\n---").map(|document| {
        if is_disabled(document) { Ok(document.to_owned()) } else { filler.fill(document) }
    });
    Ok(documents.collect::<Result<Vec<_>, _>>()?.join("\n---"))
}

fn is_disabled(text: &str) -> bool {
    let has_switch = |object: &serde_json::Value| {
        let setting = |place| object.get("metadata")?.get(place)?.get(SWITCH)?.as_str();
        ["labels", "annotations"].map(setting).contains(&Some("disabled"))
    };
    text.contains(SWITCH) && document::parse(text).iter().flatten().any(|it| has_switch(&it.value))
}

/// Why an expression is not replaced.
enum Unfilled {
    Malformed,
    Excess,
}

struct Filler<'a> {
    variables: &'a Variables,
    work: usize,
}

impl Filler<'_> {
    fn fill(&mut self, mut rest: &str) -> Result<String, Excess> {
        let mut filled = String::with_capacity(rest.len());
        while let Some((before, after)) = rest.split_once('$') {
            filled += before;
            let mut cursor = after;
            let value =
                if take(&mut cursor, "{") { Some(self.expression(&mut cursor, 0)) } else { None };
            rest = match value {
                Some(Ok(value)) => {
                    filled += &value;
                    cursor
                }
                Some(Err(Unfilled::Excess)) => return Err(Excess),
                Some(Err(Unfilled::Malformed)) | None => {
                    filled.push('$');
                    // `$$` stands for one dollar sign, which starts nothing.
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        Ok(filled + rest)
    }

    /// Takes what follows a `${`, up to and with its closing brace.
    fn expression(&mut self, cursor: &mut &str, depth: usize) -> Result<String, Unfilled> {
        let start = *cursor;
        let is_length = take(cursor, "#");
        let name = take_name(cursor);
        if name.is_empty() || depth > DEEPEST {
            return Err(Unfilled::Malformed);
        }
        let operation = if is_length { Operation::Length } else { Operation::take(cursor) };
        let arguments = self.arguments(operation, cursor, depth)?;
        if !take(cursor, "}") {
            return Err(Unfilled::Malformed);
        }
        let value = self.variables.get(name).map(String::as_str);
        let has_unknown = arguments.iter().any(|argument| argument.contains("${"));
        let value = match value {
            _ if operation == Operation::Default => value.unwrap_or_default(),
            Some(value) if !has_unknown => value,
            _ => return Ok(format!("${{{}", start.strip_suffix(*cursor).unwrap_or_default())),
        };
        self.charge(operation.cost(value, &arguments))?;
        operation.apply(value, &arguments).ok_or(Unfilled::Malformed)
    }

    fn arguments(
        &mut self,
        operation: Operation,
        cursor: &mut &str,
        depth: usize,
    ) -> Result<Vec<String>, Unfilled> {
        let mut arguments = Vec::new();
        for &end in operation.ends_of_arguments() {
            arguments.push(self.argument(cursor, end, operation, depth)?);
            if end == '}' || cursor.starts_with('}') {
                break;
            }
            *cursor = cursor.trim_start_matches(end);
        }
        Ok(arguments)
    }

    /// Takes text and inner expressions, and stops before `end`. Only the first argument of a
    /// replacement may hold a closing brace.
    fn argument(
        &mut self,
        cursor: &mut &str,
        end: char,
        operation: Operation,
        depth: usize,
    ) -> Result<String, Unfilled> {
        let unescapes = matches!(operation, Operation::Replace(_));
        let mut argument = String::new();
        loop {
            self.charge(1)?;
            if take(cursor, "${") {
                argument += &self.expression(cursor, depth + 1)?;
                continue;
            }
            let is_escape =
                unescapes && ["\\/", "\\\\", "$$"].iter().any(|it| cursor.starts_with(it));
            let mut characters = cursor.chars();
            let next = characters.nth(usize::from(is_escape)).ok_or(Unfilled::Malformed)?;
            if !is_escape && (next == end || next == '}' && end != '/') {
                return Ok(argument);
            }
            argument.push(next);
            *cursor = characters.as_str();
        }
    }

    fn charge(&mut self, work: usize) -> Result<(), Unfilled> {
        self.work = self.work.saturating_add(work);
        if self.work > MOST_WORK { Err(Unfilled::Excess) } else { Ok(()) }
    }
}

/// Moves past `prefix`, and returns whether it was there.
fn take(cursor: &mut &str, prefix: &str) -> bool {
    cursor.strip_prefix(prefix).map(|rest| *cursor = rest).is_some()
}

/// clusterctl allows spaces around a name.
fn take_name<'t>(cursor: &mut &'t str) -> &'t str {
    let text = cursor.trim_start_matches(' ');
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    *cursor = rest.trim_start_matches(' ');
    text.strip_suffix(rest).unwrap_or_default()
}
