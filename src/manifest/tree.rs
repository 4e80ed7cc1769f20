//! All that some arguments name, as it would be applied.
//!
//! The files, kustomizations and charts that nothing else uses are the roots. An object of Flux or
//! Argo CD among what a root yields delivers more, and so on down. Each of these is a node of the
//! [`forest`], and becomes a bundle for the engine.

mod bundles;
mod change;
mod contents;
mod delivered;
mod dependants;
mod dormancy;
mod edits;
mod forest;
mod holds;
mod loader;
mod neighbours;
mod node;
mod output;
mod pairs;
mod part;
mod reader;
mod references;
mod risks;
mod roots;
mod scope;
mod sketches;
mod sources;
mod surroundings;
mod unread;
mod verdicts;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::git::Checkout;
use super::place::Trace;
use super::{File, Place, Unseen};
use crate::engine::Bundle;
use crate::engine::batch::{Snapshot, in_namespace};

#[derive(Default)]
pub(crate) struct Options {
    pub excluded: Vec<String>,
    /// Like `excluded`, but the patterns start at the repository's root.
    pub excluded_from_root: Vec<String>,
    /// The values of `${NAME}`. Without any, the text is left as it is.
    pub variables: HashMap<String, String>,
    /// Whether a file that is named is read like one that is found in a folder.
    pub skips_unrelated: bool,
    /// The charts and paths that are known to hold no machines.
    pub unrelated: Vec<String>,
    /// Whether nothing may be fetched.
    pub is_offline: bool,
    /// The real paths of the env files and config files of this side.
    pub read_elsewhere: Vec<PathBuf>,
    pub extent: Extent,
}

/// How much of what the files lead to is rendered.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Only kustomizations. Charts and the objects of Flux and Argo CD are not followed.
    #[default]
    Files,
    /// What has changed, and what may have to do with that.
    Changes,
    Everything,
}

/// The files on one side of a change.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub paths: &'a [PathBuf],
    pub options: &'a Options,
    /// The copy of a commit in which the paths lie, if they do.
    pub checkout: Option<&'a Checkout>,
}

pub(crate) struct Change {
    pub old: Tree,
    pub new: Tree,
}

#[derive(Default)]
pub(crate) struct Tree {
    files: Vec<File>,
    bundles: Vec<Applied>,
    /// What may be ours, and has not been checked.
    pub unchecked: Vec<String>,
    /// The changes that cannot be followed.
    pub unseen: Vec<Unseen>,
}

/// A bundle with its objects.
#[derive(Default)]
struct Applied {
    bundle: Arc<Bundle>,
    /// The namespace of the objects that name none, if the bundle has its own.
    namespace: Option<String>,
    /// The indexes of the files that hold its objects.
    files: Vec<usize>,
    trace: Trace,
}

impl Tree {
    /// Reads files, the manifests below folders, and standard input for `-`; each of them once.
    pub(crate) fn read(paths: &[PathBuf], options: &Options) -> anyhow::Result<Self> {
        change::read_alone(Side { paths, options, checkout: None })
    }

    /// Reads both sides of a change. `new` says which changes cannot be followed.
    pub(crate) fn read_change(old: Side<'_>, new: Side<'_>) -> anyhow::Result<Change> {
        change::read(old, new)
    }

    /// Objects that are in no file.
    pub(crate) fn of_objects(name: &str, objects: &[serde_json::Value]) -> Self {
        let text = String::from_iter(objects.iter().map(|object| format!("{object}\n")));
        Self {
            files: vec![File::parse(name.to_owned(), &text)],
            bundles: vec![Applied { files: vec![0], ..Applied::default() }],
            ..Self::default()
        }
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }

    /// The documents of all the bundles. One that gets no other namespace gets `namespace`.
    pub(crate) fn objects<'a>(
        &'a self,
        namespace: &'a str,
    ) -> impl Iterator<Item = serde_json::Value> {
        self.bundles.iter().flat_map(move |applied| {
            let namespace = applied.namespace.as_deref().unwrap_or(namespace);
            self.places_of(applied).map(|it| in_namespace(it.manifest.object.unpack(), namespace))
        })
    }

    fn places_of<'a>(&'a self, applied: &'a Applied) -> impl Iterator<Item = Place<'a>> {
        Place::all_in(&self.files, &applied.files, &applied.trace)
    }

    /// The bundles, for the engine. An object that gets no other namespace gets `namespace`.
    pub(crate) fn snapshot(&self, namespace: &str) -> Snapshot<Place<'_>> {
        let mut snapshot = Snapshot::default();
        for applied in &self.bundles {
            let documents = self.places_of(applied).map(|it| (it, it.manifest.object.unpack()));
            let namespace = applied.namespace.as_deref().unwrap_or(namespace);
            snapshot.add(applied.bundle.clone(), namespace, documents);
        }
        snapshot
    }
}
