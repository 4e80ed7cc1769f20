//! Rancher's providers of control planes and of bootstrap data for RKE2.

use super::common::{self, CLUSTER_API_BOUNDS};
use super::settings::Settings;
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::ApiVersion::{V1Beta1, V1Beta2};
use crate::apis::cluster_api::CONTROL_PLANE;
use crate::model::ObjectReference;
use crate::model::facts::{Distribution, Facts};
use crate::model::group::{Duty, Group};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[RKE2_CONTROL_PLANE],
    facts: Facts::Distribution(Distribution {
        kind_stem: "RKE2",
        // Source: cluster-api-provider-rke2 `bootstrap/internal/cloudinit/controlplane_init.go`
        // runs RKE2's own installer in `NewInitControlPlane`.
        runs_kubeadm: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/rke2.yaml"),
};

const RKE2_CONTROL_PLANE: Adapter = Adapter {
    resource: Resource::new(CONTROL_PLANE, "v1beta2", "RKE2ControlPlane", "rke2controlplanes"),
    older_version: Some(V1Beta1),
    read: Reader::ControlPlane(control_plane),
    rolls_for: |old, new| SETTINGS.rolling_edits(old, new),
    is_watched: false,
    judged: None,
};

// Source: cluster-api-provider-rke2 `pkg/rke2/machine_filters.go` compares `serverConfig`, and the
// fields that an RKE2Config has too, in `matchesRKE2BootstrapConfig`. From v0.25 on an extension
// may update a machine in place, which no manifest shows.
const SETTINGS: Settings = Settings {
    compared: &[
        "spec.agentConfig",
        "spec.files",
        "spec.gzipUserData",
        "spec.postRKE2Commands",
        "spec.preRKE2Commands",
        "spec.privateRegistriesConfig",
        "spec.serverConfig",
    ],
    defaulted: &["spec.agentConfig.format"],
    left_out: &[
        "spec.infrastructureRef",
        "spec.machineTemplate",
        "spec.manifestsConfigMapReference",
        "spec.nodeDrainTimeout",
        "spec.registrationAddress",
        "spec.registrationMethod",
        "spec.remediationStrategy",
        "spec.replicas",
        "spec.rolloutStrategy",
        "spec.version",
    ],
};

fn control_plane(object: &Cursor<'_>) -> Group {
    let spec = object.at("spec");
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: spec.at("version").text(),
        rollout: common::strategy(&spec.at("rolloutStrategy")),
        machine_template: machine_template(&spec),
        machine_labels: spec.at("machineTemplate.metadata.labels").labels(),
        duty: Duty::ControlPlane(None),
    }
}

fn machine_template(spec: &Cursor<'_>) -> ObjectReference {
    let read = |field| common::contract_reference(&spec.at(field));
    if spec.version >= V1Beta2 {
        return read("machineTemplate.spec.infrastructureRef");
    }
    // Source: cluster-api-provider-rke2 `controlplane/api/v1beta1/rke2controlplane_webhook.go`
    // takes the deprecated field only if the other is empty, in `Default`.
    let current = read("machineTemplate.infrastructureRef");
    let deprecated = read("infrastructureRef");
    if deprecated.is_written && !current.name.is_set() { deprecated } else { current }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::PROVIDER;
    use crate::adapters::tests::examples::assert_control_plane_plans;

    #[test]
    fn only_what_the_provider_compares_replaces_machines() {
        let format = "spec.agentConfig.format";
        let rows = json!([
            [{}, {"spec.serverConfig.cni": "cilium"}, "Replace edge 3"],
            [{}, {"spec.agentConfig.nodeLabels": ["rack=a"]}, "Replace edge 3"],
            [{}, {"spec.preRKE2Commands": ["sync"]}, "Replace edge 3"],
            [{}, {"spec.version": "v1.33.4+rke2r2"}, "Replace edge 3"],
            [{format: "cloud-config"}, {format: "ignition"}, "Replace edge 3"],
            [{}, {format: "cloud-config"}, "Replace edge ≤3"],
            [{}, {"spec.registrationAddress": "192.0.2.10"}, ""],
            [{}, {"spec.manifestsConfigMapReference.name": "addons"}, ""],
            [{}, {"spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds": 60}, ""],
        ]);
        assert_control_plane_plans(&PROVIDER, &rows);
    }

    #[test]
    fn the_deprecated_reference_counts_only_where_it_stands_alone() {
        let older = |current: Option<&str>, deprecated: Option<&str>| {
            let api_version = "infrastructure.cluster.x-k8s.io/v1beta1";
            let reference = |name| json!({"apiVersion": api_version, "kind": "DockerMachineTemplate", "name": name});
            json!({
                "apiVersion": "controlplane.cluster.x-k8s.io/v1beta1",
                "spec.machineTemplate": {"spec": null, "infrastructureRef": current.map(reference)},
                "spec.infrastructureRef": deprecated.map(reference),
            })
        };
        let rows = json!([
            [older(None, Some("a")), older(None, Some("b")), "Replace edge 3"],
            [older(Some("a"), Some("a")), older(Some("b"), Some("a")), "Replace edge 3"],
            [older(Some("a"), Some("a")), older(Some("a"), Some("b")), ""],
            [older(None, Some("a")), older(Some("a"), None), ""],
            [older(None, Some("nodes")), {}, ""],
        ]);
        assert_control_plane_plans(&PROVIDER, &rows);
    }
}
