//! What comes of applying a well-formed patch to the class's templates.

use serde_json::Value;

use super::{FAILS, OVERWRITES};
use crate::adapters::topology::{Fault, Rendered};
use crate::apis::schema;
use crate::checks::variable_value::type_of;
use crate::kinds::cluster_api::review::Review;
use crate::model::class::{Class, Operation, Patch, PatchSelector};
use crate::policy::{FieldPath, Findings, Json, Premise, Shape};
use crate::syntax::placeholder::may_equal;

/// The most templates on which one operation is tried.
const MOST_TEMPLATES: usize = 8;

/// Cluster API's types write out some objects even when they are empty. These are the endings of
/// their JSON pointers.
const ALWAYS_STORED: [&str; 9] = [
    "/spec/template/spec",
    "kubeadmConfigSpec",
    "Configuration",
    "nodeRegistration",
    "apiServer",
    "controllerManager",
    "scheduler",
    "etcd",
    "dns",
];

/// Goes through a class's operations in order, and remembers where each has written.
pub(super) struct Trial<'a> {
    review: &'a Review<'a, Class>,
    written: Vec<WrittenPlace<'a>>,
}

struct WrittenPlace<'a> {
    kind: &'a str,
    pointer: &'a str,
}

/// What the operations of one definition are applied to.
pub(super) struct Target<'a> {
    api_version: &'a str,
    kind: &'a str,
    /// The fields of that kind's spec, if nodegate knows them.
    shape: Option<&'static Shape>,
    /// The selected templates that are in view.
    templates: Vec<Value>,
    /// Whether the patch is applied to every cluster.
    is_unconditional: bool,
}

impl<'a> Trial<'a> {
    pub(super) fn new(review: &'a Review<'a, Class>) -> Self {
        Self { review, written: Vec::new() }
    }

    /// How many operations have been gone through.
    pub(super) fn count(&self) -> usize {
        self.written.len()
    }

    pub(super) fn target(&self, patch: &Patch, selector: &'a PatchSelector) -> Target<'a> {
        let kind = selector.kind.as_str();
        let selected = self.review.new.templates.iter().filter(|it| selector.selects(it));
        let in_view = selected
            .take(MOST_TEMPLATES)
            .filter_map(|template| self.review.neighbours.get(&template.reference.target()?));
        let (group, version) = selector.api_version.as_str().split_once('/').unwrap_or_default();
        Target {
            api_version: selector.api_version.as_str(),
            kind,
            shape: schema::of_spec(group, version, kind),
            templates: in_view.map(|template| template.meta().document.unpack()).collect(),
            is_unconditional: !patch.enabled_if.is_set(),
        }
    }

    pub(super) fn note(&mut self, operation: &'a Operation, target: &Target<'a>) {
        self.written.push(WrittenPlace { kind: target.kind, pointer: operation.pointer.as_str() });
    }

    pub(super) fn check(
        &self,
        operation: &Operation,
        target: &Target<'_>,
        findings: &mut Findings,
    ) {
        check_type(operation, target, self.review.new, findings);
        let Some((parent, _)) = operation.pointer.as_str().rsplit_once('/') else { return };
        let is_in_new_item = parent.contains("/-") || parent.contains("/0");
        if !is_in_new_item && !self.may_have_made(target.kind, parent) {
            for template in &target.templates {
                check_place(operation, template, target, findings);
            }
        }
    }

    /// Whether an extension or an earlier operation may have put something at `pointer`.
    fn may_have_made(&self, kind: &str, pointer: &str) -> bool {
        let covers = |earlier: &WrittenPlace<'_>| {
            let place = earlier.pointer.trim_end_matches("/-").trim_end_matches("/0");
            earlier.kind == kind && pointer.starts_with(place)
        };
        self.review.new.has_extension() || self.written.iter().any(covers)
    }
}

/// The steps of a JSON pointer below `/spec`.
fn steps(pointer: &str) -> Vec<&str> {
    pointer.split('/').skip(2).collect()
}

/// The type that the template takes at `steps`, as JSON Schema names it.
fn wanted_type(target: &Target<'_>, steps: &[&str]) -> Option<&'static str> {
    // Cluster API's contract gives this field its type, whatever the provider is.
    if steps == ["template", "spec", "controlPlaneEndpoint"]
        && target.kind.ends_with("ClusterTemplate")
    {
        return Some("object");
    }
    target.shape?.at(steps)?.type_name()
}

/// The type of the value that the operation writes, if that is known beforehand.
fn given_type<'a>(operation: &'a Operation, class: &'a Class) -> Option<&'a str> {
    if !operation.variable.is_set() {
        return operation.value.known().map(type_of);
    }
    let mut names = operation.variable.as_str().split('.');
    let whole = &class.variable(names.next()?)?.schema;
    let part = names.try_fold(whole, |schema, name| schema.at("properties").get(name))?;
    Some(part.text("type")).filter(|name| !name.is_empty())
}

fn check_type(operation: &Operation, target: &Target<'_>, class: &Class, findings: &mut Findings) {
    let steps = steps(operation.pointer.as_str());
    let Some((wanted, given)) = wanted_type(target, &steps).zip(given_type(operation, class))
    else {
        return;
    };
    let is_from_variable = operation.variable.is_set();
    // A variable that takes any number may well be given a whole one.
    let may_be_whole = is_from_variable && given == "number" && wanted == "integer";
    if operation.verb.as_str() == "remove" || may_equal(given, wanted) || may_be_whole {
        return;
    }
    let appends_list = given == "array" && steps.last() == Some(&"-");
    let field: FieldPath = if appends_list {
        (&operation.pointer).into()
    } else if is_from_variable {
        (&operation.variable).into()
    } else {
        (&operation.value).into()
    };
    // The topology decides a control plane's `machineTemplate`, whatever the patches say.
    let is_kept = steps.starts_with(&["template", "spec"]) && !steps.contains(&"machineTemplate");
    let message = format!("puts a value of type {given} where the template takes {wanted}");
    // Certain: cluster-api `core/reconcilers/topology/cluster/patches/engine.go` passes it on, for the API server to refuse, in `updateDesiredState`.
    findings
        .invalid(&FAILS, field, message)
        .certain_if(target.is_unconditional && is_kept && !may_be_overwritten(operation, class));
}

/// Whether a later operation may replace or remove what `operation` writes.
fn may_be_overwritten(operation: &Operation, class: &Class) -> bool {
    let covers = |later: &str| {
        let only_inserts = later.ends_with("/-") || later.ends_with("/0");
        let below = operation.pointer.as_str().strip_prefix(later);
        !only_inserts && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let from_here = class.operations().skip_while(|other| !std::ptr::eq(&other.fields, operation));
    class.has_extension() || from_here.skip(1).any(|later| covers(later.pointer.as_str()))
}

/// Judges the place in `template` at which the operation writes.
fn check_place(
    operation: &Operation,
    template: &Value,
    target: &Target<'_>,
    findings: &mut Findings,
) {
    let pointer = &operation.pointer;
    let Some((parent, last)) = pointer.as_str().rsplit_once('/') else { return };
    let is_add = operation.verb.as_str() == "add";
    let is_filled_list = |value: &Value| value.as_array().is_some_and(|items| !items.is_empty());
    let name = template.name();
    match template.pointer(parent).filter(|value| !value.is_null()) {
        None if ALWAYS_STORED.iter().any(|end| parent.ends_with(end)) => {}
        None => {
            // A default may add an object to the stored template, but adds no list or map.
            let parent_shape = target.shape.and_then(|shape| shape.at(&steps(parent)));
            // A conversion may add one, if the template is written in another version.
            let is_converted = template.text("apiVersion") != target.api_version;
            let is_never_added = parent_shape.is_some_and(Shape::is_collection) && !is_converted;
            // Certain: cluster-api `core/reconcilers/topology/cluster/patches/engine.go` fails on a missing parent in `applyPatchToRequest`.
            findings
                .invalid(&FAILS, pointer, format!("needs {parent}, which template {name} lacks"))
                .certain_if(target.is_unconditional && is_never_added && is_add)
                .certain_assuming(Premise::OthersAreSettled);
        }
        Some(list) if last == "-" && !is_filled_list(list) => {
            findings
                .invalid(&FAILS, pointer, "appends to an empty list, which is not stored")
                .hint("add the whole list")
                .doubtful();
        }
        Some(holder) if is_add && holder.get(last).is_some_and(is_filled_list) => {
            findings.invalid(&OVERWRITES, pointer, format!("replaces the list in template {name}"));
        }
        Some(_) => {}
    }
}

/// Reports the operations that found no place to write at when a Cluster was rendered. The class
/// alone does not show which patches are enabled, nor what the earlier ones have written.
pub(crate) fn check_applied(rendered: &Rendered<'_>, findings: &mut Findings) {
    let cluster = rendered.section.blueprint.cluster.name();
    for template in &rendered.templates {
        for step in &template.steps {
            let (Some(operation), Some(fault)) = (step.operation, &step.fault) else { continue };
            let pointer = operation.pointer.as_str();
            let needed = match fault {
                Fault::NoParent => pointer.rsplit_once('/').map_or(pointer, |(parent, _)| parent),
                Fault::NoMember => pointer,
                Fault::NoValue | Fault::NotYaml | Fault::Template(_) => continue,
            };
            let name = template.of_class.reference.name.as_str();
            let message =
                format!("needs {needed}, which template {name} lacks for Cluster {cluster}");
            // Certain: cluster-api `core/reconcilers/topology/cluster/patches/engine.go` fails on a missing parent in `applyPatchToRequest`.
            findings
                .invalid(&FAILS, &operation.pointer, message)
                .certain_if(*fault == Fault::NoParent);
        }
    }
}
