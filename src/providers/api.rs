//! What calls to every cloud share: HTTP, retries, throttling, paging and token caching.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use hyper::body::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, StatusCode};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::hibernation::machine::Fault;
use crate::net;
use crate::policy::Json;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A provider that asks for a longer pause gets it, but the status says so meanwhile.
const LONGEST_SILENT_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(900);
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_REPLY: usize = 16 << 20;
const MOST_PAGES: usize = 1000;

static CLIENT: LazyLock<reqwest::Result<Client>> =
    LazyLock::new(|| net::client().timeout(CALL_TIMEOUT).build());
/// Plain HTTP goes only to a metadata server or an emulator, and a proxy could read the token.
static DIRECT: LazyLock<reqwest::Result<Client>> =
    LazyLock::new(|| net::client().timeout(CALL_TIMEOUT).no_proxy().build());

#[derive(Clone)]
pub(super) struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Call {
    pub(super) fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: Vec::new(), body: Bytes::new() }
    }

    pub(super) fn post(url: Url) -> Self {
        Self { method: Method::POST, ..Self::get(url) }
    }

    pub(super) fn header(mut self, name: impl ToString, value: impl ToString) -> Self {
        self.headers.push((name.to_string(), value.to_string()));
        self
    }

    pub(super) fn bearer(self, token: &str) -> Self {
        self.header(AUTHORIZATION, format!("Bearer {token}"))
    }

    pub(super) fn json(self, body: &Value) -> Self {
        Self { body: body.to_string().into(), ..self.header(CONTENT_TYPE, "application/json") }
    }

    pub(super) fn form(self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let body =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        Self { body: body.into(), ..self.header(CONTENT_TYPE, "application/x-www-form-urlencoded") }
    }
}

/// Where to call `host`: there, unless the operator has given an `endpoint` in its place.
pub(super) fn https(host: &str, endpoint: Option<&Url>) -> Result<Url, Fault> {
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '.');
    let usual = Url::parse(&format!("https://{host}")).ok().filter(|_| is_plain);
    let usual = usual.ok_or_else(|| Fault::Refused(format!("{host:?} is no host name")))?;
    Ok(endpoint.cloned().unwrap_or(usual))
}

/// `base` with more path segments and a query, all of them escaped.
pub(super) fn url(base: &Url, segments: &[&str], query: &[(&str, &str)]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}

pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    /// A reply that cannot be read must not pass for an empty list.
    pub(super) fn json(&self) -> Result<Value, Fault> {
        serde_json::from_slice(&self.body)
            .map_err(|_| Fault::Unavailable("the provider's reply is not JSON".to_owned()))
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The HTTP status and the provider's error `code`, which may be empty.
    pub(super) fn summary(&self, provider: &str, code: &str) -> String {
        format!("{provider} answered {} {code:.80}", self.status.as_u16()).trim_end().to_owned()
    }

    /// What the HTTP status usually means.
    pub(super) fn fault(&self, message: String) -> Fault {
        match self.status.as_u16() {
            401 => Fault::Credentials(message),
            403 => Fault::Forbidden(message),
            408 | 429 | 500.. => Fault::Unavailable(message),
            _ => Fault::Refused(message),
        }
    }
}

/// One account's calls to one provider.
pub(super) struct Api {
    /// Reads a reply that is no success. `None` lets it pass for one.
    diagnose: fn(&Reply) -> Option<Fault>,
    /// Throttling is by account, so one reply holds back every call.
    pause: Mutex<Option<(Instant, Fault)>>,
}

impl Api {
    pub(super) fn new(diagnose: fn(&Reply) -> Option<Fault>) -> Self {
        Self { diagnose, pause: Mutex::default() }
    }

    /// Asks an OAuth token endpoint for an access token and its lifetime.
    pub(super) async fn log_in(&self, call: Call) -> Result<(String, Duration), Fault> {
        let reply = self.send(call).await.map_err(|fault| match fault {
            Fault::Unavailable(_) => fault,
            // These endpoints mostly say so with 400.
            _ => Fault::Credentials(format!("the credentials were not accepted: {fault}")),
        })?;
        let grant = reply.json()?;
        match (grant.at("access_token").as_str(), grant.at("expires_in").as_u64()) {
            (Some(token), Some(seconds)) => Ok((token.to_owned(), Duration::from_secs(seconds))),
            _ => Err(Fault::Unavailable("the provider's reply holds no token".to_owned())),
        }
    }

    /// Repeats the call a few times while the provider is [unavailable](Fault::Unavailable).
    pub(super) async fn send(&self, call: Call) -> Result<Reply, Fault> {
        let pause = || self.pause.lock().unwrap_or_else(PoisonError::into_inner);
        let mut attempt = 0;
        loop {
            let held_back = pause().clone();
            if let Some((until, fault)) = held_back {
                if until > Instant::now() + LONGEST_SILENT_PAUSE {
                    return Err(fault);
                }
                sleep_until(until).await;
            }
            let (fault, asked) = match exchange(&call).await {
                Ok(reply) if reply.status.is_success() => return Ok(reply),
                Ok(reply) => match (self.diagnose)(&reply) {
                    None => return Ok(reply),
                    Some(fault) => (fault, reply.header(RETRY_AFTER.as_str()).map(str::parse)),
                },
                Err(fault) => (fault, None),
            };
            if !matches!(fault, Fault::Unavailable(_)) {
                return Err(fault);
            }
            let asked = asked.and_then(Result::ok).map(Duration::from_secs);
            let wait = asked.unwrap_or(FIRST_PAUSE * (1 << attempt)).min(LONGEST_PAUSE);
            *pause() = Some((Instant::now() + wait, fault.clone()));
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(fault);
            }
        }
    }
}

pub(super) async fn exchange(call: &Call) -> Result<Reply, Fault> {
    let host = call.url.host_str().unwrap_or_default();
    let unavailable = |what: &str| Fault::Unavailable(format!("{host} {what}"));
    let client = if call.url.scheme() == "http" { &DIRECT } else { &CLIENT };
    let client = client
        .as_ref()
        .map_err(|_| unavailable("needs CA certificates, and none are installed"))?;
    let mut request = client.request(call.method.clone(), call.url.clone()).body(call.body.clone());
    if call.method == Method::POST {
        // Azure and Google answer 411 to an empty POST without it.
        request = request.header(CONTENT_LENGTH, call.body.len());
    }
    for (name, value) in &call.headers {
        request = request.header(name, value);
    }
    let request = request.build().map_err(|_| {
        Fault::Credentials("the credentials hold characters that HTTP cannot carry".to_owned())
    })?;
    let failed = |error| unavailable(&net::cause(&error));
    let response = client.execute(request).await.map_err(failed)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = net::body(response, LARGEST_REPLY).await.map_err(failed)?;
    let body = body.ok_or_else(|| unavailable("sent an oversized reply"))?.into();
    Ok(Reply { status, headers, body })
}

/// The list in one page. A page without it must not pass for an empty one.
pub(super) fn items(page: &Value, field: &str) -> Result<Vec<Value>, Fault> {
    let items = page.at(field).as_array().cloned();
    items.ok_or_else(|| Fault::Unavailable("the provider's reply holds no list".to_owned()))
}

/// The items of every page. `page` gets the cursor that the previous one returned.
pub(super) async fn pages<T, F: Future<Output = Result<(Vec<T>, Option<String>), Fault>>>(
    page: impl Fn(Option<String>) -> F,
) -> Result<Vec<T>, Fault> {
    let (mut all, mut cursor) = (Vec::new(), None);
    for _ in 0..MOST_PAGES {
        let (items, next) = page(cursor).await?;
        all.extend(items);
        cursor = next.filter(|next| !next.is_empty());
        if cursor.is_none() {
            return Ok(all);
        }
    }
    Err(Fault::Refused(format!("the provider's list has over {MOST_PAGES} pages")))
}

/// A token, or other short-lived credentials, kept for most of their life.
pub(super) struct Expiring<T>(tokio::sync::Mutex<Option<(T, Instant)>>);

impl<T: Clone> Expiring<T> {
    pub(super) fn new() -> Self {
        Self(tokio::sync::Mutex::new(None))
    }

    /// `renew` is awaited only if need be, and gives the value with its lifetime.
    pub(super) async fn get(
        &self,
        renew: impl Future<Output = Result<(T, Duration), Fault>>,
    ) -> Result<T, Fault> {
        let mut held = self.0.lock().await;
        if let Some((value, _)) = held.as_ref().filter(|(_, until)| *until > Instant::now()) {
            return Ok(value.clone());
        }
        let (value, lifetime) = renew.await?;
        let kept = lifetime.min(Duration::from_secs(3600)) * 4 / 5;
        *held = Some((value.clone(), Instant::now() + kept));
        Ok(value)
    }
}

#[cfg(test)]
mod tests;
