//! Finds the objects that an object of the model names, and those that name it.
//!
//! What is not in view is unknown. So `None` never means that an object does not exist, and a list
//! says whether it is complete. Only [`Neighbours::is_missing`] claims that something is absent.

mod relations;
pub(crate) mod views;

use std::sync::Arc;

use self::views::Key;
use crate::model::cluster::Cluster;
use crate::model::{AnyPart, Id, Part, Reference, Role};
use crate::policy::{InView, Lookup, ViewType};
use crate::syntax::placeholder::has_placeholder;

#[derive(Clone, Copy)]
pub(crate) struct Neighbours<'a> {
    pub lookup: Lookup<'a>,
    /// The object under review, which takes the place of the stored one.
    arriving: Option<&'a Arriving>,
}

/// An object that is being written, with the keys under which it would be found.
pub(crate) struct Arriving {
    pub part: AnyPart,
    keys: Vec<String>,
}

impl Arriving {
    pub(crate) fn new(part: AnyPart) -> Self {
        Self { keys: Key::all_of(&part), part }
    }
}

impl InView<AnyPart> {
    pub(crate) fn with_role<T: Role>(self) -> InView<Arc<Part<T>>> {
        self.filter_map(|part| T::of(&part).cloned())
    }
}

impl<'a> Neighbours<'a> {
    pub(crate) fn new(lookup: Lookup<'a>) -> Self {
        Self { lookup, arriving: None }
    }

    /// The objects as they will be once `arriving` is stored.
    pub(crate) fn with(self, arriving: &'a Arriving) -> Self {
        Self { arriving: Some(arriving), ..self }
    }

    /// The object that `reference` names, if it is in view and has the role `T`.
    pub(crate) fn follow<T: Role>(self, reference: &Reference) -> Option<Arc<Part<T>>> {
        T::of(&self.get(&reference.target()?)?).cloned()
    }

    pub(crate) fn get(self, id: &Id) -> Option<AnyPart> {
        self.list(Key::Named(id), views::of_kind(&id.kind)).found.pop()
    }

    /// The objects of role `T` that name `target`, in any namespace.
    pub(crate) fn naming<T: Role>(self, target: &Id) -> InView<Arc<Part<T>>> {
        self.list(Key::Naming(target), views::of_role(T::NAME)).with_role()
    }

    /// Whether an object of role `T` names something that is not in view, and that could turn out
    /// to be `target` once its placeholders are filled in.
    pub(crate) fn may_be_named_by<T: Role>(self, target: &Id) -> bool {
        let unfilled =
            self.list(Key::NamingUnfilled { kind: &target.kind }, views::of_role(T::NAME));
        let mut named =
            unfilled.found.iter().filter(|it| T::of(it).is_some()).flat_map(AnyPart::targets);
        named.any(|id| id.may_equal(target) && self.get(&id).is_none())
    }

    /// The objects of any role that name `target`, in any namespace.
    pub(crate) fn all_naming(self, target: &Id) -> InView<AnyPart> {
        self.list(Key::Naming(target), views::WATCHED.iter())
    }

    pub(crate) fn in_namespace<T: Role>(self, namespace: &str) -> InView<Arc<Part<T>>> {
        self.list(Key::OfRole { namespace, role: T::NAME }, views::of_role(T::NAME)).with_role()
    }

    pub(crate) fn of_kind(self, namespace: &str, kind: &str) -> InView<AnyPart> {
        self.list(Key::OfKind { namespace, kind }, views::of_kind(kind))
    }

    /// Whether no object has this `id`, although it would be in view if one had.
    pub(crate) fn is_missing(self, id: &Id) -> bool {
        if has_placeholder(&id.kind) || self.get(id).is_some() {
            return false;
        }
        let others = self.of_kind(&id.namespace, &id.kind);
        // A name with a placeholder may turn out to be the one that is looked for.
        if others.found.iter().any(|other| has_placeholder(&other.meta().id.name)) {
            return false;
        }
        // Only a set of files answers for this view, whatever the key.
        let are_files = self.lookup.0.listed(&views::FILES, Some("")).is_some();
        if are_files {
            !others.found.is_empty() || self.would_be_in_files(id)
        } else {
            others.is_complete
        }
    }

    /// Whether the files should hold this object, although they have none of its kind. They should
    /// if they hold a Cluster of its namespace with both its control plane and its infrastructure.
    fn would_be_in_files(self, id: &Id) -> bool {
        // Classes and pools are often shared, and kept apart from the clusters that use them.
        let is_shared = id.kind == "ClusterClass" || id.kind.ends_with("IPPool");
        let is_in_view =
            |reference: &Reference| reference.target().is_some_and(|it| self.get(&it).is_some());
        let is_whole = |cluster: Arc<Part<Cluster>>| {
            is_in_view(&cluster.control_plane) && is_in_view(&cluster.infrastructure)
        };
        !is_shared && self.in_namespace(&id.namespace).into_iter().any(is_whole)
    }

    /// Lists the objects that are filed under `key`. In files, one view holds every kind. In a
    /// cluster, each kind has a view of its own, and `watched` says which of them to ask.
    fn list<'v>(
        self,
        key: Key<'_>,
        watched: impl Iterator<Item = &'v ViewType>,
    ) -> InView<AnyPart> {
        let key = key.to_string();
        let ask = |view| self.lookup.0.listed(view, Some(&key));
        let answers = match ask(&views::FILES) {
            Some(in_files) => vec![Some(in_files)],
            None => watched.map(ask).collect(),
        };
        let is_complete = !answers.is_empty() && answers.iter().all(Option::is_some);
        let seen = answers.iter().flatten().flatten();
        let mut found = Vec::from_iter(seen.filter_map(|it| it.downcast_ref::<AnyPart>()).cloned());
        if let Some(arriving) = self.arriving {
            found.retain(|stored| stored.meta().id != arriving.part.meta().id);
            found.extend(arriving.keys.contains(&key).then(|| arriving.part.clone()));
        }
        InView { found, is_complete }
    }
}
