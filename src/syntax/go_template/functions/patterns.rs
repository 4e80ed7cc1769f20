//! Sprig's `regex.go`.

mod syntax;

use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Table};
use crate::syntax::go_template::budget::{Budget, Outcome, RARE_CASE, Stop, VALUE_COST};
use crate::syntax::go_template::value::{Element, Value};

const INVALID: Stop = Stop::Fails("is given a regular expression that Go does not accept");
const MAX_COMPILED: usize = 256 << 10;

pub(super) const FUNCTIONS: Table = &[
    ("regexMatch", |call| match Search::take(call) {
        Err(INVALID) => call.text().map(|_| false.into()),
        search => Ok(search?.is_match().into()),
    }),
    ("mustRegexMatch", |call| Ok(Search::take(call)?.is_match().into())),
    ("regexFind mustRegexFind", |call| {
        let Search { pattern, text } = Search::take(call)?;
        Ok(pattern.regex.find(&text).map_or("", |found| found.as_str()).into())
    }),
    ("regexFindAll mustRegexFindAll", |call| {
        let (search, most) = (Search::take(call)?, most(call)?);
        let found = search
            .all(call.budget())
            .take(most)
            .map(|found| Ok(Value::from(found?.get_match().as_str())));
        let found = found.collect::<Outcome<Vec<_>>>()?;
        Ok(if found.is_empty() { Value::nil_list(Element::Text) } else { Value::texts(found) })
    }),
    ("regexReplaceAll mustRegexReplaceAll", |call| {
        Search::take(call)?.replace(&call.text()?, call.budget())
    }),
    ("regexReplaceAllLiteral mustRegexReplaceAllLiteral", |call| {
        Search::take(call)?.replace(&call.text()?.replace('$', "$$"), call.budget())
    }),
    ("regexSplit mustRegexSplit", |call| Search::take(call)?.split(most(call)?, call.budget())),
    ("regexQuoteMeta", |call| {
        let escape = |c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
        Ok(String::from_iter(call.text()?.chars().flat_map(escape)).into())
    }),
];

/// A negative limit is none.
fn most(call: &mut Call<'_>) -> Outcome<usize> {
    Ok(call.int()?.try_into().unwrap_or(usize::MAX))
}

pub(super) struct Pattern {
    regex: Regex,
    /// Roughly the number of its states, each of which a search may try at each byte.
    states: usize,
}

struct Search {
    pattern: Rc<Pattern>,
    text: Rc<str>,
}

impl Search {
    /// Takes the pattern and the text.
    fn take(call: &mut Call<'_>) -> Outcome<Self> {
        let source = call.text()?;
        let pattern = match call.context.patterns.get(&source) {
            Some(known) => Rc::clone(known),
            None => {
                call.budget().spend(MAX_COMPILED)?;
                let translation = syntax::translate(&source)?;
                let mut builder = RegexBuilder::new(&translation.pattern);
                let regex = builder.size_limit(MAX_COMPILED).dfa_size_limit(MAX_COMPILED).build();
                Rc::new(Pattern {
                    regex: regex.map_err(|_| RARE_CASE)?,
                    states: translation.states,
                })
            }
        };
        call.context.patterns.insert(source, Rc::clone(&pattern));
        let text = call.text()?;
        call.budget().spend_each(text.len(), 4 * pattern.states)?;
        Ok(Self { pattern, text })
    }

    fn is_match(&self) -> bool {
        self.pattern.regex.is_match(&self.text)
    }

    /// Finding one match can take reading all the rest of the text, so each is paid for.
    fn all<'s>(&'s self, budget: &'s Budget) -> impl Iterator<Item = Outcome<Captures<'s>>> {
        self.pattern.regex.captures_iter(&self.text).map(|found| {
            let rest = self.text.len() - found.get_match().start();
            budget.spend_each(self.pattern.states + 1, VALUE_COST + rest / 8).map(|()| found)
        })
    }

    fn replace(&self, replacement: &str, budget: &Budget) -> Outcome {
        let (mut result, mut copied) = (String::new(), 0);
        for found in self.all(budget) {
            let found = found?;
            result.extend(self.text.get(copied..found.get_match().start()));
            budget.spend(replacement.len())?;
            expand(replacement, &found, &mut result, budget)?;
            copied = found.get_match().end();
        }
        result.extend(self.text.get(copied..));
        Ok(result.into())
    }

    /// Mirrors `Regexp.Split`.
    fn split(&self, most: usize, budget: &Budget) -> Outcome {
        if most == 0 {
            return Ok(Value::nil_list(Element::Text));
        }
        if self.text.is_empty() && self.pattern.states > 0 {
            return Ok(Value::texts([""]));
        }
        let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
        for found in self.all(budget).take(most) {
            if parts.len() == most - 1 {
                break;
            }
            let found = found?.get_match();
            end = found.start();
            parts.extend(self.text.get(start..end).filter(|_| found.end() != 0));
            start = found.end();
        }
        parts.extend(self.text.get(start..).filter(|_| end != self.text.len()));
        Ok(Value::texts(parts))
    }
}

/// Mirrors `Regexp.Expand`.
fn expand(
    replacement: &str,
    found: &Captures<'_>,
    result: &mut String,
    budget: &Budget,
) -> Outcome<()> {
    let mut rest = replacement;
    while let Some((before, after)) = rest.split_once('$') {
        result.push_str(before);
        let inside = after.strip_prefix('{').unwrap_or(after);
        let end = inside.find(|c: char| !c.is_alphanumeric() && c != '_');
        let (name, tail) = inside.split_at(end.unwrap_or(inside.len()));
        let tail = if after.starts_with('{') { tail.strip_prefix('}') } else { Some(tail) };
        let Some(tail) = tail.filter(|_| !name.is_empty()) else {
            result.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let group = number.map_or_else(|| found.name(name), |number| found.get(number));
        budget.spend(group.map_or(0, |group| group.len()))?;
        result.extend(group.map(|group| group.as_str()));
        rest = tail;
    }
    result.push_str(rest);
    Ok(())
}
