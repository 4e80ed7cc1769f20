//! From tokens to a tree.

use super::lexer::{Token, tokenize};
use super::{Branch, Definition, Error, Keyword, Node, Operand, Pipeline, Template, Term};

const MAX_LENGTH: usize = 1 << 20;
const MAX_DEPTH: usize = 50;
pub(super) const MAX_VARIABLES: usize = 200;

const KEYWORDS: &[&str] =
    &["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

/// Parses without judging the names of functions, which depend on who runs the template.
pub(crate) fn parse(text: &str) -> Result<Template<'_>, Error> {
    if text.len() > MAX_LENGTH {
        return Err(Error::TooLarge("must be at most 1 MiB long"));
    }
    let mut tokens = tokenize(text)?;
    tokens.reverse();
    let mut parser = Parser {
        tokens,
        line: 1,
        depth: 0,
        in_range: false,
        variables: Vec::new(),
        definitions: Vec::new(),
    };
    match parser.list()? {
        (body, Terminator::Eof) => Ok(Template { body, definitions: parser.definitions }),
        _ => Err(parser.fault("there is an end or an else without a block")),
    }
}

#[derive(PartialEq)]
enum Terminator {
    Eof,
    End,
    Else,
}

struct Parser<'t> {
    /// Last first.
    tokens: Vec<(usize, Token<'t>)>,
    line: usize,
    depth: usize,
    in_range: bool,
    variables: Vec<&'t str>,
    definitions: Vec<Definition<'t>>,
}

impl<'t> Parser<'t> {
    fn fault(&self, what: &'static str) -> Error {
        Error::Syntax { line: self.line, what }
    }

    fn peek(&self) -> Option<&Token<'t>> {
        self.tokens.last().map(|(_, token)| token)
    }

    fn next(&mut self) -> Option<Token<'t>> {
        let (line, token) = self.tokens.pop()?;
        self.line = line;
        Some(token)
    }

    fn skip_space(&mut self) {
        self.tokens.pop_if(|(_, token)| *token == Token::Space);
    }

    fn accept(&mut self, wanted: &Token<'_>) -> bool {
        self.skip_space();
        self.peek() == Some(wanted) && self.next().is_some()
    }

    fn close(&mut self) -> Result<(), Error> {
        if self.accept(&Token::Close) {
            Ok(())
        } else {
            Err(self.fault("an action holds too much"))
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::TooLarge("must nest at most 50 levels deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn list(&mut self) -> Result<(Vec<Node<'t>>, Terminator), Error> {
        let mut nodes = Vec::new();
        while let Some(token) = self.next() {
            if let Token::Text(text) = token {
                nodes.push(Node::Text { line: self.line, text });
            } else if self.accept(&Token::Word("end")) {
                return self.close().map(|()| (nodes, Terminator::End));
            } else if self.accept(&Token::Word("else")) {
                return Ok((nodes, Terminator::Else));
            } else if self.depth == 0 && self.accept(&Token::Word("define")) {
                let name = self.template_name()?;
                self.close()?;
                self.nested(|parser| parser.definition(name))?;
            } else {
                nodes.push(self.nested(Self::action)?);
            }
        }
        Ok((nodes, Terminator::Eof))
    }

    fn action(&mut self) -> Result<Node<'t>, Error> {
        let Some(&Token::Word(word)) =
            self.peek().filter(|t| matches!(t, Token::Word(w) if KEYWORDS.contains(w)))
        else {
            return self.pipeline(1, &Token::Close).map(Node::Print);
        };
        self.next();
        match word {
            "if" => self.block(Keyword::If),
            "with" => self.block(Keyword::With),
            "range" => self.block(Keyword::Range),
            "break" if self.in_range => self.close().map(|()| Node::Break),
            "continue" if self.in_range => self.close().map(|()| Node::Continue),
            "template" | "block" => {
                let (line, name) = (self.line, self.template_name()?);
                let bare = word == "template" && self.accept(&Token::Close);
                let argument = if bare { None } else { Some(self.pipeline(1, &Token::Close)?) };
                if word == "block" {
                    self.definition(name.clone())?;
                }
                Ok(Node::Include { line, name, argument })
            }
            _ => Err(self.fault("a keyword is out of place")),
        }
    }

    fn template_name(&mut self) -> Result<String, Error> {
        self.skip_space();
        match self.next() {
            Some(Token::Constant(Some(serde_json::Value::String(name)))) => Ok(name),
            Some(Token::Constant(None)) => Err(Error::NotChecked),
            _ => Err(self.fault("a template's name must be a string")),
        }
    }

    /// A body that sees none of the variables or loops around it.
    fn definition(&mut self, name: String) -> Result<(), Error> {
        let line = self.line;
        let unclosed = self.fault("a block has no end");
        let outside = (std::mem::take(&mut self.variables), std::mem::take(&mut self.in_range));
        let (body, Terminator::End) = self.list()? else { return Err(unclosed) };
        (self.variables, self.in_range) = outside;
        self.definitions.push(Definition { line, name, body });
        Ok(())
    }

    fn block(&mut self, keyword: Keyword) -> Result<Node<'t>, Error> {
        let unclosed = self.fault("a block has no end");
        let in_scope = self.variables.len();
        let (first, mut ending) = self.branch(keyword)?;
        let link = Token::Word(match keyword {
            Keyword::If => "if",
            Keyword::With => "with",
            Keyword::Range => "",
        });
        let mut chained = Vec::new();
        while ending == Terminator::Else && self.accept(&link) {
            let (branch, next) = self.branch(keyword)?;
            chained.push(branch);
            ending = next;
        }
        let otherwise = match ending {
            Terminator::Eof => return Err(unclosed),
            Terminator::End => Vec::new(),
            Terminator::Else => {
                self.close()?;
                let (otherwise, Terminator::End) = self.list()? else { return Err(unclosed) };
                otherwise
            }
        };
        self.variables.truncate(in_scope);
        Ok(Node::Block { keyword, first, chained, otherwise })
    }

    fn branch(&mut self, keyword: Keyword) -> Result<(Branch<'t>, Terminator), Error> {
        let was_in_range = self.in_range;
        let head = self.pipeline(if keyword == Keyword::Range { 2 } else { 1 }, &Token::Close)?;
        self.in_range |= keyword == Keyword::Range;
        let (body, ending) = self.list()?;
        self.in_range = was_in_range;
        Ok((Branch { head, body }, ending))
    }

    fn pipeline(&mut self, most_variables: usize, end: &Token<'_>) -> Result<Pipeline<'t>, Error> {
        let mut pipeline = Pipeline {
            line: self.line,
            variables: Vec::new(),
            assigns: false,
            commands: Vec::new(),
        };
        self.declarations(&mut pipeline, most_variables)?;
        while !self.accept(end) {
            let command = self.command()?;
            let is_constant = |operand: &Operand<'_>| {
                operand.fields.is_empty() && matches!(operand.term, Term::Constant(_) | Term::Dot)
            };
            if !pipeline.commands.is_empty() && command.first().is_some_and(is_constant) {
                return Err(self.fault("a pipe must lead into a function"));
            }
            pipeline.commands.push(command);
        }
        if pipeline.commands.is_empty() {
            Err(self.fault("a value is missing"))
        } else {
            Ok(pipeline)
        }
    }

    fn declarations(&mut self, pipeline: &mut Pipeline<'t>, most: usize) -> Result<(), Error> {
        loop {
            self.skip_space();
            let mut ahead =
                self.tokens.iter().rev().map(|(_, t)| t).filter(|t| **t != Token::Space);
            let (Some(&Token::Variable(name)), Some(&Token::Sign(sign @ (':' | '=' | ',')))) =
                (ahead.next(), ahead.next())
            else {
                // Go lets `range $i, $v` pass, to fail later.
                return if pipeline.variables.is_empty() { Ok(()) } else { Err(Error::NotChecked) };
            };
            self.next();
            self.accept(&Token::Sign(sign));
            pipeline.variables.push(name);
            self.declare(name)?;
            if sign != ',' {
                pipeline.assigns = sign == '=';
                return Ok(());
            }
            if pipeline.variables.len() == most {
                return Err(self.fault("too many variables are declared at once"));
            }
        }
    }

    /// A name counts once, however many branches set it.
    fn declare(&mut self, name: &'t str) -> Result<(), Error> {
        if !self.variables.contains(&name) {
            self.variables.push(name);
        }
        if self.variables.len() > MAX_VARIABLES {
            return Err(Error::TooLarge("must have at most 200 variables in scope"));
        }
        Ok(())
    }

    fn command(&mut self) -> Result<Vec<Operand<'t>>, Error> {
        let mut operands = vec![self.operand()?];
        loop {
            let is_spaced = self.peek() == Some(&Token::Space);
            if self.accept(&Token::Sign('|'))
                || matches!(self.peek(), Some(Token::Close | Token::Sign(')')))
            {
                return Ok(operands);
            }
            if !is_spaced {
                return Err(self.fault("values must be separated by spaces"));
            }
            operands.push(self.operand()?);
        }
    }

    fn operand(&mut self) -> Result<Operand<'t>, Error> {
        let mut fields = Vec::new();
        let (term, takes_fields) = match self.next() {
            Some(Token::Field(name)) => {
                fields.push(name);
                (Term::Dot, true)
            }
            Some(Token::Dot) => (Term::Dot, false),
            Some(Token::Constant(value)) => (Term::Constant(value), false),
            Some(Token::Word(name)) if !KEYWORDS.contains(&name) => (Term::Function(name), true),
            Some(Token::Variable(name)) if name.is_empty() || self.variables.contains(&name) => {
                (Term::Variable(name), true)
            }
            Some(Token::Variable(_)) => return Err(self.fault("a variable is not declared")),
            Some(Token::Sign('(')) => {
                (Term::Pipeline(self.nested(|parser| parser.pipeline(1, &Token::Sign(')')))?), true)
            }
            _ => return Err(self.fault("a value is missing, or a parenthesis is unmatched")),
        };
        while let Some(&Token::Field(name)) = self.peek().filter(|_| takes_fields) {
            self.next();
            fields.push(name);
        }
        Ok(Operand { term, fields })
    }
}
