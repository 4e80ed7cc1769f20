//! The inputs of a remote chart do not show what it yields. A change may reach its machines
//! although it has not changed itself: through a class that it uses, or through a Namespace.

use std::collections::{BTreeSet, HashMap};

use super::change::Reading;
use super::contents::Digest;
use super::node::Node;
use super::pairs::Pairs;
use super::references::{Yields, classes_reached, objects_of};
use super::risks::{LostNamespace, lost_namespaces};
use crate::engine::Standing;
use crate::policy::Json;

/// The opaque nodes that a change may reach, by their digests, each with a clause that says how.
pub(super) fn of_changes(reading: &Reading<'_>, asked_about: &[usize]) -> HashMap<Digest, String> {
    let pairs = reading.pairs();
    let may_hide_machines = |node: &&Node| {
        node.standing == Standing::Applied
            && node.is_opaque()
            && !node.is_unrelated(&reading.new.scope)
    };
    let opaque = Vec::from_iter(pairs.new.iter().filter(may_hide_machines));
    if opaque.is_empty() {
        return HashMap::new();
    }
    let classes = edited_classes(reading, &pairs, asked_about);
    let namespaces = lost_namespaces(&pairs);
    let reason = |node: &Node| how_it_is_reached(node, &classes, &namespaces);
    opaque.into_iter().filter_map(|node| Some((node.digest, reason(node)?))).collect()
}

/// A chart may take any class or Namespace by its own default, so its inputs rule out none.
fn how_it_is_reached(
    node: &Node,
    edited_classes: &BTreeSet<String>,
    lost_namespaces: &[LostNamespace<'_>],
) -> Option<String> {
    if let Some(class) = edited_classes.first() {
        return Some(format!("it may use the ClusterClass {class}, which changes"));
    }
    let lost = lost_namespaces.iter().find(|lost| {
        lost.may_be_in(node.holder.cluster.as_ref())
            && lost.node.holder.may_share_cluster(&node.holder)
    })?;
    Some(format!("it may have objects in the Namespace {}, which goes", lost.name))
}

/// The names of the classes that are edited, or whose templates are.
fn edited_classes(
    reading: &Reading<'_>,
    pairs: &Pairs<'_>,
    asked_about: &[usize],
) -> BTreeSet<String> {
    let with_classes = pairs
        .new
        .iter()
        .filter(|node| node.is_rendered() && reading.shared.wanted.contains(&node.digest));
    let mut classes =
        Vec::from_iter(with_classes.flat_map(|it| objects_of(&reading.new, Some(it))));
    classes.retain(|(name, _)| name.kind == "ClusterClass");
    let mut names = BTreeSet::new();
    let edited = asked_about.iter().map(|number| pairs.get(*number));
    for pair in edited.filter(|pair| !classes.is_empty() && pair.is_edited()) {
        let yields = Yields::of(reading, pair);
        let mut changed = yields.changed();
        // No Cluster has run with what is new, and none rolls for a label.
        changed.retain(|name, _| {
            let [old, new] =
                [&yields.old, &yields.new].map(|side| Some(side.get(*name)?.at("spec")));
            old.is_some() && old != new
        });
        let reached = classes_reached(classes.iter().map(|(name, it)| (name, it)), &changed);
        names.extend(reached.into_iter().map(|class| class.name.clone()));
    }
    names
}
