//! How rules learn about other objects without doing any I/O.
//!
//! A rule simply asks. Whoever runs it answers from caches or input files, or says
//! [`Answer::Unknown`], fetches what was asked for and runs the rule again.

use std::any::{Any, TypeId};
use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use super::{InView, Json, Query, Resource};

/// The little that rules need to know of each object of some resource.
pub(crate) trait View: Any + Send + Sync + Sized {
    const RESOURCE: Resource;
    const READING: Reading = Reading::Cached;
    /// The version that is read where that of `RESOURCE` is not served. `read` must take both.
    const OLDER_VERSION: Option<&'static str> = None;

    fn read(object: &Value) -> Self;

    /// The keys under which [`Lookup::with_key`] finds the object.
    fn keys(_seen: &Seen<Self>) -> Vec<String> {
        Vec::new()
    }
}

/// How the server gets the objects of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// Every object is watched.
    Cached,
    /// The one object of this name is watched.
    Only(&'static str),
    /// One object is read when asked for; there are no lists.
    Live,
    /// Like `Live`, but only the metadata is read.
    LiveMetadata,
    /// It is never read from a cluster, so only a set of files answers.
    InFiles,
}

/// A view of one object.
#[derive(Debug)]
pub(crate) struct Seen<V> {
    pub namespace: String,
    pub name: String,
    pub view: V,
}

impl<V: View> Seen<V> {
    pub(crate) fn of(object: &Value) -> Self {
        let (namespace, name) = (object.namespace().to_owned(), object.name().to_owned());
        Self { namespace, name, view: V::read(object) }
    }

    /// Its namespace and name, by which lists are ordered.
    pub(crate) fn id(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}

impl<V> Deref for Seen<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.view
    }
}

/// A `Seen<V>` for a `V` that its holder need not know.
pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

/// A view, with all that it can be found by.
pub(crate) struct Entry {
    /// The object's namespace and name.
    pub id: (String, String),
    pub keys: Vec<String>,
    pub seen: Erased,
}

/// Tells views apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ViewId {
    /// A type that implements [`View`].
    Type(TypeId),
    /// The model's view of the objects of this kind.
    Model(&'static str),
}

/// A [`View`] as a value.
#[derive(Clone, Copy)]
pub(crate) struct ViewType {
    pub id: ViewId,
    pub resource: Resource,
    /// The version that is read where that of `resource` is not served.
    pub older_version: Option<&'static str>,
    /// For a view of several kinds, this picks its objects in place of `resource`.
    pub takes_only_if: Option<fn(&Value) -> bool>,
    pub reading: Reading,
    pub read: fn(&Value) -> Entry,
}

impl ViewType {
    /// Whether `object` is of the kind, and in a version, that this view reads.
    pub(crate) fn takes(&self, object: &Value) -> bool {
        if let Some(takes) = self.takes_only_if {
            return takes(object);
        }
        let Resource { group, version, kind, .. } = self.resource;
        let written = || object.text("apiVersion").rsplit('/').next();
        kind == object.text("kind")
            && group == object.group()
            && [Some(version), self.older_version].contains(&written())
    }

    pub(crate) const fn of<V: View>() -> Self {
        Self {
            id: ViewId::Type(TypeId::of::<V>()),
            resource: V::RESOURCE,
            older_version: V::OLDER_VERSION,
            takes_only_if: None,
            reading: V::READING,
            read: |object| {
                let seen = Seen::<V>::of(object);
                let id = (seen.namespace.clone(), seen.name.clone());
                Entry { id, keys: V::keys(&seen), seen: Arc::new(seen) }
            },
        }
    }
}

/// What a look-up of one object gives. If it is unknown, a rule leaves out its warning, but a guard
/// against destruction assumes the worst.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer<T> {
    Found(T),
    Absent,
    Unknown,
}

impl<T> Answer<T> {
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Found(value) => Answer::Found(convert(value)),
            Self::Absent => Answer::Absent,
            Self::Unknown => Answer::Unknown,
        }
    }

    pub(crate) fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Unknown => None,
        }
    }
}

/// Whether an answer may come from a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freshness {
    MayLag,
    Current,
}

/// Something that the caller may or may not do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub verb: &'static str,
    pub resource: Resource,
    pub namespace: String,
    /// Empty for every object in the namespace.
    pub name: String,
}

/// Whatever answers the rules' questions. `None` means unknown.
pub(crate) trait LookupBackend {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Answer<Erased>;

    /// The objects with `key`, or all of them, ordered by namespace and name.
    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>>;

    /// How many objects are known to have `key`.
    fn count(&self, source: &ViewType, key: &str) -> usize {
        self.holders(source, key).count()
    }

    /// The objects with `key`, for a rule that may stop at the first.
    fn holders(&self, source: &ViewType, key: &str) -> Box<dyn Iterator<Item = Erased> + '_> {
        Box::new(self.listed(source, Some(key)).into_iter().flatten())
    }

    /// Whether the change under review deletes this object too. Only a set of files can show that.
    /// The object is given by its group, kind, namespace and name.
    fn is_dropped(&self, _identity: [&str; 4]) -> bool {
        false
    }

    /// What is stored at this moment, and has `key` if that is given. A cluster is sent `query`.
    /// Files answer from their older set, since that stands for what is stored.
    fn queried(&self, _source: &ViewType, _query: &Query, _key: Option<&str>) -> InView {
        InView::unknown()
    }

    fn permits(&self, access: &Access) -> Option<bool>;
}

/// What rules ask: a [`LookupBackend`] whose answers have their views' types.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a>(pub &'a dyn LookupBackend);

impl Lookup<'_> {
    /// One object, perhaps a moment out of date.
    pub(crate) fn get<V: View>(self, namespace: &str, name: &str) -> Answer<Arc<Seen<V>>> {
        self.named(namespace, name, Freshness::MayLag)
    }

    /// One object as it is now. It costs a request, so ask only when about to deny.
    pub(crate) fn current<V: View>(self, namespace: &str, name: &str) -> Answer<Arc<Seen<V>>> {
        self.named(namespace, name, Freshness::Current)
    }

    /// The objects, in any namespace, that have `key` among their [`View::keys`].
    pub(crate) fn with_key<V: View>(self, key: &str) -> Option<Vec<Arc<Seen<V>>>> {
        self.listed(Some(key))
    }

    /// How many objects [`Self::with_key`] would give, for less than it costs.
    pub(crate) fn count<V: View>(self, key: &str) -> usize {
        self.0.count(&ViewType::of::<V>(), key)
    }

    /// Every object, in any namespace.
    pub(crate) fn all<V: View>(self) -> Option<Vec<Arc<Seen<V>>>> {
        self.listed(None)
    }

    /// The objects of one namespace or of all. The view must have the namespace among its keys.
    pub(crate) fn in_namespace<V: View>(
        self,
        namespace: Option<&str>,
        freshness: Freshness,
    ) -> InView<Arc<Seen<V>>> {
        if freshness == Freshness::MayLag {
            return InView {
                found: self.listed(namespace).unwrap_or_default(),
                is_complete: false,
            };
        }
        let query = Query::all(V::RESOURCE, namespace);
        self.0.queried(&ViewType::of::<V>(), &query, namespace).filter_map(|it| it.downcast().ok())
    }

    fn listed<V: View>(self, key: Option<&str>) -> Option<Vec<Arc<Seen<V>>>> {
        let listed = self.0.listed(&ViewType::of::<V>(), key)?;
        listed.into_iter().map(|seen| seen.downcast().ok()).collect()
    }

    /// Those of [`Self::with_key`] that satisfy `wanted` and have not just gone or changed.
    /// Each is confirmed only as the iterator reaches it.
    pub(crate) fn confirmed_with_key<V: View>(
        self,
        key: &str,
        wanted: impl Fn(&Seen<V>) -> bool,
    ) -> impl Iterator<Item = Arc<Seen<V>>> {
        let holders = self.0.holders(&ViewType::of::<V>(), key);
        holders.filter_map(|seen| seen.downcast::<Seen<V>>().ok()).filter(move |cached| {
            let Seen { namespace, name, .. } = &**cached;
            let identity = [V::RESOURCE.group, V::RESOURCE.kind, namespace, name];
            if !wanted(cached) || self.0.is_dropped(identity) {
                return false;
            }
            match self.current::<V>(namespace, name) {
                Answer::Found(now) => wanted(&now) && V::keys(&now).iter().any(|k| k == key),
                Answer::Absent => false,
                Answer::Unknown => true,
            }
        })
    }

    /// Whether the caller has this access; `None` if that could not be found out.
    pub(crate) fn permits(self, access: &Access) -> Option<bool> {
        self.0.permits(access)
    }

    fn named<V: View>(
        self,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Answer<Arc<Seen<V>>> {
        match self.0.named(&ViewType::of::<V>(), namespace, name, freshness) {
            Answer::Found(seen) => seen.downcast().map_or(Answer::Unknown, Answer::Found),
            Answer::Absent => Answer::Absent,
            Answer::Unknown => Answer::Unknown,
        }
    }
}
