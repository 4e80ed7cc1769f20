//! What each rule of the model is given.

use crate::model::{AnyPart, Part, Role};
use crate::neighbours::Neighbours;

/// The object under review, whose role is `T`.
pub(super) struct Review<'a, T> {
    pub new: &'a Part<T>,
    /// The object that it replaces, if this is an update.
    pub old: Option<&'a Part<T>>,
    pub neighbours: Neighbours<'a>,
}

impl<'a, T: Role> Review<'a, T> {
    pub(super) fn new(
        new: &'a Part<T>,
        old: Option<&'a AnyPart>,
        neighbours: Neighbours<'a>,
    ) -> Self {
        Self { new, old: old.and_then(T::of).map(|old| &**old), neighbours }
    }

    /// What the value that `pick` takes from the object was before, if this update changes it.
    pub(super) fn changed_from<V: PartialEq>(&self, pick: impl Fn(&T) -> &V) -> Option<&'a V> {
        let old = pick(&self.old?.fields);
        (old != pick(self.new)).then_some(old)
    }
}
