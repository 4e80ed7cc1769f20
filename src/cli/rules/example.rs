//! An example as users see it: only the fields that matter, and what nodegate says of them.

use anyhow::Context;
use serde::Serialize;
use serde_json::{Value, json};

use super::wrap;
use crate::engine::examples::{self, Example, Operation, Patch, nested};
use crate::engine::{Validator, unknown_version};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Rule};

/// Its YAML texts are excerpts, not whole manifests.
#[derive(Serialize)]
pub(super) struct ShownExample {
    kind: &'static str,
    given: Vec<Given>,
    bad: String,
    finding: String,
    good: String,
}

/// Something that holds for both sides.
#[derive(Serialize)]
struct Given {
    description: String,
    yaml: String,
}

impl ShownExample {
    pub(super) fn of(
        rule: &Rule,
        validator: &Validator,
        base: &Value,
        example: &Example,
    ) -> anyhow::Result<Self> {
        let verdict = examples::judge(validator, base, example, &example.bad)?;
        let mut findings = verdict.findings.iter().filter(|finding| *finding.rule == *rule);
        let finding = findings.find(|finding| finding.field.to_string() == example.field);
        Ok(Self {
            kind: validator.profile.resource.kind,
            given: given(base, example)?,
            bad: excerpt(base, example, &example.bad)?,
            finding: finding.context("the bad example breaks no rule")?.to_string(),
            good: excerpt(base, example, &example.good)?,
        })
    }

    pub(super) fn of_unknown_version() -> anyhow::Result<Self> {
        let kind = NODE_CONFIG.kind;
        let unknown = format!("{}/v9", NODE_CONFIG.group);
        let finding = unknown_version::finding(&json!({"apiVersion": unknown, "kind": kind}));
        Ok(Self {
            kind,
            given: Vec::new(),
            bad: format!("apiVersion: {unknown}\n"),
            finding: finding.context("the bad example breaks no rule")?.to_string(),
            good: format!("apiVersion: {}\n", NODE_CONFIG.api_version()),
        })
    }

    pub(super) fn to_yaml(&self) -> String {
        let bad = format!("Bad {}. {}", self.kind, self.finding);
        let given = self.given.iter().map(|given| (given.description.as_str(), &given.yaml));
        let parts = given.chain([(bad.as_str(), &self.bad), ("Good.", &self.good)]);
        let part = |(title, yaml)| format!("# {}\n{yaml}", wrap(title).replace('\n', "\n# "));
        Vec::from_iter(parts.map(part)).join("\n")
    }
}

fn given(base: &Value, example: &Example) -> anyhow::Result<Vec<Given>> {
    let mut given = Vec::new();
    let mut add = |description: &str, yaml| {
        given.push(Given { description: description.to_owned(), yaml });
    };
    match example.during {
        Operation::Write | Operation::WebhookWrite | Operation::Guard => {}
        Operation::Check => add("Only `nodegate check` sees this.", String::new()),
        Operation::UndefaultedWrite => add("The mutating webhook has not run.", String::new()),
        Operation::Delete => add("The object is being deleted.", String::new()),
        Operation::Audit => add("The object is stored, and being audited.", String::new()),
    }
    if let Some(name) = &example.forbidden {
        add(&format!("The caller has no access to {name:?}."), String::new());
    }
    if let Some(config) = &example.config {
        add("The operator's file has:", serde_saphyr::to_string(config)?);
    }
    for other in example.with.iter().flatten() {
        add("The cluster holds:", serde_saphyr::to_string(other)?);
    }
    if let Some(old) = &example.old {
        add("Before the update:", excerpt(base, example, old)?);
    }
    Ok(given)
}

/// One side's values at every path that any side sets.
fn excerpt(base: &Value, example: &Example, side: &Patch) -> anyhow::Result<String> {
    let object = side.apply_with(base, |part, times| json!(format!("<{times} times {part}>")));
    let sides = [&example.bad, &example.good].into_iter().chain(&example.old);
    let paths = std::collections::BTreeSet::from_iter(sides.flat_map(|side| side.0.keys()));
    let mut shown = Value::Null;
    let mut absent = String::new();
    for path in paths {
        match object.at(path) {
            Value::Null => absent += &format!("# (no {path})\n"),
            value => json_patch::merge(&mut shown, &nested(path, value.clone())),
        }
    }
    Ok(if shown.is_null() { absent } else { serde_saphyr::to_string(&shown)? + &absent })
}
