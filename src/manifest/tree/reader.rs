//! Reads one side of a change, until nothing more has to be rendered.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::Side;
use super::contents::{Digest, Library};
use super::loader::Loader;
use super::node::{Node, Output};
use super::part::{Fault, Part};
use super::roots::Roots;
use super::scope::Scope;
use super::sources::Sources;
use super::surroundings::Pool;
use crate::manifest::kustomize::Kustomize;
use crate::manifest::renderer::Network;
use crate::manifest::repository::Repository;

/// Each level of deliverers takes a pass or two.
const MOST_PASSES: usize = 64;
/// Variables may decide which objects hold variables, and that need not come to rest.
const MOST_PASSES_WITHOUT_BUILDING: usize = 4;

pub(super) struct Reader<'a> {
    pub side: Side<'a>,
    pub scope: Scope,
    /// It is absent if this side is only some named files.
    pub repository: Option<Repository>,
    pub loader: Loader<'a>,
    pub kustomize: Kustomize,
    pub network: Network,
    pub roots: Roots,
    /// Each comes after the one that yields its deliverer.
    pub nodes: Vec<Node>,
    pub pool: Pool,
    /// The parts that deliverers have asked for, by all that describes them.
    pub parts: HashMap<Digest, Rc<Part>>,
    /// By the digest of a node, and by which of its parts have been built.
    pub outputs: HashMap<Digest, Rc<Output>>,
    /// Whether the deliverers go on past the limits.
    pub is_cut_short: bool,
    /// The names that have been looked for in a node that is not open.
    searched: HashMap<Digest, HashSet<Rc<str>>>,
}

/// What both sides of a change share, so that what they have in common is rendered once.
#[derive(Default)]
pub(super) struct Shared {
    pub library: Library,
    pub sources: Sources,
    /// By the digest of a part.
    pub builds: HashMap<Digest, Result<Rc<str>, Fault>>,
    /// The digests of the nodes that are to be opened.
    pub wanted: HashSet<Digest>,
}

impl Shared {
    /// Returns whether any of them is newly wanted.
    pub(super) fn want(&mut self, digests: impl IntoIterator<Item = Digest>) -> bool {
        let before = self.wanted.len();
        self.wanted.extend(digests);
        self.wanted.len() > before
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(side: Side<'a>, top: PathBuf) -> anyhow::Result<Self> {
        Ok(Self {
            side,
            scope: Scope::new(side, top)?,
            repository: None,
            loader: Loader::new(side),
            kustomize: Kustomize::default(),
            network: if side.options.is_offline { Network::Offline } else { Network::Any },
            roots: Roots::default(),
            nodes: Vec::new(),
            pool: Pool::default(),
            parts: HashMap::new(),
            outputs: HashMap::new(),
            is_cut_short: false,
            searched: HashMap::new(),
        })
    }

    /// Grows the forest and builds what is open in it, in turn, until both are done.
    pub(super) fn settle(&mut self, shared: &mut Shared) {
        for _ in 0..MOST_PASSES {
            self.grow_until_steady(shared);
            let providers = self.providers(shared);
            if !shared.want(providers) && !self.build_open_nodes(shared) {
                return;
            }
        }
        self.is_cut_short = true;
    }

    /// A deliverer sees the objects of the pass before.
    fn grow_until_steady(&mut self, shared: &mut Shared) {
        for _ in 0..MOST_PASSES_WITHOUT_BUILDING {
            let is_first = self.nodes.is_empty();
            shared.sources.knows_what_is_in_view = !is_first;
            self.nodes = self.grow(shared);
            let has_guessed = is_first && self.nodes.iter().any(|node| node.deliverer.is_some());
            let pool = Pool::of(&self.nodes, &self.loader.files);
            if std::mem::replace(&mut self.pool, pool).digest == self.pool.digest && !has_guessed {
                return;
            }
        }
    }

    /// The nodes that are not open, and may hold a ConfigMap or a Secret that a deliverer lacks.
    fn providers(&mut self, shared: &Shared) -> Vec<Digest> {
        let parent = |node: &Node| self.nodes.get(node.parent?);
        let is_settled = |node: &&Node| !parent(node).is_some_and(|it| self.postpones(it, shared));
        let missing = self.nodes.iter().filter(is_settled).flat_map(|node| &node.asked.missing);
        let missing: HashSet<Rc<str>> = missing.map(|name| name.as_str().into()).collect();
        let has_listed = self.nodes.iter().any(|node| node.asked.has_listed);
        let mut providers = Vec::new();
        for node in &self.nodes {
            if node.is_rendered() || !node.mentions().settings || node.is_opaque() {
                continue;
            }
            let searched = self.searched.entry(node.digest).or_default();
            let mut names = missing.iter().filter(|name| searched.insert(Rc::clone(name)));
            if has_listed && !node.needs_building() || names.any(|name| node.can_spell(name)) {
                providers.push(node.digest);
            }
        }
        providers
    }
}
