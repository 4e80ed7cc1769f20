//! The objects and files that a deliverer reads, such as its source and its variables.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::contents::Digest;
use super::node::{Node, Written};
use super::scope::Ground;
use super::sources::{AtHand, Sources};
use crate::delivery::{ClusterKey, ClusterNames, ObjectName, SECRET_KINDS, Source, Surroundings};
use crate::manifest::repository::Target;
use crate::manifest::{File, input};
use crate::policy::{Json, Packed};

/// The objects of the nodes that have been opened, by kind and name.
#[derive(Default)]
pub(super) struct Pool {
    by_kind: HashMap<Box<str>, HashMap<Box<str>, Vec<Pooled>>>,
    cluster_names: RefCell<HashMap<Reach, Rc<ClusterNames>>>,
    /// It changes when the objects do.
    pub digest: Digest,
}

/// Holders that have this in common see the same objects.
#[derive(PartialEq, Eq, Hash)]
struct Reach {
    cluster: Option<ClusterKey>,
    bootstrapped_home: Option<PathBuf>,
}

struct Pooled {
    object: Packed,
    written: Written,
    holder: Rc<Holder>,
}

/// Where the objects of a node go.
#[derive(Clone, Debug)]
pub(super) struct Holder {
    pub home: PathBuf,
    pub cluster: Option<ClusterKey>,
    pub namespace: Option<String>,
    /// Whether it descends from a root that delivers itself, which is a cluster of its own.
    pub is_bootstrapped: bool,
}

impl Pool {
    /// It takes only the kinds that some deliverer has asked for.
    pub(super) fn of(nodes: &[Node], files: &[File]) -> Self {
        let kinds: BTreeSet<_> = nodes.iter().flat_map(|node| &node.asked.kinds).collect();
        let kinds: BTreeSet<_> = kinds.into_iter().map(String::as_str).collect();
        let mut pool = Self::default();
        let mut entries = Vec::new();
        for node in nodes {
            let Some(output) = &node.output else { continue };
            let holder = Rc::new(node.holder.clone());
            let wanted = output.manifests(files).filter(|(_, it)| kinds.contains(&*it.kind));
            for (written, manifest) in wanted {
                entries.push(format!("{written:?} {holder:?}"));
                let object = manifest.object.clone();
                let namesakes = pool.by_kind.entry(manifest.kind.clone()).or_default();
                let pooled = Pooled { object, written, holder: holder.clone() };
                namesakes.entry(manifest.name.clone()).or_default().push(pooled);
            }
        }
        pool.digest = if entries.is_empty() { Digest::default() } else { Digest::of(entries) };
        pool
    }
}

impl Holder {
    /// How near another object is, if it may be in the same cluster.
    pub(super) fn nearness(&self, other: &Self) -> Option<usize> {
        let is_own = self.home == other.home;
        let shared = self.home.components().zip(other.home.components());
        let shared = shared.take_while(|(a, b)| a == b).count();
        let is_together = self.cluster == other.cluster && !self.is_apart_from(other);
        is_together.then_some(shared + usize::from(is_own))
    }

    /// This holds also if the two give their cluster in different ways.
    pub(super) fn may_share_cluster(&self, other: &Self) -> bool {
        ClusterKey::may_be_same(self.cluster.as_ref(), other.cluster.as_ref())
            && !self.is_apart_from(other)
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        self.home != other.home && self.is_bootstrapped && other.is_bootstrapped
    }
}

/// What one deliverer has asked for.
#[derive(Default)]
pub(super) struct Asked {
    /// The objects that it has been given.
    pub objects: Vec<Written>,
    pub kinds: BTreeSet<String>,
    /// The names of the ConfigMaps and Secrets that its own root does not yield, as far as is known.
    pub missing: BTreeSet<String>,
    /// Whether it has asked for all the objects of a kind.
    pub has_listed: bool,
    /// The objects among which there was no telling which it means.
    pub ambiguous: Vec<Packed>,
    /// The real paths of the files that it has read.
    pub files: Vec<PathBuf>,
    /// The sources that were not at hand.
    pub afar: Vec<Source>,
}

/// The surroundings of one deliverer.
pub(super) struct Vantage<'a> {
    pub pool: &'a Pool,
    pub holder: &'a Holder,
    pub ground: &'a Ground,
    pub sources: RefCell<&'a mut Sources>,
    pub asked: RefCell<Asked>,
}

/// An object that may be the one that is asked for.
struct Match<'a> {
    nearness: usize,
    pooled: &'a Pooled,
    object: Value,
}

impl Vantage<'_> {
    fn matches<'p>(&self, group: &str, namesakes: &'p [Pooled]) -> Vec<Match<'p>> {
        let reachable = namesakes.iter().filter_map(|pooled| {
            let nearness = self.holder.nearness(&pooled.holder)?;
            Some((nearness, pooled))
        });
        let unpacked = reachable.map(|(nearness, pooled)| {
            let mut object = pooled.object.unpack();
            if let Some(namespace) = &pooled.holder.namespace {
                object = crate::engine::batch::in_namespace(object, namespace);
            }
            Match { nearness, pooled, object }
        });
        unpacked.filter(|found| found.object.group() == group).collect()
    }

    /// `probe` is a path that the source should have if it is this repository.
    fn at_hand(&self, source: &Source, probe: &str) -> Option<AtHand> {
        let at_hand = self.sources.borrow_mut().at_hand(source, probe, self.ground);
        if at_hand.is_none() {
            self.asked.borrow_mut().afar.push(source.clone());
        }
        at_hand
    }
}

impl Surroundings for Vantage<'_> {
    fn object(&self, wanted: &ObjectName<'_>) -> Option<Value> {
        let namesakes = self.pool.by_kind.get(wanted.kind).and_then(|it| it.get(wanted.name));
        let mut found = self.matches(wanted.group, namesakes.map_or(&[], Vec::as_slice));
        // An object without a namespace may get any when it is applied.
        let fits = |namespace: &str| namespace.is_empty() || wanted.namespace.is_empty();
        found.retain(|it| it.object.namespace() == wanted.namespace || fits(it.object.namespace()));
        let nearest = found.iter().map(|it| it.nearness).max();
        found.retain(|it| Some(it.nearness) == nearest);

        let mut asked = self.asked.borrow_mut();
        asked.kinds.insert(wanted.kind.to_owned());
        let is_own = found.first().is_some_and(|it| it.pooled.holder.home == self.holder.home);
        let holds_values = wanted.kind == "ConfigMap" || wanted.kind.ends_with("Secret");
        if holds_values && !is_own {
            asked.missing.insert(wanted.name.to_owned());
        }
        let first = found.first()?;
        let content =
            |it: &Match<'_>| ["spec", "data", "stringData"].map(|key| it.object.at(key).clone());
        if found.iter().any(|other| content(other) != content(first)) {
            let candidates = found.iter().filter(|_| holds_values);
            asked.ambiguous.extend(candidates.map(|it| it.pooled.object.clone()));
            return None;
        }
        asked.objects.push(first.pooled.written);
        Some(first.object.clone())
    }

    fn objects(&self, group: &str, kind: &str) -> Vec<Value> {
        let namesakes = self.pool.by_kind.get(kind).into_iter().flat_map(HashMap::values);
        let mut found = Vec::from_iter(namesakes.flat_map(|them| self.matches(group, them)));
        found.sort_by(|a, b| a.object.name().cmp(b.object.name()));
        let mut asked = self.asked.borrow_mut();
        asked.kinds.insert(kind.to_owned());
        asked.has_listed = true;
        found.into_iter().map(|it| it.object).collect()
    }

    fn cluster_names(&self) -> Rc<ClusterNames> {
        let Holder { cluster, home, is_bootstrapped, .. } = self.holder;
        let bootstrapped_home = is_bootstrapped.then(|| home.clone());
        let reach = Reach { cluster: cluster.clone(), bootstrapped_home };
        let mut known = self.pool.cluster_names.borrow_mut();
        let names = known.entry(reach).or_insert_with(|| Rc::new(ClusterNames::of(self))).clone();
        let mut asked = self.asked.borrow_mut();
        asked.kinds.extend(SECRET_KINDS.map(str::to_owned));
        asked.has_listed = true;
        names
    }

    fn files(&self, source: &Source, folder: &str) -> Option<Vec<String>> {
        let AtHand { root, repository, .. } = self.at_hand(source, folder)?;
        let folder = repository.join(&root, Path::new(folder.trim_start_matches('/'))).ok()?;
        if !matches!(repository.resolve(&folder), Ok(Target::Folder(_))) {
            return Some(Vec::new());
        }
        let files = self.sources.borrow_mut().list(&folder, &repository);
        let inside = files.iter().filter_map(|file| file.strip_prefix(&root).ok());
        Some(inside.map(|file| file.to_string_lossy().into_owned()).collect())
    }

    fn read(&self, source: &Source, path: &str) -> Option<String> {
        let path = path.trim_start_matches('/');
        let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
        let AtHand { root, repository, .. } = self.at_hand(source, folder)?;
        let named = repository.join(&root, Path::new(path)).ok()?;
        let Ok(Target::File(real)) = repository.resolve(&named) else { return None };
        let text = input::read_text(&real).ok();
        self.asked.borrow_mut().files.push(real);
        text
    }
}
