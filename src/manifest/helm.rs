//! Helm charts: which files they use, and rendering them with the user's own program.
//!
//! helm never sees the repository. It renders a copy of the chart, into which nodegate has put the
//! dependencies, so that rendering itself fetches nothing.

mod archive;
mod chart;
mod fetch;
mod output;
mod probe;
mod program;
mod template;
mod unsteady;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::chart::Chart;
use self::fetch::Published;
pub(super) use self::output::template_of;
use super::kustomize;
use super::renderer::{Failure, Input, Located, Recipe, Refused, Remote, Role, Workshop};
use super::repository::Repository;
use crate::delivery::{Release, Values};

pub(super) fn is_chart(folder: &Path) -> bool {
    folder.join(chart::DEFINITION).symlink_metadata().is_ok()
}

/// `chart` is the real path of a folder or an archive.
pub(super) fn local(chart: &Path, release: &Release, repository: &Repository) -> Box<dyn Recipe> {
    Box::new(Installation::local(chart, release, repository))
}

/// An empty `repository_url` stands for a repository that is not in view.
pub(super) fn published(
    repository_url: &str,
    name: &str,
    version: &str,
    release: &Release,
) -> Box<dyn Recipe> {
    Box::new(Installation::published(repository_url, name, version, release))
}

/// One release of a chart.
pub(super) struct Installation {
    chart: Chart,
    release: Release,
    installer: Installer,
    /// The release's values files that lie in the repository, by the paths that it gives for them.
    values_files: HashMap<String, Input>,
}

/// What renders the chart when it is really applied.
#[derive(Clone, Copy)]
pub(super) enum Installer {
    /// Something that may ask the cluster, and that runs hooks apart from the other objects.
    Release,
    /// kustomize asks no cluster, and takes a hook for an object like any other.
    Kustomize { skips_hooks: bool, skips_tests: bool },
}

impl Installation {
    pub(super) fn local(path: &Path, release: &Release, repository: &Repository) -> Self {
        let mut this = Self::new(Chart::read(path, repository), release);
        for values in release.values.iter().filter(|_| path.is_dir()) {
            let Values::InChart { path: name, .. } = values else { continue };
            let named = repository.join(path, Path::new(name));
            match named.and_then(|named| Input::locate(named, Role::Settings, repository)) {
                Ok(Located::File(file)) => _ = this.values_files.insert(name.clone(), file),
                Ok(Located::Folder(_) | Located::Missing) => {}
                Err(refusal) => this.chart.refuse(path, name, refusal),
            }
        }
        // A file of the chart that holds values is listed once, as such.
        for file in &mut this.chart.files {
            let as_values = this.values_files.values().find(|it| it.named() == file.input.named());
            file.input = as_values.unwrap_or(&file.input).clone();
        }
        this
    }

    pub(super) fn published(url: &str, name: &str, version: &str, release: &Release) -> Self {
        Self::new(Chart::published(Published::new(url, name, version)), release)
    }

    fn new(chart: Chart, release: &Release) -> Self {
        let release = release.clone();
        Self { chart, release, installer: Installer::Release, values_files: HashMap::new() }
    }

    pub(super) fn by(self, installer: Installer) -> Self {
        Self { installer, ..self }
    }
}

impl Recipe for Installation {
    fn inputs(&self) -> Vec<&Input> {
        let given = self.release.values.iter().rev().filter_map(|values| match values {
            Values::InChart { path, .. } => self.values_files.get(path),
            _ => None,
        });
        let is_given =
            |file: &Input| self.values_files.values().any(|it| it.named() == file.named());
        let own = self.chart.files.iter().map(|file| &file.input);
        given.chain(own.filter(|file| !is_given(file))).collect()
    }

    fn refused(&self) -> Vec<&Refused> {
        self.chart.refused.iter().collect()
    }

    fn included(&self) -> Vec<&Path> {
        self.chart.included.iter().map(PathBuf::as_path).collect()
    }

    fn is_fragment(&self) -> bool {
        self.chart.is_library
    }

    fn remotes(&self) -> Vec<&Remote> {
        self.chart.fetched.iter().map(|fetched| &fetched.chart.remote).collect()
    }

    fn is_plain(&self) -> bool {
        false
    }

    fn is_opaque(&self) -> bool {
        let Chart { fault, fetched, files, .. } = &self.chart;
        fault.is_some() || !fetched.is_empty() || files.iter().any(|it| chart::is_packed(&it.place))
    }

    fn joins_names(&self) -> bool {
        true
    }

    fn render(&self, workshop: &Workshop<'_>) -> Result<String, Failure> {
        if !self.chart.refused.is_empty() {
            return Err(Failure::REFUSED);
        }
        let faults = self.chart.fetched.iter().filter_map(|fetched| fetched.chart.fault());
        if let Some(fault) = self.chart.fault.iter().chain(faults).next() {
            return Err(fault.clone());
        }
        workshop.network.admit(&self.remotes())?;
        let mut objects = template::render(self, workshop)?;
        if matches!(self.installer, Installer::Release) {
            objects = output::without_hooks(&objects);
        }
        for settings in &self.release.post_renderers {
            objects = kustomize::post_render(&objects, settings, workshop)?;
        }
        Ok(objects)
    }
}
