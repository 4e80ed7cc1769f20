//! Deleting one machine. That is how people replace it, so it passes unless it is one too many.

use std::sync::Arc;

use super::deletion::Deletion;
use super::survey::Survey;
use super::usage::{Usage, is_control_plane, is_in_use, server_of};
use super::{ONE_MACHINE, Sort};
use crate::checks::guard;
use crate::model::group::label;
use crate::model::machine::Machine;
use crate::model::{AnyPart, Meta, Part};
use crate::policy::{Answer, Findings, InView, Path};

pub(super) fn check(deletion: &Deletion<'_>, findings: &mut Findings) {
    let subject = deletion.subject;
    let survey = subject.survey;
    let machine = match subject.part {
        AnyPart::Machine(machine) => machine.clone(),
        part => match survey.user_of(part, Sort::InfrastructureMachine) {
            Answer::Found(AnyPart::Machine(machine)) if !survey.is_going(&machine.meta) => machine,
            Answer::Found(_) | Answer::Absent => return,
            Answer::Unknown => return refuse_unseen(deletion, findings),
        },
    };
    if !is_in_use(&machine) {
        return;
    }
    let all = machine.cluster.target().map_or_else(InView::unknown, |it| survey.machines_of(&it));
    let others = all.filter_map(|it| (it.id() != machine.id() && is_in_use(&it)).then_some(it));
    let peers = Peers { deletion, machine: &machine, others: others.found };
    let harm = format!("deleting it would wipe server {}", server_of(&machine, survey));
    match peers.objection() {
        // Certain: cluster-api `core/reconcilers/machine` deletes the provider's machine, and the
        // provider then releases the server. Neither looks at the rest of the group.
        Some(objection) => deletion.refuse(format!("{harm}, {objection}"), findings),
        None => {
            findings.invalid(&ONE_MACHINE, Path::root("metadata.name"), harm);
            if !others.is_complete {
                refuse_unseen(deletion, findings);
            }
        }
    }
}

fn refuse_unseen(deletion: &Deletion<'_>, findings: &mut Findings) {
    let message = "nodegate could not read the cluster's other machines just now".to_owned();
    Usage::unknown().as_reason(findings, |findings| deletion.refuse(message, findings));
}

/// A machine in use, among the others of its cluster that are.
struct Peers<'a> {
    deletion: &'a Deletion<'a>,
    machine: &'a Part<Machine>,
    others: Vec<Arc<Part<Machine>>>,
}

impl Peers<'_> {
    fn survey(&self) -> Survey<'_> {
        self.deletion.subject.survey
    }

    /// Why this one needs consent, as the end of a sentence.
    fn objection(&self) -> Option<String> {
        let request = self.deletion.subject.request;
        // Whatever deletes these one at a time would go on until none is left.
        if request.caller.is_relay() || guard::is_in_terminating_namespace(request) {
            return Some("and nobody has asked for that machine to go".to_owned());
        }
        let is_sibling =
            |other: &&Arc<Part<Machine>>| is_same_group(&other.meta, &self.machine.meta);
        if let Some(other) = self.others.iter().filter(is_sibling).find(|it| self.is_going(it)) {
            return Some(format!("while {} of the same group is still going", other.name()));
        }
        let mut staying = self.others.iter().filter(|it| !self.is_going(it));
        if is_control_plane(&self.machine.meta) && !staying.any(|it| is_control_plane(&it.meta)) {
            return Some("which is the last of its control plane".to_owned());
        }
        self.loses_quorum().then(|| "and etcd would lose its quorum".to_owned())
    }

    fn is_going(&self, machine: &Part<Machine>) -> bool {
        let survey = self.survey();
        survey.is_going(&machine.meta)
            || survey.infrastructure_of(machine).is_some_and(|it| survey.is_going(&it.meta))
    }

    /// Not every control plane takes a deleted machine out of etcd first, so the healthy members
    /// that stay must be a majority of all that there are now.
    fn loses_quorum(&self) -> bool {
        if !self.runs_etcd(&self.machine.meta) {
            return false;
        }
        let others = Vec::from_iter(self.others.iter().filter(|it| self.runs_etcd(&it.meta)));
        let members = others.len() + 1;
        let staying =
            others.iter().filter(|it| !it.meta.life.is_unhealthy && !self.is_going(it)).count();
        // A sick member is no loss, unless it holds the only copy that may be left.
        let is_dispensable = self.machine.meta.life.is_unhealthy && staying > 0;
        !is_dispensable && staying * 2 <= members
    }

    /// A machine of the control plane runs etcd, unless Rancher's labels or kubeadm's settings put
    /// that elsewhere.
    fn runs_etcd(&self, machine: &Meta) -> bool {
        let has = |key| machine.labels.value_of(key).is_some();
        if has(label::ETCD) || has(label::RANCHER_ETCD) {
            return true;
        }
        is_control_plane(machine) && !has(label::RANCHER_CONTROL_PLANE) && !self.has_external_etcd()
    }

    fn has_external_etcd(&self) -> bool {
        let Some(cluster) = &self.deletion.cluster else { return false };
        match self.survey().follow(&cluster.control_plane) {
            Answer::Found(AnyPart::Group(control_plane)) => {
                control_plane.own_bootstrap().is_some_and(|it| it.has_external_etcd())
            }
            _ => false,
        }
    }
}

/// A deployment has several sets during a rollout. Machines without an owner count as one group.
fn is_same_group(one: &Meta, other: &Meta) -> bool {
    match [one, other].map(|it| it.labels.value_of(label::DEPLOYMENT)) {
        [None, None] => {
            one.life.controller() == other.life.controller()
                && is_control_plane(one) == is_control_plane(other)
        }
        [one, other] => one == other,
    }
}
