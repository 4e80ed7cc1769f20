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
    /// The first obstacle to being ready. An obstacle that can cause another comes before it.
    pub(crate) fn ready(&self) -> Check {
        self.written.clone()?;
        self.inputs.clone()?;
        // A fault of the tenant keeps the pods from starting. But if the registration only waits
        // for the webhook, the webhook is the cause.
        if self.tenant.as_ref().is_err_and(|why| why.reason != AWAITING_WEBHOOK) {
            return self.tenant.clone();
        }
        self.webhook.clone()?;
        self.controller.clone()?;
        self.tenant.clone()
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
            Ok(()) => Condition::met(name, success, ""),
            Err(Obstacle { reason, message }) => Condition::unmet(name, reason, message),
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
    let obstacle = |reason, state| {
        Err(Obstacle::new(reason, format!("Deployment {} {state}", deployment.name())))
    };
    let pods = DeploymentPods::read(deployment);
    if pods.wanted == 0 {
        obstacle("Paused", "is scaled to 0")
    } else if pods.available == 0 {
        obstacle("Unavailable", "has no available pod")
    } else if pods.are_being_replaced {
        obstacle("RollingOut", "is replacing its pod")
    } else {
        Ok(())
    }
}

struct DeploymentPods {
    wanted: i64,
    available: i64,
    are_being_replaced: bool,
}

impl DeploymentPods {
    fn read(deployment: &Value) -> Self {
        let number = |fields| deployment.at(fields).as_i64().unwrap_or_default();
        let is_status_stale = number("status.observedGeneration") < number("metadata.generation");
        let has_old_pods = number("status.updatedReplicas") < number("status.replicas");
        Self {
            wanted: number("spec.replicas"),
            available: number("status.availableReplicas"),
            are_being_replaced: is_status_stale || has_old_pods,
        }
    }
}
