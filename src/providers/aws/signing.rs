//! Signature Version 4, for calls that have no query string.
//!
//! The crates that do this bring their own credential chains and HTTP types. What is left without
//! those is a page of hashing.

use jiff::Timestamp;
use ring::{digest, hmac};
use url::Position;

use crate::providers::api::Call;

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub(super) struct Keys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}

pub(super) fn sign(call: Call, keys: &Keys, region: &str, service: &str, now: Timestamp) -> Call {
    let (day, time) = (now.strftime("%Y%m%d"), now.strftime("%Y%m%dT%H%M%SZ"));
    let host = call.url[Position::BeforeHost..Position::AfterPort].to_owned();
    let mut call = call.header("host", host).header("x-amz-date", &time);
    if let Some(token) = &keys.session_token {
        call = call.header("x-amz-security-token", token);
    }
    call.headers.sort();
    let headers: String = call.headers.iter().map(|(k, v)| format!("{k}:{v}\n")).collect();
    let names = Vec::from_iter(call.headers.iter().map(|(name, _)| name.as_str())).join(";");
    let (method, path, body) = (&call.method, call.url.path(), sha256(&call.body));
    let request = sha256(format!("{method}\n{path}\n\n{headers}\n{names}\n{body}").as_bytes());

    let scope = format!("{day}/{region}/{service}/aws4_request");
    let mac = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let key = scope.split('/').fold(format!("AWS4{}", keys.secret).into_bytes(), mac);
    let signature = hex(&mac(key, &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{request}")));
    let fields = format!("Credential={}/{scope}, SignedHeaders={names}", keys.id);
    call.header("authorization", format!("AWS4-HMAC-SHA256 {fields}, Signature={signature}"))
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
