//! How an adapter reads an object.

use std::cell::OnceCell;
use std::sync::Arc;

use serde_json::Value;

use crate::apis::ApiVersion;
use crate::model::{At, Block, List, Location, Text, Written};
use crate::policy::Json;
use crate::policy::selector::Labels;

/// One place in an object, from which an adapter takes a value of the model or goes further down.
/// Reading never fails: what is missing is absent, and what has another type is unknown.
pub(crate) struct Cursor<'a> {
    value: &'a Value,
    /// The API version of the whole object.
    pub version: ApiVersion,
    /// The namespace of the whole object.
    pub namespace: &'a str,
    location: Location,
    /// A copy of `location` that the values below this one share as their parent. It is made on
    /// first use.
    shared: OnceCell<Arc<Location>>,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(object: &'a Value) -> Self {
        Self {
            value: object,
            version: ApiVersion::of(object),
            namespace: object.namespace(),
            location: Location::default(),
            shared: OnceCell::new(),
        }
    }

    pub(crate) fn location(&self) -> Location {
        self.location.clone()
    }

    fn parent(&self) -> Arc<Location> {
        self.shared.get_or_init(|| Arc::new(self.location.clone())).clone()
    }

    fn below(&self, value: &'a Value, location: Location) -> Self {
        Self { value, location, shared: OnceCell::new(), ..*self }
    }

    /// Goes down to a field that every API version has. `fields` may be several names joined by
    /// dots. A test checks that the kind's CRD has them.
    pub(crate) fn at(&self, fields: &'static str) -> Self {
        let below = self.if_it_has(fields);
        #[cfg(test)]
        super::tests::note_read(&below.location, super::tests::Expected::InEveryVersion);
        below
    }

    /// Like [`Self::at`], for a field that only some versions or some kinds have.
    pub(crate) fn if_it_has(&self, fields: &'static str) -> Self {
        let below = self.below(self.value.at(fields), Location::field(self.parent(), fields));
        #[cfg(test)]
        super::tests::note_read(&below.location, super::tests::Expected::Somewhere);
        below
    }

    /// The first of `spellings` that is written, or else the first of them.
    pub(crate) fn first_written<const N: usize>(&self, spellings: [&'static str; N]) -> Self {
        let written = spellings.into_iter().find(|fields| !self.value.at(fields).is_null());
        self.if_it_has(written.or(spellings.first().copied()).unwrap_or_default())
    }

    /// A field that was called `before` until version `since`, and is called `after` from then on.
    pub(crate) fn renamed(
        &self,
        before: &'static str,
        since: ApiVersion,
        after: &'static str,
    ) -> Self {
        self.at(if self.version < since { before } else { after })
    }

    /// One item of a list whose items have fixed meanings.
    pub(crate) fn item(&self, index: usize) -> Self {
        let value = self.value.get(index).unwrap_or(&Value::Null);
        self.below(value, Location::index(self.parent(), index))
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = Self> {
        (0..self.value.as_array().map_or(0, Vec::len)).map(|index| self.item(index))
    }

    /// The items of a list, or the members of an object.
    pub(crate) fn children(&self) -> impl Iterator<Item = Self> {
        self.items().chain(self.members().map(|(_, member)| member))
    }

    /// The members of an object whose names the user chose.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(|(name, value)| {
            (name.as_str(), self.below(value, Location::member(self.parent(), name)))
        })
    }

    pub(crate) fn is_written(&self) -> bool {
        !self.value.is_null()
    }

    /// The value here, if `read` can make sense of it.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&'a Value) -> Option<T>) -> At<T> {
        let written = match self.value {
            Value::Null => Written::Absent,
            value => {
                read(value).map_or_else(|| Written::Unknown(value.clone().into()), Written::Known)
            }
        };
        At { written, location: self.location.clone() }
    }

    pub(crate) fn text(&self) -> Text {
        self.read(|value| value.as_str().map(str::to_owned))
    }

    pub(crate) fn integer(&self) -> At<i64> {
        self.read(Value::as_i64)
    }

    pub(crate) fn boolean(&self) -> At<bool> {
        self.read(Value::as_bool)
    }

    /// For a value whose form the user decides.
    pub(crate) fn json(&self) -> At<Value> {
        self.read(|value| Some(value.clone()))
    }

    /// Labels or annotations, without the nulls that the API server would drop.
    pub(crate) fn labels(&self) -> At<Labels> {
        let entry = |(key, value): (&String, &Value)| Some((key.clone(), value.as_str()?.into()));
        self.read(|map| Some(map.as_object()?.iter().filter_map(entry).collect()))
    }

    pub(crate) fn list<T>(&self, read_item: impl Fn(&Self) -> T) -> List<T> {
        self.read(|list| list.is_array().then(|| self.items().map(|it| read_item(&it)).collect()))
    }

    pub(crate) fn texts(&self) -> List<Text> {
        self.list(Self::text)
    }

    pub(crate) fn block<T>(&self, read_fields: impl FnOnce(&Self) -> T) -> Block<T> {
        let location = self.location.clone();
        Block { fields: read_fields(self), is_written: self.is_written(), location }
    }

    /// A list of objects, at each of which a finding can be reported.
    pub(crate) fn blocks<T>(&self, read_fields: impl Fn(&Self) -> T) -> List<Block<T>> {
        self.list(|item| item.block(&read_fields))
    }

    /// Every text here or below, in whichever field it stands.
    pub(crate) fn every_text(&self) -> Vec<Text> {
        if self.value.is_string() {
            return vec![self.text()];
        }
        self.children().flat_map(|child| child.every_text()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::policy::FieldPath;

    #[test]
    fn a_value_knows_its_path_even_if_it_is_absent() {
        let object = json!({"spec": {"files": [{"labels": {"a.b/c": "d", "gone": null}}]}});
        let files = Cursor::new(&object).at("spec.files").list(|file| file.at("labels").labels());
        let (label, absent) = (files.items()[0].entry("a.b/c"), files.items()[0].entry("gone"));
        let paths = [&label, &absent].map(|text| FieldPath::from(text).to_string());
        assert_eq!(paths, ["spec.files[0].labels[a.b/c]", "spec.files[0].labels[gone]"]);
        assert_eq!((label.as_str(), absent.is_written()), ("d", false));
    }

    #[test]
    fn what_cannot_be_read_is_unknown_and_not_absent() {
        let object = json!({"known": 3, "variable": "${COUNT}"});
        let read = |field| Cursor::new(&object).at(field).integer().written;
        let expected =
            [Written::Known(3), Written::Unknown(json!("${COUNT}").into()), Written::Absent];
        assert_eq!(["known", "variable", "missing"].map(read), expected);
    }

    #[test]
    fn a_renamed_field_is_read_under_the_name_of_its_version_alone() {
        let read = |version: &str| {
            let object = json!({"apiVersion": version, "old": "before", "new": "after"});
            Cursor::new(&object).renamed("old", ApiVersion::V1Beta2, "new").text()
        };
        assert_eq!(read("example.test/v1beta1").as_str(), "before");
        assert_eq!(read("example.test/v1beta2").as_str(), "after");
    }
}
