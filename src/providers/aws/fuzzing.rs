//! All that reads AWS's files and replies.

use std::hint::black_box;

use hyper::body::Bytes;
use hyper::{HeaderMap, StatusCode};

use super::{identity, query};
use crate::providers::api::Reply;

pub(crate) fn config(text: &str) {
    assert!(identity::profile(text, "default").values().all(|value| !value.is_empty()));
}

pub(crate) fn reply(body: &[u8]) {
    let status = StatusCode::BAD_REQUEST;
    let body = Bytes::copy_from_slice(body);
    black_box(query::diagnose(&Reply { status, headers: HeaderMap::new(), body }));
}
