//! `nodegate rules`

mod catalogue;
mod example;
mod markdown;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Value, json};

use crate::report::output::print;
use crate::syntax::spelling::closest;
pub(super) use catalogue::every_name;
use catalogue::{Catalogue, Entry, in_family};
use example::ShownExample;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The rule to explain, with a bad and a good example, or the family whose rules to list
    name: Option<String>,
    /// The format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// Write the reference into this folder, with a page for each project
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["name", "output"])]
    dir: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    let catalogue = Catalogue::load()?;
    match (&args.dir, &args.name) {
        (Some(dir), _) => write_reference(&catalogue, dir),
        (None, Some(name)) => print(&Explanation::find(&catalogue, name)?.to_format(args.output)),
        (None, None) => print(&list(&catalogue, args.output)?),
    }
}

fn write_reference(catalogue: &Catalogue, dir: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for (name, page) in markdown::pages(catalogue)? {
        std::fs::write(dir.join(&name), page).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

fn list(catalogue: &Catalogue, format: Format) -> anyhow::Result<String> {
    Ok(match format {
        Format::Text => {
            let table = Table::fitting(&catalogue.entries);
            let mut text = table.header();
            for (heading, entries) in catalogue.by_kind() {
                text += &format!("\n{heading}\n{}", table.rows(&entries));
            }
            text + "\n`nodegate rules NAME` explains one, with examples.\n"
        }
        Format::Json => {
            let rules = Vec::from_iter(catalogue.entries.iter().map(facts));
            format!("{:#}\n", json!({"rules": rules}))
        }
        Format::Markdown => {
            let pages = markdown::pages(catalogue)?.into_iter().map(|(_, page)| page);
            Vec::from_iter(pages).join("\n")
        }
    })
}

/// What one name means: a rule, a family, or a rule that shares its name with a family.
struct Explanation<'a> {
    name: &'a str,
    rule: Option<(&'a Entry, ShownExample)>,
    /// The rules of the family with this name.
    family: Vec<&'a Entry>,
}

impl<'a> Explanation<'a> {
    fn find(catalogue: &'a Catalogue, name: &'a str) -> anyhow::Result<Self> {
        let rule = match catalogue.rule(name) {
            Some(entry) => Some((entry, catalogue.shown(entry)?)),
            None => None,
        };
        let family = in_family(&catalogue.entries, name);
        if rule.is_some() || !family.is_empty() {
            return Ok(Self { name, rule, family });
        }
        match closest(name, &every_name()) {
            Some(meant) => bail!("there is no rule {name:?}; did you mean {meant}?"),
            None => bail!("there is no rule {name:?}; `nodegate rules` lists them"),
        }
    }

    fn to_format(&self, format: Format) -> String {
        match format {
            Format::Text => self.to_text(),
            Format::Json => format!("{:#}\n", self.to_json()),
            Format::Markdown => {
                let rule = self.rule.as_ref().map(|(entry, shown)| markdown::section(entry, shown));
                markdown::with_family(self.name, rule, &self.family)
            }
        }
    }

    fn to_text(&self) -> String {
        let name = self.name;
        let mut text = match &self.rule {
            Some((entry, shown)) => {
                let family = entry.rule.family.map(|family| format!("Family: {family}\n"));
                format!(
                    "{name}: {}\nKinds: {}\n{}\n{}\n\n{}",
                    entry.enforcement(),
                    entry.kinds.join(", "),
                    family.unwrap_or_default(),
                    wrap(&entry.rule.why),
                    shown.to_yaml()
                )
            }
            None => format!("{name}: a family of rules\n"),
        };
        if !self.family.is_empty() {
            let table = Table::fitting(self.family.iter().copied());
            text +=
                &format!("\n{FAMILY_APPLIES}\n\n{}{}", table.header(), table.rows(&self.family));
        }
        text
    }

    fn to_json(&self) -> Value {
        let mut members = serde_json::Map::from_iter([("name".to_owned(), json!(self.name))]);
        if let Some((entry, shown)) = &self.rule {
            members.extend(facts(entry).as_object().cloned().unwrap_or_default());
            members.insert("example".to_owned(), json!(shown));
        }
        if !self.family.is_empty() {
            members.insert("rules".to_owned(), self.family.iter().copied().map(facts).collect());
        }
        members.into()
    }
}

/// Introduces the rules of a family.
const FAMILY_APPLIES: &str = "A waiver or a setting with this name applies to each of these rules:";

/// A list of rules for a terminal.
struct Table {
    name_width: usize,
}

impl Table {
    fn fitting<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let widths = entries.into_iter().map(|entry| entry.rule.name.len());
        Self { name_width: widths.max().unwrap_or(0) }
    }

    fn header(&self) -> String {
        self.line("NAME", "VERDICT", "WAIVABLE", "WHY")
    }

    fn rows(&self, entries: &[&Entry]) -> String {
        let row = |it: &&Entry| self.line(&it.rule.name, it.verdict(), it.waivable(), it.summary());
        entries.iter().map(row).collect()
    }

    fn line(&self, name: &str, verdict: &str, waivable: &str, why: &str) -> String {
        format!("  {name:width$}  {verdict:7}  {waivable:8}  {why}\n", width = self.name_width)
    }
}

fn facts(entry: &Entry) -> Value {
    json!({
        "name": entry.rule.name,
        "family": entry.rule.family,
        "severity": entry.rule.severity.word(),
        "kinds": entry.kinds,
        "waivable": entry.is_waivable(),
        "configurable": entry.is_configurable(),
        "summary": entry.summary(),
        "description": entry.rule.why,
    })
}

/// Breaks a paragraph into lines that fit any terminal.
fn wrap(paragraph: &str) -> String {
    const WIDTH: usize = 78;
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
