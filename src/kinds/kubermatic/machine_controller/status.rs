//! The status of a MachineController. Its doc comments are what `kubectl explain` shows.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::apis::condition::Condition;
use crate::policy::{Column, Json};

pub(super) const COLUMNS: &[Column] = &[
    Column::text("Version", ".spec.version"),
    Column::text("Ready", r#".status.conditions[?(@.type=="Ready")].status"#),
    Column::text("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#),
];

/// What nodegate last saw of the stack.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// The `metadata.generation` that this describes.
    pub observed_generation: i64,
    /// When the webhook's serving certificate expires. It is renewed well before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate_not_after: Option<String>,
    /// InputsFound, ControllerAvailable, WebhookAvailable, TenantRegistered and Ready.
    pub conditions: Vec<Condition>,
}

/// Why a condition does not hold.
#[derive(Clone, Debug)]
pub(crate) struct Obstacle {
    pub reason: &'static str,
    pub message: String,
}

impl Obstacle {
    pub(crate) fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

pub(crate) type Check = Result<(), Obstacle>;

/// The outcome of one pass.
pub(crate) struct Report {
    /// Whether the objects in the host could be brought in step.
    pub written: Check,
    pub inputs: Check,
    pub controller: Check,
    pub webhook: Check,
    pub tenant: Check,
    /// Absent if the pass did not get as far as the certificate.
    pub certificate_not_after: Option<Timestamp>,
}

impl Report {
    /// The first obstacle, with causes before their effects.
    pub(crate) fn ready(&self) -> Check {
        let tenant_fault = self.tenant.clone().err().filter(|why| why.reason != AWAITING_WEBHOOK);
        let checks = [&self.written, &self.inputs, &tenant_fault.map_or(Ok(()), Err)];
        checks
            .into_iter()
            .chain([&self.webhook, &self.controller, &self.tenant])
            .try_for_each(Check::clone)
    }

    pub(crate) fn status(&self, object: &Value, now: Timestamp) -> Status {
        let previous = Status::deserialize(object.at("status")).unwrap_or_default();
        let generation = object.at("metadata.generation").as_i64().unwrap_or_default();
        let conditions = [
            ("InputsFound", "Found", &self.inputs),
            ("ControllerAvailable", "Available", &self.controller),
            ("WebhookAvailable", "Available", &self.webhook),
            ("TenantRegistered", "Registered", &self.tenant),
            ("Ready", "Ready", &self.ready()),
        ]
        .map(|(name, success, check)| match check {
            Ok(()) => Condition::new(name, true, success, ""),
            Err(Obstacle { reason, message }) => Condition::new(name, false, reason, message),
        })
        .map(|condition| condition.stamped(&previous.conditions, generation, now));
        let not_after = self.certificate_not_after.map(|time| time.to_string());
        Status {
            observed_generation: generation,
            certificate_not_after: not_after.or(previous.certificate_not_after),
            conditions: conditions.into(),
        }
    }
}

pub(crate) const AWAITING_WEBHOOK: &str = "AwaitingWebhook";

/// Whether a Deployment serves, and only from its present template.
pub(crate) fn availability(deployment: Option<&Value>) -> Check {
    let Some(deployment) = deployment else {
        return Err(Obstacle::new("NotCreated", "the Deployment has not been created"));
    };
    let number = |fields| deployment.at(fields).as_i64().unwrap_or_default();
    let (reason, state) = if number("spec.replicas") == 0 {
        ("Paused", "is scaled to 0")
    } else if number("status.availableReplicas") == 0 {
        ("Unavailable", "has no available pod")
    } else if number("status.observedGeneration") < number("metadata.generation")
        || number("status.updatedReplicas") < number("status.replicas")
    {
        ("RollingOut", "is replacing its pod")
    } else {
        return Ok(());
    };
    Err(Obstacle::new(reason, format!("Deployment {} {state}", deployment.name())))
}
