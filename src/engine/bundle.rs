//! A bundle is what one thing applies together: a file, a kustomization, a chart, or an object of
//! Flux or Argo CD. Whoever reads the files describes each bundle, and the engine does the rest.

use std::path::PathBuf;

use super::Identity;
use crate::delivery::{ClusterKey, Handling};

#[derive(Clone)]
pub(crate) struct Bundle {
    /// A bundle has the same number before and after a change.
    pub id: usize,
    pub kind: BundleKind,
    /// The file or folder from which it descends, through the objects that deliver it.
    pub home: PathBuf,
    /// The cluster to which it goes. `None` is the one to which `home` is applied.
    pub cluster: Option<ClusterKey>,
    pub standing: Standing,
    pub handling: Handling,
    pub condition: Condition,
    /// Why its changes may not be applied as they seem, if there is a reason.
    pub doubt: Option<&'static str>,
    /// Whether the change raises `allow-wipe` on an object that delivers it.
    pub has_consent: bool,
    /// Where to raise it, if its objects are made from a template that others may share.
    pub place_of_consent: Option<PlaceOfConsent>,
}

#[derive(Clone)]
pub(crate) struct PlaceOfConsent {
    pub identity: Identity,
    pub next_number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BundleKind {
    /// A file that nothing uses. Such files are taken to be applied together.
    File,
    /// A kustomization that nothing includes or delivers.
    Kustomization,
    /// A chart that nothing delivers, so its real values are not known.
    Chart,
    Delivered,
}

/// Whether a bundle reaches a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Standing {
    Applied,
    /// Another kustomization includes it, and yet it may be applied by itself too.
    Possible,
    /// What is applied leaves it out.
    Dormant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Whole,
    /// Some of its objects may be missing from the new side, which cannot all be rendered.
    Incomplete,
    /// The folder that it is to deliver does not exist.
    Missing,
    /// All that it has applied may be deleted and then applied anew, for this reason.
    AtRisk(&'static str),
    /// The object that delivers it leaves the files, and stays in the cluster.
    LeftBehind,
}

impl Default for Bundle {
    fn default() -> Self {
        Self {
            id: 0,
            kind: BundleKind::File,
            home: PathBuf::new(),
            cluster: None,
            standing: Standing::Applied,
            handling: Handling::PRESUMED,
            condition: Condition::Whole,
            doubt: None,
            has_consent: false,
            place_of_consent: None,
        }
    }
}

impl Bundle {
    /// Whether there is more than a guess that the two go to one cluster, if they are in one set.
    pub(super) fn is_surely_with(&self, other: &Self) -> bool {
        self.id == other.id
            || self.kind == other.kind
                && matches!(self.kind, BundleKind::File | BundleKind::Delivered)
    }
}

/// What becomes of an object in the cluster, beyond what its manifests say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// It is updated if the new manifests have it, and deleted if they do not.
    #[default]
    AsWritten,
    /// There is no telling whether the new manifests have it.
    Unknown,
    /// It leaves the manifests, and nothing deletes it.
    Released,
    /// It leaves the manifests, and is deleted when its bundle is resumed.
    Spared,
    /// It may be deleted, for this reason.
    AtRisk(&'static str),
}
