//! The guard against losing the machines of a cluster by accident, on any provider.
//!
//! It is not the rules of one kind. It knows a provider's kinds by Cluster API's conventions, so it
//! also covers a provider of which nodegate has never heard.

mod deletion;
pub(crate) mod filter;
mod machine;
mod rollout;
mod shrink;
mod survey;
pub(crate) mod sweep;
#[cfg(test)]
pub(crate) mod tests;
mod usage;

use std::sync::Arc;

pub(crate) use self::shrink::takes_over_half;
use self::survey::Survey;
pub(crate) use self::usage::is_covered;
use crate::adapters;
use crate::apis::cluster_api::{GROUP, PROVIDER_GROUPS};
use crate::checks::guard::{self, Target};
use crate::model::cluster::Cluster;
use crate::model::{AnyPart, Meta, Part};
use crate::policy::{Answer, FieldPath, Findings, Json, Request, Rule, rules};

rules! {
    /// This write makes Cluster API remove or replace machines that are in use. Their servers are
    /// wiped, one after another. With `guard.rollouts: deny` in the config, it needs annotation
    /// nodegate.io/allow-wipe to be raised in the same update.
    ROLLOUT = warn "machine-rollout";
    /// Deleting a Machine, or its provider's machine, wipes its server. One at a time needs no
    /// consent, since that is how a machine is replaced.
    ONE_MACHINE = warn "machine-deletion";
}

pub(crate) const ALL_RULES: &[&[&Rule]] = &[RULES, guard::RULES];
pub(crate) const RULES_OF_GROUPS: &[&[&Rule]] = &[&[&ROLLOUT], guard::RULES];

/// What an object is to the guard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Cluster,
    /// A control plane, a deployment, a set or a pool.
    Group,
    Machine,
    InfrastructureCluster,
    InfrastructurePool,
    InfrastructureMachine,
}

impl Sort {
    /// It is `None` for a kind whose deletion takes no machine. `filter.rs` says the same in CEL.
    pub(crate) fn of(group: &str, kind: &str) -> Option<Self> {
        Some(match kind {
            "Cluster" if group == GROUP => Self::Cluster,
            "MachineDeployment" | "MachinePool" | "MachineSet" if group == GROUP => Self::Group,
            "Machine" if group == GROUP => Self::Machine,
            _ if !PROVIDER_GROUPS.contains(&group) => return None,
            _ if kind.ends_with("ControlPlane") || kind == "EtcdadmCluster" => Self::Group,
            _ if kind.ends_with("Cluster") => Self::InfrastructureCluster,
            _ if kind.ends_with("MachinePool") => Self::InfrastructurePool,
            _ if kind.ends_with("Machine") => Self::InfrastructureMachine,
            _ => return None,
        })
    }
}

/// Judges a create or an update of any object that has a place in the model.
pub(crate) fn check_write(request: &Request<'_, ()>, findings: &mut Findings) {
    let object = request.new.raw;
    let sort = Sort::of(object.group(), object.text("kind"));
    if sort.is_some() {
        guard::check_consent(request, Target::of_cluster_api(object), findings);
    }
    let Some(old) = request.old.filter(|old| old.raw != object) else { return };
    let (old, new) = (adapters::convert(old.raw), adapters::convert(object));
    let subject = Subject::new(request, &old, sort);
    if subject.is_with_its_controller() || old.meta().life.is_being_deleted {
        return;
    }
    let edit = Edit { old: &old, new: &new, subject };
    if !edit.is_autoscaling() && !shrink::check(&edit, findings) {
        rollout::check(&edit, findings);
    }
}

/// Judges the deletion of `request.new`.
pub(crate) fn check_deletion(request: &Request<'_, ()>, findings: &mut Findings) {
    let object = request.new.raw;
    let Some(sort) = Sort::of(object.group(), object.text("kind")) else { return };
    let part = adapters::convert(object);
    let subject = Subject::new(request, &part, Some(sort));
    if !subject.is_with_its_controller() {
        deletion::check(&subject, findings);
    }
}

/// A stored object that a request changes or deletes.
struct Subject<'a> {
    request: &'a Request<'a, ()>,
    part: &'a AnyPart,
    /// It is `None` for a class or a template.
    sort: Option<Sort>,
    survey: Survey<'a>,
}

impl<'a> Subject<'a> {
    fn new(request: &'a Request<'a, ()>, part: &'a AnyPart, sort: Option<Sort>) -> Self {
        Self { request, part, sort, survey: Survey::narrow(request.lookup) }
    }

    fn meta(&self) -> &'a Meta {
        self.part.meta()
    }

    fn target(&self) -> Target {
        Target::of_cluster_api(self.request.new.raw)
    }

    fn cluster(&self) -> Answer<Arc<Part<Cluster>>> {
        self.survey.cluster_of(self.part)
    }

    /// Whether a controller is writing to what a controller has generated.
    fn is_with_its_controller(&self) -> bool {
        let meta = self.meta();
        let is_generated = match self.sort {
            // A new one has only a plain owner, until its Machine adopts it.
            Some(Sort::InfrastructureMachine) => !meta.life.owners.is_empty(),
            Some(Sort::Cluster) => meta.life.controller().is_some(),
            _ if matches!(&*meta.id.kind, "Machine" | "MachineSet") => {
                meta.life.controller().is_some() || meta.is_generated
            }
            _ => meta.is_generated,
        };
        is_generated && self.request.caller.may_be_controller()
    }

    fn is_exempt(&self) -> bool {
        let exemptions = self.request.settings.exemptions;
        !exemptions.is_empty() && usage::is_exempt(self.meta(), &self.cluster(), exemptions)
    }
}

/// An update. Its subject is the object as it is stored.
struct Edit<'a> {
    old: &'a AnyPart,
    new: &'a AnyPart,
    subject: Subject<'a>,
}

impl Edit<'_> {
    /// Whether whoever has been given charge of the group's size is changing it.
    fn is_autoscaling(&self) -> bool {
        const MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";
        let (AnyPart::Group(old), AnyPart::Group(new)) = (self.old, self.new) else { return false };
        let caller = self.subject.request.caller;
        let is_managed = old.meta.annotations.value_of(MANAGED_BY).is_some_and(|by| by != "false");
        let is_within_bounds = || {
            let least = old.size.min.as_str().parse::<u64>().ok();
            old.size.max.is_written() && least.is_some_and(|it| new.size.wanted() >= Some(it))
        };
        (is_managed && caller.may_be_controller())
            || (caller.is_scaling && caller.is_service_account() && is_within_bounds())
    }

    /// Denies the update unless it raises `allow-wipe`.
    fn refuse(&self, field: FieldPath, message: String, findings: &mut Findings) {
        let request = self.subject.request;
        let Some(old) = request.old else { return };
        let edit = adapters::plain_edit(old.raw, request.new.raw);
        guard::refuse_wipe(request, self.subject.target(), field, message, edit, findings);
    }
}
