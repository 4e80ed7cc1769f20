//! Microsoft's token endpoint (v2.0) and the Compute API, version 2024-07-01.

use axum::response::Response;
use serde_json::{Value, json};

use crate::harness::fake::{Call, reply};
use crate::hibernation::fake_cloud::{
    Books, CONFIDENTIAL, Phase, Provider, Vm, allow_only, json_body, page, parameter, require,
};

const VERSION: &str = "2024-07-01";
const VMS: &str = "virtualMachines";
const SETS: &str = "virtualMachineScaleSets";

pub(in crate::hibernation) const FEDERATED_TOKEN: &str = "from-the-kubelet";

pub(in crate::hibernation) static AZURE: Provider = Provider {
    name: "azure",
    target: |cluster| json!({"resourceGroup": cluster}),
    secret,
    login_path_end: "/oauth2/v2.0/token",
    log_in,
    answer,
    error: |status, code| reply(status, &json!({"error": {"code": code, "message": CONFIDENTIAL}})),
    throttling: &[(429, "TooManyRequests")],
    no_capacity: "AllocationFailed",
};

fn secret(account: &str, is_right: bool) -> Value {
    let password = format!("{CONFIDENTIAL}&{is_right}+=");
    // `clientID` is how some installers spell it.
    let principal = json!({
        "clientID": account, "clientSecret": password, "tenantId": "tenant", "subscriptionId": account,
    });
    json!({"osServicePrincipal.json": principal.to_string()})
}

fn log_in(call: &Call) -> Result<String, (u16, Value)> {
    let form = json!(call.form());
    let expected = json!({
        "grant_type": "client_credentials",
        "client_id": form["client_id"],
        "client_secret": format!("{CONFIDENTIAL}&true+="),
        "scope": "https://management.azure.com/.default",
    });
    let mut federated = expected.clone();
    let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    json_patch::merge(
        &mut federated,
        &json!({"client_secret": null, "client_assertion_type": kind, "client_assertion": FEDERATED_TOKEN}),
    );
    if call.path == "/tenant/oauth2/v2.0/token" && [expected, federated].contains(&form) {
        return Ok(call.form()["client_id"].clone());
    }
    let refusal = json!({
        "error": "invalid_client", "error_codes": [7_000_215], "error_description": form.to_string(),
    });
    Err((401, refusal))
}

fn answer(call: &Call, books: &mut Books) -> Result<Response, String> {
    require(parameter(call, "api-version") == Some(VERSION), "wrong api-version")?;
    let segments = call.segments();
    let id = books.id.clone();
    let subscription = ["subscriptions", &id];
    match segments.strip_prefix(&subscription).ok_or("wrong subscription")? {
        ["providers", "Microsoft.Compute", "locations", "westeurope", "operations", name] => {
            let operation = match books.outcome(name)? {
                None => json!({"status": "InProgress"}),
                Some(true) => json!({"status": "Succeeded"}),
                Some(false) => json!({"status": "Failed", "error": {"code": AZURE.no_capacity}}),
            };
            Ok(reply(200, &operation))
        }
        ["resourceGroups", group, "providers", "Microsoft.Compute", rest @ ..] => {
            in_group(call, books, group, rest)
        }
        _ => Err("no such path".to_owned()),
    }
}

fn in_group(
    call: &Call,
    books: &mut Books,
    group: &str,
    path: &[&str],
) -> Result<Response, String> {
    let vms = books.vms.iter().filter(|(_, vm)| vm.cluster.eq_ignore_ascii_case(group));
    // The members of a Uniform set are named `SET_ID`, and are found only through their set.
    let (members, plain): (Vec<_>, Vec<_>) = vms.partition(|(name, _)| {
        let set = name.split_once('_').and_then(|(set, _)| books.sets.get(set));
        set.is_some_and(|set| set["properties"]["orchestrationMode"] == "Uniform")
    });
    let find = |name: &str| plain.iter().find(|vm| vm.0 == name).ok_or("no such machine");
    let expands = matches!(path, [SETS, _, VMS]);
    allow_only(call, &["api-version", "$skiptoken", if expands { "$expand" } else { "" }])?;
    match (call.method.as_str(), path) {
        ("GET", [VMS]) => list(call, books, plain.iter().map(|(name, vm)| model(name, vm))),
        ("GET", [VMS, name, "instanceView"]) => Ok(match find(name)?.1 {
            Vm { refusal: Some((status, code)), .. } => (AZURE.error)(*status, code),
            vm => reply(200, &view(vm)),
        }),
        ("GET", [SETS]) => list(call, books, books.sets.values().cloned()),
        ("GET", [SETS, set, VMS]) => {
            let mode = &books.sets.get(*set).ok_or("no such set")?["properties"];
            require(mode["orchestrationMode"] == "Uniform", "a Flexible set has no such list")?;
            let member = |(name, vm): &(&String, &Vm)| {
                let mut member = model(name, vm);
                member["instanceId"] = json!(name.strip_prefix(&format!("{set}_"))?);
                if parameter(call, "$expand") == Some("instanceView") {
                    member["properties"]["instanceView"] = view(vm);
                }
                Some(member)
            };
            list(call, books, members.iter().filter_map(member))
        }
        ("POST", [VMS, name, verb]) => {
            find(name)?;
            require(call.body.is_empty(), "it takes no body")?;
            order(books, &[name], verb)
        }
        ("POST", [SETS, set, verb]) => {
            let ids: Vec<String> = serde_json::from_value(json_body(call)?["instanceIds"].take())
                .map_err(|_| "without instanceIds it acts on every member")?;
            let names = Vec::from_iter(ids.iter().map(|id| format!("{set}_{id}")));
            require(names.iter().all(|name| members.iter().any(|m| m.0 == name)), "no member")?;
            order(books, &Vec::from_iter(names.iter().map(String::as_str)), verb)
        }
        _ => Err("no such path".to_owned()),
    }
}

fn list(call: &Call, books: &Books, all: impl Iterator<Item = Value>) -> Result<Response, String> {
    let (items, next) = page(all, parameter(call, "$skiptoken"))?;
    let mut body = json!({"value": items});
    if let Some(next) = next {
        let mut query = call.query.clone();
        query.insert("$skiptoken".to_owned(), next);
        let link = url::Url::parse_with_params(&format!("{}{}", books.origin, call.path), query);
        body["nextLink"] = json!(link.unwrap().as_str());
    }
    Ok(reply(200, &body))
}

fn model(name: &str, vm: &Vm) -> Value {
    let properties = json!({"provisioningState": "Succeeded", "osProfile": {"computerName": name}});
    vm.describe(json!({"name": name, "properties": properties}))
}

fn view(vm: &Vm) -> Value {
    let power = match vm.phase {
        Phase::Running => "running",
        Phase::Stopping => "deallocating",
        Phase::Stopped => "deallocated",
        Phase::Starting => "starting",
        Phase::Other("") => {
            return json!({"statuses": [{"code": "ProvisioningState/failed/InternalOperationError"}]});
        }
        Phase::Other(power) => power,
    };
    let power = format!("PowerState/{power}");
    json!({"statuses": [{"code": "ProvisioningState/succeeded"}, {"code": power}]})
}

fn order(books: &mut Books, vms: &[&str], verb: &str) -> Result<Response, String> {
    let to = match verb {
        "deallocate" => Phase::Stopping,
        "start" => Phase::Starting,
        _ => return Err("no such action".to_owned()),
    };
    let name = books.order(vms, to, verb)?;
    let compute =
        format!("{}/subscriptions/{}/providers/Microsoft.Compute", books.origin, books.id);
    let operation =
        format!("{compute}/locations/westeurope/operations/{name}?api-version={VERSION}");
    let accepted = Response::builder().status(202).header("azure-asyncoperation", operation);
    Ok(accepted.body(axum::body::Body::empty()).unwrap())
}
