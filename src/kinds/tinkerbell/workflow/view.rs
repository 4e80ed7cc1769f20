//! What rules know about other Workflows.

use serde_json::Value;

use crate::apis::tinkerbell::{WORKFLOW, has_finished};
use crate::policy::{Json, Resource, Seen, View};

/// How far Tinkerbell has come with a Workflow.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kinds::tinkerbell) enum WorkflowState {
    WithoutStatus,
    /// It has a status, but no state in that yet.
    NotStarted,
    Started,
    Finished,
}

impl WorkflowState {
    pub(super) fn of(workflow: &Value) -> Self {
        match workflow.text("status.state") {
            "" if workflow.at("status").is_null() => Self::WithoutStatus,
            "" => Self::NotStarted,
            _ if has_finished(workflow) => Self::Finished,
            _ => Self::Started,
        }
    }

    pub(in crate::kinds::tinkerbell) fn has_started(self) -> bool {
        matches!(self, Self::Started | Self::Finished)
    }
}

pub(in crate::kinds::tinkerbell) struct WorkflowView {
    template: String,
    pub hardware: String,
    /// Absent if the Workflow is disabled.
    worker: Option<String>,
    pub state: WorkflowState,
}

impl WorkflowView {
    /// The index key of the Workflows that use this Template.
    pub(in crate::kinds::tinkerbell) fn template_key(namespace: &str, name: &str) -> String {
        format!("template {namespace}/{name}")
    }
}

impl View for WorkflowView {
    const RESOURCE: Resource = WORKFLOW;

    fn read(workflow: &Value) -> Self {
        let spec = workflow.at("spec");
        let worker = spec.at("hardwareMap.device_1").as_str().filter(|_| !spec.flag("disabled"));
        Self {
            template: spec.text("templateRef").to_owned(),
            hardware: spec.text("hardwareRef").to_owned(),
            worker: worker.map(str::to_owned),
            state: WorkflowState::of(workflow),
        }
    }

    /// A Workflow is found by its worker and by its Template.
    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let template = Self::template_key(&seen.namespace, &seen.template);
        seen.worker.iter().cloned().chain([template]).collect()
    }
}
