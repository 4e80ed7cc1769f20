//! Sprig's `numeric.go`.

use super::{Argument, Call, Table};
use crate::syntax::go_template::budget::{Outcome, RARE_CASE, Stop, VALUE_COST, WRONG_TYPE};
use crate::syntax::go_template::value::{Element, List, Value};
use crate::syntax::go_template::{format, lexer};

const BY_ZERO: Stop = Stop::Fails("divides by zero");

pub(super) const FUNCTIONS: Table = &[
    ("int", |call| integer(call).map(Value::int)),
    ("int64", |call| integer(call).map(Value::int64)),
    ("float64", |call| Value::float(float(call)?)),
    ("atoi", |call| match call.text()? {
        text if text.bytes().filter(u8::is_ascii_digit).count() > 18 => Err(RARE_CASE),
        text => Ok(Value::int(text.parse().unwrap_or(0))),
    }),
    ("toDecimal", |call| {
        Ok(Value::int64(i64::from_str_radix(&format::plain(&call.any()?), 8).unwrap_or(0)))
    }),
    ("add1", |call| Ok(Value::int64(integer(call)?.wrapping_add(1)))),
    ("add", |call| Ok(Value::int64(call.rest(integer)?.into_iter().fold(0, i64::wrapping_add)))),
    ("sub", |call| Ok(Value::int64(integer(call)?.wrapping_sub(integer(call)?)))),
    ("mul", |call| fold(call, integer, i64::wrapping_mul).map(Value::int64)),
    ("div", |call| Ok(Value::int64(integer(call)?.wrapping_div(divisor(call)?)))),
    ("mod", |call| Ok(Value::int64(integer(call)?.wrapping_rem(divisor(call)?)))),
    ("max biggest", |call| fold(call, integer, i64::max).map(Value::int64)),
    ("min", |call| fold(call, integer, i64::min).map(Value::int64)),
    ("maxf", |call| {
        Value::float(fold(call, float, |a, b| std::cmp::max_by(a, b, f64::total_cmp))?)
    }),
    ("minf", |call| {
        Value::float(fold(call, float, |a, b| std::cmp::min_by(a, b, f64::total_cmp))?)
    }),
    ("floor", |call| Value::float(float(call)?.floor())),
    ("ceil", |call| Value::float(float(call)?.ceil())),
    ("round", round),
    ("add1f", |call| {
        decimal(call)?.add(Decimal { digits: 1, places: 0 }).ok_or(RARE_CASE)?.value()
    }),
    ("addf", |call| calculate(Decimal { digits: 0, places: 0 }, call, Decimal::add)),
    ("subf", |call| {
        calculate(decimal(call)?, call, |a, b| a.add(Decimal { digits: -b.digits, ..b }))
    }),
    ("mulf", |call| calculate(decimal(call)?, call, Decimal::multiply)),
    ("divf", |call| calculate(decimal(call)?, call, Decimal::divide)),
    ("until", |call| {
        let stop = call.int()?;
        Ok(List::new(Element::Int, steps(0, stop, stop.signum(), call)?).into())
    }),
    ("untilStep", |call| {
        Ok(List::new(Element::Int, steps(call.int()?, call.int()?, call.int()?, call)?).into())
    }),
    ("seq", seq),
];

fn integer(call: &mut Call<'_>) -> Outcome<i64> {
    to_integer(&call.any()?)
}

fn divisor(call: &mut Call<'_>) -> Outcome<i64> {
    Some(integer(call)?).filter(|divisor| *divisor != 0).ok_or(BY_ZERO)
}

fn fold<T>(
    call: &mut Call<'_>,
    take: fn(&mut Call<'_>) -> Outcome<T>,
    combine: fn(T, T) -> T,
) -> Outcome<T> {
    let first = take(call)?;
    (0..call.remaining()).try_fold(first, |sum, _| Ok(combine(sum, take(call)?)))
}

/// Out of range, the result depends on the processor.
pub(super) fn truncate(float: f64) -> Outcome<i64> {
    if float.abs() < 9e18 { Ok(float as i64) } else { Err(RARE_CASE) }
}

/// Mirrors `ToInt64` of spf13/cast, which gives 0 for what it cannot read.
pub(super) fn to_integer(value: &Value) -> Outcome<i64> {
    match value {
        Value::Integer(integer, _) => Ok(*integer),
        Value::Float(float) => truncate(*float),
        Value::Bool(truth) => Ok((*truth).into()),
        Value::Text(text) if text.contains('_') && text.contains(|c: char| c.is_ascii_digit()) => {
            Err(RARE_CASE)
        }
        Value::Text(text) => match text.split_once('.') {
            None => Ok(lexer::integer(text).unwrap_or(0)),
            Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => {
                Ok(lexer::integer(whole).unwrap_or(0))
            }
            // Its releases differ on fractions.
            Some((_, fraction)) if fraction.bytes().all(|byte| byte.is_ascii_digit()) => {
                Err(RARE_CASE)
            }
            Some(_) => Ok(0),
        },
        _ => Ok(0),
    }
}

/// Mirrors `ToFloat64` of spf13/cast.
fn float(call: &mut Call<'_>) -> Outcome<f64> {
    match call.any()? {
        Value::Float(float) => Ok(float),
        Value::Text(text)
            if text.contains(['_', 'x', 'X']) && text.contains(|c: char| c.is_ascii_digit()) =>
        {
            Err(RARE_CASE)
        }
        Value::Text(text) => Some(text.parse().unwrap_or(0.0))
            .filter(|float: &f64| float.is_finite())
            .ok_or(RARE_CASE),
        other => Ok(to_integer(&other)? as f64),
    }
}

fn round(call: &mut Call<'_>) -> Outcome {
    let value = float(call)?;
    let places = u32::try_from(call.int()?).ok().filter(|places| *places <= 15).ok_or(RARE_CASE)?;
    let thresholds = call.rest(|call| match call.argument()? {
        Argument { value: Value::Float(float), .. } => Ok(float),
        Argument { value: Value::Integer(integer, _), is_constant: true } => Ok(integer as f64),
        _ => Err(WRONG_TYPE),
    })?;
    let scale = 10_u64.pow(places) as f64;
    let scaled = value * scale;
    let goes_up = scaled.fract() >= thresholds.first().copied().unwrap_or(0.5);
    Value::float(if goes_up { scaled.ceil() } else { scaled.floor() } / scale)
}

fn steps(start: i64, stop: i64, step: i64, call: &Call<'_>) -> Outcome<Vec<Value>> {
    let (mut numbers, mut next) = (Vec::new(), start);
    while step > 0 && next < stop || step < 0 && next > stop {
        call.budget().spend(4 * VALUE_COST)?;
        numbers.push(Value::int(next));
        next = next.checked_add(step).ok_or(RARE_CASE)?;
    }
    Ok(numbers)
}

fn seq(call: &mut Call<'_>) -> Outcome {
    let (start, step, end) = match *call.rest(Call::int)? {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let stop = end.checked_add(direction).ok_or(RARE_CASE)?;
    let numbers = steps(start, stop, step.unwrap_or(direction), call)?;
    Ok(Vec::from_iter(numbers.iter().map(format::plain)).join(" ").into())
}

/// Sprig calculates with floats in decimal, so that 0.1 and 0.2 make 0.3.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    places: u32,
}

fn decimal(call: &mut Call<'_>) -> Outcome<Decimal> {
    let text = float(call)?.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits = format!("{whole}{fraction}").parse().map_err(|_| RARE_CASE)?;
    Ok(Decimal { digits, places: fraction.len().try_into().map_err(|_| RARE_CASE)? })
}

fn calculate(
    first: Decimal,
    call: &mut Call<'_>,
    combine: fn(Decimal, Decimal) -> Option<Decimal>,
) -> Outcome {
    call.rest(decimal)?.into_iter().try_fold(first, combine).ok_or(RARE_CASE)?.value()
}

impl Decimal {
    fn value(self) -> Outcome {
        Value::float(format!("{}e-{}", self.digits, self.places).parse().map_err(|_| RARE_CASE)?)
    }

    fn shifted(self, places: u32) -> Option<i128> {
        self.digits.checked_mul(10_i128.checked_pow(places)?)
    }

    fn add(self, other: Self) -> Option<Self> {
        let places = self.places.max(other.places);
        let digits = self
            .shifted(places - self.places)?
            .checked_add(other.shifted(places - other.places)?)?;
        Some(Self { digits, places })
    }

    fn multiply(self, other: Self) -> Option<Self> {
        Some(Self {
            digits: self.digits.checked_mul(other.digits)?,
            places: self.places.checked_add(other.places)?,
        })
    }

    /// Rounds to 16 places, a half away from zero.
    fn divide(self, other: Self) -> Option<Self> {
        let finer = self.shifted(17 + other.places)?.checked_div(other.shifted(self.places)?)?;
        Some(Self { digits: finer.checked_add(5 * finer.signum())? / 10, places: 16 })
    }
}
