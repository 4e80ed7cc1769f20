//! The writes by which Metal3 would wipe, stop or reboot a server that is in use.

use serde_json::json;

use super::{HostReview, HostSpec};
use crate::apis::metal3::{HOST, Host, PAUSED, STATUS};
use crate::apis::server::ConsumerRef;
use crate::checks::confirmation::Confirmation;
use crate::checks::guard::creation::CREATION;
use crate::checks::guard::{self, consumer};
use crate::effects::host::{FirstContact, first_contact};
use crate::effects::{Basis, Occasion, ServerEffect, between};
use crate::policy::{Action, FieldPath, Findings, Json, Path, Premise, Request, View, rules};

rules! {
    /// `online: false` switches off a server that is in use.
    POWER_OFF = warn "host-power-off";
    /// An edit that was made during the pause or the detachment now wipes the server.
    PENDING_WIPE = warn "host-pending-wipe";
}

/// The writes that must not pass unreviewed: new hosts, and deletions and edits of hosts in use.
/// `engine/properties/filters.rs` tests that it matches every write that the rules below deny.
pub(super) const GUARDED: &str = "
    request.operation == 'CREATE' ?
        !object.?spec.?externallyProvisioned.orValue(false) &&
        !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() &&
        !(object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'clusterctl') &&
          !object.?spec.?image.hasValue() && !object.?spec.?customDeploy.hasValue() &&
          !object.metadata.?labels[?'infraenvs.agent-install.openshift.io'].hasValue() &&
          !object.metadata.?annotations[?'baremetalhost.metal3.io/status'].hasValue())
    : (oldObject.?status.?provisioning.?state.orValue('').endsWith('provisioned') ||
       oldObject.?spec.?externallyProvisioned.orValue(false)) &&
    (request.operation == 'DELETE' ?
        !oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() &&
        (oldObject.?status.?operationalStatus.orValue('') != 'detached' ||
         oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay'))
    : object.?status.?provisioning.?state != oldObject.?status.?provisioning.?state ?
        object.?status.?provisioning.?state.orValue('') ==
            (object.?spec.?externallyProvisioned.orValue(false) ? 'provisioned' : 'externally provisioned')
    : (object.?spec.?image.?url != oldObject.?spec.?image.?url ||
         object.?spec.?customDeploy != oldObject.?spec.?customDeploy ||
         object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) ||
         object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url ||
         object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy))";

pub(super) fn check(review: &HostReview<'_>, findings: &mut Findings) {
    guard::check_consent(review.request, HOST, findings);
    let effects = between(review.old, Some(review.new));
    if review.old.is_none() {
        let found = findings.added_by(|findings| check_creation(review, &effects, findings));
        return found.for_each(|finding| _ = finding.assuming(Premise::IsBeingWritten));
    }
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
                .hint("to reinstall it, edit the spec")
                // Applying a manifest does not write its status.
                .assuming(Premise::IsFromCluster);
        }
        _ if effect.destroys() => refuse_edit(review, effect, findings),
        _ if effect.action == Action::PowerOff => {
            let message = format!("switches off server {name}, which is in use");
            findings.invalid(&POWER_OFF, cause(effect), message);
        }
        _ => {}
    }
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
    let loss = if request.new.spec.automated_cleaning_mode == "disabled" {
        "stop it and overwrite its root disk"
    } else {
        "erase all of its disks"
    };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions the
    // host in `handleProvisioned`, and ends the external state in `handleExternallyProvisioned`.
    let metal3 = if effect.depends_on_release { "Metal3 up to v0.10" } else { "Metal3" };
    let name = request.new.name();
    let message =
        format!("may not change while server {name} is in use, since {metal3} would {loss}");
    let edit = json!({"spec": guard::patch_between(old.at("spec"), request.new.at("spec"))});
    guard::refuse_wipe(request, HOST, cause(effect), message, edit, findings);
}

fn check_creation(review: &HostReview<'_>, effects: &[ServerEffect], findings: &mut Findings) {
    let contact = first_contact(review.new);
    if contact == FirstContact::LeavesAlone {
        return;
    }
    match effects.iter().find(|effect| effect.destroys()) {
        Some(effect) if effect.occasion == Occasion::Restored => {
            refuse_restored(review.request, effect, findings);
        }
        Some(_) => refuse_copy(review.request.new.name(), findings),
        None if review.new.marks.restored_status.is_some() => {}
        None => check_confirmation(review.request, contact, findings),
    }
}

fn refuse_restored(
    request: &Request<'_, HostSpec>,
    effect: &ServerEffect,
    findings: &mut Findings,
) {
    // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go` makes
    // the annotation the status in `reconcileHostData`, after which the host counts as edited.
    let name = request.new.name();
    let message =
        format!("must agree with annotation {STATUS}, or Metal3 would wipe server {name}");
    let denial = findings.forbidden(&CREATION, cause(effect), message);
    guard::unless_raised(request, denial.hint(guard::how_to_allow_wipe(request)));
}

fn refuse_copy(name: &str, findings: &mut Findings) {
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` sends every new
    // host that is not external on to inspection or to installation in `handleRegistering`.
    let message = format!(
        "is a copy of a host in use, without its status, so Metal3 would erase server {name}"
    );
    findings
        .forbidden(&CREATION, Path::root("metadata.name"), message)
        .hint(how_to_create(
            "apply a manifest without its finalizers, consumerRef and marks of a backup",
        ))
        // A file may describe a host that the cluster already has.
        .certain_assuming(Premise::IsFromCluster);
}

/// In a cluster that is not confirmed, any new host may stand for a running server.
fn check_confirmation(
    request: &Request<'_, HostSpec>,
    contact: FirstContact,
    findings: &mut Findings,
) {
    let fate = match contact {
        FirstContact::Erases => "erase",
        FirstContact::Inspects if !request.caller.is_moving => "reboot and clean",
        FirstContact::Inspects | FirstContact::Registers | FirstContact::LeavesAlone => return,
    };
    if Confirmation::of_cluster(request.lookup) == Confirmation::Confirmed {
        return;
    }
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` sends every new
    // host that is not external on to inspection or to installation in `handleRegistering`.
    let name = request.new.name();
    let message =
        format!("is new in a cluster that is not confirmed, so Metal3 would {fate} server {name}");
    findings
        .forbidden(&CREATION, Path::root("metadata.name"), message)
        .hint(how_to_create(
            "once all held servers and all still to come are blank, install the held ones and \
             confirm the cluster: nodegate approve --all -A",
        ))
        .assuming(Premise::IsFromCluster);
}

fn how_to_create(if_not_running: &str) -> String {
    format!(
        "if it is running, set spec.externallyProvisioned, or add annotation {PAUSED} and restore \
         its status; if not, {if_not_running}"
    )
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
    let is_moved = request.new.annotation(crate::apis::consent::DELETE_FOR_MOVE).is_some();
    let is_removed_node =
        host.deletion_consent != crate::apis::consent::DeletionConsent::of(request.new.raw);
    if is_moved || is_removed_node || is_ordered() {
        return;
    }
    let name = request.new.name();
    let verb = guard::deletion_verb(effect.action);
    let message = match effect.basis {
        Basis::Unknown => format!("deleting it would {verb} server {name} if a cluster uses it"),
        Basis::Known | Basis::Assumed => {
            format!("deleting it would {verb} server {name}, which is in use")
        }
    };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions a
    // provisioned host, and switches off an external one, in `checkInitiateDelete`.
    guard::resting_on(effect.basis, findings, |findings| {
        guard::refuse_deletion(request, HOST, message, findings);
    });
}
