//! What is applied, and how it is made from its source.

use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// A folder of a git repository. `path` starts at the repository's root, and is empty for that.
    Folder {
        source: Source,
        path: String,
        build: Build,
    },
    Chart {
        chart: Chart,
        release: Release,
    },
    /// Objects that need no rendering, such as the Applications of an ApplicationSet.
    Objects(Vec<Value>),
    /// Something that nodegate cannot render.
    Unknown {
        /// A clause, such as "it uses the generator pullRequest". It quotes nothing secret.
        why: String,
        /// Everything in view that decides what it is. While this stays the same, so does it.
        settings: Value,
        /// The folder of a source on whose files it depends too.
        folder: Option<(Source, String)>,
    },
}

/// A git repository at some revision.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    /// The URL of the repository. Where the object that has it is not in view, or is no git
    /// repository, this is some other name for it, such as `GitRepository flux-system/fleet`.
    pub name: String,
    pub revision: Revision,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Revision {
    /// The default branch, or one that is not in view.
    Head,
    Branch(String),
    /// A tag or a commit.
    Pinned(String),
    /// A branch, a tag or a commit; only git can say which.
    Named(String),
    /// The highest tag within a range of versions.
    Range(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Build {
    Kustomize(Overlay),
    /// The manifests in the folder, as they are written.
    Directory(Directory),
}

/// How a folder is built with kustomize.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Overlay {
    /// Members of a kustomization, such as `namespace` and `patches`, that are put into the folder's
    /// own. A list is appended to the folder's, a map is merged, and anything else replaces it.
    pub edits: Map<String, Value>,
    /// Whether a folder without a kustomization gets one that lists its manifests, as in Flux.
    pub generates: bool,
    /// Lines of a `.sourceignore`, which leave files out of a generated kustomization.
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Directory {
    /// The files that are applied, by their paths from the root of the source.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Chart {
    /// A folder or an archive in a git repository.
    InSource { source: Source, path: String },
    /// A chart of an HTTP or `oci://` repository. An empty version is the latest.
    Published { repository: String, name: String, version: String },
}

/// How a chart is rendered.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Release {
    pub name: String,
    pub namespace: String,
    /// Later values override earlier ones, and all of them the chart's own.
    pub values: Vec<Values>,
    /// Whether the CRDs in the chart's folder `crds` belong to what is applied and pruned.
    pub includes_crds: bool,
    pub kubernetes_version: Option<String>,
    pub api_versions: Vec<String>,
    /// Kustomizations without resources, which are applied in turn to what the chart gives.
    pub post_renderers: Vec<Map<String, Value>>,
    /// Values that are not in view, such as those of an encrypted Secret, each as a text that
    /// changes when they do. The chart is rendered without them.
    pub unknown_values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    /// What a values file holds.
    Document(Value),
    /// A values file in the chart itself, by its path from the chart's folder.
    InChart { path: String, is_optional: bool },
    /// `PATH=VALUE`, as for `helm --set`.
    Set(String),
    /// `PATH=VALUE`, as for `helm --set-string`.
    SetString(String),
}
