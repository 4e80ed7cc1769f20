//! Reads one side, or both sides of a change, and chooses which of their nodes are rendered.

use std::collections::HashSet;

use super::bundles::{self, Chosen};
use super::node::Node;
use super::pairs::{Pair, Pairs};
use super::reader::{Reader, Shared};
use super::scope::{self, Tops};
use super::sources::Sources;
use super::{Change, Extent, Side, Tree, dependants, neighbours, sketches, verdicts};
use crate::engine::Standing;
use crate::manifest::git::History;
use crate::manifest::renderer::Network;
use crate::manifest::repository::Repository;

/// Each round opens what the last has shown to be needed, which is seldom more than a few deep.
const MOST_ROUNDS: usize = 32;

pub(super) fn read_alone(side: Side<'_>) -> anyhow::Result<Tree> {
    let nothing = Side { paths: &[], checkout: None, ..side };
    let top = scope::root_of(side);
    let tops = Tops { old: top.clone(), new: top };
    Ok(Reading::new(nothing, side, tops)?.finish().new)
}

pub(super) fn read(old: Side<'_>, new: Side<'_>) -> anyhow::Result<Change> {
    Ok(Reading::new(old, new, Tops::of(old, new))?.finish())
}

pub(super) struct Reading<'a> {
    pub old: Reader<'a>,
    pub new: Reader<'a>,
    pub shared: Shared,
}

impl<'a> Reading<'a> {
    fn new(old: Side<'a>, new: Side<'a>, tops: Tops) -> anyhow::Result<Self> {
        let work_tree = Repository::checkout_around(&tops.new);
        let base = old.checkout.map(|checkout| checkout.reference());
        let history = work_tree.as_ref().and_then(|work_tree| History::of(work_tree, base));
        let sources = Sources::new(history, vec![tops.old.clone(), tops.new.clone()]);
        let mut this = Self {
            old: Reader::new(old, tops.old)?,
            new: Reader::new(new, tops.new)?,
            shared: Shared { sources, ..Shared::default() },
        };
        this.old.find_roots(new.paths, &mut this.shared)?;
        this.new.find_roots(&[], &mut this.shared)?;
        if let Some((checkout, work_tree)) = old.checkout.zip(work_tree) {
            this.old.find_deliverers_elsewhere(checkout.copy.clone(), &mut this.shared);
            this.new.find_deliverers_elsewhere(work_tree, &mut this.shared);
        }
        Ok(this)
    }

    pub(super) fn extent(&self) -> Extent {
        self.new.side.options.extent
    }

    /// Whether there is an older side at all.
    pub(super) fn compares(&self) -> bool {
        self.old.side.checkout.is_some() || !self.old.side.paths.is_empty()
    }

    pub(super) fn pairs(&self) -> Pairs<'_> {
        Pairs::of(&self.old.nodes, &self.new.nodes)
    }

    fn finish(mut self) -> Change {
        let mut rounds = 1..=MOST_ROUNDS;
        while self.settle_and_want() {
            if rounds.next().is_none() {
                self.new.is_cut_short = true;
                break;
            }
        }
        let asked_about = self.asked_about();
        let chosen = Chosen::among(&self, &asked_about);
        self.open_the_rest(&chosen);
        let verdicts = verdicts::of(&self, &asked_about);
        bundles::gather(self, &chosen, verdicts)
    }

    /// Returns whether more nodes are wanted than have been opened.
    fn settle_and_want(&mut self) -> bool {
        self.old.settle(&mut self.shared);
        // Whatever is wanted from here on, the old side has yet to open.
        let settled = self.shared.wanted.len();
        if self.old.side.checkout.is_some() && !self.new.side.options.is_offline {
            let remotes =
                self.old.nodes.iter().flat_map(|it| &it.parts).flat_map(|it| it.remotes());
            let hosts = remotes.map(|remote| remote.host.clone());
            self.new.network = Network::Only(hosts.chain(self.shared.sources.hosts()).collect());
        }
        self.new.settle(&mut self.shared);
        self.old.mark_dormant(None);
        self.new.mark_dormant(Some(&self.old));
        if self.extent() == Extent::Changes {
            self.old.add_possible_roots(&self.shared);
            self.new.add_possible_roots(&self.shared);
        }
        let asked_about = self.asked_about();
        let pairs = self.pairs();
        let needed = asked_about.iter().map(|it| pairs.get(*it)).filter(|pair| self.needs(*pair));
        let needed = Vec::from_iter(needed.flat_map(Pair::nodes).map(|node| node.digest));
        if !self.shared.want(needed) && self.extent() == Extent::Changes {
            let sketches = sketches::to_build(self);
            if !self.shared.want(sketches) {
                let near = neighbours::of_changes(self, &asked_about);
                let hidden = dependants::of_changes(self, &asked_about);
                self.shared.want(near.into_iter().chain(hidden.into_keys()));
            }
        }
        self.shared.wanted.len() > settled
    }

    /// Whether a pair has to be rendered for its own sake.
    fn needs(&self, pair: Pair<'_>) -> bool {
        let scope = &self.new.scope;
        let is_live = |node: &Node| node.standing != Standing::Dormant;
        let has_machines = pair.nodes().any(|node| node.mentions().machines);
        let may_matter = pair.nodes().any(|node| is_live(node) && node.may_matter(scope));
        let is_local = !pair.nodes().any(Node::is_opaque);
        match self.extent() {
            Extent::Files => has_machines || !is_local && !pair.nodes().any(Node::fetches),
            Extent::Everything => has_machines || may_matter && pair.is_touched(),
            // A change without machines may still delete their Namespace, or edit their Secret.
            Extent::Changes => pair.is_touched() && (has_machines || may_matter || is_local),
        }
    }

    /// The numbers of the pairs that use a named file, or descend from one.
    fn asked_about(&self) -> Vec<usize> {
        let pairs = self.pairs();
        let old = self.old.asked_about().into_iter().map(|index| pairs.number_of_old(index));
        let numbers: HashSet<_> = old.chain(self.new.asked_about()).collect();
        pairs.numbers().filter(|number| numbers.contains(number)).collect()
    }

    /// What is chosen and need not be rendered stands for itself as it is written.
    fn open_the_rest(&mut self, chosen: &Chosen) {
        for (reader, indexes) in [(&mut self.old, &chosen.old), (&mut self.new, &chosen.new)] {
            let mut nodes = std::mem::take(&mut reader.nodes);
            for index in indexes {
                if let Some(node) = nodes.get_mut(*index).filter(|node| node.output.is_none()) {
                    node.output = Some(reader.output_of(node, &self.shared));
                }
            }
            reader.nodes = nodes;
        }
    }
}

/// How much of a node the user has asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interest {
    None,
    /// It uses a named file.
    Itself,
    /// It lies in a named path or descends from one, so all that it delivers counts too.
    Descendants,
}

impl Reader<'_> {
    fn asked_about(&self) -> Vec<usize> {
        let mut interests = Vec::new();
        for node in &self.nodes {
            let above = node.parent.and_then(|parent| interests.get(parent).copied());
            interests.push(self.interest_in(node, above.unwrap_or(Interest::None)));
        }
        let asked = interests.into_iter().enumerate().filter(|(_, it)| *it != Interest::None);
        asked.map(|(index, _)| index).collect()
    }

    fn interest_in(&self, node: &Node, in_parent: Interest) -> Interest {
        // This is `None` for what is rendered, which counts if its node does.
        let is_named_file = |file| self.loader.real_path(file).map(|it| self.scope.is_named(it));
        let is_named = match &node.deliverer {
            Some(it) => is_named_file(it.written.file).unwrap_or(in_parent != Interest::None),
            None => node.real.as_ref().is_some_and(|real| self.scope.is_named(real)),
        };
        if is_named || in_parent == Interest::Descendants {
            Interest::Descendants
        } else if node.claims().any(|path| self.scope.is_named(path))
            || node.asked.objects.iter().any(|it| is_named_file(it.file) == Some(true))
        {
            Interest::Itself
        } else {
            Interest::None
        }
    }
}
