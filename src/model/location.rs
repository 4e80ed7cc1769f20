//! Where in its object a value of the model was written.

use std::sync::Arc;

use crate::policy::{FieldPath, Path};

/// Values share what their paths have in common, and a path is spelt out only for a finding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Location {
    parent: Option<Arc<Self>>,
    step: Step,
}

#[derive(Clone, Debug, Default)]
enum Step {
    /// The top of the object.
    #[default]
    Root,
    /// One or more field names, joined by dots.
    Fields(&'static str),
    /// A name that the user chose, such as a label's.
    Key(Arc<str>),
    /// Like `Key`, but written as a field where it can be.
    Member(Arc<str>),
    Index(usize),
}

impl Location {
    pub(crate) fn field(parent: Arc<Self>, fields: &'static str) -> Self {
        Self { parent: Some(parent), step: Step::Fields(fields) }
    }

    pub(crate) fn key(parent: Arc<Self>, key: &str) -> Self {
        Self { parent: Some(parent), step: Step::Key(key.into()) }
    }

    pub(crate) fn member(parent: Arc<Self>, name: &str) -> Self {
        Self { parent: Some(parent), step: Step::Member(name.into()) }
    }

    pub(crate) fn index(parent: Arc<Self>, index: usize) -> Self {
        Self { parent: Some(parent), step: Step::Index(index) }
    }
}

impl From<&Location> for FieldPath {
    fn from(location: &Location) -> Self {
        const HERE: Path<'static> = Path::root("");
        let step = match &location.step {
            Step::Root => HERE,
            Step::Fields(names) => HERE.field(names),
            Step::Key(key) => HERE.key(key),
            Step::Member(name) => HERE.member(name),
            Step::Index(index) => HERE.index(*index),
        };
        location.parent.as_deref().map(Self::from).unwrap_or_default().join(&step.into())
    }
}
