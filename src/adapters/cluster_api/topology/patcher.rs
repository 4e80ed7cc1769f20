//! Applies a class's patches to one of its templates. It mirrors `engine.go` and
//! `inline/json_patch_generator.go` in cluster-api's `core/reconcilers/topology/cluster/patches`.

mod value;

use serde_json::{Value, json};

use self::value::{Computed, compute, condition};
use super::inputs::overlap;
use super::{Fault, Inputs, Outcome, Patched, Read, Step, defaults, pointer, reads};
use crate::apis::schema;
use crate::model::class::{Class, ClassTemplate, Operation, Patch};
use crate::model::{AnyPart, Block};
use crate::policy::{Json, Shape};
use crate::syntax::placeholder::has_placeholder;

/// Past either limit, the rest of the patches is unknown. etcd stores no object of that size.
const MOST_STEPS: usize = 2000;
const MOST_BYTES: usize = 4 << 20;

/// Only these parts of a patched template are used.
const KEPT: [&str; 3] =
    ["spec.template.spec", "spec.template.metadata.labels", "spec.template.metadata.annotations"];

pub(super) fn patch<'a>(
    class: &'a Class,
    of_class: &'a ClassTemplate,
    written: Option<AnyPart>,
    inputs: &Inputs<'_>,
) -> Patched<'a> {
    let mut document = written.as_ref().map(|it| it.meta().document.unpack()).unwrap_or_default();
    let obstacle = if written.is_none() {
        Some("the template is not in view")
    } else if document.text("apiVersion") != of_class.reference.written_type.as_str() {
        Some("the class reads the template in another API version than it is written in")
    } else {
        None
    };
    let mut patcher = Patcher {
        of_class,
        inputs,
        obstacle,
        document: document.clone(),
        steps: Vec::new(),
        bytes: 0,
    };
    for patch in &class.patches {
        patcher.apply_patch(patch);
    }
    if written.is_some() && !patcher.steps.is_empty() {
        for fields in KEPT {
            pointer::put(&mut document, fields, patcher.document.at(fields).clone());
        }
    }
    Patched { of_class, written, document, steps: patcher.steps }
}

struct Patcher<'a, 'i> {
    of_class: &'a ClassTemplate,
    inputs: &'i Inputs<'i>,
    /// Why no operation can be applied.
    obstacle: Option<&'static str>,
    document: Value,
    steps: Vec<Step<'a>>,
    /// The size of all the values that have been written.
    bytes: usize,
}

impl<'a> Patcher<'a, '_> {
    fn apply_patch(&mut self, patch: &'a Block<Patch>) {
        if patch.extension.is_written() {
            return self.steps.push(writing_anything(patch, "an extension makes it"));
        }
        let selecting = patch.definitions.iter().filter(|it| it.selector.may_select(self.of_class));
        let selecting = Vec::from_iter(selecting);
        if selecting.is_empty() {
            return;
        }
        let condition_reads = reads::of_template(patch.enabled_if.as_str());
        let condition = condition(&patch.enabled_if, &condition_reads, self.inputs);
        if condition == Computed::Known(json!(false)) {
            return;
        }
        for definition in selecting {
            let is_selected = definition.selector.selects(self.of_class);
            let unselected = Computed::Unknown("its selector holds a placeholder");
            for operation in &definition.operations {
                if self.steps.len() >= MOST_STEPS || self.bytes >= MOST_BYTES {
                    return self.steps.push(writing_anything(patch, "the patches are too large"));
                }
                let step = Step {
                    operation: Some(operation),
                    condition_reads: condition_reads.clone(),
                    ..writing_anything(patch, "")
                };
                self.apply(step, operation, if is_selected { &condition } else { &unselected });
            }
        }
    }

    fn apply(&mut self, mut step: Step<'a>, operation: &Operation, condition: &Computed) {
        let path = pointer::steps(operation.pointer.as_str());
        step.place =
            path.iter().take_while(|it| *it != "-" && !has_placeholder(it)).cloned().collect();
        step.reads = value::reads_of(operation);
        let computed = match condition {
            Computed::Known(_) | Computed::MadeUp(_) if operation.pointer.has_placeholder() => {
                Computed::Unknown("its path holds a placeholder")
            }
            Computed::Known(_) | Computed::MadeUp(_) => {
                compute(operation, &step.reads, self.inputs)
            }
            undecided => undecided.clone(),
        };
        match (computed, self.obstacle) {
            (Computed::Fails(fault), _) => {
                step.outcome = Outcome::Unknown("it fails");
                step.fault = Some(fault);
            }
            (Computed::Unknown(why), _) | (_, Some(why)) => step.outcome = Outcome::Unknown(why),
            (Computed::Known(value), None) => {
                step.outcome = Outcome::Known(value.clone());
                self.write(&mut step, operation.verb.as_str(), &path, value);
            }
            (Computed::MadeUp(value), None) => {
                step.outcome = Outcome::MadeUp;
                self.write(&mut step, operation.verb.as_str(), &path, value);
            }
        }
        // An item that may be prepended shifts all the others.
        if !step.is_known()
            && step.inserted.is_none()
            && step.place.last().is_some_and(|it| it == "0")
        {
            step.place.pop();
        }
        self.steps.push(step);
    }

    fn write(&mut self, step: &mut Step<'a>, verb: &str, path: &[String], value: Value) {
        let Some((last, parent)) = path.split_last() else { return };
        self.bytes += value.to_string().len();
        let is_inserting = last == "-" || last == "0";
        if pointer::container(&mut self.document, parent).is_none() {
            step.fault = self.fault_without(parent, verb);
            if verb == "remove" || parent.iter().any(|name| name == "0" || name == "-") {
                step.outcome = Outcome::Unknown("the template lacks its path");
                return;
            }
            // If the patch works at all, a default has put an empty value there.
            pointer::set(
                &mut self.document,
                parent,
                if is_inserting { json!([]) } else { json!({}) },
            );
        }
        match pointer::container(&mut self.document, parent) {
            Some(Value::Array(items)) if verb == "add" && is_inserting => {
                let index = if last == "-" { items.len() } else { 0 };
                items.insert(index, value);
                (step.place, step.inserted) = (parent.to_vec(), Some(index));
            }
            Some(Value::Object(members)) => {
                let before = match value {
                    Value::Null => members.remove(last),
                    value => members.insert(last.clone(), value),
                };
                if verb != "add" && before.is_none() && self.is_surely_absent(path) {
                    step.fault = Some(Fault::NoMember);
                }
            }
            _ => step.outcome = Outcome::Unknown("Cluster API refuses its path"),
        }
    }

    fn fault_without(&self, parent: &[String], verb: &str) -> Option<Fault> {
        let below_spec = Vec::from_iter(parent.iter().skip(1).map(String::as_str));
        let (group, version) = self.document.text("apiVersion").split_once('/')?;
        let shape = schema::of_spec(group, version, self.document.text("kind"));
        // A default may add an object to the stored template, but adds no list or map.
        let is_never_added =
            shape.and_then(|it| it.at(&below_spec)).is_some_and(Shape::is_collection);
        let fails = is_never_added && verb == "add" && !self.may_have_been_written(parent);
        fails.then_some(Fault::NoParent)
    }

    fn is_surely_absent(&self, path: &[String]) -> bool {
        !self.may_have_been_written(path) && !defaults::may_fill(&self.document, path)
    }

    fn may_have_been_written(&self, path: &[String]) -> bool {
        self.steps.iter().any(|step| !step.is_known() && overlap(&step.place, path))
    }
}

fn writing_anything<'a>(patch: &'a Block<Patch>, why: &'static str) -> Step<'a> {
    Step {
        patch,
        operation: None,
        place: Vec::new(),
        inserted: None,
        reads: vec![Read::new()],
        condition_reads: Vec::new(),
        outcome: Outcome::Unknown(why),
        fault: None,
    }
}
