//! Fields that the CRD of another project's kind does not have where they are written.

use super::{UNKNOWN_FIELD, unknown_field};
use crate::apis::schema;
use crate::policy::{
    Confidence, FieldPath, Finding, Findings, Path, Resource, SPEC, Segment, Shape, rules,
};
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// This field belongs to the kind's other API version, or one level up or down. The API server
    /// drops it, or kubectl refuses the file. Only `check` reports this.
    MISPLACED = warn "field-misplaced";
}

/// The step of a JSON pointer that enters a list.
const ANY_ITEM: &str = "-";

/// The two descriptions of one kind's spec.
pub(super) struct Shapes<'a> {
    pub resource: Resource,
    /// What the project's CRD has.
    pub crd: &'a Shape,
    /// What nodegate reads, which may include the fields of a fork or of an early release.
    pub read: &'a Shape,
}

/// Reports the field at `path`, which the CRD lacks. `known` are the fields that it has there.
pub(super) fn check(
    path: Path<'_>,
    name: &str,
    known: &[&str],
    shapes: &Shapes<'_>,
    findings: &mut Findings,
) {
    let field = FieldPath::from(path);
    let is_read = shapes.read.at(&steps_below_spec(&field)).is_some();
    if is_in_other_version(&field, shapes.resource) {
        findings.forbidden(&MISPLACED, path, "is a field of the kind's other API version");
    } else if is_read || has_placeholder(name) {
        // The kind's own rules judge the first, and the second may yet become a known name.
    } else if let Some(holder) = holder_below(&field, name, shapes.crd) {
        findings.forbidden(&MISPLACED, path, format!("belongs under {holder}"));
    } else if belongs_further_up(&field, name, shapes.crd) {
        findings.forbidden(&MISPLACED, path, "belongs one level further up");
    } else {
        let finding = unknown_field(path, name, known, Confidence::Doubtful, findings);
        if finding.hint.is_none() {
            hint_at_home(finding, name, shapes.crd);
        }
    }
}

/// The steps of a JSON pointer from the spec to `field`.
fn steps_below_spec(field: &FieldPath) -> Vec<&str> {
    field.segments().iter().skip(1).map(|segment| segment.name().unwrap_or(ANY_ITEM)).collect()
}

/// The object that holds the field may itself stand elsewhere in the other version.
fn is_in_other_version(field: &FieldPath, resource: Resource) -> bool {
    let mut names = field.segments().iter().rev().filter_map(Segment::name);
    let (Some(name), Some(holder)) = (names.next(), names.next()) else { return false };
    let is_at_top = names.next().is_none();
    schema::of_other_versions(resource.group, resource.version, resource.kind)
        .any(|spec| if is_at_top { spec.has_field(name) } else { has_below(spec, holder, name) })
}

/// Whether some object called `holder`, at any depth of `shape`, has a field called `name`.
fn has_below(shape: &Shape, holder: &str, name: &str) -> bool {
    shape.fields().any(|(field, below)| {
        let object = below.at(&[ANY_ITEM]).unwrap_or(below);
        field == holder && object.has_field(name) || has_below(object, holder, name)
    })
}

/// The object beside `field` that has a field of this name.
fn holder_below<'s>(field: &FieldPath, name: &str, spec: &'s Shape) -> Option<&'s str> {
    let parent = spec.at(&steps_below_spec(&field.parent()))?;
    parent.fields().find(|(_, beside)| beside.has_field(name)).map(|(holder, _)| holder)
}

/// Whether the object above the one that holds `field` has a field of this name.
fn belongs_further_up(field: &FieldPath, name: &str, spec: &Shape) -> bool {
    let mut parent = field.parent();
    let is_list_item = parent.segments().last().is_some_and(|last| last.name().is_none());
    if is_list_item {
        parent = parent.parent();
    }
    let steps = steps_below_spec(&parent);
    let object_above = steps.split_last().and_then(|(_, above)| spec.at(above));
    object_above.is_some_and(|object| object.has_field(name))
}

/// Names the place where a field of this name belongs, if the spec has exactly one.
pub(super) fn hint_at_home(finding: &mut Finding, name: &str, spec: &Shape) {
    if let Some(home) = spec.home_of(name, SPEC) {
        finding.hint(format!("it belongs under {home}"));
    }
}

/// Reports an unknown field only if its name is within a slip or two of a known one.
pub(super) fn near_miss(path: Path<'_>, name: &str, known: &[&str], findings: &mut Findings) {
    let is_near = |known: &&&str| {
        let slips = (known.len() / 4).min(2);
        known.len().abs_diff(name.len()) <= slips
            && strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()) <= slips
    };
    if let Some(meant) = known.iter().find(is_near) {
        findings
            .forbidden(&UNKNOWN_FIELD, path, "is not a known field")
            .hint(format!("did you mean {meant}?"))
            .doubtful();
    }
}
