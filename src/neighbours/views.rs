//! How objects of the model are filed, in the server's caches and in a set of files.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::adapters::{self, Adapter};
use crate::apis::ApiVersion;
use crate::model::{AnyPart, Id};
use crate::policy::{Entry, Json, Reading, Resource, ViewId, ViewType};

/// In files, the objects of every provider can be read, in any version.
pub(crate) const FILES: ViewType = ViewType {
    id: ViewId::Model(""),
    resource: Resource::new("", "", "", ""),
    older_version: None,
    takes_only_if: Some(|object| adapters::converts(object.group(), object.text("kind"))),
    reading: Reading::InFiles,
    read,
};

/// The kinds that are read in a cluster.
pub(crate) static WATCHED: LazyLock<Vec<ViewType>> =
    LazyLock::new(|| watched().map(view).collect());

fn watched() -> impl Iterator<Item = &'static Adapter> {
    adapters::all().filter(|adapter| adapter.is_watched)
}

fn view(adapter: &Adapter) -> ViewType {
    ViewType {
        id: ViewId::Model(adapter.resource.kind),
        resource: adapter.resource,
        older_version: adapter.older_version.map(ApiVersion::name),
        takes_only_if: None,
        reading: Reading::Cached,
        read,
    }
}

pub(super) fn of_kind(kind: &str) -> impl Iterator<Item = &'static ViewType> {
    WATCHED.iter().filter(move |view| view.resource.kind == kind)
}

pub(super) fn of_role(role: &str) -> impl Iterator<Item = &'static ViewType> {
    let has_role =
        move |(adapter, view): (&Adapter, _)| (adapter.read.role_name() == role).then_some(view);
    watched().zip(WATCHED.iter()).filter_map(has_role)
}

fn read(object: &Value) -> Entry {
    let part = adapters::convert(object);
    let Id { namespace, kind, name } = &part.meta().id;
    // One view can hold several kinds, so the name alone would not do.
    let id = (namespace.clone(), format!("{kind}/{name}"));
    Entry { id, keys: Key::all_of(&part), seen: Arc::new(part) }
}

/// A question that the index can answer without a search.
#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    Named(&'a Id),
    /// The objects that refer to this one.
    Naming(&'a Id),
    /// The objects that refer to one of this kind, with a placeholder in its name or namespace.
    NamingUnfilled {
        kind: &'a str,
    },
    OfKind {
        namespace: &'a str,
        kind: &'a str,
    },
    OfRole {
        namespace: &'a str,
        role: &'a str,
    },
}

impl Key<'_> {
    /// Every key under which `part` is found.
    pub(super) fn all_of(part: &AnyPart) -> Vec<String> {
        let id = &part.meta().id;
        let own = [
            Key::Named(id),
            Key::OfKind { namespace: &id.namespace, kind: &id.kind },
            Key::OfRole { namespace: &id.namespace, role: part.role_name() },
        ];
        let targets = part.targets();
        let unfilled = targets.iter().filter(|target| target.has_placeholder());
        let unfilled = unfilled.map(|target| Key::NamingUnfilled { kind: &target.kind });
        let keys = own.into_iter().chain(targets.iter().map(Key::Naming)).chain(unfilled);
        keys.map(|key| key.to_string()).collect()
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(id) => write!(f, "named {} {} {}", id.namespace, id.kind, id.name),
            Self::Naming(id) => write!(f, "naming {} {} {}", id.namespace, id.kind, id.name),
            Self::NamingUnfilled { kind } => write!(f, "unfilled {kind}"),
            Self::OfKind { namespace, kind } => write!(f, "kind {namespace} {kind}"),
            Self::OfRole { namespace, role } => write!(f, "role {namespace} {role}"),
        }
    }
}
