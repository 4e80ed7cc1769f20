//! The writes by which Metal3 would wipe, stop or reboot a server that is in use.

use serde_json::{Value, json};

use super::HostSpec;
use crate::apis::metal3::{DETACHED, HANDED_TO, HOST, Host, PAUSED, STATUS, System};
use crate::checks::confirmation::{Confirmation, RESTORE_LABEL};
use crate::checks::guard::{self, consumer};
use crate::policy::{Findings, Json, Origin, Path, Request, SPEC, View, rules};

rules! {
    /// Metal3 reboots the server of a new host to inspect it, and then erases its disks. In a
    /// rebuilt cluster that server may be running. So such a host is refused until the cluster is
    /// confirmed, and anywhere if it is a copy of a host in use that has lost its status.
    CREATION = guard "creation-guard";
    /// `online: false` switches off a server that is in use.
    POWER_OFF = warn "host-power-off";
    /// An edit that was made during the pause or the detachment now wipes the server.
    PENDING_WIPE = warn "host-pending-wipe";
}

/// The writes that must not pass unreviewed. It may match more than the rules deny, but never less.
pub(super) const GUARDED: &str = "
    request.operation == 'CREATE' ?
        !object.?spec.?externallyProvisioned.orValue(false) &&
        !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() &&
        !(object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'clusterctl') &&
          !object.?spec.?image.hasValue() && !object.?spec.?customDeploy.hasValue())
    : (oldObject.?status.?provisioning.?state.orValue('').endsWith('provisioned') ||
       oldObject.?spec.?externallyProvisioned.orValue(false)) &&
    (request.operation == 'DELETE' ?
        !oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() &&
        oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid &&
        (oldObject.?status.?operationalStatus.orValue('') != 'detached' ||
         oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay'))
    : object.?status.?provisioning.?state == oldObject.?status.?provisioning.?state &&
        (object.?spec.?image.?url != oldObject.?spec.?image.?url ||
         object.?spec.?customDeploy != oldObject.?spec.?customDeploy ||
         object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) ||
         object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url ||
         object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy))";

const STATUS_FIELD: Path<'static> = Path::root("status.provisioning");
const EXTERNAL: &str = "spec.externallyProvisioned";

/// What a server has on it. Metal3 compares the spec with this, and not with the previous spec.
#[derive(Clone, Copy)]
pub(super) enum Installed<'a> {
    ByMetal3(System<'a>),
    Externally,
}

impl<'a> Installed<'a> {
    pub(super) fn of_status(status: &'a Value) -> Option<Self> {
        match status.text("provisioning.state") {
            "provisioned" => Some(Self::ByMetal3(System::of(status.at("provisioning")))),
            "externally provisioned" => Some(Self::Externally),
            _ => None,
        }
    }

    /// A file seldom has a status. What its spec names is then taken to be installed.
    pub(super) fn of(host: &'a Value, is_file: bool) -> Option<Self> {
        let recorded = System::of(host.at("status.provisioning"));
        match host.text("status.provisioning.state") {
            "" | "registering" if host.flag(EXTERNAL) => Some(Self::Externally),
            "" if is_file && !wanted(host).is_empty() => Some(Self::ByMetal3(wanted(host))),
            "provisioned" if is_file && recorded.is_empty() => Some(Self::ByMetal3(wanted(host))),
            _ => Self::of_status(host.at("status")),
        }
    }

    /// The field of `host` that makes some release of Metal3 wipe the server, if one does.
    pub(super) fn wiped_by(self, host: &Value) -> Option<&'static str> {
        match self {
            Self::ByMetal3(system) => system.wiped_by(wanted(host)),
            Self::Externally => (!host.flag(EXTERNAL)).then_some(EXTERNAL),
        }
    }
}

/// What the host's spec tells Metal3 to install.
pub(super) fn wanted(host: &Value) -> System<'_> {
    System::of(host.at("spec"))
}

/// Whether the wipe that `field` causes depends on the release. From v0.14, a host that stops being
/// external is taken to have the system that it names. Up to v0.10 it is installed anew, and the
/// releases in between refuse the edit.
pub(super) fn depends_on_release(field: &str, host: &Value) -> bool {
    field == EXTERNAL && !wanted(host).is_empty()
}

pub(super) fn check(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    guard::check_consent(request, HOST, findings);
    match request.old {
        Some(old) => check_update(request, old.raw, findings),
        None if request.caller.origin == Origin::Stored => {}
        None => check_creation(request, findings),
    }
}

fn check_update(request: &Request<'_, HostSpec>, old: &Value, findings: &mut Findings) {
    let (new, is_file) = (request.new.raw, request.caller.origin == Origin::File);
    let Some(installed) = Installed::of(old, is_file) else { return };
    let name = new.name();
    if old.flag("spec.online") && !new.flag("spec.online") && installed.wiped_by(new).is_none() {
        findings.invalid(
            &POWER_OFF,
            SPEC.field("online"),
            format!("switches off server {name}, which is in use"),
        );
    }
    if installed.wiped_by(old).is_some() {
        let is_stopped =
            |host: &Value| [PAUSED, DETACHED].iter().any(|key| host.annotation(key).is_some());
        if let Some(field) = installed.wiped_by(new).filter(|_| is_stopped(old) && !is_stopped(new))
        {
            let message = format!("was changed earlier, so Metal3 now wipes server {name}");
            findings.invalid(&PENDING_WIPE, Path::root(field), message);
        }
        return;
    }
    if !is_file && new.at("status") != old.at("status") && !new.at("status").is_null() {
        if Installed::of_status(new.at("status")).is_some_and(|now| now.wiped_by(new).is_some()) {
            // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` compares
            // the spec with the status, whichever of them has changed, in `provisioningCancelled`.
            let message = format!("must agree with the spec, or Metal3 would wipe server {name}");
            findings
                .forbidden(&guard::WIPE, STATUS_FIELD, message)
                .hint("to reinstall it, edit the spec");
        }
        return;
    }
    let Some(field) = installed.wiped_by(new) else { return };
    let is_release = wanted(new).is_empty();
    if guard::allows_wipe(request) || (is_release && is_consumer_leaving(request, old)) {
        return;
    }
    let spared = new.text("spec.automatedCleaningMode") == "disabled";
    let loss =
        if spared { "stop it and overwrite its root disk" } else { "erase all of its disks" };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions the
    // host in `handleProvisioned`, and ends the external state in `handleExternallyProvisioned`.
    let metal3 = if depends_on_release(field, new) { "Metal3 up to v0.10" } else { "Metal3" };
    let message =
        format!("may not change while server {name} is in use, since {metal3} would {loss}");
    let edit = json!({"spec": guard::patch_between(old.at("spec"), new.at("spec"))});
    guard::refuse_wipe(request, HOST, Path::root(field), message, edit, findings);
}

fn is_consumer_leaving(request: &Request<'_, HostSpec>, host: &Value) -> bool {
    let reference = host.at("spec.consumerRef");
    let namespace = Some(reference.text("namespace")).filter(|name| !name.is_empty());
    let namespace = namespace.unwrap_or(host.namespace());
    consumer::is_leaving(reference.text("kind"), namespace, reference.text("name"), request.lookup)
}

fn check_creation(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    let host = request.new.raw;
    let is_inert = host.flag(EXTERNAL)
        || host.annotation(PAUSED).is_some()
        || host.text("spec.bmc.address").is_empty()
        || annotation_json(host, DETACHED).flag("force");
    if is_inert {
        return;
    }
    let name = host.name();
    if let Some(status) = restored_status(host) {
        let field = Installed::of_status(&status).and_then(|installed| installed.wiped_by(host));
        if let Some(field) = field.filter(|_| !guard::allows_wipe(request)) {
            // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go` makes
            // the annotation the status in `reconcileHostData`, after which the host counts as edited.
            let message =
                format!("must agree with annotation {STATUS}, or Metal3 would wipe server {name}");
            findings
                .forbidden(&CREATION, Path::root(field), message)
                .hint(guard::how_to_allow_wipe(request));
        }
        return;
    }
    let installs =
        !wanted(host).is_empty() || host.label("infraenvs.agent-install.openshift.io").is_some();
    let inspects = host.annotation("inspect.metal3.io") != Some("disabled")
        && host.text("spec.inspectionMode") != "disabled";
    let (why, otherwise) = if installs && is_copy(host) {
        (
            "is a copy of a host in use, without its status",
            "apply a manifest without its finalizers, consumerRef and marks of a backup",
        )
    } else if (installs || (inspects && !request.caller.is_moving)) && is_unconfirmed(request) {
        (
            "is new in a cluster that is not confirmed",
            "once all held servers and all still to come are blank, install the held ones and confirm the cluster: nodegate approve --all -A",
        )
    } else {
        return;
    };
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` sends every new
    // host that is not external on to inspection or to installation in `handleRegistering`.
    let fate = if installs { "erase" } else { "reboot and clean" };
    findings
        .forbidden(&CREATION, Path::root("metadata.name"), format!("{why}, so Metal3 would {fate} server {name}"))
        .hint(format!(
            "if it is running, set spec.externallyProvisioned, or add annotation {PAUSED} and restore its status; if not, {otherwise}"
        ))
        // A file may describe a host that the cluster already has.
        .certain_if(request.caller.origin != Origin::File);
}

/// The status that Metal3 gives a new host from its annotation. With none, or with one that names
/// no state, it starts on the server as on any other.
pub(super) fn restored_status(host: &Value) -> Option<Value> {
    Some(annotation_json(host, STATUS))
        .filter(|status| !status.text("provisioning.state").is_empty())
}

fn annotation_json(host: &Value, key: &str) -> Value {
    host.annotation(key).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// Only a controller or a backup leaves these marks.
pub(super) fn is_copy(host: &Value) -> bool {
    host.list("metadata.finalizers").iter().any(|name| name == "baremetalhost.metal3.io")
        || matches!(host.text("spec.consumerRef.kind"), "Metal3Machine" | "Machine")
        || host.label(RESTORE_LABEL).is_some()
        || host.annotation(HANDED_TO).is_some()
}

fn is_unconfirmed(request: &Request<'_, HostSpec>) -> bool {
    request.caller.origin != Origin::File
        && Confirmation::of_cluster(request.lookup) != Confirmation::Confirmed
}

pub(super) fn check_deletion(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    let (host, is_file) = (request.new.raw, request.caller.origin == Origin::File);
    let (view, name) = (Host::read(host), host.name());
    let harm = view.deletion_harm(is_file);
    // Cluster API gives a host its image in the cluster, not in git.
    let may_be_in_use =
        is_file && view.state.is_empty() && !view.is_released && !view.externally_provisioned;
    let message = match harm {
        Some(harm) => format!("deleting it would {} server {name}, which is in use", harm.verb()),
        None if may_be_in_use => {
            format!("deleting it would wipe server {name} if a cluster uses it")
        }
        None => return,
    };
    let is_node_configs = host.text("spec.consumerRef.kind") == "NodeConfig";
    if view.allows_deletion || (is_node_configs && is_consumer_leaving(request, host)) {
        return;
    }
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions a
    // provisioned host, and switches off an external one, in `checkInitiateDelete`.
    if let Some(finding) = guard::refuse_deletion(request, HOST, message, findings) {
        finding.certain_if(harm.is_some());
    }
}
