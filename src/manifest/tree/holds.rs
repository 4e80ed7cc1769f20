//! Earlier edits that Flux has held back, and that a change lets go without showing them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::change::Reading;
use super::node::Node;
use super::part::{Fault, PartInput};
use crate::manifest::renderer::Recipe;
use crate::manifest::repository::real;
use crate::policy::Json;
use crate::syntax::document;

pub(super) fn let_go(reading: &Reading<'_>, old: &Node, new: &Node) -> Option<Fault> {
    if old.holds.is_source_suspended && !new.holds.is_source_suspended {
        return Some(Fault {
            why: "its source is resumed, and brings all that has changed meanwhile".to_owned(),
            way_out: "compare with the cluster, by --live".to_owned(),
        });
    }
    let version = |node| definition(node).map(|it| name_and_version(&it.contents.text()));
    let is_packaged_anew = old.holds.packaging.is_some()
        && (old.holds.packaging != new.holds.packaging || version(old) != version(new));
    is_packaged_anew.then(|| unreleased_edits(reading, old))?
}

/// The `Chart.yaml` of the chart that a node installs.
fn definition(node: &Node) -> Option<&PartInput> {
    let path = node.parts.first()?.folder.as_ref()?.join("Chart.yaml");
    let real = real(&path);
    node.inputs().find(|input| input.real == real)
}

fn name_and_version(definition: &str) -> Option<String> {
    let chart = document::parse(definition).into_iter().next()?.ok()?.value;
    Some(format!("{} {}", chart.at("name"), chart.at("version")))
}

/// It is `None` also if git cannot say, or if the chart does not come from the base commit.
fn unreleased_edits(reading: &Reading<'_>, old: &Node) -> Option<Fault> {
    let history = reading.shared.sources.history()?;
    let root = reading.old.side.checkout?.copy.root();
    let definition = definition(old)?.real.strip_prefix(root).ok()?;
    let packaged = history.last_change(definition, name_and_version)?;
    let paths = packaged_paths(old).into_iter().filter_map(|path| path.strip_prefix(root).ok());
    let edited = history.edited_since(&packaged, &Vec::from_iter(paths))?;
    let is_prose = |path: &&PathBuf| path.extension().is_some_and(|it| it == "md");
    let file = edited.iter().find(|path| !is_prose(path))?.display();
    Some(Fault {
        why: format!(
            "Flux packages its chart anew, with edits that have waited for a new version, \
             such as that of {file}"
        ),
        way_out: format!("plan with --base {packaged:.12}, which set the last version"),
    })
}

/// The real paths of the chart's folder, of its dependencies, and of the files that lie elsewhere.
fn packaged_paths(node: &Node) -> BTreeSet<&Path> {
    let folders = node.parts.iter().filter_map(|part| part.folder.as_deref());
    let mut paths: BTreeSet<_> = folders.chain(node.recipes().flat_map(Recipe::included)).collect();
    for file in node.inputs().map(|input| &input.real).chain(&node.asked.files) {
        if !file.ancestors().any(|above| paths.contains(above)) {
            paths.insert(file);
        }
    }
    paths
}
