//! `${VARIABLE}` and its kin, filled as Flux and clusterctl fill them.
//!
//! The forms are those of fluxcd/pkg `envsubst/parse/parse.go` and `envsubst/funcs.go`. There is one
//! difference: in a file, a variable with neither a value nor a default is unknown rather than
//! empty, so it stays as it is written. So does what Flux cannot parse.

mod operation;
mod seal;
mod substitution;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::operation::Operation;
pub(crate) use self::seal::{is_sealed, plain_name, plain_text, sealed};
pub(crate) use self::substitution::Substitution;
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

/// Fills each document of a file that has not opted out.
pub(crate) fn fill_manifests(text: &str, variables: &Variables) -> Result<String, Excess> {
    let lookup = |name: &str| variables.get(name).map_or(Lookup::Unset, |it| Lookup::Value(it));
    let mut filler = Filler { lookup: &lookup, work: 0 };
    let documents = text.split("\n---").map(|document| {
        if is_disabled(document) { Ok(document.to_owned()) } else { filler.fill(document) }
    });
    Ok(documents.collect::<Result<Vec<_>, _>>()?.join("\n---"))
}

fn is_disabled(text: &str) -> bool {
    text.contains(SWITCH) && document::parse(text).iter().flatten().any(|it| opts_out(&it.value))
}

fn opts_out(object: &serde_json::Value) -> bool {
    let setting = |place| object.get("metadata")?.get(place)?.get(SWITCH)?.as_str();
    ["labels", "annotations"].map(setting).contains(&Some("disabled"))
}

/// What is known about a variable.
enum Lookup<'a> {
    Value(&'a str),
    /// Its default applies, if it has one.
    Unset,
    /// It may have a value that is not in view. The text, if any, says where that comes from.
    Hidden(&'a str),
}

/// Why an expression is not replaced.
enum Unfilled {
    Malformed,
    Excess,
}

struct Filler<'f, 'v> {
    lookup: &'f dyn Fn(&str) -> Lookup<'v>,
    work: usize,
}

impl Filler<'_, '_> {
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
        let written = start.strip_suffix(*cursor).unwrap_or_default();
        let has_unknown = arguments.iter().any(|argument| argument.contains("${"));
        let value = match (self.lookup)(name) {
            Lookup::Unset if operation == Operation::Default => "",
            Lookup::Unset | Lookup::Hidden("") => return Ok(format!("${{{written}")),
            Lookup::Value(value) if matches!(operation, Operation::Plain | Operation::Default) => {
                value
            }
            Lookup::Value(value) if !has_unknown && !is_sealed(value) => value,
            Lookup::Value(value) if !is_sealed(value) && !is_sealed(&arguments.concat()) => {
                return Ok(format!("${{{written}"));
            }
            Lookup::Value(origin) | Lookup::Hidden(origin) => {
                self.charge(origin.len())?;
                let name_with_seal = seal::on(name, &format!("{origin}{}", arguments.join("\n")));
                return Ok(format!("${{{}", written.replacen(name, &name_with_seal, 1)));
            }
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
