//! What a change to a Cluster with a topology, or to its class, does to its machines. Both sides are
//! rendered, and each group is then planned like one that is an object of its own.

mod causes;
mod group;

use std::sync::Arc;

use self::group::GroupSides;
pub(crate) use self::group::belongs_to;
use super::Changed;
use crate::adapters::topology::{Blueprint, Rendered};
use crate::model::class::Class;
use crate::model::cluster::Cluster;
use crate::model::size::Size;
use crate::model::{AnyPart, Id, Part};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, Trigger};

type FindTemplate<'a> = Box<dyn Fn(&Id) -> Option<AnyPart> + 'a>;

/// A Cluster and its class, on one side of the change.
struct Side<'a> {
    cluster: &'a Part<Cluster>,
    class: Option<Arc<Part<Class>>>,
    find: FindTemplate<'a>,
}

pub(super) fn plan(changed: &Changed<'_, Cluster>) -> Vec<Effect> {
    let old = changed.old.map(|cluster| Side::new(cluster, changed.before));
    let new = changed.new.map(|cluster| Side::new(cluster, changed.after));
    if let Some((old, new)) = old.as_ref().zip(new.as_ref()) {
        if !old.cluster.topology.is_written {
            let cause = Trigger::at(&new.cluster.topology);
            let note = "the class takes over machines that were made without it";
            return vec![Effect::new(Action::Replace, Count::Unknown, [cause]).noting(note)];
        }
        if new.is_built_like(old) {
            return Vec::new();
        }
    }
    let (was, is) = (Side::render(old.as_ref()), Side::render(new.as_ref()));
    let mut resumed = causes::of_mended_patches(&was, &is);
    resumed.extend(old.iter().zip(&new).flat_map(|(old, new)| new.arrivals_since(old)));

    let mut effects = Vec::new();
    for new in &is {
        let old = same_group(new, &was);
        effects.extend(GroupSides { changed, old, new: Some(new), resumed: &resumed }.effects());
    }
    for old in was.iter().filter(|old| same_group(old, &is).is_none()) {
        effects.extend(GroupSides { changed, old: Some(old), new: None, resumed: &[] }.effects());
    }
    effects
}

/// The size of each group of the topology, in their order, with what it inherits from the class.
pub(crate) fn sizes_in_topology(cluster: &Part<Cluster>, neighbours: Neighbours<'_>) -> Vec<Size> {
    let side = Side::new(cluster, neighbours);
    let blueprint = Blueprint { cluster, class: side.class.as_deref(), find: &side.find };
    blueprint.sections().filter(|section| section.group.is_some()).map(group::size).collect()
}

fn same_group<'r, 'a>(one: &Rendered<'_>, among: &'r [Rendered<'a>]) -> Option<&'r Rendered<'a>> {
    let group = one.section.group?;
    among.iter().find(|other| other.section.group.is_some_and(|other| other.is_same_as(group)))
}

impl<'a> Side<'a> {
    fn new(cluster: &'a Part<Cluster>, neighbours: Neighbours<'a>) -> Self {
        let class = neighbours.follow(&cluster.topology.class);
        Self { cluster, class, find: Box::new(move |id| neighbours.get(id)) }
    }

    fn render(side: Option<&Self>) -> Vec<Rendered<'_>> {
        let Some(side) = side else { return Vec::new() };
        let (cluster, class) = (side.cluster, side.class.as_deref());
        Blueprint { cluster, class, find: &side.find }.sections().map(|it| it.render()).collect()
    }

    fn templates(&self) -> impl Iterator<Item = Id> {
        let templates = self.class.iter().flat_map(|class| &class.templates);
        templates.filter_map(|template| template.reference.target())
    }

    /// Whether all that goes into the rendering is the same, so that it can be saved.
    fn is_built_like(&self, old: &Self) -> bool {
        let class = |side: &Self| side.class.as_ref().map(|class| class.meta.document.clone());
        let template = |side: &Self, id: &Id| (side.find)(id).map(|it| it.meta().document.clone());
        self.cluster.meta.document == old.cluster.meta.document
            && self.cluster.meta.labels == old.cluster.meta.labels
            && class(self) == class(old)
            && self.templates().all(|id| template(self, &id) == template(old, &id))
    }

    /// Cluster API changes nothing of a topology while any template of its class is missing.
    fn arrivals_since(&self, old: &Self) -> Vec<Trigger> {
        let missing = old.templates().filter(|id| (old.find)(id).is_none());
        let arrived = missing.filter_map(|id| (self.find)(&id));
        arrived.map(|template| template.meta().trigger(&template.meta().name)).collect()
    }
}
