//! Answers the rules' questions from a live cluster.
//!
//! Rules are synchronous. A question that cannot be answered at once is noted, and answered with
//! "unknown". All that were noted are then fetched together, and the rules run again. Most reviews
//! need one run.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use tracing::warn;

use super::caches::Caches;
use super::client::root_cause;
use super::objects::Objects;
use super::user::User;
use crate::cluster::access_cache::AccessCache;
use crate::policy::{
    Access, Answer, Erased, Freshness, InView, Json, Lookup, LookupBackend, Query, Resource, Table,
    ViewId, ViewType,
};

const ACCESS_REVIEW: Resource = Resource {
    namespaced: false,
    ..Resource::new("authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews")
};

/// So that one object with many references cannot flood the API server.
const CONCURRENT_REQUESTS: usize = 8;

/// What is known of the cluster without a request: the server's caches, or an audit's lists.
pub(crate) trait AtHand: Sync {
    /// `None` if the API server has to be asked.
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Option<Answer<Erased>>;

    /// As [`LookupBackend::listed`]. Lists are never fetched for a rule.
    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>>;

    /// As [`LookupBackend::count`].
    fn count(&self, source: &ViewType, key: &str) -> usize {
        self.listed(source, Some(key)).map_or(0, |listed| listed.len())
    }
}

impl AtHand for Caches {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Option<Answer<Erased>> {
        if freshness == Freshness::Current {
            return None;
        }
        self.read(source, |table| table.get(namespace, name).map_or(Answer::Absent, Answer::Found))
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.read(source, |table| table.list(key))
    }

    fn count(&self, source: &ViewType, key: &str) -> usize {
        self.read(source, |table| table.count(key)).unwrap_or_default()
    }
}

/// The user whose write is under review.
#[derive(Clone, Copy)]
pub(crate) struct Requester<'a> {
    pub user: &'a User<'a>,
    pub access_cache: &'a AccessCache,
}

/// It remembers what it has fetched for as long as it lives.
pub(crate) struct LiveLookup<'a> {
    objects: &'a Objects,
    at_hand: &'a dyn AtHand,
    /// Without one, nodegate is acting for itself and may do anything.
    requester: Option<Requester<'a>>,
    notes: Mutex<Notes>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ObjectKey {
    view: ViewId,
    namespace: String,
    name: String,
}

/// Each question is entered as unknown when first asked, and so is fetched once.
#[derive(Default)]
struct Notes {
    objects: HashMap<ObjectKey, Answer<Erased>>,
    access: HashMap<Access, Option<bool>>,
    lists: HashMap<(ViewId, Query), Option<Table>>,
    open: Vec<Question>,
}

enum Question {
    Object(ViewType, ObjectKey),
    Access(Access),
    List(ViewType, Query),
}

impl<'a> LiveLookup<'a> {
    /// For the server, which has caches.
    pub(crate) fn new(
        objects: &'a Objects,
        caches: &'a Caches,
        requester: Option<Requester<'a>>,
    ) -> Self {
        Self { requester, ..Self::with(objects, caches) }
    }

    /// For a command, which has read part of the cluster for itself.
    pub(crate) fn with(objects: &'a Objects, at_hand: &'a dyn AtHand) -> Self {
        Self { objects, at_hand, requester: None, notes: Mutex::default() }
    }

    /// Runs `rules` until they ask nothing new. What is unanswered at `deadline` stays unknown.
    pub(crate) async fn run<T>(&self, deadline: Instant, rules: impl Fn(Lookup<'_>) -> T) -> T {
        self.run_until(Some(deadline), rules).await
    }

    /// Like [`Self::run`], however long the answers take.
    pub(crate) async fn run_to_the_end<T>(&self, rules: impl Fn(Lookup<'_>) -> T) -> T {
        self.run_until(None, rules).await
    }

    async fn run_until<T>(&self, deadline: Option<Instant>, rules: impl Fn(Lookup<'_>) -> T) -> T {
        loop {
            let result = rules(Lookup(self));
            let open = std::mem::take(&mut self.notes().open);
            if open.is_empty() || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return result;
            }
            // Boxed, or every review would carry room for calls that few of them make.
            let answered = Box::pin(self.answer_all(open));
            match deadline {
                None => answered.await,
                Some(deadline) => {
                    if timeout_at(deadline, answered).await.is_err() {
                        warn!("look-up timed out");
                    }
                }
            }
        }
    }

    /// The answer to a question whose request fails stays unknown.
    async fn answer_all(&self, questions: Vec<Question>) {
        let answer = async |question| {
            if let Err(error) = self.answer(question).await {
                warn!(error = root_cause(&error), "look-up failed");
            }
        };
        stream::iter(questions).for_each_concurrent(CONCURRENT_REQUESTS, answer).await;
    }

    async fn answer(&self, question: Question) -> Result<(), kube::Error> {
        match question {
            Question::Object(source, key) => {
                let answer = self.objects.get_view(&source, &key.namespace, &key.name).await?;
                self.notes().objects.insert(key, answer);
            }
            Question::List(source, query) => {
                let mut table = Table::default();
                self.objects.query(&query, |object| table.insert((source.read)(&object))).await?;
                self.notes().lists.insert((source.id, query), Some(table));
            }
            Question::Access(access) => {
                let is_allowed = match listing(&access) {
                    Some(wider) if self.is_listing_allowed(&wider).await? => true,
                    _ => self.ask(&access).await?,
                };
                self.notes().access.insert(access, Some(is_allowed));
            }
        }
        Ok(())
    }

    /// A remembered refusal may be used here, because the single object is then asked about.
    async fn is_listing_allowed(&self, listing: &Access) -> Result<bool, kube::Error> {
        match self.remembered(listing) {
            Some(is_allowed) => Ok(is_allowed),
            None => self.ask(listing).await,
        }
    }

    fn remembered(&self, access: &Access) -> Option<bool> {
        let Some(Requester { user, access_cache }) = self.requester else { return Some(true) };
        access_cache.get(user, access, Instant::now())
    }

    async fn ask(&self, access: &Access) -> Result<bool, kube::Error> {
        let Some(Requester { user, access_cache }) = self.requester else { return Ok(true) };
        let asked_at = Instant::now();
        let review = review(user, access).map_err(kube::Error::SerdeError)?;
        let is_allowed = self.objects.create(&ACCESS_REVIEW, &review).await?.flag("status.allowed");
        access_cache.add(user, access, is_allowed, asked_at);
        Ok(is_allowed)
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whoever may list a namespace's objects can read each, so one answer serves for all names.
fn listing(access: &Access) -> Option<Access> {
    (access.verb == "get").then(|| Access::to("list", access.resource, &access.namespace, ""))
}

fn review(user: &User<'_>, access: &Access) -> serde_json::Result<Value> {
    let Access { verb, resource, namespace, name } = access;
    let attributes = json!({
        "verb": verb, "group": resource.group, "resource": resource.plural,
        "namespace": namespace, "name": name,
    });
    let mut spec = serde_json::to_value(user)?;
    if let Some(spec) = spec.as_object_mut() {
        spec.insert("resourceAttributes".to_owned(), attributes);
    }
    Ok(json!({"apiVersion": ACCESS_REVIEW.api_version(), "kind": ACCESS_REVIEW.kind, "spec": spec}))
}

impl LookupBackend for LiveLookup<'_> {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Answer<Erased> {
        if let Some(answer) = self.at_hand.named(source, namespace, name, freshness) {
            return answer;
        }
        let Notes { objects, open, .. } = &mut *self.notes();
        let noted = objects.entry(ObjectKey {
            view: source.id,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        });
        let ask = |key: &ObjectKey| {
            open.push(Question::Object(*source, key.clone()));
            Answer::Unknown
        };
        noted.or_insert_with_key(ask).clone()
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.at_hand.listed(source, key)
    }

    fn count(&self, source: &ViewType, key: &str) -> usize {
        self.at_hand.count(source, key)
    }

    fn queried(&self, source: &ViewType, query: &Query, key: Option<&str>) -> InView {
        let Notes { lists, open, .. } = &mut *self.notes();
        let table = lists.entry((source.id, query.clone())).or_insert_with(|| {
            open.push(Question::List(*source, query.clone()));
            None
        });
        let listed = |table: &Table| InView { found: table.list(key), is_complete: true };
        table.as_ref().map_or_else(InView::unknown, listed)
    }

    fn permits(&self, wanted: &Access) -> Option<bool> {
        // A remembered refusal is not used, so that a new permission works at once.
        let is_granted = |access: &Access| self.remembered(access) == Some(true);
        if listing(wanted).is_some_and(|wider| is_granted(&wider)) || is_granted(wanted) {
            return Some(true);
        }
        let Notes { access, open, .. } = &mut *self.notes();
        *access.entry(wanted.clone()).or_insert_with(|| {
            open.push(Question::Access(wanted.clone()));
            None
        })
    }
}
