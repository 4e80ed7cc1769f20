//! The record of the `allow-wipe` with which each Workflow has run.
//!
//! A Workflow that is deleted and applied again looks like a new one. So the record is kept on the
//! Hardware, which outlives it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::apis::consent::wipe_number;
use crate::apis::tinkerbell::{HARDWARE, USED_CONSENTS, WORKFLOW, used_consents};
use crate::effects::workflow::servers::ServerNames;
use crate::policy::{Json, Lookup, Resource, Seen, View, Write};

const CONSENTING: &str = "consenting";

/// The view of a Workflow. It is empty unless the Workflow is enabled and has a number.
pub(crate) struct WorkflowConsent(Option<Box<Consent>>);

struct Consent {
    number: u64,
    servers: ServerNames,
}

impl View for WorkflowConsent {
    const RESOURCE: Resource = WORKFLOW;

    fn read(workflow: &Value) -> Self {
        let number = wipe_number(workflow).filter(|_| !workflow.flag("spec.disabled"));
        Self(number.map(|number| Box::new(Consent { number, servers: ServerNames::of(workflow) })))
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        Vec::from_iter(seen.view.0.is_some().then(|| CONSENTING.to_owned()))
    }
}

/// What the record calls a Workflow.
pub(super) fn key_of(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

/// An entry that the record of some Hardware lacks.
pub(crate) struct MissingEntry {
    pub namespace: String,
    pub hardware: String,
    workflow: String,
    number: u64,
}

impl MissingEntry {
    fn is_missing_from(&self, record: &BTreeMap<String, u64>) -> bool {
        record.get(&self.workflow).is_none_or(|used| *used < self.number)
    }

    /// The write that adds it to the Hardware as that is now, unless it is there.
    pub(crate) fn write(&self, hardware: &Value) -> Option<Write> {
        let mut record = used_consents(hardware);
        self.is_missing_from(&record).then(|| {
            record.insert(self.workflow.clone(), self.number);
            let annotations = json!({USED_CONSENTS: json!(record).to_string()});
            Write::merge(HARDWARE, hardware, json!({"metadata": {"annotations": annotations}}))
        })
    }
}

pub(crate) fn missing_entries(lookup: Lookup<'_>) -> Vec<MissingEntry> {
    let mut missing = Vec::new();
    for workflow in lookup.with_key::<WorkflowConsent>(CONSENTING).unwrap_or_default() {
        let Some(consent) = &workflow.view.0 else { continue };
        for server in consent.servers.find(lookup) {
            let entry = MissingEntry {
                namespace: server.hardware.namespace.clone(),
                hardware: server.hardware.name.clone(),
                workflow: key_of(&workflow.namespace, &workflow.name),
                number: consent.number,
            };
            if entry.is_missing_from(&server.hardware.used_consents) {
                missing.push(entry);
            }
        }
    }
    missing
}
