//! Which old node each new one takes the place of.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;

use super::node::Node;
use super::risks;
use crate::delivery::Removal;
use crate::engine::{BundleKind, Standing, raises_allow_wipe};

/// A node before and after a change. At least one of the two is there.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub old: Option<&'a Node>,
    pub new: Option<&'a Node>,
    /// Why its deliverer may be deleted, although both sides have it.
    pub risk: Option<&'static str>,
}

/// A node has an index on its own side, and a pair has a number. That is the index of its new node,
/// or else the count of the new nodes plus the index of its old one.
pub(super) struct Pairs<'a> {
    pub old: &'a [Node],
    pub new: &'a [Node],
    /// The index of the new node for each old one, and the reverse.
    successors: Vec<Option<usize>>,
    predecessors: Vec<Option<usize>>,
    /// By the index of the old node.
    risks: HashMap<usize, &'static str>,
}

impl<'a> Pairs<'a> {
    pub(super) fn of(old: &'a [Node], new: &'a [Node]) -> Self {
        let mut pairs = Self {
            old,
            new,
            successors: vec![None; old.len()],
            predecessors: vec![None; new.len()],
            risks: HashMap::new(),
        };
        let deliverer =
            |node: &'a Node| node.deliverer.as_ref().map(|it| (&it.identity, &it.cluster));
        pairs.join(|it| Some((it.standing, it.kind, &it.holder.home, deliverer(it), it.digest)));
        pairs.join(|it| Some((it.standing, it.kind, &it.holder.home, deliverer(it))));
        // A deliverer may have moved to another root.
        pairs.join(|it| Some((it.standing, deliverer(it)?, it.digest)));
        pairs.join(|it| Some((it.standing, deliverer(it)?)));
        // A root may have become a part of another.
        let is_live =
            |it: &Node| it.kind == BundleKind::Kustomization && it.standing != Standing::Dormant;
        pairs.join(|it| is_live(it).then_some(&it.holder.home));
        pairs.risks = risks::of(&pairs);
        pairs
    }

    /// Pairs the nodes that are still single and have the same key, in their order.
    fn join<K: Eq + Hash>(&mut self, key: impl Fn(&'a Node) -> Option<K>) {
        let mut singles = HashMap::<_, Vec<_>>::new();
        for (index, (node, successor)) in self.old.iter().zip(&self.successors).enumerate().rev() {
            if let Some(key) = successor.is_none().then(|| key(node)).flatten() {
                singles.entry(key).or_default().push(index);
            }
        }
        for (index, (node, predecessor)) in self.new.iter().zip(&mut self.predecessors).enumerate()
        {
            if predecessor.is_none() {
                *predecessor = key(node).and_then(|key| singles.get_mut(&key)?.pop());
                if let Some(successor) = predecessor.and_then(|old| self.successors.get_mut(old)) {
                    *successor = Some(index);
                }
            }
        }
    }

    pub(super) fn number_of_old(&self, index: usize) -> usize {
        self.successor(index).unwrap_or(self.new.len() + index)
    }

    pub(super) fn successor(&self, old: usize) -> Option<usize> {
        *self.successors.get(old)?
    }

    pub(super) fn predecessor(&self, new: usize) -> Option<usize> {
        *self.predecessors.get(new)?
    }

    /// The index of the old node of the pair with this number.
    pub(super) fn old_index(&self, number: usize) -> Option<usize> {
        number.checked_sub(self.new.len()).or_else(|| self.predecessor(number))
    }

    pub(super) fn get(&self, number: usize) -> Pair<'a> {
        Pair {
            old: self.old_index(number).and_then(|it| self.old.get(it)),
            new: self.new.get(number),
            risk: self.old_index(number).and_then(|it| self.risks.get(&it).copied()),
        }
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = usize> {
        let gone = (0..self.old.len()).filter(|old| self.successor(*old).is_none());
        (0..self.new.len()).chain(gone.map(|old| self.number_of_old(old)))
    }

    /// The pair itself if it has a new node, or else the nearest above it that has.
    pub(super) fn nearest_survivor(&self, number: usize) -> Option<usize> {
        self.new.get(number).map(|_| number).or_else(|| {
            let mut above =
                std::iter::successors(self.old_index(number), |it| self.old.get(*it)?.parent);
            above.find_map(|old| self.successor(old))
        })
    }

    /// Whether the change raises `allow-wipe` on the pair's deliverer, or on one above it.
    pub(super) fn has_consent(&self, number: usize) -> bool {
        let first = self.nearest_survivor(number);
        let mut numbers = std::iter::successors(first, |number| self.new.get(*number)?.parent);
        numbers.any(|number| {
            let object = |node: Option<&Node>| Some(node?.deliverer.as_ref()?.object.unpack());
            let Pair { old, new, .. } = self.get(number);
            object(old).zip(object(new)).is_some_and(|(old, new)| raises_allow_wipe(&old, &new))
        })
    }

    /// Whether the deliverer of an old node leaves the files, and nothing deletes it.
    pub(super) fn is_left_behind(&self, old: usize) -> bool {
        let Some(node) = self.old.get(old).filter(|_| self.successor(old).is_none()) else {
            return false;
        };
        let Some((parent, deliverer)) = node.parent.zip(node.deliverer.as_ref()) else {
            return false;
        };
        !self.deletes(parent, &deliverer.object.unpack())
    }

    /// Whether an object that an old node has yielded is deleted when it no longer does.
    pub(super) fn deletes(&self, old: usize, object: &Value) -> bool {
        match self.get(self.number_of_old(old)) {
            Pair { new: Some(new), .. } => new.handling.deletes(object, Removal::LeftTheSource),
            Pair { old: gone, .. } => {
                gone.is_some_and(|it| it.handling.deletes(object, Removal::DelivererIsDeleted))
                    && !self.is_left_behind(old)
            }
        }
    }
}

impl<'a> Pair<'a> {
    pub(super) fn nodes(self) -> impl Iterator<Item = &'a Node> {
        self.new.into_iter().chain(self.old)
    }

    pub(super) fn both(self) -> Option<(&'a Node, &'a Node)> {
        self.old.zip(self.new)
    }

    /// Whether it yields other objects, or sends them to another cluster.
    pub(super) fn is_edited(self) -> bool {
        self.both().is_none_or(|(old, new)| {
            let is_in_other_cluster = old.holder.nearness(&new.holder).is_none();
            old.digest != new.digest || is_in_other_cluster || old.standing != new.standing
        })
    }

    /// Whether anything about it has changed, so that it has to be rendered.
    pub(super) fn is_touched(self) -> bool {
        self.is_edited()
            || self.risk.is_some()
            || self.both().is_some_and(|(old, new)| {
                let assumptions = |node: &'a Node| node.parts.iter().map(|part| &part.assumption);
                old.handling != new.handling
                    || old.holder.home != new.holder.home
                    || !assumptions(old).eq(assumptions(new))
            })
    }
}
