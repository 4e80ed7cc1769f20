//! What a rule has to say about one field.

use std::fmt;

use super::premise::Premises;
use super::{
    ConsentRecord, FieldPath, Origin, Premise, Protection, Resource, RuleRef, Seen, Severity, View,
    without_credentials,
};

/// Kubernetes' own classes of field error, which kubectl users know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Required,
    Invalid,
    NotSupported,
    Forbidden,
    Duplicate,
    NotFound,
    TooLong,
    Internal,
}

impl Cause {
    /// The `reason` of a status cause, and the words with which its message starts.
    pub(crate) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Required => ("FieldValueRequired", "Required value"),
            Self::Invalid => ("FieldValueInvalid", "Invalid value"),
            Self::NotSupported => ("FieldValueNotSupported", "Unsupported value"),
            Self::Forbidden => ("FieldValueForbidden", "Forbidden"),
            Self::Duplicate => ("FieldValueDuplicate", "Duplicate value"),
            Self::NotFound => ("FieldValueNotFound", "Not found"),
            Self::TooLong => ("FieldValueTooLong", "Too long"),
            Self::Internal => ("InternalError", "Internal error"),
        }
    }
}

/// How sure a rule is of one finding. Only a certain finding denies by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Confidence {
    /// The object is refused, fails or destroys something, in every supported release.
    Certain,
    /// It looks wrong, but something that nodegate cannot see may make it work.
    Doubtful,
}

impl Confidence {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Certain => "certain",
            Self::Doubtful => "doubtful",
        }
    }
}

/// Who asks for a denial to become a warning.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SoftenedBy {
    /// The config file.
    Operator,
    /// A waiver on the object.
    Author,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: RuleRef,
    /// What the rule says.
    pub confidence: Confidence,
    /// What follows from that, from the operator's settings and from the object's waivers.
    pub severity: Severity,
    /// The finding is dropped unless these hold.
    premises: Premises,
    /// The finding is doubtful unless these hold.
    premises_of_certainty: Premises,
    /// Whether the rule has allowed for the placeholders in the field's text.
    pub allows_for_placeholders: bool,
    /// The place in nodegate's source that reports it. A test makes sure that each is tested.
    #[cfg(test)]
    pub site: &'static std::panic::Location<'static>,
    /// Whether it is a warning only because of `mode: warn`.
    pub would_deny: bool,
    /// Whether the object's waiver names its rule, so that `--strict` passes it.
    pub is_waived: bool,
    /// Whether admitting the write would do harm that no later write undoes.
    pub is_irreversible: bool,
    /// The consent that lifts this denial. The verdict records that in place of the finding.
    pub consent: Option<Box<ConsentRecord>>,
    pub cause: Cause,
    pub field: FieldPath,
    /// The offending value, quoted and safe to print.
    pub value: Option<String>,
    /// States the requirement, in lower case.
    pub message: String,
    /// Where in the field's text, from 1, if that has several lines.
    pub line: Option<usize>,
    /// The fix.
    pub hint: Option<String>,
    /// Only reports show these. The webhook's caller may have no right to know of them.
    pub related: Vec<Related>,
}

/// A field of another object that is involved, such as the other side of a conflict.
#[derive(Clone, Debug)]
pub(crate) struct Related {
    pub resource: Resource,
    pub namespace: String,
    pub name: String,
    pub field: FieldPath,
    /// A few words on its part in the finding.
    pub note: &'static str,
}

impl Related {
    pub(crate) fn of<V: View>(
        other: &Seen<V>,
        field: impl Into<FieldPath>,
        note: &'static str,
    ) -> Self {
        let (namespace, name) = (other.namespace.clone(), other.name.clone());
        Self { resource: V::RESOURCE, namespace, name, field: field.into(), note }
    }
}

impl Finding {
    #[track_caller]
    pub(crate) fn new(cause: Cause, rule: RuleRef, field: FieldPath, message: String) -> Self {
        Self {
            confidence: match rule.severity {
                Severity::Error => Confidence::Certain,
                Severity::Warning => Confidence::Doubtful,
            },
            severity: rule.severity,
            premises: Premises::default(),
            premises_of_certainty: Premises::default(),
            allows_for_placeholders: false,
            #[cfg(test)]
            site: std::panic::Location::caller(),
            would_deny: false,
            is_waived: false,
            is_irreversible: false,
            consent: None,
            rule,
            cause,
            field,
            value: None,
            message,
            line: None,
            hint: None,
            related: Vec::new(),
        }
    }

    /// Quotes the offending value in the message. Never for one that may be secret.
    pub(crate) fn showing(&mut self, value: &str) -> &mut Self {
        self.value = Some(quote(value));
        self
    }

    pub(crate) fn hint(&mut self, hint: impl Into<String>) -> &mut Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn related(&mut self, place: Related) -> &mut Self {
        self.related.push(place);
        self
    }

    /// Keeps a denial at admission, although it depends on another object.
    pub(crate) fn irreversible(&mut self) -> &mut Self {
        self.is_irreversible = true;
        self
    }

    /// Lifts the denial, because somebody has consented to what it is about.
    pub(crate) fn lifted_by(&mut self, consent: ConsentRecord) -> &mut Self {
        self.consent = Some(Box::new(consent));
        self.doubtful()
    }

    /// Says that failure is not certain, so that the finding only warns. A mandatory rule has no
    /// doubtful findings.
    pub(crate) fn doubtful(&mut self) -> &mut Self {
        if self.rule.protection != Protection::Mandatory {
            self.confidence = Confidence::Doubtful;
            self.severity = Severity::Warning;
        }
        self
    }

    pub(crate) fn certain_if(&mut self, is_certain: bool) -> &mut Self {
        if is_certain { self } else { self.doubtful() }
    }

    /// Has the engine drop the finding where `premise` does not hold.
    pub(crate) fn assuming(&mut self, premise: Premise) -> &mut Self {
        self.premises.insert(premise);
        self
    }

    /// Has the engine make the finding doubtful where `premise` does not hold.
    pub(crate) fn certain_assuming(&mut self, premise: Premise) -> &mut Self {
        self.premises_of_certainty.insert(premise);
        self
    }

    /// Keeps the finding although its field holds a placeholder. It is for a rule that judges one
    /// part of a longer text, and has made sure that this part holds none.
    pub(crate) fn despite_placeholders(&mut self) -> &mut Self {
        self.allows_for_placeholders = true;
        self
    }

    /// Tests the premises for an object from `origin`, and returns whether the finding stands.
    pub(crate) fn test_premises(&mut self, origin: Origin<'_>) -> bool {
        self.certain_if(self.premises_of_certainty.hold_for(origin));
        self.premises.hold_for(origin)
    }

    /// Turns an error into a warning if its rule lets `by` do so, and returns whether it did.
    pub(crate) fn soften(&mut self, by: SoftenedBy) -> bool {
        let is_softened = self.is_error()
            && match self.rule.protection {
                Protection::Waivable => true,
                Protection::Guard => !matches!(by, SoftenedBy::Author),
                Protection::Mandatory => false,
            };
        if is_softened {
            self.severity = Severity::Warning;
        }
        is_softened
    }

    /// For an unknown field whose name may be a piece of a secret.
    pub(crate) fn hide_name(&mut self) {
        self.field.hide_last();
        self.hint("its name may be part of a secret: check the quotes and indentation around it");
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What stays the same when one object is judged again in other circumstances.
    pub(crate) fn subject(&self) -> (&str, &FieldPath) {
        (&self.rule.name, &self.field)
    }

    /// Everything but the field path, on one line.
    pub(crate) fn detail(&self) -> String {
        let value = self.value.as_ref().map(|value| format!("{value}: ")).unwrap_or_default();
        let hint = self.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        let detail = format!("{value}{}{hint} [{}]", self.message, self.rule.name);
        // The API server drops a warning that holds a control character.
        let detail = detail.replace(char::is_control, " ");
        match self.severity {
            Severity::Error => format!("{}: {detail}", self.cause.wording().1),
            Severity::Warning => detail,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.detail())
    }
}

/// Quotes the start of a value that is safe to print once it is [`without_credentials`].
fn quote(value: &str) -> String {
    const LONGEST: usize = 80;
    let masked = without_credentials(value);
    let mut shown: String = masked.chars().take(LONGEST).collect();
    if shown.len() < masked.len() {
        shown.push('…');
    }
    format!("{shown:?}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{Findings, SPEC, rules};

    rules! {
        /// For tests.
        WAIVABLE = deny "waivable";
        /// For tests.
        GUARD = guard "guard";
        /// For tests.
        MANDATORY = enforce "mandatory";
    }

    fn still_denied(soften: impl Fn(&mut Findings)) -> Vec<String> {
        let mut findings = Findings::default();
        for rule in RULES {
            findings.invalid(*rule, SPEC, "");
        }
        soften(&mut findings);
        findings
            .iter_mut()
            .filter(|found| found.is_error())
            .map(|found| found.rule.name.to_string())
            .collect()
    }

    #[test]
    fn nothing_softens_a_mandatory_rule() {
        assert_eq!(still_denied(|all| all.doubt_all_but(&[])), ["mandatory"]);
        assert_eq!(still_denied(|all| all.doubt_all_but(&[&GUARD])), ["guard", "mandatory"]);
        assert_eq!(still_denied(|all| all.doubt(RULES)), ["mandatory"]);
        let by = |who| still_denied(|all| all.iter_mut().for_each(|one| _ = one.soften(who)));
        assert_eq!(by(SoftenedBy::Operator), ["mandatory"]);
        assert_eq!(by(SoftenedBy::Author), ["guard", "mandatory"]);
    }

    #[test]
    fn quoted_values_lose_their_credentials() {
        assert_eq!(quote("redfish://root:p@ss@bmc/1"), r#""redfish://***@bmc/1""#);
        assert_eq!(quote("root:hunter2@bmc"), r#""***@bmc""#);
        assert_eq!(quote("https://h/a.img?sig=hunter2"), r#""https://h/a.img?***""#);
        assert_eq!(quote("@daily"), r#""@daily""#);
    }

    #[test]
    fn quoted_values_are_short_and_on_one_line() {
        assert_eq!(quote("a\nb"), r#""a\nb""#);
        assert_eq!(quote(&"é".repeat(500)), format!("\"{}…\"", "é".repeat(80)));
    }
}
