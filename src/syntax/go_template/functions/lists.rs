//! Sprig's `list.go`.

use std::rc::Rc;

use super::numbers::to_integer;
use super::{Call, Table};
use crate::syntax::go_template::budget::{Budget, OUT_OF_RANGE, Outcome, RARE_CASE, WRONG_TYPE};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{Element, List, Value};

pub(super) const FUNCTIONS: Table = &[
    ("list tuple", |call| Ok(Value::list(call.rest(Call::any)?))),
    ("append push mustAppend mustPush", |call| {
        Ok(Value::list(items(call)?.into_iter().chain([call.any()?])))
    }),
    ("prepend mustPrepend", |call| {
        let items = items(call)?;
        Ok(Value::list([call.any()?].into_iter().chain(items)))
    }),
    ("first mustFirst", |call| Ok(call.list()?.items.first().cloned().unwrap_or(Value::Nil))),
    ("last mustLast", |call| Ok(call.list()?.items.last().cloned().unwrap_or(Value::Nil))),
    ("rest mustRest", |call| Ok(others(call.list()?.items.split_first()))),
    ("initial mustInitial", |call| Ok(others(call.list()?.items.split_last()))),
    ("reverse mustReverse", |call| Ok(Value::list(items(call)?.into_iter().rev()))),
    ("compact mustCompact", |call| {
        Ok(Value::list(items(call)?.into_iter().filter(Value::is_true)))
    }),
    ("concat", |call| {
        let all = call.rest(items)?.concat();
        Ok(if all.is_empty() { Value::nil_list(Element::Any) } else { Value::list(all) })
    }),
    ("uniq mustUniq", |call| {
        let mut kept = Vec::new();
        for item in items(call)? {
            if !holds(&kept, &item, call.budget())? {
                kept.push(item);
            }
        }
        Ok(Value::list(kept))
    }),
    ("without mustWithout", |call| {
        let (items, unwanted) = (items(call)?, call.rest(Call::any)?);
        let mut kept = Vec::new();
        for item in items {
            if !holds(&unwanted, &item, call.budget())? {
                kept.push(item);
            }
        }
        Ok(Value::list(kept))
    }),
    ("has mustHas", |call| match (call.any()?, call.shallow()?) {
        (wanted, Value::List(list)) => Ok(holds(&list.items, &wanted, call.budget())?.into()),
        (_, Value::Missing | Value::Nil) => Ok(false.into()),
        _ => Err(WRONG_TYPE),
    }),
    ("slice mustSlice", slice),
    ("chunk mustChunk", |call| {
        let size = usize::try_from(call.int()?).ok().filter(|size| *size > 0).ok_or(RARE_CASE)?;
        let chunks = items(call)?.chunks(size).map(|chunk| Value::list(chunk.to_vec())).collect();
        Ok(List::new(Element::List, chunks).into())
    }),
    ("toStrings", |call| match call.any()? {
        Value::List(list) if list.element == Element::Text => Ok(Value::List(list)),
        other => Ok(Value::texts(to_texts(&other))),
    }),
    ("sortAlpha", sort),
];

fn items(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    Ok(call.list()?.items.clone())
}

fn others(split: Option<(&Value, &[Value])>) -> Value {
    split.map_or_else(|| Value::nil_list(Element::Any), |(_, others)| Value::list(others.to_vec()))
}

fn holds(items: &[Value], wanted: &Value, budget: &Budget) -> Outcome<bool> {
    for item in items {
        budget.weigh(item)?;
        if item.deep_equal(wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Mirrors `strslice`.
pub(super) fn to_texts(value: &Value) -> Vec<String> {
    let items = match value {
        Value::List(list) => list.items.as_slice(),
        other => std::slice::from_ref(other),
    };
    items.iter().filter(|item| !item.is_nil()).map(format::plain).collect()
}

fn slice(call: &mut Call<'_>) -> Outcome {
    let (list, bounds) = (call.list()?, call.rest(Call::any)?);
    if list.items.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |at: usize, otherwise| match bounds.get(at) {
        Some(bound) => usize::try_from(to_integer(bound)?).map_err(|_| OUT_OF_RANGE),
        None => Ok(otherwise),
    };
    let (start, end) = (bound(0, 0)?, bound(1, list.items.len())?);
    // Past its length, a slice may still have capacity.
    let items =
        list.items.get(start..end).ok_or(if start > end { OUT_OF_RANGE } else { RARE_CASE })?;
    let order_is_unknown = Rc::clone(&list.order_is_unknown);
    Ok(List { order_is_unknown, ..List::new(list.element, items.to_vec()) }.into())
}

fn sort(call: &mut Call<'_>) -> Outcome {
    let value = call.shallow()?;
    let Value::List(list) = &value else {
        call.budget().weigh(&value)?;
        return Ok(Value::texts([format::plain(&value)]));
    };
    list.items.iter().try_for_each(|item| call.budget().weigh(item))?;
    let mut texts = to_texts(&value);
    // Go sorts a `[]string` in place, which changes it for all who hold it.
    if matches!(list.element, Element::Text | Element::AnyOrText) && !texts.is_sorted() {
        list.order_is_unknown.set(true);
    }
    texts.sort_unstable();
    Ok(if list.is_nil && list.element == Element::Text { value } else { Value::texts(texts) })
}
