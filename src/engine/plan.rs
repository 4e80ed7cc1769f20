//! What the change from an older set does to machines. Each kind says that for itself.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::file_lookup::FileLookup;
use super::{Identity, Member, ObjectSet, secrets};
use crate::effects::sweep::Sweep;
use crate::policy::selector::Labels;
use crate::policy::{Effect, Json, Lookup, Packed, Path, Planner, Transition, Trigger};

/// One object of either set, as it was and as it will be.
struct Versions<'a, P> {
    member: &'a Member<P>,
    old: Option<&'a Packed>,
    new: Option<&'a Packed>,
}

/// What the planner of one object may need to know of the whole change.
struct WholeChange<'a> {
    /// The older set.
    before: FileLookup,
    /// The Namespaces and CRDs that are deleted.
    sweepers: Vec<Value>,
    edited: HashSet<&'a Identity>,
}

impl<P> ObjectSet<'_, P> {
    /// Each effect with the object that has it.
    pub(crate) fn plan(&self) -> Vec<(&Member<P>, Effect)> {
        let whole = self.whole_change();
        let mut effects = Vec::new();
        for object in self.versions() {
            let of_object = self.effects_of(&object, &whole);
            effects.extend(of_object.into_iter().map(|effect| (object.member, effect)));
        }
        effects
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

    fn whole_change(&self) -> WholeChange<'_> {
        let mut before = FileLookup::new();
        for old in self.versions().filter_map(|object| object.old) {
            before.add(&old.unpack());
        }
        let is_sweeper = |gone: &&Member<P>| {
            let [_, kind, ..] = gone.identity.parts();
            Sweep::is_kind(kind)
        };
        let sweepers = self.deleted.iter().filter(is_sweeper).map(|gone| gone.object.unpack());
        let is_edited =
            |member: &&Member<P>| member.old.as_ref().is_some_and(|old| *old != member.object);
        let edited = self.members.iter().filter(is_edited).map(|member| &member.identity);
        WholeChange { before, sweepers: sweepers.collect(), edited: edited.collect() }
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
            is_swept: sweeper.is_some(),
            before: Lookup(&whole.before),
            after: Lookup(&self.lookup),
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

/// An object of any kind may hold manifests of machines, so each one that changes is looked at.
fn planner_of<P>(member: &Member<P>) -> Option<Planner> {
    let may_have_effects = member.validator.is_some()
        || member.old.as_ref() != Some(&member.object)
        || super::is_about_machines(member.identity.group());
    may_have_effects.then_some(super::machine_kinds::plan)
}
