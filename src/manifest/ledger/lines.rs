//! Comparing two texts by their lines, in whichever of the usual formats they are written.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// A line counts for the names of at most this many of the lines that enclose it.
const MOST_ENCLOSING_NAMES: usize = 64;

/// The lines of both sides, without comments and blank lines.
pub(super) struct Change<'a> {
    path: &'a Path,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Change<'a> {
    pub(super) fn new(path: &'a Path, old: &'a str, new: &'a str) -> Self {
        let marks: &[&str] = match path.extension().and_then(|it| it.to_str()) {
            Some("jsonnet" | "libsonnet" | "tf" | "tfvars" | "hcl") => &["#", "//"],
            Some("cue" | "pkl" | "go" | "js" | "ts" | "json5") => &["//"],
            Some("csv" | "tsv") => &[],
            _ => &["#"],
        };
        Self { path, old: meaningful(old, marks), new: meaningful(new, marks) }
    }

    pub(super) fn is_only_in_comments(&self) -> bool {
        self.old == self.new
    }

    /// Whether both sides are empty YAML documents.
    pub(super) fn has_only_separators(&self) -> bool {
        self.old.iter().chain(&self.new).all(|line| matches!(line.trim_end(), "---" | "..."))
    }

    pub(super) fn has_key_at_top(&self, key: &str) -> bool {
        let mut lines = self.old.iter().chain(&self.new);
        lines.any(|line| {
            line.split_once(':').is_some_and(|(it, _)| it.trim_matches(['"', '\'']) == key)
        })
    }

    /// The names whose values differ. A table sets the names of its columns, and its own.
    pub(super) fn names(&self) -> BTreeSet<String> {
        if self.path.extension().is_some_and(|it| it == "csv" || it == "tsv") {
            let headings = self.old.first().into_iter().chain(self.new.first()).copied();
            let texts = headings.chain(self.path.file_stem().and_then(|it| it.to_str()));
            let words = texts.flat_map(|text| text.split(|it| !is_in_name(it)));
            return words.filter(|it| !it.is_empty()).map(str::to_owned).collect();
        }
        let (old, new) = (values(&self.old), values(&self.new));
        let names = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
        names.map(|name| (*name).to_owned()).collect()
    }
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// What looks like a comment in a block of YAML text is part of a value, and may replace machines.
fn meaningful<'a>(text: &'a str, marks: &[&str]) -> Vec<&'a str> {
    const DIRECTIVES: [&str; 6] = ["{{", "{%", "#@", "#cloud-config", "## template:", "#include"];
    let mut block_start = None;
    let is_meaningful = |line: &&str| {
        let content = line.trim();
        if block_start.is_some_and(|start| content.is_empty() || indentation(line) > start) {
            return true;
        }
        let is_comment = marks.iter().any(|mark| content.starts_with(mark))
            && !DIRECTIVES.iter().any(|directive| content.contains(directive));
        let last_word = content.rsplit(' ').next().unwrap_or_default();
        let starts_block = matches!(last_word.trim_end_matches(['-', '+']), "|" | ">" | "|||");
        // An action of a template may stand further left than the block that it is in.
        if !content.starts_with('{') || starts_block {
            block_start = (starts_block && !is_comment).then(|| indentation(line));
        }
        !content.is_empty() && !is_comment
    };
    text.lines().filter(is_meaningful).collect()
}

/// For each name, a digest of the lines that set it and of those that they enclose.
fn values<'a>(lines: &[&'a str]) -> HashMap<&'a str, u64> {
    struct Open<'a> {
        depth: usize,
        name: &'a str,
    }
    let mut digests = HashMap::<_, DefaultHasher>::new();
    let mut open = Vec::<Open<'_>>::new();
    for line in lines {
        let names = names_in(line);
        // A section is left of everything, and YAML's items may stand as far left as their key.
        let is_item = line.trim_start().starts_with("- ");
        let depth =
            if line.starts_with('[') { 0 } else { 1 + indentation(line) + usize::from(is_item) };
        // A line without a name goes on with the one before it.
        if !names.is_empty() {
            open.truncate(open.partition_point(|it| it.depth < depth));
        }
        let mut digest = DefaultHasher::new();
        line.hash(&mut digest);
        let enclosing = open.iter().take(MOST_ENCLOSING_NAMES).map(|it| it.name);
        for name in enclosing.chain(names.iter().copied()) {
            digests.entry(name).or_default().write_u64(digest.finish());
        }
        open.extend(names.into_iter().map(|name| Open { depth, name }));
    }
    digests.into_iter().map(|(name, digest)| (name, digest.finish())).collect()
}

/// The names that a line sets: `a: 1`, `"a": 1`, `a ?= 1`, `[a]`, `name: a` and `variable "a"`.
fn names_in(line: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut previous = "";
    let mut rest = line.trim_start_matches(|it| !is_in_name(it));
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()));
        let is_set =
            after.trim_start_matches(['"', '\'', ' ', '\t', '?', '+']).starts_with([':', '=']);
        if is_set || line.starts_with('[') || matches!(previous, "name" | "variable") {
            names.push(word);
        }
        previous = word;
        rest = after.trim_start_matches(|it| !is_in_name(it));
    }
    names
}
