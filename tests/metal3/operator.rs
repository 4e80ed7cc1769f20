//! The operator's state machine, one transition at a time.

use serde_json::{Value, json};

use super::{DETACHED, PAUSED, Release, Server, text};

const FINALIZER: &str = "baremetalhost.metal3.io";
const STATUS: &str = "baremetalhost.metal3.io/status";
const MOST_FAILURES: i64 = 5;

/// The host after one reconcile. `can_log_in` is whether its BMC Secret exists and is right.
/// One reconcile changes either the status or the metadata, so it is a single write.
pub(crate) fn reconcile(
    release: Release,
    host: &Value,
    can_log_in: bool,
    server: &mut Server,
) -> Value {
    let annotation = |key| host["metadata"]["annotations"].get(key).and_then(Value::as_str);
    let has_finalizer = host["metadata"]["finalizers"]
        .as_array()
        .is_some_and(|all| all.contains(&json!(FINALIZER)));
    let is_deleted = !host["metadata"]["deletionTimestamp"].is_null();
    let patch = match annotation(STATUS) {
        _ if annotation(PAUSED).is_some() => json!({}),
        Some(saved) if host["status"].is_null() => {
            json!({"status": serde_json::from_str::<Value>(saved).unwrap()})
        }
        Some(_) => json!({"metadata": {"annotations": {STATUS: null}}}),
        None if !has_finalizer && !is_deleted => json!({"metadata": {"finalizers": [FINALIZER]}}),
        None if state(host) == "deleting" => json!({"metadata": {"finalizers": null}}),
        None => {
            let is_detached = annotation(DETACHED).is_some();
            let status =
                is_deleted.then(|| begin_deletion(release, host, is_detached, server)).flatten();
            let status = status
                .or_else(|| detachment(host, is_detached))
                .or_else(|| registration(host, can_log_in || is_deleted));
            json!({"status": status.unwrap_or_else(|| advance(release, host, server))})
        }
    };
    let mut next = host.clone();
    if next["status"].is_null() && patch.get("status").is_some() {
        next["status"] = json!({
            "errorCount": 0, "errorMessage": "", "operationalStatus": "OK", "poweredOn": true,
            "provisioningFailCount": 0, "provisioning": {"ID": "id", "state": ""},
        });
    }
    json_patch::merge(&mut next, &patch);
    next
}

fn state(host: &Value) -> &str {
    text(host, "/status/provisioning/state")
}

fn enter(state: &str) -> Value {
    json!({"provisioning": {"state": state}})
}

fn error(kind: &str, message: &str) -> Value {
    json!({"operationalStatus": "error", "errorType": kind, "errorMessage": message})
}

fn no_error() -> Value {
    json!({"operationalStatus": "OK", "errorType": null, "errorMessage": ""})
}

fn with(mut status: Value, provisioning: Value) -> Value {
    status["provisioning"] = provisioning;
    status
}

/// Once it has begun, a wipe cannot be called off.
fn deprovision(server: &mut Server) -> Value {
    server.erase();
    enter("deprovisioning")
}

fn begin_deletion(
    release: Release,
    host: &Value,
    is_detached: bool,
    server: &mut Server,
) -> Option<Value> {
    let is_spared = text(host, "/status/operationalStatus") == "detached"
        || (is_detached && release == Release::Current);
    match state(host) {
        _ if is_spared => Some(enter("deleting")),
        "" | "registering" => Some(enter("deleting")),
        "provisioning" | "provisioned" => Some(deprovision(server)),
        "deprovisioning" => None,
        _ => {
            server.stop();
            Some(enter("deleting"))
        }
    }
}

fn detachment(host: &Value, is_detached: bool) -> Option<Value> {
    let is_honoured = matches!(state(host), "provisioned" | "externally provisioned" | "available");
    if is_detached && is_honoured {
        return Some(
            json!({"operationalStatus": "detached", "errorType": null, "errorMessage": ""}),
        );
    }
    (text(host, "/status/operationalStatus") == "detached").then(no_error)
}

fn registration(host: &Value, can_log_in: bool) -> Option<Value> {
    if !can_log_in && !state(host).is_empty() {
        return Some(error("registration error", "cannot log in to the BMC"));
    }
    (text(host, "/status/errorType") == "registration error").then(no_error)
}

fn advance(release: Release, host: &Value, server: &mut Server) -> Value {
    let (spec, status) = (&host["spec"], &host["status"]);
    let is_external = spec["externallyProvisioned"] == true;
    let (wanted, installed) = (text(spec, "/image/url"), text(status, "/provisioning/image/url"));
    // The spec is compared with the status, never with an earlier spec.
    let is_cancelled = wanted.is_empty() || (!installed.is_empty() && installed != wanted);
    let failures = status["provisioningFailCount"].as_i64().unwrap_or_default();
    let has_error = !text(status, "/errorType").is_empty();
    // It takes the server to have the spec's image, whichever was written.
    let provisioned = json!({"state": "provisioned", "image": spec["image"]});
    match state(host) {
        "" => enter("registering"),
        "registering" | "available" if is_external => enter("externally provisioned"),
        "registering" => {
            server.stop();
            enter("inspecting")
        }
        "inspecting" => enter("preparing"),
        "preparing" => {
            if spec["automatedCleaningMode"] != "disabled" || !spec["raid"].is_null() {
                server.erase();
            }
            enter("available")
        }
        "available" if wanted.is_empty() => json!({"provisioningFailCount": 0}),
        "available" if spec["online"] == true => {
            let failures = if server.writing == wanted { failures } else { 0 };
            if failures >= MOST_FAILURES {
                return error("provisioning error", "retry limit reached");
            }
            server.erase();
            wanted.clone_into(&mut server.writing);
            let mut status = with(no_error(), json!({"state": "provisioning"}));
            status["provisioningFailCount"] = json!(failures);
            status
        }
        "provisioning" if has_error || is_cancelled => {
            let is_counted = has_error && release == Release::Current;
            let mut status = deprovision(server);
            status["provisioningFailCount"] = json!(failures + i64::from(is_counted));
            status
        }
        "provisioning" if server.writing.contains("broken") => {
            error("provisioning error", &format!("cannot download {}", server.writing))
        }
        "provisioning" => {
            server.system = Some(server.writing.clone());
            with(json!({"provisioningFailCount": 0}), provisioned)
        }
        "provisioned" if is_cancelled => deprovision(server),
        "externally provisioned" if !is_external => with(json!({}), provisioned),
        "deprovisioning" => with(no_error(), json!({"state": "available", "image": null})),
        _ => json!({}),
    }
}
