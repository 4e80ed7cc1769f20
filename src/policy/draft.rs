//! Defaulting as edits of the raw JSON, so that fields we do not know are never touched.
//!
//! An annotation records which fields were filled. On update these are restored from the stored
//! object rather than computed anew, so that applying the same manifest again changes nothing,
//! whatever has become of the default.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{FieldPath, Json, Patched, Path};

/// The annotation that lists the paths of the filled fields, with commas between them.
const DEFAULTED: &str = "nodegate.io/defaulted";
const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");

/// Whether nodegate, rather than the user, gave this field of `object` its value.
pub(crate) fn is_defaulted(object: &Value, field: Path<'_>) -> bool {
    defaulted_fields(object).contains(&field.into())
}

/// The fields of `object` that nodegate filled.
pub(crate) fn defaulted_fields(object: &Value) -> BTreeSet<FieldPath> {
    let listed = object.annotation(DEFAULTED).unwrap_or_default().split(',');
    // Users can write the annotation too, so it is trusted no further than the spec.
    listed.filter(|path| path.starts_with("spec.")).filter_map(FieldPath::parse).collect()
}

/// Whether everything in `block` of `object` is one of `fields`.
fn is_all_among(fields: &BTreeSet<FieldPath>, block: &FieldPath, object: &Value) -> bool {
    let is_among = |name: &String| {
        is_all_among(fields, &block.clone().join(&Path::root("").member(name).into()), object)
    };
    let members = block.find(object).and_then(Value::as_object);
    fields.contains(block) || members.is_some_and(|members| members.keys().all(is_among))
}

/// An object being defaulted.
pub(crate) struct Draft<'a> {
    object: Patched<'a>,
    /// The fields whose present value is ours.
    filled: BTreeSet<FieldPath>,
    /// Stored defaults that went with their block. They return only if the field is filled again.
    lapsed: BTreeMap<FieldPath, Value>,
}

impl<'a> Draft<'a> {
    /// Starts from `new`, with the defaults of `old` that it leaves out put back.
    pub(crate) fn new(new: &'a Value, old: Option<&Value>) -> Self {
        let mut filled = defaulted_fields(new);
        filled.retain(|path| path.find(new).is_some());
        let mut draft = Self { object: Patched::new(new), filled, lapsed: BTreeMap::new() };
        // A topology's template is what its class says. A default that is put back only while
        // nodegate is up would make an outage look like a change, which replaces the machines.
        let is_generated = new.text("kind").ends_with("Template")
            && new.label("topology.cluster.x-k8s.io/owned").is_some();
        let Some(old) = old.filter(|_| !is_generated) else { return draft };
        let were_ours = defaulted_fields(old);
        // Whoever removes a block of their own means the defaults inside it to go too.
        let is_wanted = |field: &FieldPath| {
            let blocks = (1..field.segments().len()).map(|length| field.clone().truncated(length));
            let mut removed = blocks.filter(|block| block.find(new).is_none());
            removed.next().is_none_or(|block| is_all_among(&were_ours, &block, old))
        };
        for path in &were_ours {
            match (path.find(old), path.find(new)) {
                (Some(stored), None) if is_wanted(path) => draft.fill(path.clone(), stored.clone()),
                (Some(stored), None) => drop(draft.lapsed.insert(path.clone(), stored.clone())),
                (Some(stored), given) if Some(stored) != given => drop(draft.filled.remove(path)),
                _ => {}
            }
        }
        draft
    }

    /// The object as it arrived.
    pub(crate) fn original(&self) -> &'a Value {
        self.object.original()
    }

    /// The object as edited so far.
    pub(crate) fn snapshot(&self) -> Cow<'a, Value> {
        self.object.to_object()
    }

    pub(crate) fn has(&self, field: &FieldPath) -> bool {
        self.object.find(field).is_some()
    }

    /// Whether the field's present value is one that nodegate filled.
    pub(crate) fn is_ours(&self, field: &FieldPath) -> bool {
        self.filled.contains(field)
    }

    /// Removes a field if its value is ours.
    pub(crate) fn withdraw(&mut self, field: &FieldPath) {
        if self.filled.remove(field) {
            self.object.remove(field.segments());
        }
    }

    /// Gives an absent field a value, making its parents if need be.
    pub(crate) fn fill(&mut self, field: impl Into<FieldPath>, value: impl Into<Value>) {
        let field = field.into();
        let value = self.lapsed.remove(&field).unwrap_or_else(|| value.into());
        self.fill_with(field, value);
    }

    fn fill_with(&mut self, field: FieldPath, value: Value) {
        // List items move, so a default inside one must be a constant, filled again each time.
        if self.object.find(&field).is_none()
            && self.object.put(field.segments(), value)
            && !field.has_index()
        {
            self.filled.insert(field);
        }
    }

    /// Like [`Self::fill`], for a field of a Go type, whose clients write `""` or `[]` for absent.
    pub(crate) fn fill_empty(&mut self, field: impl Into<FieldPath>, value: impl Into<Value>) {
        let field = field.into();
        let value = value.into();
        let empty = if value.is_array() { json!([]) } else { json!("") };
        if self.object.find(&field) == Some(&empty) {
            self.object.remove(field.segments());
        }
        self.fill(field, value);
    }

    /// Fills a field that is derived from another, and keeps it in step for as long as the user
    /// has not set it.
    pub(crate) fn follow(&mut self, field: Path<'_>, value: Option<&str>) {
        let listed = is_defaulted(self.original(), field);
        let field = FieldPath::from(field);
        let present = self.object.find(&field).map(Value::as_str);
        match (present, value) {
            (None, Some(value)) => self.fill_with(field, value.into()),
            // A second pass over our own output must not take the new value for the user's.
            (Some(present), _) if listed && present == value => drop(self.filled.insert(field)),
            (Some(present), _) if present != value && self.filled.contains(&field) => {
                self.set(&field, value);
                self.filled.retain(|filled| value.is_some() || *filled != field);
            }
            _ => {}
        }
    }

    /// Gives a field that is absent or ours another default, or none.
    pub(crate) fn renew(&mut self, field: FieldPath, value: Option<&Value>) {
        match value {
            Some(value) if self.object.find(&field) == Some(value) => {
                self.filled.insert(field);
            }
            Some(value) => {
                self.object.remove(field.segments());
                self.fill_with(field, value.clone());
            }
            None => self.withdraw(&field),
        }
    }

    /// Takes a value that the caller sent to be theirs, whatever their copy of the record says.
    pub(crate) fn disown(&mut self, field: impl Into<FieldPath>) {
        let field = field.into();
        if field.find(self.original()).is_some() {
            self.filled.remove(&field);
        }
    }

    /// Sets or removes one of nodegate's own annotations, whatever the caller sent.
    pub(crate) fn annotate(&mut self, key: &str, value: Option<&str>) {
        self.set(&ANNOTATIONS.key(key).into(), value);
    }

    /// Sets or removes a label, whatever the caller sent.
    pub(crate) fn label(&mut self, key: &str, value: Option<&str>) {
        self.set(&Path::root("metadata.labels").key(key).into(), value);
    }

    /// Fills an absent or empty label or annotation. Only the spec's defaults are recorded, so this
    /// is done again on each write.
    pub(crate) fn fill_metadata(&mut self, field: Path<'_>, value: &str) {
        let field = field.into();
        if self.object.find(&field).is_none_or(|present| present == "") {
            self.set(&field, Some(value));
        }
    }

    /// Puts back a stored value that the caller has lost. It is not recorded as ours.
    pub(crate) fn keep_stored(&mut self, field: Path<'_>, stored: impl Into<Value>) {
        self.object.put(FieldPath::from(field).segments(), stored.into());
    }

    /// Records what was filled, and gives the defaulted object.
    pub(crate) fn finish(mut self) -> Patched<'a> {
        let record: Vec<String> = self.filled.iter().map(FieldPath::to_string).collect();
        self.annotate(DEFAULTED, Some(record.join(",").as_str()).filter(|text| !text.is_empty()));
        self.object
    }

    /// Does nothing if something on the way has the wrong type; validation explains that.
    fn set(&mut self, field: &FieldPath, value: Option<&str>) {
        match value {
            Some(value) => drop(self.object.put(field.segments(), value.into())),
            None if self.object.find(field).is_some_and(Value::is_string) => {
                self.object.remove(field.segments());
            }
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::SPEC;

    fn stored(spec: Value, record: &str) -> Value {
        json!({"metadata": {"annotations": {DEFAULTED: record}}, "spec": spec})
    }

    #[test]
    fn fills_by_adding_the_outermost_missing_member() {
        let new = json!({"metadata": {}, "spec": {"a": null}});
        let mut draft = Draft::new(&new, None);
        draft.fill(SPEC.field("a.b"), 1);
        assert_eq!(
            json!(draft.finish().into_edits()),
            json!([
                {"op": "add", "path": "/metadata/annotations", "value": {DEFAULTED: "spec.a.b"}},
                {"op": "add", "path": "/spec/a", "value": {"b": 1}},
            ])
        );
    }

    #[test]
    fn leaves_given_and_ill_typed_values_alone() {
        let new = json!({"spec": {"given": "", "wrong": 7, "list": [3]}});
        let mut draft = Draft::new(&new, None);
        draft.fill(SPEC.field("given"), "x");
        draft.fill(SPEC.field("wrong.a.b"), "x");
        draft.fill(SPEC.field("list").index(0).field("a"), "x");
        draft.fill(SPEC.field("list").index(5).field("a"), "x");
        assert_eq!(draft.finish().into_edits(), []);
    }

    #[test]
    fn restores_the_stored_default_rather_than_todays() {
        let old = stored(json!({"a": "then"}), "spec.a");
        let new = json!({"spec": {}});
        let mut draft = Draft::new(&new, Some(&old));
        draft.fill(SPEC.field("a"), "now");
        assert_eq!(*draft.finish().to_object(), old);
    }

    #[test]
    fn a_record_of_a_field_that_is_gone_does_not_disown_a_new_default() {
        let old = stored(json!({}), "spec.a");
        let defaulted = stored(json!({"a": "ours"}), "spec.a");
        assert_eq!(Draft::new(&defaulted, Some(&old)).finish().into_edits(), []);
    }

    #[test]
    fn a_default_goes_with_its_parent() {
        let old = stored(json!({"a": {"b": "ours", "c": "theirs"}}), "spec.a.b");
        let new = json!({"spec": {}});
        assert_eq!(Draft::new(&new, Some(&old)).finish().into_edits(), []);
        let all_ours = stored(json!({"a": {"b": "ours"}}), "spec.a.b");
        assert_eq!(*Draft::new(&new, Some(&all_ours)).finish().to_object(), all_ours);
    }

    #[test]
    fn a_default_that_returns_with_its_parent_has_its_stored_value() {
        let old = stored(json!({"a": {"b": "then", "c": "theirs"}}), "spec.a.b");
        let new = json!({"spec": {}});
        let mut draft = Draft::new(&new, Some(&old));
        draft.fill(SPEC.field("a.b"), "now");
        assert_eq!(*draft.finish().to_object(), stored(json!({"a": {"b": "then"}}), "spec.a.b"));
    }

    #[test]
    fn a_value_that_the_user_changes_leaves_the_record() {
        let old = stored(json!({"a": "ours", "b": "ours"}), "spec.a,spec.b");
        let new = stored(json!({"a": "theirs", "b": "ours"}), "spec.a,spec.b");
        let object = Draft::new(&new, Some(&old)).finish().to_object();
        assert_eq!(object.annotation(DEFAULTED), Some("spec.b"));
    }
}
