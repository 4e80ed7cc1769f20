//! A repository may have hundreds of kustomizations that each hold a HelmRelease. They are read as
//! they are written, and one is built only once a change may have to do with it.

use std::collections::{BTreeSet, HashSet};

use super::Extent;
use super::change::Reading;
use super::contents::Digest;
use super::node::Node;
use super::pairs::Pair;
use super::reader::{Reader, Shared};
use crate::delivery;
use crate::policy::Packed;

impl Reader<'_> {
    /// Whether a node stays a sketch for now.
    pub(super) fn postpones(&self, node: &Node, shared: &Shared) -> bool {
        self.side.options.extent == Extent::Changes
            && node.is_sketch()
            && !node.mentions().folders
            && !shared.wanted.contains(&node.digest)
    }
}

/// The sketches on which a wanted node rests, and those that may use something that has changed.
pub(super) fn to_build(reading: &Reading<'_>) -> Vec<Digest> {
    let Reading { old, new, shared } = reading;
    let names = changed_names(reading);
    let mut found = Vec::new();
    for reader in [old, new] {
        let wanted = || reader.nodes.iter().filter(|node| shared.wanted.contains(&node.digest));
        let parents: HashSet<_> = wanted().filter_map(|node| node.parent).collect();
        let files: HashSet<_> =
            wanted().flat_map(|it| &it.asked.objects).map(|it| it.file).collect();
        let is_needed = |(index, node): &(usize, &Node)| {
            parents.contains(index)
                || node.output.iter().flat_map(|it| &it.files).any(|file| files.contains(file))
                || names.iter().any(|name| node.can_spell(name))
        };
        let sketches =
            reader.nodes.iter().enumerate().filter(|(_, it)| reader.postpones(it, shared));
        found.extend(sketches.filter(is_needed).map(|(_, node)| node.digest));
    }
    found
}

/// The names by which a patch could lead a HelmRelease to something that has changed: those of
/// charts, of sources, and of objects that hold values.
fn changed_names(reading: &Reading<'_>) -> BTreeSet<String> {
    let pairs = reading.pairs();
    let mut names = BTreeSet::new();
    for pair in pairs.numbers().map(|number| pairs.get(number)).filter(|pair| pair.is_edited()) {
        let old = named_objects(&reading.old, pair.old);
        let new = named_objects(&reading.new, pair.new);
        names.extend(old.symmetric_difference(&new).map(|(name, _)| (*name).to_owned()));
        names.extend(edited_chart(pair));
    }
    names
}

fn edited_chart(pair: Pair<'_>) -> Option<String> {
    let (old, new) = pair.both()?;
    let is_chart = new.inputs().any(|input| input.path.ends_with("Chart.yaml"));
    let is_edited = old.inputs_unlike(new).chain(new.inputs_unlike(old)).next().is_some();
    let folder =
        new.parts.iter().find_map(|part| part.path.as_ref()).filter(|_| is_chart && is_edited)?;
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

fn named_objects<'a>(
    reader: &'a Reader<'_>,
    node: Option<&'a Node>,
) -> HashSet<(&'a str, &'a Packed)> {
    let outputs = node.and_then(|node| node.output.as_ref()).into_iter();
    let manifests = outputs.flat_map(|output| output.manifests(&reader.loader.files));
    let read = manifests.filter(|(_, it)| delivery::may_be_read(&it.group, &it.kind));
    read.map(|(_, manifest)| (&*manifest.name, &manifest.object)).collect()
}
