//! The files of a chart and of its dependencies, with their places in the copy.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fetch::Published;
use super::is_chart;
use crate::manifest::renderer::{Failure, FileFault, Input, Located, Refused, Role};
use crate::manifest::repository::{Refusal, Repository, is_ordinary};
use crate::policy::Json;

pub(super) const DEFINITION: &str = "Chart.yaml";
const FOLDER_COPY: &str = "chart";
const ARCHIVE_COPY: &str = "chart.tgz";
/// Links and dependencies can lead in a circle, or fan out.
const MOST_ENTRIES: usize = 20_000;
const DEEPEST: usize = 60;

#[derive(Default)]
pub(super) struct Chart {
    /// What helm is given in the copy: a folder or an archive.
    pub place: PathBuf,
    pub files: Vec<Placed>,
    pub fetched: Vec<Fetched>,
    /// The real paths of the folders of its dependencies.
    pub included: Vec<PathBuf>,
    pub refused: Vec<Refused>,
    /// Why it cannot be rendered, if that is known beforehand.
    pub fault: Option<Failure>,
    pub is_library: bool,
    entries: usize,
}

pub(super) struct Placed {
    pub input: Input,
    pub place: PathBuf,
}

pub(super) struct Fetched {
    pub chart: Published,
    pub place: PathBuf,
}

/// Whether helm unpacks the file at this place of the copy.
pub(super) fn is_packed(place: &Path) -> bool {
    let is_dependency = place.parent().is_some_and(|folder| folder.ends_with("charts"));
    place == Path::new(ARCHIVE_COPY)
        || is_dependency && place.extension().is_some_and(|it| it == "tgz")
}

/// The role of a file, by its path from the folder above its chart.
pub(super) fn role_at(path: &Path) -> Role {
    let parts = Vec::from_iter(path.iter().skip(1).map(|part| part.to_str().unwrap_or_default()));
    let mut rest = parts.as_slice();
    while let ["charts", _, inner @ ..] = rest {
        rest = inner;
    }
    match rest {
        ["templates", ..] => Role::Template,
        ["values.yaml"] => Role::Settings,
        _ => Role::Other,
    }
}

impl Chart {
    pub(super) fn published(chart: Published) -> Self {
        let fetched = vec![Fetched { chart, place: ARCHIVE_COPY.into() }];
        Self { place: ARCHIVE_COPY.into(), fetched, ..Self::default() }
    }

    pub(super) fn read(path: &Path, repository: &Repository) -> Self {
        let mut this = Self::default();
        match Input::locate(path.to_owned(), Role::Other, repository) {
            Ok(Located::File(input)) => {
                this.place = ARCHIVE_COPY.into();
                this.files.push(Placed { input, place: ARCHIVE_COPY.into() });
            }
            Ok(Located::Folder(folder)) => {
                this.place = FOLDER_COPY.into();
                this.fault = this.add_chart(&folder, Path::new(FOLDER_COPY), repository).err();
            }
            Ok(Located::Missing) => {
                this.fault = Some(Failure::Unusable("the chart does not exist"))
            }
            Err(refusal) => this.refuse(path, ".", refusal),
        }
        this.files.sort_by_key(|file| file.place.components().count());
        this
    }

    pub(super) fn refuse(&mut self, chart: &Path, name: &str, refusal: Refusal) {
        let definition = chart.join(DEFINITION);
        self.refused.push(Refused { definition, name: name.to_owned(), refusal });
    }

    /// Adds the chart in `folder`, a real path, with the dependencies that it does not hold.
    fn add_chart(
        &mut self,
        folder: &Path,
        place: &Path,
        repository: &Repository,
    ) -> Result<(), Failure> {
        let first_file = self.files.len();
        self.add_folder(folder, place, folder, repository)?;
        let own = self.files.get(first_file..).unwrap_or_default();
        let Some(definition) = settings_at(own, &place.join(DEFINITION))? else {
            let fault = FileFault::Unusable("does not exist");
            return Err(Failure::FaultyFile { file: folder.join(DEFINITION), fault });
        };
        self.is_library |= place == self.place && definition.text("type") == "library";
        for (index, dependency) in missing_dependencies(own, place, definition)?.iter().enumerate()
        {
            let place = place.join(format!("charts/nodegate-{index}"));
            let Dependency { name, version, url } = dependency;
            let Some(path) = url.strip_prefix("file://") else {
                let chart = Published::new(url, name, version);
                self.fetched.push(Fetched { chart, place: place.with_extension("tgz") });
                continue;
            };
            let named = repository.join(folder, Path::new(path));
            match named.and_then(|named| Input::locate(named, Role::Other, repository)) {
                Ok(Located::Folder(real)) => {
                    self.included.push(real.clone());
                    self.add_chart(&real, &place, repository)?;
                }
                Ok(_) => return Err(Failure::Unusable("the folder of a dependency is missing")),
                Err(refusal) => self.refuse(folder, url, refusal),
            }
        }
        Ok(())
    }

    /// Adds every file, and leaves it to helm to pass over those that `.helmignore` names.
    fn add_folder(
        &mut self,
        folder: &Path,
        place: &Path,
        chart: &Path,
        repository: &Repository,
    ) -> Result<(), Failure> {
        let names = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.file_name()));
        let mut names = names.collect::<Result<Vec<_>, _>>()?;
        names.retain(|name| is_ordinary(Path::new(name)));
        names.sort();
        self.entries += names.len();
        if self.entries > MOST_ENTRIES {
            return Err(Failure::Unsupported("the chart has over 20,000 files"));
        }
        if place.components().count() > DEEPEST {
            return Err(Failure::Unusable("the chart's links or dependencies lead in a circle"));
        }
        for name in names {
            let (path, place) = (folder.join(&name), place.join(&name));
            match Input::locate(path.clone(), role_at(&place), repository) {
                Ok(Located::File(input)) => self.files.push(Placed { input, place }),
                Ok(Located::Folder(real)) => {
                    if place.parent().is_some_and(|it| it.ends_with("charts")) && is_chart(&real) {
                        self.included.push(real.clone());
                    }
                    self.add_folder(&real, &place, chart, repository)?;
                }
                Ok(Located::Missing) => {}
                Err(refusal) => {
                    let name = path.strip_prefix(chart).unwrap_or(Path::new(&name));
                    self.refuse(chart, &name.to_string_lossy(), refusal);
                }
            }
        }
        Ok(())
    }
}

#[derive(PartialEq)]
struct Dependency {
    name: String,
    version: String,
    url: String,
}

fn settings_at(files: &[Placed], place: &Path) -> Result<Option<Value>, Failure> {
    files.iter().find(|file| file.place == place).map(|it| it.input.read_settings()).transpose()
}

/// The dependencies that `helm dependency build` would have to add to the chart at `place`.
fn missing_dependencies(
    files: &[Placed],
    place: &Path,
    definition: Value,
) -> Result<Vec<Dependency>, Failure> {
    let read = |name| settings_at(files, &place.join(name));
    let wanted = read("requirements.yaml")?.unwrap_or(definition);
    let lock = read("Chart.lock")?.or(read("requirements.lock")?).unwrap_or_default();
    let vendored = vendored_names(files, &place.join("charts"));
    let mut missing = Vec::new();
    for (index, entry) in wanted.list("dependencies").iter().enumerate() {
        let (name, url) = (entry.text("name"), entry.text("repository"));
        let asked = match entry.at("version") {
            Value::Number(number) => number.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let locked = lock.list("dependencies").get(index).filter(|it| it.text("name") == name);
        // A lock that is out of date must not hide a change of the version.
        let locked = locked.map(|it| it.text("version")).filter(|it| is_within(it, &asked));
        let version = locked.map_or(asked.clone(), str::to_owned);
        let dependency = Dependency { name: name.to_owned(), version, url: url.to_owned() };
        let is_there = url.is_empty() || vendored.iter().any(|it| it == name);
        if !is_there && !missing.contains(&dependency) {
            missing.push(dependency);
        }
    }
    Ok(missing)
}

/// Whether `version` is known to lie in a range as Helm writes it.
fn is_within(version: &str, range: &str) -> bool {
    let Ok(version) = semver::Version::parse(version.trim_start_matches('v')) else { return false };
    let is_met = |alternative: &str| {
        let mut operator = String::new();
        alternative.split([' ', ',']).filter(|word| !word.is_empty()).all(|word| {
            let start = word.find(|it| !"<>=~^".contains(it)).unwrap_or(word.len());
            let (sign, number) = word.split_at(start);
            operator.push_str(sign);
            if number.is_empty() {
                return true;
            }
            let sign = std::mem::take(&mut operator);
            let is_exact = sign.is_empty() && !number.contains(['x', 'X', '*']);
            let bound =
                format!("{}{}", if is_exact { "=" } else { &sign }, number.trim_start_matches('v'));
            semver::VersionReq::parse(&bound).is_ok_and(|bound| bound.matches(&version))
        })
    };
    range.split("||").any(is_met)
}

/// The names of the charts in `folder`. An archive is known by its own name, `NAME-VERSION.tgz`.
fn vendored_names(files: &[Placed], folder: &Path) -> Vec<String> {
    let name_of = |file: &Placed| {
        let inside = file.place.strip_prefix(folder).ok()?.to_str()?;
        if let Some((_, name)) = inside.split_once('/') {
            let definition = (name == DEFINITION).then(|| file.input.read_settings())?.ok()?;
            return Some(definition.text("name").to_owned());
        }
        let stem = inside.strip_suffix(".tgz")?;
        let mut splits = stem.match_indices('-').filter_map(|(at, _)| stem.split_at_checked(at));
        let is_version =
            |rest: &str| semver::Version::parse(rest.trim_start_matches(['-', 'v'])).is_ok();
        Some(splits.find(|(_, rest)| is_version(rest)).map_or(stem, |(name, _)| name).to_owned())
    };
    files.iter().filter_map(name_of).collect()
}
