//! IBM Cloud's token endpoint and the VPC API, version 2023-08-08.

use axum::response::Response;
use serde_json::{Value, json};

use crate::harness::fake::{Call, reply};
use crate::hibernation::fake_cloud::{
    Books, CONFIDENTIAL, Phase, Provider, Vm, allow_only, json_body, page, parameter, require,
};

pub(in crate::hibernation) static IBM_CLOUD: Provider = Provider {
    name: "ibmcloud",
    target: |cluster| json!({"region": "eu-de", "infraID": cluster}),
    secret: |id, is_right| json!({"ibmcloud_api_key": format!("{id}+{CONFIDENTIAL}-{is_right}\n")}),
    login_path_end: "/identity/token",
    log_in: |call| owner(call).ok_or_else(|| (400, json!({"errorCode": "BXNIM0415E"}))),
    answer,
    error: |status, code| {
        reply(status, &json!({"errors": [{"code": code, "message": CONFIDENTIAL}]}))
    },
    throttling: &[(429, "too_many_requests")],
    no_capacity: "cannot_start_capacity",
};

/// The account of a valid API key.
fn owner(call: &Call) -> Option<String> {
    let form = call.form();
    let account = form.get("apikey")?.strip_suffix(&format!("+{CONFIDENTIAL}-true"))?;
    let is_valid = form.get("grant_type")? == "urn:ibm:params:oauth:grant-type:apikey";
    is_valid.then(|| account.to_owned())
}

fn answer(call: &Call, books: &mut Books) -> Result<Response, String> {
    require(parameter(call, "version") == Some("2023-08-08"), "wrong version")?;
    require(parameter(call, "generation") == Some("2"), "wrong generation")?;
    match (call.method.as_str(), call.segments().as_slice()) {
        ("GET", ["v1", "instances"]) => {
            allow_only(call, &["version", "generation", "limit", "start"])?;
            let limit = parameter(call, "limit").unwrap_or("50").parse();
            require(limit.is_ok_and(|limit| (1..=100).contains(&limit)), "limit is 1 to 100")?;
            let all = books.vms.iter().map(|(name, vm)| instance(name, vm));
            let (instances, next) = page(all, parameter(call, "start"))?;
            let mut body = json!({"instances": instances});
            if let Some(next) = next {
                body["next"] =
                    json!({"href": format!("{}/v1/instances?start={next}", books.origin)});
            }
            Ok(reply(200, &body))
        }
        ("POST", ["v1", "instances", id, "actions"]) => {
            allow_only(call, &["version", "generation"])?;
            let body = json_body(call)?;
            let (action, to) = [("stop", Phase::Stopping), ("start", Phase::Starting)]
                .into_iter()
                .find(|(action, _)| body == json!({"type": action}))
                .ok_or("wrong body")?;
            let name = id.strip_prefix("id-").ok_or("no such ID")?;
            let vm = books.vms.get(name).filter(|vm| vm.has_failed && action == "start");
            if let Some((status, code)) = vm.and_then(|vm| vm.refusal) {
                return Ok((IBM_CLOUD.error)(status, code));
            }
            books.order(&[name], to, action)?;
            Ok(reply(201, &json!({"type": action, "status": "pending"})))
        }
        _ => Err("no such path".to_owned()),
    }
}

fn instance(name: &str, vm: &Vm) -> Value {
    let status = match vm.phase {
        Phase::Running => "running",
        Phase::Stopping => "stopping",
        Phase::Stopped if vm.has_failed => "failed",
        Phase::Stopped => "stopped",
        Phase::Starting => "starting",
        Phase::Other(status) => status,
    };
    let reason = (status == "failed").then(|| json!({"code": IBM_CLOUD.no_capacity}));
    vm.describe(json!({
        "id": format!("id-{name}"),
        "name": name,
        "status": status,
        "status_reasons": reason.as_slice(),
        "vpc": {"name": format!("{}-vpc", vm.cluster)},
        "resource_group": {"name": "Default"},
        "network_interfaces": [{"primary_ip": {"address": "192.0.2.10"}}],
    }))
}
