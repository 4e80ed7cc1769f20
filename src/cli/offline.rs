//! What `check`, `default` and `render` share: manifests from files, taken through the engine with
//! one another standing in for the cluster.

mod stand_in;
mod untyped;

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use jiff::Timestamp;
use serde_json::{Value, json};

use self::stand_in::StandIn;
use super::config_file::ConfigFile;
use super::report::{Judged, Report, Source, Unreadable};
use crate::config::Config;
use crate::engine::{self, Change, Circumstances, Gate, Verdict, unknown_version};
use crate::manifest::{self, File, Manifest};
use crate::policy::{Caller, Json, Lookup};

const STDIN: &str = "-";

#[derive(clap::Args)]
pub(super) struct Input {
    /// Files and folders of manifests; `-`, or nothing, for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    #[command(flatten)]
    config: ConfigFile,
}

impl Input {
    /// Reads the manifests, and those at `old` which they are to replace.
    pub(super) fn read(&self, old: &[PathBuf]) -> anyhow::Result<Files> {
        let config = self.config.load()?;
        let stdin = [PathBuf::from(STDIN)];
        let paths = if self.paths.is_empty() { &stdin[..] } else { &self.paths };
        let readers = paths.iter().chain(old).filter(|path| *path == Path::new(STDIN)).count();
        ensure!(readers <= 1, "standard input can be read only once; give a file or a folder");
        if readers == 1 && std::io::stdin().is_terminal() {
            eprintln!("reading manifests from standard input; end them with Ctrl-D");
        }
        let namespace = self.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let mut new = manifest::read(paths);
        new.iter_mut().for_each(untyped::refuse);
        Ok(Files { new, old: manifest::read(old), namespace, config })
    }
}

pub(super) struct Files {
    new: Vec<File>,
    old: Vec<File>,
    namespace: String,
    config: Config,
}

impl Files {
    /// The Kubernetes objects in `files`, not yet defaulted.
    fn entries<'a>(&self, files: &'a [File]) -> Vec<Entry<'a>> {
        let manifests = files.iter().flat_map(|file| file.objects.iter().map(move |m| (file, m)));
        let is_typed =
            |object: &Value| !["apiVersion", "kind"].map(|f| object.text(f)).contains(&"");
        let entry = |(file, manifest): (&'a File, &'a Manifest)| Entry {
            file,
            manifest,
            gate: engine::gate_for(&manifest.object),
            object: in_namespace(manifest.object.clone(), &self.namespace),
            old: None,
        };
        manifests.filter(|(_, manifest)| is_typed(&manifest.object)).map(entry).collect()
    }
}

/// `object`, in `namespace` unless it names its own.
pub(super) fn in_namespace(mut object: Value, namespace: &str) -> Value {
    let (metadata, own) = (object.at("metadata"), object.at("metadata.namespace"));
    if (metadata.is_null() || metadata.is_object()) && (own.is_null() || own == "") {
        json_patch::merge(&mut object, &json!({"metadata": {"namespace": namespace}}));
    }
    object
}

/// One object of the input.
pub(super) struct Entry<'a> {
    pub file: &'a File,
    pub manifest: &'a Manifest,
    /// Absent if nodegate does not judge the kind.
    pub gate: Option<&'static Gate>,
    /// As it would be stored.
    pub object: Value,
    old: Option<Value>,
}

impl Entry<'_> {
    fn group(&self) -> &str {
        self.object.text("apiVersion").split_once('/').map_or("", |(group, _)| group)
    }

    fn identity(&self) -> [&str; 4] {
        [self.group(), self.object.text("kind"), self.object.namespace(), self.object.name()]
    }

    fn change(&self) -> Change<'_> {
        Change { new: &self.object, old: self.old.as_ref() }
    }
}

/// The input, defaulted.
pub(super) struct Run<'a> {
    files: &'a Files,
    cluster: StandIn,
    now: Timestamp,
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let (mut old, mut new) = (files.entries(&files.old), files.entries(&files.new));
        let now = Timestamp::now();
        let mut run = Self { files, cluster: StandIn::new(), now, entries: Vec::new() };
        run.store(&mut old);
        pair(&mut new, &old);
        run.store(&mut new);
        Self { entries: new, ..run }
    }

    /// Defaults the objects and puts them in the cluster.
    fn store(&mut self, entries: &mut [Entry<'_>]) {
        // A default may be copied from an object further on in the input.
        entries.iter().for_each(|entry| self.cluster.add(&entry.object));
        for entry in entries {
            let Some(gate) = entry.gate else { continue };
            entry.object =
                gate.default(entry.change(), self.circumstances()).to_object().into_owned();
            self.cluster.add(&entry.object);
        }
    }

    pub(super) fn circumstances(&self) -> Circumstances<'_> {
        Circumstances {
            caller: Caller { strict: true, offline: true, ..Caller::default() },
            lookup: Lookup(&self.cluster),
            config: &self.files.config,
            now: self.now,
        }
    }

    /// `None` for a kind that is none of nodegate's business.
    pub(super) fn judge(&self, entry: &Entry<'_>) -> Option<Judged> {
        let Entry { file, manifest, gate, object, .. } = entry;
        let source = Source::new(file, manifest);
        let verdict = match gate {
            Some(gate) => gate.validate(entry.change(), self.circumstances()),
            None => {
                Verdict { findings: vec![unknown_version::finding(object)?], ..Verdict::default() }
            }
        };
        Some(Judged::new(object, verdict, Some(&source)))
    }

    /// The report on this input, given what was said of its objects.
    pub(super) fn report(&self, results: Vec<Judged>) -> Report {
        let Files { new, old, .. } = self.files;
        let documents: usize = new.iter().map(|file| file.objects.len()).sum();
        let errors = old.iter().chain(new).flat_map(Unreadable::parts_of).collect();
        Report { skipped: documents.saturating_sub(results.len()), results, errors }
    }

    pub(super) fn judge_all(&self) -> Report {
        self.report(self.entries.iter().filter_map(|entry| self.judge(entry)).collect())
    }
}

/// Gives each new object the old one that it replaces.
fn pair(new: &mut [Entry<'_>], old: &[Entry<'_>]) {
    let mut by_identity = HashMap::<_, Vec<_>>::new();
    for entry in old.iter().filter(|entry| !entry.object.name().is_empty()) {
        by_identity.entry(entry.identity()).or_default().push(entry);
    }
    for entry in new {
        // Overlays for several clusters hold the same object, each at a path of its own.
        let likeness = |old: &&&Entry<'_>| {
            let ends = old.file.name.bytes().rev().zip(entry.file.name.bytes().rev());
            ends.take_while(|(old, new)| old == new).count()
        };
        let replaced =
            by_identity.get(&entry.identity()).into_iter().flatten().max_by_key(likeness);
        entry.old = replaced.map(|old| old.object.clone());
    }
}
