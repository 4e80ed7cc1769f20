//! Showing that a chart's machines do not depend on the unsteady things that its templates name.
//!
//! A copy is rendered without the templates and documents of other objects, and with `fail` in the
//! place of each unsteady thing. If that gives the same machines, none has run for them. A question
//! with two answers, such as whether the cluster has some API, is tried with both.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

use super::archive::Entry;
use super::chart::{is_packed, role_at};
use super::output;
use super::unsteady::Suspicion;
use crate::manifest::relevance::mentions_machines_or_deliverer;
use crate::manifest::renderer::Role;

/// Each one doubles the number of renderings.
const MOST_QUESTIONS: usize = 3;
const QUESTION: &str = concat!(
    r#"[$.a-zA-Z0-9_]*\.(Capabilities\.APIVersions\.Has +"[^"]*""#,
    r"|Release\.IsInstall|Release\.IsUpgrade)",
);
/// A name, a variable, or a chain of fields.
const WORD: &str = r"[$.a-zA-Z0-9_]+";
const OPENERS: [&str; 3] = ["if", "range", "with"];
/// The words with which a document may act on those around it.
const FAR_REACHING: [&str; 10] = [
    "block",
    "break",
    "continue",
    "define",
    "merge",
    "mergeOverwrite",
    "mustMerge",
    "mustMergeOverwrite",
    "set",
    "unset",
];

struct Probe<'a> {
    suspicion: &'a Suspicion<'a>,
    question: Regex,
    word: Regex,
}

/// `render` gives the objects of a copy in which these files are written at their paths.
pub(super) fn clears(
    suspicion: &Suspicion<'_>,
    entries: &[Entry],
    objects: &str,
    render: impl Fn(&[Entry]) -> Option<String>,
) -> bool {
    let (Ok(question), Ok(word)) = (Regex::new(QUESTION), Regex::new(WORD)) else { return false };
    let probe = Probe { suspicion, question, word };
    let expected = machines(objects);
    let is_alike = |answers: &[(&str, bool)]| {
        let copy = Vec::from_iter(entries.iter().map(|entry| probe.rewritten(entry, answers)));
        render(&copy).is_some_and(|objects| machines(&objects) == expected)
    };
    let with_all_answers = || {
        let questions = probe.questions(entries);
        let answers = |bits: usize| {
            let numbered = questions.iter().enumerate();
            Vec::from_iter(numbered.map(|(at, it)| (it.as_str(), (bits >> at) & 1 == 1)))
        };
        (1..=MOST_QUESTIONS).contains(&questions.len())
            && (0..1 << questions.len()).all(|bits| is_alike(&answers(bits)))
    };
    !suspicion.is_in_data && (is_alike(&[]) || with_all_answers())
}

/// Where a file lies in the copy, in which all archives are unpacked.
pub(super) fn unpacked(path: &Path) -> PathBuf {
    let (mut old, mut new) = (PathBuf::new(), PathBuf::new());
    for name in path {
        old.push(name);
        new.push(name);
        if is_packed(&old) {
            new.set_extension("unpacked");
        }
    }
    new
}

fn machines(objects: &str) -> Vec<&str> {
    let documents = output::documents(objects).filter(|it| mentions_machines_or_deliverer(it));
    let mut documents = Vec::from_iter(documents.map(str::trim));
    documents.sort_unstable();
    documents
}

/// The code between each `{{` and the next `}}`.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next())
}

impl Probe<'_> {
    fn is_unsteady(&self, word: &str) -> bool {
        self.suspicion
            .words
            .iter()
            .any(|it| word == *it || it.starts_with('.') && word.contains(it))
    }

    /// Those in the templates of machines, and in the files of named templates.
    fn questions(&self, entries: &[Entry]) -> BTreeSet<String> {
        let is_run = |it: &&Entry| {
            role_at(&it.path) == Role::Template && !self.suspicion.bystanders.contains(&*it.path)
        };
        let mut questions = BTreeSet::new();
        for entry in entries.iter().filter(is_run) {
            let text = String::from_utf8_lossy(&entry.bytes);
            let found = self.question.captures_iter(&text).filter_map(|it| it.get(1));
            questions.extend(found.map(|it| it.as_str().to_owned()));
        }
        questions
    }

    fn rewritten(&self, entry: &Entry, answers: &[(&str, bool)]) -> Entry {
        let mut path = unpacked(&entry.path);
        if role_at(&entry.path) != Role::Template {
            return Entry { path, bytes: entry.bytes.clone() };
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if self.suspicion.bystanders.contains(&*entry.path) || name == "NOTES.txt" {
            // helm takes only the named templates from such a file.
            path.set_file_name(format!("_{name}"));
        }
        let text = self.without_other_documents(&String::from_utf8_lossy(&entry.bytes));
        let mut pieces = text.split("{{");
        let mut armed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (action, rest) = piece.split_at(piece.find("}}").unwrap_or(piece.len()));
            armed.extend(["{{", &self.armed(action, answers), rest]);
        }
        Entry { path, bytes: armed.into_bytes() }
    }

    fn armed(&self, action: &str, answers: &[(&str, bool)]) -> String {
        let answered = self.question.replace_all(action, |found: &Captures<'_>| {
            let asked = found.get(1).map(|it| it.as_str());
            let answer = answers.iter().find(|(question, _)| Some(*question) == asked);
            answer.map_or_else(|| whole(found).to_owned(), |(_, answer)| answer.to_string())
        });
        let arm = |found: &Captures<'_>| {
            if self.is_unsteady(whole(found)) { "fail" } else { whole(found) }.to_owned()
        };
        self.word.replace_all(&answered, arm).into_owned()
    }

    fn words<'t>(&self, text: &'t str) -> Vec<&'t str> {
        actions(text).flat_map(|it| self.word.find_iter(it)).map(|it| it.as_str()).collect()
    }

    /// Empties the unsteady documents of other kinds that can have no effect on the rest.
    fn without_other_documents(&self, text: &str) -> String {
        let all_uses = uses(&self.words(text));
        let can_go = |document: &str| {
            let words = self.words(document);
            let own_uses = uses(&words);
            words.iter().any(|word| self.is_unsteady(word))
                && document.lines().any(|it| it.starts_with("kind: ") && !it.contains("{{"))
                && !mentions_machines_or_deliverer(document)
                && !words.iter().any(|word| FAR_REACHING.contains(word))
                && is_balanced(document)
                && self.assigned(document).all(|it| own_uses.get(it) == all_uses.get(it))
        };
        let kept = text.split("\n---\n").map(|it| if can_go(it) { "" } else { it });
        Vec::from_iter(kept).join("\n---\n")
    }

    /// The variables to which a text gives values.
    fn assigned<'t>(&'t self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let targets = actions(text).filter_map(|action| Some(action.rsplit_once('=')?.0));
        let words = targets.flat_map(|it| self.word.find_iter(it)).map(|it| it.as_str());
        words.filter(|word| word.len() > 1 && word.starts_with('$') && !word.contains('.'))
    }
}

/// How often each name or variable occurs, with or without fields.
fn uses<'t>(words: &[&'t str]) -> HashMap<&'t str, usize> {
    let mut counts = HashMap::new();
    for name in words.iter().filter_map(|word| word.split('.').next()) {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn whole<'t>(found: &Captures<'t>) -> &'t str {
    found.get(0).map_or("", |it| it.as_str())
}

/// Whether a text ends each block that it begins, and has no part of another.
fn is_balanced(text: &str) -> bool {
    let mut firsts = actions(text).filter_map(|action| {
        action.split(|it: char| it.is_whitespace() || "-(".contains(it)).find(|it| !it.is_empty())
    });
    let depth = firsts.try_fold(0_usize, |depth, first| match first {
        "end" => depth.checked_sub(1),
        "else" => (depth > 0).then_some(depth),
        _ => Some(depth + usize::from(OPENERS.contains(&first))),
    });
    depth == Some(0)
}
