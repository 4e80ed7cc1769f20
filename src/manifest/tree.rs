//! All that some arguments name, divided into the sets of objects that are applied together.

mod loader;
mod reader;
#[cfg(test)]
mod renderer_tests;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use self::loader::Side;
use self::reader::Reader;
use super::git::Checkout;
use super::{File, Place, renderer};
use crate::engine::batch::{SetKey, Snapshot};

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
    /// The real paths of the env files and the config file that have been read for this side.
    pub read_elsewhere: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Tree {
    files: Vec<File>,
    /// The indexes of the files that hold each set's objects.
    sets: BTreeMap<SetKey, Vec<usize>>,
    /// What may be ours, and has not been checked.
    pub unchecked: Vec<String>,
    /// Whether some objects may be missing, or are not known as they would be applied.
    pub is_incomplete: bool,
    /// The changes that cannot be followed.
    pub unseen: Vec<super::Unseen>,
}

impl Tree {
    /// Reads files, the manifests below folders, and standard input for `-`; each of them once.
    pub(crate) fn read(paths: &[PathBuf], options: &Options) -> anyhow::Result<Self> {
        Reader::new(options, Side::Files { like: &[] }, renderer::all()).read(paths)
    }

    /// The same, for an older copy of the files at `new_paths`.
    pub(crate) fn read_older(
        paths: &[PathBuf],
        new_paths: &[PathBuf],
        options: &Options,
    ) -> anyhow::Result<Self> {
        Reader::new(options, Side::Files { like: new_paths }, renderer::all()).read(paths)
    }

    /// The same, for paths in the copy of a commit.
    pub(crate) fn read_commit(
        checkout: &Checkout,
        paths: &[PathBuf],
        options: &Options,
    ) -> anyhow::Result<Self> {
        Reader::new(options, Side::Commit(checkout), renderer::all()).read(paths)
    }

    /// Says that something which may hold machines has not been seen.
    fn miss(&mut self, note: String) {
        let (subject, rest) = note.split_once(" is ").unwrap_or((&note, "not read"));
        self.unseen.push(super::Unseen {
            subject: subject.to_owned(),
            why: format!("it is {rest}"),
            way_out: "mend that, or exclude it if it holds no machines".to_owned(),
            unrelated: None,
            has_consent: false,
        });
        self.unchecked.push(note);
        self.is_incomplete = true;
    }

    /// Objects that are in no file.
    pub(crate) fn of_objects(name: &str, objects: &[serde_json::Value]) -> Self {
        let text = String::from_iter(objects.iter().map(|object| format!("{object}\n")));
        Self {
            files: vec![File::parse(name.to_owned(), &text)],
            sets: [(SetKey::Loose, vec![0])].into(),
            ..Self::default()
        }
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }

    /// The documents of all the sets.
    pub(crate) fn places(&self) -> impl Iterator<Item = Place<'_>> {
        self.sets.values().flat_map(|indexes| Place::all_in(&self.files, indexes))
    }

    /// The sets, for the engine. An object that names no namespace gets `namespace`.
    pub(crate) fn snapshot(&self, namespace: &str) -> Snapshot<Place<'_>> {
        let mut snapshot = Snapshot::default();
        for (key, indexes) in &self.sets {
            let places = Place::all_in(&self.files, indexes);
            let documents = places.map(|place| (place, place.manifest.object.unpack()));
            snapshot.add(key.clone(), namespace, documents);
        }
        snapshot
    }
}
