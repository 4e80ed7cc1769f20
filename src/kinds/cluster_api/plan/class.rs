//! The edits to a class, or to its templates, that replace the machines of its clusters.

use super::Changed;
use crate::model::class::{Class, Patch, PatchDefinition, Slot};
use crate::model::cluster::Cluster;
use crate::model::{Block, Location, Part};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, Trigger};

/// Reports a change to a class whose Clusters are not known. A Cluster that is in view, and is
/// certain to use the class, reports for itself what the change does to it.
pub(super) fn plan(changed: &Changed<'_, Class>) -> Option<Effect> {
    let (old, new) = changed.old.zip(changed.new)?;
    let has_clusters = |side: Neighbours<'_>| !side.naming::<Cluster>(new.id()).found.is_empty();
    let note = if changed.after.may_be_named_by::<Cluster>(new.id()) {
        "in every Cluster that names this class through a variable"
    } else if has_clusters(changed.before) || has_clusters(changed.after) {
        return None;
    } else {
        "in every Cluster of this class, of which none is in view"
    };
    let mut slots = Vec::from_iter(old.templates.iter().map(|template| &template.slot));
    slots.retain(|slot| **slot != Slot::InfrastructureCluster);
    slots.dedup();
    let mut causes = Vec::new();
    for slot in slots {
        let was = Source { class: old, slot, neighbours: changed.before };
        let is = Source { class: new, slot, neighbours: changed.after };
        causes.extend(is.template_edits_since(&was));
        causes.extend(is.patch_edit_since(&was));
        let workers = new.worker_class(slot).zip(old.worker_class(slot));
        let moved = workers.filter(|(is, was)| is.failure_domain != was.failure_domain);
        causes.extend(moved.map(|(is, _)| Trigger::at(&is.failure_domain)));
    }
    causes.dedup();
    (!causes.is_empty()).then(|| Effect::new(Action::Replace, Count::Unknown, causes).noting(note))
}

/// What one group of a topology is built from, on one side of a change.
pub(super) struct Source<'a> {
    pub class: &'a Part<Class>,
    pub slot: &'a Slot,
    pub neighbours: Neighbours<'a>,
}

/// A patch that reaches the templates of a slot.
struct Reaching<'a> {
    patch: &'a Patch,
    /// Its definition for those templates. A patch that an extension makes has none.
    definition: Option<&'a Block<PatchDefinition>>,
}

impl Source<'_> {
    /// What differs in the templates. Each of these is certain to replace the group's machines.
    pub(super) fn template_edits_since(&self, old: &Source<'_>) -> Vec<Trigger> {
        let mut causes = Vec::new();
        for (was, is) in old.class.templates_for(old.slot).zip(self.class.templates_for(self.slot))
        {
            let before = was.reference.target().and_then(|id| old.neighbours.get(&id));
            let after = is.reference.target().and_then(|id| self.neighbours.get(&id));
            if let Some((before, after)) = before.zip(after) {
                let edits = after.meta().rolling_edits(before.meta());
                causes.extend(edits.into_iter().map(|edit| after.meta().trigger(edit.field)));
            } else if let Some(field) = is.reference.difference_from(&was.reference) {
                causes.push(self.class.meta.trigger(field));
            }
        }
        causes
    }

    /// The first difference in the patches. Whether they then give other templates is not worked out.
    pub(super) fn patch_edit_since(&self, old: &Source<'_>) -> Option<Trigger> {
        let (before, after) = (old.patches(), self.patches());
        let same = before.iter().zip(&after).take_while(|(was, is)| is.does_same_as(was)).count();
        let place = match after.get(same) {
            Some(edited) => edited.location(),
            None if same < before.len() => &self.class.patches.location,
            None => return None,
        };
        Some(self.class.meta.trigger(place))
    }

    /// Keeps those of the variables' `names` that a patch for these templates may read.
    pub(super) fn keep_used_variables(&self, names: &mut Vec<&str>) {
        let patches = self.patches();
        names.retain(|name| patches.iter().any(|patch| patch.may_read(name)));
    }

    /// The inline patches come first, and then those of extensions, which may reach any template.
    fn patches(&self) -> Vec<Reaching<'_>> {
        let templates = Vec::from_iter(self.class.templates_for(self.slot));
        let mut reaching = Vec::new();
        for patch in &self.class.patches {
            for definition in &patch.definitions {
                if templates.iter().any(|template| definition.selector.may_select(template)) {
                    reaching.push(Reaching { patch, definition: Some(definition) });
                }
            }
        }
        let external = self.class.patches.iter().filter(|patch| patch.extension.is_written());
        reaching.extend(external.map(|patch| Reaching { patch, definition: None }));
        reaching
    }
}

impl Reaching<'_> {
    fn location(&self) -> &Location {
        self.definition.map_or(&self.patch.extension.location, |definition| &definition.location)
    }

    fn does_same_as(&self, other: &Reaching<'_>) -> bool {
        self.patch.enabled_if == other.patch.enabled_if
            && self.patch.extension == other.patch.extension
            && self.definition.map(|it| &it.operations) == other.definition.map(|it| &it.operations)
    }

    /// Templates are not parsed, so any mention of the name counts.
    fn may_read(&self, variable: &str) -> bool {
        let Some(definition) = self.definition else { return true };
        let sources = definition.operations.iter().flat_map(|it| [&it.variable, &it.template]);
        sources.chain([&self.patch.enabled_if]).any(|text| text.as_str().contains(variable))
    }
}
