//! One piece of work that yields objects, with the files on which it depends.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::contents::{Contents, Digest, Library, Mentions};
use super::sources::Assumption;
use crate::delivery::Source;
use crate::manifest::renderer::{Recipe, Remote, Role};
use crate::manifest::repository::Repository;

pub(super) struct Part {
    pub work: Work,
    pub inputs: Vec<PartInput>,
    /// The real path of the folder that is rendered, if there is one.
    pub folder: Option<PathBuf>,
    /// The same, from the root of its source.
    pub path: Option<PathBuf>,
    /// Parts with one digest yield the same, on either side of a change.
    pub digest: Digest,
    /// All else that decides what it yields.
    pub settings: Rc<Contents>,
    pub mentions: Mentions,
    pub assumption: Assumption,
}

pub(super) enum Work {
    /// Its inputs are applied as they are written.
    Files,
    Recipe {
        recipe: Box<dyn Recipe>,
        repository: Arc<Repository>,
    },
    /// A stream of objects.
    Objects(String),
    /// Its source lacks the folder.
    Missing,
    /// Its source has not been fetched or checked out.
    Afar {
        source: Source,
        remote: Remote,
    },
    /// It cannot be rendered. Its inputs are only what it may depend on.
    Unknown(Fault),
}

pub(super) struct PartInput {
    pub real: PathBuf,
    /// From the root of its source.
    pub path: PathBuf,
    pub role: Role,
    pub contents: Rc<Contents>,
}

/// Why something cannot be rendered, and what the user can do about it. Both are clauses.
#[derive(Clone)]
pub(super) struct Fault {
    pub why: String,
    pub way_out: String,
}

/// What a part is made of, besides its work.
pub(super) struct Makings<'a> {
    /// The real path of the root of its source.
    pub root: &'a Path,
    pub folder: Option<&'a Path>,
    /// All else that decides what it yields.
    pub settings: &'a str,
    /// Real paths, for work that does not name its own inputs.
    pub files: Vec<PathBuf>,
}

impl Part {
    pub(super) fn new(work: Work, makings: Makings<'_>, library: &mut Library) -> Self {
        let relative = |real: &Path| real.strip_prefix(makings.root).unwrap_or(real).to_owned();
        let mut input = |real: &Path, role| PartInput {
            real: real.to_owned(),
            path: relative(real),
            role,
            contents: library.file(real),
        };
        let inputs: Vec<_> = match &work {
            Work::Recipe { recipe, .. } => {
                recipe.inputs().into_iter().map(|it| input(it.real(), it.role())).collect()
            }
            Work::Files => makings.files.iter().map(|it| input(it, Role::Resource)).collect(),
            _ => makings.files.iter().map(|it| input(it, Role::Other)).collect(),
        };
        let files = inputs.iter().flat_map(|input| {
            [input.path.as_os_str().as_encoded_bytes(), input.contents.digest.as_ref()]
        });
        let settings = Rc::new(Contents::of_text(makings.settings.to_owned()));
        Self {
            digest: Digest::of(files.chain([settings.digest.as_ref()])),
            mentions: inputs.iter().fold(settings.mentions, |all, it| all | it.contents.mentions),
            settings,
            work,
            inputs,
            folder: makings.folder.map(Path::to_owned),
            path: makings.folder.map(relative),
            assumption: Assumption::default(),
        }
    }

    pub(super) fn recipe(&self) -> Option<&dyn Recipe> {
        match &self.work {
            Work::Recipe { recipe, .. } => Some(recipe.as_ref()),
            _ => None,
        }
    }

    /// The real paths of the inputs with this role, the nearest first.
    pub(super) fn files(&self, role: Role) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter(move |input| input.role == role).map(|input| &*input.real)
    }

    /// The inputs that it is known to use. Those are not applied by themselves.
    pub(super) fn used(&self) -> &[PartInput] {
        if matches!(self.work, Work::Unknown(_)) { &[] } else { &self.inputs }
    }

    /// The real paths of the files that it uses, and of the folders that it includes.
    pub(super) fn claims(&self) -> impl Iterator<Item = &Path> {
        let included = self.recipe().map(Recipe::included).unwrap_or_default();
        self.used().iter().map(|input| &*input.real).chain(included)
    }

    /// Whether a program has to run, or a source to be fetched.
    pub(super) fn needs_building(&self) -> bool {
        match &self.work {
            Work::Recipe { recipe, .. } => !recipe.is_plain() && recipe.refused().is_empty(),
            Work::Afar { .. } => true,
            Work::Files | Work::Objects(_) | Work::Missing | Work::Unknown(_) => false,
        }
    }

    /// Whether its inputs do not show which kinds it yields.
    pub(super) fn is_opaque(&self) -> bool {
        match &self.work {
            Work::Recipe { recipe, .. } => recipe.is_opaque(),
            Work::Afar { .. } | Work::Unknown(_) => true,
            Work::Files | Work::Objects(_) | Work::Missing => false,
        }
    }

    pub(super) fn remotes(&self) -> Vec<&Remote> {
        match &self.work {
            Work::Recipe { recipe, .. } => recipe.remotes(),
            Work::Afar { remote, .. } => vec![remote],
            _ => Vec::new(),
        }
    }
}
