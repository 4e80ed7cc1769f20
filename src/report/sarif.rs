//! SARIF 2.1.0, with the properties that GitHub's code scanning requires.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::{ObjectResult, Position, Report, ReportedFinding, Unreadable, from_checkout};
use crate::policy::Severity;

const UNREADABLE: &str = "unreadable-input";

#[derive(Serialize)]
pub(super) struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Value,
    column_kind: &'static str,
    /// They are kept as JSON text, which takes a tenth of the memory.
    results: Vec<Box<RawValue>>,
}

pub(super) fn log(report: &Report) -> serde_json::Result<Log> {
    let mut rules = BTreeMap::new();
    let mut results = Vec::new();
    for (judged, finding) in report.findings() {
        rules.insert(&*finding.rule.name, &*finding.rule.why);
        results.push(to_raw_value(&result_of_finding(judged, finding))?);
    }
    for error in &report.errors {
        rules.insert(UNREADABLE, "What cannot be read has not been checked.");
        results.push(to_raw_value(&result_of_error(error))?);
    }
    let rule = |(name, why)| {
        json!({
            "id": name,
            "shortDescription": {"text": name},
            "fullDescription": {"text": why},
            "help": {"text": why},
        })
    };
    let rules = Vec::from_iter(rules.into_iter().map(rule));
    let version = env!("CARGO_PKG_VERSION");
    let tool = json!({"driver": {"name": "nodegate", "semanticVersion": version, "rules": rules}});
    report.unchecked.iter().for_each(|note| eprintln!("note: {}", super::printable(note)));
    let runs = [Run { tool, column_kind: "unicodeCodePoints", results }];
    Ok(Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs })
}

fn result_of_finding(judged: &ObjectResult, finding: &ReportedFinding) -> Value {
    // Code scanning refuses a result without a file, so a stored object's name stands in.
    let stored = || format!("{}/{}/{}", judged.namespace, judged.kind, judged.name);
    let file = finding.file(judged).map_or_else(stored, from_checkout);
    let text = finding.sentence(judged);
    let mut result = result(&finding.rule.name, finding.severity, &text, &file, finding.position);
    let related = Vec::from_iter(finding.related.iter().zip(1..).filter_map(|(other, id)| {
        let at = location(&from_checkout(other.file.as_ref()?), other.position);
        Some(json!({"id": id, "physicalLocation": at, "message": {"text": other.sentence()}}))
    }));
    if !related.is_empty() {
        json_patch::merge(&mut result, &json!({"relatedLocations": related}));
    }
    result
}

fn result_of_error(error: &Unreadable) -> Value {
    let file = error.file.as_deref().map_or_else(|| "cluster".to_owned(), from_checkout);
    result(UNREADABLE, Severity::Error, &error.sentence(), &file, error.position)
}

fn result(rule: &str, level: Severity, text: &str, file: &str, at: Option<Position>) -> Value {
    json!({
        "ruleId": rule,
        "level": level.word(),
        "message": {"text": text},
        "locations": [{"physicalLocation": location(file, at)}],
    })
}

fn location(file: &str, at: Option<Position>) -> Value {
    let Position { line, column } = at.unwrap_or(Position { line: 1, column: 1 });
    let region = json!({"startLine": line, "startColumn": column.max(1)});
    json!({"artifactLocation": {"uri": uri(file)}, "region": region})
}

fn uri(path: &str) -> String {
    // A form's encoding differs from a path's only in how it writes a space.
    let encode = |name: &str| {
        url::form_urlencoded::byte_serialize(name.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.split('/').map(encode).collect::<Vec<_>>().join("/")
}
