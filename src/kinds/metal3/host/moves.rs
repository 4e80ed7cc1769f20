//! Keeps Metal3 from erasing a server while `clusterctl move` deletes the original of its host.

use super::{HostReview, HostSpec};
use crate::apis::metal3::{Host, PAUSED, Pause};
use crate::checks::moves;
use crate::policy::{Draft, Json, Request};

/// Pauses a host in use in the update that strips its annotations. Metal3 would otherwise see the
/// deletion before the finalizer has gone, and begin to deprovision.
pub(super) fn keep_paused(review: &HostReview<'_>, draft: &mut Draft<'_>) {
    let request = review.request;
    let is_in_use = |host: &Host| host.recorded().is_some() || host.is_being_installed();
    if !moves::begins(request) || !review.old.is_some_and(is_in_use) {
        return;
    }
    moves::note_time(request, draft);
    if !review.new.is_paused {
        // If the move fails, Cluster API's provider ends only a pause that has its own value.
        let earlier = request.old.and_then(|old| old.annotation(PAUSED));
        draft.annotate(PAUSED, Some(earlier.unwrap_or(Pause::MOVING)));
    }
}

/// Whether a move is deleting the host, and Metal3 will not act on that.
pub(super) fn spares_server(request: &Request<'_, HostSpec>, host: &Host) -> bool {
    host.is_paused && moves::is_deleting(request)
}
