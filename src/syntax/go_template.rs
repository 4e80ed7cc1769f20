//! Go's `text/template`: a parser and an evaluator, with the functions of Sprig.
//!
//! The gotmpl crate was not enough. It accepts a stray `{{end}}`, an unclosed block and an
//! undeclared variable, all of which Go refuses, and its output cannot be traced to source lines.

mod budget;
mod evaluate;
mod format;
mod functions;
mod lexer;
mod names;
mod output;
mod parser;
mod render;
#[cfg(test)]
mod tests;
mod uses;
mod value;
mod version;

pub(crate) use names::{BUILTINS, HERMETIC_SPRIG, OTHER_SPRIG};
pub(crate) use output::Output;
pub(crate) use parser::parse;
pub(crate) use render::{Dialect, EvaluationError, RenderError, evaluate, render};
pub(crate) use uses::{Use, uses};

/// It never quotes the template, which may hold credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    /// Go refuses it too.
    Syntax { line: usize, what: &'static str },
    /// Past the limit that it states.
    TooLarge(&'static str),
    /// Something of which we cannot be sure.
    NotChecked,
}

#[derive(Debug, Default)]
pub(crate) struct Template<'t> {
    pub body: Vec<Node<'t>>,
    /// The bodies of `define` and `block`.
    pub definitions: Vec<Definition<'t>>,
}

#[derive(Debug)]
pub(crate) struct Definition<'t> {
    pub line: usize,
    pub name: String,
    pub body: Vec<Node<'t>>,
}

#[derive(Debug)]
pub(crate) enum Node<'t> {
    Text {
        line: usize,
        text: &'t str,
    },
    Print(Pipeline<'t>),
    Block {
        keyword: Keyword,
        first: Branch<'t>,
        /// Each `else if` or `else with`. A chain may be long, so it does not nest.
        chained: Vec<Branch<'t>>,
        otherwise: Vec<Node<'t>>,
    },
    /// `template` or `block`.
    Include {
        line: usize,
        name: String,
        argument: Option<Pipeline<'t>>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub(crate) struct Branch<'t> {
    pub head: Pipeline<'t>,
    pub body: Vec<Node<'t>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    If,
    With,
    Range,
}

#[derive(Debug)]
pub(crate) struct Pipeline<'t> {
    pub line: usize,
    pub variables: Vec<&'t str>,
    /// `=` rather than `:=`.
    pub assigns: bool,
    pub commands: Vec<Vec<Operand<'t>>>,
}

#[derive(Debug)]
pub(crate) struct Operand<'t> {
    pub term: Term<'t>,
    /// As in `.A.B`.
    pub fields: Vec<&'t str>,
}

#[derive(Debug)]
pub(crate) enum Term<'t> {
    Dot,
    Variable(&'t str),
    Function(&'t str),
    Pipeline(Pipeline<'t>),
    /// `None` for one whose value we do not work out, such as a string that is not UTF-8.
    Constant(Option<serde_json::Value>),
}
