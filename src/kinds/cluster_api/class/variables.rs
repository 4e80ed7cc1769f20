//! A class's variables and their schemas. Patterns, formats and CEL are left to Cluster API.

use serde_json::Value;

use crate::kinds::cluster_api::matching::may_equal;
use crate::policy::Json;

pub(crate) fn schema<'a>(class: &'a Value, name: &str) -> Option<&'a Value> {
    let variable =
        class.list("spec.variables").iter().find(|variable| variable.text("name") == name);
    Some(variable?.at("schema.openAPIV3Schema"))
}

/// Whether the class may define `name`, if only through an extension.
pub(crate) fn may_define(class: &Value, name: &str) -> bool {
    super::patches::has_extension(class)
        || class.list("spec.variables").iter().any(|it| may_equal(it.text("name"), name))
}
