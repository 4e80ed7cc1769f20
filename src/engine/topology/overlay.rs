//! The objects in view, together with those that one topology is rendered to.

use serde_json::Value;

use crate::engine::ReviewContext;
use crate::model::{AnyPart, Id};
use crate::neighbours::views;
use crate::policy::{
    Access, Answer, Erased, Freshness, Inventory, Lookup, LookupBackend, Origin, ViewType,
};

pub(super) struct Overlay<'a> {
    below: Lookup<'a>,
    rendered: Inventory,
    /// The Cluster, whose rendered form takes the place of the written one.
    cluster: Id,
}

impl<'a> Overlay<'a> {
    pub(super) fn new(context: ReviewContext<'a>, cluster: &Value, objects: &[Value]) -> Self {
        let files = [views::FILES];
        let sources =
            if context.caller.origin == Origin::File { &files[..] } else { &views::WATCHED };
        let mut rendered = Inventory::default();
        objects.iter().chain([cluster]).for_each(|object| rendered.add(sources, object));
        Self { below: context.lookup, rendered, cluster: Id::of(cluster) }
    }
}

impl LookupBackend for Overlay<'_> {
    fn named(
        &self,
        view: &ViewType,
        namespace: &str,
        name: &str,
        how: Freshness,
    ) -> Answer<Erased> {
        self.below.0.named(view, namespace, name, how)
    }

    /// The model is read only through lists.
    fn listed(&self, view: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        let mut found = self.below.0.listed(view, key)?;
        found.retain(|it| {
            it.downcast_ref::<AnyPart>().is_none_or(|it| it.meta().id != self.cluster)
        });
        found.extend(self.rendered.listed(view, key).into_iter().flatten());
        Some(found)
    }

    fn count(&self, view: &ViewType, key: &str) -> usize {
        self.below.0.count(view, key)
    }

    fn holders(&self, view: &ViewType, key: &str) -> Box<dyn Iterator<Item = Erased> + '_> {
        self.below.0.holders(view, key)
    }

    fn is_dropped(&self, identity: [&str; 4]) -> bool {
        self.below.0.is_dropped(identity)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        self.below.0.permits(access)
    }
}
