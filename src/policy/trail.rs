//! The record that consent leaves.

/// Consent that a write gives, or on which it relies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ConsentRecord {
    pub step: ConsentStep,
    pub annotation: &'static str,
    /// It is a number, a date or a uid, since no other value is consent.
    pub value: String,
    /// The object that has the annotation, as in `Cluster edge`.
    pub holder: String,
    /// What the write would have been refused for. It is empty where consent is only given.
    pub harm: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConsentStep {
    Given,
    Used,
}

impl ConsentStep {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Given => "given",
            Self::Used => "used",
        }
    }
}

impl ConsentRecord {
    /// All that it says, as in `nodegate.io/allow-wipe=1 on Cluster edge`.
    pub(crate) fn summary(&self) -> String {
        let Self { annotation, value, holder, harm, .. } = self;
        let harm = if harm.is_empty() { String::new() } else { format!(", although {harm}") };
        format!("{annotation}={value} on {holder}{harm}")
    }
}
