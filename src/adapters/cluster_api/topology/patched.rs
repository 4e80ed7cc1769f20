//! A template after the class's patches, and what each of them did to it.

use serde_json::Value;

use super::inputs::overlap;
use super::{Read, pointer};
use crate::model::class::{ClassTemplate, Operation, Patch};
use crate::model::{AnyPart, Block};
use crate::policy::{FieldPath, Segment};

pub(crate) struct Patched<'a> {
    pub of_class: &'a ClassTemplate,
    /// It is `None` if the template is not in view.
    pub written: Option<AnyPart>,
    /// It is null if the template is not in view.
    pub document: Value,
    /// The operations that are applied to it, or that may be, in their order.
    pub steps: Vec<Step<'a>>,
}

pub(crate) struct Step<'a> {
    pub patch: &'a Block<Patch>,
    /// It is `None` for a patch that an extension makes.
    pub operation: Option<&'a Block<Operation>>,
    /// The steps of the pointer at which it writes, or to the list into which it inserts.
    pub(super) place: Vec<String>,
    /// The index at which it has inserted an item.
    pub(super) inserted: Option<usize>,
    /// What its value is made from.
    pub reads: Vec<Read>,
    /// What its patch's `enabledIf` reads.
    pub condition_reads: Vec<Read>,
    pub outcome: Outcome,
    /// What Cluster API fails on, or may. The outcome is what it would be without that.
    pub fault: Option<Fault>,
}

#[derive(PartialEq)]
pub(crate) enum Outcome {
    /// It writes this value, or with null removes one.
    Known(Value),
    /// It writes a value in which a name or a uid is made up.
    MadeUp,
    /// It may write anything at its place, for this reason.
    Unknown(&'static str),
}

#[derive(Clone, PartialEq)]
pub(crate) enum Fault {
    /// `valueFrom.variable` names something that is not set.
    NoValue,
    /// The Go template of the value or of the condition fails, for this reason.
    Template(String),
    NotYaml,
    /// The object or the list to be written in is absent, and no default can add it.
    NoParent,
    /// What is to be replaced or removed is absent, and no known default adds it.
    NoMember,
}

/// What put a value into a patched template.
pub(crate) enum Writer<'s, 'a> {
    Step(&'s Step<'a>),
    /// The template has it, at this field.
    Template(FieldPath),
}

impl<'a> Patched<'a> {
    /// Whether all of it is known, apart from made-up names.
    pub(crate) fn is_complete(&self) -> bool {
        let is_complete =
            |step: &Step<'_>| !matches!(step.outcome, Outcome::Unknown(_)) && step.fault.is_none();
        self.written.is_some() && self.steps.iter().all(is_complete)
    }

    /// Whether something unknown may be written at `field`, above it or below it.
    pub(crate) fn is_in_doubt_at(&self, field: &FieldPath) -> bool {
        self.steps_at(field).any(|step| !step.is_known())
    }

    /// The steps that write at `field`, above it or below it.
    pub(crate) fn steps_at(&self, field: &FieldPath) -> impl Iterator<Item = &Step<'a>> {
        let field = pointer::steps_of_field(field);
        self.steps.iter().filter(move |step| overlap(&step.place, &field))
    }

    /// Goes back through the steps, and undoes the shifts of those that inserted into a list.
    pub(crate) fn writer_of(&self, field: &FieldPath) -> Writer<'_, 'a> {
        let names = pointer::steps_of_field(field);
        let mut segments = field.segments().to_vec();
        for step in self.steps.iter().rev().filter(|step| names.starts_with(&step.place)) {
            match (step.inserted, segments.get_mut(step.place.len())) {
                (None, _) => return Writer::Step(step),
                (Some(at), Some(Segment::Index(index))) if *index == at => {
                    return Writer::Step(step);
                }
                (Some(at), Some(Segment::Index(index))) if *index > at => *index -= 1,
                (Some(_), _) => {}
            }
        }
        Writer::Template(segments.into_iter().collect())
    }
}

impl Step<'_> {
    pub(crate) fn is_known(&self) -> bool {
        matches!(self.outcome, Outcome::Known(_))
    }

    pub(crate) fn all_reads(&self) -> Vec<Read> {
        [&self.reads[..], &self.condition_reads].concat()
    }

    /// Where it is written in the class.
    pub(crate) fn field(&self) -> FieldPath {
        self.operation.map_or_else(|| (&self.patch.extension).into(), FieldPath::from)
    }

    /// Whether the class says the same in both.
    pub(crate) fn is_written_like(&self, other: &Step<'_>) -> bool {
        self.operation == other.operation
            && self.patch.enabled_if == other.patch.enabled_if
            && self.patch.extension == other.patch.extension
    }

    pub(crate) fn does_same_as(&self, other: &Step<'_>) -> bool {
        self.place == other.place && self.outcome == other.outcome
    }
}
