//! All that some arguments name, divided into the sets of objects that are applied together.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::kustomize::{self, Uses};
use super::{File, Place, input, mentions_ours, relevance};
use crate::syntax::document;

#[derive(Default)]
pub(crate) struct Options {
    pub excluded: Vec<String>,
    /// The values of `${NAME}`. Without any, the text is left as it is.
    pub variables: HashMap<String, String>,
    /// Whether a file that is named is read like one that is found in a folder.
    pub skips_unrelated: bool,
}

#[derive(Default)]
pub(crate) struct Tree {
    files: Vec<File>,
    /// The files of each set, by its kustomization's folder below the argument. The rest are under "".
    sets: BTreeMap<String, Vec<usize>>,
    /// What may be ours, and has not been checked.
    pub unchecked: Vec<String>,
    /// Whether a kustomization's objects are not known as they would be applied.
    pub is_unbuilt: bool,
}

struct Reader<'a> {
    options: &'a Options,
    /// How a real path is shown.
    shown: &'a dyn Fn(&Path) -> String,
    tree: Tree,
    /// By real path: the file's index, and whether it mentions one of our kinds.
    known: HashMap<PathBuf, (usize, bool)>,
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl Tree {
    /// Reads files, the manifests below folders, and standard input for `-`; each of them once.
    pub(crate) fn read(
        paths: &[PathBuf],
        options: &Options,
        shown: &dyn Fn(&Path) -> String,
    ) -> anyhow::Result<Self> {
        let mut reader = Reader { options, shown, tree: Self::default(), known: HashMap::new() };
        // Each with its argument, and whether it is that argument.
        let mut found = Vec::new();
        for path in paths {
            if !path.is_dir() {
                // A patch means nothing without its kustomization.
                let owner = path
                    .ancestors()
                    .skip(1)
                    .take(3)
                    .filter_map(kustomize::in_folder)
                    .find(|it| Uses::of(it).patches.contains(&real(path)));
                found.push((owner.unwrap_or(path.clone()), path, !options.skips_unrelated));
                continue;
            }
            for entry in input::below(path, &options.excluded)? {
                match entry {
                    Ok(file) => found.push((file, path, false)),
                    Err(why) => reader.tree.files.push(File {
                        name: shown(path),
                        errors: vec![input::fault(why, None)],
                        ..File::default()
                    }),
                }
            }
        }
        let mut seen = HashSet::new();
        found.retain(|(path, ..)| seen.insert(real(path)));
        let (kustomizations, plain): (Vec<_>, Vec<_>) = found
            .into_iter()
            .partition(|(path, ..)| kustomize::is_kustomization(path) && path.is_file());
        let uses = Vec::from_iter(kustomizations.iter().map(|(path, ..)| Uses::of(path)));
        let owned: HashSet<_> = uses
            .iter()
            .flat_map(|it| [&it.patches, &it.resources, &it.others, &it.included])
            .flatten()
            .collect();
        let patches: HashSet<_> =
            uses.iter().flat_map(|it| it.patches.iter().chain(&it.others)).collect();
        for (path, _, is_named) in plain.iter().filter(|(path, ..)| !patches.contains(&real(path)))
        {
            let (index, _) = reader.file(path, *is_named);
            if !owned.contains(&real(path)) {
                reader.tree.sets.entry(String::new()).or_default().push(index);
            }
        }
        for ((path, argument, _), uses) in kustomizations
            .iter()
            .zip(&uses)
            .filter(|((path, ..), uses)| !uses.is_component && !owned.contains(&real(path)))
        {
            let key = format!(
                "./{}",
                path.strip_prefix(argument)
                    .ok()
                    .filter(|_| paths.len() == 1)
                    .map_or_else(|| shown(path), |it| it.display().to_string())
                    .rsplit(':')
                    .next()
                    .unwrap_or_default()
            );
            reader.kustomization(path, key, uses);
        }
        Ok(reader.tree)
    }

    /// Objects that are in no file.
    pub(crate) fn of_objects(name: &str, objects: &[serde_json::Value]) -> Self {
        let text = String::from_iter(objects.iter().map(|object| format!("{object}\n")));
        Self {
            files: vec![File::parse(name.to_owned(), &text)],
            sets: [(String::new(), vec![0])].into(),
            ..Self::default()
        }
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Place<'_>>)> {
        self.sets.iter().map(move |(key, indexes)| {
            let files = indexes.iter().filter_map(move |index| self.files.get(*index));
            (
                key.as_str(),
                files.flat_map(move |file| {
                    file.objects.iter().map(move |manifest| Place {
                        file,
                        manifest,
                        files: &self.files,
                    })
                }),
            )
        })
    }
}

impl Reader<'_> {
    fn parse(&self, name: String, text: &str) -> File {
        let variables = &self.options.variables;
        if variables.is_empty() {
            File::parse(name, text)
        } else {
            File::parse(
                name,
                &document::substitute(text, |name| variables.get(name).map(String::as_str)),
            )
        }
    }

    /// Returns its index, and whether it mentions one of our kinds.
    fn file(&mut self, path: &Path, is_named: bool) -> (usize, bool) {
        if let Some(known) = self.known.get(&real(path)) {
            return *known;
        }
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { (self.shown)(path) };
        let bytes = input::read_bytes(path);
        let (mut file, is_ours) =
            match bytes.as_deref().map_err(Clone::clone).and_then(document::decode) {
                Ok(text) => {
                    drop(bytes);
                    let mut file = self.parse(name, &text);
                    if is_named {
                        file.errors.extend(relevance::no_manifest(&file, path));
                    } else {
                        self.tree.unchecked.extend(relevance::keep_ours(&mut file, path, &text));
                    }
                    (file, mentions_ours(&text))
                }
                Err(error) => {
                    let is_ours = bytes.map_or(true, |bytes| {
                        mentions_ours(&String::from_utf8_lossy(&bytes).replace('\0', ""))
                    });
                    (
                        File {
                            name,
                            errors: Vec::from_iter((is_named || is_ours).then_some(error)),
                            ..File::default()
                        },
                        is_ours,
                    )
                }
            };
        file.objects.shrink_to_fit();
        self.tree.files.push(file);
        *self.known.entry(real(path)).or_insert((self.tree.files.len() - 1, is_ours))
    }

    fn kustomization(&mut self, path: &Path, key: String, uses: &Uses) {
        let patches = Vec::from_iter(
            uses.patches
                .iter()
                .filter(|it| !uses.resources.contains(it))
                .map(|path| self.file(path, false)),
        );
        // A patch need not be a whole object, and kustomize says what is wrong with one.
        patches.iter().for_each(|(index, _)| {
            self.tree.files.get_mut(*index).into_iter().for_each(|file| file.errors.clear())
        });
        let resources = Vec::from_iter(uses.resources.iter().map(|path| self.file(path, false)));
        let indexes =
            |files: &[(usize, bool)]| Vec::from_iter(files.iter().map(|(index, _)| *index));
        let name = (self.shown)(path);
        let is_ours = patches.iter().chain(&resources).any(|(_, is_ours)| *is_ours);
        let folder = real(path).parent().map(Path::to_owned).unwrap_or_default();
        let members = match (is_ours && uses.transforms).then(|| kustomize::build(&folder)) {
            Some(Ok(text)) => {
                let built = File {
                    sources: [indexes(&patches), indexes(&resources)].concat(),
                    ..self.parse(name, &text)
                };
                self.tree.files.push(built);
                vec![self.tree.files.len() - 1]
            }
            Some(Err(why)) => {
                self.tree
                    .unchecked
                    .push(format!("{name} is not built, so its patches are skipped: {why}"));
                self.tree.is_unbuilt = true;
                indexes(&resources)
            }
            None => indexes(&resources),
        };
        self.tree.sets.entry(key).or_default().extend(members);
    }
}
