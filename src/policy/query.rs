//! Questions that no cache may answer.
//!
//! A watch can fall silent without failing. So before a guard lets machines go, it lists what the
//! cluster holds at that moment.

use super::{Erased, Resource};

/// Some objects of one kind, in whichever version the cluster serves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub group: String,
    /// The kind, or its plural.
    pub kind: String,
    /// It is `None` for every namespace.
    pub namespace: Option<String>,
    pub narrowing: Narrowing,
}

/// It only spares the API server work, so an answer may hold further objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Narrowing {
    None,
    Name(String),
    /// The objects whose label has this value, and those that lack the label.
    Label {
        key: &'static str,
        value: String,
    },
}

impl Query {
    pub(crate) fn all(resource: Resource, namespace: Option<&str>) -> Self {
        Self {
            group: resource.group.to_owned(),
            kind: resource.kind.to_owned(),
            namespace: namespace.map(str::to_owned),
            narrowing: Narrowing::None,
        }
    }
}

/// The objects that answer a question.
pub(crate) struct InView<T = Erased> {
    pub found: Vec<T>,
    /// It is false if there may be further ones, which cannot be read now.
    pub is_complete: bool,
}

impl<T> InView<T> {
    pub(crate) fn unknown() -> Self {
        Self { found: Vec::new(), is_complete: false }
    }

    pub(crate) fn none() -> Self {
        Self { found: Vec::new(), is_complete: true }
    }

    pub(crate) fn and(mut self, others: Self) -> Self {
        self.found.extend(others.found);
        Self { is_complete: self.is_complete && others.is_complete, ..self }
    }

    pub(crate) fn filter_map<U>(self, pick: impl FnMut(T) -> Option<U>) -> InView<U> {
        let found = self.found.into_iter().filter_map(pick).collect();
        InView { found, is_complete: self.is_complete }
    }
}

impl<T> IntoIterator for InView<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.found.into_iter()
    }
}

/// Resources of one API group, as a webhook's rule or a role names them.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    pub group: &'static str,
    /// `*` stands for all.
    pub plurals: &'static [&'static str],
}

impl Resources {
    pub(crate) const fn all_of(group: &'static str) -> Self {
        Self { group, plurals: &["*"] }
    }
}
