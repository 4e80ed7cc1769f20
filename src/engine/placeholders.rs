//! Findings about values that clusterctl, Flux, envsubst or Helm has yet to fill in.

use std::cell::LazyCell;
use std::collections::HashSet;

use serde_json::Value;

use super::decode::is_about_field_name;
use super::{Secrets, Verdict, validator_for};
use crate::checks::guard::is_about_wipe;
use crate::policy::{FieldPath, Finding, Json, Path, redact, without_credentials};
use crate::syntax::placeholder::{Variable, has_placeholder};

/// The parts of an object whose values rules judge.
const JUDGED_PARTS: [&str; 4] = ["spec", "metadata.name", "metadata.namespace", "metadata.labels"];

/// A variable, and the field that holds it.
struct Occurrence<'a> {
    field: FieldPath,
    variable: Variable<'a>,
}

/// Drops each finding whose field holds a placeholder of any sort, unless its rule has allowed for
/// that. It is for kinds whose texts may still be filled in after they are stored, on the machine.
pub(super) fn drop_findings_at_placeholders(findings: &mut Vec<Finding>, object: &Value) {
    findings.retain(|finding| {
        finding.allows_for_placeholders
            || !text_at(&finding.field, object).is_some_and(has_placeholder)
    });
}

/// Drops the findings about values of a manifest that hold a variable, and returns the names of
/// the object's variables for the report. Such a value is reported as not judged, so none of its
/// findings is kept, even if its rule allows for placeholders.
pub(super) fn excuse(verdict: &mut Verdict, object: &Value) -> Vec<String> {
    let mut occurrences = Vec::new();
    verdict.findings.retain(|finding| match excusing_variable(finding, object) {
        Some(variable) => {
            occurrences.push(Occurrence { field: finding.field.clone(), variable });
            false
        }
        None => true,
    });

    let secrets = LazyCell::new(|| Secrets::of(object));
    if validator_for(object).is_some() {
        // A value with a variable has not been judged, even if no rule objects to its text.
        let mut others = variables_in_known_fields(object, &verdict.findings);
        // Passwords, commands and files hold such signs for their own reasons.
        others.retain(|it| it.variable.is_whole_value || !secrets.is_in_secret_field(&it.field));
        occurrences.append(&mut others);
    }
    occurrences.iter().map(|occurrence| occurrence.printable_name(object, &secrets)).collect()
}

/// The variable that may be the only reason for `finding`.
fn excusing_variable<'a>(finding: &Finding, object: &'a Value) -> Option<Variable<'a>> {
    // A change wipes a server, and a field is unknown, whatever the variables turn out to be.
    if is_about_wipe(&finding.rule) || is_about_field_name(&finding.rule) {
        return None;
    }
    let variable = Variable::in_value(text_at(&finding.field, object)?)?;
    (!variable.may_be_for_shell).then_some(variable)
}

fn text_at<'a>(field: &FieldPath, object: &'a Value) -> Option<&'a str> {
    field.find(object)?.as_str()
}

/// The variables in the judged parts of `object`, outside the fields that `findings` call unknown.
fn variables_in_known_fields<'a>(object: &'a Value, findings: &[Finding]) -> Vec<Occurrence<'a>> {
    let mut found = Vec::new();
    for part in JUDGED_PARTS {
        gather(object.at(part), Path::root(part), &mut found);
    }
    let unknown = findings.iter().filter(|finding| is_about_field_name(&finding.rule));
    let unknown: HashSet<_> = unknown.map(|finding| finding.field.segments()).collect();
    found.retain(|it| !it.field.prefixes().any(|above| unknown.contains(above)));
    found
}

fn gather<'a>(value: &'a Value, path: Path<'_>, found: &mut Vec<Occurrence<'a>>) {
    match value {
        Value::String(text) => {
            if let Some(variable) = Variable::in_value(text) {
                found.push(Occurrence { field: path.into(), variable });
            }
        }
        Value::Array(items) => path.items(items).for_each(|(path, item)| gather(item, path, found)),
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| gather(member, path.member(name), found));
        }
        _ => {}
    }
}

impl Occurrence<'_> {
    /// A password may only look like a variable, so in a secret place the field is named instead.
    fn printable_name(&self, object: &Value, secrets: &Secrets<'_>) -> String {
        if secrets.hides_value(&self.field) || self.is_in_credentials(object) {
            format!("one in {}", printable_part(&self.field, secrets))
        } else {
            self.variable.name.to_owned()
        }
    }

    /// Whether a report would mask the variable's name, as a part of a URL's password or query.
    fn is_in_credentials(&self, object: &Value) -> bool {
        let text = text_at(&self.field, object).unwrap_or_default();
        !redact(&without_credentials(text)).contains(self.variable.name)
    }
}

/// The part of a secret field's path that is safe to print. The names further down may be secret.
fn printable_part(field: &FieldPath, secrets: &Secrets<'_>) -> FieldPath {
    let above = (1..=field.segments().len()).map(|length| field.clone().truncated(length));
    let is_safe =
        |it: &FieldPath| !secrets.is_in_secret_field(&it.parent()) && !secrets.hides_name(it);
    above.take_while(is_safe).last().unwrap_or_default().without_indexes()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::testing::{Case, summary};
    use crate::kinds::node_config::tests::config;
    use crate::policy::{Findings, SPEC, rules};

    rules! {
        /// For tests.
        ANY = deny "any";
    }

    #[test]
    fn a_finding_at_a_placeholder_stays_only_if_its_rule_allows_for_it() {
        let spec = json!({"plain": "a", "marked": "@@A@@", "allowed": "{{ a }}", "list": ["${A}"]});
        let mut findings = Findings::default();
        for name in ["plain", "marked", "list", "absent"] {
            findings.invalid(&ANY, SPEC.field(name), "is wrong");
        }
        findings.invalid(&ANY, SPEC.field("allowed"), "is wrong").despite_placeholders();
        let mut findings = findings.into_vec();
        drop_findings_at_placeholders(&mut findings, &json!({"spec": spec}));
        let fields = Vec::from_iter(findings.iter().map(|finding| finding.field.to_string()));
        assert_eq!(fields, ["spec.plain", "spec.list", "spec.absent", "spec.allowed"]);
    }

    #[test]
    fn a_variable_excuses_a_value_but_not_an_unknown_field() {
        let object = config(json!({"bmc": {"bootMACAddress": "${MAC}"}, "colour": "${COLOUR}"}));
        let mut verdict = Case::create(object.clone()).in_file().verdict();
        let mut names = excuse(&mut verdict, &object);
        names.dedup();
        assert_eq!(names, ["MAC"]);
        assert_eq!(summary(&verdict), ["deny unknown-field spec.colour"]);
    }

    #[test]
    fn a_password_that_looks_like_a_variable_is_not_named() {
        let object = config(json!({"bmc": {"password": "$HUNTER2"}}));
        assert_eq!(excuse(&mut Verdict::default(), &object), ["one in spec.bmc.password"]);
    }
}
