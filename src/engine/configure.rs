//! Checks the operator's file against the kinds, so that a mistake in it stops nodegate at start
//! instead of silently doing nothing.

use ignore::gitignore::GitignoreBuilder;
use ipnet::IpNet;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Change, KINDS, ReviewContext, Validator, is_about_field_name, site, unknown_version};
use crate::checks::selector;
use crate::config::{Config, LEVELS, MODES, ROLLOUT_VERDICTS, Rollout, SiteDefault};
use crate::policy::selector::LabelSelector;
use crate::policy::{
    Caller, Cause, FieldPath, Finding, Findings, Inventory, Lookup, Mismatch, Origin, Path,
    Protection, Severity, Shape,
};
use crate::syntax::names;
use crate::syntax::spelling::closest;

/// Something wrong with the file.
pub(crate) struct Problem {
    pub field: FieldPath,
    pub message: String,
}

#[derive(Default)]
struct Problems(Vec<Problem>);

impl Problems {
    fn add(&mut self, field: impl Into<FieldPath>, message: impl Into<String>) {
        self.0.push(Problem { field: field.into(), message: message.into() });
    }

    fn unknown(&mut self, field: Path<'_>, what: &str, name: &str, known: &[&str]) {
        let hint = closest(name, known).map(|meant| format!("; did you mean {meant}?"));
        self.add(field, format!("is not a known {what}{}", hint.unwrap_or_default()));
    }

    fn one_of(&mut self, field: Path<'_>, value: &str, known: &[&str]) {
        if !known.contains(&value) {
            self.add(field, format!("must be one of {}", known.join(", ")));
        }
    }
}

/// Reads the file's one document, or lists all that is wrong with it.
pub(crate) fn configure(document: &Value, now: Timestamp) -> Result<Config, Vec<Problem>> {
    let mut problems = Problems::default();
    let mut config = read(document, &mut problems);
    check_modes(&config, &mut problems);
    for (name, level) in &config.rules {
        check_rule(name, level, &mut problems);
    }
    for (path, entry) in Path::root("defaults").items(&config.defaults) {
        check_site_default(entry, path, now, &mut problems);
    }
    for entry in &mut config.defaults {
        let resource = named(&entry.kind).map(|kind| kind.profile.resource);
        entry.kind = resource.map(|resource| resource.qualified_kind()).unwrap_or_default();
    }
    for (path, rollout) in Path::root("rollouts").items(&config.rollouts) {
        check_rollout(rollout, path, &mut problems);
    }
    for (path, network) in Path::root("preflight.networks").items(&config.preflight.networks) {
        if network.parse::<IpNet>().is_err() {
            problems.add(path, "must be a network in CIDR form, such as 192.0.2.0/24");
        }
    }
    for (path, grant) in Path::root("workloadIdentity").items(&config.workload_identity) {
        check_grant(grant, path, &mut problems);
    }
    check_guard(&config, &mut problems);
    check_endpoints(&config, &mut problems);
    check_patterns(&config.exclude, Path::root("exclude"), &mut problems);
    check_patterns(&config.plan.unrelated, Path::root("plan.unrelated"), &mut problems);
    if problems.0.is_empty() { Ok(config) } else { Err(problems.0) }
}

/// Reads what fits the type of the file, and reports the rest.
fn read(document: &Value, problems: &mut Problems) -> Config {
    let mut document = document.clone();
    // To YAML 1.1, and so to Helm, a bare `off` is false.
    let levels = document.get_mut("rules").and_then(Value::as_object_mut).into_iter().flatten();
    levels.filter(|(_, level)| **level == false).for_each(|(_, level)| *level = json!("off"));

    let shape = Shape::of::<Config>();
    shape.check(&document, Path::root(""), &mut |path, mismatch| match mismatch {
        Mismatch::WrongType { expected, .. } => problems.add(path, format!("must be {expected}")),
        Mismatch::UnknownField { name, known } => problems.unknown(path, "key", name, &known),
        _ => {}
    });
    Config::deserialize(shape.salvage(&document)).unwrap_or_default()
}

fn check_modes(config: &Config, problems: &mut Problems) {
    if let Some(mode) = &config.mode {
        problems.one_of(Path::root("mode"), mode, MODES);
    }
    let section = Path::root("namespaceModes");
    for (name, mode) in &config.namespace_modes {
        if !names::is_subdomain(name) {
            problems.add(section.key(name), "must be the name of a namespace");
        }
        problems.one_of(section.key(name), mode, MODES);
    }
}

fn check_guard(config: &Config, problems: &mut Problems) {
    if let Some(verdict) = &config.guard.rollouts {
        problems.one_of(Path::root("guard.rollouts"), verdict, ROLLOUT_VERDICTS);
    }
    for (path, exemption) in Path::root("guard.exempt").items(&config.guard.exempt) {
        check_namespaces(exemption.namespaces.as_deref(), path, problems);
        check_selector(&exemption.selector, path, problems);
        if exemption.namespaces.is_none() && !exemption.has_selector() {
            problems
                .add(path, "must have namespaces or a selector, or it would exempt every cluster");
        }
    }
}

fn check_selector(labels: &LabelSelector, entry: Path<'_>, problems: &mut Problems) {
    let mut findings = Findings::default();
    selector::check(labels, entry.field("selector"), &mut findings);
    findings.into_vec().into_iter().for_each(|it| problems.add(it.field, it.message));
}

fn check_endpoints(config: &Config, problems: &mut Problems) {
    let is_http = |url: url::Url| matches!(url.scheme(), "http" | "https");
    for (cloud, url) in config.endpoints.by_cloud() {
        if url.is_some_and(|url| !url.parse().is_ok_and(is_http)) {
            problems.add(Path::root("endpoints").field(cloud), "must be an http or https URL");
        }
    }
}

fn check_patterns(patterns: &[String], list: Path<'_>, problems: &mut Problems) {
    for (path, pattern) in list.items(patterns) {
        if GitignoreBuilder::new("").add_line(None, pattern).is_err() {
            problems.add(path, "must be a pattern as in .gitignore");
        }
    }
}

/// `name` may be a family's. Any of its rules then stands for it, since all of them have the same
/// protection.
fn check_rule(name: &str, level: &str, problems: &mut Problems) {
    let section = Path::root("rules");
    let field = section.key(name);
    let rules = || KINDS.iter().flat_map(Validator::rules).chain([&unknown_version::RULE]);
    match rules().find(|rule| rule.names().any(|known| known == name)) {
        None => {
            let known = Vec::from_iter(rules().flat_map(|rule| rule.names()));
            problems.unknown(field, "rule", name, &known);
        }
        Some(rule) if rule.protection == Protection::Mandatory => match (rule.severity, level) {
            (Severity::Error, "deny") | (Severity::Warning, "warn") => {}
            (Severity::Error, _) => problems.add(field, "cannot be softened"),
            (Severity::Warning, _) => problems.add(field, "cannot be changed: it always warns"),
        },
        Some(_) => problems.one_of(field, level, LEVELS),
    }
}

fn check_namespaces(names: Option<&[String]>, entry: Path<'_>, problems: &mut Problems) {
    for (path, name) in entry.field("namespaces").items(names.unwrap_or_default()) {
        if !names::is_subdomain(name) {
            problems.add(path, "must be the name of a namespace");
        }
    }
}

fn check_grant(grant: &crate::policy::Grant, path: Path<'_>, problems: &mut Problems) {
    check_namespaces(Some(&grant.namespaces), path, problems);
    problems.one_of(path.field("cloud"), &grant.cloud, &["aws", "azure", "gcp"]);
    let is_aws = grant.cloud == "aws";
    for (field, is_missing) in [
        ("namespaces", grant.namespaces.is_empty()),
        ("clusters", grant.clusters.is_empty()),
        ("account", grant.account.is_empty() && !is_aws),
    ] {
        if is_missing {
            problems.add(path.field(field), "must be set");
        }
    }
    if is_aws && !grant.account.is_empty() {
        problems.add(path.field("account"), "has no effect on AWS, where the role decides");
    }
}

fn check_rollout(rollout: &Rollout, path: Path<'_>, problems: &mut Problems) {
    check_namespaces(rollout.namespaces.as_deref(), path, problems);
    check_selector(&rollout.selector, path, problems);
    if rollout.limit(|| 0).is_none() {
        let message = "must be an unquoted number from 1, or a percentage from 1% to 100%";
        problems.add(path.field("maxUnavailable"), message);
    }
}

/// The newest version of the kind.
fn named(name: &str) -> Option<&'static Validator> {
    KINDS.iter().rfind(|kind| kind.name == name || kind.profile.resource.qualified_kind() == name)
}

fn check_site_default(
    entry: &SiteDefault,
    path: Path<'_>,
    now: Timestamp,
    problems: &mut Problems,
) {
    check_namespaces(entry.namespaces.as_deref(), path, problems);
    let Some(validator) = named(&entry.kind) else {
        let kinds: Vec<_> = KINDS.iter().map(|validator| &*validator.name).collect();
        return problems.unknown(path.field("kind"), "kind", &entry.kind, &kinds);
    };
    if !validator.profile.admission.mutates() {
        return problems.add(path.field("kind"), "gets no defaults: nodegate only judges it");
    }
    if !entry.spec.is_object() {
        return problems.add(path.field("spec"), "must be part of that kind's spec");
    }
    let within = |field: &FieldPath| FieldPath::from(path).join(field);
    for (field, _) in site::leaves(&entry.spec) {
        let covers = |never: &&str| field.starts_with(&Path::root(never).into());
        if validator.profile.never_defaulted.iter().any(covers) {
            problems.add(within(&field), "may not have a site default: each object must choose it");
        }
    }
    for finding in faults_in_partial_spec(validator, &entry.spec, now) {
        problems.add(within(&finding.field), finding.detail());
    }
}

/// Judges an object that has nothing but `spec`, and returns the findings that no further field
/// could mend.
fn faults_in_partial_spec(validator: &Validator, spec: &Value, now: Timestamp) -> Vec<Finding> {
    let resource = validator.profile.resource;
    let object = json!({
        "apiVersion": resource.api_version(),
        "kind": resource.kind,
        "metadata": {"name": "example", "namespace": "example"},
        "spec": spec,
    });
    let context = ReviewContext {
        caller: Caller::strict(Origin::File),
        lookup: Lookup(&Inventory::default()),
        config: &Config::default(),
        now,
    };
    let mut findings = validator.validate(Change { new: &object, old: None }, context).findings;
    // The name is only made up for this trial, and some kinds prescribe theirs.
    findings.retain(|finding| finding.field.starts_with(&Path::root("spec").into()));
    findings.retain(|finding| is_fault_of_default(finding, &object));
    findings
}

fn is_fault_of_default(finding: &Finding, object: &Value) -> bool {
    if is_about_field_name(&finding.rule) {
        return true;
    }
    // What a default refers to may exist by the time that an object takes the default.
    if !finding.is_error() || finding.cause == Cause::NotFound {
        return false;
    }
    // A list is filled as a whole, so no object can add what one of its items lacks.
    let is_in_list = finding.field.has_index();
    let is_given = finding.field.find(object).is_some_and(|value| !value.is_object());
    is_in_list || is_given && finding.cause != Cause::Required
}

#[cfg(test)]
mod chart_tests;
#[cfg(test)]
mod family_tests;
#[cfg(test)]
mod tests;
