//! One thing that is applied as a whole: a root, or what an object delivers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::contents::{self, Contents, Digest, Joining, Mentions};
use super::part::{Fault, Part, PartInput};
use super::roots::Root;
use super::scope::{Ground, Scope};
use super::surroundings::{Asked, Holder};
use crate::delivery::{ClusterKey, Handling, Holds};
use crate::engine::{BundleKind, Identity, Standing};
use crate::manifest::renderer::Recipe;
use crate::manifest::{File, Manifest};
use crate::policy::Packed;
use crate::syntax::envsubst::Substitution;

pub(super) struct Node {
    /// What the reader knows it by: a file, or the object that delivers it.
    pub name: String,
    pub kind: BundleKind,
    pub holder: Holder,
    pub standing: Standing,
    /// The index of the node that yields its deliverer. It comes before this one.
    pub parent: Option<usize>,
    pub deliverer: Option<Deliverer>,
    /// For a root, the real path of its file or folder.
    pub real: Option<PathBuf>,
    pub ground: Rc<Ground>,
    pub parts: Vec<Rc<Part>>,
    pub substitution: Option<Substitution>,
    pub handling: Handling,
    pub holds: Holds,
    pub asked: Asked,
    /// What its deliverer adds to the parts, as text.
    pub settings: Rc<Contents>,
    /// It stands for the values that decide what it yields, and that cannot be read.
    pub unknown_values: Option<Digest>,
    /// Nodes with one digest yield the same, on either side of a change.
    pub digest: Digest,
    /// Why it may be applied although it is dormant.
    pub doubt: Option<&'static str>,
    /// It is absent until the node is opened.
    pub output: Option<Rc<Output>>,
}

pub(super) struct Deliverer {
    pub identity: Identity,
    /// The cluster that holds it, which need not be the one to which it delivers.
    pub cluster: Option<ClusterKey>,
    pub object: Packed,
    pub written: Written,
}

/// A manifest, by the index of its file and its own index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Written {
    pub file: usize,
    pub manifest: usize,
}

/// What a node yields. Where a part is not built, its resources stand for it as they are written.
#[derive(Default)]
pub(super) struct Output {
    pub files: Vec<usize>,
    /// The Namespaces among its objects.
    pub namespaces: Vec<Packed>,
    pub fault: Option<Fault>,
    /// Whether some part has yet to be built.
    pub is_sketch: bool,
}

impl Output {
    pub(super) fn manifests<'a>(
        &'a self,
        files: &'a [File],
    ) -> impl Iterator<Item = (Written, &'a Manifest)> {
        let own = self.files.iter().filter_map(|index| Some((*index, files.get(*index)?)));
        own.flat_map(|(file, File { objects, .. })| {
            objects.iter().enumerate().map(move |(manifest, it)| (Written { file, manifest }, it))
        })
    }
}

impl Node {
    pub(super) fn of_root(root: &Root, name: String) -> Self {
        Self {
            name,
            kind: root.kind,
            holder: Holder {
                home: root.home.clone(),
                cluster: None,
                namespace: None,
                is_bootstrapped: false,
            },
            standing: Standing::Applied,
            parent: None,
            deliverer: None,
            real: Some(root.real.clone()),
            ground: root.ground.clone(),
            parts: vec![root.part.clone()],
            substitution: None,
            handling: Handling::PRESUMED,
            holds: Holds::default(),
            asked: Asked::default(),
            settings: root.part.settings.clone(),
            unknown_values: None,
            digest: root.part.digest,
            doubt: None,
            output: None,
        }
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &PartInput> {
        self.parts.iter().flat_map(|part| &part.inputs)
    }

    /// Its inputs that `other` lacks, or has with other contents.
    pub(super) fn inputs_unlike<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = &'a PartInput> {
        let others: HashSet<_> = other.inputs().map(|it| (&it.path, it.contents.digest)).collect();
        self.inputs().filter(move |input| !others.contains(&(&input.path, input.contents.digest)))
    }

    pub(super) fn recipes(&self) -> impl Iterator<Item = &dyn Recipe> {
        self.parts.iter().filter_map(|part| part.recipe())
    }

    /// The real paths of the files and folders that are not applied by themselves, since it uses them.
    pub(super) fn claims(&self) -> impl Iterator<Item = &Path> {
        let is_used = |part: &&Rc<Part>| self.deliverer.is_some() && !part.used().is_empty();
        let folders = self.parts.iter().filter(is_used).filter_map(|part| part.folder.as_deref());
        let read = self.asked.files.iter().map(PathBuf::as_path);
        self.parts.iter().flat_map(|part| part.claims()).chain(folders).chain(read)
    }

    pub(super) fn mentions(&self) -> Mentions {
        self.parts.iter().fold(self.settings.mentions, |all, part| all | part.mentions)
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.parts.iter().any(|part| part.is_opaque())
    }

    pub(super) fn needs_building(&self) -> bool {
        self.parts.iter().any(|part| part.needs_building())
    }

    pub(super) fn fetches(&self) -> bool {
        self.parts.iter().any(|part| !part.remotes().is_empty())
    }

    /// Whether it means nothing until something includes it.
    pub(super) fn is_fragment(&self) -> bool {
        self.deliverer.is_none() && self.recipes().any(Recipe::is_fragment)
    }

    /// Whether it may yield machines, or objects that deliver some.
    pub(super) fn may_matter(&self, scope: &Scope) -> bool {
        let Mentions { machines, deliverers, .. } = self.mentions();
        machines || (deliverers || self.is_opaque()) && !self.is_unrelated(scope)
    }

    /// What a user may list under `plan.unrelated` to say that it holds no machines.
    pub(super) fn unrelated_name(&self) -> String {
        let remote = self.parts.iter().flat_map(|part| part.remotes()).next();
        let mut paths = self.parts.iter().filter_map(|part| part.path.as_ref());
        let path = paths.find(|path| path.is_relative() && path.file_name().is_some());
        let remote = remote.map(|remote| remote.name.clone());
        let own =
            || self.deliverer.as_ref().map_or(&*self.name, |it| it.identity.name()).to_owned();
        remote.or(path.map(|path| path.display().to_string())).unwrap_or_else(own)
    }

    pub(super) fn is_unrelated(&self, scope: &Scope) -> bool {
        let is_listed = |part: &Rc<Part>| {
            let remotes = part.remotes();
            let has_listed_remotes =
                !remotes.is_empty() && remotes.iter().all(|it| scope.is_unrelated(&it.name));
            let has_listed_path = part.path.as_ref().is_some_and(|path| scope.is_unrelated(path));
            has_listed_path || has_listed_remotes && !part.mentions.machines
        };
        if !self.fetches() {
            return scope.is_unrelated(self.unrelated_name());
        }
        self.parts.iter().filter(|part| part.is_opaque() || part.mentions.machines).all(is_listed)
    }

    fn contents(&self) -> impl Iterator<Item = &Contents> {
        let settings = self.parts.iter().map(|part| &part.settings).chain([&self.settings]);
        settings.chain(self.inputs().map(|input| &input.contents)).map(Rc::as_ref)
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        self.contents().any(|contents| contents.has_word(word))
    }

    /// Whether what it yields may have this name anywhere.
    pub(super) fn can_spell(&self, name: &str) -> bool {
        let joins_freely = self.recipes().any(Recipe::joins_names);
        let joining = if joins_freely { Joining::Freely } else { Joining::EndToEnd };
        contents::can_spell(name, joining, |word| self.has_word(word))
    }

    pub(super) fn is_sketch(&self) -> bool {
        self.output.as_ref().is_some_and(|output| output.is_sketch)
    }

    /// Whether what it yields is known, as far as it can be.
    pub(super) fn is_rendered(&self) -> bool {
        self.output.as_ref().is_some_and(|output| !output.is_sketch)
    }

    pub(super) fn fault(&self) -> Option<&Fault> {
        self.output.as_ref()?.fault.as_ref()
    }
}
