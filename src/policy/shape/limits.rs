//! What another project's CRD demands of a value beyond its type.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::policy::{Cause, Json, Path};
use crate::syntax::placeholder::has_placeholder;

/// The limits of one field.
#[derive(Debug, Default)]
pub(super) struct Limits {
    in_every_release: Box<[Limit]>,
    /// What the latest release demands beyond those.
    in_latest_release: Box<[Limit]>,
}

#[derive(Debug)]
enum Limit {
    OneOf(Vec<Value>),
    Required(String),
    AtLeast(Measure, i64),
    AtMost(Measure, i64),
    /// No two items of a list agree in all of these members.
    DistinctBy(Vec<String>),
    /// No two items of a list are equal.
    Distinct,
    IntegerOrString,
}

/// What a bound applies to.
#[derive(Clone, Copy, Debug)]
enum Measure {
    Number,
    Characters,
    Items,
    Members,
}

/// A limit that a value does not keep.
pub(crate) struct Violation<'a> {
    pub cause: Cause,
    pub requirement: String,
    /// The value, if it is meant to be one of a few words and so is no secret.
    pub word: Option<&'a str>,
    /// Whether every release refuses it.
    pub certain: bool,
}

/// A value, and what its limits need to know about it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub value: &'a Value,
    pub path: Path<'a>,
    /// Tells which members of an object survive the API server's pruning.
    pub is_kept: &'a dyn Fn(&str) -> bool,
}

type Report<'r> = dyn FnMut(Path<'_>, Violation<'_>) + 'r;

impl Limits {
    /// `None` if the schema sets no limits.
    pub(super) fn from_schema(schema: &Value) -> Option<Self> {
        let in_every_release = Limit::all_in(schema);
        let in_latest_release = Limit::all_in(schema.at("x-latest"));
        let has_any = !in_every_release.is_empty() || !in_latest_release.is_empty();
        has_any.then_some(Self { in_every_release, in_latest_release })
    }

    pub(super) fn check(&self, subject: Subject<'_>, report: &mut Report<'_>) {
        if subject.value.as_str().is_some_and(has_placeholder) {
            return;
        }
        let mut is_refused = false;
        for limit in &self.in_every_release {
            limit.check(subject, &mut |path, violation| {
                is_refused = true;
                report(path, violation);
            });
        }
        if is_refused {
            return;
        }
        for limit in &self.in_latest_release {
            limit.check(subject, &mut |path, violation| {
                report(path, Violation { certain: false, ..violation });
            });
        }
    }
}

impl Limit {
    fn all_in(schema: &Value) -> Box<[Self]> {
        let names = |keyword| schema.list(keyword).iter().filter_map(Value::as_str).map(Into::into);
        let mut limits = Vec::from_iter(names("required").map(Self::Required));
        if let Some(values) = schema.at("enum").as_array() {
            limits.push(Self::OneOf(values.clone()));
        } else {
            limits.extend(Self::bounds_in(schema));
        }
        let keys = Vec::from_iter(names("x-kubernetes-list-map-keys"));
        if !keys.is_empty() {
            limits.push(Self::DistinctBy(keys));
        }
        if schema.flag("uniqueItems") {
            limits.push(Self::Distinct);
        }
        if schema.flag("x-kubernetes-int-or-string") {
            limits.push(Self::IntegerOrString);
        }
        limits.into()
    }

    fn bounds_in(schema: &Value) -> impl Iterator<Item = Self> {
        let bound = |keyword| schema.at(keyword).as_i64();
        let bounds = [
            bound("minimum").map(|least| Self::AtLeast(Measure::Number, least)),
            bound("maximum").map(|most| Self::AtMost(Measure::Number, most)),
            bound("minLength").map(|least| Self::AtLeast(Measure::Characters, least)),
            bound("maxLength").map(|most| Self::AtMost(Measure::Characters, most)),
            bound("minItems").map(|least| Self::AtLeast(Measure::Items, least)),
            bound("maxItems").map(|most| Self::AtMost(Measure::Items, most)),
            bound("minProperties").map(|least| Self::AtLeast(Measure::Members, least)),
            bound("maxProperties").map(|most| Self::AtMost(Measure::Members, most)),
        ];
        bounds.into_iter().flatten()
    }

    fn check(&self, subject: Subject<'_>, report: &mut Report<'_>) {
        let Subject { value, path, .. } = subject;
        match self {
            Self::OneOf(values) if !values.contains(value) => {
                let violation = Violation::new(Cause::NotSupported, one_of(values));
                report(path, Violation { word: value.as_str(), ..violation });
            }
            Self::Required(name) if value.as_object().is_some_and(|it| lacks(it, name)) => {
                report(path.field(name), Violation::new(Cause::Required, "must be set"));
            }
            Self::AtLeast(measure, least) if measure.falls_short(subject, *least) => {
                report(path, Violation::new(Cause::Invalid, measure.demand("at least", *least)));
            }
            Self::AtMost(measure, most) if measure.of(subject).is_some_and(|it| it > *most) => {
                report(path, Violation::new(Cause::Invalid, measure.demand("at most", *most)));
            }
            Self::DistinctBy(keys) => check_keys(keys, subject, report),
            Self::Distinct => check_items(subject, report),
            Self::IntegerOrString if !value.is_string() && !is_whole(value) => {
                report(path, Violation::new(Cause::Invalid, "must be an integer or a string"));
            }
            _ => {}
        }
    }
}

impl Measure {
    fn of(self, subject: Subject<'_>) -> Option<i64> {
        let count = match (self, subject.value) {
            (Self::Number, Value::Number(number)) => return number.as_i64(),
            (Self::Characters, Value::String(text)) => text.chars().count(),
            (Self::Items, Value::Array(items)) => items.len(),
            (Self::Members, Value::Object(members)) => {
                let given = members.iter().filter(|(_, value)| !value.is_null());
                given.filter(|(name, _)| (subject.is_kept)(name)).count()
            }
            _ => return None,
        };
        count.try_into().ok()
    }

    fn falls_short(self, subject: Subject<'_>, least: i64) -> bool {
        // A member that we do not know may be one that a fork or a newer release keeps.
        let with_every_member = Subject { is_kept: &|_| true, ..subject };
        self.of(with_every_member).is_some_and(|size| size < least)
    }

    fn demand(self, side: &str, bound: i64) -> String {
        let unit = match self {
            Self::Number => return format!("must be {side} {bound}"),
            Self::Characters => "character",
            Self::Items => "item",
            Self::Members => "key",
        };
        match bound {
            1 => format!("must have {side} one {unit}"),
            _ => format!("must have {side} {bound} {unit}s"),
        }
    }
}

impl Violation<'_> {
    fn new(cause: Cause, requirement: impl Into<String>) -> Self {
        Self { cause, requirement: requirement.into(), word: None, certain: true }
    }
}

fn is_whole(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

/// A member whose name holds a placeholder may turn out to be the one that is looked for.
fn lacks(members: &Map<String, Value>, name: &str) -> bool {
    members.get(name).is_none_or(Value::is_null) && !members.keys().any(|it| has_placeholder(it))
}

fn one_of(values: &[Value]) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let words = Vec::from_iter(values.iter().map(word).filter(|word| !word.is_empty()));
    format!("must be one of {}", words.join(", "))
}

fn check_keys(keys: &[String], subject: Subject<'_>, report: &mut Report<'_>) {
    let (Some(items), Some(first_key)) = (subject.value.as_array(), keys.first()) else { return };
    let mut seen = HashSet::new();
    for (path, item) in subject.path.items(items) {
        let identity = Vec::from_iter(keys.iter().map(|key| item.at(key)));
        if !item.at(first_key).is_null() && !seen.insert(identity) {
            let requirement = format!("must not repeat an earlier item's {}", keys.join(" and "));
            report(path.field(first_key), Violation::new(Cause::Duplicate, requirement));
        }
    }
}

fn check_items(subject: Subject<'_>, report: &mut Report<'_>) {
    let Some(items) = subject.value.as_array() else { return };
    let mut seen = HashSet::new();
    for (path, _) in subject.path.items(items).filter(|(_, item)| !seen.insert(*item)) {
        report(path, Violation::new(Cause::Duplicate, "must not repeat an earlier item"));
    }
}
