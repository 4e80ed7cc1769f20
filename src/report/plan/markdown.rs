//! A plan for a comment on a pull request.

use super::PlanReport;
use super::digest::{Digest, UNRELATED_ADVICE};
use super::row::Row;
use crate::report::{count, printable};

/// A comment on GitHub holds 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;
/// It leaves room for the cause that follows a few long paths.
const LONGEST_TEXT: usize = 1_000;

const TABLE_HEADER: &str = "| Action | Object | Machines | Why |\n|---|---|---|---|\n";

impl PlanReport {
    pub(super) fn markdown(&self) -> String {
        let digest = self.digest();
        let header = (!digest.rows.is_empty()).then(|| TABLE_HEADER.to_owned());
        let table = header.into_iter().chain(digest.rows.iter().map(row));
        // No line of the YAML starts with a backtick, so none can end the block.
        let unrelated = digest
            .unrelated
            .iter()
            .map(|yaml| format!("{UNRELATED_ADVICE}\n\n```yaml\n{yaml}```\n\n"));
        let notes = self.report.notes.iter().map(|note| bullet("note", note));
        let left_out = digest.left_out.iter().map(|sentence| format!("\n{sentence}\n"));
        let rest = unrelated.chain(bullets(&digest)).chain(notes).chain(left_out);
        let mut lines = table.chain(["\n".to_owned()]).chain(rest);
        let mut text = format!("### {}\n\n", self.headline());
        while let Some(line) = lines.next() {
            if text.len() + line.len() > LONGEST_COMMENT {
                let rest = count(1 + lines.count(), "more line");
                text += &format!("\n… and {rest}; run `nodegate plan` to see them.\n");
                break;
            }
            text += &line;
        }
        format!("{text}\n{}\n", code(&self.report.summary()))
    }
}

fn row(row: &Row) -> String {
    let label = if row.is_harmful { format!("**{}**", row.label) } else { row.label.clone() };
    let objects = Vec::from_iter([&row.subject].into_iter().chain(&row.objects).map(|it| code(it)));
    let machines =
        Vec::from_iter(row.size.clone().into_iter().chain(row.servers.as_deref().map(code)));
    let mut why = Vec::from_iter(row.causes.iter().chain(&row.note).map(|line| code(line)));
    why.extend(row.way_out.iter().map(|way_out| format!("**way out:** {}", code(way_out))));
    for advice in &row.consent {
        why.push(format!("**consent:** {}", code(&advice.text)));
        why.extend(advice.line.as_deref().map(code));
    }
    let [objects, machines, why] = [objects, machines, why].map(|lines| lines.join("<br>"));
    format!("| {label} | {objects} | {machines} | {why} |\n")
}

/// What could not be read, what was not checked, and then the findings, with errors first.
fn bullets(digest: &Digest<'_>) -> impl Iterator<Item = String> {
    let errors = digest.errors.iter().map(|error| {
        let file = error.file.as_deref().unwrap_or_default();
        bullet("unreadable", &format!("{file}: {}", error.sentence()))
    });
    let unchecked = digest.unchecked.iter().map(|note| bullet("not checked", note));
    let findings = digest.findings.iter().map(|alike| {
        let text = format!("{} [{}]", alike.first.sentence(alike.object), alike.first.rule.name);
        let others = alike.others.iter().map(|others| format!("  - and {}\n", code(others)));
        bullet(alike.first.severity.word(), &text) + &String::from_iter(others)
    });
    errors.chain(unchecked).chain(findings)
}

fn bullet(label: &str, text: &str) -> String {
    format!("- {label}: {}\n", code(text))
}

/// As inline code, in which nothing is a link, a mention or a tag.
fn code(text: &str) -> String {
    let text = printable(text).replace('`', "'").replace('|', "¦");
    let start: String = text.chars().take(LONGEST_TEXT).collect();
    if start.len() == text.len() {
        return format!("`{text}`");
    }
    // A clause may hold a command, so it is shown whole or not at all.
    format!("`{}…`", start.rsplit_once("; ").map_or(&*start, |(whole, _)| whole))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_loses_its_command_whole() {
        assert_eq!(
            code(&format!("is in use; run: kubectl get {}", "a".repeat(LONGEST_TEXT))),
            "`is in use…`"
        );
    }
}
