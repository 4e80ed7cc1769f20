//! The templates of machines that nothing has rendered, and what they take from other files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::lines::{Change, is_in_name};
use super::names::{self, Purpose};
use super::{Context, Doubt, read};
use crate::manifest::relevance::mentions_machines;
use crate::manifest::walk;
use crate::policy::Json;
use crate::syntax::document;

/// What opens and what closes an expression in Go's templates, Jinja, shells, Terraform, make and ERB.
const DELIMITERS: [(&str, &str); 6] =
    [("{{", "}}"), ("{%", "%}"), ("${", "}"), ("%{", "}"), ("$(", ")"), ("<%", "%>")];

/// The words of the languages themselves.
const KEYWORDS: &[&str] = &[
    "and", "default", "define", "else", "end", "for", "if", "in", "include", "is", "item", "not",
    "or", "range", "set", "template", "with",
];

/// Nearly every file sets these. As members of something else, they are known by that thing's name.
const COMMON_MEMBERS: &[&str] =
    &["data", "enabled", "key", "labels", "metadata", "name", "namespace", "spec", "type", "value"];

/// Each map leads to the first template that has the word.
#[derive(Default)]
pub(super) struct Templates {
    variables: HashMap<String, PathBuf>,
    /// The words that may be the names of files.
    files: HashMap<String, PathBuf>,
    /// The keys under which charts hand values on to their dependencies.
    subcharts: BTreeSet<String>,
}

impl Templates {
    /// Only the new side is searched. A template that has gone is a doubt of its own.
    pub(super) fn find(context: &Context<'_>) -> Self {
        let mut templates = Self::default();
        for file in walk::all_files(context.new.path, context.new.repository) {
            let Ok(path) = file.strip_prefix(context.new.path) else { continue };
            let purpose = names::purpose(path);
            if purpose == Purpose::Program(names::HELM) && !(context.is_unrelated)(path) {
                templates.add_subcharts(&read(&file).unwrap_or_default(), context);
            } else if purpose == Purpose::Program(names::JSONNET) {
                // A new library may take the place of one that comes later in the search path.
                templates.add_file_names(path, &read(&file).unwrap_or_default());
            }
            let is_unread = !(context.is_read)(path) && purpose != Purpose::Inert;
            let Some(text) = is_unread.then(|| read(&file)).flatten() else { continue };
            // A script that only asks about machines writes no `kind`.
            if purpose != Purpose::Automation && text.contains("kind") && mentions_machines(&text) {
                templates.add(path, &text);
            } else if text.contains("helm ") {
                templates.add_values_files(path, &text);
            }
        }
        templates
    }

    fn add(&mut self, path: &Path, text: &str) {
        for word in expressions(text).flat_map(dotted_words) {
            let mut members =
                word.trim_start_matches(".Values").split('.').filter(|it| !it.is_empty());
            let first = members.next().filter(|name| !KEYWORDS.contains(name));
            let others = members.filter(|name| !COMMON_MEMBERS.contains(name));
            for name in first.into_iter().chain(others) {
                self.variables.entry(name.to_owned()).or_insert_with(|| path.to_owned());
            }
        }
        self.add_file_names(path, text);
    }

    fn add_file_names(&mut self, path: &Path, text: &str) {
        for word in dotted_words(text).filter(|word| word.contains('.')) {
            self.files.entry(word.to_owned()).or_insert_with(|| path.to_owned());
        }
    }

    /// A script may give any file to a chart that is not in view.
    fn add_values_files(&mut self, path: &Path, script: &str) {
        let words = || script.split(|it: char| it.is_whitespace() || it == '=');
        let values =
            words().zip(words().skip(1)).filter(|(flag, _)| matches!(*flag, "-f" | "--values"));
        for name in
            values.filter_map(|(_, file)| dotted_words(file).filter(|it| !it.is_empty()).last())
        {
            self.files.entry(name.to_owned()).or_insert_with(|| path.to_owned());
        }
    }

    fn add_subcharts(&mut self, definition: &str, context: &Context<'_>) {
        let documents = document::parse(definition);
        let dependencies = documents.iter().flatten().flat_map(|it| it.value.list("dependencies"));
        for chart in dependencies.filter(|it| !(context.is_unrelated)(Path::new(it.text("name")))) {
            let key = chart.at("alias").as_str().unwrap_or(chart.text("name"));
            self.subcharts.extend([key, "global"].map(str::to_owned));
        }
    }

    /// Whether a file, whatever it is called, changes the values of some chart's dependency.
    pub(super) fn takes_values(&self, change: &Change<'_>, names: &BTreeSet<String>) -> bool {
        names.intersection(&self.subcharts).any(|name| change.has_key_at_top(name))
    }

    /// What ties a changed file, which sets these names differently, to a template.
    pub(super) fn doubt_about(&self, path: &Path, names: &BTreeSet<String>) -> Option<Doubt> {
        let by_variable = names.iter().find_map(|name| {
            let template = self.variables.get(name)?.clone();
            Some(Doubt::TemplateVariable { name: name.clone(), template })
        });
        by_variable.or_else(|| {
            let template = self.files.get(path.file_name()?.to_str()?)?.clone();
            Some(Doubt::Included { template })
        })
    }
}

/// What stands between delimiters, and each `$NAME`.
fn expressions(text: &str) -> impl Iterator<Item = &str> {
    let delimited = DELIMITERS.into_iter().flat_map(move |(open, close)| {
        text.split(open).skip(1).filter_map(move |rest| rest.split(close).next())
    });
    let is_outside_name = |it: char| !it.is_alphanumeric() && it != '_';
    delimited.chain(text.split('$').skip(1).filter_map(move |it| it.split(is_outside_name).next()))
}

fn dotted_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_name(it) && it != '.').map(|word| word.trim_matches('-'))
}
