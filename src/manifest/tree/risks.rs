//! A deliverer that both sides have may be deleted all the same, and takes its objects with it.

use std::cell::LazyCell;
use std::collections::HashMap;

use serde_json::Value;

use super::node::Node;
use super::pairs::Pairs;
use crate::delivery::{self, ClusterKey, Removal};
use crate::engine::{BundleKind, Standing};
use crate::policy::{Json, Packed};

const REINSTALLED: &str =
    "its release gets another name, namespace or chart, for which Flux first uninstalls it";
const MOVED: &str = "what delivers it moves, and may be pruned before it has been taken over; \
                     first stop what has applied it from deleting it";
const SWEPT: &str = "what delivers it lies in a Namespace that is deleted, or may be";

/// A Namespace that leaves a node which prunes it.
pub(super) struct LostNamespace<'a> {
    pub name: String,
    pub node: &'a Node,
    /// The clusters to which some node still sends a Namespace of that name.
    kept_in: Vec<Option<&'a ClusterKey>>,
}

impl LostNamespace<'_> {
    /// A cluster that is given in another way may be the same, unless it has its own.
    pub(super) fn may_be_in(&self, cluster: Option<&ClusterKey>) -> bool {
        let own = self.node.holder.cluster.as_ref();
        own == cluster || ClusterKey::may_be_same(own, cluster) && !self.kept_in.contains(&cluster)
    }
}

/// Why each of some old nodes may lose its deliverer, by the node's index.
pub(super) fn of(pairs: &Pairs<'_>) -> HashMap<usize, &'static str> {
    let lost = lost_namespaces(pairs);
    let mut risks = HashMap::new();
    for (index, old) in pairs.old.iter().enumerate() {
        let new = pairs.successor(index).and_then(|successor| pairs.new.get(successor));
        let Some((new, deliverer)) = new.zip(old.deliverer.as_ref()) else { continue };
        let is_swept = |lost @ LostNamespace { name, node, .. }: &LostNamespace<'_>| {
            name == deliverer.identity.namespace()
                && lost.may_be_in(deliverer.cluster.as_ref())
                && !(node.holder.is_bootstrapped && node.holder.home != old.holder.home)
        };
        let inherited = || {
            let (parent, risk) =
                old.parent.and_then(|it| Some((pairs.old.get(it)?, *risks.get(&it)?)))?;
            let object = deliverer.object.unpack();
            parent.handling.deletes(&object, Removal::DelivererIsDeleted).then_some(risk)
        };
        let risk = if is_reinstalled(old, new) {
            Some(REINSTALLED)
        } else if is_pruned_in_moving(pairs, old, new) {
            Some(MOVED)
        } else if lost.iter().any(is_swept) {
            Some(SWEPT)
        } else {
            inherited()
        };
        risks.extend(risk.filter(|_| old.standing == Standing::Applied).map(|risk| (index, risk)));
    }
    risks
}

fn is_reinstalled(old: &Node, new: &Node) -> bool {
    let deliverers = old.deliverer.as_ref().zip(new.deliverer.as_ref());
    deliverers.is_some_and(|(old, new)| {
        old.object != new.object && delivery::reinstalls(&old.object.unpack(), &new.object.unpack())
    })
}

fn is_pruned_in_moving(pairs: &Pairs<'_>, old: &Node, new: &Node) -> bool {
    let Some((parent, deliverer)) = old.parent.zip(old.deliverer.as_ref()) else { return false };
    let has_moved = new.parent.is_none() || pairs.successor(parent) != new.parent;
    has_moved
        && prunes_what_moves(pairs, parent)
        && pairs.deletes(parent, &deliverer.object.unpack())
}

/// Files that nothing delivers are applied as one, and a root that is gone may only have been renamed.
fn prunes_what_moves(pairs: &Pairs<'_>, old: usize) -> bool {
    pairs.old.get(old).is_some_and(|node| match node.kind {
        BundleKind::File => false,
        BundleKind::Kustomization | BundleKind::Chart => pairs.successor(old).is_some(),
        BundleKind::Delivered => true,
    })
}

pub(super) fn lost_namespaces<'a>(pairs: &Pairs<'a>) -> Vec<LostNamespace<'a>> {
    let anywhere = LazyCell::new(|| clusters_by_name(pairs.new));
    let mut lost = Vec::new();
    for (index, old) in pairs.old.iter().enumerate() {
        let new = pairs.successor(index).and_then(|successor| pairs.new.get(successor));
        let is_known = new.is_none_or(|new| new.is_rendered() && new.fault().is_none());
        if old.standing != Standing::Applied
            || !is_known
            || new.is_some_and(|it| it.digest == old.digest)
        {
            continue;
        }
        let mut leaving = namespaces_of(old);
        leaving.retain(|namespace| pairs.deletes(index, namespace));
        let in_successor = clusters_by_name(new);
        let kept = if prunes_what_moves(pairs, index) { &in_successor } else { &*anywhere };
        let leaving = leaving.iter().map(Json::name).filter(|name| !kept.contains_key(*name));
        lost.extend(leaving.map(|name| LostNamespace {
            name: name.to_owned(),
            node: old,
            kept_in: anywhere.get(name).cloned().unwrap_or_default(),
        }));
    }
    lost
}

fn namespaces_of(node: &Node) -> Vec<Value> {
    node.output.iter().flat_map(|output| &output.namespaces).map(Packed::unpack).collect()
}

/// The clusters to which these nodes send each Namespace.
fn clusters_by_name<'a>(
    nodes: impl IntoIterator<Item = &'a Node>,
) -> HashMap<String, Vec<Option<&'a ClusterKey>>> {
    let mut clusters = HashMap::<_, Vec<_>>::new();
    for node in nodes {
        for namespace in namespaces_of(node) {
            clusters
                .entry(namespace.name().to_owned())
                .or_default()
                .push(node.holder.cluster.as_ref());
        }
    }
    clusters
}
