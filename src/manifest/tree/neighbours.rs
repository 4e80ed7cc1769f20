//! The nodes that have not changed, and yet have to be rendered, since their objects may have to do
//! with changed ones. A node cannot yield a name unless its inputs have the words for it.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::change::Reading;
use super::contents::Digest;
use super::node::Node;
use super::pairs::Pair;
use super::references::{Name, Objects, Yields, classes_reached, gather_references, objects_of};
use crate::engine::{BundleKind, Standing};
use crate::policy::Json;

/// What a changed object refers to only sharpens a plan, so not many nodes are opened for it.
const MOST_OPENED_FOR_DETAIL: usize = 16;
const SERVER_KINDS: [&str; 3] = ["BareMetalHost", "Hardware", "NodeConfig"];
/// The keys of the values that no two servers may share.
const ADDRESS_KEYS: [&str; 3] = ["bootMACAddress", "mac", "address"];

pub(super) fn of_changes(reading: &Reading<'_>, asked_about: &[usize]) -> Vec<Digest> {
    let pairs = reading.pairs();
    let is_closed = |it: &&Node| !it.is_rendered() && it.standing == Standing::Applied;
    // The patches of a sketch may give its charts any of their values.
    let charts = pairs.new.iter().filter(|node| node.mentions().machines);
    let parents: HashSet<_> =
        charts.filter_map(|node| pairs.new.get(node.parent?)).map(|it| it.digest).collect();
    let may_yield_machines = |it: &&Node| it.mentions().machines || parents.contains(&it.digest);
    let closed = pairs.new.iter().filter(is_closed).filter(may_yield_machines);
    let mut search = Search { closed: closed.collect(), found: Vec::new() };
    if search.closed.is_empty() {
        return Vec::new();
    }
    let is_wanted = |node: &&Node| reading.shared.wanted.contains(&node.digest);
    let wanted = pairs.new.iter().filter(is_wanted);
    let open = Vec::from_iter(wanted.map(|node| (node, objects_of(&reading.new, Some(node)))));
    let classes = open.iter().flat_map(|(_, objects)| objects);
    let classes = Vec::from_iter(classes.filter(|(name, _)| name.kind == "ClusterClass"));

    for pair in asked_about.iter().map(|it| pairs.get(*it)).filter(|pair| pair.is_touched()) {
        search.add_for_change(reading, pair, &classes);
    }
    let defined = open.iter().flat_map(|(_, objects)| objects.keys());
    let defined: HashSet<_> = defined.map(|it| (&it.kind, &it.name)).collect();
    for (node, objects) in &open {
        let mut references = BTreeSet::new();
        objects
            .iter()
            .for_each(|(name, it)| gather_references(it.at("spec"), name, &mut references));
        references.retain(|it| !defined.contains(&(&it.kind, &it.name)));
        for reference in references {
            search.add_nearest(node, |other| {
                other.has_word(&reference.kind) && may_name(other, &reference)
            });
        }
    }
    search.found
}

struct Search<'a> {
    closed: Vec<&'a Node>,
    found: Vec<Digest>,
}

impl Search<'_> {
    fn add_for_change(
        &mut self,
        reading: &Reading<'_>,
        pair: Pair<'_>,
        classes: &[(&Name, &Value)],
    ) {
        let yields = Yields::of(reading, pair);
        let changed = yields.changed();
        let classes = classes_reached(classes.iter().copied(), &changed);
        let names = Vec::from_iter(changed.keys().copied().chain(classes));
        let all = if yields.new.is_empty() { &yields.old } else { &yields.new };
        for node in pair.nodes().filter(|it| it.standing == Standing::Applied && !names.is_empty())
        {
            let may_refer = |other: &Node| {
                names.iter().any(|name| may_reach(name, node, other) && may_name(other, name))
                    && !is_twin(other, node, all)
            };
            self.found.extend(self.closed.extract_if(.., |it| may_refer(it)).map(|it| it.digest));
            self.add_servers(node, all, &changed);
        }
    }

    /// A group's servers are chosen by their labels, and a server's addresses must be its own.
    fn add_servers(&mut self, node: &Node, all: &Objects, changed: &HashMap<&Name, &Value>) {
        let has_servers = |other: &Node| SERVER_KINDS.iter().any(|kind| other.has_word(kind));
        let namespaces = BTreeSet::from_iter(changed.keys().map(|name| &*name.namespace));
        self.add_nearest(node, |other| {
            let is_beside = namespaces.iter().any(|it| may_be_in(other, it));
            has_servers(other) && is_beside && !is_twin(other, node, all)
        });
        let mut addresses = BTreeSet::new();
        let servers = changed.iter().filter(|(name, _)| SERVER_KINDS.contains(&&*name.kind));
        servers.for_each(|(_, server)| gather_addresses(server.at("spec"), &mut addresses));
        if !addresses.is_empty() {
            self.add_nearest(node, |other| {
                let mut texts = other.inputs().map(|it| it.contents.text().to_ascii_lowercase());
                let has_one = |text: String| addresses.iter().any(|it| text.contains(it));
                has_servers(other) && !is_twin(other, node, all) && texts.any(has_one)
            });
        }
    }

    fn add_nearest(&mut self, near: &Node, is_wanted: impl Fn(&Node) -> bool) {
        let nearness = |other: &&Node| near.holder.nearness(&other.holder);
        let mut found = self.closed.clone();
        found.retain(|other| nearness(other).is_some() && is_wanted(other));
        // If very many match, the name is a common one and says little.
        if found.len() > MOST_OPENED_FOR_DETAIL {
            let nearest = found.iter().map(nearness).max().flatten();
            found.retain(|other| nearness(other) == nearest);
        }
        if found.len() <= MOST_OPENED_FOR_DETAIL {
            self.found.extend(found.iter().map(|node| node.digest));
        }
    }
}

/// Whether an object of one node may be in the cluster of another.
fn may_reach(name: &Name, from: &Node, to: &Node) -> bool {
    match name.kind.as_str() {
        // A Cluster has to get its class from somewhere.
        "ClusterClass" => true,
        kind if kind == "Namespace" || kind.ends_with("Template") => {
            from.holder.may_share_cluster(&to.holder)
        }
        _ => from.holder.nearness(&to.holder).is_some(),
    }
}

/// Whether a node may hold the object, or one that refers to it or goes with it.
fn may_name(node: &Node, Name { kind, namespace, name }: &Name) -> bool {
    match kind.as_str() {
        "CustomResourceDefinition" => name.split_once('.').is_some_and(|(_, it)| node.has_word(it)),
        "Namespace" => may_be_in(node, name),
        // Both a class and its Clusters may get their namespace from whoever applies them.
        "ClusterClass" => node.can_spell(name),
        _ => may_be_in(node, namespace) && node.can_spell(name),
    }
}

fn may_be_in(node: &Node, namespace: &str) -> bool {
    matches!(namespace, "" | "default") || node.can_spell(namespace)
}

/// Whether an undelivered node seems to have all the objects of another, so that it goes to another
/// cluster. A lone object or a template may just as well be referred to.
fn is_twin(other: &Node, node: &Node, objects: &Objects) -> bool {
    let is_whole = |name: &Name| name.kind == "Cluster" || SERVER_KINDS.contains(&&*name.kind);
    let has = |name: &Name| other.has_word(&name.kind) && may_name(other, name);
    [other.kind, node.kind].iter().all(|kind| *kind != BundleKind::Delivered)
        && objects.keys().any(is_whole)
        && objects.keys().all(has)
}

fn gather_addresses(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_addresses(item, found)),
        Value::Object(members) => {
            let addresses = ADDRESS_KEYS.iter().map(|key| value.text(key));
            found.extend(addresses.filter(|it| !it.is_empty()).map(str::to_ascii_lowercase));
            members.values().for_each(|member| gather_addresses(member, found));
        }
        _ => {}
    }
}
