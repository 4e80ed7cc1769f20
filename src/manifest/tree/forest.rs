//! From the roots down through what each delivers. Nothing is rendered here: a node that is not
//! built yet stands for its resources as they are written.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::Extent;
use super::node::{Deliverer, Node};
use super::reader::{Reader, Shared};
use super::roots::Root;
use crate::delivery;
use crate::engine::Identity;
use crate::engine::batch::in_namespace;
use crate::manifest::Manifest;
use crate::policy::{Json, Packed};

const MOST_NODES: usize = 50_000;
const DEEPEST: usize = 20;
/// How often the roots are put in another order, because one has turned out to be delivered.
const MOST_REORDERINGS: usize = 4;

/// A root with all that descends from it.
struct Growth {
    nodes: Vec<Node>,
    claims: HashSet<PathBuf>,
}

impl Reader<'_> {
    /// The roots that nothing delivers, each followed by its descendants.
    pub(super) fn grow(&mut self, shared: &mut Shared) -> Vec<Node> {
        let roots = std::mem::take(&mut self.roots.outermost);
        let mut order = Vec::from_iter(roots.iter().enumerate());
        order.sort_by_key(|(_, root)| (!root.part.mentions.deliverers, root.home.iter().count()));
        let mut grown = HashMap::new();
        let mut kept = Vec::new();
        for _ in 0..MOST_REORDERINGS {
            kept = self.grow_unclaimed(&order, &mut grown, shared);
            let delivered = claimed_by_others(&kept, &roots, &grown);
            if delivered.is_empty() {
                break;
            }
            order.sort_by_key(|(index, _)| delivered.contains(index));
        }
        kept.sort_unstable();
        let mut nodes = Vec::new();
        for growth in kept.iter().filter_map(|index| grown.remove(index)) {
            let start = nodes.len();
            let shifted = |node: Node| Node { parent: node.parent.map(|it| it + start), ..node };
            nodes.extend(growth.nodes.into_iter().map(shifted));
        }
        self.roots.outermost = roots;
        nodes
    }

    /// Grows each root in turn, unless an earlier one delivers it. Returns the indexes of those.
    fn grow_unclaimed(
        &mut self,
        order: &[(usize, &Root)],
        grown: &mut HashMap<usize, Growth>,
        shared: &mut Shared,
    ) -> Vec<usize> {
        let mut claimed = HashSet::new();
        let mut kept = Vec::new();
        let mut room = MOST_NODES;
        for (index, root) in order {
            if !claimed.contains(&root.real) {
                let growth =
                    grown.entry(*index).or_insert_with(|| self.grow_one(root, room, shared));
                claimed.extend(growth.claims.iter().cloned());
                room = room.saturating_sub(growth.nodes.len() - 1);
                kept.push(*index);
            }
        }
        kept
    }

    fn grow_one(&mut self, root: &Root, room: usize, shared: &mut Shared) -> Growth {
        let first = Node::of_root(root, self.loader.shown(&root.path));
        let mut nodes = self.descend(first, room, shared);
        let delivers_root =
            |node: &Node| node.parent == Some(0) && node.claims().any(|path| path == root.real);
        if let Some(index) = nodes.iter().position(delivers_root) {
            let bootstrap = self.as_bootstrap(nodes.swap_remove(index));
            nodes = self.descend(bootstrap, room, shared);
        }
        // A root that only yields its own files claims nothing that matters to another.
        let claims = nodes.iter().filter(|node| node.deliverer.is_some() || nodes.len() > 1);
        let claims = claims.flat_map(Node::claims).filter(|path| *path != root.real);
        Growth { claims: claims.map(PathBuf::from).collect(), nodes }
    }

    /// A node that delivers its own deliverer, as after `flux bootstrap`, takes the root's place.
    fn as_bootstrap(&self, mut node: Node) -> Node {
        if let Some(folder) = node.parts.iter().find_map(|part| part.folder.as_ref()) {
            self.scope.relative(folder).clone_into(&mut node.holder.home);
        }
        node.holder.is_bootstrapped = true;
        Node { parent: None, ..node }
    }

    fn descend(&mut self, first: Node, room: usize, shared: &mut Shared) -> Vec<Node> {
        let mut nodes = vec![first];
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(node) = nodes.get_mut(next) {
            self.open_if_wanted(node, shared);
            let deliverers = self.deliverers_in(node);
            for deliverer in deliverers {
                // Sketches with one base show the same deliverer, which their patches make different.
                let is_postponed = nodes.get(next).is_some_and(|it| self.postpones(it, shared));
                let sketch = is_postponed.then_some(next);
                let is_repeat =
                    !seen.insert((sketch, deliverer.cluster.clone(), deliverer.object.clone()));
                if is_repeat || lineage(&nodes, next).any(|it| is_same(it, &deliverer)) {
                    continue;
                }
                if nodes.len() > room || lineage(&nodes, next).count() > DEEPEST {
                    self.is_cut_short = true;
                    break;
                }
                let child = nodes.get(next).and_then(|it| self.delivered(deliverer, it, shared));
                nodes.extend(child.map(|child| Node { parent: Some(next), ..child }));
            }
            next += 1;
        }
        nodes
    }

    pub(super) fn open_if_wanted(&mut self, node: &mut Node, shared: &Shared) {
        let follows = self.side.options.extent != Extent::Files;
        let may_deliver = follows && node.mentions().deliverers && node.may_matter(&self.scope);
        if (may_deliver || shared.wanted.contains(&node.digest)) && !node.is_fragment() {
            node.output = Some(self.output_of(node, shared));
        }
    }

    fn deliverers_in(&self, node: &Node) -> Vec<Deliverer> {
        let follows = self.side.options.extent != Extent::Files;
        let output = node.output.as_ref().filter(|_| follows);
        let manifests = output.into_iter().flat_map(|it| it.manifests(&self.loader.files));
        let deliverer = |(written, manifest): (_, &Manifest)| {
            delivery::delivers(&manifest.group, &manifest.kind).then(|| {
                let mut object = manifest.object.unpack();
                if let Some(namespace) = &node.holder.namespace {
                    object = in_namespace(object, namespace);
                }
                let [kind, namespace] = [object.text("kind"), object.namespace()];
                Deliverer {
                    identity: Identity::new(object.group(), kind, namespace, object.name()),
                    cluster: node.holder.cluster.clone(),
                    object: Packed::new(&object),
                    written,
                }
            })
        };
        manifests.filter_map(deliverer).collect()
    }
}

/// A node, its parent, and so on up.
pub(super) fn lineage(nodes: &[Node], index: usize) -> impl Iterator<Item = &Node> {
    std::iter::successors(nodes.get(index), |node| nodes.get(node.parent?))
}

/// The namespace does not count if the root leaves it to whoever applies it.
fn is_same(ancestor: &Node, deliverer: &Deliverer) -> bool {
    ancestor.deliverer.as_ref().is_some_and(|Deliverer { identity, cluster, .. }| {
        let other = &deliverer.identity;
        let namespaces = ["", other.namespace()];
        (identity.kind(), identity.name()) == (other.kind(), other.name())
            && namespaces.contains(&identity.namespace())
            && *cluster == deliverer.cluster
    })
}

/// Those of the `kept` roots that another of them delivers.
fn claimed_by_others(
    kept: &[usize],
    roots: &[Root],
    grown: &HashMap<usize, Growth>,
) -> HashSet<usize> {
    let growths = kept.iter().filter_map(|index| grown.get(index));
    let claimed: HashSet<_> = growths.flat_map(|growth| &growth.claims).collect();
    let is_claimed = |index: &usize| roots.get(*index).is_some_and(|it| claimed.contains(&it.real));
    kept.iter().copied().filter(is_claimed).collect()
}
