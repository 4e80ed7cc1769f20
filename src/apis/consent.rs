//! The annotations by which a wipe or a deletion is allowed.

use serde_json::Value;

use crate::policy::Json;

/// A number. Raising it consents to the wipe that the same update causes.
pub(crate) const ALLOW_WIPE: &str = "nodegate.io/allow-wipe";
/// The object's own uid, so that a copy of it has no consent.
pub(crate) const ALLOW_DELETE: &str = "nodegate.io/allow-delete";
/// On a held NodeConfig, its own uid: the server may be erased and installed.
pub(crate) const APPROVE: &str = "nodegate.io/approved";
/// On a held NodeConfig, its own uid: the server is running, and is to stay as it is.
pub(crate) const ADOPT: &str = "nodegate.io/adopted";
/// `clusterctl move` sets it just before it deletes the original.
pub(crate) const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";

pub(crate) fn allows_deletion(object: &Value) -> bool {
    holds_own_uid(object, ALLOW_DELETE)
}

/// Whether annotation `key` holds the object's uid. A manifest seldom has a uid. Without one, any
/// value counts that has the form of a uid.
pub(crate) fn holds_own_uid(object: &Value, key: &str) -> bool {
    object.annotation(key).is_some_and(|value| match object.uid() {
        "" => has_form_of_uid(value),
        uid => value == uid,
    })
}

fn has_form_of_uid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f' | '-'))
}
