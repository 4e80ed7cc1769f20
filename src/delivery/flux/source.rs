//! The objects of source-controller, from which Flux takes files.

use serde::Deserialize;

use super::Reference;
use crate::delivery::spec::{self, Text, non_empty};
use crate::delivery::{ObjectName, Revision, Source, Surroundings, paths};
use crate::policy::without_credentials;

const GROUP: &str = "source.toolkit.fluxcd.io";

/// The fields of all kinds of source that decide what it holds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub url: String,
    #[serde(rename = "ref")]
    pub version: Version,
    ignore: String,
    sparse_checkout: Vec<String>,
    include: Vec<Include>,
    endpoint: String,
    bucket_name: String,
    prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Version {
    pub digest: Text,
    pub semver: Text,
    pub tag: Text,
    semver_filter: Text,
    commit: Text,
    name: Text,
    branch: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Include {
    repository: Reference,
    from_path: String,
    to_path: String,
}

impl Reference {
    /// The same, in `namespace` unless it names another.
    pub(super) fn seen_from(&self, namespace: &str) -> Self {
        let namespace = Text(non_empty(&self.namespace).unwrap_or(namespace).to_owned());
        Self { namespace, ..self.clone() }
    }

    /// The spec of the source that this names, if it is in view.
    pub(super) fn spec<T: serde::de::DeserializeOwned>(
        &self,
        surroundings: &dyn Surroundings,
    ) -> Option<T> {
        let (kind, namespace, name) = (&*self.kind, &*self.namespace, &*self.name);
        spec::read(spec::of(&surroundings.object(&ObjectName {
            group: GROUP,
            kind,
            namespace,
            name,
        })?))
    }

    pub(super) fn label(&self) -> String {
        format!("{} {}/{}", self.kind, &*self.namespace, &*self.name)
    }
}

impl Version {
    /// The order is that of `Clone` in fluxcd/pkg `git/gogit/client.go`.
    fn revision(&self) -> Revision {
        (non_empty(&self.commit).map(|it| Revision::Pinned(it.into())))
            .or_else(|| non_empty(&self.name).map(spec::named_revision))
            .or_else(|| non_empty(&self.tag).map(|it| Revision::Pinned(it.into())))
            .or_else(|| non_empty(&self.semver).map(|it| Revision::Range(it.into())))
            .or_else(|| non_empty(&self.branch).map(|it| Revision::Branch(it.into())))
            .unwrap_or(Revision::Head)
    }
}

/// The files that a source offers.
pub(super) struct Artifact {
    pub source: Source,
    /// It is `None` if the source is not in view.
    pub spec: Option<Spec>,
    namespace: Text,
}

/// A folder or a file, in the repository that it comes from.
pub(super) struct Place {
    pub source: Source,
    pub path: String,
}

impl Artifact {
    pub(super) fn of(reference: &Reference, surroundings: &dyn Surroundings) -> Self {
        let spec: Option<Spec> = reference.spec(surroundings);
        let source = match &spec {
            Some(spec) if reference.kind == "GitRepository" => {
                spec::git_source(&spec.url, spec.version.revision())
            }
            // Such an artifact is often pushed from the repository that names it.
            Some(spec) => Source { name: spec.name(reference), revision: Revision::Head },
            None => Source { name: reference.label(), revision: Revision::Head },
        };
        Self { source, spec, namespace: reference.namespace.clone() }
    }

    /// Where `path` comes from, which may be a repository that this one includes.
    pub(super) fn locate(&self, path: &str, surroundings: &dyn Surroundings) -> Place {
        let path = paths::clean(path);
        let included = self.includes().rev().find_map(|include| {
            let rest = paths::within(&include.target(), &path)?;
            Some(self.included(include, rest, surroundings))
        });
        included.unwrap_or_else(|| Place { source: self.source.clone(), path })
    }

    /// The folders of other repositories that are copied to somewhere below `folder`.
    pub(super) fn included_below(
        &self,
        folder: &str,
        surroundings: &dyn Surroundings,
    ) -> Vec<Place> {
        let is_below = |include: &&Include| {
            paths::within(folder, &include.target()).is_some_and(|rest| !rest.is_empty())
        };
        self.includes().filter(is_below).map(|it| self.included(it, "", surroundings)).collect()
    }

    /// The patterns with which the source leaves files of `folder` out. Those of `.sourceignore`
    /// files are read with the folder.
    pub(super) fn ignored(&self, folder: &Place, surroundings: &dyn Surroundings) -> Vec<String> {
        let Some(spec) = self.spec.as_ref().filter(|_| folder.source == self.source) else {
            return Vec::new();
        };
        let mut lines = Vec::from_iter(spec.ignore.lines().map(str::to_owned));
        if !spec.sparse_checkout.is_empty() {
            let kept = Vec::from_iter(spec.sparse_checkout.iter().map(|it| paths::clean(it)));
            let mut files = surroundings.files(&folder.source, &folder.path).unwrap_or_default();
            files.retain(|file| !kept.iter().any(|it| paths::within(it, file).is_some()));
            lines.extend(files.iter().map(|file| format!("/{}", globset::escape(file))));
        }
        lines
    }

    fn includes(&self) -> impl DoubleEndedIterator<Item = &Include> {
        self.spec.iter().flat_map(|spec| &spec.include)
    }

    fn included(&self, include: &Include, rest: &str, surroundings: &dyn Surroundings) -> Place {
        let reference = Reference {
            kind: "GitRepository".into(),
            name: include.repository.name.clone(),
            namespace: self.namespace.clone(),
        };
        let source = Self::of(&reference, surroundings).source;
        Place { source, path: paths::join(&include.from_path, rest) }
    }
}

impl Include {
    fn target(&self) -> String {
        paths::clean(non_empty(&self.to_path).unwrap_or(&self.repository.name))
    }
}

impl Spec {
    /// A name that changes with the address or the version of a source that is no git repository.
    fn name(&self, reference: &Reference) -> String {
        let Version { digest, semver, semver_filter, tag, .. } = &self.version;
        let (label, url) = (reference.label(), without_credentials(&self.url));
        let address: [&str; 5] = [&label, &url, &self.endpoint, &self.bucket_name, &self.prefix];
        let version: [&str; 4] = [tag, semver, semver_filter, digest];
        Vec::from_iter(address.into_iter().chain(version).filter_map(non_empty)).join(" ")
    }
}
