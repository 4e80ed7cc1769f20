//! `clusterctl move` at its source, where it acts under the person's own account.
//!
//! `deleteSourceObject`, in cluster-api's `cmd/clusterctl/client/cluster/mover.go`, replaces all of
//! an object's annotations with `delete-for-move`, deletes the object, and strips its finalizers.
//! A move that fails leaves that annotation behind. So nodegate notes the time of the first step,
//! and only that note lets the object go.

use jiff::{SignedDuration, Timestamp};

use crate::apis::consent::DELETE_FOR_MOVE;
use crate::policy::{Draft, Json, Request};

/// When the update was made that added `delete-for-move`.
pub(crate) const MOVED_AT: &str = "nodegate.io/moved-at";

/// clusterctl deletes at once, and repeats the first step whenever it tries again.
const TIME_TO_DELETE: SignedDuration = SignedDuration::from_mins(5);

/// In CEL, the updates for which [`begins`] holds.
macro_rules! move_begins {
    () => {
        "(object.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() &&
          (!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() ||
           size(object.metadata.annotations) == 1 && size(oldObject.metadata.annotations) > 1))"
    };
}
pub(crate) use move_begins;

/// Whether this update is the first step, which clusterctl may be making for the second time.
pub(crate) fn begins<S>(request: &Request<'_, S>) -> bool {
    let Some(old) = request.old else { return false };
    let count =
        |object: &dyn Json| object.at("metadata.annotations").as_object().map(|it| it.len());
    let strips_the_rest = count(request.new) == Some(1) && count(old) > Some(1);
    request.new.annotation(DELETE_FOR_MOVE).is_some()
        && (old.annotation(DELETE_FOR_MOVE).is_none() || strips_the_rest)
}

pub(crate) fn note_time<S>(request: &Request<'_, S>, draft: &mut Draft<'_>) {
    draft.annotate(MOVED_AT, Some(&format!("{:.0}", request.now)));
}

/// Whether this deletion is the second step.
pub(crate) fn is_deleting<S>(request: &Request<'_, S>) -> bool {
    let noted = request.new.annotation(MOVED_AT).and_then(|it| it.parse::<Timestamp>().ok());
    // The clock of another replica may be ahead.
    let is_recent = noted.is_some_and(|it| request.now.duration_since(it).abs() <= TIME_TO_DELETE);
    is_recent && request.new.annotation(DELETE_FOR_MOVE).is_some() && !request.caller.passes_on()
}

/// What a denied deletion adds about an annotation that has been left behind, or nothing.
pub(crate) fn note_on_leftover<S>(request: &Request<'_, S>) -> &'static str {
    match request.new.annotation(DELETE_FOR_MOVE) {
        Some(_) => " (its delete-for-move is from no move under way; remove that before the next)",
        None => "",
    }
}
