//! What calls to every cloud share: HTTP, retries, throttling, paging and token caching.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hyper::body::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::hibernation::machine::Fault;
use crate::net;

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

    /// A request that reqsign has made or signed.
    pub(super) fn from_http(request: hyper::Request<Bytes>) -> Result<Self, url::ParseError> {
        let (head, body) = request.into_parts();
        let headers = head
            .headers
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        let url = Url::parse(&head.uri.to_string())?;
        Ok(Self { method: head.method, url, headers: headers.collect(), body })
    }

    /// The request in the form that reqsign signs.
    pub(super) fn into_http(self) -> Result<hyper::Request<Bytes>, Fault> {
        let mut request = hyper::Request::builder().method(self.method).uri(self.url.as_str());
        for (name, value) in self.headers {
            request = request.header(name, value);
        }
        request.body(self.body).map_err(|_| unsendable_credentials())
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

/// Only credentials can make a request malformed, since all its other parts are escaped.
pub(super) fn unsendable_credentials() -> Fault {
    Fault::Credentials("the credentials hold characters that HTTP cannot carry".to_owned())
}

/// The URL of `host`, or the `endpoint` that the operator has given in its place.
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

    /// Reads the body as a `T`. A member that is null counts as absent.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        let mut body = self.json()?;
        remove_nulls(&mut body);
        // serde's own message would quote the reply.
        serde_json::from_value(body).map_err(|_| {
            Fault::Unavailable("the provider's reply does not have the expected form".to_owned())
        })
    }

    /// The reply in the form that reqsign reads.
    pub(super) fn into_http(self) -> hyper::Response<Bytes> {
        let mut response = hyper::Response::new(self.body);
        *response.status_mut() = self.status;
        *response.headers_mut() = self.headers;
        response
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

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

/// One account's calls to one provider.
pub(super) struct CloudApi {
    /// Says what a reply with an error status means. If it gives `None`, the call has succeeded.
    diagnose: fn(&Reply) -> Option<Fault>,
    /// Providers throttle a whole account, so one reply holds back every call.
    pause: Mutex<Option<Pause>>,
}

/// A time during which the provider is not called.
#[derive(Clone)]
struct Pause {
    until: Instant,
    cause: Fault,
}

/// A call that did not succeed.
struct FailedCall {
    fault: Fault,
    /// How long the provider asks us to wait.
    retry_after: Option<Duration>,
}

impl CloudApi {
    pub(super) fn new(diagnose: fn(&Reply) -> Option<Fault>) -> Self {
        Self { diagnose, pause: Mutex::default() }
    }

    /// Asks an OAuth token endpoint for an access token.
    pub(super) async fn log_in(&self, call: Call) -> Result<Temporary<String>, Fault> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: String,
            expires_in: u64,
        }
        let reply = self.send_login(call).await?;
        let grant = Grant::deserialize(reply.json()?).map_err(|_| no_token())?;
        Ok(Temporary { value: grant.access_token, lifetime: Duration::from_secs(grant.expires_in) })
    }

    /// Calls a token endpoint. Most answer wrong credentials with 400, so any refusal counts as that.
    pub(super) async fn send_login(&self, call: Call) -> Result<Reply, Fault> {
        self.send(call).await.map_err(|fault| match fault {
            Fault::Unavailable(_) => fault,
            _ => Fault::Credentials(format!("the credentials were not accepted: {fault}")),
        })
    }

    /// Repeats the call a few times while the provider is [unavailable](Fault::Unavailable).
    pub(super) async fn send(&self, call: Call) -> Result<Reply, Fault> {
        let mut attempt = 0;
        loop {
            self.wait_out_pause().await?;
            let FailedCall { fault, retry_after } = match self.send_once(&call).await {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            if !matches!(fault, Fault::Unavailable(_)) {
                return Err(fault);
            }
            let wait = retry_after.unwrap_or(FIRST_PAUSE * (1 << attempt)).min(LONGEST_PAUSE);
            *self.pause() = Some(Pause { until: Instant::now() + wait, cause: fault.clone() });
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(fault);
            }
        }
    }

    async fn send_once(&self, call: &Call) -> Result<Reply, FailedCall> {
        let reply =
            exchange(call).await.map_err(|fault| FailedCall { fault, retry_after: None })?;
        if reply.status.is_success() {
            return Ok(reply);
        }
        let Some(fault) = (self.diagnose)(&reply) else { return Ok(reply) };
        let seconds = reply.header(RETRY_AFTER.as_str()).and_then(|text| text.parse().ok());
        Err(FailedCall { fault, retry_after: seconds.map(Duration::from_secs) })
    }

    /// Sleeps through a short pause. During a long one it fails at once, with the pause's cause.
    async fn wait_out_pause(&self) -> Result<(), Fault> {
        let Some(Pause { until, cause }) = self.pause().clone() else { return Ok(()) };
        if until > Instant::now() + LONGEST_SILENT_PAUSE {
            return Err(cause);
        }
        sleep_until(until).await;
        Ok(())
    }

    fn pause(&self) -> MutexGuard<'_, Option<Pause>> {
        self.pause.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn no_token() -> Fault {
    Fault::Unavailable("the provider's reply holds no token".to_owned())
}

/// Sends the call once, and returns the reply whatever its status is.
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
    let request = request.build().map_err(|_| unsendable_credentials())?;
    let failed = |error| unavailable(&net::cause(&error));
    let response = client.execute(request).await.map_err(failed)?;
    let status = response.status();
    let headers = response.headers().clone();
    let body = net::body(response, LARGEST_REPLY).await.map_err(failed)?;
    let body = body.ok_or_else(|| unavailable("sent an oversized reply"))?.into();
    Ok(Reply { status, headers, body })
}

/// Part of a provider's list.
pub(super) struct ListPage<T> {
    pub items: Vec<T>,
    /// What asks for the next page. On the last page it is absent or empty.
    pub cursor: Option<String>,
}

/// For a page that lacks its list, which must not pass for an empty one.
pub(super) fn no_list() -> Fault {
    Fault::Unavailable("the provider's reply holds no list".to_owned())
}

/// The items of every page. `read_page` gets the cursor that the previous page gave.
pub(super) async fn pages<T, F: Future<Output = Result<ListPage<T>, Fault>>>(
    read_page: impl Fn(Option<String>) -> F,
) -> Result<Vec<T>, Fault> {
    let mut all = Vec::new();
    let mut cursor = None;
    for _ in 0..MOST_PAGES {
        let page = read_page(cursor).await?;
        all.extend(page.items);
        cursor = page.cursor.filter(|next| !next.is_empty());
        if cursor.is_none() {
            return Ok(all);
        }
    }
    Err(Fault::Refused(format!("the provider's list has over {MOST_PAGES} pages")))
}

/// A token or other short-lived credentials, as they have just been issued.
pub(super) struct Temporary<T> {
    pub value: T,
    pub lifetime: Duration,
}

/// Keeps short-lived credentials for most of their life.
pub(super) struct Expiring<T>(tokio::sync::Mutex<Option<Kept<T>>>);

struct Kept<T> {
    value: T,
    until: Instant,
}

impl<T: Clone> Expiring<T> {
    pub(super) fn new() -> Self {
        Self(tokio::sync::Mutex::new(None))
    }

    /// Awaits `renew` only if nothing is kept, or what is kept is near its end.
    pub(super) async fn get(
        &self,
        renew: impl Future<Output = Result<Temporary<T>, Fault>>,
    ) -> Result<T, Fault> {
        let mut kept = self.0.lock().await;
        if let Some(kept) = kept.as_ref().filter(|kept| kept.until > Instant::now()) {
            return Ok(kept.value.clone());
        }
        let Temporary { value, lifetime } = renew.await?;
        let until = Instant::now() + lifetime.min(Duration::from_secs(3600)) * 4 / 5;
        *kept = Some(Kept { value: value.clone(), until });
        Ok(value)
    }
}

#[cfg(test)]
mod tests;
