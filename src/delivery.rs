//! What Flux and Argo CD deliver: from one of their objects to a description of what it applies,
//! and where. `manifest` renders that description.

mod argo_cd;
mod cluster_key;
mod content;
mod flux;
mod handling;
mod paths;
mod spec;
mod stored;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use serde_json::Value;

pub(crate) use self::argo_cd::ClusterNames;
pub(crate) use self::cluster_key::ClusterKey;
pub(crate) use self::content::{
    Build, Chart, Content, Directory, Overlay, Release, Revision, Source, Values,
};
pub(crate) use self::flux::reinstalls;
pub(crate) use self::handling::{Handling, Recreation, Removal, Tool};
pub(crate) use self::stored::SECRET_KINDS;
use crate::syntax::envsubst::Substitution;

/// What one object applies to a cluster.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Delivery {
    pub contents: Vec<Content>,
    /// The cluster to which it goes. `None` is the one that holds the object.
    pub cluster: Option<ClusterKey>,
    /// The namespace of the objects that name none.
    pub namespace: Option<String>,
    /// How `${NAME}` is filled in after the build, if it is.
    pub substitution: Option<Substitution>,
    pub handling: Handling,
    pub holds: Holds,
}

/// What keeps edits of a source's files from the cluster, while edits of the deliverer reach it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Holds {
    pub is_source_suspended: bool,
    /// If Flux packages a chart anew only for a new version: the values files that it packs in.
    pub packaging: Option<Vec<String>>,
}

/// What a delivering object may depend on. Whoever implements it notes what has been asked for,
/// and so knows which objects and files a delivery rests on.
pub(crate) trait Surroundings {
    /// An object of the same cluster, if it is in view.
    fn object(&self, wanted: &ObjectName<'_>) -> Option<Value>;

    /// The objects of one kind in the same cluster that are in view.
    fn objects(&self, group: &str, kind: &str) -> Vec<Value>;

    /// What [`ClusterNames::of`] gives here. Many objects ask for it, so it is worth keeping.
    fn cluster_names(&self) -> Rc<ClusterNames>;

    /// The paths of all files below `folder`, from the root of the source and in order. It is
    /// `None` if the source is not at hand.
    fn files(&self, source: &Source, folder: &str) -> Option<Vec<String>>;

    /// The text of the file at `path`, from the root of the source.
    fn read(&self, source: &Source, path: &str) -> Option<String>;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ObjectName<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

type Describe = fn(&Value, &dyn Surroundings) -> Option<Delivery>;

/// A kind whose objects deliver others. All its API versions are read alike.
struct Deliverer {
    group: &'static str,
    kind: &'static str,
    /// It gives `None` for an object whose fields have the wrong types.
    describe: Describe,
}

const DELIVERERS: [Deliverer; 5] = [
    Deliverer { group: flux::OPERATOR, kind: flux::INSTANCE, describe: flux::instance },
    Deliverer { group: flux::KUSTOMIZE, kind: "Kustomization", describe: flux::kustomization },
    Deliverer { group: flux::HELM, kind: "HelmRelease", describe: flux::helm_release },
    Deliverer { group: argo_cd::GROUP, kind: "Application", describe: argo_cd::application },
    Deliverer { group: argo_cd::GROUP, kind: "ApplicationSet", describe: argo_cd::application_set },
];

fn deliverer(group: &str, kind: &str) -> Option<&'static Deliverer> {
    DELIVERERS.iter().find(|it| it.group == group && it.kind == kind)
}

/// Whether a text, which need not parse, may hold an object that delivers, or a source of one.
pub(crate) fn is_mentioned(text: &str) -> bool {
    text.contains(".toolkit.fluxcd.io/v")
        || text.contains(flux::OPERATOR) && text.contains(flux::INSTANCE)
        || text.contains("argoproj.io/v") && text.contains("Application")
}

/// Whether it may hold an object that delivers a folder. A HelmRelease delivers only its chart.
pub(crate) fn mentions_delivered_folders(text: &str) -> bool {
    text.contains("kustomize.toolkit.fluxcd.io/v")
        || is_mentioned(&text.replace(".toolkit.fluxcd.io/v", ""))
}

/// Whether a deliverer may read objects of this kind, for its source or its settings.
pub(crate) fn may_be_read(group: &str, kind: &str) -> bool {
    group == "source.toolkit.fluxcd.io" || kind == "ConfigMap" || kind.ends_with("Secret")
}

/// Whether objects of this kind deliver others.
pub(crate) fn delivers(group: &str, kind: &str) -> bool {
    deliverer(group, kind).is_some()
}

/// What `object` delivers. It is `None` for a kind that delivers nothing.
pub(crate) fn of(object: &Value, surroundings: &dyn Surroundings) -> Option<Delivery> {
    let (group, _) = object.get("apiVersion")?.as_str()?.split_once('/')?;
    let deliverer = deliverer(group, object.get("kind")?.as_str()?)?;
    Some((deliverer.describe)(object, surroundings).unwrap_or_else(|| Delivery {
        contents: vec![Content::Unknown {
            why: "one of its fields has the wrong type".into(),
            settings: spec::of(object).clone(),
            folder: None,
        }],
        cluster: None,
        namespace: None,
        substitution: None,
        handling: Handling::PRESUMED,
        holds: Holds::default(),
    }))
}
