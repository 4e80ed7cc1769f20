//! A ClusterClass: templates, and the variables and patches that adapt them to each cluster.

use serde_json::Value;

use super::group::WorkerSort;
use super::health_check::HealthSettings;
use super::rollout::Rollout;
use super::size::Size;
use super::{At, Block, List, Location, ObjectReference, Reference, Text};
use crate::policy::selector::Labels;
use crate::syntax::placeholder::has_placeholder;

pub(crate) struct Class {
    pub templates: Vec<ClassTemplate>,
    pub control_plane_health: Block<HealthSettings>,
    pub control_plane: PassedOn,
    pub workers: Vec<WorkerClass>,
    /// The versions of Kubernetes that clusters may choose from. If there are none, any will do.
    pub versions: List<Text>,
    /// Whether the class can take a cluster through several releases in one upgrade.
    pub plans_upgrades: bool,
    pub variables: List<VariableDefinition>,
    pub patches: List<Block<Patch>>,
}

/// The part of a cluster that some templates of its class are for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Slot {
    InfrastructureCluster,
    ControlPlane,
    /// The workers of the worker class that has this name.
    Workers {
        sort: WorkerSort,
        class: String,
    },
}

impl Slot {
    pub(crate) fn worker_sort(&self) -> Option<WorkerSort> {
        if let Self::Workers { sort, .. } = self { Some(*sort) } else { None }
    }
}

/// What Cluster API makes from a template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Makes {
    InfrastructureCluster,
    ControlPlane,
    Bootstrap,
    Machine,
}

pub(crate) struct ClassTemplate {
    pub reference: ObjectReference,
    pub slot: Slot,
    pub makes: Makes,
}

/// A sort of workers that a class offers.
pub(crate) struct WorkerClass {
    pub sort: WorkerSort,
    pub name: Text,
    /// It counts for a group that gives none of its own.
    pub failure_domain: Text,
    pub rollout: Rollout,
    pub health: Block<HealthSettings>,
    /// It has only the autoscaler's bounds, which its groups inherit.
    pub size: Size,
    pub passed_on: PassedOn,
}

/// What both a class and a topology can give to the object of a group. The topology's wins.
#[derive(Default)]
pub(crate) struct PassedOn {
    pub labels: At<Labels>,
    pub annotations: At<Labels>,
    /// A deployment's strategy, as it is written.
    pub strategy: At<Value>,
    /// Only a pool has several.
    pub failure_domains: At<Value>,
}

pub(crate) struct VariableDefinition {
    pub name: Text,
    pub is_required: At<bool>,
    /// An OpenAPI schema.
    pub schema: Value,
    pub default: At<Value>,
}

impl VariableDefinition {
    /// The defaults at any depth of the schema, each with the names that lead to it.
    pub(crate) fn defaults(&self) -> Vec<(Vec<&str>, &Value)> {
        let mut found = Vec::new();
        let mut waiting = vec![(Vec::new(), &self.schema)];
        while let Some((names, schema)) = waiting.pop() {
            for (name, member) in schema.as_object().into_iter().flatten() {
                let below = [names.as_slice(), &[name.as_str()]].concat();
                let list = if name == "default" { &mut found } else { &mut waiting };
                list.push((below, member));
            }
        }
        found
    }
}

pub(crate) struct Patch {
    pub name: Text,
    /// A Go template. If there is one, the patch is applied only where it gives `true`.
    pub enabled_if: Text,
    pub definitions: List<Block<PatchDefinition>>,
    /// Names an extension, which can define variables and patch anything.
    pub extension: At<Value>,
}

pub(crate) struct PatchDefinition {
    pub selector: Block<PatchSelector>,
    pub operations: List<Block<Operation>>,
}

/// Says which of the class's templates a patch is for.
pub(crate) struct PatchSelector {
    pub api_version: Text,
    pub kind: Text,
    /// Where the four fields below are written.
    pub slots: Location,
    pub infrastructure_cluster: At<bool>,
    pub control_plane: At<bool>,
    /// Names of worker classes, in which `*` stands for any text.
    pub deployment_classes: List<Text>,
    pub pool_classes: List<Text>,
}

/// One operation of a JSON patch.
#[derive(PartialEq)]
pub(crate) struct Operation {
    /// `add`, `replace` or `remove`.
    pub verb: Text,
    /// A JSON pointer.
    pub pointer: Text,
    pub value: At<Value>,
    /// Whether `value` is written as null, and nothing else gives a value.
    pub writes_null: bool,
    /// The name of a variable that gives the value, with any steps into it.
    pub variable: Text,
    /// A Go template that gives the value.
    pub template: Text,
}

impl Class {
    pub(crate) fn templates_for<'a>(
        &'a self,
        slot: &'a Slot,
    ) -> impl Iterator<Item = &'a ClassTemplate> {
        self.templates.iter().filter(move |template| template.slot == *slot)
    }

    pub(crate) fn worker_class(&self, slot: &Slot) -> Option<&WorkerClass> {
        let Slot::Workers { sort, class } = slot else { return None };
        self.workers.iter().find(|worker| worker.sort == *sort && worker.name.as_str() == class)
    }

    pub(crate) fn passed_on(&self, slot: &Slot) -> Option<&PassedOn> {
        match slot {
            Slot::InfrastructureCluster => None,
            Slot::ControlPlane => Some(&self.control_plane),
            Slot::Workers { .. } => Some(&self.worker_class(slot)?.passed_on),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&VariableDefinition> {
        self.variables.iter().find(|variable| variable.name.as_str() == name)
    }

    /// Whether the class defines this variable, or could through an extension or a placeholder.
    pub(crate) fn may_define(&self, name: &str) -> bool {
        self.has_extension() || self.variables.iter().any(|variable| variable.name.may_equal(name))
    }

    pub(crate) fn has_extension(&self) -> bool {
        self.patches.iter().any(|patch| patch.extension.is_written())
    }

    /// The operations of all patches, in the order in which they are applied.
    pub(crate) fn operations(&self) -> impl Iterator<Item = &Block<Operation>> {
        let definitions = self.patches.iter().flat_map(|patch| &patch.definitions);
        definitions.flat_map(|definition| &definition.operations)
    }

    /// Whether a patch may write at the JSON pointer, above it or below it.
    pub(crate) fn may_patch(&self, pointer: &str) -> bool {
        let overlaps = |theirs: &str| {
            theirs.starts_with(pointer) || pointer.starts_with(theirs) || has_placeholder(theirs)
        };
        self.has_extension() || self.operations().any(|it| overlaps(it.pointer.as_str()))
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        self.templates.iter().map(|template| &*template.reference).collect()
    }
}

impl PatchSelector {
    pub(crate) fn selects(&self, template: &ClassTemplate) -> bool {
        self.has_type_of(template) && self.names_slot(&template.slot)
    }

    /// Whether it selects the template, or could once the variables of both are filled in.
    pub(crate) fn may_select(&self, template: &ClassTemplate) -> bool {
        let reference = &template.reference;
        let has_unfilled_class =
            matches!(&template.slot, Slot::Workers { class, .. } if has_placeholder(class));
        self.api_version.may_equal(reference.written_type.as_str())
            && self.kind.may_equal(reference.written_kind.as_str())
            && (self.names_slot(&template.slot) || self.has_unfilled_slot() || has_unfilled_class)
    }

    pub(crate) fn has_type_of(&self, template: &ClassTemplate) -> bool {
        let reference = &template.reference;
        self.api_version == reference.written_type && self.kind == reference.written_kind
    }

    fn names_slot(&self, slot: &Slot) -> bool {
        match slot {
            Slot::InfrastructureCluster => self.infrastructure_cluster.is_true(),
            Slot::ControlPlane => self.control_plane.is_true(),
            Slot::Workers { sort: WorkerSort::Pool, class } => is_named(class, &self.pool_classes),
            Slot::Workers { class, .. } => is_named(class, &self.deployment_classes),
        }
    }

    /// Whether a placeholder such as `${NAME}` stands anywhere in it.
    pub(crate) fn has_placeholder(&self) -> bool {
        self.api_version.has_placeholder()
            || self.kind.has_placeholder()
            || self.has_unfilled_slot()
    }

    fn has_unfilled_slot(&self) -> bool {
        self.deployment_classes.iter().chain(&self.pool_classes).any(Text::has_placeholder)
            || self.infrastructure_cluster.is_unknown()
            || self.control_plane.is_unknown()
            || self.deployment_classes.is_unknown()
            || self.pool_classes.is_unknown()
    }
}

fn is_named(class: &str, patterns: &List<Text>) -> bool {
    patterns.iter().any(|pattern| match pattern.as_str().split_once('*') {
        Some((start, end)) => class.starts_with(start) && class.ends_with(end),
        None => pattern.as_str() == class,
    })
}
