//! Tells which edits of a control plane's settings replace its machines.

use serde_json::Value;

use crate::model::rollout::{Replaces, RollingEdit};
use crate::policy::{FieldPath, Json, Path, SPEC, differences};

/// The fields of a kind's spec, by what an edit does. A field that is in no list may have come
/// with a later release, so its edit counts as one that probably replaces the machines.
pub(super) struct Settings {
    /// The provider replaces every machine when anything in these changes.
    pub compared: &'static [&'static str],
    /// Fields in `compared` that have a default, so that adding or removing one may change nothing.
    pub defaulted: &'static [&'static str],
    /// Edits of these are ignored here: either the model shows them, as it does the version, or the
    /// provider replaces no machine for them.
    pub left_out: &'static [&'static str],
}

impl Settings {
    pub(super) fn rolling_edits(&self, old: &Value, new: &Value) -> Vec<RollingEdit> {
        let fields = differences(&self.spec_that_counts(old), &self.spec_that_counts(new), SPEC);
        let edit = |field| RollingEdit { replaces: self.replaces(&field, old, new), field };
        fields.into_iter().map(edit).collect()
    }

    fn spec_that_counts(&self, object: &Value) -> Value {
        let mut spec = object.at("spec").clone();
        for field in self.left_out {
            let mut steps_below_spec = field.split('.').skip(1);
            steps_below_spec
                .try_fold(&mut spec, |value, name| value.get_mut(name))
                .map(Value::take);
        }
        spec
    }

    fn replaces(&self, field: &FieldPath, old: &Value, new: &Value) -> Replaces {
        let is_in = |list: &[&str]| list.iter().any(|it| field.starts_with(&Path::root(it).into()));
        let is_absent = |object| field.find(object).is_none_or(Value::is_null);
        let may_be_default = is_in(self.defaulted) && (is_absent(old) || is_absent(new));
        let may_be_conversion = old.at("apiVersion") != new.at("apiVersion");
        if is_in(self.compared) && !may_be_default && !may_be_conversion {
            Replaces::All
        } else {
            Replaces::Unconfirmed
        }
    }
}
