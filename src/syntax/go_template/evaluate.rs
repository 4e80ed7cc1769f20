//! Runs a template's nodes, as Go's `text/template/exec.go` does.

mod expression;

use std::collections::HashMap;
use std::iter::once;

use super::budget::{Outcome, Stop, VALUE_COST};
use super::functions::Context;
use super::output::{Output, TextSource};
use super::parser::MAX_VARIABLES;
use super::render::SampleFunction;
use super::value::Value;
use super::{Branch, Dialect, Keyword, Node, Operand, Pipeline, Template, Term, format};

/// Of blocks and included templates together.
const MAX_DEPTH: usize = 150;
/// What Cluster API and Argo CD call the template itself.
const ROOT_NAMES: [&str; 2] = ["tpl", "base"];
const NOT_IN_SAMPLE: Stop = Stop::Unsupported("is more than a sample can show");

#[derive(Clone, Copy)]
pub(super) enum Mode {
    /// The data is what the controller has.
    Real(Dialect),
    /// The data is made up, and its maps stand for structs of which some fields are left out. So
    /// the run stops at a missing key, at a whole map, and at all but the plainest functions.
    Sample(SampleFunction),
}

impl Mode {
    fn is_sample(self) -> bool {
        matches!(self, Self::Sample(_))
    }

    fn max_steps(self) -> usize {
        if self.is_sample() { 20_000 } else { 200_000 }
    }

    /// That of a sample is Tinkerbell's own limit.
    fn max_output(self) -> usize {
        if self.is_sample() { 256 << 10 } else { 1 << 20 }
    }
}

/// How a list of nodes ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Finished,
    Break,
    Continue,
}

struct Variable<'t> {
    name: &'t str,
    value: Value,
}

pub(super) struct Run<'t> {
    template: &'t Template<'t>,
    mode: Mode,
    definitions: HashMap<&'t str, &'t [Node<'t>]>,
    variables: Vec<Variable<'t>>,
    context: Context,
    steps: usize,
    depth: usize,
    output: Output,
    /// Where the run is.
    pub line: usize,
    /// The function, field or keyword that it is evaluating.
    subject: &'t str,
}

impl<'t> Run<'t> {
    pub(super) fn new(template: &'t Template<'t>, mode: Mode) -> Self {
        Self {
            template,
            mode,
            definitions: HashMap::new(),
            variables: Vec::new(),
            context: Context::default(),
            steps: mode.max_steps(),
            depth: 0,
            output: Output::default(),
            line: 1,
            subject: "",
        }
    }

    pub(super) fn execute(&mut self, data: Value) -> Outcome<Output> {
        let template = self.template;
        for definition in template.definitions.iter().filter(|_| !self.mode.is_sample()) {
            let name = definition.name.as_str();
            if self.definitions.insert(name, &definition.body).is_some()
                || ROOT_NAMES.contains(&name)
            {
                (self.line, self.subject) = (definition.line, "define");
                return Err(Stop::Unsupported("is given a name that is taken"));
            }
        }
        self.variables.push(Variable { name: "", value: data.clone() });
        self.nodes(&template.body, &data)?;
        Ok(std::mem::take(&mut self.output))
    }

    /// The sentence of which a `Stop` holds the end.
    pub(super) fn explain(&self, why: &str) -> String {
        format!("{} {why}", self.subject)
    }

    fn step(&mut self) -> Outcome<()> {
        let limit = Stop::TooLarge("must take at most 200,000 steps");
        self.steps = self.steps.checked_sub(1).ok_or(limit)?;
        Ok(())
    }

    fn write(&mut self, text: &str, line: usize, source: TextSource) -> Outcome<()> {
        if self.output.text.len() + text.len() > self.mode.max_output() {
            return Err(Stop::TooLarge("must give at most 1 MiB"));
        }
        match self.mode {
            Mode::Real(_) => self.output.text.push_str(text),
            Mode::Sample(_) => self.output.push(text, line, source),
        }
        Ok(())
    }

    fn nodes(&mut self, nodes: &'t [Node<'t>], dot: &Value) -> Outcome<Flow> {
        self.step()?;
        if self.depth == MAX_DEPTH {
            return Err(Stop::TooLarge("must nest blocks and templates at most 150 levels deep"));
        }
        self.depth += 1;
        let mut flows = nodes.iter().map(|node| self.node(node, dot));
        let flow = flows.find(|flow| *flow != Ok(Flow::Finished));
        self.depth -= 1;
        flow.unwrap_or(Ok(Flow::Finished))
    }

    fn node(&mut self, node: &'t Node<'t>, dot: &Value) -> Outcome<Flow> {
        match node {
            Node::Text { line, text } => (*line..)
                .zip(text.split_inclusive('\n'))
                .try_for_each(|(line, text)| self.write(text, line, TextSource::Template))?,
            Node::Print(pipeline) => self.print(pipeline, dot)?,
            Node::Block { keyword, first, chained, otherwise } => {
                let in_scope = self.variables.len();
                let flow = match keyword {
                    Keyword::Range => self.range(first, otherwise, dot),
                    _ => self.choose(*keyword, once(first).chain(chained), otherwise, dot),
                };
                self.variables.truncate(in_scope);
                return flow;
            }
            _ if self.mode.is_sample() => return Err(NOT_IN_SAMPLE),
            Node::Include { line, name, argument } => {
                self.line = *line;
                self.include(name, argument.as_ref(), dot)?;
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Finished)
    }

    fn print(&mut self, pipeline: &'t Pipeline<'t>, dot: &Value) -> Outcome<()> {
        // A whole file is often quoted to keep its braces, so this may be longer than a value.
        if let Some(text) = literal(pipeline) {
            self.step()?;
            return self.write(text, pipeline.line, TextSource::Template);
        }
        let value = self.pipeline(pipeline, dot)?;
        if !pipeline.variables.is_empty() {
            return Ok(());
        }
        self.subject = "the output";
        self.context.budget.weigh(&value)?;
        let text = match value {
            Value::Missing | Value::List(_) | Value::Map(_) if self.mode.is_sample() => {
                return Err(NOT_IN_SAMPLE);
            }
            Value::Missing => format::NO_VALUE.to_owned(),
            value => format::plain(&value),
        };
        let source = if is_constant(pipeline) { TextSource::Template } else { TextSource::Data };
        self.write(&text, pipeline.line, source)
    }

    fn choose(
        &mut self,
        keyword: Keyword,
        branches: impl Iterator<Item = &'t Branch<'t>>,
        otherwise: &'t [Node<'t>],
        dot: &Value,
    ) -> Outcome<Flow> {
        for Branch { head, body } in branches {
            let value = self.pipeline(head, dot)?;
            if value.is_true() {
                return self.nodes(body, if keyword == Keyword::With { &value } else { dot });
            }
        }
        self.nodes(otherwise, dot)
    }

    fn range(
        &mut self,
        branch: &'t Branch<'t>,
        otherwise: &'t [Node<'t>],
        dot: &Value,
    ) -> Outcome<Flow> {
        let value = self.pipeline(&branch.head, dot)?;
        self.subject = "range";
        match &value {
            Value::Map(_) | Value::Integer(..) if self.mode.is_sample() => Err(NOT_IN_SAMPLE),
            Value::List(list) if !list.items.is_empty() => {
                let items = list.in_order()?.iter().cloned();
                let flow = self.repeat(branch, (0..).map(Value::int).zip(items))?;
                // The body may have sorted the list in place.
                list.in_order().map(|_| flow)
            }
            Value::Map(map) if value.is_true() => {
                self.context.budget.spend_on(&value)?;
                let entries = map.entries.borrow().clone();
                self.repeat(branch, entries.into_iter().map(|(key, item)| (Value::Text(key), item)))
            }
            Value::Integer(..) if branch.head.variables.len() > 1 => {
                Err(Stop::Fails("over a number sets only one variable"))
            }
            Value::Integer(count @ 1.., of_type) => self
                .repeat(branch, (0..*count).map(|n| (Value::Missing, Value::Integer(n, *of_type)))),
            Value::Missing | Value::List(_) | Value::Map(_) | Value::Integer(..) => {
                // In Go, a `break` here ends this loop, although it is outside of its body.
                let flow = self.nodes(otherwise, dot)?;
                Ok(if flow == Flow::Break { Flow::Finished } else { flow })
            }
            _ => Err(Stop::Fails("is given neither a list, a map nor an integer")),
        }
    }

    fn repeat(
        &mut self,
        Branch { head, body }: &'t Branch<'t>,
        rounds: impl Iterator<Item = (Value, Value)>,
    ) -> Outcome<Flow> {
        let in_scope = self.variables.len();
        for (key, item) in rounds {
            if let [name, _] = head.variables.as_slice() {
                *self.variable(name)? = key;
            }
            if let Some(name) = head.variables.last() {
                *self.variable(name)? = item.clone();
            }
            if self.nodes(body, &item)? == Flow::Break {
                break;
            }
            self.variables.truncate(in_scope);
        }
        Ok(Flow::Finished)
    }

    fn include(
        &mut self,
        name: &str,
        argument: Option<&'t Pipeline<'t>>,
        dot: &Value,
    ) -> Outcome<()> {
        self.subject = "template";
        self.context.budget.spend(VALUE_COST + name.len())?;
        let body = *self.definitions.get(name).ok_or(match ROOT_NAMES.contains(&name) {
            true => Stop::Unsupported("may include the whole template"),
            false => Stop::Fails("is given a name that is not defined"),
        })?;
        let dot = argument.map_or(Ok(Value::Missing), |argument| self.pipeline(argument, dot))?;
        let inside = vec![Variable { name: "", value: dot.clone() }];
        let outside = std::mem::replace(&mut self.variables, inside);
        self.nodes(body, &dot)?;
        self.variables = outside;
        Ok(())
    }

    fn variable(&mut self, name: &str) -> Outcome<&mut Value> {
        // Declaring a name again and again makes this search long, and so does a long name.
        self.steps = self.steps.saturating_sub(self.variables.len() / MAX_VARIABLES);
        self.context.budget.spend_each(self.variables.len(), name.len() / VALUE_COST)?;
        let Some(found) = self.variables.iter_mut().rfind(|known| known.name == name) else {
            self.subject = "a variable";
            return Err(Stop::Fails("is not declared"));
        };
        Ok(&mut found.value)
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
