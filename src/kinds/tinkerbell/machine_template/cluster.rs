//! The TinkerbellCluster that a template serves, and pinning its image fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::{MACHINE, TINKERBELL_TEMPLATE, TinkerbellTemplateSpec, image};
use crate::apis::cluster_api;
use crate::checks::confirmation::RESTORE_LABEL;
use crate::policy::{
    Draft, Json, Lookup, Reading, Request, Resource, Seen, View, defaulted_fields,
};

/// `"true"` or `"false"`; it wins over the operator's setting.
const PIN_IMAGE: &str = "nodegate.io/pin-image";
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";

/// A Cluster, as the name of its TinkerbellCluster.
pub(super) struct Cluster<const V1BETA2: bool>(Option<String>);

impl<const V1BETA2: bool> View for Cluster<V1BETA2> {
    const RESOURCE: Resource =
        cluster_api::resource(cluster_api::GROUP, V1BETA2, "Cluster", "clusters");
    const READING: Reading = Reading::Live;

    fn read(cluster: &Value) -> Self {
        let reference = cluster.at("spec.infrastructureRef");
        Self(
            (reference.text("kind") == Infrastructure::RESOURCE.kind)
                .then(|| reference.text("name").to_owned()),
        )
    }
}

/// A MachineDeployment or a control plane: which template it uses, for which Cluster.
pub(super) struct User<const CONTROL_PLANE: bool, const V1BETA2: bool> {
    template: Option<String>,
    cluster: String,
}

impl<const CONTROL_PLANE: bool, const V1BETA2: bool> View for User<CONTROL_PLANE, V1BETA2> {
    const RESOURCE: Resource = if CONTROL_PLANE {
        cluster_api::resource(
            "controlplane.cluster.x-k8s.io",
            V1BETA2,
            "KubeadmControlPlane",
            "kubeadmcontrolplanes",
        )
    } else {
        cluster_api::resource(
            cluster_api::GROUP,
            V1BETA2,
            "MachineDeployment",
            "machinedeployments",
        )
    };

    fn read(user: &Value) -> Self {
        let places = ["template.spec", "machineTemplate", "machineTemplate.spec"];
        let mut references =
            places.iter().map(|place| user.at("spec").at(place).at("infrastructureRef"));
        let template =
            references.find(|reference| reference.text("kind") == TINKERBELL_TEMPLATE.kind);
        let cluster = user.at("spec.clusterName").as_str().or_else(|| cluster_of(user));
        Self {
            template: template.map(|reference| reference.text("name").to_owned()),
            cluster: cluster.unwrap_or_default().to_owned(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.template.iter().map(|name| format!("{}/{name}", seen.namespace)).collect()
    }
}

/// What a TinkerbellCluster gives to templates that say nothing themselves.
pub(super) struct Infrastructure {
    /// In the order of [`image::FIELDS`].
    pub image_fields: [Option<String>; 4],
    pub has_workflow: bool,
}

impl View for Infrastructure {
    const RESOURCE: Resource = Resource::new(
        "infrastructure.cluster.x-k8s.io",
        "v1beta1",
        "TinkerbellCluster",
        "tinkerbellclusters",
    );
    const READING: Reading = Reading::Live;

    fn read(cluster: &Value) -> Self {
        let spec = cluster.at("spec");
        Self {
            image_fields: image::FIELDS.map(|field| spec.at(field).as_str().map(str::to_owned)),
            has_workflow: !spec.text("templateOverride").is_empty()
                || !spec.at("templateOverrideRef").is_null(),
        }
    }
}

fn cluster_of(object: &Value) -> Option<&str> {
    let owner = object.owners().iter().find(|owner| owner.text("kind") == "Cluster");
    owner.map(|owner| owner.text("name")).or_else(|| object.label(CLUSTER_NAME))
}

fn clusters_through<const CONTROL_PLANE: bool, const V1BETA2: bool>(
    key: &str,
    lookup: Lookup<'_>,
) -> Vec<String> {
    let users = lookup.with_key::<User<CONTROL_PLANE, V1BETA2>>(key).unwrap_or_default();
    users.iter().map(|user| user.cluster.clone()).collect()
}

/// The template's TinkerbellCluster, if there is exactly one.
pub(super) fn resolve(template: &Value, lookup: Lookup<'_>) -> Option<Arc<Seen<Infrastructure>>> {
    let namespace = template.namespace();
    let key = format!("{namespace}/{}", template.name());
    let through_users = [
        clusters_through::<false, false>,
        clusters_through::<false, true>,
        clusters_through::<true, false>,
        clusters_through::<true, true>,
    ];
    let mut names: BTreeSet<String> = match cluster_of(template) {
        Some(name) => [name.to_owned()].into(),
        None => through_users.iter().flat_map(|find| find(&key, lookup)).collect(),
    };
    let name = names.pop_first().filter(|_| names.is_empty())?;
    let current = lookup.get::<Cluster<true>>(namespace, &name).found().and_then(|c| c.0.clone());
    let infrastructure =
        current.or_else(|| lookup.get::<Cluster<false>>(namespace, &name).found()?.0.clone())?;
    lookup.get(namespace, &infrastructure).found()
}

/// Copies the cluster's image fields into a new template, so that a later edit of the cluster
/// does not change what its machines boot.
pub(super) fn pin_image(request: &Request<'_, TinkerbellTemplateSpec>, draft: &mut Draft<'_>) {
    let template = request.new.raw;
    let is_wanted =
        template.annotation(PIN_IMAGE).map_or(request.settings.pin_images, |value| value == "true");
    // One that has been somewhere before must stay as it was.
    let is_new = request.old.is_none()
        && template.owners().is_empty()
        && template.label(RESTORE_LABEL).is_none()
        && defaulted_fields(draft.original()).is_empty();
    if !is_wanted || !is_new || !request.new.spec.machine().template_override.is_empty() {
        return;
    }
    let Some(cluster) = resolve(template, request.lookup) else { return };
    for (field, value) in image::FIELDS.into_iter().zip(&cluster.image_fields) {
        if let Some(value) = value.as_deref().filter(|value| !value.is_empty()) {
            draft.fill(MACHINE.field(field), value);
        }
    }
}
