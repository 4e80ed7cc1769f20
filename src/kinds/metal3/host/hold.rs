//! Keeps Metal3 away from a server that may be running, by pausing a host that has no status.
//!
//! The mutating webhook pauses the host. The validating one refuses the write if that has not
//! happened.

use super::{HostReview, adoption};
use crate::apis::consent::DELETE_FOR_MOVE;
use crate::apis::hold::{Decision, HELD, HoldReason};
use crate::apis::metal3::{Host, PAUSED, Pause, STATUS};
use crate::checks::confirmation::Confirmation;
use crate::checks::guard::creation::{self, CREATION, INSTALLATION_HELD};
use crate::checks::guard::{how_to_allow_wipe, unless_raised};
use crate::checks::moves;
use crate::effects::host::{FirstContact, contact_once_unpaused, first_contact};
use crate::effects::{Occasion, ServerEffect, between};
use crate::policy::{Draft, Findings, Json, Path, Premise};

const NAME: Path<'static> = Path::root("metadata.name");

/// Why the host has to be held after this write, unless someone decides about it.
fn reason_to_hold(review: &HostReview<'_>) -> Option<HoldReason> {
    match review.old {
        None => review.new.marks.hold().or_else(|| risk(review)),
        Some(_) if review.request.old.is_some_and(|old| old.is_being_deleted()) => None,
        Some(old) if old.hold().is_some() => old.hold(),
        // The mutating webhook has paused it in this very write.
        Some(old) if is_untouched(old) && review.new.marks.pause == Some(Pause::Held) => {
            review.new.marks.hold()
        }
        Some(old) if loses_status_under_providers_pause(old, review.new) => risk(review),
        Some(_) => is_first_start(review).then(|| risk(review))?,
    }
}

/// Whether Metal3 has not started on a stored host, and could not harm its server as it is. To end
/// `externallyProvisioned` is a wipe like any other, with its own consent.
fn is_untouched(host: &Host) -> bool {
    let is_safe =
        first_contact(host) == FirstContact::LeavesAlone || host.unread_status().is_some();
    // A host that has no BMC is `unmanaged` a moment after it is created.
    is_safe && matches!(host.state.as_str(), "" | "unmanaged") && !host.externally_provisioned
}

/// nodegate does not see the provider end its pause, so it has to act on this update.
fn loses_status_under_providers_pause(old: &Host, new: &Host) -> bool {
    is_untouched(old) && runs_by_annotation(old) && new.marks.pause == Some(Pause::Provider)
}

fn runs_by_annotation(host: &Host) -> bool {
    host.unread_status().is_some_and(|status| status.installed().is_some())
}

/// Whether this update may let Metal3 start on such a host.
fn is_first_start(review: &HostReview<'_>) -> bool {
    !review.new.is_paused && review.old.is_some_and(is_untouched)
}

/// Why the server may be running, if Metal3 would take it for a blank one.
fn risk(review: &HostReview<'_>) -> Option<HoldReason> {
    let HostReview { request, old, new } = *review;
    let contact = contact_once_unpaused(new);
    // Metal3 ignores the annotation of a host that has a status, and has given it its finalizer.
    let has_status = old.is_some_and(|old| old.marks.has_status);
    if contact == FirstContact::LeavesAlone || (new.marks.restored_status.is_some() && !has_status)
    {
        return None;
    }
    let has_lost_status = old.map_or(request.caller.is_moving, runs_by_annotation);
    let is_copy = !has_status && (new.marks.is_copy || old.is_some_and(|old| old.marks.is_copy));
    if has_lost_status || (is_copy && contact == FirstContact::Erases) {
        return Some(HoldReason::Restored);
    }
    let is_confirmed = Confirmation::of_cluster(request.lookup) == Confirmation::Confirmed;
    (!is_confirmed).then_some(HoldReason::UnconfirmedCluster)
}

/// The decision that the write carries, if it can be carried out. A move keeps its host paused.
fn decision(review: &HostReview<'_>) -> Option<Decision> {
    let given = creation::decision(review.request).filter(|_| !moves::begins(review.request));
    given.filter(|decision| {
        *decision == Decision::Approve || adoption::obstacle(review.new, review.old).is_none()
    })
}

/// Holds the host, keeps its hold, or carries out a decision.
pub(super) fn apply(review: &HostReview<'_>, draft: &mut Draft<'_>) {
    // If the mark of a move were all that is left, a second call would take this for a new move.
    let is_marked_for_move = review.request.new.annotation(DELETE_FOR_MOVE).is_some();
    match (reason_to_hold(review), decision(review)) {
        (Some(reason), None) => hold(review, reason, draft),
        (Some(_), Some(decision)) => release(review, decision, draft),
        (None, _) if !review.new.is_paused && !is_marked_for_move => draft.annotate(HELD, None),
        (None, _) => {}
    }
}

fn hold(review: &HostReview<'_>, reason: HoldReason, draft: &mut Draft<'_>) {
    draft.annotate(HELD, Some(reason.word()));
    match review.new.marks.pause {
        None => draft.annotate(PAUSED, Some(Pause::HELD)),
        // The provider ends its own pause, in `RemovePauseAnnotation` of its
        // `baremetal/metal3machine_manager.go`, and nodegate does not see its writes. So the host
        // gets the annotation that `SetPauseAnnotation` writes together with that pause.
        Some(Pause::Provider) if review.new.names_system() && lacks_status(review) => {
            write_status(review, draft);
        }
        Some(_) => {}
    }
}

fn lacks_status(review: &HostReview<'_>) -> bool {
    review.new.marks.restored_status.is_none() && review.old.is_none_or(|old| !old.marks.has_status)
}

/// Whether the provider will end the only pause of a host for which no status could be written.
fn is_pause_in_vain(review: &HostReview<'_>) -> bool {
    review.old.is_none()
        && !review.new.externally_provisioned
        && review.new.marks.pause == Some(Pause::Provider)
        && review.request.new.annotation(STATUS).is_none()
}

fn release(review: &HostReview<'_>, decision: Decision, draft: &mut Draft<'_>) {
    draft.annotate(HELD, None);
    if review.new.marks.pause.is_some_and(Pause::is_nodegates) {
        draft.annotate(PAUSED, None);
    }
    if decision == Decision::Adopt {
        write_status(review, draft);
    }
}

fn write_status(review: &HostReview<'_>, draft: &mut Draft<'_>) {
    if let Some(status) = adoption::missing_status(review.request.new.raw) {
        draft.annotate(STATUS, Some(&status));
    }
}

pub(super) fn check(review: &HostReview<'_>, findings: &mut Findings) {
    let decision = decision(review);
    if decision == Some(Decision::Approve) {
        return;
    }
    let is_adopted = decision.is_some() && adoption::is_prepared(review.new);
    let found = findings.added_by(|findings| match reason_to_hold(review) {
        Some(_) if is_pause_in_vain(review) => refuse_providers_pause(review, findings),
        Some(reason) if review.new.is_paused => announce(review, reason, findings),
        Some(reason) if !is_adopted => refuse_unheld(review, reason, findings),
        _ => check_status_annotation(review, findings),
    });
    for finding in found {
        finding.assuming(Premise::IsBeingWritten);
        if review.old.is_some() {
            // Two manifests do not show whether the host has a status.
            finding.assuming(Premise::IsFromCluster);
        }
    }
}

/// Whoever has paused a host themselves learns of the hold only when they end that pause.
fn announce(review: &HostReview<'_>, reason: HoldReason, findings: &mut Findings) {
    let host = review.request.new.raw;
    if review.new.marks.hold().is_some() && review.new.marks.pause != Some(Pause::Other) {
        let message =
            format!("{}; {}", adoption::why_held(host, reason), adoption::way_out(host, ""));
        findings.invalid(&INSTALLATION_HELD, NAME, message).assuming(Premise::IsFromCluster);
    }
}

/// What Metal3 would do to a server in use if it met the host for the first time.
fn harm_of_first_start(host: &Host, occasion: Occasion) -> Option<ServerEffect> {
    between(None, Some(host)).into_iter().find(|effect| effect.occasion == occasion)
}

fn refuse_unheld(review: &HostReview<'_>, reason: HoldReason, findings: &mut Findings) {
    let host = review.request.new.raw;
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` sends every new
    // host that is not external on to inspection or to installation in `handleRegistering`.
    let message = format!(
        "must be paused, as {}, and server {} may be running and would be erased",
        reason.clause(),
        host.name()
    );
    let hint = format!("add annotation {PAUSED}; then, {}", adoption::way_out(host, ""));
    let denial = findings.forbidden(&CREATION, NAME, message).hint(hint);
    match harm_of_first_start(review.new, Occasion::Copied) {
        // A file may describe a host that the cluster already has.
        Some(_) => denial.certain_assuming(Premise::IsFromCluster),
        None => denial.assuming(Premise::IsFromCluster),
    };
}

fn refuse_providers_pause(review: &HostReview<'_>, findings: &mut Findings) {
    let name = review.request.new.name();
    let message = format!(
        "has the provider's pause without annotation {STATUS}, so server {name}, which may be \
         running, would be erased once its Cluster is no longer paused"
    );
    findings
        .forbidden(&CREATION, NAME, message)
        .hint(format!("remove annotation {PAUSED}, and nodegate holds the host"))
        .assuming(Premise::IsFromCluster);
}

fn check_status_annotation(review: &HostReview<'_>, findings: &mut Findings) {
    let request = review.request;
    let is_read = review.old.is_none() || is_first_start(review);
    let is_deleted = request.new.is_being_deleted();
    if !is_read || is_deleted || first_contact(review.new) == FirstContact::LeavesAlone {
        return;
    }
    let Some(wipe) = harm_of_first_start(review.new, Occasion::Restored) else { return };
    // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go` makes
    // the annotation the status in `reconcileHostData`, after which the host counts as edited.
    let name = request.new.name();
    let message =
        format!("must agree with annotation {STATUS}, or Metal3 would wipe server {name}");
    let field = wipe.causes.into_iter().next().unwrap_or_default();
    let denial = findings.forbidden(&CREATION, field, message);
    unless_raised(request, denial.hint(how_to_allow_wipe(request)));
}
