//! The objects that Cluster API makes from the patched templates. It mirrors cluster-api's
//! `exp/topology/desiredstate/desired_state.go`, without the health checks and without the settings
//! that are passed to running machines, such as timeouts.

use serde_json::{Value, json};

use super::builtins::{Entries, OWNED, replicas};
use super::pointer::put;
use super::{Blueprint, Patched, Rendered, Section, Source};
use crate::apis::cluster_api::GROUP;
use crate::apis::{ApiVersion, schema};
use crate::model::class::Makes;
use crate::model::cluster::TopologyGroup;
use crate::model::group::WorkerSort;
use crate::policy::{FieldPath, Json, Path};

const MACHINE: &str = "spec.template.spec";

/// One object of a topology.
pub(crate) struct Object<'r, 'a> {
    pub value: Value,
    /// What it is made from. A deployment and a pool have no template.
    pub template: Option<&'r Patched<'a>>,
    /// The fields that Cluster API sets, with the Cluster's field if it copies them from one.
    set_fields: Vec<(&'static str, Option<Source<'a>>)>,
}

/// Where a field of an [`Object`] comes from.
pub(crate) enum Traced<'a> {
    /// The patched template has it, at this field.
    Template(FieldPath),
    Cluster(Source<'a>),
    /// Cluster API makes it up, or passes it on from a field that has rules of its own.
    Elsewhere,
}

impl<'a> Object<'_, 'a> {
    pub(crate) fn trace(&self, field: &FieldPath) -> Traced<'a> {
        let covers = |fields: &str| field.starts_with(&Path::root(fields).into());
        if let Some((_, source)) = self.set_fields.iter().find(|(fields, _)| covers(fields)) {
            return source.clone().map_or(Traced::Elsewhere, Traced::Cluster);
        }
        match self.template {
            Some(template)
                if covers("spec") && template.document.at("kind") == self.value.at("kind") =>
            {
                Traced::Template(field.clone())
            }
            Some(_) if covers("spec") => {
                let below = field.segments().iter().skip(1).cloned().collect();
                Traced::Template(FieldPath::from(Path::root(MACHINE)).join(&below))
            }
            _ => Traced::Elsewhere,
        }
    }

    /// Whether it is a group, whose size and version come from the Cluster.
    pub(crate) fn has_size(&self) -> bool {
        !self.set_fields.is_empty()
    }

    /// The object without the label by which rules and planners know to pass it over.
    pub(crate) fn as_if_written(&self) -> Value {
        let mut value = self.value.clone();
        json_patch::merge(&mut value, &json!({"metadata": {"labels": {OWNED: null}}}));
        value
    }

    fn set(&mut self, fields: &'static str, value: Value, source: Option<Source<'a>>) {
        put(&mut self.value, fields, value);
        self.set_fields.push((fields, source));
    }
}

impl<'a> Rendered<'a> {
    /// The section's objects, as far as their templates are in view.
    pub(crate) fn objects(&self) -> Vec<Object<'_, 'a>> {
        let workers = self.section.group.filter(|group| group.slot.worker_sort().is_some());
        let workers = workers.filter(|_| !self.templates.is_empty()).map(|it| self.workers(it));
        let made = self.templates.iter().filter_map(|template| self.object_from(template));
        workers.into_iter().chain(made).collect()
    }

    /// It is `None` if the template is not in view.
    pub(crate) fn object_from<'r>(&self, template: &'r Patched<'a>) -> Option<Object<'r, 'a>> {
        template.written.as_ref()?;
        let makes = template.of_class.makes;
        let mut value = json!({
            "apiVersion": template.document.at("apiVersion"),
            "kind": self.kind_from(template),
            "metadata": self.metadata(Some(makes), plain(&self.section.fixed_labels())),
        });
        if self.stays_template(template) {
            put(&mut value, "spec", template.document.at("spec").clone());
        } else {
            let mut whole = json!({"spec": {}});
            json_patch::merge(&mut whole, template.document.at("spec.template"));
            json_patch::merge(&mut whole, &value);
            value = whole;
        }
        let mut object = Object { value, template: Some(template), set_fields: Vec::new() };
        if let Some(group) = self.section.group.filter(|_| makes == Makes::ControlPlane) {
            self.complete_control_plane(&mut object, group);
        }
        Some(object)
    }

    /// A deployment and a control plane get copies of templates. All else is made from one.
    pub(crate) fn stays_template(&self, template: &Patched<'_>) -> bool {
        matches!(template.of_class.makes, Makes::Bootstrap | Makes::Machine)
            && self.section.slot().worker_sort() != Some(WorkerSort::Pool)
    }

    fn kind_from<'t>(&self, template: &'t Patched<'_>) -> &'t str {
        let kind = &template.of_class.reference.kind;
        if self.stays_template(template) { kind } else { kind.trim_end_matches("Template") }
    }

    fn metadata(&self, makes: Option<Makes>, labels: Value) -> Value {
        let namespace = &self.section.blueprint.cluster.id().namespace;
        json!({"name": self.section.made_up_name(makes), "namespace": namespace, "labels": labels})
    }

    /// A reference to what is made from a template, as `version` of Cluster API's contract has it.
    fn reference(&self, makes: Makes, version: ApiVersion) -> Value {
        let Some(template) = self.template(makes) else { return Value::Null };
        let (kind, name) = (self.kind_from(template), self.section.made_up_name(Some(makes)));
        let written = &template.of_class.reference;
        if version < ApiVersion::V1Beta2 {
            json!({"apiVersion": written.written_type.as_str(), "kind": kind, "name": name})
        } else {
            json!({"apiGroup": written.group(), "kind": kind, "name": name})
        }
    }

    /// Sets the fields that no patch can change.
    fn complete_control_plane(&self, object: &mut Object<'_, 'a>, group: &'a TopologyGroup) {
        let passed_on = passed_on_metadata(self.section);
        json_patch::merge(&mut object.value, &json!({"metadata": passed_on}));
        self.set_size_and_version(object, group, "spec.version");
        let contract = contract_of(&object.value);
        let (after, reference) = if contract < ApiVersion::V1Beta2 {
            ("spec.rolloutAfter", "spec.machineTemplate.infrastructureRef")
        } else {
            ("spec.rollout.after", "spec.machineTemplate.spec.infrastructureRef")
        };
        if let Some(time) = group.rollout.after.known() {
            object.set(after, time.clone(), Some(self.in_cluster(&group.rollout.after)));
        }
        if self.template(Makes::Machine).is_some() {
            object.set(reference, self.reference(Makes::Machine, contract), None);
            let written = object.template.and_then(|it| it.written.as_ref());
            let written = written.map(|it| it.meta().document.unpack()).unwrap_or_default();
            let mut metadata = written.at("spec.template.spec.machineTemplate.metadata").clone();
            json_patch::merge(&mut metadata, &passed_on);
            object.set("spec.machineTemplate.metadata", metadata, None);
        }
    }

    fn set_size_and_version(
        &self,
        object: &mut Object<'_, 'a>,
        group: &TopologyGroup,
        version_field: &'static str,
    ) {
        if group.size.replicas.is_written() {
            object.set(
                "spec.replicas",
                replicas(group),
                Some(self.in_cluster(&group.size.replicas)),
            );
        }
        let version = self.in_cluster(&self.section.blueprint.cluster.topology.version);
        object.set(version_field, json!(self.section.version()), Some(version));
    }

    fn in_cluster(&self, field: impl Into<FieldPath>) -> Source<'a> {
        Source::new(&self.section.blueprint.cluster.meta, field)
    }

    fn workers(&self, group: &'a TopologyGroup) -> Object<'_, 'a> {
        let cluster = self.section.blueprint.cluster;
        let version = cluster.meta.api_version.clamp(ApiVersion::V1Beta1, ApiVersion::V1Beta2);
        let is_pool = group.slot.worker_sort() == Some(WorkerSort::Pool);
        let passed_on = passed_on_metadata(self.section);
        let mut metadata = self.metadata(None, json!({}));
        json_patch::merge(&mut metadata, &passed_on);
        let machine = json!({
            "clusterName": cluster.name(),
            "bootstrap": {"configRef": self.reference(Makes::Bootstrap, version)},
            "infrastructureRef": self.reference(Makes::Machine, version),
        });
        let mut value = json!({
            "apiVersion": format!("{GROUP}/{}", version.name()),
            "kind": if is_pool { "MachinePool" } else { "MachineDeployment" },
            "metadata": metadata,
            "spec": {"clusterName": cluster.name(), "template": {"metadata": passed_on, "spec": machine}},
        });
        if is_pool {
            let mut domains = self.section.passed_on().rev().map(|(_, it)| &it.failure_domains);
            put(&mut value, "spec.failureDomains", json!(domains.find_map(|it| it.known())));
        } else {
            self.complete_deployment(&mut value, group);
        }
        let mut object = Object { value, template: None, set_fields: Vec::new() };
        self.set_size_and_version(&mut object, group, "spec.template.spec.version");
        object
    }

    fn complete_deployment(&self, deployment: &mut Value, group: &TopologyGroup) {
        let section = self.section;
        let (strategy, after) = if ApiVersion::of(deployment) < ApiVersion::V1Beta2 {
            ("spec.strategy", "spec.rolloutAfter")
        } else {
            ("spec.rollout.strategy", "spec.rollout.after")
        };
        let inherited = section.worker_class().filter(|_| !group.has_own_rollout());
        let passed_on = inherited.map_or(&group.passed_on, |worker| &worker.passed_on);
        put(deployment, strategy, json!(passed_on.strategy.known()));
        put(deployment, after, json!(group.rollout.after.known()));
        put(deployment, "spec.selector.matchLabels", plain(&section.fixed_labels()));
        let domain = section.failure_domain().map(|(_, domain)| domain.as_str());
        put(deployment, "spec.template.spec.failureDomain", json!(domain));
    }
}

impl Blueprint<'_> {
    /// The Cluster with the references that Cluster API writes into it.
    pub(crate) fn with_references(self, sections: &[Rendered<'_>]) -> Value {
        let meta = &self.cluster.meta;
        let mut cluster = meta.document.unpack();
        for (fields, makes) in [
            ("spec.infrastructureRef", Makes::InfrastructureCluster),
            ("spec.controlPlaneRef", Makes::ControlPlane),
        ] {
            let section = sections.iter().find(|section| section.template(makes).is_some());
            put(
                &mut cluster,
                fields,
                json!(section.map(|it| it.reference(makes, meta.api_version))),
            );
        }
        cluster
    }
}

/// The version of Cluster API's contract that a control plane keeps. Providers number their own
/// versions as they like, so the fields of the CRD decide where they are known.
fn contract_of(control_plane: &Value) -> ApiVersion {
    let version = ApiVersion::of(control_plane);
    match schema::of_spec(control_plane.group(), version.name(), control_plane.text("kind")) {
        Some(spec) if spec.at(&["machineTemplate", "spec"]).is_some() => ApiVersion::V1Beta2,
        Some(_) => ApiVersion::V1Beta1,
        None => version,
    }
}

fn passed_on_metadata(section: Section<'_>) -> Value {
    let mut metadata = json!({"labels": plain(&section.labels())});
    let annotations = section.annotations();
    if !annotations.is_empty() {
        put(&mut metadata, "annotations", plain(&annotations));
    }
    metadata
}

fn plain(entries: &Entries<'_>) -> Value {
    entries.iter().map(|(key, (_, text))| (key, text.as_str())).collect()
}
