//! Why a run stops, and the limits that keep it short.

use std::cell::Cell;

use super::value::Value;

/// Why a run ends early. Each text completes a sentence about a function or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// Go fails too.
    Fails(&'static str),
    /// We are not sure what Go does.
    Unsupported(&'static str),
    /// Past the limit that it states.
    TooLarge(&'static str),
}

pub(super) type Outcome<T = Value> = Result<T, Stop>;

pub(super) const WRONG_TYPE: Stop = Stop::Fails("is given a value of the wrong type");
pub(super) const WRONG_COUNT: Stop = Stop::Fails("is given the wrong number of arguments");
pub(super) const OUT_OF_RANGE: Stop = Stop::Fails("is given a position that is out of range");
pub(super) const RARE_CASE: Stop = Stop::Unsupported("is not evaluated for such arguments");
pub(super) const TOO_DEEP: Stop = Stop::TooLarge("must nest values at most 100 levels deep");

pub(super) const MAX_VALUE_DEPTH: usize = 100;
/// What a value costs beside its text.
pub(super) const VALUE_COST: usize = 32;
const MAX_BYTES: usize = 32 << 20;

/// The bytes that a run has read and written. A function pays before it makes anything that can be
/// many times larger than its arguments.
#[derive(Default)]
pub(super) struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    pub(super) fn spend(&self, bytes: usize) -> Outcome<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > MAX_BYTES {
            return Err(Stop::TooLarge("must handle at most 32 MiB of values"));
        }
        Ok(())
    }

    pub(super) fn spend_each(&self, count: usize, bytes: usize) -> Outcome<()> {
        self.spend(count.saturating_mul(bytes))
    }

    /// Pays for the value, but not for what it holds.
    pub(super) fn spend_on(&self, value: &Value) -> Outcome<()> {
        match value {
            Value::Text(text) => self.spend(VALUE_COST + text.len()),
            other => self.spend_each(1 + other.length().unwrap_or(0), VALUE_COST),
        }
    }

    /// Pays for reading all of the value. After that, it is safe to recurse into it.
    pub(super) fn weigh(&self, value: &Value) -> Outcome<()> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&self, value: &Value, depth: usize) -> Outcome<()> {
        if depth > MAX_VALUE_DEPTH {
            return Err(TOO_DEEP);
        }
        // The depth stands for the indentation that JSON or YAML would give the value.
        self.spend(VALUE_COST + 2 * depth)?;
        match value {
            Value::Text(text) => self.spend(text.len()),
            Value::Version(version) => self.spend(version.original.len()),
            Value::List(list) => {
                list.in_order()?.iter().try_for_each(|item| self.weigh_at(item, depth + 1))
            }
            Value::Map(map) => map.entries.borrow().iter().try_for_each(|(key, item)| {
                self.spend(key.len())?;
                self.weigh_at(item, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
