//! Answers the rules' questions from a live cluster.
//!
//! Rules are synchronous. What the caches cannot answer is noted and reported as unknown; the
//! notes are then fetched together, and the rules run again. Most reviews need one pass.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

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
    Access, Answer, Erased, Freshness, Json, Lookup, LookupBackend, Resource, ViewId, ViewType,
};

const ACCESS_REVIEW: Resource = Resource {
    namespaced: false,
    ..Resource::new("authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews")
};

/// So that one object with many references cannot flood the API server.
const CONCURRENT_REQUESTS: usize = 8;

type ObjectKey = (ViewId, String, String);

pub(crate) struct LiveLookup<'a> {
    objects: &'a Objects,
    caches: &'a Caches,
    /// Without one, nodegate is acting for itself and may do anything.
    caller: Option<(&'a User<'a>, &'a AccessCache)>,
    notes: Mutex<Notes>,
}

/// Each question is entered as unknown when first asked, and so is fetched once.
#[derive(Default)]
struct Notes {
    objects: HashMap<ObjectKey, Answer<Erased>>,
    access: HashMap<Access, Option<bool>>,
    open: Vec<Question>,
}

enum Question {
    Object(ViewType, ObjectKey),
    Access(Access),
}

impl<'a> LiveLookup<'a> {
    pub(crate) fn new(
        objects: &'a Objects,
        caches: &'a Caches,
        caller: Option<(&'a User<'a>, &'a AccessCache)>,
    ) -> Self {
        Self { objects, caches, caller, notes: Mutex::default() }
    }

    /// Runs `rules` until they ask nothing new. What is unanswered at `deadline` stays unknown.
    pub(crate) async fn run<T>(self, deadline: Instant, rules: impl Fn(Lookup<'_>) -> T) -> T {
        loop {
            let result = rules(Lookup(&self));
            let open = std::mem::take(&mut self.notes().open);
            if open.is_empty() || Instant::now() >= deadline {
                return result;
            }
            let fetched = stream::iter(open).for_each_concurrent(CONCURRENT_REQUESTS, async |q| {
                if let Err(error) = self.answer(q).await {
                    warn!(error = root_cause(&error), "look-up failed");
                }
            });
            // Boxed, or every review would carry room for calls that few of them make.
            if Box::pin(timeout_at(deadline, fetched)).await.is_err() {
                warn!("look-up timed out");
            }
        }
    }

    async fn answer(&self, question: Question) -> Result<(), kube::Error> {
        match question {
            Question::Object(source, key) => {
                let (_, namespace, name) = &key;
                let answer = self.objects.get_view(&source, namespace, name).await?;
                self.notes().objects.insert(key, answer);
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

    /// A remembered no is good enough here, as it only leads to the narrower question.
    async fn is_listing_allowed(&self, listing: &Access) -> Result<bool, kube::Error> {
        match self.remembered(listing) {
            Some(is_allowed) => Ok(is_allowed),
            None => self.ask(listing).await,
        }
    }

    fn remembered(&self, access: &Access) -> Option<bool> {
        self.caller.map_or(Some(true), |(user, cache)| cache.get(user, access, Instant::now()))
    }

    async fn ask(&self, access: &Access) -> Result<bool, kube::Error> {
        let Some((user, cache)) = self.caller else { return Ok(true) };
        let asked_at = Instant::now();
        let review = review(user, access).map_err(kube::Error::SerdeError)?;
        let is_allowed = self.objects.create(&ACCESS_REVIEW, &review).await?.flag("status.allowed");
        cache.add(user, access, is_allowed, asked_at);
        Ok(is_allowed)
    }

    fn notes(&self) -> std::sync::MutexGuard<'_, Notes> {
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
        how: Freshness,
    ) -> Answer<Erased> {
        if how == Freshness::MayLag
            && let Some(cached) = self.caches.read(source, |table| table.get(namespace, name))
        {
            return cached.map_or(Answer::Absent, Answer::Found);
        }
        let Notes { objects, open, .. } = &mut *self.notes();
        let noted = objects.entry((source.id, namespace.to_owned(), name.to_owned()));
        let ask = |key: &ObjectKey| {
            open.push(Question::Object(*source, key.clone()));
            Answer::Unknown
        };
        noted.or_insert_with_key(ask).clone()
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.caches.read(source, |table| table.list(key))
    }

    fn count(&self, source: &ViewType, key: &str) -> usize {
        self.caches.read(source, |table| table.count(key)).unwrap_or_default()
    }

    fn permits(&self, wanted: &Access) -> Option<bool> {
        // A remembered no is not used, so that a new permission works at once.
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
