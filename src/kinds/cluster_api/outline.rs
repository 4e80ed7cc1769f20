//! The kinds whose rules read plain JSON. Their fields are described in `apis::schema`.

use serde_json::Value;

use crate::apis::schema;
use crate::policy::{Json, Shape};

/// The shape of the field at `pointer` in the spec of the kind that `typed` names.
pub(super) fn shape_at(typed: &Value, pointer: &[&str]) -> Option<&'static Shape> {
    let (group, version) = typed.text("apiVersion").split_once('/')?;
    schema::of_spec(group, version, typed.text("kind"))?.at(pointer)
}

pub(super) fn is_newer(object: &Value) -> bool {
    object.text("apiVersion").ends_with('2')
}

/// Declares the spec of a kind of the stack, in its older (`false`) and newer (`true`) version.
macro_rules! outlined_kind {
    ($spec:ident, $check:path, $profile:expr) => {
        #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
        pub(crate) struct $spec<const NEWER: bool> {}

        impl<const NEWER: bool> $crate::policy::Kind for $spec<NEWER> {
            const PROFILE: $crate::policy::Profile = $profile;

            fn validate(
                request: &$crate::policy::Request<'_, Self>,
                findings: &mut $crate::policy::Findings,
            ) {
                $crate::kinds::cluster_api::review::run(request, $check, findings);
            }
        }
    };
}
pub(crate) use outlined_kind;
