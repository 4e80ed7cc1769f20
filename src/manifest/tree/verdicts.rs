//! Which changes cannot be followed. Whatever has changed is either rendered on both sides, known
//! not to matter, or named here.

use std::collections::{BTreeSet, HashSet};

use super::change::Reading;
use super::contents::Mentions;
use super::node::Node;
use super::pairs::{Pair, Pairs};
use super::part::{Fault, Part, PartInput, Work};
use super::reader::Reader;
use super::{Extent, dependants, holds, unread};
use crate::delivery::Tool;
use crate::engine::{self, BundleKind, Standing};
use crate::manifest::renderer::{Recipe, Role};
use crate::manifest::{Unseen, kustomize};

/// A repository may have a chart for each of a hundred applications.
const MOST_NOTES: usize = 20;
const PATCHING_KEYS: [&str; 6] =
    ["patches", "patchesJson6902", "patchesStrategicMerge", "replacements", "transformers", "vars"];
const COMPARE_LIVE: &str = "compare with the cluster, by --live";

#[derive(Default)]
pub(super) struct Verdicts {
    pub unseen: Vec<Unseen>,
    pub notes: Vec<String>,
    /// The numbers of the pairs whose objects may not all be known.
    pub incomplete: HashSet<usize>,
}

struct Judge<'a> {
    reading: &'a Reading<'a>,
    pairs: Pairs<'a>,
    /// For each node of a side, whether it or a descendant may yield machines.
    old_machines: Vec<bool>,
    new_machines: Vec<bool>,
    /// Whether any root or deliverer with machines is gone.
    has_losses: bool,
}

pub(super) fn of(reading: &Reading<'_>, asked_about: &[usize]) -> Verdicts {
    let judge = Judge::new(reading);
    let mut verdicts = Verdicts::default();
    for number in asked_about {
        judge.add(*number, &mut verdicts);
    }
    if reading.extent() == Extent::Changes {
        verdicts.unseen.extend(judge.hidden_dependants(asked_about));
    }
    let mut seen = HashSet::new();
    verdicts.notes.retain(|note| seen.insert(note.clone()));
    if let Some(rest @ 1..) = verdicts.notes.len().checked_sub(MOST_NOTES) {
        verdicts.notes.truncate(MOST_NOTES);
        verdicts.notes.push(format!("{rest} more sources are not built"));
    }
    if reading.old.is_cut_short || reading.new.is_cut_short {
        let why = "they go on for over 20 levels or 50,000 sources";
        verdicts.notes.push(format!("the objects of Flux and Argo CD are not all followed: {why}"));
        let fault = fault(why, "name a part of the repository");
        verdicts.unseen.push(Unseen::new(
            "The objects of Flux and Argo CD",
            fault.why,
            fault.way_out,
        ));
    }
    if reading.extent() == Extent::Changes && reading.compares() {
        unread::account(reading, asked_about, &mut verdicts);
    }
    verdicts
}

impl<'a> Judge<'a> {
    fn new(reading: &'a Reading<'a>) -> Self {
        let pairs = reading.pairs();
        let old_machines = with_machines(&reading.old);
        let mut gone =
            old_machines.iter().enumerate().filter(|(it, _)| pairs.successor(*it).is_none());
        let has_losses = gone.any(|(_, has_machines)| *has_machines);
        Self { reading, new_machines: with_machines(&reading.new), old_machines, has_losses, pairs }
    }

    fn add(&self, number: usize, verdicts: &mut Verdicts) {
        let pair = self.pairs.get(number);
        let scope = &self.reading.new.scope;
        let Some(node) = pair.nodes().find(|node| node.standing == Standing::Applied) else {
            if pair.nodes().any(|node| node.fault().is_some()) {
                verdicts.incomplete.insert(number);
            }
            return;
        };
        let is_refused = node.recipes().any(|recipe| !recipe.refused().is_empty());
        let matters = pair.nodes().any(|node| node.may_matter(scope)) || is_refused;
        let failure = pair.nodes().find_map(Node::fault).filter(|_| matters);
        if failure.is_some() {
            verdicts.incomplete.insert(number);
        }
        if pair.nodes().all(|node| node.is_unrelated(scope)) {
            return;
        }
        let hiding = failure.filter(|_| is_refused || self.failure_hides_change(number)).cloned();
        let doubt = hiding.or_else(|| self.hidden_change(number));
        let is_told = doubt.is_some() && self.reading.extent() == Extent::Changes;
        let is_news = pair.is_touched() || node.mentions().machines || is_refused;
        let own_failure = pair.new.and_then(Node::fault).filter(|_| matters && is_news && !is_told);
        verdicts.notes.extend(own_failure.map(|fault| note(node, fault)));
        verdicts.unseen.extend(doubt.map(|fault| self.unseen(number, node, fault)));
    }

    /// The nodes that have not changed and cannot be rendered, and that the change may reach.
    fn hidden_dependants(&self, asked_about: &[usize]) -> Vec<Unseen> {
        let reasons = dependants::of_changes(self.reading, asked_about);
        let unseen = |(number, node): (usize, &Node)| {
            let Fault { why, way_out } = node.fault()?;
            let fault = fault(&format!("{}, and {why}", reasons.get(&node.digest)?), way_out);
            let has_run = self.pairs.predecessor(number).is_some();
            (has_run && !self.failure_hides_change(number))
                .then(|| self.unseen(number, node, fault))
        };
        self.pairs.new.iter().enumerate().filter_map(unseen).collect()
    }

    fn unseen(&self, number: usize, node: &Node, Fault { why, way_out }: Fault) -> Unseen {
        Unseen {
            unrelated: (!self.is_known_to_have_machines(number)).then(|| node.unrelated_name()),
            has_consent: self.pairs.has_consent(number),
            ..Unseen::new(&node.name, why, way_out)
        }
    }

    fn is_known_to_have_machines(&self, number: usize) -> bool {
        let old = self.pairs.old_index(number);
        let is_whole = |node: &Node| node.is_rendered() && node.fault().is_none();
        let has_yielded = |old: usize| {
            let is_leaf = !self.pairs.old.iter().any(|node| node.parent == Some(old));
            is_leaf
                && self.pairs.old.get(old).is_some_and(is_whole)
                && self.old_machines.get(old) == Some(&true)
        };
        family_mentions_machines(self.pairs.new, number)
            || old.is_some_and(has_yielded)
            || old.is_some_and(|old| family_mentions_machines(self.pairs.old, old))
    }

    /// Whether it matters that a side of this pair cannot be rendered.
    fn failure_hides_change(&self, number: usize) -> bool {
        match self.pairs.get(number) {
            _ if self.is_plain_enough(number) => false,
            pair @ Pair { old: Some(old), new: Some(new), risk } => {
                risk.is_some() && old.handling.cascades
                    || pair.is_edited() && !is_harmless_edit(old, new)
            }
            // What is new deletes nothing, unless it takes the place of something else.
            Pair { new: Some(new), .. } => {
                let before = self.reading.old.scope.top.join(&new.holder.home);
                let covers_old_files = new.kind == BundleKind::Kustomization && before.is_dir();
                !self.reading.compares()
                    || covers_old_files
                    || self.has_losses && new.mentions().machines
            }
            Pair { old, .. } => {
                let is_left =
                    self.pairs.old_index(number).is_some_and(|it| self.pairs.is_left_behind(it));
                old.is_some_and(|old| old.handling.cascades) && !is_left
            }
        }
    }

    /// Whether a kustomization of deliverers may stand for itself as it is written. That holds if
    /// nothing patches them, and none of them is known to deliver machines.
    fn is_plain_enough(&self, number: usize) -> bool {
        let is_plain = |nodes: &[Node], index: usize| {
            let Some(node) = nodes.get(index) else { return true };
            node.inputs().any(|input| kustomize::is_kustomization(&input.real))
                && !node.is_opaque()
                && !has_patches(node)
                && !family_mentions_machines(nodes, index)
        };
        is_plain(self.pairs.new, number)
            && self.pairs.old_index(number).is_none_or(|old| is_plain(self.pairs.old, old))
    }

    /// A change that both sides may render without showing it.
    fn hidden_change(&self, number: usize) -> Option<Fault> {
        let (old, new) = self.pairs.get(number).both()?;
        let had_machines = self.pairs.old_index(number).and_then(|it| self.old_machines.get(it));
        if had_machines != Some(&true) && self.new_machines.get(number) != Some(&true) {
            return None;
        }
        let mut parts = old.parts.iter().zip(&new.parts);
        let starts_pruning = !old.handling.prunes && new.handling.prunes;
        if old.unknown_values != new.unknown_values {
            Some(fault(
                "values have changed that are encrypted, broken or not in view",
                "review them by hand",
            ))
        } else if parts.any(|(old, new)| hides_source(old, new)) {
            let why = "its source or its revision has changed, and only one of the two is at hand";
            Some(fault(why, "fetch both into this checkout, and add the URL as a remote"))
        } else if old.handling.is_suspended && !new.handling.is_suspended {
            Some(fault("it is resumed, and applies all that has changed meanwhile", COMPARE_LIVE))
        } else if starts_pruning && new.handling.tool == Tool::ArgoCd {
            let why = "it starts to prune, also what earlier changes have removed";
            Some(fault(why, "see in Argo CD that nothing waits to be pruned"))
        } else {
            let unfollowed = || unfollowed_input(old, new);
            let held = holds::let_go(self.reading, old, new);
            held.or_else(unfollowed).or_else(|| self.idle_template(old, new))
        }
    }

    /// A chart that nothing delivers may make machines only with values that are not in view.
    fn idle_template(&self, old: &Node, new: &Node) -> Option<Fault> {
        let templates = |node: &Node| -> Vec<_> {
            let templates = node.inputs().filter(|input| input.role == Role::Template);
            templates.map(|input| input.contents.digest).collect()
        };
        let objects = |reader: &'a Reader<'a>, node: &Node| -> Vec<_> {
            let outputs = node.output.iter().flat_map(|it| it.manifests(&reader.loader.files));
            outputs.map(|(_, manifest)| manifest.object.clone()).collect()
        };
        let is_idle = new.kind == BundleKind::Chart
            && templates(old) != templates(new)
            && objects(&self.reading.old, old) == objects(&self.reading.new, new);
        let why = "a template has changed that yields nothing new with the values beside it";
        is_idle.then(|| fault(why, "put the values that you install it with beside its Chart.yaml"))
    }
}

fn has_patches(node: &Node) -> bool {
    PATCHING_KEYS.iter().any(|key| node.has_word(key))
}

fn unfollowed_input(old: &Node, new: &Node) -> Option<Fault> {
    let mut changed = old.inputs_unlike(new).chain(new.inputs_unlike(old));
    let path = changed.find(|input| input.role == Role::Unfollowed)?.path.display();
    let why = format!("a plug-in makes machines with {path}, and nodegate never runs one");
    Some(fault(&why, "review the change by hand"))
}

/// Whether a node or one of its descendants is known to have machines.
fn family_mentions_machines(nodes: &[Node], index: usize) -> bool {
    let mut family = HashSet::from([index]);
    nodes.iter().enumerate().skip(index).any(|(index, node)| {
        let is_child = node.parent.is_some_and(|parent| family.contains(&parent));
        family.extend(is_child.then_some(index));
        family.contains(&index) && node.mentions().machines
    })
}

fn hides_source(old: &Part, new: &Part) -> bool {
    let is_at_hand = |part: &Part| !matches!(part.work, Work::Afar { .. });
    is_at_hand(old) && is_at_hand(new) && old.assumption.hides_change_to(&new.assumption)
}

/// Whether only files have changed that have nothing to do with machines.
fn is_harmless_edit(old: &Node, new: &Node) -> bool {
    let settings = |node: &Node| Vec::from_iter(node.parts.iter().map(|it| it.settings.digest));
    // The files of what cannot be rendered at all are also accounted for by themselves.
    let is_unknown = new.parts.iter().any(|part| matches!(part.work, Work::Unknown(_)));
    // A ConfigMap may be copied into machines, or be the values of a deliverer in a way that is hidden.
    let mixes = new.mentions().machines && new.recipes().any(Recipe::joins_names)
        || new.mentions().deliverers && has_patches(new)
        || new.is_opaque();
    let is_harmless = |input: &PartInput| {
        let Mentions { machines, deliverers, settings, namespaces, .. } = input.contents.mentions;
        let is_apart = input.role == Role::Resource && !(mixes && settings);
        !machines && !deliverers && (is_unknown || is_apart && !namespaces)
    };
    old.settings.digest == new.settings.digest
        && settings(old) == settings(new)
        && old.holder.nearness(&new.holder).is_some()
        && old.inputs_unlike(new).chain(new.inputs_unlike(old)).all(is_harmless)
}

/// For each node, whether it or a descendant may yield machines.
fn with_machines(reader: &Reader<'_>) -> Vec<bool> {
    let own =
        |node: &Node| match node.output.as_ref().filter(|it| it.fault.is_none() && !it.is_sketch) {
            Some(_) if node.kind == BundleKind::Chart && node.mentions().machines => true,
            Some(output) => {
                let mut manifests = output.manifests(&reader.loader.files);
                manifests.any(|(_, it)| engine::describes_machines(&it.group, &it.kind))
            }
            None => {
                node.mentions().machines || node.is_opaque() && !node.is_unrelated(&reader.scope)
            }
        };
    let mut parents = BTreeSet::new();
    let mut answers = Vec::new();
    for (index, node) in reader.nodes.iter().enumerate().rev() {
        let has_machines = parents.contains(&index) || own(node);
        parents.extend(node.parent.filter(|_| has_machines));
        answers.push(has_machines);
    }
    answers.reverse();
    answers
}

fn note(node: &Node, Fault { why, way_out }: &Fault) -> String {
    let has_resources = node.inputs().any(|input| input.role == Role::Resource);
    let loss = if has_resources { "its patches are skipped" } else { "it is not checked" };
    match node.kind {
        BundleKind::File => why.clone(),
        _ => format!("{} is not built, so {loss}: {why}; {way_out}", node.name),
    }
}

fn fault(why: &str, way_out: &str) -> Fault {
    Fault { why: why.to_owned(), way_out: way_out.to_owned() }
}
