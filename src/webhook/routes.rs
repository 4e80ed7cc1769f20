//! `POST /mutate`, `/validate` and `/guard`: from HTTP to the reviewer and back.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use tokio::time::Instant;

use super::body::{self, Budget};
use super::large::LargeReviews;
use super::reviewer::Reviewer;
use crate::engine::webhooks::Phase;
use crate::syntax::duration;
use crate::telemetry::METRICS;

const JSON: &str = "application/json";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that a webhook configuration can ask for.
const MAX_TIMEOUT: Duration = Duration::from_secs(30);

struct Shared {
    reviewer: Arc<Reviewer>,
    budget: Budget,
    large_reviews: LargeReviews,
}

pub(crate) fn router(reviewer: Reviewer) -> Router {
    const USAGE: &str = "POST an AdmissionReview to /mutate, /validate or /guard";
    Router::new()
        .route("/mutate", post(|shared, request| review(shared, Phase::Mutate, request)))
        .route("/validate", post(|shared, request| review(shared, Phase::Validate, request)))
        .route("/guard", post(|shared, request| review(shared, Phase::Guard, request)))
        .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, USAGE))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, USAGE))
        .with_state(Arc::new(Shared {
            reviewer: Arc::new(reviewer),
            budget: Budget::new(),
            large_reviews: LargeReviews::new(),
        }))
}

async fn review(
    State(shared): State<Arc<Shared>>,
    phase: Phase,
    request: Request,
) -> Result<Response, Refusal> {
    if !is_json(request.headers()) {
        let reason = format!("the Content-Type must be {JSON}");
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
    }
    let deadline = Instant::now() + timeout_hint(request.uri().query());
    let body = shared.budget.read(request.into_body(), deadline).await?;
    let time_left = move || deadline.saturating_duration_since(Instant::now());
    let answer = if body.is_large() {
        let reviewer = shared.reviewer.clone();
        let review = async move |body: &[u8]| reviewer.review(phase, body, time_left()).await;
        shared.large_reviews.run(body, deadline, review).await?
    } else {
        shared.reviewer.review(phase, &body.bytes, time_left()).await
    };
    match answer {
        Ok(answer) => Ok(([(header::CONTENT_TYPE, JSON)], answer).into_response()),
        Err(error) => Err(Refusal::new(StatusCode::BAD_REQUEST, error)),
    }
}

fn is_json(headers: &HeaderMap) -> bool {
    let value = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = value.and_then(|value| value.split(';').next());
    media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(JSON))
}

/// How long kube-apiserver will wait, which it sends as `?timeout=10s`.
fn timeout_hint(query: Option<&str>) -> Duration {
    url::form_urlencoded::parse(query.unwrap_or_default().as_bytes())
        .find(|(name, _)| name == "timeout")
        .and_then(|(_, value)| duration::parse(&value).ok())
        .filter(|timeout| !timeout.is_zero())
        .map_or(DEFAULT_TIMEOUT, |timeout| timeout.min(MAX_TIMEOUT))
}

/// An answer that is no verdict. To kube-apiserver it is a failed call.
struct Refusal {
    status: StatusCode,
    reason: String,
}

impl Refusal {
    fn new(status: StatusCode, reason: impl Display) -> Self {
        Self { status, reason: reason.to_string() }
    }
}

impl From<body::Error> for Refusal {
    fn from(error: body::Error) -> Self {
        let status = match error {
            body::Error::TooLarge | body::Error::TooManyValues => StatusCode::PAYLOAD_TOO_LARGE,
            body::Error::TooSlow => StatusCode::REQUEST_TIMEOUT,
            body::Error::Busy => StatusCode::SERVICE_UNAVAILABLE,
            body::Error::Broken(_) => StatusCode::BAD_REQUEST,
            body::Error::Aborted(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        tracing::info!(status = self.status.as_u16(), reason = self.reason, "refused a request");
        METRICS.refused_request(self.status.canonical_reason().unwrap_or_default());
        // Part of the body may be unread, so the connection cannot carry another request.
        (self.status, [(header::CONNECTION, "close")], self.reason + "\n").into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeout_hint_is_bounded_and_optional() {
        for (query, seconds) in [
            (Some("timeout=3s"), 3),
            (Some("a=b&timeout=1h"), 30),
            (Some("timeout=soon"), 10),
            (Some("timeout=0s"), 10),
            (None, 10),
        ] {
            assert_eq!(timeout_hint(query), Duration::from_secs(seconds), "{query:?}");
        }
    }
}
