//! The writes by which Metal3 would wipe, stop or reboot a server that is in use.

use serde_json::json;

use super::{HostReview, HostSpec, moves};
use crate::apis::metal3::{HOST, Host};
use crate::apis::server::ConsumerRef;
use crate::checks::guard::{self, consumer, creation};
use crate::checks::moves::note_on_leftover;
use crate::effects::{Basis, Occasion, ServerEffect, between};
use crate::policy::{Action, FieldPath, Findings, Json, Premise, Request, View, rules};

rules! {
    /// `online: false`, or a reboot annotation, switches off a server that is in use.
    POWER_OFF = warn "host-power-off";
    /// An edit that was made during the pause or the detachment now wipes the server.
    PENDING_WIPE = warn "host-pending-wipe";
}

pub(super) fn check(review: &HostReview<'_>, findings: &mut Findings) {
    guard::check_consent(review.request, HOST, findings);
    creation::check_decisions(review.request, HOST, findings);
    let Some(old) = review.old else { return };
    let effects = between(Some(old), Some(review.new));
    for effect in effects.iter().filter(|effect| effect.is_in_use) {
        guard::resting_on(effect.basis, findings, |findings| {
            check_update(review, effect, findings)
        });
    }
}

fn cause(effect: &ServerEffect) -> FieldPath {
    effect.causes.first().cloned().unwrap_or_default()
}

/// `effect` hits a server that is in use.
fn check_update(review: &HostReview<'_>, effect: &ServerEffect, findings: &mut Findings) {
    let name = review.request.new.name();
    match effect.occasion {
        Occasion::Resumed => {
            let message = format!("was changed earlier, so Metal3 now wipes server {name}");
            findings.invalid(&PENDING_WIPE, cause(effect), message);
        }
        Occasion::StatusEdited => {
            // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` compares
            // the spec with the status, whichever of them has changed, in `provisioningCancelled`.
            let message = format!("must agree with the spec, or Metal3 would wipe server {name}");
            findings
                .forbidden(&guard::WIPE, cause(effect), message)
                .hint("leave the status to Metal3, which follows the spec")
                // Applying a manifest does not write its status.
                .assuming(Premise::IsFromCluster);
        }
        Occasion::Deleted => refuse_resumed_deletion(review, effect, findings),
        _ if effect.destroys() => refuse_edit(review, effect, findings),
        _ if effect.action == Action::PowerOff => {
            let verb =
                if review.new.is_online { "reboots or switches off" } else { "switches off" };
            let message = format!("{verb} server {name}, which is in use");
            findings.invalid(&POWER_OFF, cause(effect), message);
        }
        _ => {}
    }
}

/// An interrupted move leaves its host deleted and paused, although nobody wants the server erased.
fn refuse_resumed_deletion(
    review: &HostReview<'_>,
    effect: &ServerEffect,
    findings: &mut Findings,
) {
    let request = review.request;
    if review.new.deletion_consent.holds_at(request.now) {
        return;
    }
    let (verb, name) = (guard::deletion_verb(effect.action), request.new.name());
    let message = format!(
        "may not be removed while the host is being deleted, since Metal3 would {verb} server \
         {name}; to spare the server, remove the host's finalizers instead"
    );
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` acts on the
    // deletion in `checkInitiateDelete`, as soon as it reconciles the host again.
    let denial = findings.forbidden(&guard::WIPE, cause(effect), message);
    guard::unless_raised(request, denial.hint(guard::how_to_allow_wipe(request)));
}

fn refuse_edit(review: &HostReview<'_>, effect: &ServerEffect, findings: &mut Findings) {
    let request = review.request;
    let Some(old) = request.old else { return };
    let is_release = || {
        let consumer = ConsumerRef::of_host(old.raw).filter(|_| !review.new.names_system());
        consumer.is_some_and(|consumer| consumer::is_leaving(consumer, request.lookup))
    };
    if is_release() {
        return;
    }
    let is_being_installed = review.old.is_some_and(Host::is_being_installed);
    let loss = if is_being_installed && review.new.names_system() {
        "record the new system as installed, whichever it has written"
    } else if request.new.spec.automated_cleaning_mode == "disabled" {
        "stop it and overwrite its root disk"
    } else {
        "erase all of its disks"
    };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions the
    // host in `handleProvisioned`, and ends the external state in `handleExternallyProvisioned`.
    let metal3 = if effect.depends_on_release { "Metal3 up to v0.10" } else { "Metal3" };
    let name = request.new.name();
    let state = if is_being_installed { "being installed" } else { "in use" };
    let message =
        format!("may not change while server {name} is {state}, since {metal3} would {loss}");
    let edit = json!({"spec": guard::patch_between(old.at("spec"), request.new.at("spec"))});
    guard::refuse_wipe(request, HOST, cause(effect), message, edit, findings);
}

pub(super) fn check_deletion(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    let host = Host::read(request.new.raw);
    let Some(effect) = between(Some(&host), None).into_iter().find(ServerEffect::destroys) else {
        return;
    };
    // Cluster API's machines leave their hosts in place, so only a NodeConfig can order a deletion.
    let is_ordered = || {
        let config = ConsumerRef::of_host(request.new.raw).filter(|it| it.kind == "NodeConfig");
        config.is_some_and(|config| consumer::is_leaving(config, request.lookup))
    };
    // The mark may be in every manifest, so it does not excuse a prune or a Namespace's deletion.
    let is_node_removal = host.marks.removes_node && !request.caller.passes_on();
    if is_node_removal || moves::spares_server(request, &host) || is_ordered() {
        return;
    }
    let name = request.new.name();
    let verb = guard::deletion_verb(effect.action);
    let message = match effect.basis {
        Basis::Unknown => format!("deleting it would {verb} server {name} if a cluster uses it"),
        Basis::Known | Basis::Assumed => {
            let leftover = note_on_leftover(request);
            format!("deleting it would {verb} server {name}, which is in use{leftover}")
        }
    };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions a
    // provisioned host, and switches off an external one, in `checkInitiateDelete`.
    guard::resting_on(effect.basis, findings, |findings| {
        guard::refuse_deletion(request, HOST, message, findings);
    });
}
