//! Signature Version 4, for a form that is posted and for the one URL that EKS takes as a token.

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::{digest, hmac};
use url::{Position, Url};

use crate::providers::api::Call;

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub(super) struct Keys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const TIME: &str = "%Y%m%dT%H%M%SZ";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn sign(call: Call, keys: &Keys, region: &str, service: &str, now: Timestamp) -> Call {
    let host = call.url[Position::BeforeHost..Position::AfterPort].to_owned();
    let mut call = call.header("host", host).header("x-amz-date", now.strftime(TIME));
    if let Some(token) = &keys.session_token {
        call = call.header("x-amz-security-token", token);
    }
    call.headers.sort();
    let headers: String = call.headers.iter().map(|(k, v)| format!("{k}:{v}\n")).collect();
    let names = Vec::from_iter(call.headers.iter().map(|(name, _)| name.as_str())).join(";");
    let (method, path, body) = (&call.method, call.url.path(), sha256(&call.body));
    let scope = scope(region, service, now);
    let signature =
        signature(&format!("{method}\n{path}\n\n{headers}\n{names}\n{body}"), keys, &scope, now);
    let fields = format!("Credential={}/{scope}, SignedHeaders={names}", keys.id);
    call.header("authorization", format!("{ALGORITHM} {fields}, Signature={signature}"))
}

/// The URL of a GetCallerIdentity that succeeds only with the cluster's name in a header.
pub(super) fn presign(
    sts: Url,
    cluster: &str,
    keys: &Keys,
    region: &str,
    now: Timestamp,
) -> String {
    const NAMES: &str = "host;x-k8s-aws-id";
    let scope = scope(region, "sts", now);
    let (credential, time) = (format!("{}/{scope}", keys.id), now.strftime(TIME).to_string());
    let fields = [
        ("Action", Some("GetCallerIdentity")),
        ("Version", Some("2011-06-15")),
        ("X-Amz-Algorithm", Some(ALGORITHM)),
        ("X-Amz-Credential", Some(&credential)),
        ("X-Amz-Date", Some(&time)),
        ("X-Amz-Expires", Some("60")),
        ("X-Amz-Security-Token", keys.session_token.as_deref()),
        ("X-Amz-SignedHeaders", Some(NAMES)),
    ];
    let pairs = fields.into_iter().filter_map(|(name, value)| {
        Some(format!("{name}={}", utf8_percent_encode(value?, ESCAPED)))
    });
    let (query, host) =
        (Vec::from_iter(pairs).join("&"), &sts[Position::BeforeHost..Position::AfterPort]);
    let request = format!(
        "GET\n{}\n{query}\nhost:{host}\nx-k8s-aws-id:{cluster}\n\n{NAMES}\n{}",
        sts.path(),
        sha256(b"")
    );
    format!("{sts}?{query}&X-Amz-Signature={}", signature(&request, keys, &scope, now))
}

fn scope(region: &str, service: &str, now: Timestamp) -> String {
    format!("{}/{region}/{service}/aws4_request", now.strftime("%Y%m%d"))
}

fn signature(request: &str, keys: &Keys, scope: &str, now: Timestamp) -> String {
    let mac = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let key = scope.split('/').fold(format!("AWS4{}", keys.secret).into_bytes(), mac);
    hex(&mac(
        key,
        &format!("{ALGORITHM}\n{}\n{scope}\n{}", now.strftime(TIME), sha256(request.as_bytes())),
    ))
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
