//! From the body of a review to the body of its answer.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;
use tracing::{debug, error, info};

use super::judge::Judge;
use super::own_account::OwnAccount;
use super::request::{self, NotAReview, Operation, Outline, ReviewRequest};
use super::response::Response;
use super::{scale, trail};
use crate::checks::guard::is_about_wipe;
use crate::cluster::access_cache::AccessCache;
use crate::cluster::caches::Caches;
use crate::cluster::events::Events;
use crate::cluster::lookup::{LiveLookup, Requester};
use crate::cluster::objects::Objects;
use crate::config::Config;
use crate::engine::webhooks::Phase;
use crate::engine::{Change, ReviewContext};
use crate::policy::{Caller, Origin};
use crate::telemetry::METRICS;

pub(crate) struct Reviewer {
    objects: Objects,
    caches: Arc<Caches>,
    access_cache: AccessCache,
    own_account: OwnAccount,
    events: Events,
    config: watch::Receiver<Arc<Config>>,
}

impl Reviewer {
    pub(crate) fn new(
        client: kube::Client,
        caches: Arc<Caches>,
        config: watch::Receiver<Arc<Config>>,
    ) -> Self {
        let (objects, events) = (Objects::new(client.clone()), Events::new(client));
        let own_account = OwnAccount::new(objects.clone());
        Self { objects, caches, access_cache: AccessCache::default(), own_account, events, config }
    }

    /// Answers a review within `timeout`, the time that the API server says is left.
    pub(crate) async fn review(
        &self,
        phase: Phase,
        body: &[u8],
        timeout: Duration,
    ) -> Result<Vec<u8>, NotAReview> {
        let started = Instant::now();
        let mut request = match ReviewRequest::parse(body) {
            Ok(request) => request,
            Err(NotAReview(why)) => {
                return Ok(answer(phase, &Outline::parse(body)?, unreadable(&why), started));
            }
        };
        // Look-ups get half of the time, because the API server rounds it up and drops a late answer.
        let deadline = started + timeout.min(Duration::from_secs(30)) / 2;
        let decided = AssertUnwindSafe(self.decide(phase, &mut request, body, deadline));
        let outcome = decided.catch_unwind().await.unwrap_or_else(|_| {
            Response::Failed("nodegate failed while reviewing this object; see its log".to_owned())
        });
        Ok(answer(phase, &request, outcome, started))
    }

    async fn decide(
        &self,
        phase: Phase,
        request: &mut ReviewRequest<'_>,
        body: &[u8],
        deadline: Instant,
    ) -> Response {
        let judge = match Judge::of(phase, request) {
            Ok(judge) => judge,
            Err(response) => return *response,
        };
        let Some(mut objects) = request.take_objects() else {
            return unreadable("it is not a JSON object");
        };
        let is_scaling = request.sub_resource == "scale";
        if is_scaling {
            match Box::pin(scale::as_update(&self.objects, request, objects, deadline)).await {
                Ok(update) => objects = update,
                Err(response) => return response,
            }
        }
        let change = match (request.operation, &objects) {
            (Operation::Create, [Some(new), _]) => Change { new, old: None },
            (Operation::Update, [Some(new), old]) => Change { new, old: old.as_ref() },
            (Operation::Delete, [_, Some(old)]) if phase == Phase::Validate => {
                Change { new: old, old: None }
            }
            _ => return Response::Patched(Vec::new()),
        };
        let caller = Caller {
            origin: Origin::Webhook { username: request.user_info.username.as_deref() },
            dry_run: request.dry_run.unwrap_or_default(),
            is_ourselves: self.own_account.is_behind(request, deadline).await,
            is_scaling,
            strict: request.is_strict(),
            is_moving: request::is_from_clusterctl(body),
            sent: Some(&|| request::whole_object(body)),
        };
        let (config, now) = (self.config.borrow().clone(), Timestamp::now());
        let requester = Requester { user: &request.user_info, access_cache: &self.access_cache };
        let response = LiveLookup::new(&self.objects, &self.caches, Some(requester))
            .run(deadline, |lookup| {
                judge.run(change, ReviewContext { caller, lookup, config: &config, now })
            })
            .await;
        if let Response::Judged { verdict, .. } = &response
            && verdict.allowed()
            && !caller.dry_run
        {
            trail::leave(
                &verdict.trail,
                change.new,
                caller.username().unwrap_or_default(),
                &self.events,
            );
        }
        response
    }
}

fn unreadable(why: &str) -> Response {
    Response::Failed(format!("nodegate cannot read the object: {why}"))
}

fn answer<O>(
    phase: Phase,
    request: &ReviewRequest<'_, O>,
    outcome: Response,
    started: Instant,
) -> Vec<u8> {
    record(phase, request, &outcome, started.elapsed());
    outcome.into_body(&request.uid)
}

/// Counts and logs a review. Only denials, would-be denials and failures are logged by default.
#[rustfmt::skip]
fn record<O>(phase: Phase, request: &ReviewRequest<'_, O>, outcome: &Response, took: Duration) {
    let uid = &*request.uid;
    let namespace = &*request.namespace;
    let kind = request.validator().map_or("other", |validator| &validator.name);
    let phase = phase.word();
    let operation = request.operation.word();
    let verdict = outcome.word();
    METRICS.review(phase, kind, operation, verdict, took);
    match outcome {
        Response::Failed(cause) => error!(uid, phase, kind, operation, verdict, cause, "review"),
        Response::Judged { verdict: found, subject } if !found.findings.is_empty() => {
            for finding in &found.findings {
                let severity = if finding.would_deny { "would-deny" } else { finding.severity.word() };
                METRICS.finding(kind, finding.rule.name.clone(), severity);
            }
            if request.dry_run != Some(true) && found.errors().any(|finding| is_about_wipe(&finding.rule)) {
                METRICS.refused_wipe();
            }
            let name = &subject.name;
            let user = request.user_info.username.as_deref();
            let rules = || Vec::from_iter(found.findings.iter().map(|f| &*f.rule.name)).join(",");
            if found.would_deny() {
                let softened = found.findings.iter().filter(|f| f.would_deny);
                let would_deny = Vec::from_iter(softened.map(|f| &*f.rule.name)).join(",");
                info!(uid, phase, kind, operation, namespace, name, user, verdict, rules = rules(), would_deny, "review");
            } else if found.allowed() {
                debug!(uid, phase, kind, operation, namespace, name, user, verdict, rules = rules(), "review");
            } else {
                info!(uid, phase, kind, operation, namespace, name, user, verdict, rules = rules(), "review");
            }
        }
        _ => debug!(uid, phase, kind, operation, namespace, verdict, "review"),
    }
}
