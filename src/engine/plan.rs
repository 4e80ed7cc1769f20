//! What the change from an older set does to machines. Each kind says that for itself.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::file_lookup::FileLookup;
use super::{Identity, Member, ObjectSet, secrets};
use crate::kinds::cluster_api;
use crate::policy::selector::Labels;
use crate::policy::{Effect, Json, Lookup, Packed, Path, Transition, Trigger};

impl<P> ObjectSet<'_, P> {
    /// Each effect with the object that has it.
    pub(crate) fn plan(&self) -> Vec<(&Member<P>, Effect)> {
        let mut before = FileLookup::new();
        let gone_or_kept = self.deleted.iter().chain(&self.others).map(|member| &member.object);
        self.members
            .iter()
            .filter_map(|member| member.old.as_ref())
            .chain(gone_or_kept)
            .for_each(|old| before.add(&old.unpack()));
        let sweepers = Vec::from_iter(
            self.deleted
                .iter()
                .filter(|gone| {
                    matches!(
                        gone.identity.parts(),
                        [_, "Namespace" | "CustomResourceDefinition", ..]
                    )
                })
                .map(|gone| gone.object.unpack()),
        );
        let edited: HashSet<_> = self
            .members
            .iter()
            .filter(|it| it.old.as_ref().is_some_and(|old| *old != it.object))
            .map(|it| &it.identity)
            .collect();

        let kept =
            self.members.iter().map(|member| (member, member.old.as_ref(), Some(&member.object)));
        let deleted = self.deleted.iter().map(|member| (member, Some(&member.object), None));
        let others =
            self.others.iter().map(|member| (member, Some(&member.object), Some(&member.object)));
        let mut effects = Vec::new();
        for (member, old, new) in kept.chain(deleted).chain(others) {
            let [group, kind, namespace, _] = member.identity.parts();
            let general = crate::adapters::converts(group, kind)
                .then_some(cluster_api::plan::of_any_provider as _);
            let Some(planner) = member.validator.and_then(|it| it.profile.plan).or(general) else {
                continue;
            };
            let sweeper = sweepers.iter().find(|it| match it.text("kind") {
                "Namespace" => it.name() == namespace,
                _ => (it.text("spec.group"), it.text("spec.names.kind")) == (group, kind),
            });
            let (old, new) =
                (old.map(Packed::unpack), new.filter(|_| sweeper.is_none()).map(Packed::unpack));
            let transition = Transition {
                old: old.as_ref(),
                new: new.as_ref(),
                is_swept: sweeper.is_some(),
                before: Lookup(&before),
                after: Lookup(&self.lookup),
                has_new_secret: &|name| {
                    edited.contains(&Identity::new("", "Secret", namespace, name))
                },
                turns: &|config| self.turns(config),
                now: self.now,
            };
            for mut effect in planner(&transition) {
                effect.causes.extend(
                    sweeper.map(|it| Trigger::in_other(it, Path::root("metadata.name").into())),
                );
                secrets::mask_causes(&mut effect, old.iter().chain(&new));
                effects.push((member, effect));
            }
        }
        effects
    }

    /// A percentage is taken of the whole set, which may be too many.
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
