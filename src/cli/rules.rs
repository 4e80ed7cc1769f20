//! `nodegate rules`

mod catalogue;
mod example;
mod markdown;

use std::fmt::Write;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use crate::report::output::print;
use crate::syntax::spelling::closest;
pub(super) use catalogue::every_rule;
use catalogue::{Catalogue, Entry};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The rule to explain, with a bad and a good example
    name: Option<String>,
    /// The format
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// Write the reference into this folder, with a page for each project
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["name", "output"])]
    dir: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    let catalogue = Catalogue::load()?;
    if let Some(dir) = &args.dir {
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        for (name, page) in markdown::pages(&catalogue)? {
            std::fs::write(dir.join(&name), page)
                .with_context(|| format!("cannot write {name}"))?;
        }
        return Ok(());
    }
    let Some(name) = &args.name else {
        return print(&match args.output {
            Format::Text => list(&catalogue)?,
            Format::Json => {
                format!(
                    "{:#}\n",
                    json!({"rules": Vec::from_iter(catalogue.entries.iter().map(facts))})
                )
            }
            Format::Markdown => {
                Vec::from_iter(markdown::pages(&catalogue)?.into_iter().map(|(_, page)| page))
                    .join("\n")
            }
        });
    };
    let entry = find(&catalogue, name)?;
    let shown = catalogue.shown(entry)?;
    print(&match args.output {
        Format::Text => {
            let (title, why) = (format!("{name}: {}", entry.enforcement()), wrap(&entry.rule.why));
            format!("{title}\nKinds: {}\n\n{why}\n\n{}", entry.kinds.join(", "), shown.to_yaml())
        }
        Format::Json => {
            let mut facts = facts(entry);
            let members = facts.as_object_mut().context("a rule's facts are not an object")?;
            members.insert("example".to_owned(), json!(shown));
            format!("{facts:#}\n")
        }
        Format::Markdown => markdown::section(entry, &shown),
    })
}

fn find<'a>(catalogue: &'a Catalogue, name: &str) -> anyhow::Result<&'a Entry> {
    if let Some(entry) = catalogue.entries.iter().find(|entry| entry.rule.name == name) {
        return Ok(entry);
    }
    let names = Vec::from_iter(catalogue.entries.iter().map(|entry| &*entry.rule.name));
    match closest(name, &names) {
        Some(meant) => bail!("there is no rule {name:?}; did you mean {meant}?"),
        None => bail!("there is no rule {name:?}; `nodegate rules` lists them"),
    }
}

fn list(catalogue: &Catalogue) -> anyhow::Result<String> {
    let width = catalogue.entries.iter().map(|entry| entry.rule.name.len()).max().unwrap_or(0);
    let mut text = format!("  {:width$}  VERDICT  WAIVABLE  WHY\n", "NAME");
    for (heading, entries) in catalogue.by_kind() {
        writeln!(text, "\n{heading}")?;
        for entry in entries {
            let (name, verdict, waivable) = (&entry.rule.name, entry.verdict(), entry.waivable());
            writeln!(text, "  {name:width$}  {verdict:7}  {waivable:8}  {}", entry.summary())?;
        }
    }
    Ok(text + "\n`nodegate rules NAME` explains one, with examples.\n")
}

fn facts(entry: &Entry) -> Value {
    json!({
        "name": entry.rule.name,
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
