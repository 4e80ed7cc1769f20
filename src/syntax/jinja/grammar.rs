//! What may stand inside a tag, and how statements nest. Whatever is in doubt passes.

use minijinja::Environment;

use super::{Fault, after_sign, is_space};

/// minijinja recurses once per operator, so it is not shown code that could exhaust the stack.
const LONGEST_JUDGED: usize = 256;
const DEEPEST_JUDGED: usize = 12;
/// Python's stack ends before this for every kind of bracket and block.
pub(super) const DEEPEST: usize = 256;

/// Each statement that opens a block, and the one that ends it.
const BLOCKS: [(&str, &str); 9] = [
    ("if", "endif"),
    ("for", "endfor"),
    ("set", "endset"),
    ("with", "endwith"),
    ("macro", "endmacro"),
    ("call", "endcall"),
    ("filter", "endfilter"),
    ("block", "endblock"),
    ("autoescape", "endautoescape"),
];

/// Follows the tags of one text.
#[derive(Default)]
pub(super) struct Grammar {
    open: Vec<Block>,
}

struct Block {
    end: &'static str,
    has_else: bool,
    /// How much of the text was left when it opened.
    rest: usize,
}

impl Grammar {
    /// Checks what follows `{{`, and returns the rest from the closing delimiter on.
    pub(super) fn expression<'a>(&self, body: &'a str) -> Result<&'a str, Fault> {
        let (code, end) = Code::read(body, "}}")?;
        code.judge("{{ ", " }}")?;
        Ok(end)
    }

    /// Checks what follows `{%`, and returns the rest from the closing delimiter on.
    pub(super) fn statement<'a>(&mut self, body: &'a str) -> Result<&'a str, Fault> {
        let (name, arguments) = split_word(body.trim_start_matches(is_space));
        let (code, end) = Code::read(arguments, "%}")?;
        match name {
            "if" | "elif" | "do" => code.judge("{{ ", " }}")?,
            "for" => code.judge("{% for ", " %}{% endfor %}")?,
            "set" if code.assigns => code.judge("{% set ", " %}")?,
            _ => {}
        }
        match name {
            "do" | "print" | "include" | "import" | "from" | "extends" => {}
            "set" if code.assigns => {}
            "elif" | "else" => {
                let block = self.open.last_mut().filter(|block| {
                    !block.has_else
                        && matches!((name, block.end), (_, "endif") | ("else", "endfor"))
                });
                block.ok_or(Fault::StrayStatement)?.has_else = name == "else";
            }
            _ => match BLOCKS.iter().find(|(start, end)| name == *start || name == *end) {
                Some(&(start, _)) if name == start && self.open.len() == DEEPEST => {
                    return Err(Fault::TooDeep);
                }
                Some(&(start, end)) if name == start => {
                    self.open.push(Block { end, has_else: false, rest: body.len() });
                }
                Some(_) => {
                    self.open.pop_if(|block| block.end == name).ok_or(Fault::StrayStatement)?;
                }
                None => return Err(Fault::UnknownStatement),
            },
        }
        Ok(end)
    }

    /// Reports a block that is still open, with how much of the text was left when it opened.
    pub(super) fn finish(self) -> Result<(), (usize, Fault)> {
        self.open.last().map_or(Ok(()), |block| Err((block.rest, Fault::Missing(block.end))))
    }
}

/// The inside of a tag.
#[derive(Default)]
struct Code {
    /// The same structure, with the strings, numbers and names that both engines can read.
    outline: String,
    /// It has a `=` outside all brackets.
    assigns: bool,
    /// It may be one of the constructs that only Jinja2 knows, such as a tuple without brackets.
    in_doubt: bool,
}

impl Code {
    /// Reads up to `closing`, which does not count inside a string or brackets.
    fn read<'a>(mut rest: &'a str, closing: &'static str) -> Result<(Self, &'a str), Fault> {
        let mut code = Self::default();
        let mut expected = Vec::new();
        while !(expected.is_empty() && after_sign(rest).starts_with(closing)) {
            let mut chars = rest.chars();
            let c = chars.next().ok_or(Fault::Missing(closing))?;
            if is_word(c) {
                let word;
                (word, rest) = split_word(rest);
                code.push_word(word);
                continue;
            }
            rest = chars.as_str();
            match c {
                '"' | '\'' => rest = after_string(rest, c)?,
                '(' | '[' | '{' if expected.len() == DEEPEST => return Err(Fault::TooDeep),
                '(' => expected.push(')'),
                '[' => expected.push(']'),
                '{' => expected.push('}'),
                ')' | ']' | '}' if expected.pop() != Some(c) => return Err(Fault::Expression),
                '=' => code.assigns |= expected.is_empty(),
                ',' => code.in_doubt |= matches!(expected.last(), None | Some(']')),
                ':' => code.in_doubt |= expected.is_empty(),
                _ => {}
            }
            code.in_doubt |= expected.len() > DEEPEST_JUDGED;
            code.push_symbol(c);
        }
        if rest.starts_with("+}}") { Err(Fault::Expression) } else { Ok((code, rest)) }
    }

    fn push_word(&mut self, word: &str) {
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            self.in_doubt |= self.outline.ends_with('.') || word.contains(char::is_alphabetic);
            self.outline.push('1');
        } else {
            // Jinja2 lets a loop variable have this name.
            self.in_doubt |= word == "in" && self.outline.trim_end().is_empty();
            self.outline.push_str(if word.is_ascii() { word } else { "x" });
        }
    }

    fn push_symbol(&mut self, c: char) {
        match c {
            '"' | '\'' => self.outline.push_str("''"),
            // minijinja has no unary plus.
            '+' => self.outline.push('-'),
            _ if is_space(c) => self.outline.push(' '),
            _ => {
                // `a[]` and `1.name`.
                self.in_doubt |= c == ']' && self.outline.trim_end().ends_with('[');
                self.in_doubt |=
                    c == '.' && self.outline.rsplit(|c| !is_word(c)).next() == Some("1");
                self.outline.push(c);
            }
        }
    }

    fn judge(&self, before: &str, after: &str) -> Result<(), Fault> {
        if self.in_doubt || self.outline.len() > LONGEST_JUDGED {
            return Ok(());
        }
        let source = [before, &self.outline, after].concat();
        Environment::empty().template_from_str(&source).map(drop).map_err(|_| Fault::Expression)
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_space(c))
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

fn after_string(text: &str, quote: char) -> Result<&str, Fault> {
    let mut chars = text.chars();
    loop {
        match chars.next().ok_or(Fault::OpenString)? {
            '\\' => drop(chars.next()),
            c if c == quote => return Ok(chars.as_str()),
            _ => {}
        }
    }
}
