//! Google's token endpoint and the Compute Engine API, v1.

use std::process::Command;
use std::sync::LazyLock;

use axum::response::Response;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use serde_json::{Value, json};

use crate::harness::fake::{Call, reply};
use crate::hibernation::fake_cloud::{
    Books, CONFIDENTIAL, Phase, Provider, Vm, allow_only, page, parameter, require,
};

const EMAIL_DOMAIN: &str = "@iam.example.test";

pub(in crate::hibernation) static GCP: Provider = Provider {
    name: "gcp",
    target: |cluster| json!({"infraID": cluster}),
    secret,
    login_path_end: "/token",
    log_in: |call| issuer(call).ok_or_else(|| (400, json!({"error": "invalid_grant"}))),
    answer,
    error: |status, reason| {
        let errors = json!([{"reason": reason}]);
        reply(
            status,
            &json!({"error": {"code": status, "message": CONFIDENTIAL, "errors": errors}}),
        )
    },
    throttling: &[(429, "rateLimitExceeded"), (403, "rateLimitExceeded")],
    no_capacity: "ZONE_RESOURCE_POOL_EXHAUSTED",
};

static KEY: LazyLock<String> = LazyLock::new(new_key);

/// ring can use RSA keys, but not make them.
fn new_key() -> String {
    let args = ["genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"];
    let output = Command::new("openssl").args(args).output().expect("install openssl");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn secret(account: &str, is_right: bool) -> Value {
    let file = json!({
        "type": "service_account",
        "project_id": account,
        "private_key_id": CONFIDENTIAL,
        "private_key": if is_right { KEY.clone() } else { new_key() },
        "client_email": format!("{account}{EMAIL_DOMAIN}"),
        // No login succeeds if this is heeded.
        "token_uri": format!("http://127.0.0.1:{}/elsewhere", crate::harness::cloud_port("gcp")),
    });
    json!({"osServiceAccount.json": file.to_string()})
}

/// The account that signed a valid assertion.
fn issuer(call: &Call) -> Option<String> {
    let form = call.form();
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
    let parse = |part: &str| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (signed, signature) = form.get("assertion")?.rsplit_once('.')?;
    let key = RsaKeyPair::from_pkcs8(pem::parse(&*KEY).unwrap().contents()).unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public());
    public.verify(signed.as_bytes(), &decode(signature)?).ok()?;
    let (header, claims) = signed.split_once('.')?;
    let (header, claims) = (parse(header)?, parse(claims)?);
    let (issued, expires) = (claims["iat"].as_i64()?, claims["exp"].as_i64()?);
    let is_valid = form.get("grant_type")? == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        && header["alg"] == "RS256"
        && claims["aud"] == "https://oauth2.googleapis.com/token"
        && claims["scope"] == "https://www.googleapis.com/auth/compute"
        && (issued..expires).contains(&jiff::Timestamp::now().as_second())
        && expires - issued <= 3600;
    claims["iss"].as_str()?.strip_suffix(EMAIL_DOMAIN).filter(|_| is_valid).map(str::to_owned)
}

fn answer(call: &Call, books: &mut Books) -> Result<Response, String> {
    let segments = call.segments();
    let id = books.id.clone();
    let project = ["compute", "v1", "projects", &id];
    let body = match (call.method.as_str(), segments.strip_prefix(&project).ok_or("no project")?) {
        ("GET", ["aggregated", "instances"]) => list(call, books)?,
        ("GET", ["zones", _, "operations", name]) => match books.outcome(name)? {
            None => json!({"status": "RUNNING"}),
            Some(true) => json!({"status": "DONE"}),
            Some(false) => {
                json!({"status": "DONE", "error": {"errors": [{"code": GCP.no_capacity}]}})
            }
        },
        ("POST", ["zones", zone, "instances", name, verb]) => {
            require(*zone == zone_of(name) && call.body.is_empty(), "wrong zone, or a body")?;
            json!({"name": order(call, books, name, verb)?, "status": "PENDING"})
        }
        _ => return Err("no such path".to_owned()),
    };
    Ok(reply(200, &body))
}

fn list(call: &Call, books: &Books) -> Result<Value, String> {
    allow_only(call, &["filter", "maxResults", "pageToken", "returnPartialSuccess"])?;
    let size = parameter(call, "maxResults").unwrap_or("500").parse();
    require(size.is_ok_and(|size: u32| size <= 500), "maxResults is at most 500")?;
    let terms = parameter(call, "filter").unwrap_or_default().split(" OR ");
    let labels = terms.map(|term| term.strip_prefix("(labels.")?.strip_suffix(" = \"owned\")"));
    let labels: Vec<_> = labels.collect::<Option<_>>().ok_or("unknown filter")?;
    require(
        books.unreachable.is_empty() || parameter(call, "returnPartialSuccess") == Some("true"),
        "the whole list would fail",
    )?;
    let reachable =
        books.vms.iter().filter(|(name, _)| !books.unreachable.contains(&zone_of(name)));
    let all = reachable.map(|(name, vm)| instance(name, vm));
    let all =
        all.filter(|instance| labels.iter().any(|label| instance["labels"][label] == "owned"));
    let (instances, next) = page(all, parameter(call, "pageToken"))?;
    let empty = json!({"warning": {"code": "NO_RESULTS_ON_PAGE"}});
    let mut body = json!({"items": {"zones/us-east1-b": empty}});
    for zone in &books.unreachable {
        body["items"][format!("zones/{zone}")] = json!({"warning": {"code": "UNREACHABLE"}});
    }
    for instance in instances {
        let scope = format!("zones/{}", zone_of(instance["name"].as_str().unwrap()));
        match &mut body["items"][scope]["instances"] {
            Value::Array(others) => others.push(instance),
            none => *none = json!([instance]),
        }
    }
    if let Some(next) = next {
        body["nextPageToken"] = json!(next);
    }
    Ok(body)
}

fn zone_of(name: &str) -> &'static str {
    if name.ends_with('0') { "europe-west1-b" } else { "europe-west1-c" }
}

fn instance(name: &str, vm: &Vm) -> Value {
    let status = match vm.phase {
        Phase::Running => "RUNNING",
        Phase::Stopping => "STOPPING",
        Phase::Stopped => "TERMINATED",
        Phase::Starting => "STAGING",
        Phase::Other(status) => status,
    };
    vm.describe(json!({
        "name": name,
        "status": status,
        "zone": format!("https://compute.example.test/projects/p/zones/{}", zone_of(name)),
        "labels": {format!("kubernetes-io-cluster-{}", vm.cluster): "owned"},
        "disks": [{"type": "PERSISTENT"}],
        "networkInterfaces": [{"networkIP": "192.0.2.10"}],
    }))
}

fn order(call: &Call, books: &mut Books, name: &str, verb: &str) -> Result<String, String> {
    let vm = books.vms.get(name).ok_or("no such instance")?;
    let has_ssd = instance(name, vm)["disks"].to_string().contains("SCRATCH");
    let is_suspended = vm.phase == Phase::Other("SUSPENDED");
    allow_only(call, &["discardLocalSsd"])?;
    match (verb, parameter(call, "discardLocalSsd")) {
        ("stop", Some(flag @ ("true" | "false"))) => {
            books.order(&[name], Phase::Stopping, &format!("stop discardLocalSsd={flag}"))
        }
        ("stop", None) if !has_ssd => books.order(&[name], Phase::Stopping, verb),
        ("start", None) if !is_suspended => books.order(&[name], Phase::Starting, verb),
        ("resume", None) if is_suspended => books.order(&[name], Phase::Starting, verb),
        _ => Err("the instance does not take this order".to_owned()),
    }
}
