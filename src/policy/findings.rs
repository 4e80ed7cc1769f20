//! Where rules report what they find.

use super::{Cause, FieldPath, Finding, Rule, RuleRef};

/// Collects every finding about one object. A rule never stops at the first.
#[derive(Debug, Default)]
pub(crate) struct Findings(Vec<Finding>);

impl Findings {
    #[track_caller]
    pub(crate) fn with_cause(
        &mut self,
        cause: Cause,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.0.push_mut(Finding::new(cause, rule.into(), field.into(), message.into()))
    }

    /// The field is absent or empty.
    #[track_caller]
    pub(crate) fn required(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::Required, rule, field, message)
    }

    /// The value is malformed.
    #[track_caller]
    pub(crate) fn invalid(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::Invalid, rule, field, message)
    }

    /// The value is well formed, but not allowed here or now.
    #[track_caller]
    pub(crate) fn forbidden(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::Forbidden, rule, field, message)
    }

    /// The value names something that does not exist.
    #[track_caller]
    pub(crate) fn not_found(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::NotFound, rule, field, message)
    }

    /// The value must be unique, and is used elsewhere too.
    #[track_caller]
    pub(crate) fn duplicate(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::Duplicate, rule, field, message)
    }

    /// The value is larger than its limit.
    #[track_caller]
    pub(crate) fn too_long(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::TooLong, rule, field, message)
    }

    /// The value is not among those that are known.
    #[track_caller]
    pub(crate) fn not_supported(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.with_cause(Cause::NotSupported, rule, field, message)
    }

    /// Reports `value` unless it is one of `supported`.
    #[track_caller]
    pub(crate) fn one_of(
        &mut self,
        rule: impl Into<RuleRef>,
        field: impl Into<FieldPath>,
        value: &str,
        supported: &[&str],
    ) {
        if supported.contains(&value) {
            return;
        }
        let message = format!("must be one of {}", supported.join(", "));
        let finding = self.not_supported(rule, field, message).showing(value);
        if let Some(meant) = supported.iter().find(|known| known.eq_ignore_ascii_case(value)) {
            finding.hint(format!("write it as {meant}"));
        }
    }

    /// Runs `check`, and gives its findings to the caller, which can then qualify them all.
    pub(crate) fn added_by(
        &mut self,
        check: impl FnOnce(&mut Self),
    ) -> impl Iterator<Item = &mut Finding> {
        let before = self.0.len();
        check(self);
        self.0.iter_mut().skip(before)
    }

    /// Runs `check`, whose findings are doubtful unless `is_certain`.
    pub(crate) fn certain_if(&mut self, is_certain: bool, check: impl FnOnce(&mut Self)) {
        self.added_by(check).for_each(|finding| _ = finding.certain_if(is_certain));
    }

    /// Makes the findings so far doubtful if they belong to one of `rules`.
    pub(crate) fn doubt(&mut self, rules: &[&Rule]) {
        for finding in &mut self.0 {
            finding.certain_if(!rules.contains(&&*finding.rule));
        }
    }

    /// Makes the findings so far doubtful unless they belong to one of `rules`.
    pub(crate) fn doubt_all_but(&mut self, rules: &[&Rule]) {
        for finding in &mut self.0 {
            finding.certain_if(rules.contains(&&*finding.rule));
        }
    }

    /// Adds `finding`, unless the same has been said already.
    pub(crate) fn push(&mut self, finding: Finding) {
        let is_same =
            |known: &Finding| known.field == finding.field && known.message == finding.message;
        if !self.0.iter().any(is_same) {
            self.0.push(finding);
        }
    }

    pub(crate) fn has(&self, rule: &Rule) -> bool {
        self.0.iter().any(|finding| finding.rule.name == rule.name)
    }

    #[cfg(test)]
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.0.iter_mut()
    }

    pub(crate) fn into_vec(self) -> Vec<Finding> {
        self.0
    }
}
