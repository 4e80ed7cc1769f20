//! Sprig's `dict.go`.

use std::rc::Rc;

use super::{Call, Context, Table, as_dict};
use crate::syntax::go_template::budget::{
    MAX_VALUE_DEPTH, Outcome, RARE_CASE, Stop, TOO_DEEP, VALUE_COST, WRONG_COUNT, WRONG_TYPE,
};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{Element, Entries, List, Map, Value};

pub(super) const FUNCTIONS: Table = &[
    ("dict", |call| {
        let mut values = call.rest(Call::any)?.into_iter();
        let pair = || {
            Some((
                format::plain(&values.next()?).into(),
                values.next().unwrap_or_else(|| "".into()),
            ))
        };
        Ok(Value::map(std::iter::from_fn(pair)))
    }),
    ("get", |call| Ok(call.map()?.get(&call.text()?).unwrap_or_else(|| "".into()))),
    ("hasKey", |call| Ok(call.map()?.get(&call.text()?).is_some().into())),
    ("set", |call| {
        let map = call.optional_map()?.ok_or(Stop::Fails("is given a map that does not exist"))?;
        let (key, value) = (call.text()?, call.any()?);
        put(&map, key, value, call.context);
        Ok(Value::Map(map))
    }),
    ("unset", |call| {
        let (map, key) = (call.optional_map()?.ok_or(RARE_CASE)?, call.text()?);
        map.entries.borrow_mut().remove(&key);
        Ok(Value::Map(map))
    }),
    ("pluck", |call| {
        let key = call.text()?;
        call.budget().spend_each(call.remaining(), key.len())?;
        Ok(Value::list(call.rest(Call::map)?.iter().filter_map(|map| map.get(&key))))
    }),
    ("pick", |call| {
        let (map, keys) = (call.map()?, call.rest(Call::text)?);
        Ok(Value::map(keys.into_iter().filter_map(|key| map.get(&key).map(|item| (key, item)))))
    }),
    ("omit", |call| {
        let mut entries = entries(call)?;
        call.rest(Call::text)?.iter().for_each(|key| drop(entries.remove(key)));
        Ok(Value::map_of(Element::Any, entries))
    }),
    ("keys", |call| {
        let keys = call.rest(entries)?.into_iter().flat_map(Entries::into_keys);
        Ok(unordered(Element::Text, keys.map(Value::Text).collect()))
    }),
    ("values", |call| Ok(unordered(Element::Any, entries(call)?.into_values().collect()))),
    ("dig", dig),
    ("merge mustMerge", |call| merge_all(call, Winner::First)),
    ("mergeOverwrite mustMergeOverwrite", |call| merge_all(call, Winner::Last)),
    ("deepCopy mustDeepCopy", |call| match call.any()? {
        Value::Nil => Err(RARE_CASE),
        value => copy(&value),
    }),
];

fn entries(call: &mut Call<'_>) -> Outcome<Entries> {
    let entries = call.map()?.entries.borrow().clone();
    call.budget().spend_each(entries.len(), VALUE_COST)?;
    Ok(entries)
}

fn put(map: &Rc<Map>, key: Rc<str>, value: Value, context: &mut Context) {
    context.edited.push(Rc::clone(map));
    map.entries.borrow_mut().insert(key, value);
}

/// Go walks a map in a random order.
fn unordered(element: Element, items: Vec<Value>) -> Value {
    let list = List::new(element, items);
    list.order_is_unknown.set(list.items.len() > 1);
    list.into()
}

fn dig(call: &mut Call<'_>) -> Outcome {
    let count = call.remaining().checked_sub(2).filter(|count| *count > 0).ok_or(WRONG_COUNT)?;
    let keys = (0..count).map(|_| call.text()).collect::<Outcome<Vec<_>>>()?;
    let fallback = call.shallow()?;
    let mut found = Value::Map(call.optional_map()?.ok_or(WRONG_TYPE)?);
    for key in keys {
        let Some(next) = as_dict(&found)?.get(&key) else { return Ok(fallback) };
        found = next;
    }
    Ok(found)
}

fn copy(value: &Value) -> Outcome {
    Ok(match value {
        Value::List(list) if !list.is_nil => {
            List::new(list.element, list.items.iter().map(copy).collect::<Outcome<_>>()?).into()
        }
        Value::Map(map) => {
            let entries = map.entries.borrow();
            let copies = entries.iter().map(|(key, item)| Ok((Rc::clone(key), copy(item)?)));
            Value::map_of(map.element, copies.collect::<Outcome<_>>()?)
        }
        Value::Version(_) => return Err(RARE_CASE),
        other => other.clone(),
    })
}

/// Whose value stays, where two maps have one under the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Winner {
    First,
    Last,
}

fn merge_all(call: &mut Call<'_>, winner: Winner) -> Outcome {
    let given = call.optional_map()?;
    let target = given.clone().map_or_else(|| as_dict(&Value::map([])), Ok)?;
    for source in call.rest(Call::map)? {
        Merge { winner, context: call.context, targets: Vec::new() }.maps(&target, &source, 0)?;
    }
    // The result may be a nil map then.
    if given.is_none() && target.entries.borrow().is_empty() {
        return Err(RARE_CASE);
    }
    Ok(Value::Map(target))
}

struct Merge<'c> {
    winner: Winner,
    context: &'c mut Context,
    /// The maps that were merged into so far.
    targets: Vec<Rc<Map>>,
}

impl Merge<'_> {
    /// Mirrors the case for maps of `deepMerge` in mergo's `merge.go`.
    fn maps(&mut self, target: &Rc<Map>, source: &Rc<Map>, depth: usize) -> Outcome<()> {
        if depth > MAX_VALUE_DEPTH {
            return Err(TOO_DEEP);
        }
        // With one map under two keys, the result depends on the order in which Go takes them.
        self.context.budget.spend(self.targets.len())?;
        if self.targets.iter().any(|known| Rc::ptr_eq(known, target) || Rc::ptr_eq(known, source)) {
            return Err(RARE_CASE);
        }
        self.targets.push(Rc::clone(target));
        let entries = source.entries.borrow().clone();
        for (key, new) in entries {
            self.context.budget.spend(VALUE_COST + key.len())?;
            let old = target.get(&key).unwrap_or(Value::Nil);
            let replaces = match (&old, &new) {
                (_, Value::Nil) => self.winner == Winner::Last,
                (Value::Version(_), _) | (_, Value::Version(_)) => return Err(RARE_CASE),
                (Value::Map(inner), Value::Map(other)) => {
                    if inner.element != Element::Any || other.element != Element::Any {
                        return Err(RARE_CASE);
                    }
                    self.maps(inner, other, depth + 1)?;
                    !old.is_true()
                }
                (Value::List(_), Value::Map(_)) => return Err(RARE_CASE),
                _ => self.winner == Winner::Last || !old.is_true(),
            };
            if replaces {
                put(target, key, new, self.context);
            }
        }
        Ok(())
    }
}
