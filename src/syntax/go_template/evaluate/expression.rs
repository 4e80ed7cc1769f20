//! Evaluates pipelines, calls and fields.

use serde_json::Value as Json;

use super::{Mode, NOT_IN_SAMPLE, Run, Variable};
use crate::syntax::go_template::budget::{Outcome, Stop, VALUE_COST, WRONG_COUNT};
use crate::syntax::go_template::functions::{self, Argument, Call};
use crate::syntax::go_template::render::SampleFunction;
use crate::syntax::go_template::value::{Numbers, Value};
use crate::syntax::go_template::{Dialect, Operand, Pipeline, Term};

/// Of one string in a sample's run.
const MAX_SAMPLE_TEXT: usize = 4 << 10;
const NOT_A_FUNCTION: Stop = Stop::Fails("is given arguments, but is not a function");

/// What a command gives to its first word.
#[derive(Default)]
struct Inputs<'t> {
    written: &'t [Operand<'t>],
    piped: Option<Value>,
}

impl Inputs<'_> {
    fn is_empty(&self) -> bool {
        self.written.is_empty() && self.piped.is_none()
    }
}

impl<'t> Run<'t> {
    /// Gives the pipeline's value, and sets its variables to that.
    pub(super) fn pipeline(&mut self, pipeline: &'t Pipeline<'t>, dot: &Value) -> Outcome {
        self.line = pipeline.line;
        let mut piped = None;
        for (first, written) in pipeline.commands.iter().filter_map(|words| words.split_first()) {
            if matches!(first.term, Term::Constant(Some(Json::Null))) {
                self.subject = "nil";
                return Err(Stop::Fails("is not a command"));
            }
            piped = Some(match self.operand(first, Inputs { written, piped }, dot)? {
                Value::Nil => Value::Missing,
                value => value,
            });
        }
        let value = piped.unwrap_or(Value::Missing);
        for name in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(name)? = value.clone();
            } else {
                self.variables.push(Variable { name, value: value.clone() });
            }
        }
        Ok(value)
    }

    fn operand(&mut self, operand: &'t Operand<'t>, inputs: Inputs<'t>, dot: &Value) -> Outcome {
        self.step()?;
        let value = match operand.fields.split_last() {
            None => self.term(&operand.term, inputs, dot)?,
            Some((last, leading)) => {
                let mut value = self.term(&operand.term, Inputs::default(), dot)?;
                for name in leading {
                    value = self.field(&value, name, Inputs::default(), dot)?;
                }
                self.field(&value, last, inputs, dot)?
            }
        };
        match &value {
            Value::Text(text) if self.mode.is_sample() && text.len() > MAX_SAMPLE_TEXT => {
                Err(NOT_IN_SAMPLE)
            }
            _ => Ok(value),
        }
    }

    fn term(&mut self, term: &'t Term<'t>, inputs: Inputs<'t>, dot: &Value) -> Outcome {
        self.subject = "a value";
        match term {
            Term::Function(name) => self.call(name, inputs, dot),
            _ if !inputs.is_empty() => Err(NOT_A_FUNCTION),
            Term::Dot => Ok(dot.clone()),
            Term::Variable(name) => self.variable(name).cloned(),
            Term::Pipeline(inner) => self.pipeline(inner, dot),
            Term::Constant(None) => Err(Stop::Unsupported("is not UTF-8")),
            Term::Constant(Some(Json::Null)) => Ok(Value::Missing),
            Term::Constant(Some(constant)) => {
                self.context.budget.spend(constant.as_str().map_or(0, str::len))?;
                Ok(Value::from_json(constant, Numbers::AsWritten))
            }
        }
    }

    fn field(&mut self, of: &Value, name: &'t str, inputs: Inputs<'t>, dot: &Value) -> Outcome {
        self.subject = name;
        self.context.budget.spend(VALUE_COST + name.len())?;
        let missing = match self.mode {
            Mode::Sample(_) => Err(NOT_IN_SAMPLE),
            Mode::Real(Dialect::ApplicationSet { missing_key_is_error: true }) => {
                Err(Stop::Fails("is not in the data"))
            }
            Mode::Real(_) => Ok(Value::Missing),
        };
        match of {
            Value::Missing => missing,
            Value::Nil => Err(Stop::Fails("is looked up in null")),
            Value::Map(_) if !inputs.is_empty() => Err(NOT_A_FUNCTION),
            Value::Map(map) => map.get(name).map_or(missing, Ok),
            Value::Version(version) => {
                let arguments = self.arguments(inputs, dot)?;
                self.subject = name;
                Call::run(arguments, &mut self.context, |call| {
                    functions::method(version, name, call)
                })
            }
            _ => Err(Stop::Fails("is looked up in a value that is not a map")),
        }
    }

    fn arguments(&mut self, inputs: Inputs<'t>, dot: &Value) -> Outcome<Vec<Argument>> {
        let mut arguments = Vec::with_capacity(inputs.written.len() + 1);
        for operand in inputs.written {
            let value = self.operand(operand, Inputs::default(), dot)?;
            arguments
                .push(Argument { value, is_constant: matches!(operand.term, Term::Constant(_)) });
        }
        arguments.extend(inputs.piped.map(|value| Argument { value, is_constant: false }));
        Ok(arguments)
    }

    fn call(&mut self, name: &'t str, inputs: Inputs<'t>, dot: &Value) -> Outcome {
        if matches!(name, "and" | "or") && !self.mode.is_sample() {
            return self.short_circuit(name, inputs, dot);
        }
        let arguments = self.arguments(inputs, dot)?;
        self.subject = name;
        if let Mode::Sample(function) = self.mode
            && !is_sure_in_sample(name, &arguments)
        {
            return call_on_sample(name, &arguments, function).ok_or(NOT_IN_SAMPLE);
        }
        let function = functions::find(name).ok_or(Stop::Unsupported("is not evaluated"))?;
        Call::run(arguments, &mut self.context, function)
    }

    fn short_circuit(&mut self, name: &'t str, inputs: Inputs<'t>, dot: &Value) -> Outcome {
        self.subject = name;
        let mut last = None;
        for operand in inputs.written {
            let value = self.operand(operand, Inputs::default(), dot)?;
            if value.is_true() == (name == "or") {
                return Ok(value);
            }
            last = Some(value);
        }
        inputs.piped.or(last).ok_or(WRONG_COUNT)
    }
}

/// Whether one of Go's functions gives for a sample what it would give for real data.
fn is_sure_in_sample(name: &str, arguments: &[Argument]) -> bool {
    let has_map = arguments.iter().any(|argument| matches!(argument.value, Value::Map(_)));
    name == "not"
        || matches!(name, "eq" | "ne" | "len" | "index") && arguments.len() <= 2 && !has_map
}

fn call_on_sample(name: &str, arguments: &[Argument], function: SampleFunction) -> Option<Value> {
    let scalar = |argument: &Argument| match &argument.value {
        Value::Text(text) => Some(Json::from(&**text)),
        Value::Integer(integer, _) => Some(Json::from(*integer)),
        _ => None,
    };
    let arguments: Vec<Json> = arguments.iter().map(scalar).collect::<Option<_>>()?;
    let position = |value: &Json| usize::try_from(value.as_u64()?).ok();
    // This is Go's own `slice`, which Sprig replaces with one for lists.
    Some(match (name, arguments.as_slice()) {
        ("slice", [text, from]) => text.as_str()?.get(position(from)?..)?.into(),
        ("slice", [text, from, to]) => text.as_str()?.get(position(from)?..position(to)?)?.into(),
        _ => Value::from_json(&function(name, &arguments)?, Numbers::AsWritten),
    })
}
