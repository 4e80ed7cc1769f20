//! Tells a write how many machines it removes or replaces. The numbers are those of `plan`.

use super::usage::is_exempt;
use super::{Edit, ROLLOUT};
use crate::checks::guard;
use crate::kinds::cluster_api::plan::{self, PAUSED};
use crate::model::class::Class;
use crate::model::cluster::Cluster;
use crate::model::group::Group;
use crate::model::{AnyPart, Id, Part};
use crate::neighbours::{Arriving, Neighbours};
use crate::policy::{Action, Answer, Count, Effect, FieldPath, Findings, Rollouts, SPEC};
use crate::syntax::text::machines;

/// Each Cluster of a class has to be rendered twice, and a review has little time.
const MOST_CLUSTERS: usize = 20;

pub(super) fn check(edit: &Edit<'_>, findings: &mut Findings) {
    let request = edit.subject.request;
    if request.settings.rollouts == Rollouts::Unreported || !may_roll(edit) {
        return;
    }
    let (old, new) = (Arriving::new(edit.old.clone()), Arriving::new(edit.new.clone()));
    let stored = Neighbours::new(request.lookup);
    let scene = Scene { edit, before: stored.with(&old), after: stored.with(&new) };
    let mut affected = scene.affected();
    affected.retain(|part| runs_machines(part) && !scene.is_exempt(part));
    let uncounted = affected.split_off(affected.len().min(MOST_CLUSTERS)).len();
    let mut losses = Vec::from_iter(affected.iter().flat_map(|part| scene.losses(part)));
    if uncounted > 0 && !losses.is_empty() {
        let message =
            format!("may also replace machines of {uncounted} more; `nodegate plan` counts them");
        losses.push(Loss { field: SPEC.into(), message });
    }
    for Loss { field, message } in losses {
        if request.settings.rollouts == Rollouts::Denied {
            edit.refuse(field, message, findings);
        } else {
            findings.invalid(&ROLLOUT, field, message).is_waived = guard::is_raised(request);
        }
    }
}

/// This is `filter::MAY_ROLL`. Controllers and tools write other annotations all the time.
fn may_roll(edit: &Edit<'_>) -> bool {
    let [old, new] = [edit.old.meta(), edit.new.meta()];
    !old.has_same_spec(new) || old.annotations.value_of(PAUSED) != new.annotations.value_of(PAUSED)
}

struct Loss {
    field: FieldPath,
    message: String,
}

/// The objects around the one that is edited, with each of its two states.
struct Scene<'a> {
    edit: &'a Edit<'a>,
    before: Neighbours<'a>,
    after: Neighbours<'a>,
}

impl Scene<'_> {
    /// The groups and topologies whose machines the edit can reach, as they are stored.
    fn affected(&self) -> Vec<AnyPart> {
        let id = &self.edit.old.meta().id;
        let clusters_of =
            |class: &Id| self.before.naming::<Cluster>(class).into_iter().map(AnyPart::Cluster);
        match self.edit.old {
            AnyPart::Cluster(cluster) if !cluster.topology.is_written => {
                self.before.groups_of(cluster).into_iter().map(AnyPart::Group).collect()
            }
            AnyPart::Cluster(_) | AnyPart::Group(_) => vec![self.edit.old.clone()],
            AnyPart::Class(_) => clusters_of(id).collect(),
            _ => self
                .before
                .naming::<Class>(id)
                .into_iter()
                .flat_map(|it| clusters_of(it.id()))
                .collect(),
        }
    }

    fn is_exempt(&self, part: &AnyPart) -> bool {
        let cluster = match part {
            AnyPart::Cluster(cluster) => Some(cluster.clone()),
            AnyPart::Group(group) => self.before.cluster_of(group),
            _ => None,
        };
        let exemptions = self.edit.subject.request.settings.exemptions;
        is_exempt(part.meta(), &cluster.map_or(Answer::Unknown, Answer::Found), exemptions)
    }

    fn losses(&self, part: &AnyPart) -> Vec<Loss> {
        let is_edited = part.meta().id == self.edit.old.meta().id;
        let new = if is_edited { self.edit.new } else { part };
        let now = self.edit.subject.request.now;
        let mut effects = plan::of_update(part, new, [self.before, self.after], now);
        effects.retain(|effect| effect.action.wipes() && effect.machines.most() != Some(0));
        // While a group has more machines than it wants, even a larger number may be below those.
        if is_scaled_up(part, new) {
            effects.retain(|effect| effect.action != Action::Wipe);
        }
        let loss = |effect: &Effect| Loss {
            field: self.field_of(effect, is_edited),
            message: describe(effect, (!is_edited).then(|| &part.meta().id)),
        };
        effects.iter().map(loss).collect()
    }

    /// The first of the effect's causes that lies in the edited object.
    fn field_of(&self, effect: &Effect, is_of_edited: bool) -> FieldPath {
        let Id { kind, name, .. } = &self.edit.old.meta().id;
        let own = effect.causes.iter().find(|cause| match &cause.object {
            Some((its_kind, its_name)) => its_kind == kind && its_name == name,
            None => is_of_edited,
        });
        own.map_or_else(|| SPEC.into(), |cause| cause.field.clone())
    }
}

fn is_scaled_up(old: &AnyPart, new: &AnyPart) -> bool {
    let (AnyPart::Group(old), AnyPart::Group(new)) = (old, new) else { return false };
    old.size.wanted().zip(new.size.wanted()).is_some_and(|(was, is)| is > was)
}

/// A manifest is taken to have running machines. A stored object has them if its status says so,
/// which is not yet the case while `clusterctl move` sets it up.
fn runs_machines(part: &AnyPart) -> bool {
    let meta = part.meta();
    let has_members = |group: &Part<Group>| group.size.running() > Some(0);
    !meta.is_stored
        || meta.life.is_initialised
        || meta.life.machines_in_use > 0
        || matches!(part, AnyPart::Group(group) if has_members(group))
}

/// As in `replaces 3 machines of Cluster edge (control plane)`.
fn describe(effect: &Effect, other: Option<&Id>) -> String {
    let verb = if effect.action == Action::Replace { "replace" } else { "remove" };
    let what = match effect.machines {
        Count::Exactly(count) => format!("{verb}s {}", machines(count)),
        Count::AtMost(count) => format!("{verb}s up to {}", machines(count)),
        Count::Unknown => format!("may {verb} machines"),
    };
    let whose = other.map(|id| format!(" of {} {}", id.kind, id.name)).unwrap_or_default();
    // After a semicolon, a note has advice that is only of use with `plan`.
    match effect.note.split(';').next().unwrap_or_default() {
        "" => format!("{what}{whose}"),
        note => format!("{what}{whose} ({note})"),
    }
}
