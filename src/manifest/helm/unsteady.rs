//! Finding templates of machines whose result `helm template` does not foretell.
//!
//! Two renderings of such a template may be alike although the cluster would get a change, so
//! neither is used. Templates of other objects may do as they like, as many do for passwords.

use std::collections::{HashMap, HashSet};

use super::archive::Entry;
use super::chart::role_at;
use super::{Installation, Installer, output};
use crate::manifest::relevance::mentions_machines_or_deliverer;
use crate::manifest::renderer::{Failure, Role};

/// The functions that give something else each time.
const OF_CHANCE: [&str; 21] = [
    "now",
    "ago",
    "randAlpha",
    "randAlphaNum",
    "randAscii",
    "randBytes",
    "randInt",
    "randNumeric",
    "shuffle",
    "uuidv4",
    "bcrypt",
    "htpasswd",
    "encryptAES",
    "genCA",
    "genCAWithKey",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "getHostByName",
];
/// What depends on the cluster, or on the release's history.
const OF_CLUSTER: [&str; 4] =
    ["lookup", ".Release.Revision", ".Release.IsInstall", ".Release.IsUpgrade"];
const API_VERSIONS: &str = ".Capabilities.APIVersions";

/// What the actions in a file, or in one named template, do.
#[derive(Default)]
struct Piece<'a> {
    /// The texts in quotes, any of which may name a template.
    names: Vec<&'a str>,
    uses: Option<&'static str>,
    /// Whether it includes a template by a name that it computes.
    includes_any: bool,
    /// Whether it runs a value or a file as a template.
    runs_data: bool,
    /// Whether it names a kind that makes machines, or one that delivers objects.
    matters: bool,
}

struct Pieces<'a> {
    unsteady: Vec<&'static str>,
    all: Vec<Piece<'a>>,
    /// The indexes of the templates with each name.
    named: HashMap<&'a str, Vec<usize>>,
    /// The indexes of the values and other files, which `tpl` can run as templates.
    data: Vec<usize>,
}

/// The part of a template's path that is the same in the copy and in helm's comments.
fn short_name(path: &str) -> &str {
    path.find("templates/").and_then(|at| path.get(at..)).unwrap_or(path)
}

/// `entries` are the chart's files and the values, and `objects` what helm has made of them.
pub(super) fn check(
    installation: &Installation,
    entries: &[Entry],
    objects: &str,
) -> Result<(), Failure> {
    let texts = Vec::from_iter(entries.iter().map(|entry| String::from_utf8_lossy(&entry.bytes)));
    let mut pieces = Pieces::new(installation);
    let mut files = Vec::new();
    for (entry, text) in entries.iter().zip(&texts) {
        let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
        match role_at(&entry.path) {
            Role::Template if name.starts_with('_') || name == "NOTES.txt" => {
                _ = pieces.add_file(text)
            }
            Role::Template => files.push((entry.path.to_string_lossy(), pieces.add_file(text))),
            _ if name.ends_with(".md") => {}
            _ => {
                let index = pieces.add_file(text);
                pieces.data.push(index);
            }
        }
    }
    let of_machines =
        output::documents(objects).filter(|text| mentions_machines_or_deliverer(text));
    let of_machines: HashSet<_> =
        of_machines.filter_map(output::template_of).map(short_name).collect();
    for (path, index) in &files {
        let template = short_name(path);
        let names_machines = || pieces.reached_from(vec![*index]).iter().any(|piece| piece.matters);
        if (of_machines.contains(template) || names_machines())
            && let Some(uses) = pieces.unsteady_from(*index)
        {
            return Err(Failure::Unsteady { template: template.to_owned(), uses });
        }
    }
    Ok(())
}

impl<'a> Pieces<'a> {
    fn new(installation: &Installation) -> Self {
        let mut unsteady = OF_CHANCE.to_vec();
        if matches!(installation.installer, Installer::Release) {
            unsteady.extend(OF_CLUSTER);
            unsteady.extend(installation.release.api_versions.is_empty().then_some(API_VERSIONS));
        }
        Self { unsteady, all: Vec::new(), named: HashMap::new(), data: Vec::new() }
    }

    /// Returns the index of the file's own piece. A named template is taken to last until the next.
    fn add_file(&mut self, text: &'a str) -> usize {
        let is_start = |at: &usize| {
            text.get(..*at).is_some_and(|it| it.trim_end().trim_end_matches('-').ends_with("{{"))
        };
        let starts =
            Vec::from_iter(text.match_indices("define").map(|(at, _)| at).filter(is_start));
        let ends = starts.iter().skip(1).copied().chain([text.len()]);
        for body in starts.iter().zip(ends).filter_map(|(start, end)| text.get(*start..end)) {
            let name = body.split(['"', '`']).nth(1).unwrap_or_default();
            self.named.entry(name).or_default().push(self.all.len());
            self.all.push(self.read(body));
        }
        self.all.push(self.read(text));
        self.all.len() - 1
    }

    fn read(&self, text: &'a str) -> Piece<'a> {
        let mut piece = Piece { matters: mentions_machines_or_deliverer(text), ..Piece::default() };
        for rest in text.split("{{").skip(1) {
            if rest.trim_start_matches(['-', ' ']).starts_with("/*") {
                continue;
            }
            let action = rest.split("}}").next().unwrap_or(rest);
            piece.names.extend(action.split(['"', '`']).skip(1));
            for code in outside_quotes(action) {
                let is_separator = |it: char| it.is_whitespace() || "()|,=".contains(it);
                let mut words = code.split(is_separator).filter(|word| !word.is_empty()).peekable();
                while let Some(word) = words.next() {
                    let is_it = |it: &&str| word == *it || it.starts_with('.') && word.contains(it);
                    piece.uses = piece.uses.or(self.unsteady.iter().copied().find(is_it));
                    piece.includes_any |= word == "include" && words.peek().is_some();
                    piece.runs_data |= word == "tpl";
                }
            }
        }
        piece
    }

    fn reached_from(&self, mut waiting: Vec<usize>) -> Vec<&Piece<'a>> {
        let (mut seen, mut reached) = (HashSet::new(), Vec::new());
        while let Some(index) = waiting.pop() {
            let Some(piece) = self.all.get(index).filter(|_| seen.insert(index)) else { continue };
            waiting.extend(piece.names.iter().filter_map(|name| self.named.get(name)).flatten());
            reached.push(piece);
        }
        reached
    }

    /// The first unsteady thing among all that a piece may run.
    fn unsteady_from(&self, start: usize) -> Option<&'static str> {
        let mut reached = self.reached_from(vec![start]);
        if reached.iter().any(|piece| piece.runs_data) {
            reached.extend(self.reached_from(self.data.clone()));
        }
        if reached.iter().any(|piece| piece.includes_any) {
            reached.extend(&self.all);
        }
        reached.iter().find_map(|piece| piece.uses)
    }
}

/// The parts of an action that are not in quotes.
fn outside_quotes(action: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    for (at, character) in action.char_indices() {
        match quote {
            None if character == '"' || character == '`' => {
                parts.extend(action.get(start..at));
                quote = Some(character);
            }
            Some(open) if character == open && !is_escaped => (quote, start) = (None, at + 1),
            _ => {}
        }
        is_escaped = quote == Some('"') && character == '\\' && !is_escaped;
    }
    parts.extend(action.get(start..).filter(|_| quote.is_none()));
    parts
}
