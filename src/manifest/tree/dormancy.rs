//! Not every root is applied, and not everything that is applied is a root.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::contents::{Contents, is_in_name};
use super::node::Node;
use super::part::Work;
use super::reader::{Reader, Shared};
use super::scope::Scope;
use crate::engine::{BundleKind, Standing};
use crate::manifest::kustomize;
use crate::manifest::renderer::{Recipe, Role};

/// A folder with one of these in its path is only there to be included.
const NAMES_OF_BASES: [&str; 8] =
    ["base", "bases", "common", "components", "lib", "shared", "template", "templates"];
/// A folder that more overlays include is a base, whatever its name.
const MOST_OVERLAYS_OF_A_ROOT: usize = 2;

const MAY_BE_APPLIED_BY_HAND: &str =
    "what is delivered does not list this file, but it may be applied in another way";

/// Why a root is taken to reach no cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Omission {
    /// It has been taken out of what is applied.
    Deliberate,
    /// The kustomization beside it only does not name it.
    Unlisted,
}

/// A kustomization that is delivered.
struct List {
    contents: Rc<Contents>,
    /// The root from which it descends, which is applied whether it is listed or not.
    home: PathBuf,
}

/// The paths, from the top, whose roots reach no cluster.
#[derive(Default)]
struct LeftOut {
    /// The delivered kustomizations, by the folders of which they list what is applied.
    lists: HashMap<PathBuf, List>,
    /// What has been dropped from what is applied.
    dropped: HashSet<PathBuf>,
    /// What is applied only at another revision, with the root from which that descends.
    pinned: HashMap<PathBuf, PathBuf>,
    /// The folders from which something that cannot be followed may apply anything.
    unknown: Vec<PathBuf>,
    /// Whether an artifact is delivered, which may be made of any folder.
    has_artifact: bool,
}

impl Reader<'_> {
    /// Marks the roots that reach no cluster, with their descendants. `old` is the other side.
    pub(super) fn mark_dormant(&mut self, old: Option<&Reader<'_>>) {
        let mut left_out = LeftOut::default();
        self.nodes.iter().for_each(|node| left_out.add_delivered(node, &self.scope));
        if let Some(old) = old {
            left_out.add_dropped(old, &self.nodes);
        }
        let mut marks = Vec::<Option<Omission>>::new();
        for node in &mut self.nodes {
            let own = node
                .real
                .as_ref()
                .and_then(|it| left_out.omits(self.scope.relative(it), node.kind));
            let mark = own.or(node.parent.and_then(|parent| *marks.get(parent)?));
            if let Some(omission) = mark {
                node.standing = Standing::Dormant;
                node.doubt = (omission == Omission::Unlisted).then_some(MAY_BE_APPLIED_BY_HAND);
            }
            marks.push(mark);
        }
    }

    /// Adds the kustomizations that an overlay beside them includes, and that look like overlays
    /// themselves, as `prod` does to a `recovery` that builds on it.
    pub(super) fn add_possible_roots(&mut self, shared: &Shared) {
        let is_overlay = |node: &&Node| {
            node.kind == BundleKind::Kustomization && node.standing == Standing::Applied
        };
        let mut overlays = HashMap::<&Path, usize>::new();
        for node in self.nodes.iter().filter(is_overlay) {
            let included: HashSet<_> = node.recipes().flat_map(Recipe::included).collect();
            let is_beside = |folder: &&&Path| {
                let mut above = folder.ancestors().skip(1);
                !above.any(|it| node.real.as_deref() == Some(it) || included.contains(it))
            };
            included.iter().filter(is_beside).for_each(|it| *overlays.entry(it).or_default() += 1);
        }
        let mut possible = Vec::new();
        for root in &self.roots.included {
            let has_few =
                overlays.get(&*root.real).is_some_and(|it| *it <= MOST_OVERLAYS_OF_A_ROOT);
            if has_few && root.part.mentions.machines && !is_named_as_a_base(&root.home) {
                let node = Node::of_root(root, self.loader.shown(&root.path));
                possible.push(Node { standing: Standing::Possible, ..node });
            }
        }
        for mut node in possible.into_iter().filter(|node| !node.is_fragment()) {
            self.open_if_wanted(&mut node, shared);
            self.nodes.push(node);
        }
    }
}

fn is_named_as_a_base(folder: &Path) -> bool {
    let mut names = folder.iter().map(|name| name.to_string_lossy().to_ascii_lowercase());
    names.any(|name| NAMES_OF_BASES.contains(&name.trim_start_matches('_')))
}

impl LeftOut {
    fn add_delivered(&mut self, node: &Node, scope: &Scope) {
        for part in node.parts.iter().filter(|_| node.deliverer.is_some()) {
            self.has_artifact |=
                matches!(&part.work, Work::Afar { remote, .. } if remote.host.is_empty());
            let Some(path) = &part.path else { continue };
            if part.assumption.is_pinned {
                let inputs = part.used().iter().map(|input| &*input.path);
                let definitions = part.used().iter().filter(|it| it.role == Role::Settings);
                let folders = definitions.filter_map(|definition| definition.path.parent());
                let paths = inputs.chain(folders);
                self.pinned.extend(paths.map(|path| (path.to_owned(), node.holder.home.clone())));
            } else if matches!(part.work, Work::Unknown(_)) {
                self.unknown.push(path.clone());
            } else {
                let definitions =
                    part.used().iter().filter(|it| kustomize::is_kustomization(&it.real));
                let own = definitions.filter(|definition| definition.path.starts_with(path));
                let lists =
                    own.filter_map(|it| Some((scope.relative(&it.real).parent()?, &it.contents)));
                // Much lies beside a kustomization at the top that is applied in other ways.
                let lists = lists.filter(|(folder, _)| folder.file_name().is_some());
                self.lists.extend(lists.map(|(folder, list)| {
                    (
                        folder.to_owned(),
                        List { contents: list.clone(), home: node.holder.home.clone() },
                    )
                }));
            }
        }
    }

    /// What the old side has used, and is now a root, has been dropped: `edge`, once it is taken out
    /// of `fleet/kustomization.yaml`. But if that file itself is gone, `fleet/edge` stands for it.
    fn add_dropped(&mut self, old: &Reader<'_>, new: &[Node]) {
        let roots = new.iter().filter(|node| node.deliverer.is_none());
        let homes: HashSet<_> = roots.map(|root| &root.holder.home).collect();
        let is_user = |it: &&Node| it.kind != BundleKind::File && it.standing == Standing::Applied;
        for node in old.nodes.iter().filter(is_user) {
            let is_gone = !homes.contains(&node.holder.home);
            let own_folder = node.real.as_deref().filter(|_| is_gone);
            let used =
                node.claims().filter(|path| !own_folder.is_some_and(|it| path.starts_with(it)));
            self.dropped.extend(used.map(|path| old.scope.relative(path).to_owned()));
        }
        // What was a root by itself is one still.
        for root in old.nodes.iter().filter(|node| node.standing == Standing::Applied) {
            root.real.iter().for_each(|real| _ = self.dropped.remove(old.scope.relative(real)));
        }
    }

    fn omits(&self, root: &Path, kind: BundleKind) -> Option<Omission> {
        if self
            .unknown
            .iter()
            .any(|folder| folder.file_name().is_some() && root.starts_with(folder))
        {
            return None;
        }
        if self.dropped.contains(root) || self.pinned.get(root).is_some_and(|home| home != root) {
            return Some(Omission::Deliberate);
        }
        // A file may lie beside the kustomization, or in a folder beside it.
        let levels = match kind {
            BundleKind::File => 2,
            BundleKind::Kustomization => 1,
            BundleKind::Chart | BundleKind::Delivered => 0,
        };
        root.ancestors().take(levels).find_map(|entry| {
            let list = self.lists.get(entry.parent()?).filter(|list| list.home != root)?;
            let name = entry.file_name()?.to_str()?;
            let text = list.contents.text();
            let names_it = |line: &&str| line.split(|c| !is_in_name(c)).any(|word| word == name);
            let mut lines = text.lines().filter(names_it).peekable();
            if lines.peek().is_none() {
                return (!self.has_artifact).then_some(Omission::Unlisted);
            }
            // One file of a folder may be listed, and deliver the others in a way that is not in view.
            lines.all(|line| line.trim_start().starts_with('#')).then_some(Omission::Deliberate)
        })
    }
}
