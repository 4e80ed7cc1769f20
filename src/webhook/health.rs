//! `/healthz`, `/readyz` and `/metrics`, served over plain HTTP.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use tokio_util::sync::CancellationToken;

use crate::cluster::caches::Caches;
use crate::controllers::certificate::ServingCertificate;
use crate::telemetry::METRICS;

/// Whether this replica should be sent reviews.
///
/// The conditions that depend on the API server only have to be met once. Otherwise its outage would
/// take every replica out of the Service, and writes would still fail after it is back.
pub(crate) struct ReadinessCheck {
    certificate: Arc<ServingCertificate>,
    caches: Arc<Caches>,
    draining: CancellationToken,
    was_synced: AtomicBool,
}

impl ReadinessCheck {
    pub(crate) fn new(
        certificate: Arc<ServingCertificate>,
        caches: Arc<Caches>,
        draining: CancellationToken,
    ) -> Self {
        Self { certificate, caches, draining, was_synced: AtomicBool::default() }
    }

    fn obstacle(&self) -> Option<String> {
        if self.draining.is_cancelled() {
            return Some("shutting down".into());
        }
        let Some(identity) = self.certificate.get() else {
            return Some("there is no serving certificate yet".into());
        };
        if let Err(error) = identity.certificate().check_dates(SystemTime::now()) {
            return Some(error.to_string());
        }
        if !self.certificate.was_published() {
            return Some("the webhook configurations lack the CA bundle".into());
        }
        let is_synced = self.caches.synced();
        let was_synced = self.was_synced.fetch_or(is_synced, Ordering::Relaxed);
        (!is_synced && !was_synced).then(|| "the caches are still loading".into())
    }
}

pub(crate) fn router(readiness: Arc<ReadinessCheck>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readyz))
        .route("/metrics", get(metrics))
        .with_state(readiness)
}

async fn metrics(
    State(readiness): State<Arc<ReadinessCheck>>,
) -> Result<impl IntoResponse, StatusCode> {
    const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let fleet = super::fleet_metrics::count(&readiness.caches);
    let text = METRICS.encode(&fleet).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, FORMAT)], text))
}

async fn readyz(State(readiness): State<Arc<ReadinessCheck>>) -> (StatusCode, String) {
    match readiness.obstacle() {
        None => (StatusCode::OK, "ok\n".into()),
        Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, format!("not ready: {obstacle}\n")),
    }
}
