//! From text to tokens.

use serde_json::Value;

use super::Error;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    Text(&'t str),
    Open,
    Close,
    Space,
    Dot,
    Field(&'t str),
    Variable(&'t str),
    /// A keyword or a function.
    Word(&'t str),
    Constant(Option<Value>),
    /// One of `|`, `(`, `)`, `,`, `=` and, for `:=`, `:`.
    Sign(char),
}

/// Each token with its line.
pub(super) fn tokenize(text: &str) -> Result<Vec<(usize, Token<'_>)>, Error> {
    let mut lexer = Lexer { rest: text, line: 1, tokens: Vec::new(), has_byte: false };
    while let Some((before, after)) = lexer.rest.split_once("{{") {
        let trims = after.strip_prefix('-').is_some_and(|after| after.starts_with(SPACE));
        lexer.emit_text(if trims { before.trim_end_matches(SPACE) } else { before });
        lexer.take(before.len() + if trims { "{{- ".len() } else { "{{".len() });
        if lexer.rest.starts_with("/*") { lexer.comment()? } else { lexer.action()? }
    }
    lexer.emit_text(lexer.rest);
    Ok(lexer.tokens)
}

struct Lexer<'t> {
    rest: &'t str,
    line: usize,
    tokens: Vec<(usize, Token<'t>)>,
    /// Whether the last string has an escape such as `\xe9`, which is a byte and not a character.
    has_byte: bool,
}

fn is_name(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

/// Integers in any base, and decimal floats. Complex numbers and underscores are left out.
fn number_value(text: &str) -> Option<Value> {
    if let Some(integer) = integer(text) {
        return Some(integer.into());
    }
    let float = text.parse::<f64>().ok().filter(|float| float.is_finite())?;
    text.contains(['.', 'e', 'E']).then(|| float.into())
}

/// As `strconv.ParseInt` reads it with base 0, but without underscores.
pub(super) fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') { 0_i64.checked_sub_unsigned(size) } else { size.try_into().ok() }
}

impl<'t> Lexer<'t> {
    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn take_one_of(&mut self, characters: &str) -> bool {
        let found = self.rest.starts_with(|c| characters.contains(c));
        self.take(usize::from(found));
        found
    }

    fn fault(&self, what: &'static str) -> Error {
        Error::Syntax { line: self.line, what }
    }

    fn emit_text(&mut self, text: &'t str) {
        if !text.is_empty() {
            self.tokens.push((self.line, Token::Text(text)));
        }
    }

    /// Takes `}}` or ` -}}` if that is next.
    fn close(&mut self) -> bool {
        if self.rest.strip_prefix(SPACE).is_some_and(|rest| rest.starts_with("-}}")) {
            self.take(" -}}".len());
            self.take_while(|c| SPACE.contains(&c));
            return true;
        }
        self.rest.starts_with("}}") && !self.take("}}".len()).is_empty()
    }

    fn comment(&mut self) -> Result<(), Error> {
        self.take("/*".len());
        let end = self.rest.find("*/").ok_or(self.fault("a comment is not closed"))?;
        self.take(end + "*/".len());
        if self.close() { Ok(()) } else { Err(self.fault("a comment must touch its braces")) }
    }

    fn action(&mut self) -> Result<(), Error> {
        let unclosed = self.fault("an action is not closed");
        self.tokens.push((self.line, Token::Open));
        loop {
            let line = self.line;
            if self.close() {
                self.tokens.push((line, Token::Close));
                return Ok(());
            }
            let token = self.token(self.rest.chars().next().ok_or(unclosed)?)?;
            if token != Token::Space || self.tokens.last().is_none_or(|(_, last)| *last != token) {
                self.tokens.push((line, token));
            }
        }
    }

    fn token(&mut self, first: char) -> Result<Token<'t>, Error> {
        let then_digit = self.rest.chars().nth(1).is_some_and(|c| c.is_ascii_digit());
        if matches!(first, '+' | '-' | '0'..='9') || first == '.' && then_digit {
            return self.number();
        }
        if is_name(first) {
            return Ok(match self.name()? {
                "true" => Token::Constant(Some(true.into())),
                "false" => Token::Constant(Some(false.into())),
                "nil" => Token::Constant(Some(Value::Null)),
                word => Token::Word(word),
            });
        }
        self.take(first.len_utf8());
        match first {
            _ if SPACE.contains(&first) => Ok(Token::Space),
            '|' | '(' | ')' | ',' | '=' => Ok(Token::Sign(first)),
            ':' if self.take_one_of("=") => Ok(Token::Sign(':')),
            '$' => self.name().map(Token::Variable),
            '.' => self
                .name()
                .map(|name| if name.is_empty() { Token::Dot } else { Token::Field(name) }),
            '`' => {
                let end = self.rest.find('`').ok_or(self.fault("a string is not closed"))?;
                let raw = self.take(end).replace('\r', "");
                self.take(1);
                Ok(Token::Constant(Some(raw.into())))
            }
            '"' => self.string(),
            '\'' => self.character(),
            _ => Err(self.fault("an action holds a character that has no meaning there")),
        }
    }

    fn name(&mut self) -> Result<&'t str, Error> {
        let name = self.take_while(is_name);
        let ends = |c: char| SPACE.contains(&c) || ".,|:()".contains(c);
        if self.rest.is_empty() || self.rest.starts_with(ends) || self.rest.starts_with("}}") {
            return Ok(name);
        }
        if self.rest.starts_with('}') {
            return Err(self.fault("an action must end in two braces, }}"));
        }
        Err(self.fault("a name may hold only letters, digits and _"))
    }

    fn number(&mut self) -> Result<Token<'t>, Error> {
        let start = self.rest;
        self.take_one_of("+-");
        loop {
            let part = self.take_while(|c| is_name(c) || c == '.');
            // The sign of an exponent, or of a complex number's second half.
            if part.is_empty() || !self.take_one_of("+-") {
                break;
            }
        }
        let text = start.get(..start.len() - self.rest.len()).unwrap_or_default();
        let digits = text.trim_start_matches(['+', '-']);
        if !digits.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
            return Err(self.fault("a sign must be followed by a number"));
        }
        number_value(text).map(|value| Token::Constant(Some(value))).ok_or(Error::NotChecked)
    }

    fn string(&mut self) -> Result<Token<'t>, Error> {
        self.has_byte = false;
        let text = self.quoted('"')?;
        Ok(Token::Constant((!self.has_byte).then(|| text.into())))
    }

    fn character(&mut self) -> Result<Token<'t>, Error> {
        match self.quoted('\'')?.parse::<char>() {
            Ok(character) => Ok(Token::Constant(Some(u32::from(character).into()))),
            Err(_) => Err(self.fault("single quotes hold one character; use double quotes")),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<String, Error> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| c != quote && c != '\\' && c != '\n'));
            match self.rest.chars().next() {
                Some('\\') => text.push(self.escape(quote)?),
                Some('\n') | None => return Err(self.fault("a string is not closed")),
                Some(_) => {
                    self.take(1);
                    return Ok(text);
                }
            }
        }
    }

    fn escape(&mut self, quote: char) -> Result<char, Error> {
        let wrong = self.fault("a string holds an unknown escape");
        self.take(1);
        let letter = self.rest.chars().next().ok_or(wrong)?;
        let (length, radix) = match letter {
            '0'..='3' => (3, 8),
            'x' => (2, 16),
            'u' => (4, 16),
            'U' => (8, 16),
            _ => {
                self.take(letter.len_utf8());
                let named = "abfnrtv\\".chars().zip("\x07\x08\x0c\n\r\t\x0b\\".chars());
                let mut known = named.chain([(quote, quote)]);
                return known.find(|(name, _)| *name == letter).map(|(_, c)| c).ok_or(wrong);
            }
        };
        self.take(usize::from(radix == 16));
        let digits = self.take(length);
        let well_formed = digits.len() == length && digits.chars().all(|c| c.is_digit(radix));
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| well_formed).ok_or(wrong)?;
        self.has_byte |= length < 4 && code > 0x7f;
        char::from_u32(code).ok_or(wrong)
    }
}
