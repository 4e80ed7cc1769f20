//! Accounting for every file that has changed. `plan` says that no machine is wiped only if each
//! one has been read, or cannot matter.

mod changes;
mod lines;
mod names;
mod templates;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub(super) use self::changes::changed_files;
use self::names::Purpose;
use self::templates::Templates;
use super::relevance::{is_ytt, mentions_machines, mentions_machines_or_deliverer};
use super::repository::{Repository, Target};
use super::{Unseen, git, input, walk};
use crate::syntax::{document, text};

/// One side of a comparison.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    /// A real path.
    pub path: &'a Path,
    pub repository: &'a Repository,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ChangedFile {
    /// The path from either folder.
    pub path: PathBuf,
    /// The real path of the old file. It is `None` unless there is one that may be read.
    pub old: Option<PathBuf>,
    pub new: Option<PathBuf>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A file, or a link to one.
    File,
    /// A link that on some side leads to a folder, to nothing, or out of the repository.
    Link,
    /// A submodule whose commit has changed, and whose files some side lacks.
    Submodule,
}

pub(super) struct Context<'a> {
    pub old: Folder<'a>,
    pub new: Folder<'a>,
    /// Whether the file at this relative path has been read as objects, or by a renderer.
    pub is_read: &'a dyn Fn(&Path) -> bool,
    /// Whether the user has said that this relative path, or this name of a chart, has no machines.
    pub is_unrelated: &'a dyn Fn(&Path) -> bool,
    /// The names of the variables in machine objects that nothing has filled.
    pub open_variables: &'a BTreeSet<String>,
}

/// Why a change may matter to machines.
#[derive(Debug, PartialEq, Eq)]
enum Doubt {
    Submodule,
    Link,
    Unreadable,
    Encrypted,
    /// It is the input of this tool.
    Program(&'static str),
    Values,
    /// It has the form of Helm values, and nothing shows what reads it.
    PossibleValues,
    PackedChart,
    Selection,
    Machines,
    Deliverer,
    OpenVariable(String),
    TemplateVariable {
        name: String,
        template: PathBuf,
    },
    Included {
        template: PathBuf,
    },
}

const RENDER: &str = "render both sides, and compare the results with --old";

impl Doubt {
    /// Whether the file makes objects of its own. Jsonnet reads only what a file imports by name,
    /// while a new file of CUE or ytt joins those beside it.
    fn is_about_a_source(&self) -> bool {
        matches!(self, Self::Machines | Self::Deliverer | Self::Program(names::JSONNET))
    }

    fn why(&self) -> String {
        match self {
            Self::Submodule => "the submodule's commit has changed, and is not at hand".into(),
            Self::Link => "the link has changed, and may lead to machines".into(),
            Self::Unreadable => "it cannot be read, or is too large".into(),
            Self::Encrypted => "it is encrypted or stored elsewhere, which hides what it is".into(),
            Self::Program(tool) => format!("it is for {tool}, which nodegate does not run"),
            Self::Values => "it holds Helm values that no chart in view reads".into(),
            Self::PossibleValues => "it may hold Helm values, and nothing in view reads it".into(),
            Self::PackedChart => "it is a packed chart that nothing in view installs".into(),
            Self::Selection => "it changes what Flux or Argo CD takes from the repository".into(),
            Self::Machines => "it mentions machines, and is not read as manifests".into(),
            Self::Deliverer => "it mentions objects of Flux or Argo CD, and is not read".into(),
            Self::OpenVariable(name) => format!("it sets {name}, which machines leave unfilled"),
            Self::TemplateVariable { name, template } => {
                format!("it sets {name}, which the template {} uses", template.display())
            }
            Self::Included { template } => {
                format!("{} names it, and is not rendered", template.display())
            }
        }
    }

    fn way_out(&self) -> &'static str {
        match self {
            Self::Submodule => "run `git submodule update --init --recursive`, without --depth",
            Self::Link => "check out both sides, and give what it leads to as the path and --old",
            Self::Unreadable => "make it readable, and at most 64 MiB",
            Self::Encrypted => "check out both sides in the clear, and compare them with --old",
            Self::OpenVariable(_) => "give the variables with --env-file",
            _ => RENDER,
        }
    }
}

/// What there is to say of the changed files that nothing has read.
#[derive(Default)]
pub(super) struct Accounts {
    /// The changes that may reach machines, each with its reason.
    pub unseen: Vec<Unseen>,
    /// A sentence for each new file that may make machines, and so cannot change those that run.
    pub notes: Vec<String>,
}

pub(super) fn account(unread: &[ChangedFile], context: &Context<'_>) -> Accounts {
    let templates = LazyCell::new(|| Templates::find(context));
    let mut accounts = Accounts::default();
    for file in unread {
        let doubt = match file.form {
            Form::Submodule => Some(Doubt::Submodule),
            Form::Link => link_may_matter(&file.path, context).then_some(Doubt::Link),
            Form::File => doubt_about(file, context, &|| &templates),
        };
        let Some(doubt) = doubt else { continue };
        let subject = file.path.display().to_string();
        if file.old.is_none() && doubt.is_about_a_source() {
            accounts.notes.push(format!("{subject} is new, and is not checked: {}", doubt.why()));
        } else {
            accounts.unseen.push(Unseen {
                unrelated: Some(context.new.path_from_root(&file.path).display().to_string()),
                ..Unseen::new(&subject, doubt.why(), doubt.way_out())
            });
        }
    }
    accounts
}

/// Whether a file has nothing but comments, as when all its manifests are commented out.
pub(super) fn is_blank(real: &Path) -> bool {
    read(real).is_some_and(|text| lines::Change::new(real, "", &text).has_only_separators())
}

impl Folder<'_> {
    fn path_from_root(&self, relative: &Path) -> PathBuf {
        self.path.strip_prefix(self.repository.root()).unwrap_or(Path::new("")).join(relative)
    }
}

fn link_may_matter(path: &Path, context: &Context<'_>) -> bool {
    let matters = |file: &PathBuf| {
        names::purpose(file) != Purpose::Inert
            && read(file).is_none_or(|text| mentions_machines_or_deliverer(&text))
    };
    let leads_to_machines = |side: &Folder<'_>| match side.repository.resolve(&side.path.join(path))
    {
        Ok(Target::File(file)) => matters(&file),
        Ok(Target::Folder(folder)) => walk::all_files(&folder, side.repository).iter().any(matters),
        Ok(Target::Missing) => false,
        Err(_) => true,
    };
    names::purpose(path) != Purpose::Inert
        && [context.old, context.new].iter().any(leads_to_machines)
}

fn doubt_about<'t>(
    file: &ChangedFile,
    context: &Context<'_>,
    templates: &dyn Fn() -> &'t Templates,
) -> Option<Doubt> {
    let purpose = names::purpose(&context.new.path_from_root(&file.path));
    match purpose {
        Purpose::Inert => return None,
        Purpose::PackedChart => return Some(Doubt::PackedChart),
        _ => {}
    }
    let text = |side: &Option<PathBuf>| side.as_deref().map_or(Some(String::new()), read);
    let Some((old, new)) = text(&file.old).zip(text(&file.new)) else {
        return Some(Doubt::Unreadable);
    };
    let change = lines::Change::new(&file.path, &old, &new);
    if change.is_only_in_comments() {
        return None;
    }
    let by_content =
        (purpose != Purpose::Automation).then(|| doubt_by_content(purpose, [&old, &new]));
    let by_content = by_content.flatten();
    let is_new_source =
        file.old.is_none() && by_content.as_ref().is_some_and(Doubt::is_about_a_source);
    let by_use = || {
        // The keys of manifests are no variables.
        let sets_names =
            purpose != Purpose::Other && !(is_new_source && change.has_key_at_top("kind"));
        let names = if sets_names { change.names() } else { BTreeSet::new() };
        if let Some(name) = names.intersection(context.open_variables).next() {
            return Some(Doubt::OpenVariable(name.clone()));
        }
        let templates = (purpose != Purpose::Automation).then(templates)?;
        let as_values = templates.takes_values(&change, &names).then_some(Doubt::Values);
        as_values.or_else(|| templates.doubt_about(&file.path, &names))
    };
    // A template that was there before may have been waiting for the new file.
    let doubt = if is_new_source { by_use().or(by_content) } else { by_content.or_else(by_use) };
    let by_form = || purpose == Purpose::Data && may_be_values(&file.path, &old);
    doubt.or_else(|| by_form().then_some(Doubt::PossibleValues))
}

/// A pipeline or an Application in another repository may give any mapping in YAML to a chart.
fn may_be_values(path: &Path, text: &str) -> bool {
    let is_yaml = path.extension().is_some_and(|it| it == "yaml" || it == "yml");
    let is_manifest = |value: &Value| value.get("apiVersion").and(value.get("kind")).is_some();
    let is_plain_mapping = |value: &Value| value.is_object() && !is_manifest(value);
    is_yaml && document::parse(text).iter().flatten().any(|it| is_plain_mapping(&it.value))
}

fn doubt_by_content(purpose: Purpose, texts: [&str; 2]) -> Option<Doubt> {
    match purpose {
        Purpose::Program(tool) => Some(Doubt::Program(tool)),
        Purpose::Values => Some(Doubt::Values),
        Purpose::Selection => Some(Doubt::Selection),
        _ if texts.into_iter().any(is_ytt) => Some(Doubt::Program("ytt")),
        _ if texts.into_iter().any(mentions_machines) => Some(Doubt::Machines),
        _ if texts.into_iter().any(mentions_machines_or_deliverer) => Some(Doubt::Deliverer),
        _ if texts.into_iter().any(hides_what_it_is) => Some(Doubt::Encrypted),
        _ => None,
    }
}

fn hides_what_it_is(text: &str) -> bool {
    const STARTS: [&str; 5] = [
        "\0GITCRYPT",
        "$ANSIBLE_VAULT",
        "age-encryption.org/",
        "-----BEGIN AGE ENCRYPTED FILE",
        "-----BEGIN PGP MESSAGE",
    ];
    // SOPS leaves the keys readable. They show a Secret, which has no `spec`, and which variables
    // are set. But of a file that is neither YAML nor JSON, it makes one value called `data`.
    let has = |key: &str, value: &str| {
        text.contains(&format!("{key}:{value}")) || text.contains(&format!("\"{key}\":{value}"))
    };
    let is_sealed = |key| has(key, " ENC[") || has(key, " \"ENC[");
    STARTS.iter().any(|start| text.starts_with(start))
        || git::is_pointer(text)
        || is_sealed("kind") && has("spec", "")
        || is_sealed("data") && !has("kind", "")
}

/// The text of a file in the repository, as far as it is text.
fn read(path: &Path) -> Option<String> {
    let bytes = input::read(fs::File::open(path)).ok()?;
    let (Ok(text) | Err(text)) = text::decode(&bytes);
    Some(text.into_owned())
}
