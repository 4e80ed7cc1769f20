//! Deleting a Cluster, or a part of one that takes machines with it.

use std::sync::Arc;

use super::survey::named_cluster;
use super::{Sort, Subject, machine};
use crate::apis::consent::ALLOW_DELETE;
use crate::checks::guard;
use crate::model::Part;
use crate::model::cluster::Cluster;
use crate::model::life::Owner;
use crate::policy::{Answer, ConsentRecord, ConsentStep, Findings};

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let Some(sort) = subject.sort else { return };
    let cluster = subject.cluster();
    if has_begun(subject, &cluster) || is_moved(subject, &cluster) || subject.is_exempt() {
        return;
    }
    let deletion = Deletion { subject, cluster: cluster.found() };
    if matches!(sort, Sort::Machine | Sort::InfrastructureMachine) {
        return machine::check(&deletion, findings);
    }
    let Some(usage) = subject.survey.usage_of(subject.part, sort) else { return };
    // Certain: cluster-api deletes all that a Cluster or a group owns, in the `reconcileDelete` of
    // its controller. A provider deletes its network or its scale set, and the machines in it.
    let verb = if sort == Sort::InfrastructureCluster { "take down" } else { "wipe" };
    let message = format!("deleting it would {verb} {}", usage.describe(subject.survey));
    usage.as_reason(findings, |findings| deletion.refuse(message, findings));
}

/// The deletion of an object that nothing excuses but consent.
pub(super) struct Deletion<'a> {
    pub subject: &'a Subject<'a>,
    pub cluster: Option<Arc<Part<Cluster>>>,
}

impl Deletion<'_> {
    /// Denies it, unless the object, its Cluster or its terminating Namespace has consent.
    pub(super) fn refuse(&self, message: String, findings: &mut Findings) {
        let request = self.subject.request;
        let consenting =
            self.cluster.as_ref().filter(|it| it.meta.life.deletion_consent.holds_at(request.now));
        let of_cluster = consenting.map(|cluster| ConsentRecord {
            step: ConsentStep::Used,
            annotation: ALLOW_DELETE,
            value: cluster.meta.annotations.value_of(ALLOW_DELETE).unwrap_or_default().to_owned(),
            holder: format!("Cluster {}", cluster.name()),
            harm: String::new(),
        });
        guard::refuse_deletion_unless(
            of_cluster,
            request,
            &self.subject.target(),
            message,
            findings,
        );
    }
}

/// A deletion that has begun goes to its end, whoever carries it on and even if a date has lapsed.
fn has_begun(subject: &Subject<'_>, cluster: &Answer<Arc<Part<Cluster>>>) -> bool {
    let (life, survey) = (&subject.meta().life, subject.survey);
    if life.is_being_deleted || subject.sort == Some(Sort::Cluster) {
        return life.is_being_deleted;
    }
    let is_cluster_going = match cluster {
        Answer::Found(cluster) => survey.is_going(&cluster.meta),
        // A control plane or a provider's object that names no Cluster may still have machines.
        Answer::Absent => named_cluster(subject.part).is_some(),
        Answer::Unknown => false,
    };
    // An owner that has been made anew under its name is not gone. The garbage collector thinks
    // so, and would delete what has been restored from an export.
    let is_going = |owner: &Owner| match survey.get(&owner.group, &owner.id) {
        Answer::Found(owner) => survey.is_going(owner.meta()),
        Answer::Absent => true,
        Answer::Unknown => false,
    };
    let is_guarded = |owner: &&Owner| Sort::of(&owner.group, &owner.id.kind).is_some();
    is_cluster_going || life.controller().filter(is_guarded).is_some_and(is_going)
}

/// `clusterctl move` pauses the Cluster before it marks anything, and runs as a person. A mark is
/// only left over once the pause has ended, or if a prune or a cascade comes upon it.
fn is_moved(subject: &Subject<'_>, cluster: &Answer<Arc<Part<Cluster>>>) -> bool {
    subject.meta().life.is_marked_for_move
        && matches!(cluster, Answer::Found(cluster) if cluster.meta.paused.is_true())
        && !subject.request.caller.passes_on()
}
