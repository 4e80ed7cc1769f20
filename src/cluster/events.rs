//! Attaches Kubernetes Events to objects.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{self, EventType, Recorder};
use serde_json::Value;
use tracing::{info, warn};

use super::client::root_cause;
use crate::apis::event::Event;
use crate::policy::{Json, redact};

#[derive(Clone)]
pub(crate) struct Events(kube::Client);

impl Events {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self(client)
    }

    /// Logs a controller's event and attaches it to `object`.
    pub(crate) async fn publish(&self, object: &Value, event: Event) {
        // A note may quote another program.
        let event = Event { note: redact(&event.note), ..event };
        info!(reason = event.reason, note = event.note, "event");
        self.attach(&reference_to(object), "Reconcile", event).await;
    }

    /// Losing an event is no reason to stop.
    pub(crate) async fn attach(&self, regarding: &ObjectReference, action: &str, event: Event) {
        let Event { reason, note, is_warning } = event;
        let event = events::Event {
            type_: if is_warning { EventType::Warning } else { EventType::Normal },
            reason,
            // The API server refuses a note of over 1 KiB.
            note: note.get(..note.floor_char_boundary(1000)).map(str::to_owned),
            action: action.to_owned(),
            secondary: None,
        };
        // Each event gets a new recorder. One recorder would merge the events that have the same
        // reason, and lose all their notes but the first.
        let recorder = Recorder::new(self.0.clone(), "nodegate".into());
        if let Err(error) = recorder.publish(&event, regarding).await {
            warn!(error = root_cause(&error), "cannot publish an event");
        }
    }
}

pub(crate) fn reference_to(object: &Value) -> ObjectReference {
    let text = |fields| Some(object.text(fields).to_owned()).filter(|text| !text.is_empty());
    ObjectReference {
        api_version: text("apiVersion"),
        kind: text("kind"),
        name: text("metadata.name"),
        namespace: text("metadata.namespace"),
        uid: text("metadata.uid"),
        ..ObjectReference::default()
    }
}
