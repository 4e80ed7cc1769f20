//! `docs/rules/`

use std::collections::BTreeSet;
use std::fmt::Write;

use super::FAMILY_APPLIES;
use super::catalogue::{Catalogue, Entry, in_family};
use crate::cli::rules::example::ShownExample;
use crate::engine::KINDS;

const NOTICE: &str = "<!-- Written by `make generate`. Do not edit. -->\n\n";
const GENERAL: &str = "Every kind";

const INTRODUCTION: &str = "\
# Rules

`nodegate rules` prints these lists, and `nodegate rules NAME` one rule with its examples. A denial \
can be [waived](../admission.md#waivers) for one object, or [softened](../configuration.md) by the \
operator, unless the rule says otherwise. Some rules belong to a family, whose name stands for all \
of them there.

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

/// One project's part of the reference.
struct Page<'a> {
    title: &'a str,
    kinds: Vec<&'a str>,
    /// Sorted by name.
    entries: Vec<&'a Entry>,
}

/// Each page with its file's name. A rule is explained on the page of every project that has it.
pub(super) fn pages(catalogue: &Catalogue) -> anyhow::Result<Vec<(String, String)>> {
    let pages = by_project(catalogue);
    let mut index = format!("{NOTICE}{INTRODUCTION}\n| Page | Kinds |\n|---|---|\n");
    for Page { title, kinds, .. } in pages.iter().filter(|page| page.title != GENERAL) {
        writeln!(index, "| [{title}]({}) | {} |", file_name(title), kinds.join(", "))?;
    }
    let mut files = Vec::new();
    for Page { title, entries, .. } in pages {
        let heading = if title == GENERAL {
            format!("{index}\n## {GENERAL}\n")
        } else {
            format!("{NOTICE}# Rules: {title}\n")
        };
        let body = body(&entries, |entry| Ok(section(entry, &catalogue.shown(entry)?)))?;
        files.push((file_name(title), heading + &body));
    }
    Ok(files)
}

fn by_project(catalogue: &Catalogue) -> Vec<Page<'_>> {
    let mut pages: Vec<Page<'_>> = Vec::new();
    for (kind, entries) in catalogue.by_kind() {
        let title = project(kind);
        match pages.iter_mut().find(|page| page.title == title) {
            Some(page) => {
                page.kinds.push(kind);
                page.entries.extend(entries);
            }
            None => pages.push(Page { title, kinds: vec![kind], entries }),
        }
    }
    for page in &mut pages {
        page.entries.sort_by_key(|entry| &entry.rule.name);
        page.entries.dedup_by_key(|entry| &entry.rule.name);
    }
    pages
}

/// A table of the rules, and then a section for each rule and each family. A family's heading
/// keeps the links working that were made when its name was a rule's.
pub(super) fn body(
    entries: &[&Entry],
    section_of: impl Fn(&Entry) -> anyhow::Result<String>,
) -> anyhow::Result<String> {
    let mut text = String::from("\n| Rule | Verdict | Waivable | Why |\n|---|---|---|---|\n");
    for entry in entries {
        let why = escape(entry.summary()).replace('|', "\\|");
        let name = link(&entry.rule.name);
        writeln!(text, "| {name} | {} | {} | {why} |", entry.verdict(), entry.waivable())?;
    }
    text += "\n## Each rule\n";
    for name in BTreeSet::from_iter(entries.iter().flat_map(|entry| entry.rule.names())) {
        let rule = entries.iter().find(|entry| entry.rule.name == name);
        let rule = rule.map(|entry| section_of(entry)).transpose()?;
        write!(text, "\n{}", with_family(name, rule, &in_family(entries.iter().copied(), name)))?;
    }
    Ok(text)
}

pub(super) fn section(entry: &Entry, shown: &ShownExample) -> String {
    let family = entry.rule.family.map(|family| format!(" Its family is {}.", link(family)));
    format!(
        "### {}\n\n{}: {}.{}\n\n{}\n\n```yaml\n{}```\n",
        entry.rule.name,
        entry.kinds.join(", "),
        entry.enforcement(),
        family.unwrap_or_default(),
        escape(&entry.rule.why),
        shown.to_yaml()
    )
}

/// All that is said under one name: the section of the rule with that name, and its family's rules.
pub(super) fn with_family(name: &str, rule: Option<String>, family: &[&Entry]) -> String {
    let section = rule.unwrap_or_else(|| format!("### {name}\n"));
    if family.is_empty() {
        return section;
    }
    let links = Vec::from_iter(family.iter().map(|entry| link(&entry.rule.name)));
    format!("{section}\n{FAMILY_APPLIES} {}.\n", links.join(", "))
}

fn link(name: &str) -> String {
    format!("[`{name}`](#{name})")
}

/// A reason is plain text, but for what stands between backticks.
fn escape(text: &str) -> String {
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    let escaped = parts.map(|(part, is_code)| {
        if is_code { part.to_owned() } else { part.replace('<', "&lt;").replace('*', "\\*") }
    });
    Vec::from_iter(escaped).join("`")
}
