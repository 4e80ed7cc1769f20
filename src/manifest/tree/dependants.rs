//! The inputs of a remote chart do not show what it yields. A change may reach its machines
//! although it has not changed itself: through a class that it names, or through its Namespace.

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
    let reason = |node: &Node| {
        let holds_it = |lost: &&LostNamespace<'_>| {
            (node.holder.namespace.as_ref() == Some(&lost.name) || node.has_word(&lost.name))
                && lost.may_be_in(node.holder.cluster.as_ref())
                && lost.node.holder.may_share_cluster(&node.holder)
        };
        let of_namespace = |lost: &LostNamespace<'_>| {
            format!("it may lie in the Namespace {}, which goes", lost.name)
        };
        let class = classes.iter().find(|class| node.has_word(class));
        let of_class =
            class.map(|class| format!("it names the ClusterClass {class}, which changes"));
        of_class.or_else(|| namespaces.iter().find(holds_it).map(of_namespace))
    };
    opaque.into_iter().filter_map(|node| Some((node.digest, reason(node)?))).collect()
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
