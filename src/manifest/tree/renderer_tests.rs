//! A second renderer gets sets, places and confinement without a line of its own for them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::*;
use crate::manifest::renderer::{
    Failure, Input, Located, Need, Recipe, Refused, Rendered, Renderer, Role, Tool, Workshop,
};
use crate::manifest::repository::Repository;
use crate::policy::FieldPath;

const DEFINITION: &str = "bundle.yaml";
const CAT: &[Tool] = &[Tool { name: "cat", verb: "--" }];

/// Joins the files that `bundle.yaml` names, one on each line. A name after `!` is given to the
/// program without being declared as an input.
struct Bundler;

#[derive(Default)]
struct Bundle {
    inputs: Vec<Input>,
    refused: Vec<Refused>,
    arguments: Vec<PathBuf>,
}

impl Renderer for Bundler {
    fn claims(&self, file: &Path) -> bool {
        file.ends_with(DEFINITION)
    }

    fn definition_in(&self, folder: &Path) -> Option<PathBuf> {
        Some(folder.join(DEFINITION)).filter(|path| path.exists())
    }

    fn read(&mut self, folder: &Path, repository: &Repository) -> Box<dyn Recipe> {
        let definition = folder.join(DEFINITION);
        let mut bundle = Bundle::default();
        for name in fs::read_to_string(&definition).unwrap().lines() {
            bundle.arguments.push(folder.join(name.trim_start_matches('!')));
            if name.starts_with('!') {
                continue;
            }
            let named = repository.join(folder, Path::new(name));
            match named.and_then(|named| Input::locate(named, Role::Resource, repository)) {
                Ok(Located::File(input)) => bundle.inputs.push(input),
                Ok(_) => {}
                Err(refusal) => {
                    let definition = definition.clone();
                    bundle.refused.push(Refused { definition, name: name.to_owned(), refusal });
                }
            }
        }
        Box::new(bundle)
    }
}

impl Recipe for Bundle {
    fn inputs(&self) -> Vec<&Input> {
        self.inputs.iter().collect()
    }

    fn refused(&self) -> Vec<&Refused> {
        self.refused.iter().collect()
    }

    fn need(&self) -> Need {
        Need::Always
    }

    fn render(&self, workshop: &Workshop<'_>) -> Result<Vec<Rendered>, Failure> {
        let text = workshop.run(
            CAT,
            |scratch| {
                scratch.copy(&self.inputs)?;
                self.arguments.iter().map(|path| scratch.place_of(path)).collect()
            },
            |_| Failure::Unusable("a file is missing"),
        )?;
        let sources = self.inputs.iter().map(|input| input.real().to_owned()).collect();
        Ok(vec![Rendered { text, sources }])
    }

    fn loss(&self) -> &'static str {
        "its files are not joined"
    }
}

/// A checkout beside a file that lies outside it.
struct Fixture {
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new(bundle: &str) -> Self {
        let fixture = Self { folder: tempfile::tempdir().unwrap() };
        for folder in ["repo/.git", "repo/site", "repo/base"] {
            fs::create_dir_all(fixture.path(folder)).unwrap();
        }
        for file in ["outside", "repo/loose", "repo/site/a", "repo/site/b", "repo/base/c"] {
            let name = file.rsplit('/').next().unwrap();
            let object =
                format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
            fs::write(fixture.path(&format!("{file}.yaml")), object).unwrap();
        }
        fs::write(fixture.path("repo/base/kustomization.yaml"), "resources: [c.yaml]").unwrap();
        fs::write(fixture.path("repo/site").join(DEFINITION), bundle).unwrap();
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn read(&self) -> Tree {
        let mut renderers = renderer::all();
        renderers.push(Box::new(Bundler));
        let options = Options::default();
        let reader = Reader::new(&options, Side::Files { like: &[] }, renderers);
        reader.read(&[self.path("repo")]).unwrap()
    }
}

/// Each object, as `NAME in FILE from SOURCE`.
fn objects(tree: &Tree) -> Vec<String> {
    let file_name = |place: Place<'_>| place.file.name.rsplit('/').next().unwrap().to_owned();
    let line = |place: Place<'_>| {
        let source = place.of_field(&FieldPath::default());
        format!("{} in {} from {}", place.manifest.name, file_name(place), file_name(source))
    };
    tree.places().map(line).collect()
}

#[test]
fn a_claimed_folder_is_a_set_whose_objects_point_at_their_sources() {
    let tree = Fixture::new("a.yaml\nb.yaml").read();
    let rendered_from = |name: &str| SetKey::RenderedFrom(name.to_owned());
    let keys = [
        SetKey::Loose,
        rendered_from("base/kustomization.yaml"),
        rendered_from("site/bundle.yaml"),
    ];
    assert_eq!(Vec::from_iter(tree.sets.keys().cloned()), keys);
    let expected = [
        "loose in loose.yaml from loose.yaml",
        "c in c.yaml from c.yaml",
        "a in bundle.yaml from a.yaml",
        "b in bundle.yaml from b.yaml",
    ];
    assert_eq!(objects(&tree), expected);
    assert!(tree.unchecked.is_empty() && !tree.is_incomplete);
}

#[test]
fn a_folder_that_names_something_outside_is_not_rendered() {
    for name in ["../../outside.yaml", "link"] {
        let fixture = Fixture::new(&format!("a.yaml\n{name}"));
        symlink(fixture.path("outside.yaml"), fixture.path("repo/site/link")).unwrap();
        let tree = fixture.read();
        let note =
            format!("is not built, and {name} is not read, as it leads out of the repository");
        assert!(tree.is_incomplete && tree.unchecked[0].ends_with(&note), "{:?}", tree.unchecked);
        assert!(objects(&tree).contains(&"a in a.yaml from a.yaml".to_owned()));
        assert!(!objects(&tree).concat().contains("outside"));
    }
}

#[test]
fn a_program_sees_only_the_declared_inputs_and_is_never_quoted() {
    let tree = Fixture::new("a.yaml\n!b.yaml").read();
    let note = "bundle.yaml is not built, so its files are not joined: a file is missing; \
                run `cat --` on its folder for the details";
    assert!(tree.is_incomplete && tree.unchecked[0].ends_with(note), "{:?}", tree.unchecked);
}

#[test]
fn a_copy_has_no_place_for_a_path_outside_the_repository() {
    let tree = Fixture::new("!x/../../../outside.yaml").read();
    let note = "cat cannot build it: a path leads out of the repository";
    assert!(tree.unchecked[0].ends_with(note), "{:?}", tree.unchecked);
}
