//! What nodegate reads of a Rufio Job.

use jiff::Timestamp;
use serde_json::Value;

use crate::policy::Json;

/// The annotation that numbers our Jobs for one Machine, and so tells them from others.
pub(super) const SEQUENCE: &str = "nodegate.io/sequence";

pub(super) struct RufioJob<'a> {
    pub object: &'a Value,
    /// `None` unless nodegate made it.
    pub sequence: Option<u32>,
    /// That of the last of its tasks that changes the power.
    pub power_action: Option<&'a str>,
    pub is_completed: bool,
    /// Rufio's message, if the Job has failed.
    pub failure: Option<&'a str>,
    pub created: Option<Timestamp>,
    /// When it was completed, or else started, or else created.
    pub last_heard_of: Option<Timestamp>,
}

impl<'a> RufioJob<'a> {
    pub(super) fn read(object: &'a Value) -> Self {
        let time = |field| object.text(field).parse::<Timestamp>().ok();
        let created = time("metadata.creationTimestamp");
        let mut actions = object.list("spec.tasks").iter().map(|task| task.text("powerAction"));
        Self {
            object,
            sequence: object.annotation(SEQUENCE).and_then(|number| number.parse().ok()),
            power_action: actions.rfind(|action| !matches!(*action, "" | "status")),
            is_completed: condition_message(object, "Completed", "True").is_some(),
            failure: condition_message(object, "Failed", "True"),
            created,
            last_heard_of: time("status.completionTime").or(time("status.startTime")).or(created),
        }
    }

    pub(super) fn is_ours(&self) -> bool {
        self.sequence.is_some()
    }

    pub(super) fn is_shutdown(&self) -> bool {
        matches!(self.power_action, Some("soft" | "off"))
    }

    pub(super) fn is_running(&self) -> bool {
        !self.is_completed && self.failure.is_none()
    }
}

/// The message, which may be empty, of a Rufio object's condition with this type and status.
pub(super) fn condition_message<'a>(
    object: &'a Value,
    of_type: &str,
    status: &str,
) -> Option<&'a str> {
    let mut conditions = object.list("status.conditions").iter();
    let found = conditions.find(|it| it.text("type") == of_type && it.text("status") == status)?;
    Some(found.text("message"))
}
