//! Template: the actions that Tinkerbell runs on a server.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::workflow::WorkflowView;
use super::{expansion, tasks};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{
    Findings, Json, Kind, Path, Profile, Project, Reading, Request, Resource, SPEC, View, ViewType,
};

const TEMPLATE: Resource = Resource::new("tinkerbell.org", "v1alpha1", "Template", "templates");
pub(super) const DATA: Path<'static> = SPEC.field("data");

/// It often holds credentials, so it has no `Debug`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-complete" = true))]
pub(crate) struct TemplateSpec {
    pub(super) data: String,
}

impl View for TemplateSpec {
    const RESOURCE: Resource = TEMPLATE;
    // There is one for each machine of Cluster API, and each is large.
    const READING: Reading = Reading::Live;

    fn read(template: &Value) -> Self {
        Self { data: template.text("spec.data").to_owned() }
    }
}

impl Kind for TemplateSpec {
    const PROFILE: Profile = Profile {
        needs_group: true,
        rules: &[expansion::RULES, tasks::RULES, tasks::RENDERED_RULES, tasks::ACTION_RULES],
        plan: Some(super::effects::of_template),
        examples: include_str!("template/examples.yaml"),
        reads: &[ViewType::of::<WorkflowView>(), ViewType::of::<Hardware>()],
        secret_fields: &["spec.data"],
        ..Profile::advising(Project::Tinkerbell, TEMPLATE)
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let (template, lookup) = (request.new, request.lookup);
        if template.spec.data.trim().is_empty() {
            // Certain: tinkerbell `tink/controller/internal/workflow/template_validator.go` refuses
            // a workflow without a name and a task in `validate`.
            findings.required(&tasks::STRUCTURE, DATA, "must give a workflow");
            return;
        }
        let key = WorkflowView::template_key(template.namespace(), template.name());
        let users = lookup.with_key::<WorkflowView>(&key).unwrap_or_default();
        // A Workflow is rendered once, so an edit does not reach one that has started.
        let waiting = users.iter().filter(|workflow| !workflow.has_started);
        let hosts =
            waiting.filter_map(|it| lookup.get::<Hardware>(&it.namespace, &it.hardware).found());
        tasks::check_on_each(&template.spec.data, DATA, tasks::Keys::Any, hosts, findings);
    }
}
