//! What a change to an object does to machines.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{FieldPath, Json, Lookup, Path, Request};

/// What happens to machines. The most harmful actions come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Wipe,
    Reinstall,
    Replace,
    PowerOff,
    Release,
    Install,
    PowerOn,
    /// A setting reaches running servers at once, and does not disturb them.
    Reconfigure,
    Deferred,
}

impl Action {
    pub(crate) fn wipes(self) -> bool {
        self <= Self::Replace
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Exactly(u64),
    AtMost(u64),
    Unknown,
}

impl Count {
    pub(crate) fn most(self) -> Option<u64> {
        match self {
            Self::Exactly(count) | Self::AtMost(count) => Some(count),
            Self::Unknown => None,
        }
    }

    pub(crate) fn in_doubt(self) -> Self {
        self.most().map_or(self, Self::AtMost)
    }
}

/// A field that causes an effect.
#[derive(Clone, PartialEq)]
pub(crate) struct Trigger {
    /// The kind and name of its object, if that is another.
    pub object: Option<(String, String)>,
    /// The namespace of that object, if it may be another than that of the affected one.
    pub namespace: Option<String>,
    pub field: FieldPath,
}

impl Trigger {
    /// A field of the object that has the effect.
    pub(crate) fn at(field: impl Into<FieldPath>) -> Self {
        field.into().into()
    }

    pub(crate) fn in_other(object: &Value, field: FieldPath) -> Self {
        Self { object: Some((object.text("kind").into(), object.name().into())), ..field.into() }
    }
}

impl From<FieldPath> for Trigger {
    fn from(field: FieldPath) -> Self {
        Self { object: None, namespace: None, field }
    }
}

pub(crate) struct Effect {
    pub action: Action,
    pub machines: Count,
    /// The servers that are hit, or among which they are.
    pub servers: Vec<String>,
    pub causes: Vec<Trigger>,
    pub note: String,
}

impl Effect {
    pub(crate) fn new(
        action: Action,
        machines: Count,
        causes: impl IntoIterator<Item = impl Into<Trigger>>,
    ) -> Self {
        Self {
            action,
            machines,
            servers: Vec::new(),
            causes: causes.into_iter().map(Into::into).collect(),
            note: String::new(),
        }
    }

    /// On the one server that `object` stands for. Without a field, its creation or deletion is the cause.
    pub(crate) fn on(object: &Value, action: Action, fields: &[&str]) -> Self {
        let causes = fields.iter().map(|field| FieldPath::from(Path::root(field)));
        Self {
            servers: vec![object.name().to_owned()],
            ..Self::new(action, Count::Exactly(1), causes)
        }
    }

    /// Nothing happens now, although the author may expect it to.
    pub(crate) fn deferred(causes: Vec<FieldPath>, note: &str) -> Option<Self> {
        (!causes.is_empty())
            .then(|| Self::new(Action::Deferred, Count::Exactly(0), causes).noting(note))
    }

    pub(crate) fn noting(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }
}

/// One object before and after a change to the whole set. It may itself be unchanged.
#[derive(Clone, Copy)]
pub(crate) struct Transition<'a> {
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// The Namespace or the CRD that is deleted, if that is why the object goes.
    pub swept_by: Option<&'a Value>,
    pub before: Lookup<'a>,
    pub after: Lookup<'a>,
    /// Whether the Secret of this name, in the object's namespace, has changed.
    pub has_new_secret: &'a dyn Fn(&str) -> bool,
    /// How many servers of this NodeConfig's rollout are wiped at a time.
    pub turns: &'a dyn Fn(&Value) -> usize,
    pub now: Timestamp,
}

pub(crate) type Planner = fn(&Transition<'_>) -> Vec<Effect>;

/// Naming more fields would not help the reader.
const MOST_DIFFERENCES: usize = 5;

/// Where two values at `path` differ. To a Go program, what is empty is absent.
pub(crate) fn differences(old: &Value, new: &Value, path: Path<'_>) -> Vec<FieldPath> {
    let mut found = Vec::new();
    gather(old, new, path, &mut found);
    found
}

fn gather(old: &Value, new: &Value, path: Path<'_>, found: &mut Vec<FieldPath>) {
    let is_empty = |value: &Value| {
        value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
    };
    let is_map = |value: &Value| value.is_object() || value.is_null();
    if old == new || is_empty(old) && is_empty(new) || found.len() >= MOST_DIFFERENCES {
        return;
    }
    match (old, new) {
        _ if is_map(old) && is_map(new) => {
            let names = [old, new]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(|members| members.keys());
            for name in std::collections::BTreeSet::from_iter(names) {
                let [old, new] = [old, new].map(|side| side.get(name).unwrap_or(&Value::Null));
                gather(old, new, path.member(name), found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            path.items(old).zip(new).for_each(|((path, old), new)| gather(old, new, path, found));
        }
        (Value::Array(old), Value::Array(new)) if old.len() < new.len() => {
            let first_added = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            found.push(path.index(first_added).into());
        }
        _ => found.push(path.into()),
    }
}

impl<'a> Transition<'a> {
    /// The create or the update under review, for a rule that asks what it does to machines.
    ///
    /// A request changes no other object, so `before` and `after` are the same look-up. Neither
    /// shows the write itself. No Secret counts as changed, and one server is wiped at a time.
    pub(crate) fn of<Spec>(request: &Request<'a, Spec>) -> Self {
        Self {
            old: request.old.map(|old| old.raw),
            new: Some(request.new.raw),
            swept_by: None,
            before: request.lookup,
            after: request.lookup,
            has_new_secret: &|_| false,
            turns: &|_| 1,
            now: request.now,
        }
    }

    /// Like [`Self::of`], for the request that `Kind::validate_delete` is given.
    pub(crate) fn of_deletion<Spec>(request: &Request<'a, Spec>) -> Self {
        Self { old: Some(request.new.raw), new: None, ..Self::of(request) }
    }

    /// Where an update has changed these fields.
    pub(crate) fn changes(&self, fields: &[&str]) -> Vec<FieldPath> {
        let Some((old, new)) = self.old.zip(self.new) else { return Vec::new() };
        fields
            .iter()
            .flat_map(|field| differences(old.at(field), new.at(field), Path::root(field)))
            .collect()
    }
}
