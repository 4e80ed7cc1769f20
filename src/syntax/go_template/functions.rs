//! The functions that we can run, and how they take their arguments.

mod argo_cd;
mod builtins;
mod dicts;
mod encoding;
mod general;
mod lists;
mod numbers;
mod patterns;
mod strings;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

pub(super) use self::general::method;
use super::budget::{Budget, Outcome, RARE_CASE, WRONG_COUNT, WRONG_TYPE};
use super::value::{Element, IntegerType, List, Map, Value};

type Function = fn(&mut Call<'_>) -> Outcome;
/// Each function under its names, which are separated by spaces. Sprig's `must` twin of a function
/// returns the error at which the other panics, and a template cannot tell the two apart.
type Table = &'static [(&'static str, Function)];

const TABLES: [Table; 9] = [
    argo_cd::FUNCTIONS,
    builtins::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    general::FUNCTIONS,
    lists::FUNCTIONS,
    numbers::FUNCTIONS,
    patterns::FUNCTIONS,
    strings::FUNCTIONS,
];

pub(super) fn find(name: &str) -> Option<Function> {
    static BY_NAME: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
        let rows = TABLES.into_iter().flatten();
        rows.flat_map(|(names, function)| names.split(' ').map(|name| (name, *function))).collect()
    });
    BY_NAME.get(name).copied()
}

#[cfg(test)]
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().flat_map(|(names, _)| names.split(' '))
}

/// What the calls of one run share.
#[derive(Default)]
pub(super) struct Context {
    pub budget: Budget,
    patterns: HashMap<Rc<str>, Rc<patterns::Pattern>>,
    /// The maps into which something was put.
    edited: Vec<Rc<Map>>,
}

impl Drop for Context {
    /// A map can be made to hold itself, which would leak, or a chain too long to drop by recursion.
    fn drop(&mut self) {
        self.edited.iter().for_each(|map| drop(map.entries.take()));
    }
}

pub(super) struct Argument {
    pub value: Value,
    /// A constant number takes the type of its parameter.
    pub is_constant: bool,
}

/// A function takes each argument by the type of its parameter, and fails where Go's `evalArg` does.
pub(super) struct Call<'c> {
    arguments: std::vec::IntoIter<Argument>,
    context: &'c mut Context,
}

impl<'c> Call<'c> {
    pub(super) fn run(
        arguments: Vec<Argument>,
        context: &'c mut Context,
        function: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let mut call = Self { arguments: arguments.into_iter(), context };
        let result = function(&mut call)?;
        if call.remaining() > 0 {
            return Err(WRONG_COUNT);
        }
        // What the function only passes on has been paid for.
        let is_new = match &result {
            Value::Text(text) => Rc::strong_count(text) == 1,
            Value::List(list) => Rc::strong_count(list) == 1,
            Value::Map(map) => Rc::strong_count(map) == 1,
            _ => false,
        };
        if is_new {
            call.budget().spend_on(&result)?;
        }
        Ok(result)
    }

    fn budget(&self) -> &Budget {
        &self.context.budget
    }

    fn remaining(&self) -> usize {
        self.arguments.len()
    }

    fn argument(&mut self) -> Outcome<Argument> {
        self.arguments.next().ok_or(WRONG_COUNT)
    }

    /// Any value, for a function that neither looks into it nor stores it.
    fn shallow(&mut self) -> Outcome {
        Ok(self.argument()?.value)
    }

    fn any(&mut self) -> Outcome {
        let value = self.shallow()?;
        self.budget().weigh(&value)?;
        Ok(if value.is_nil() { Value::Nil } else { value })
    }

    fn text(&mut self) -> Outcome<Rc<str>> {
        let Value::Text(text) = self.shallow()? else { return Err(WRONG_TYPE) };
        self.budget().spend(text.len())?;
        Ok(text)
    }

    fn bool(&mut self) -> Outcome<bool> {
        let Value::Bool(truth) = self.shallow()? else { return Err(WRONG_TYPE) };
        Ok(truth)
    }

    fn int(&mut self) -> Outcome<i64> {
        match self.argument()? {
            Argument { value: Value::Integer(integer, IntegerType::Int), .. } => Ok(integer),
            Argument { value: Value::Float(float), is_constant: true } if float.fract() == 0.0 => {
                numbers::truncate(float)
            }
            _ => Err(WRONG_TYPE),
        }
    }

    fn list(&mut self) -> Outcome<Rc<List>> {
        let Value::List(list) = self.any()? else { return Err(WRONG_TYPE) };
        Ok(list)
    }

    /// A `map[string]any`, or `None` for a nil one.
    fn optional_map(&mut self) -> Outcome<Option<Rc<Map>>> {
        match self.shallow()? {
            Value::Missing => Ok(None),
            other => as_dict(&other).map(Some),
        }
    }

    /// A `map[string]any` that is only read.
    fn map(&mut self) -> Outcome<Rc<Map>> {
        self.optional_map()?.map_or_else(|| as_dict(&Value::map([])), Ok)
    }

    /// All the arguments that are left.
    fn rest<T>(&mut self, take: fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        (0..self.remaining()).map(|_| take(self)).collect()
    }
}

fn as_dict(value: &Value) -> Outcome<Rc<Map>> {
    match value {
        Value::Map(map) if map.element == Element::Any => Ok(Rc::clone(map)),
        Value::Map(map) if map.element == Element::AnyOrText => Err(RARE_CASE),
        _ => Err(WRONG_TYPE),
    }
}
