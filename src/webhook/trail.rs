//! Leaves the trail that says who gave consent, who used it, and when.

use serde_json::{Value, json};
use tracing::info;

use crate::apis::event::Event;
use crate::cluster::events::{Events, reference_to};
use crate::policy::{ConsentRecord, ConsentStep, Json};
use crate::telemetry::METRICS;

/// Logs and counts the records of a write that is admitted, and attaches them to its object.
pub(super) fn leave(records: &[ConsentRecord], object: &Value, user: &str, events: &Events) {
    let (kind, namespace, name) = (object.text("kind"), object.namespace(), object.name());
    for record in records {
        let ConsentRecord { step, annotation, value, holder, harm } = record;
        let harm = Some(harm).filter(|harm| !harm.is_empty());
        info!(
            step = step.word(),
            user, kind, namespace, name, annotation, value, holder, harm, "consent"
        );
        METRICS.consent(step.word(), annotation);
        let (reason, verb) = match step {
            ConsentStep::Given => ("ConsentGiven", "set"),
            ConsentStep::Used => ("ConsentUsed", "used"),
        };
        let note = format!("{user} {verb} {}", record.summary());
        let event = Event { reason: reason.to_owned(), note, is_warning: false };
        let (events, regarding) = (events.clone(), reference_to(object));
        // The review does not wait for the event.
        tokio::spawn(async move { events.attach(&regarding, "Consent", event).await });
    }
}

/// What the API server adds to its audit log, which already has the user and the time.
pub(super) fn audit_annotations(
    records: &[ConsentRecord],
) -> impl Iterator<Item = (String, Value)> {
    [ConsentStep::Given, ConsentStep::Used].into_iter().filter_map(|step| {
        let of_step = records.iter().filter(|record| record.step == step);
        let summaries = Vec::from_iter(of_step.map(ConsentRecord::summary));
        let key = format!("consent-{}", step.word());
        (!summaries.is_empty()).then(|| (key, json!(summaries.join("; "))))
    })
}
