//! From Go's syntax for regular expressions to that of the regex crate.
//!
//! In Go, `\d`, `\s`, `\w` and `\b` are ASCII, a brace that counts nothing is a plain character,
//! and classes neither nest nor intersect. Whatever is not known to mean the same is refused.

use super::INVALID;
use crate::syntax::go_template::budget::{Outcome, RARE_CASE};

const MAX_LENGTH: usize = 4 << 10;
/// Go's limit on a count, and on the product of nested counts.
const MAX_COUNT: usize = 1000;

pub(super) struct Translation {
    pub pattern: String,
    pub states: usize,
}

pub(super) fn translate(source: &str) -> Outcome<Translation> {
    if source.len() > MAX_LENGTH {
        return Err(RARE_CASE);
    }
    let mut reader = Reader { rest: source, pattern: String::new(), counts: 1, largest_count: 1 };
    let mut can_repeat = false;
    while !reader.rest.is_empty() {
        can_repeat = match reader.repetition()? {
            true if can_repeat => false,
            true => return Err(RARE_CASE),
            false => reader.item()?,
        };
    }
    Ok(Translation {
        states: source.len() * reader.counts.max(reader.largest_count),
        pattern: reader.pattern,
    })
}

struct Reader<'s> {
    rest: &'s str,
    pattern: String,
    /// The product of the counts that follow a group, and so may multiply others.
    counts: usize,
    largest_count: usize,
}

/// What an escape or a character stands for.
enum Atom {
    Character(char),
    Class(&'static str),
}

impl Reader<'_> {
    fn next(&mut self) -> Outcome<char> {
        let mut characters = self.rest.chars();
        let next = characters.next().ok_or(INVALID)?;
        self.rest = characters.as_str();
        Ok(next)
    }

    /// Copies `text` if it is next.
    fn copy(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        self.pattern.push_str(text);
        true
    }

    fn push(&mut self, atom: &Atom) {
        match atom {
            Atom::Character(c) => self.pattern.push_str(&format!("\\x{{{:x}}}", u32::from(*c))),
            Atom::Class(class) => self.pattern.push_str(class),
        }
    }

    /// Copies a repetition if that is next.
    fn repetition(&mut self) -> Outcome<bool> {
        let found = self.copy("*") || self.copy("+") || self.copy("?") || self.count()?;
        if found {
            self.copy("?");
        }
        Ok(found)
    }

    fn count(&mut self) -> Outcome<bool> {
        let Some(after) = self.rest.strip_prefix('{') else { return Ok(false) };
        let end = after.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(after.len());
        let (inside, tail) = after.split_at(end);
        if !tail.starts_with('}') || !inside.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(false);
        }
        let mut count = 1;
        for text in inside.split(',').filter(|text| !text.is_empty()) {
            let number = text.parse::<usize>().ok().filter(|number| number.to_string() == text);
            count = count.max(number.ok_or(RARE_CASE)?);
        }
        if self.pattern.ends_with(')') {
            self.counts = self.counts.saturating_mul(count);
        } else {
            self.largest_count = self.largest_count.max(count);
        }
        if self.counts.saturating_mul(self.largest_count) > MAX_COUNT {
            return Err(RARE_CASE);
        }
        Ok(self.copy(&format!("{{{inside}}}")))
    }

    /// Translates anything but a repetition, and says whether one may follow.
    fn item(&mut self) -> Outcome<bool> {
        if self.copy("(") {
            self.group()?;
            return Ok(false);
        }
        if ["|", "^", "$", r"\A", r"\z"].iter().any(|text| self.copy(text)) {
            return Ok(false);
        }
        if let Some(rest) = self.rest.strip_prefix(r"\b") {
            self.rest = rest;
            self.pattern.push_str(r"(?-u:\b)");
            return Ok(false);
        }
        if self.copy("[") {
            self.class()?;
        } else if !self.copy(")") && !self.copy(".") {
            let atom = self.atom()?;
            self.push(&atom);
        }
        Ok(true)
    }

    fn group(&mut self) -> Outcome<()> {
        if ["?=", "?!", "?<=", "?<!"].iter().any(|lookaround| self.rest.starts_with(lookaround)) {
            return Err(INVALID);
        }
        let (allowed, ends): (fn(char) -> bool, &str) = if self.copy("?P<") {
            (|c| c.is_ascii_alphanumeric() || c == '_', ">")
        } else if self.copy("?") {
            (|c| "imsU".contains(c), ":)")
        } else {
            return Ok(());
        };
        loop {
            let c = self.next()?;
            self.pattern.push(c);
            if !allowed(c) {
                return if ends.contains(c) { Ok(()) } else { Err(RARE_CASE) };
            }
        }
    }

    fn class(&mut self) -> Outcome<()> {
        const NAMED: [&str; 8] =
            ["alnum", "alpha", "blank", "digit", "lower", "punct", "space", "upper"];
        self.copy("^");
        loop {
            if !self.rest.starts_with("[:") {
                self.range()?;
            } else if !NAMED.iter().any(|name| self.copy(&format!("[:{name}:]"))) {
                return Err(RARE_CASE);
            }
            if self.copy("]") {
                return Ok(());
            }
        }
    }

    fn range(&mut self) -> Outcome<()> {
        let low = self.atom()?;
        self.push(&low);
        if matches!(low, Atom::Character(_)) && !self.rest.starts_with("-]") && self.copy("-") {
            let high @ Atom::Character(_) = self.atom()? else { return Err(INVALID) };
            self.push(&high);
        }
        Ok(())
    }

    fn atom(&mut self) -> Outcome<Atom> {
        let first = self.next()?;
        if first != '\\' {
            return Ok(Atom::Character(first));
        }
        Ok(match self.next()? {
            'd' => Atom::Class("[0-9]"),
            'D' => Atom::Class("[^0-9]"),
            'w' => Atom::Class("[0-9A-Za-z_]"),
            'W' => Atom::Class("[^0-9A-Za-z_]"),
            's' => Atom::Class(r"[\t\n\f\r ]"),
            'S' => Atom::Class(r"[^\t\n\f\r ]"),
            'n' => Atom::Character('\n'),
            'r' => Atom::Character('\r'),
            't' => Atom::Character('\t'),
            c if c.is_ascii_punctuation() || c == ' ' => Atom::Character(c),
            _ => return Err(RARE_CASE),
        })
    }
}
