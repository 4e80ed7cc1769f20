//! From arguments to the files, kustomizations and charts that no other uses.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Extent;
use super::loader::{Interest, STDIN};
use super::part::{Makings, Part, PartInput, Work};
use super::reader::{Reader, Shared};
use super::scope::{Ground, repository_of};
use crate::delivery::{Release, Values};
use crate::engine::BundleKind;
use crate::manifest::renderer::{Recipe, Role};
use crate::manifest::repository::{Repository, real};
use crate::manifest::{helm, input, kustomize, walk};

/// How many folders above a patch are searched for the kustomization that uses it.
const MOST_FOLDERS_ABOVE_PATCH: usize = 3;
const CHART_FILE: &str = "Chart.yaml";
/// What `helm template` calls a release that has no name.
const RELEASE_NAME: &str = "release-name";

/// Something that may be applied by itself.
#[derive(Clone)]
pub(super) struct Root {
    pub kind: BundleKind,
    /// The file that defines it, as it was reached.
    pub path: PathBuf,
    /// The real path of the file, or of the folder of a kustomization or a chart.
    pub real: PathBuf,
    /// What both sides of a change know it by.
    pub home: PathBuf,
    pub part: Rc<Part>,
    pub ground: Rc<Ground>,
}

#[derive(Default)]
pub(super) struct Roots {
    pub outermost: Vec<Root>,
    /// The kustomizations that another includes.
    pub included: Vec<Root>,
}

impl Reader<'_> {
    /// `like` are the new paths, of which this side's may be an older copy.
    pub(super) fn find_roots(
        &mut self,
        like: &[PathBuf],
        shared: &mut Shared,
    ) -> anyhow::Result<()> {
        let mut found = Vec::new();
        for argument in self.side.paths {
            match repository_of(argument, self.side, like) {
                Ok(repository) => {
                    if argument.is_dir() {
                        self.repository.get_or_insert_with(|| repository.clone());
                    }
                    let ground = Rc::new(self.scope.ground(argument, repository));
                    for path in self.files_of(argument, &ground, shared)? {
                        found.extend(self.roots_of(path, &ground, shared));
                    }
                }
                Err(why) => {
                    self.loader.add_unreadable(argument, format!("is not read, as it {why}"))
                }
            }
        }
        found.iter().for_each(|root| self.scope.add_named(&root.real));
        self.roots = outermost(found);
        Ok(())
    }

    /// An object elsewhere in the repository may deliver the named folders, with its own variables.
    pub(super) fn find_deliverers_elsewhere(
        &mut self,
        repository: Repository,
        shared: &mut Shared,
    ) {
        let top = self.scope.top.clone();
        self.repository = Some(repository.clone());
        if self.scope.is_named(&top) {
            return;
        }
        let ground = Rc::new(self.scope.ground(&top, repository));
        let files = walk::below(&top, &[], &ground.repository).unwrap_or_default().manifests;
        let mut found = Vec::new();
        for path in files {
            if !self.scope.is_named(&path) && !self.scope.is_excluded(&path) {
                found.extend(self.roots_of(path, &ground, shared));
            }
        }
        let named = self.roots.outermost.iter().flat_map(|root| root.part.claims());
        let named: HashSet<_> = named.collect();
        let mut elsewhere = outermost(found).outermost;
        elsewhere.retain(|Root { kind, real, part, .. }| {
            let has_settings = *kind == BundleKind::File && part.mentions.settings;
            (part.mentions.deliverers || part.mentions.namespaces || has_settings)
                && !named.contains(real.as_path())
        });
        self.roots.outermost.extend(elsewhere);
    }

    fn files_of(
        &mut self,
        argument: &Path,
        ground: &Ground,
        shared: &mut Shared,
    ) -> anyhow::Result<Vec<PathBuf>> {
        let options = self.side.options;
        if argument == Path::new(STDIN) || !argument.is_dir() {
            let path = self.owner_of_patch(argument, ground).unwrap_or(argument.to_owned());
            let interest = if options.skips_unrelated { Interest::IfOurs } else { Interest::Named };
            if !kustomize::is_kustomization(&path) {
                // Standard input and pipes can be read only once.
                if let Some(text) = self.loader.load_named(&path, interest) {
                    shared.library.insert(real(&path), text);
                }
            }
            return Ok(vec![path]);
        }
        let mut found = walk::below(argument, &options.excluded, &ground.repository)?;
        let start = real(argument);
        let is_read = |path: &Path| {
            let path = start.join(path.strip_prefix(argument).unwrap_or(path));
            !self.scope.is_excluded(&path) && !options.read_elsewhere.contains(&path)
        };
        found.manifests.retain(|path| is_read(path));
        for (path, error) in found.unreadable.iter().filter(|(path, _)| is_read(path)) {
            self.loader.add_unreadable(path, format!("cannot be read: {error}"));
        }
        for (path, refusal) in found.refused.iter().filter(|(path, _)| is_read(path)) {
            let why = format!("is not read, as it {}", ground.repository.explain(*refusal));
            self.loader.miss(self.loader.shown(path), why, "leave it out with --exclude");
        }
        Ok(found.manifests)
    }

    /// A patch means nothing without the kustomization that uses it, so that is read in its place.
    fn owner_of_patch(&mut self, file: &Path, ground: &Ground) -> Option<PathBuf> {
        let patch = real(file);
        let above = file.ancestors().skip(1).take(MOST_FOLDERS_ABOVE_PATCH);
        above.filter_map(kustomize::in_folder).find(|definition| {
            let folder = real_folder(definition);
            folder.starts_with(ground.repository.root()) && {
                let recipe = self.kustomize.recipe(&folder, None, &ground.repository);
                recipe.inputs().iter().any(|it| it.role() == Role::Patch && it.real() == patch)
            }
        })
    }

    /// A chart may have several roots, one for each of its values files.
    fn roots_of(&mut self, path: PathBuf, ground: &Rc<Ground>, shared: &mut Shared) -> Vec<Root> {
        let follows = self.side.options.extent != Extent::Files;
        let is_chart = follows && path.ends_with(CHART_FILE) && helm::is_chart(&real_folder(&path));
        if is_chart {
            let with_defaults = self.chart(&path, None, ground, shared);
            let names = values_files(&with_defaults);
            if names.is_empty() {
                return vec![with_defaults];
            }
            let each = names.into_iter();
            return each.map(|name| self.chart(&path, Some(name), ground, shared)).collect();
        }
        if kustomize::is_kustomization(&path) && path.is_file() {
            let folder = real_folder(&path);
            let recipe = self.kustomize.recipe(&folder, None, &ground.repository);
            return vec![self.folder(BundleKind::Kustomization, &path, recipe, "", ground, shared)];
        }
        let real = self.loader.note_name(&path);
        let files = vec![real.clone()];
        let makings = Makings { root: &self.scope.top, folder: None, settings: "", files };
        let part = Rc::new(Part::new(Work::Files, makings, &mut shared.library));
        let home = self.scope.relative(&real).to_owned();
        vec![Root { kind: BundleKind::File, path, real, home, part, ground: ground.clone() }]
    }

    fn chart(
        &self,
        definition: &Path,
        values: Option<String>,
        ground: &Rc<Ground>,
        shared: &mut Shared,
    ) -> Root {
        let file = |path: &String| Values::InChart { path: path.clone(), is_optional: false };
        let release = Release {
            name: RELEASE_NAME.to_owned(),
            namespace: "default".to_owned(),
            values: values.iter().map(file).collect(),
            ..Release::default()
        };
        let recipe = helm::local(&real_folder(definition), &release, &ground.repository);
        let settings = values.as_deref().unwrap_or_default();
        let mut root = self.folder(BundleKind::Chart, definition, recipe, settings, ground, shared);
        if let Some(values) = values {
            root.path.set_file_name(&values);
            root.home.push(values);
        }
        root
    }

    fn folder(
        &self,
        kind: BundleKind,
        definition: &Path,
        recipe: Box<dyn Recipe>,
        settings: &str,
        ground: &Rc<Ground>,
        shared: &mut Shared,
    ) -> Root {
        let real = real_folder(definition);
        let work = Work::Recipe { recipe, repository: ground.repository.clone() };
        let makings =
            Makings { root: &self.scope.top, folder: Some(&real), settings, files: Vec::new() };
        Root {
            kind,
            path: definition.to_owned(),
            home: self.scope.relative(&real).to_owned(),
            part: Rc::new(Part::new(work, makings, &mut shared.library)),
            ground: ground.clone(),
            real,
        }
    }
}

/// The names of the further values files beside a chart's own, such as `values-prod.yaml`. A chart
/// of Applications often lies beside those of other charts, which set nothing that it reads.
fn values_files(chart: &Root) -> Vec<String> {
    let inputs = || chart.part.inputs.iter();
    let templates = LazyCell::new(|| {
        let templates = inputs().filter(|input| input.role == Role::Template);
        String::from_iter(templates.map(|template| template.contents.text()))
    });
    let is_read = |key: &str| templates.contains(&format!(".Values.{key}"));
    let is_for_chart = |input: &&PartInput| {
        let text = input.contents.text();
        let mut keys = text.lines().filter_map(|line| line.split_once(':')).map(|(key, _)| key);
        keys.any(|key| key.starts_with(char::is_alphabetic) && is_read(key))
    };
    let beside = inputs().filter(|input| input.real.parent() == Some(&chart.real));
    let own = beside.filter(|input| is_further_values(&input.real)).filter(is_for_chart);
    own.filter_map(|input| Some(input.real.file_name()?.to_str()?.to_owned())).collect()
}

fn is_further_values(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_yaml = input::is_manifest(file) && file.extension().is_some_and(|it| it != "json");
    is_yaml && stem.contains("values") && stem != "values"
}

/// The folder in which a file lies, even if the file is a link to another.
fn real_folder(file: &Path) -> PathBuf {
    real(&Path::new(".").join(file.parent().unwrap_or(file)))
}

/// Those that no other uses, and one of each circle, which would otherwise go unread.
fn outermost(mut all: Vec<Root>) -> Roots {
    let mut seen = HashSet::new();
    all.retain(|root| seen.insert((root.real.clone(), root.home.clone())));
    let folders = || all.iter().filter(|root| root.kind != BundleKind::File);
    let used: HashSet<_> = folders().flat_map(|root| root.part.claims()).collect();
    let tops = folders().filter(|root| !used.contains(&*root.real));
    let mut reached: HashSet<_> = tops.flat_map(|root| root.part.claims()).collect();
    let mut roots = Roots::default();
    for root in folders() {
        if !reached.contains(&*root.real) {
            reached.extend(root.part.claims());
            roots.outermost.push(root.clone());
        } else if root.kind == BundleKind::Kustomization {
            roots.included.push(root.clone());
        }
    }
    let loose = all.iter().filter(|it| it.kind == BundleKind::File && !used.contains(&*it.real));
    roots.outermost.splice(0..0, loose.cloned());
    roots
}
