//! The annotations by which a wipe or a deletion is allowed.

use serde_json::Value;

use crate::policy::Json;

/// A number. Raising it consents to the wipe that the same update causes.
pub(crate) const ALLOW_WIPE: &str = "nodegate.io/allow-wipe";
/// The object's own uid, so that a copy of it has no consent.
pub(crate) const ALLOW_DELETE: &str = "nodegate.io/allow-delete";
/// `clusterctl move` sets it just before it deletes the original.
pub(crate) const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";

/// In a file, which has no uid, any value counts.
pub(crate) fn allows_deletion(object: &Value) -> bool {
    object
        .annotation(ALLOW_DELETE)
        .is_some_and(|uid| object.uid().is_empty() || uid == object.uid())
}
