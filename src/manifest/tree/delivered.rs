//! From an object that delivers others to a node.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::contents::{Contents, Digest};
use super::node::{Deliverer, Node};
use super::part::{Fault, Makings, Part, Work};
use super::reader::{Reader, Shared};
use super::scope::Ground;
use super::sources::{AtHand, remote_of};
use super::surroundings::{Asked, Holder, Vantage};
use crate::delivery::{self, Build, Chart, Content, Source};
use crate::engine::BundleKind;
use crate::manifest::helm;
use crate::manifest::repository::{Refusal, Target};
use crate::policy::{Json, redact};

impl Reader<'_> {
    pub(super) fn delivered(
        &mut self,
        deliverer: Deliverer,
        parent: &Node,
        shared: &mut Shared,
    ) -> Option<Node> {
        let object = deliverer.object.unpack();
        let vantage = Vantage {
            pool: &self.pool,
            holder: &parent.holder,
            ground: &parent.ground,
            sources: RefCell::new(&mut shared.sources),
            asked: RefCell::default(),
        };
        let delivery = delivery::of(&object, &vantage)?;
        let asked = vantage.asked.into_inner();
        let contents = delivery.contents.iter();
        let parts = contents.filter_map(|it| self.part_of(it, &asked, &parent.ground, shared));
        let parts = Vec::from_iter(parts);
        let unknown_values = unknown_values(&delivery.contents, &asked);
        let settings =
            format!("{:?}", (&delivery.namespace, &delivery.substitution, unknown_values));
        let settings = Rc::new(Contents::of_text(settings));
        let namespace = Some(object.namespace()).filter(|it| !it.is_empty());
        let namespace = namespace.map(|it| format!("{it}/")).unwrap_or_default();
        Some(Node {
            name: format!("{} {namespace}{}", object.text("kind"), object.name()),
            kind: BundleKind::Delivered,
            holder: Holder {
                cluster: delivery.cluster.or(parent.holder.cluster.clone()),
                namespace: delivery.namespace,
                ..parent.holder.clone()
            },
            standing: parent.standing,
            parent: None,
            deliverer: Some(deliverer),
            real: None,
            ground: parent.ground.clone(),
            digest: Digest::of(parts.iter().map(|part| part.digest).chain([settings.digest])),
            parts,
            substitution: delivery.substitution,
            handling: delivery.handling,
            holds: delivery.holds,
            asked,
            settings,
            unknown_values,
            doubt: None,
            output: None,
        })
    }

    fn part_of(
        &mut self,
        content: &Content,
        asked: &Asked,
        ground: &Ground,
        shared: &mut Shared,
    ) -> Option<Rc<Part>> {
        let folder = folder_of(content);
        let at_hand = folder.map(|(source, path)| shared.sources.at_hand(source, path, ground));
        let afar = match (&at_hand, content) {
            (Some(None), _) => folder.map(|(source, _)| source),
            (_, Content::Unknown { .. }) => asked.afar.first(),
            _ => None,
        };
        let at_hand = at_hand.flatten();
        let root = at_hand.as_ref().map(|at_hand| &at_hand.root);
        let description = format!("{:?}", (content, root, afar));
        let key = Digest::of([&description]);
        if !self.parts.contains_key(&key) {
            let part = match (afar, at_hand, folder) {
                (Some(source), ..) => {
                    let remote = remote_of(source);
                    let work = Work::Afar { source: source.clone(), remote };
                    without_files(work, &format!("{content:?}"), shared)
                }
                (None, Some(at_hand), Some((_, path))) => {
                    self.in_source(content, path, at_hand, shared)
                }
                _ => without_source(content, ground, shared),
            };
            self.parts.insert(key, Rc::new(part));
        }
        self.parts.get(&key).cloned()
    }

    fn in_source(
        &mut self,
        content: &Content,
        path: &str,
        at_hand: AtHand,
        shared: &mut Shared,
    ) -> Part {
        let AtHand { root, repository, checkout, assumption } = at_hand;
        checkout.into_iter().for_each(|copy| self.loader.note_copy(copy));
        let locate = |path: &str| {
            repository.resolve(&repository.join(&root, Path::new(path.trim_start_matches('/')))?)
        };
        let real = match locate(path) {
            Ok(Target::File(real) | Target::Folder(real)) => real,
            Ok(Target::Missing) => {
                return Part { assumption, ..without_files(Work::Missing, path, shared) };
            }
            Err(refusal) => {
                return without_files(Work::Unknown(refused(path, refusal)), path, shared);
            }
        };
        let with = |recipe| Work::Recipe { recipe, repository: repository.clone() };
        let mut files = Vec::new();
        let (work, settings) = match content {
            Content::Folder { build: Build::Kustomize(overlay), .. } => (
                with(self.kustomize.recipe(&real, Some(overlay), &repository)),
                format!("{overlay:?}"),
            ),
            Content::Folder { build: Build::Directory(directory), .. } => {
                let found = directory.files.iter().filter_map(|file| match locate(file) {
                    Ok(Target::File(real)) => Some(real),
                    _ => None,
                });
                files.extend(found);
                (Work::Files, String::new())
            }
            Content::Chart { release, .. } => {
                (with(helm::local(&real, release, &repository)), format!("{release:?}"))
            }
            Content::Objects(_) | Content::Unknown { .. } => {
                // What may use any file of the repository says nothing about a changed one.
                if real != root {
                    files.extend(shared.sources.list(&real, &repository).iter().cloned());
                }
                (unknown(content), format!("{content:?}"))
            }
        };
        let makings = Makings { root: &root, folder: Some(&real), settings: &settings, files };
        Part { assumption, ..Part::new(work, makings, &mut shared.library) }
    }
}

/// The source and the path of the files on which some content depends.
fn folder_of(content: &Content) -> Option<(&Source, &str)> {
    match content {
        Content::Folder { source, path, .. }
        | Content::Chart { chart: Chart::InSource { source, path }, .. }
        | Content::Unknown { folder: Some((source, path)), .. } => Some((source, path)),
        Content::Chart { .. } | Content::Objects(_) | Content::Unknown { .. } => None,
    }
}

fn without_source(content: &Content, ground: &Ground, shared: &mut Shared) -> Part {
    let work = match content {
        Content::Chart { chart: Chart::Published { repository, name, version }, release } => {
            let recipe = helm::published(repository, name, version, release);
            Work::Recipe { recipe, repository: ground.repository.clone() }
        }
        Content::Objects(objects) => {
            let text = String::from_iter(objects.iter().map(|object| format!("{object}\n")));
            return without_files(Work::Objects(text.clone()), &text, shared);
        }
        _ => unknown(content),
    };
    without_files(work, &format!("{content:?}"), shared)
}

fn without_files(work: Work, settings: &str, shared: &mut Shared) -> Part {
    let makings = Makings { root: Path::new(""), folder: None, settings, files: Vec::new() };
    Part::new(work, makings, &mut shared.library)
}

fn unknown(content: &Content) -> Work {
    let why = if let Content::Unknown { why, .. } = content { why.clone() } else { String::new() };
    let way_out = "render both sides yourself, and compare them with --old".to_owned();
    Work::Unknown(Fault { why, way_out })
}

fn refused(path: &str, refusal: Refusal) -> Fault {
    let why = format!("its path {:.200} {refusal}", redact(path));
    Fault { why, way_out: "name a folder of the repository".to_owned() }
}

/// A digest of the encrypted values of charts, and of the objects that may or may not be meant.
fn unknown_values(contents: &[Content], asked: &Asked) -> Option<Digest> {
    let releases = contents.iter().filter_map(|content| match content {
        Content::Chart { release, .. } => Some(release),
        _ => None,
    });
    let of_charts = releases.flat_map(|release| release.unknown_values.iter().cloned());
    let ambiguous = asked.ambiguous.iter().map(|object| object.unpack().to_string());
    let values = Vec::from_iter(of_charts.chain(ambiguous));
    (!values.is_empty()).then(|| Digest::of(values))
}
