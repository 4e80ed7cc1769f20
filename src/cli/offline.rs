//! What `check`, `default` and `render` share: manifests from files, taken through the engine with
//! one another standing in for the cluster.

mod untyped;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::config_file::ConfigFile;
use crate::config::Config;
use crate::engine::{Member, ObjectSet, Verdict};
use crate::manifest::{self, File, Place};
use crate::policy::{Json, Related};
use crate::report::{ObjectResult, Report, Unreadable};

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
    fn members<'a>(&self, files: &'a [File]) -> Vec<Entry<'a>> {
        let is_typed = |place: &Place<'_>| {
            !["apiVersion", "kind"].map(|field| place.manifest.object.text(field)).contains(&"")
        };
        let member = |place: Place<'a>| {
            Member::new(place, in_namespace(place.manifest.object.clone(), &self.namespace))
        };
        files.iter().flat_map(File::places).filter(is_typed).map(member).collect()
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

pub(super) type Entry<'a> = Member<Place<'a>>;

/// The input, defaulted.
pub(super) struct Run<'a> {
    files: &'a Files,
    pub set: ObjectSet<'a, Place<'a>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let (new, old) = (files.members(&files.new), files.members(&files.old));
        Self { files, set: ObjectSet::new(new, old, &files.config, Timestamp::now()) }
    }

    /// `None` for a kind that nodegate does not judge.
    pub(super) fn judge(&self, entry: &Entry<'a>) -> Option<ObjectResult> {
        Some(self.result(entry, self.set.judge(entry)?))
    }

    fn result(&self, entry: &Entry<'a>, verdict: Verdict) -> ObjectResult {
        let locate = |related: &Related| self.set.find(related).map(|other| other.place);
        ObjectResult::new(&entry.object, verdict, Some(entry.place), &locate)
    }

    /// The report on this input, given what was said of its objects.
    pub(super) fn report(&self, mut results: Vec<ObjectResult>) -> Report {
        let Files { new, old, .. } = self.files;
        let documents: usize = new.iter().map(|file| file.objects.len()).sum();
        let skipped = documents.saturating_sub(results.len());
        // An object that cannot be read is not known to be gone.
        if new.iter().all(|file| file.errors.is_empty()) {
            let deletion =
                |entry| Some(self.result(entry, self.set.judge_deletion(entry)?).deleted());
            results.extend(self.set.deleted.iter().filter_map(deletion));
        }
        let errors = old.iter().chain(new).flat_map(Unreadable::parts_of).collect();
        Report { skipped, results, errors }
    }

    pub(super) fn judge_all(&self) -> Report {
        self.report(self.set.members.iter().filter_map(|entry| self.judge(entry)).collect())
    }
}
