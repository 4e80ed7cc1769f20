//! What the change from an older set does to machines. Each kind says that for itself.

mod delivery;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

pub(super) use self::delivery::{cast_doubt, defer, release};
use super::file_lookup::FileLookup;
use super::{Identity, Member, ObjectSet, secrets};
use crate::effects::sweep::Sweep;
use crate::policy::selector::Labels;
use crate::policy::{Effect, Json, Lookup, Packed, Path, Planner, Transition, Trigger};

/// An effect, with the object that has it.
pub(crate) struct Planned<'a, P> {
    pub member: &'a Member<P>,
    pub effect: Effect,
}

/// One object of either set, as it was and as it will be.
struct Versions<'a, P> {
    member: &'a Member<P>,
    old: Option<&'a Packed>,
    new: Option<&'a Packed>,
}

/// What the planner of one object may need to know of the whole change.
struct WholeChange<'a> {
    /// The older set.
    before: &'a FileLookup,
    after: &'a FileLookup,
    /// The Namespaces and CRDs that are deleted.
    sweepers: Vec<Value>,
    edited: HashSet<&'a Identity>,
}

impl<P> ObjectSet<'_, P> {
    pub(crate) fn plan(&self) -> Vec<Planned<'_, P>> {
        self.as_delivered(self.effects(self.versions().collect(), &self.lookup))
    }

    /// The effects if the objects for which `is_gone` holds were deleted too.
    fn plan_without(&self, is_gone: &dyn Fn(&Member<P>) -> bool) -> Vec<Planned<'_, P>> {
        let mut objects = Vec::from_iter(self.versions());
        let mut after = FileLookup::new();
        objects.iter().filter_map(|it| it.new.or(it.old)).for_each(|it| after.add(&it.unpack()));
        for object in objects.iter_mut().filter(|it| it.new.is_none() || is_gone(it.member)) {
            object.new = None;
            after.remove(&object.member.object.unpack());
        }
        self.effects(objects, &after)
    }

    fn effects<'s>(
        &'s self,
        objects: Vec<Versions<'s, P>>,
        after: &FileLookup,
    ) -> Vec<Planned<'s, P>> {
        let whole = self.whole_change(&objects, after);
        let of_object = |object: &Versions<'s, P>| {
            let member = object.member;
            self.effects_of(object, &whole)
                .into_iter()
                .map(move |effect| Planned { member, effect })
        };
        objects.iter().flat_map(of_object).collect()
    }

    fn versions(&self) -> impl Iterator<Item = Versions<'_, P>> {
        let written = self.members.iter().map(|member| Versions {
            member,
            old: member.old.as_ref(),
            new: Some(&member.object),
        });
        let deleted = self.deleted.iter().map(|member| Versions {
            member,
            old: Some(&member.object),
            new: None,
        });
        let untouched = self.others.iter().map(|member| Versions {
            member,
            old: Some(&member.object),
            new: Some(&member.object),
        });
        written.chain(deleted).chain(untouched)
    }

    fn whole_change<'w>(
        &'w self,
        objects: &[Versions<'_, P>],
        after: &'w FileLookup,
    ) -> WholeChange<'w> {
        let before = self.lookup.older();
        let gone = objects.iter().filter(|object| object.new.is_none()).map(|object| object.member);
        let sweepers = gone.filter(|member| member.sweeps()).map(|member| member.object.unpack());
        let is_edited =
            |member: &&Member<P>| member.old.as_ref().is_some_and(|old| *old != member.object);
        let edited = self.members.iter().filter(is_edited).map(|member| &member.identity);
        WholeChange { before, after, sweepers: sweepers.collect(), edited: edited.collect() }
    }

    fn effects_of(&self, object: &Versions<'_, P>, whole: &WholeChange<'_>) -> Vec<Effect> {
        let Some(planner) = planner_of(object.member) else { return Vec::new() };
        let [group, kind, namespace, _] = object.member.identity.parts();
        let sweeper =
            whole.sweepers.iter().find(|it| Sweep::read(it).takes(group, kind, namespace));
        let old = object.old.map(Packed::unpack);
        let new = object.new.filter(|_| sweeper.is_none()).map(Packed::unpack);
        let mut effects = planner(&Transition {
            old: old.as_ref(),
            new: new.as_ref(),
            swept_by: sweeper,
            before: Lookup(whole.before),
            after: Lookup(whole.after),
            has_new_secret: &|name| {
                whole.edited.contains(&Identity::new("", "Secret", namespace, name))
            },
            turns: &|config| self.turns(config),
            now: self.now,
        });
        for effect in &mut effects {
            let name = Path::root("metadata.name");
            effect.causes.extend(sweeper.map(|sweeper| Trigger::in_other(sweeper, name.into())));
            secrets::mask_causes(effect, old.iter().chain(&new));
        }
        effects
    }

    /// How many servers of this NodeConfig's rollout are wiped at a time. A percentage is taken of
    /// all the objects in the set, so the number may be too high.
    fn turns(&self, config: &Value) -> usize {
        let labels = Labels::deserialize(config.at("metadata.labels")).unwrap_or_default();
        let rollout = self
            .config
            .rollouts
            .iter()
            .find(|rollout| rollout.selects(config.namespace(), &labels));
        rollout.and_then(|rollout| rollout.limit(|| self.members.len())).unwrap_or(1)
    }
}

impl<P> Member<P> {
    /// Whether deleting it deletes other objects too, as a Namespace does.
    pub(super) fn sweeps(&self) -> bool {
        Sweep::is_kind(self.identity.kind())
    }
}

/// An object of any kind may hold manifests of machines, so each one that changes is looked at.
fn planner_of<P>(member: &Member<P>) -> Option<Planner> {
    let may_have_effects = member.validator.is_some()
        || member.old.as_ref() != Some(&member.object)
        || super::is_about_machines(member.identity.group());
    may_have_effects.then_some(super::machine_kinds::plan)
}
