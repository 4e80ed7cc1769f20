//! How machine-controller reads the keys of `providerSpec.value`.

use serde_json::Value;

use crate::adapters::Cursor;
use crate::model::At;
use crate::policy::{FieldPath, Json};
use crate::syntax::placeholder::has_placeholder;

/// A member by its name in any case, as Go's decoder finds it.
pub(super) fn member<'a>(object: &Cursor<'a>, key: &'static str) -> Cursor<'a> {
    let written = object.members().find(|(name, _)| name.eq_ignore_ascii_case(key));
    written.map_or_else(|| object.at(key), |(_, member)| member)
}

/// One key of a cloud. Most hold their value itself, `{value: ...}`, or a reference to a Secret.
pub(super) struct Setting(At<Value>);

impl Setting {
    pub(super) fn read(cursor: &Cursor<'_>) -> Self {
        Self(cursor.json())
    }

    pub(super) fn value(&self) -> &Value {
        self.0.known().unwrap_or(&Value::Null)
    }

    /// To a Go program, an empty text or list is the same as none.
    pub(super) fn is_set(&self) -> bool {
        match self.value() {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            _ => true,
        }
    }

    /// It is empty if the text comes from a Secret, or holds a placeholder.
    pub(super) fn text(&self) -> &str {
        let text = self.value().as_str().unwrap_or(self.value().text("value"));
        if has_placeholder(text) { "" } else { text }
    }

    pub(super) fn is_true(&self) -> bool {
        self.flag() == Some(true)
    }

    pub(super) fn is_false(&self) -> bool {
        self.flag() == Some(false)
    }

    fn flag(&self) -> Option<bool> {
        self.value().as_bool().or(self.value().at("value").as_bool())
    }

    pub(super) fn integer(&self) -> Option<i64> {
        self.value().as_i64()
    }

    pub(super) fn items(&self) -> &[Value] {
        self.value().as_array().map_or(&[], Vec::as_slice)
    }
}

impl From<&Setting> for FieldPath {
    fn from(setting: &Setting) -> Self {
        (&setting.0).into()
    }
}

/// Declares a struct with a [`Setting`] for each of the keys that a cloud's rules read.
macro_rules! settings {
    ($name:ident { $($field:ident: $key:literal),+ $(,)? }) => {
        pub(super) struct $name {
            $($field: $crate::kinds::kubermatic::machine_deployment::setting::Setting,)+
        }

        impl $name {
            pub(super) fn read(spec: &$crate::adapters::Cursor<'_>) -> Self {
                use $crate::kinds::kubermatic::machine_deployment::setting::{Setting, member};
                Self { $($field: Setting::read(&member(spec, $key)),)+ }
            }
        }
    };
}
pub(super) use settings;
