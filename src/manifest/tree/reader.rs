//! From arguments to files, and from files and rendered folders to sets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::loader::{Interest, Loader, STDIN, Side};
use super::{Options, Tree};
use crate::engine::batch::SetKey;
use crate::manifest::kustomize::{self, Kustomize};
use crate::manifest::renderer::{Network, Recipe, Refused, Role, Workshop};
use crate::manifest::repository::{Refusal, Repository, check_named, real};
use crate::manifest::walk;
use crate::policy::redact;

/// How many of a folder's refused paths are named. One is enough to keep it from being rendered.
const MOST_REFUSALS: usize = 10;
/// How many folders above a patch are searched for the definition that uses it.
const MOST_FOLDERS_ABOVE_PATCH: usize = 3;

pub(super) struct Reader<'a> {
    loader: Loader<'a>,
    kustomize: Kustomize,
}

/// A file that an argument has led to.
struct Candidate<'p> {
    path: PathBuf,
    /// For a definition, this is the real path of its folder.
    real: PathBuf,
    argument: &'p Path,
    repository: Rc<Repository>,
    interest: Interest,
    /// For a definition, the index of the renderer that claims it.
    renderer: Option<usize>,
}

/// A folder that a renderer claims.
struct Claimed<'p> {
    definition: Candidate<'p>,
    recipe: Box<dyn Recipe>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(options: &'a Options, side: Side<'a>) -> Self {
        Self { loader: Loader::new(options, side), kustomize: Kustomize::default() }
    }

    pub(super) fn read(mut self, arguments: &[PathBuf]) -> anyhow::Result<Tree> {
        let mut found = Vec::new();
        for argument in arguments {
            found.extend(self.find(argument)?);
        }
        let mut seen = HashSet::new();
        found.retain(|candidate| seen.insert((candidate.renderer, candidate.real.clone())));

        let mut files = Vec::new();
        let mut folders = Vec::new();
        for candidate in found {
            match candidate.renderer {
                Some(_) => {
                    let recipe =
                        self.kustomize.recipe(&candidate.real, None, &candidate.repository);
                    folders.push(Claimed { definition: candidate, recipe });
                }
                None => files.push(candidate),
            }
        }
        self.add_loose_files(&files, &folders);
        for folder in applied_by_themselves(&folders) {
            let key = self.key(&folder.definition, arguments);
            let members = self.members_of(folder);
            self.loader.tree.sets.entry(key).or_default().extend(members);
        }
        Ok(self.loader.tree)
    }

    fn find<'p>(&mut self, argument: &'p Path) -> anyhow::Result<Vec<Candidate<'p>>> {
        let options = self.loader.options;
        let repository = match self.repository_of(argument) {
            Ok(repository) => Rc::new(repository),
            Err(refusal) => {
                self.loader.add_unreadable(argument, format!("is not read, as it {refusal}"));
                return Ok(Vec::new());
            }
        };
        if argument == Path::new(STDIN) || !argument.is_dir() {
            let path = self.owner_of_patch(argument, &repository).unwrap_or(argument.to_owned());
            let interest = if options.skips_unrelated { Interest::IfOurs } else { Interest::Named };
            return Ok(vec![Candidate { interest, ..self.candidate(path, argument, &repository) }]);
        }
        let found = walk::below(argument, &options.excluded, &repository)?;
        for (path, error) in found.unreadable {
            self.loader.add_unreadable(&path, format!("cannot be read: {error}"));
        }
        for (path, refusal) in found.refused {
            let name = self.loader.shown(&path);
            let why = repository.explain(refusal);
            self.loader.tree.miss(format!("{name} is not read, as it {why}"));
        }
        let candidate = |path| self.candidate(path, argument, &repository);
        Ok(found.manifests.into_iter().map(candidate).collect())
    }

    fn candidate<'p>(
        &self,
        path: PathBuf,
        argument: &'p Path,
        repository: &Rc<Repository>,
    ) -> Candidate<'p> {
        let claimant = kustomize::is_kustomization(&path).then_some(0);
        let renderer = claimant.filter(|_| path.is_file());
        let real = if renderer.is_some() { real_folder(&path) } else { real(&path) };
        let repository = repository.clone();
        Candidate { path, real, argument, repository, interest: Interest::IfOurs, renderer }
    }

    fn repository_of(&self, argument: &Path) -> Result<Repository, Refusal> {
        match self.loader.side {
            Side::Commit(checkout) => {
                checkout.copy.resolve(argument).map(|_| checkout.copy.clone())
            }
            Side::Files { like } => {
                check_named(argument).map(|()| Repository::around(argument, like))
            }
        }
    }

    /// A patch means nothing without the definition that uses it, so that is read in its place.
    fn owner_of_patch(&mut self, file: &Path, repository: &Repository) -> Option<PathBuf> {
        let patch = real(file);
        for above in file.ancestors().skip(1).take(MOST_FOLDERS_ABOVE_PATCH) {
            {
                let Some(definition) = kustomize::in_folder(above) else { continue };
                let folder = real_folder(&definition);
                if folder.starts_with(repository.root())
                    && self
                        .kustomize
                        .recipe(&folder, None, repository)
                        .files(Role::Patch)
                        .any(|it| it == patch)
                {
                    return Some(definition);
                }
            }
        }
        None
    }

    /// The files that no renderer uses are one set.
    fn add_loose_files(&mut self, files: &[Candidate<'_>], folders: &[Claimed<'_>]) {
        let with_role = |role| -> HashSet<_> {
            folders.iter().flat_map(|folder| folder.recipe.files(role)).collect()
        };
        let resources = with_role(Role::Resource);
        let patches = with_role(Role::Patch);
        let others = with_role(Role::Other);
        for file in files {
            if patches.contains(&*file.real) || others.contains(&*file.real) {
                continue;
            }
            // A resource is read here too, so that it keeps the name by which it was reached.
            let loaded = self.loader.load(&file.path, &file.real, file.interest);
            if !resources.contains(&*file.real) {
                self.loader.tree.sets.entry(SetKey::Loose).or_default().push(loaded.index);
            }
        }
    }

    /// What a rendered folder's set is known by, in the old files as in the new. A single argument
    /// is no part of it, because `--old` names another folder.
    fn key(&self, definition: &Candidate<'_>, arguments: &[PathBuf]) -> SetKey {
        let name = match definition.path.strip_prefix(definition.argument) {
            Ok(below) if arguments.len() == 1 => below.display().to_string(),
            _ => self.loader.shown(&definition.path),
        };
        // The name of a commit's file starts with the reference and a colon.
        SetKey::RenderedFrom(name.rsplit(':').next().unwrap_or_default().to_owned())
    }

    /// The indexes of the files that hold a folder's objects: what is rendered from it, or else its
    /// resources as they are written.
    fn members_of(&mut self, folder: &Claimed<'_>) -> Vec<usize> {
        let Claimed { definition, recipe } = folder;
        let mut as_written = Vec::new();
        let mut has_our_kinds = false;
        for resource in recipe.files(Role::Resource) {
            let loaded = self.loader.load(resource, resource, Interest::IfOurs);
            has_our_kinds |= loaded.mentions_ours;
            as_written.push(loaded.index);
        }
        let resources: HashSet<_> = recipe.files(Role::Resource).collect();
        for patch in recipe.files(Role::Patch).filter(|patch| !resources.contains(patch)) {
            has_our_kinds |= self.loader.load_patch(patch).mentions_ours;
        }
        let refused = recipe.refused();
        self.note_refusals(&refused, &definition.repository);
        let is_needed = !recipe.is_plain() && (has_our_kinds || recipe.is_opaque());
        if is_needed && refused.is_empty() {
            self.render(folder).unwrap_or(as_written)
        } else {
            as_written
        }
    }

    /// Returns the indexes of the rendered files. A failure becomes a note.
    fn render(&mut self, Claimed { definition, recipe }: &Claimed<'_>) -> Option<Vec<usize>> {
        let name = self.loader.shown(&definition.path);
        match recipe
            .render(&Workshop { repository: &definition.repository, network: &Network::Any })
        {
            Ok(text) => {
                let sources =
                    Vec::from_iter(recipe.files(Role::Patch).chain(recipe.files(Role::Resource)));
                Some(vec![self.loader.add_rendered(&name, &text, &sources)])
            }
            Err(failure) => {
                let why = failure.explain(&|path| self.loader.shown(path));
                self.loader.tree.miss(format!("{name} is not built: {why}; {}", failure.way_out()));
                None
            }
        }
    }

    fn note_refusals(&mut self, refused: &[&Refused], repository: &Repository) {
        let note = |refused: &&Refused| {
            let definition = self.loader.shown(&refused.definition);
            // An entry may also be a whole patch, of which only the first line is safe to show.
            let entry = redact(refused.name.lines().next().unwrap_or_default());
            let why = repository.explain(refused.refusal);
            format!("{definition} is not built, and {entry:.200} is not read, as it {why}")
        };
        let mut notes = Vec::from_iter(refused.iter().take(MOST_REFUSALS).map(note));
        // Several folders may include the same faulty one.
        notes.retain(|note| !self.loader.tree.unchecked.contains(note));
        notes.into_iter().for_each(|note| self.loader.tree.miss(note));
    }
}

/// The folder in which a file lies, even if the file is a link to another.
fn real_folder(file: &Path) -> PathBuf {
    real(&Path::new(".").join(file.parent().unwrap_or(file)))
}

/// The folders that no other includes, and one of each circle, which would otherwise go unread.
fn applied_by_themselves<'c, 'p>(all: &'c [Claimed<'p>]) -> Vec<&'c Claimed<'p>> {
    let included: HashSet<_> = all.iter().flat_map(|folder| folder.recipe.included()).collect();
    let outermost = all.iter().filter(|folder| !included.contains(&*folder.definition.real));
    let mut reached: HashSet<_> = outermost.flat_map(|folder| folder.recipe.included()).collect();
    let mut applied = Vec::new();
    for folder in all {
        if reached.contains(&*folder.definition.real) {
            continue;
        }
        reached.extend(folder.recipe.included());
        if !folder.recipe.is_fragment() {
            applied.push(folder);
        }
    }
    applied
}
