//! How rules learn about other objects without doing any I/O.
//!
//! A rule simply asks. Whoever runs it answers from caches or input files, or says
//! [`Answer::Unknown`], fetches what was asked for and runs the rule again.

use std::any::{Any, TypeId};
use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use super::{Json, Resource};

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

/// How the server comes by a view.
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

    /// What lists are ordered by.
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

/// A view together with what it is filed under.
pub(crate) struct Entry {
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
    pub reading: Reading,
    pub read: fn(&Value) -> Entry,
}

impl ViewType {
    /// As the kind of a view that only files have: every kind whose group ends in the view's.
    pub(crate) const ANY_KIND: &str = "*";

    pub(crate) fn takes(&self, object: &Value) -> bool {
        let Resource { group, version, kind, .. } = self.resource;
        if kind == Self::ANY_KIND {
            return object.group().ends_with(group);
        }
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
            reading: V::READING,
            read: |object| {
                let seen = Seen::<V>::of(object);
                let id = (seen.namespace.clone(), seen.name.clone());
                Entry { id, keys: V::keys(&seen), seen: Arc::new(seen) }
            },
        }
    }
}

/// Unknown skips a warning, but a guard against destruction assumes the worst.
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

    pub(crate) fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Unknown => None,
        }
    }
}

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
    fn is_dropped(&self, _source: &ViewType, _namespace: &str, _name: &str) -> bool {
        false
    }

    fn permits(&self, access: &Access) -> Option<bool>;
}

/// The typed face of [`LookupBackend`].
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
            wanted(cached)
                && !self.0.is_dropped(&ViewType::of::<V>(), &cached.namespace, &cached.name)
                && match self.current::<V>(&cached.namespace, &cached.name) {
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
