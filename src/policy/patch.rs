//! An object with changes laid over it. They are few and it is large, so it is not copied, and the
//! JSON Patch needs no comparison.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::FieldPath;
use super::path::{Segment, descend, descend_mut};

/// One operation of a JSON Patch.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Edit {
    /// On a member that exists, such as a null or one of our annotations, this replaces it.
    Add { path: String, value: Value },
    /// Only what nodegate wrote is ever removed.
    Remove { path: String },
}

pub(crate) struct Patched<'a> {
    original: &'a Value,
    /// The new value of each member, or none if it is removed. None lies below another, and each
    /// one's parent is an object in the original. There may be one for each item of a long list.
    changes: BTreeMap<Vec<Segment>, Option<Value>>,
}

impl<'a> Patched<'a> {
    pub(crate) fn new(original: &'a Value) -> Self {
        Self { original, changes: BTreeMap::new() }
    }

    pub(super) fn original(&self) -> &'a Value {
        self.original
    }

    /// The value at `field`, unless it is null. Changes further down do not show in it.
    pub(super) fn find(&self, field: &FieldPath) -> Option<&Value> {
        self.at(field.segments()).filter(|value| !value.is_null())
    }

    fn at(&self, path: &[Segment]) -> Option<&Value> {
        let path = without_keys(path);
        match self.split_at_change(&path) {
            Some((changed, rest)) => descend(self.changes.get(changed)?.as_ref()?, rest),
            None => descend(self.original, &path),
        }
    }

    /// The changed member that `path` is or leads through, and the rest of `path`.
    fn split_at_change<'p>(&self, path: &'p [Segment]) -> Option<(&'p [Segment], &'p [Segment])> {
        let mut splits = (1..=path.len()).filter_map(|length| path.split_at_checked(length));
        splits.find(|(start, _)| self.changes.contains_key(*start))
    }

    /// Writes `value` and makes its parents, unless something on the way has the wrong type.
    pub(super) fn put(&mut self, path: &[Segment], value: Value) -> bool {
        let Some((last, parent)) = path.split_last() else { return false };
        let Some(name) = last.name() else { return false };
        match self.at(parent) {
            Some(Value::Object(_)) => self.set(path, Some(value)),
            None | Some(Value::Null) => return self.put(parent, json!({name: value})),
            Some(_) => return false,
        }
        true
    }

    pub(super) fn remove(&mut self, path: &[Segment]) {
        if path.last().and_then(Segment::name).is_some() && self.at(path).is_some() {
            self.set(path, None);
        }
    }

    /// Sets or removes a member. Its parent must be an object.
    fn set(&mut self, member: &[Segment], value: Option<Value>) {
        let member = without_keys(member).into_owned();
        let later = self.changes.range::<Vec<Segment>, _>(&member..).map(|(path, _)| path);
        for replaced in Vec::from_iter(later.take_while(|path| path.starts_with(&member)).cloned())
        {
            self.changes.remove(&replaced);
        }
        if let Some((changed, rest)) = self.split_at_change(&member) {
            if let Some(Some(outer)) = self.changes.get_mut(changed) {
                write(outer, rest, value);
            }
        } else if value.as_ref() != descend(self.original, &member) {
            self.changes.insert(member, value);
        }
    }

    /// The object with its changes made.
    pub(crate) fn to_object(&self) -> Cow<'a, Value> {
        let mut object = Cow::Borrowed(self.original);
        for (member, value) in &self.changes {
            write(object.to_mut(), member, value.clone());
        }
        object
    }

    /// The patch that makes the changes.
    pub(crate) fn into_edits(self) -> Vec<Edit> {
        let edit = |(member, value): (Vec<Segment>, Option<Value>)| {
            let path = pointer(&member);
            match value {
                // A member may have been taken away and then put back piece by piece.
                Some(value) if descend(self.original, &member) == Some(&value) => None,
                Some(value) => Some(Edit::Add { path, value }),
                None => Some(Edit::Remove { path }),
            }
        };
        self.changes.into_iter().filter_map(edit).collect()
    }
}

/// A field and a key are the same thing in JSON.
fn without_keys(path: &[Segment]) -> Cow<'_, [Segment]> {
    if !path.iter().any(|segment| matches!(segment, Segment::Key(_))) {
        return path.into();
    }
    let as_field = |segment: &Segment| match segment {
        Segment::Key(name) => Segment::Field(name.clone()),
        other => other.clone(),
    };
    path.iter().map(as_field).collect()
}

fn write(root: &mut Value, member: &[Segment], value: Option<Value>) -> Option<()> {
    let (last, parent) = member.split_last()?;
    let name = last.name()?;
    let members = descend_mut(root, parent)?.as_object_mut()?;
    match value {
        Some(value) => members.insert(name.to_owned(), value),
        None => members.remove(name),
    };
    Some(())
}

fn pointer(path: &[Segment]) -> String {
    let mut pointer = String::new();
    for segment in path {
        pointer.push('/');
        match segment {
            Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name)
                if name.contains(['~', '/']) =>
            {
                pointer += &name.replace('~', "~0").replace('/', "~1");
            }
            Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name) => pointer += name,
            Segment::Index(index) => pointer += &index.to_string(),
        }
    }
    pointer
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes straight into the object, for comparison.
    fn put(object: &mut Value, path: &[Segment], value: Value) -> Option<()> {
        let (last, parent) = path.split_last()?;
        match descend(object, parent) {
            None | Some(Value::Null) => put(object, parent, json!({last.name()?: value})),
            Some(_) => write(object, path, Some(value)),
        }
    }

    #[test]
    fn any_changes_give_what_editing_a_copy_would() {
        let original = json!({"a": {"a": 1, "~/": null}, "~/": [{"a": {}}, 2]});
        let steps = [
            Segment::Field("a".into()),
            Segment::Key("a".into()),
            Segment::Key("~/".into()),
            Segment::Field("b".into()),
            Segment::Index(0),
        ];
        let values = [json!(1), json!({}), json!({"a": 1}), json!([{}])];
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut patched = Patched::new(&original);
            let mut copy = original.clone();
            for _ in 0..8 {
                let length = rng.u8(1..5);
                let path = Vec::from_iter((0..length).map(|_| rng.choice(&steps).unwrap().clone()));
                if rng.u8(..3) == 0 {
                    patched.remove(&path);
                    write(&mut copy, &path, None);
                } else {
                    let value = rng.choice(&values).unwrap();
                    let is_put = put(&mut copy, &path, value.clone()).is_some();
                    assert_eq!(patched.put(&path, value.clone()), is_put, "seed {seed}");
                }
                assert_eq!(*patched.to_object(), copy, "seed {seed}");
            }
            let patch = serde_json::from_value::<json_patch::Patch>(json!(patched.into_edits()));
            let mut applied = original.clone();
            json_patch::patch(&mut applied, &patch.unwrap()).unwrap();
            assert_eq!(applied, copy, "seed {seed}");
        }
    }
}
