//! The TinkerbellCluster that a template serves, and pinning its image fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::image::ClusterImage;
use super::{MACHINE, TINKERBELL_TEMPLATE, TinkerbellTemplateSpec};
use crate::apis::{ApiVersion, cluster_api};
use crate::checks::confirmation::RESTORE_LABEL;
use crate::policy::{
    Draft, Json, Lookup, Reading, Request, Resource, Seen, View, defaulted_fields,
};

/// `"true"` or `"false"`; it wins over the operator's setting.
const PIN_IMAGE: &str = "nodegate.io/pin-image";
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";

/// What a Cluster says of its infrastructure.
pub(super) struct ClusterReference {
    /// The name of its TinkerbellCluster, unless it belongs to another provider.
    tinkerbell_cluster: Option<String>,
}

impl View for ClusterReference {
    const RESOURCE: Resource = Resource::new(cluster_api::GROUP, "v1beta2", "Cluster", "clusters");
    const OLDER_VERSION: Option<&str> = Some(ApiVersion::V1Beta1.name());
    const READING: Reading = Reading::Live;

    fn read(cluster: &Value) -> Self {
        let reference = cluster.at("spec.infrastructureRef");
        let is_ours = reference.text("kind") == TinkerbellCluster::RESOURCE.kind;
        Self { tinkerbell_cluster: is_ours.then(|| reference.text("name").to_owned()) }
    }
}

/// Which TinkerbellMachineTemplate a group of machines uses, and for which Cluster.
struct TemplateUse {
    template: Option<String>,
    cluster: String,
}

impl TemplateUse {
    fn read(group: &Value) -> Self {
        // A MachineDeployment has the first. A control plane has one of the others, by its version.
        let places = ["spec.template.spec", "spec.machineTemplate", "spec.machineTemplate.spec"];
        let mut references = places.iter().map(|place| group.at(place).at("infrastructureRef"));
        let template = references.find(|it| it.text("kind") == TINKERBELL_TEMPLATE.kind);
        let cluster = group.at("spec.clusterName").as_str().or_else(|| cluster_of(group));
        Self {
            template: template.map(|reference| reference.text("name").to_owned()),
            cluster: cluster.unwrap_or_default().to_owned(),
        }
    }

    fn key(namespace: &str, template: &str) -> String {
        format!("{namespace}/{template}")
    }

    fn keys(&self, namespace: &str) -> Vec<String> {
        self.template.iter().map(|template| Self::key(namespace, template)).collect()
    }
}

pub(super) struct UseByDeployment(TemplateUse);

impl View for UseByDeployment {
    const RESOURCE: Resource =
        Resource::new(cluster_api::GROUP, "v1beta2", "MachineDeployment", "machinedeployments");
    const OLDER_VERSION: Option<&str> = Some(ApiVersion::V1Beta1.name());

    fn read(deployment: &Value) -> Self {
        Self(TemplateUse::read(deployment))
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.keys(&seen.namespace)
    }
}

pub(super) struct UseByControlPlane(TemplateUse);

impl View for UseByControlPlane {
    const RESOURCE: Resource = Resource::new(
        "controlplane.cluster.x-k8s.io",
        "v1beta2",
        "KubeadmControlPlane",
        "kubeadmcontrolplanes",
    );
    const OLDER_VERSION: Option<&str> = Some(ApiVersion::V1Beta1.name());

    fn read(control_plane: &Value) -> Self {
        Self(TemplateUse::read(control_plane))
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.keys(&seen.namespace)
    }
}

/// What a TinkerbellCluster gives to templates that say nothing themselves.
pub(super) struct TinkerbellCluster {
    pub image: ClusterImage,
    pub has_workflow: bool,
}

impl View for TinkerbellCluster {
    const RESOURCE: Resource = Resource::new(
        "infrastructure.cluster.x-k8s.io",
        "v1beta1",
        "TinkerbellCluster",
        "tinkerbellclusters",
    );
    const READING: Reading = Reading::Live;

    fn read(cluster: &Value) -> Self {
        let spec = cluster.at("spec");
        let image = ClusterImage {
            format: spec.text("imageLookupFormat").to_owned(),
            registry: spec.at("imageLookupBaseRegistry").as_str().map(str::to_owned),
            distro: spec.at("imageLookupOSDistro").as_str().map(str::to_owned),
            version: spec.text("imageLookupOSVersion").to_owned(),
        };
        let has_workflow =
            !spec.text("templateOverride").is_empty() || !spec.at("templateOverrideRef").is_null();
        Self { image, has_workflow }
    }
}

/// The name of the Cluster that owns `object`, or that its label names.
fn cluster_of(object: &Value) -> Option<&str> {
    let owner = object.owners().iter().find(|owner| owner.text("kind") == "Cluster");
    owner.map(|owner| owner.text("name")).or_else(|| object.label(CLUSTER_NAME))
}

/// The name of the Cluster whose machines use the template, if there is exactly one.
fn only_cluster_using(template: &Value, lookup: Lookup<'_>) -> Option<String> {
    let key = TemplateUse::key(template.namespace(), template.name());
    let deployments = lookup.with_key::<UseByDeployment>(&key).unwrap_or_default();
    let control_planes = lookup.with_key::<UseByControlPlane>(&key).unwrap_or_default();
    let mut names = BTreeSet::from_iter(deployments.iter().map(|seen| &seen.0.cluster));
    names.extend(control_planes.iter().map(|seen| &seen.0.cluster));
    names.first().copied().filter(|_| names.len() == 1).cloned()
}

/// The template's TinkerbellCluster, if there is exactly one.
pub(super) fn resolve(
    template: &Value,
    lookup: Lookup<'_>,
) -> Option<Arc<Seen<TinkerbellCluster>>> {
    let name = match cluster_of(template) {
        Some(name) => name.to_owned(),
        None => only_cluster_using(template, lookup)?,
    };
    let cluster = lookup.get::<ClusterReference>(template.namespace(), &name).found()?;
    lookup.get(template.namespace(), cluster.tinkerbell_cluster.as_ref()?).found()
}

/// Copies the cluster's image fields into a new template, so that a later edit of the cluster
/// does not change what its machines boot.
pub(super) fn pin_image(request: &Request<'_, TinkerbellTemplateSpec>, draft: &mut Draft<'_>) {
    let template = request.new.raw;
    let is_wanted =
        template.annotation(PIN_IMAGE).map_or(request.settings.pin_images, |value| value == "true");
    // A template that is moved or restored must stay as it was.
    let is_new = request.old.is_none()
        && template.owners().is_empty()
        && template.label(RESTORE_LABEL).is_none()
        && defaulted_fields(draft.original()).is_empty();
    if !is_wanted || !is_new || !request.new.spec.machine().template_override.is_empty() {
        return;
    }
    let Some(cluster) = resolve(template, request.lookup) else { return };
    for field in cluster.image.as_written().given_fields() {
        draft.fill(MACHINE.field(field.name), field.value);
    }
}
