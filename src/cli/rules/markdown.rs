//! `docs/rules/`

use std::fmt::Write;

use super::catalogue::{Catalogue, Entry};
use crate::cli::rules::example::ShownExample;
use crate::engine::KINDS;

const NOTICE: &str = "<!-- Written by `make generate`. Do not edit. -->\n\n";
const GENERAL: &str = "Every kind";

const INTRODUCTION: &str = "\
# Rules

`nodegate rules` prints these lists, and `nodegate rules NAME` one rule with its examples. A denial \
can be [waived](../admission.md#waivers) for one object, or [softened](../configuration.md) by the \
operator, unless the rule says otherwise.

The examples show only the fields that matter, and take place at noon UTC on 2027-01-01. The tests \
run them all.
";

/// The title of the page that lists a kind.
fn project(kind: &str) -> &'static str {
    let validator = KINDS.iter().find(|validator| validator.name == kind);
    validator.map_or(GENERAL, |validator| validator.profile.project.title())
}

fn file_name(project: &str) -> String {
    if project == GENERAL {
        "README.md".to_owned()
    } else {
        format!("{}.md", project.to_lowercase().replace(' ', "-"))
    }
}

/// Each page with its file's name. A rule is explained on the page of every project that has it.
pub(super) fn pages(catalogue: &Catalogue) -> anyhow::Result<Vec<(String, String)>> {
    let mut projects: Vec<(&str, Vec<&str>, Vec<&Entry>)> = Vec::new();
    for (kind, entries) in catalogue.by_kind() {
        match projects.iter_mut().find(|(title, ..)| *title == project(kind)) {
            Some((_, kinds, all)) => {
                kinds.push(kind);
                all.extend(entries);
            }
            None => projects.push((project(kind), vec![kind], entries)),
        }
    }
    let mut index = format!("{NOTICE}{INTRODUCTION}\n| Page | Kinds |\n|---|---|\n");
    for (title, kinds, _) in projects.iter().skip(1) {
        writeln!(index, "| [{title}]({}) | {} |", file_name(title), kinds.join(", "))?;
    }
    let mut pages = Vec::new();
    for (title, _, mut entries) in projects {
        entries.sort_by_key(|entry| &entry.rule.name);
        entries.dedup_by_key(|entry| &entry.rule.name);
        let mut page = if title == GENERAL {
            format!("{index}\n## {GENERAL}\n")
        } else {
            format!("{NOTICE}# Rules: {title}\n")
        };
        page += "\n| Rule | Verdict | Waivable | Why |\n|---|---|---|---|\n";
        for entry in &entries {
            let (name, verdict, waivable) = (&entry.rule.name, entry.verdict(), entry.waivable());
            let why = escape(entry.summary()).replace('|', "\\|");
            writeln!(page, "| [`{name}`](#{name}) | {verdict} | {waivable} | {why} |")?;
        }
        page += "\n## Each rule\n";
        for entry in entries {
            write!(page, "\n{}", section(entry, &catalogue.shown(entry)?))?;
        }
        pages.push((file_name(title), page));
    }
    Ok(pages)
}

pub(super) fn section(entry: &Entry, shown: &ShownExample) -> String {
    let (name, kinds, why) = (&entry.rule.name, entry.kinds.join(", "), escape(&entry.rule.why));
    let (enforcement, yaml) = (entry.enforcement(), shown.to_yaml());
    format!("### {name}\n\n{kinds}: {enforcement}.\n\n{why}\n\n```yaml\n{yaml}```\n")
}

/// A reason is plain text, but for what stands between backticks.
fn escape(text: &str) -> String {
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    let escaped = parts.map(|(part, is_code)| {
        if is_code { part.to_owned() } else { part.replace('<', "&lt;").replace('*', "\\*") }
    });
    Vec::from_iter(escaped).join("`")
}
