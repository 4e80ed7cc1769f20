//! Status conditions in Kubernetes' standard form.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::redact;

/// One aspect of the object's state.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Condition {
    /// Which aspect.
    #[serde(rename = "type")]
    pub name: String,
    /// True, False or Unknown.
    pub status: String,
    /// The cause, as one CamelCase word.
    pub reason: String,
    /// The cause, for people.
    pub message: String,
    /// When `status` last changed.
    pub last_transition_time: String,
    /// The `metadata.generation` that this describes.
    pub observed_generation: i64,
}

impl Condition {
    /// The message may quote another program, so its credentials are masked.
    fn new(name: &str, status: &str, reason: &str, message: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: redact(&message.into()),
            ..Self::default()
        }
    }

    pub(crate) fn met(name: &str, reason: &str, message: impl Into<String>) -> Self {
        Self::new(name, "True", reason, message)
    }

    pub(crate) fn unmet(name: &str, reason: &str, message: impl Into<String>) -> Self {
        Self::new(name, "False", reason, message)
    }

    /// A condition of which nodegate cannot tell whether it holds.
    pub(crate) fn unknown(name: &str, reason: &str, message: impl Into<String>) -> Self {
        Self::new(name, "Unknown", reason, message)
    }

    pub(crate) fn holds(&self) -> bool {
        self.status == "True"
    }

    /// Dates the condition. The time moves only with the status, so that a settled object
    /// causes no writes.
    pub(crate) fn stamped(self, previous: &[Self], generation: i64, now: Timestamp) -> Self {
        let same = previous.iter().find(|old| old.name == self.name && old.status == self.status);
        let since =
            same.map_or_else(|| format!("{now:.0}"), |old| old.last_transition_time.clone());
        Self { last_transition_time: since, observed_generation: generation, ..self }
    }
}
