//! What the way in which objects are delivered does to their effects: they may be held back, be
//! in doubt, or include a deletion that no manifest shows.

use std::collections::{HashMap, HashSet};

use super::Planned;
use crate::delivery::Recreation;
use crate::engine::{Bundle, Change, Fate, Identity, Member, ObjectSet};
use crate::policy::{Action, Count, Effect, Packed, Trigger};

const SUSPENDED: &str = "what delivers it is suspended; this happens when that is resumed";
const IGNORED: &str = "it is marked so that edits of it are not applied";
const NO_LONGER_IGNORED: &str =
    "its edits have not been applied, and now all of them are, which may replace its machines";
const RELEASED: &str = "nothing prunes it, so it stays in the cluster as it is";
const OTHER_DESTINATION: &str =
    "the cause goes to another destination, which may or may not be the same cluster";
const FORCED: &str = "it is applied with force or as a hook, so it may be deleted and made anew";

impl<P> ObjectSet<'_, P> {
    /// `effects` are those of the manifests as they are written.
    pub(super) fn as_delivered<'s>(
        &'s self,
        mut effects: Vec<Planned<'s, P>>,
    ) -> Vec<Planned<'s, P>> {
        let all = || self.members.iter().chain(&self.others);
        let recreated = self.recreated();
        let fate_of = |member: &Member<P>| match member.fate {
            Fate::AsWritten if recreated.contains(&member.identity) => Fate::AtRisk(FORCED),
            Fate::AsWritten if ends_hold(member) => Fate::AtRisk(NO_LONGER_IGNORED),
            fate => fate,
        };
        let mut fates = Vec::from_iter(all().map(fate_of));
        fates.sort_unstable();
        fates.dedup();
        for fate in
            fates.into_iter().filter(|fate| !matches!(fate, Fate::AsWritten | Fate::Unknown))
        {
            // The objects in a Namespace that is left alone are not left alone for that reason.
            let is_gone =
                |it: &Member<P>| fate_of(it) == fate && !(fate == Fate::Released && it.sweeps());
            add_deletions(&mut effects, self.plan_without(&is_gone), fate);
        }
        effects.retain(|Planned { member, effect }| {
            !member.is_borrowed
                || effect.causes.iter().any(|it| self.lies_in(it, |it| !it.is_borrowed))
        });
        for Planned { member, effect } in &mut effects {
            self.qualify(member, effect);
        }
        effects
    }

    /// The objects that Flux or Argo CD deletes in order to apply the change.
    fn recreated(&self) -> HashSet<&Identity> {
        let is_edited = |member: &&Member<P>| member.old.as_ref() != Some(&member.object);
        let changed = self.members.iter().filter(is_edited).chain(&self.deleted);
        let synced: HashSet<_> = changed.map(|member| member.bundle.id).collect();
        let is_recreated = |member: &&Member<P>| {
            let Some(old) = member.old.as_ref().filter(|_| synced.contains(&member.bundle.id))
            else {
                return false;
            };
            let new = member.object.unpack();
            let handling = member.bundle.handling;
            match handling.recreates(&new) {
                _ if is_edited(member) && handling.drops(&old.unpack(), &new) => true,
                Recreation::Never => false,
                Recreation::IfRefused => is_edited(member) && self.refuses_update(member, old),
                Recreation::Always => true,
            }
        };
        let may_run = |member: &&Member<P>| !member.identity.kind().ends_with("Template");
        let members = self.members.iter().filter(may_run).filter(is_recreated);
        members.map(|member| &member.identity).collect()
    }

    fn refuses_update(&self, member: &Member<P>, old: &Packed) -> bool {
        let new = member.object.unpack();
        let old = old.unpack();
        let is_allowed =
            |old| self.judge(member, Change { new: &new, old }).is_none_or(|it| it.allowed());
        !is_allowed(Some(&old)) && is_allowed(None)
    }

    fn qualify(&self, member: &Member<P>, effect: &mut Effect) {
        if matches!(effect.action, Action::Deferred | Action::Release) {
            return;
        }
        let Bundle { id, handling, doubt, cluster, .. } = &*member.bundle;
        let is_afar = |it: &Member<P>| it.is_borrowed && it.bundle.cluster != *cluster;
        let has_cause_afar = || effect.causes.iter().any(|cause| self.lies_in(cause, is_afar));
        let doubt = doubt.or_else(|| has_cause_afar().then_some(OTHER_DESTINATION));
        let is_elsewhere = |cause: &Trigger| self.lies_in(cause, |it| it.bundle.id != *id);
        let is_held = handling.is_suspended
            && !self.is_deleted(member)
            && !effect.causes.iter().any(is_elsewhere);
        let is_own_edit = member.old.is_some()
            && member.fate == Fate::AsWritten
            && effect.causes.iter().all(|cause| cause.object.is_none());
        if is_held {
            defer(effect, SUSPENDED);
        } else if is_own_edit && !handling.applies_edits(&member.object.unpack()) {
            defer(effect, IGNORED);
        } else if let Some(doubt) = doubt.filter(|_| effect.action.wipes()) {
            cast_doubt(effect, doubt);
        }
    }

    pub(in crate::engine) fn is_deleted(&self, member: &Member<P>) -> bool {
        self.deleted.as_ptr_range().contains(&std::ptr::from_ref(member))
    }

    /// Whether a cause lies in another object, for which `is_it` holds.
    fn lies_in(&self, cause: &Trigger, is_it: impl Fn(&Member<P>) -> bool) -> bool {
        let Some((kind, name)) = &cause.object else { return false };
        let mut members = self.members.iter().chain(&self.deleted).chain(&self.others);
        members.any(|it| it.identity.kind() == kind && it.identity.name() == name && is_it(it))
    }
}

/// Whether the change takes away the mark by which edits of an object are not applied.
fn ends_hold<P>(member: &Member<P>) -> bool {
    let applies = |object: &Packed| member.bundle.handling.applies_edits(&object.unpack());
    member
        .old
        .as_ref()
        .is_some_and(|old| *old != member.object && !applies(old) && applies(&member.object))
}

/// Adds the wipes that would follow if the objects with this fate were deleted.
fn add_deletions<'s, P>(
    effects: &mut Vec<Planned<'s, P>>,
    without: Vec<Planned<'s, P>>,
    fate: Fate,
) {
    let is_wipe = |planned: &Planned<'_, P>| planned.effect.action == Action::Wipe;
    let most = |planned: &Planned<'_, P>| planned.effect.machines.most().unwrap_or(u64::MAX);
    let known = effects.iter().filter(|it| is_wipe(it)).map(|it| (&it.member.identity, most(it)));
    let known: HashMap<_, _> = known.collect();
    let is_further =
        |it: &Planned<'_, P>| known.get(&it.member.identity).is_none_or(|known| *known < most(it));
    let mut further =
        Vec::from_iter(without.into_iter().filter(|it| is_wipe(it) && is_further(it)));
    if matches!(fate, Fate::AtRisk(_)) {
        // The machines that would be deleted are not also replaced.
        let at_risk: HashSet<_> = further.iter().map(|planned| &planned.member.identity).collect();
        effects.retain(|it| !it.effect.action.wipes() || !at_risk.contains(&it.member.identity));
    }
    for Planned { effect, .. } in &mut further {
        match fate {
            Fate::AtRisk(why) => cast_doubt(effect, why),
            Fate::Released => release(effect, RELEASED),
            Fate::Spared | Fate::AsWritten | Fate::Unknown => defer(effect, SUSPENDED),
        }
    }
    effects.append(&mut further);
}

pub(in crate::engine) fn defer(effect: &mut Effect, note: &str) {
    effect.action = Action::Deferred;
    effect.machines = Count::Exactly(0);
    note.clone_into(&mut effect.note);
}

pub(in crate::engine) fn release(effect: &mut Effect, note: &str) {
    effect.action = Action::Release;
    note.clone_into(&mut effect.note);
}

pub(in crate::engine) fn cast_doubt(effect: &mut Effect, why: &str) {
    effect.machines = effect.machines.in_doubt();
    effect.note =
        if effect.note.is_empty() { why.to_owned() } else { format!("{why}; {}", effect.note) };
}
