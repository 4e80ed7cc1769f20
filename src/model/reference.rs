//! How one object names another.

use std::ops::Deref;

use super::facts::{Distribution, Facts, Infrastructure};
use super::{Id, Location, Text};
use crate::policy::FieldPath;

/// The name of another object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reference {
    pub kind: String,
    pub name: Text,
    /// Where its controller looks for the object, or `None` if that depends on the release.
    pub namespace: Option<String>,
}

impl Reference {
    /// The object that is meant, if that is known.
    pub(crate) fn target(&self) -> Option<Id> {
        let namespace = self.namespace.clone()?;
        let is_given = !self.kind.is_empty() && !self.name.as_str().is_empty();
        is_given.then(|| Id { namespace, kind: self.kind.clone(), name: self.name.as_str().into() })
    }
}

/// The field in which a reference gives the API group of its target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum TypeField {
    /// It holds `GROUP/VERSION`.
    #[default]
    ApiVersion,
    /// It holds the group alone.
    ApiGroup,
}

/// A reference in which the author also writes the target's kind and group.
#[derive(Clone, Default)]
pub(crate) struct ObjectReference {
    pub reference: Reference,
    pub location: Location,
    pub is_written: bool,
    /// Whether it is written as `{}`.
    pub is_empty: bool,
    pub type_field: TypeField,
    /// The text of that field.
    pub written_type: Text,
    pub written_kind: Text,
    pub written_namespace: Text,
    /// The group that the kind really has, if it belongs to a provider that nodegate knows.
    pub known_group: Option<&'static str>,
    /// The facts about the target's provider, if nodegate knows that provider.
    pub facts: Option<&'static Facts>,
}

impl ObjectReference {
    pub(crate) fn group(&self) -> &str {
        self.written_type.as_str().split('/').next().unwrap_or_default()
    }

    /// The facts about the target's provider, if that is a known provider of machines.
    pub(crate) fn infrastructure(&self) -> Option<&'static Infrastructure> {
        if let Facts::Infrastructure(facts) = self.facts? { Some(facts) } else { None }
    }

    /// The facts about the target's provider, if that is a known one that sets up Kubernetes.
    pub(crate) fn distribution(&self) -> Option<&'static Distribution> {
        if let Facts::Distribution(facts) = self.facts? { Some(facts) } else { None }
    }

    pub(crate) fn is_physical(&self) -> bool {
        self.infrastructure().is_some_and(|facts| facts.is_physical)
    }

    pub(crate) fn runs_kubeadm(&self) -> bool {
        self.distribution().is_some_and(|facts| facts.runs_kubeadm)
    }

    /// The field that makes this name another object than `old` did. A new version alone does not.
    pub(crate) fn difference_from(&self, old: &Self) -> Option<FieldPath> {
        if self.name.as_str() != old.name.as_str() {
            Some((&self.name).into())
        } else if self.kind != old.kind {
            Some((&self.written_kind).into())
        } else {
            (self.group() != old.group()).then(|| self.into())
        }
    }
}

impl Deref for ObjectReference {
    type Target = Reference;

    fn deref(&self) -> &Reference {
        &self.reference
    }
}

impl From<&ObjectReference> for FieldPath {
    fn from(reference: &ObjectReference) -> Self {
        (&reference.location).into()
    }
}
