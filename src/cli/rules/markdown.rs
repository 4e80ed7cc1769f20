//! `docs/rules.md`

use std::fmt::Write;

use super::catalogue::{Catalogue, Entry};
use crate::cli::rules::example::ShownExample;

const INTRODUCTION: &str = "\
<!-- Written by `make generate`. Do not edit. -->

# Rules

`nodegate rules` prints these lists, and `nodegate rules NAME` one rule with its examples. A denial \
can be [waived](admission.md#waivers) for one object, or [softened](configuration.md) by the \
operator, unless the rule says otherwise.

The examples show only the fields that matter, and take place at noon UTC on 2027-01-01. The tests \
run them all.
";

pub(super) fn reference(catalogue: &Catalogue) -> anyhow::Result<String> {
    let mut page = INTRODUCTION.to_owned();
    for (heading, entries) in catalogue.by_kind() {
        writeln!(page, "\n## {heading}\n\n| Rule | Verdict | Waivable | Why |\n|---|---|---|---|")?;
        for entry in entries {
            let (name, verdict, waivable) = (&entry.rule.name, entry.verdict(), entry.waivable());
            let why = escape(entry.summary()).replace('|', "\\|");
            writeln!(page, "| [`{name}`](#{name}) | {verdict} | {waivable} | {why} |")?;
        }
    }
    page += "\n## Each rule\n";
    for entry in &catalogue.entries {
        write!(page, "\n{}", section(entry, &catalogue.shown(entry)?))?;
    }
    Ok(page)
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
