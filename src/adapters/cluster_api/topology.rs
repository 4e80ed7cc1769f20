//! Renders a Cluster's topology from its class, as Cluster API's topology controller does.
//!
//! Every value can be traced to the place where a person wrote it. What cannot be worked out is
//! left as the template has it, and is recorded as a [`Step`] whose outcome is unknown.

mod builtins;
mod defaults;
mod inputs;
mod objects;
mod patched;
mod patcher;
mod pointer;
mod reads;
#[cfg(test)]
mod tests;

pub(crate) use self::builtins::may_be_builtin;
pub(crate) use self::defaults::{Difference, template_differences};
pub(crate) use self::inputs::{Inputs, Read, has_variable};
pub(crate) use self::objects::{Object, Traced};
pub(crate) use self::patched::{Fault, Outcome, Patched, Step, Writer};
pub(crate) use self::reads::has_variable_in_action;
use crate::model::class::{Class, Makes, PassedOn, Slot, WorkerClass};
use crate::model::cluster::{Cluster, TopologyGroup};
use crate::model::rollout::Rollout;
use crate::model::{AnyPart, Id, Meta, Part, Text};
use crate::policy::FieldPath;

/// A field that a person wrote, or could write.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub object: &'a Meta,
    pub field: FieldPath,
}

impl<'a> Source<'a> {
    pub(crate) fn new(object: &'a Meta, field: impl Into<FieldPath>) -> Self {
        Self { object, field: field.into() }
    }
}

/// A Cluster with all that it is built from.
#[derive(Clone, Copy)]
pub(crate) struct Blueprint<'a> {
    pub cluster: &'a Part<Cluster>,
    /// It is `None` if the class is not in view.
    pub class: Option<&'a Part<Class>>,
    /// Finds a template, if it is in view.
    pub find: &'a dyn Fn(&Id) -> Option<AnyPart>,
}

impl<'a> Blueprint<'a> {
    /// The infrastructure cluster, and then each group.
    pub(crate) fn sections(self) -> impl Iterator<Item = Section<'a>> {
        let groups = self.cluster.topology.groups.iter().map(Some);
        [None].into_iter().chain(groups).map(move |group| Section { blueprint: self, group })
    }
}

/// The part of a topology whose templates are patched with the same variables.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub blueprint: Blueprint<'a>,
    /// It is `None` for the infrastructure cluster.
    pub group: Option<&'a TopologyGroup>,
}

/// A section, with its templates patched.
pub(crate) struct Rendered<'a> {
    pub section: Section<'a>,
    pub inputs: Inputs<'a>,
    /// It is empty if the class is not in view, or does not offer the section's worker class.
    pub templates: Vec<Patched<'a>>,
}

impl<'a> Section<'a> {
    pub(crate) fn render(self) -> Rendered<'a> {
        let inputs = Inputs::of(self);
        let mut templates = Vec::new();
        if let Some(class) = self.blueprint.class {
            for template in class.templates_for(self.slot()) {
                let written = template.reference.target().and_then(|id| (self.blueprint.find)(&id));
                templates.push(patcher::patch(class, template, written, &inputs));
            }
        }
        Rendered { section: self, inputs, templates }
    }

    pub(crate) fn slot(self) -> &'a Slot {
        self.group.map_or(&Slot::InfrastructureCluster, |group| &group.slot)
    }

    /// What reports call it.
    pub(crate) fn title(self) -> String {
        match self.group {
            None => "the infrastructure cluster".to_owned(),
            Some(group) if group.slot == Slot::ControlPlane => "the control plane".to_owned(),
            Some(group) => format!("pool {}", group.name.as_str()),
        }
    }

    pub(crate) fn worker_class(self) -> Option<&'a WorkerClass> {
        self.blueprint.class?.worker_class(self.slot())
    }

    /// What the class and then the topology pass on to the group, each with its holder.
    pub(crate) fn passed_on(self) -> impl DoubleEndedIterator<Item = (&'a Meta, &'a PassedOn)> {
        let Blueprint { cluster, class, .. } = self.blueprint;
        let of_class = class.and_then(|class| Some((&class.meta, class.passed_on(self.slot())?)));
        of_class.into_iter().chain(self.group.map(|group| (&cluster.meta, &group.passed_on)))
    }

    /// The failure domain of a deployment, with its holder.
    pub(crate) fn failure_domain(self) -> Option<(&'a Meta, &'a Text)> {
        let own = self.group.map(|group| (&self.blueprint.cluster.meta, &group.failure_domain));
        let inherited = self.blueprint.class.zip(self.worker_class());
        let inherited = inherited.map(|(class, worker)| (&class.meta, &worker.failure_domain));
        own.into_iter().chain(inherited).find(|(_, domain)| domain.is_set())
    }

    /// The rollout that counts for a deployment, with its holder.
    pub(crate) fn rollout(self) -> Option<(&'a Meta, &'a Rollout)> {
        let group = self.group?;
        Some(match self.blueprint.class.zip(self.worker_class()) {
            Some((class, worker)) if !group.has_own_rollout() => (&class.meta, &worker.rollout),
            _ => (&self.blueprint.cluster.meta, &group.rollout),
        })
    }

    /// The version of Kubernetes, with the `v` that Cluster API adds.
    fn version(self) -> String {
        let written = &self.blueprint.cluster.topology.version;
        if written.has_placeholder() {
            return written.as_str().to_owned();
        }
        format!("v{}", written.as_str().trim_start_matches('v'))
    }

    /// A name for what is made from a template, or with `None` for a deployment or a pool. Cluster
    /// API ends each in five random characters. Ours end in a word that keeps them apart.
    fn made_up_name(self, makes: Option<Makes>) -> String {
        let ending = match makes {
            Some(Makes::InfrastructureCluster) => "infra",
            Some(Makes::ControlPlane) => "plane",
            Some(Makes::Bootstrap) => "setup",
            Some(Makes::Machine) => "nodes",
            None => "group",
        };
        let cluster = self.blueprint.cluster.name();
        match self.group.filter(|group| group.name.is_set()) {
            Some(group) => format!("{cluster}-{}-{ending}", group.name.as_str()),
            None => format!("{cluster}-{ending}"),
        }
    }
}

impl<'a> Rendered<'a> {
    pub(crate) fn template(&self, makes: Makes) -> Option<&Patched<'a>> {
        self.templates.iter().find(|template| template.of_class.makes == makes)
    }

    /// The steps on which Cluster API fails.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &Step<'a>> {
        self.templates.iter().flat_map(|it| &it.steps).filter(|step| step.fault.is_some())
    }
}
