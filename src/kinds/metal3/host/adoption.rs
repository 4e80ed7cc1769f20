//! Releasing a held host, so that Metal3 either installs its server or takes it on as it runs.

use serde_json::{Value, json};

use crate::apis::hold::{Decision, HELD, HoldReason};
use crate::apis::metal3::{Host, PAUSED, Pause, STATUS};
use crate::checks::guard::creation::{IF_BLANK, how_to_release};
use crate::policy::{Json, View, without_nulls};

/// What to tell whoever has hosts or Hardware that Cluster API installs.
pub(crate) const RESTORE_FIRST: &str = "Cluster API's fleets come back from a backup or by \
    clusterctl move, before git is applied";

/// Why the server of `wanted` cannot be taken on as it runs. Only `stored` has the real status.
pub(crate) fn obstacle(wanted: &Host, stored: Option<&Host>) -> Option<&'static str> {
    if !wanted.externally_provisioned && !wanted.names_system() {
        Some("it names no image")
    } else if !wanted.is_online || !wanted.marks.reboots.is_empty() {
        Some("its manifest would switch it off")
    } else if stored.is_some_and(|host| host.marks.has_status) {
        // baremetal-operator's `reconcileHostData` then drops the annotation unread.
        Some("its status does not say that it runs what its spec names")
    } else {
        None
    }
}

/// Whether Metal3 will take the server to run what the spec names.
pub(super) fn is_prepared(host: &Host) -> bool {
    let installed = host.marks.restored_status.as_ref().and_then(|status| status.installed());
    match installed {
        Some(installed) => installed.wiped_by(host).is_none(),
        None => host.externally_provisioned,
    }
}

/// The value of Metal3's status annotation, unless the host needs no other than it has.
///
/// `validateStatusAnnotation`, in baremetal-operator's `baremetalhost_validation.go`, refuses
/// unknown fields. The image has the same type in the spec and in the status.
pub(super) fn missing_status(host: &Value) -> Option<String> {
    let view = Host::read(host);
    let state = if view.externally_provisioned { "externally provisioned" } else { "provisioned" };
    let provisioning = json!({
        "ID": "",
        "state": state,
        "image": host.at("spec.image"),
        "customDeploy": host.at("spec.customDeploy"),
        "bootMode": host.at("spec.bootMode").as_str().unwrap_or("UEFI"),
    });
    let status = json!({
        "operationalStatus": "OK",
        "errorCount": 0,
        "errorMessage": "",
        "poweredOn": true,
        "provisioning": provisioning,
    });
    (!is_prepared(&view)).then(|| without_nulls(&status).to_string())
}

/// The merge patch that gives a decision and carries it out. It leaves a pause that is not
/// nodegate's. It holds only for this version of the host, since the status repeats the spec.
pub(crate) fn release_patch(host: &Value, decision: Decision) -> Value {
    let mut patch = decision.patch(host);
    let mut add = |metadata: Value| overlay(&mut patch, json!({"metadata": metadata}));
    add(
        json!({"resourceVersion": host.at("metadata.resourceVersion"), "annotations": {HELD: null}}),
    );
    if Pause::of(host).is_some_and(Pause::is_nodegates) {
        add(json!({"annotations": {PAUSED: null}}));
    }
    if let Some(status) = missing_status(host).filter(|_| decision == Decision::Adopt) {
        add(json!({"annotations": {STATUS: status}}));
    }
    patch
}

/// Joins two merge patches. Applying one to the other would drop its nulls.
fn overlay(patch: &mut Value, addition: Value) {
    match (patch, addition) {
        (Value::Object(members), Value::Object(added)) => {
            for (key, value) in added {
                overlay(members.entry(key).or_insert(Value::Null), value);
            }
        }
        (patch, addition) => *patch = addition,
    }
}

/// Why the server of a held host is held.
pub(crate) fn why_held(host: &Value, reason: HoldReason) -> String {
    format!("server {} may be running and is held, as {}", host.name(), reason.clause())
}

/// How to go on from a hold. `flags` follow each command.
pub(crate) fn way_out(host: &Value, flags: &str) -> String {
    let view = Host::read(host);
    match obstacle(&view, Some(&view)) {
        None => how_to_release(host, flags),
        Some(obstacle) => {
            format!("it cannot be adopted, since {obstacle}; {RESTORE_FIRST}; {IF_BLANK}")
        }
    }
}
