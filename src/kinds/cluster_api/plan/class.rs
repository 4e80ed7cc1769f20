//! The edits to a class, or to its templates, that may replace machines of Clusters not in view.

use super::Changed;
use crate::adapters::topology::template_differences;
use crate::model::class::{Class, ClassTemplate, Makes, Patch, PatchDefinition, Slot};
use crate::model::cluster::Cluster;
use crate::model::group::ControlPlaneTemplate;
use crate::model::{AnyPart, Block, Location, Part, Role};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, FieldPath, Trigger};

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
        let was = Offer { class: old, slot, neighbours: changed.before };
        let is = Offer { class: new, slot, neighbours: changed.after };
        let of_class = is.setting_edits_since(&was).into_iter().map(|it| new.meta.trigger(it));
        for cause in is.template_edits_since(&was).into_iter().chain(of_class) {
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
    }
    (!causes.is_empty()).then(|| Effect::new(Action::Replace, Count::Unknown, causes).noting(note))
}

/// What a class offers for one sort of group, on one side of a change.
struct Offer<'a> {
    class: &'a Part<Class>,
    slot: &'a Slot,
    neighbours: Neighbours<'a>,
}

/// A patch that reaches the templates of a slot.
struct Reaching<'a> {
    patch: &'a Patch,
    /// Its definition for those templates. A patch that an extension makes has none.
    definition: Option<&'a Block<PatchDefinition>>,
}

impl Offer<'_> {
    fn template_edits_since(&self, old: &Offer<'_>) -> Vec<Trigger> {
        let mut causes = Vec::new();
        for (was, is) in old.class.templates_for(old.slot).zip(self.class.templates_for(self.slot))
        {
            let other_name = is.reference.difference_from(&was.reference);
            match (old.written(was), self.written(is)) {
                (Some(before), Some(after)) => {
                    let fields = edited_fields(&before, &after, is.makes).into_iter();
                    causes.extend(fields.map(|field| match &other_name {
                        Some(name) => self.class.meta.trigger(name.clone()),
                        None => after.meta().trigger(field),
                    }));
                }
                (None, None) => causes.extend(other_name.map(|it| self.class.meta.trigger(it))),
                _ => causes.push(self.class.meta.trigger(&is.reference.name)),
            }
        }
        causes
    }

    fn written(&self, template: &ClassTemplate) -> Option<AnyPart> {
        self.neighbours.get(&template.reference.target()?)
    }

    /// The edited fields of the class itself. Without a Cluster no patch can be rendered, so every
    /// edit of one counts, and so does every edit of what one may read.
    fn setting_edits_since(&self, old: &Offer<'_>) -> Vec<FieldPath> {
        let (before, after) = (old.patches(), self.patches());
        let same = before.iter().zip(&after).take_while(|(was, is)| is.does_same_as(was)).count();
        let removed = (same < before.len()).then_some(&self.class.patches.location);
        let mut edited = Vec::from_iter(after.get(same).map(Reaching::location).or(removed));

        let is_read = |name: &str| after.iter().any(|patch| patch.may_read(name));
        for variable in self.class.variables.iter().filter(|it| is_read(it.name.as_str())) {
            let was = old.class.variable(variable.name.as_str());
            if was.map(|it| it.defaults()).unwrap_or_default() != variable.defaults() {
                edited.push(&variable.name.location);
            }
        }
        if let Some((was, is)) = old.class.passed_on(old.slot).zip(self.class.passed_on(self.slot))
        {
            let maps = [(&was.labels, &is.labels), (&was.annotations, &is.annotations)];
            let maps = maps.into_iter().filter(|(was, is)| was != is && is_read("metadata"));
            edited.extend(maps.map(|(_, is)| &is.location));
            edited.extend(
                (was.failure_domains != is.failure_domains).then_some(&is.failure_domains.location),
            );
        }
        if let Some((was, is)) =
            old.class.worker_class(old.slot).zip(self.class.worker_class(self.slot))
        {
            edited.extend(
                (was.failure_domain != is.failure_domain).then_some(&is.failure_domain.location),
            );
            let is_let_go = was.rollout.is_on_delete() && !is.rollout.is_on_delete();
            edited.extend(is_let_go.then_some(&is.rollout.strategy.location));
        }
        edited.into_iter().map(FieldPath::from).collect()
    }

    /// In the order in which they are applied. An extension may reach any template.
    fn patches(&self) -> Vec<Reaching<'_>> {
        let templates = Vec::from_iter(self.class.templates_for(self.slot));
        let mut reaching = Vec::new();
        for patch in &self.class.patches {
            for definition in &patch.definitions {
                if templates.iter().any(|template| definition.selector.may_select(template)) {
                    reaching.push(Reaching { patch, definition: Some(definition) });
                }
            }
            reaching.extend(
                patch.extension.is_written().then_some(Reaching { patch, definition: None }),
            );
        }
        reaching
    }
}

fn edited_fields(before: &AnyPart, after: &AnyPart, makes: Makes) -> Vec<FieldPath> {
    let (old, new) = (before.meta(), after.meta());
    if old.document == new.document {
        return Vec::new();
    }
    if makes != Makes::ControlPlane {
        let differences = template_differences(&old.document.unpack(), &new.document.unpack());
        return differences.into_iter().map(|difference| difference.field).collect();
    }
    let typed = ControlPlaneTemplate::of(before).zip(ControlPlaneTemplate::of(after));
    let forced = typed.into_iter().flat_map(|(was, is)| is.rollout.forced_since(&was.rollout));
    new.rolling_edits(old).into_iter().map(|edit| edit.field).chain(forced).collect()
}

impl Reaching<'_> {
    fn location(&self) -> &Location {
        self.definition.map_or(&self.patch.extension.location, |definition| &definition.location)
    }

    fn does_same_as(&self, other: &Reaching<'_>) -> bool {
        let kind = |it: &Reaching<'_>| it.definition.map(|it| it.selector.kind.as_str().to_owned());
        self.patch.enabled_if == other.patch.enabled_if
            && self.patch.extension == other.patch.extension
            && kind(self) == kind(other)
            && self.definition.map(|it| &it.operations) == other.definition.map(|it| &it.operations)
    }

    /// Any mention of the name counts.
    fn may_read(&self, name: &str) -> bool {
        let Some(definition) = self.definition else { return true };
        let sources = definition.operations.iter().flat_map(|it| [&it.variable, &it.template]);
        sources.chain([&self.patch.enabled_if]).any(|text| text.as_str().contains(name))
    }
}
