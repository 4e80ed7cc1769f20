//! Runs a template on sample data. Whatever it cannot run, or would fail, gives no output at all.

use std::borrow::Cow;
use std::iter::once;

use serde_json::Value;

use super::parser::MAX_VARIABLES;
use super::{Branch, Keyword, Node, Operand, Pipeline, Template, Term};

/// Tinkerbell's own limit.
const MAX_OUTPUT: usize = 256 << 10;
const MAX_STEPS: usize = 20_000;
/// Of one value, so that a step cannot be made to copy much.
const MAX_VALUE: usize = 4 << 10;

/// The functions beyond Go's own: from a name and arguments to a result.
pub(crate) type Function = fn(&str, &[Value]) -> Option<Value>;

#[derive(Default)]
pub(crate) struct Output {
    pub text: String,
    /// In the order of their offsets.
    pieces: Vec<Piece>,
}

struct Piece {
    offset: usize,
    line: usize,
    source: TextSource,
}

/// Where a piece of the output comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TextSource {
    Template,
    Data,
}

impl Output {
    /// The template's line from which the byte at `offset` came.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        let after = self.pieces.partition_point(|piece| piece.offset <= offset);
        self.pieces.get(after.saturating_sub(1)).map_or(1, |piece| piece.line)
    }

    /// Whether any of these bytes came from the data rather than from the template.
    pub(crate) fn is_computed(&self, bytes: std::ops::Range<usize>) -> bool {
        let first = self.pieces.partition_point(|piece| piece.offset <= bytes.start);
        let pieces = self.pieces.iter().skip(first.saturating_sub(1));
        let mut within = pieces.take_while(|piece| piece.offset < bytes.end);
        within.any(|piece| piece.source == TextSource::Data)
    }

    fn push(&mut self, text: &str, line: usize, source: TextSource) -> Option<()> {
        self.pieces.push(Piece { offset: self.text.len(), line, source });
        self.text.push_str(text);
        (self.text.len() <= MAX_OUTPUT).then_some(())
    }
}

/// Why a run gave no output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EvaluationError {
    /// It would fail, or uses what we cannot run.
    Unknown,
    /// It takes too many steps, or gives too much.
    Runaway,
}

pub(crate) fn evaluate(
    template: &Template<'_>,
    data: &Value,
    function: Function,
) -> Result<Output, EvaluationError> {
    let variables = vec![("", Cow::Borrowed(data))];
    let mut run = Run { function, variables, steps: MAX_STEPS, output: Output::default() };
    match run.nodes(&template.body, data) {
        Some(()) => Ok(run.output),
        None if run.steps == 0 || run.output.text.len() > MAX_OUTPUT => {
            Err(EvaluationError::Runaway)
        }
        None => Err(EvaluationError::Unknown),
    }
}

struct Run<'t> {
    function: Function,
    variables: Vec<(&'t str, Cow<'t, Value>)>,
    steps: usize,
    output: Output,
}

impl<'t> Run<'t> {
    fn step(&mut self) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        Some(())
    }

    fn nodes(&mut self, nodes: &[Node<'t>], dot: &Value) -> Option<()> {
        self.step()?;
        nodes.iter().try_for_each(|node| match node {
            Node::Text { line, text } => (*line..)
                .zip(text.split_inclusive('\n'))
                .try_for_each(|(line, text)| self.output.push(text, line, TextSource::Template)),
            Node::Print(pipeline) => {
                // A whole file is often quoted to keep its braces, so this may exceed `MAX_VALUE`.
                if let Some(text) = literal(pipeline) {
                    self.step()?;
                    return self.output.push(text, pipeline.line, TextSource::Template);
                }
                let value = self.pipeline(pipeline, dot)?;
                if !pipeline.variables.is_empty() {
                    return self.bind(pipeline, &[&value]);
                }
                let source =
                    if is_constant(pipeline) { TextSource::Template } else { TextSource::Data };
                self.output.push(&printed(&value)?, pipeline.line, source)
            }
            Node::Block { keyword, first, chained, otherwise } => {
                let in_scope = self.variables.len();
                self.block(*keyword, once(first).chain(chained), otherwise, dot)?;
                self.variables.truncate(in_scope);
                Some(())
            }
            Node::Include(_) | Node::Jump => None,
        })
    }

    fn block<'n>(
        &mut self,
        keyword: Keyword,
        branches: impl Iterator<Item = &'n Branch<'t>>,
        otherwise: &[Node<'t>],
        dot: &Value,
    ) -> Option<()>
    where
        't: 'n,
    {
        for Branch { head, body } in branches {
            let value = self.pipeline(head, dot)?;
            if keyword == Keyword::Range && is_true(&value) {
                let in_scope = self.variables.len();
                return value.as_array()?.iter().enumerate().try_for_each(|(index, item)| {
                    self.variables.truncate(in_scope);
                    self.bind(head, &[&index.into(), item])?;
                    self.nodes(body, item)
                });
            }
            self.bind(head, &[&value])?;
            if is_true(&value) {
                return self.nodes(body, if keyword == Keyword::With { &value } else { dot });
            }
        }
        self.nodes(otherwise, dot)
    }

    /// Gives the pipeline's last variable the last value, and so on backwards.
    fn bind(&mut self, pipeline: &Pipeline<'t>, values: &[&Value]) -> Option<()> {
        for (name, value) in pipeline.variables.iter().rev().zip(values.iter().rev()) {
            let value = Cow::Owned(Value::clone(value));
            if pipeline.assigns {
                *self.variable(name)? = value;
            } else {
                self.variables.push((name, value));
            }
        }
        Some(())
    }

    fn variable(&mut self, name: &str) -> Option<&mut Cow<'t, Value>> {
        // Declaring a name again and again makes this search long.
        self.steps = self.steps.saturating_sub(self.variables.len() / MAX_VARIABLES);
        self.variables.iter_mut().rfind(|(known, _)| *known == name).map(|(_, value)| value)
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'t>, dot: &Value) -> Option<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match command.as_slice() {
                [Operand { term: Term::Function(name), fields }, arguments @ ..]
                    if fields.is_empty() =>
                {
                    let values = arguments.iter().map(|argument| self.operand(argument, dot));
                    let mut values: Vec<Value> = values.collect::<Option<_>>()?;
                    values.extend(piped);
                    self.step()?;
                    builtin(name, &values).or_else(|| (self.function)(name, &values))?
                }
                [only] if piped.is_none() => self.operand(only, dot)?,
                _ => return None,
            });
        }
        piped
    }

    fn operand(&mut self, Operand { term, fields }: &Operand<'t>, dot: &Value) -> Option<Value> {
        self.step()?;
        let select = |value: &Value| {
            let selected = fields.iter().try_fold(value, |value, name| value.get(name))?;
            selected.as_str().is_none_or(|text| text.len() <= MAX_VALUE).then(|| selected.clone())
        };
        match term {
            Term::Dot => select(dot),
            Term::Variable(name) => select(self.variable(name)?),
            Term::Constant(value) => select(value.as_ref()?),
            Term::Pipeline(inner) if inner.variables.is_empty() => {
                select(&self.pipeline(inner, dot)?)
            }
            Term::Pipeline(_) | Term::Function(_) => None,
        }
    }
}

/// The string, if the pipeline is nothing else.
fn literal<'p>(pipeline: &'p Pipeline<'_>) -> Option<&'p str> {
    let ([], [command]) = (&pipeline.variables[..], &pipeline.commands[..]) else { return None };
    let [Operand { term: Term::Constant(Some(value)), .. }] = &command[..] else { return None };
    value.as_str()
}

fn is_constant(pipeline: &Pipeline<'_>) -> bool {
    pipeline.commands.iter().flatten().all(|operand| matches!(operand.term, Term::Constant(_)))
}

fn printed(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

fn length(value: &Value) -> Option<usize> {
    value.as_str().map(str::len).or(value.as_array().map(Vec::len))
}

fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || length(value) == Some(0))
}

fn builtin(name: &str, arguments: &[Value]) -> Option<Value> {
    let position = |value: &Value| usize::try_from(value.as_u64()?).ok();
    Some(match (name, arguments) {
        ("index", [list, index]) => list.get(position(index)?)?.clone(),
        ("len", [value]) => length(value)?.into(),
        ("not", [value]) => (!is_true(value)).into(),
        ("eq", [one, other]) => (one == other).into(),
        ("ne", [one, other]) => (one != other).into(),
        ("slice", [text, from]) => text.as_str()?.get(position(from)?..)?.into(),
        ("slice", [text, from, to]) => text.as_str()?.get(position(from)?..position(to)?)?.into(),
        _ => return None,
    })
}
