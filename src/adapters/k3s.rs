//! The providers of control planes and of bootstrap data for k3s.

use super::common::{self, CLUSTER_API_BOUNDS};
use super::settings::Settings;
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::ApiVersion::{V1Beta1, V1Beta2};
use crate::apis::cluster_api::CONTROL_PLANE;
use crate::model::TypeField;
use crate::model::facts::{Distribution, Facts};
use crate::model::group::{Duty, Group};
use crate::model::rollout::Rollout;
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[K3S_CONTROL_PLANE],
    facts: Facts::Distribution(Distribution {
        kind_stem: "KThrees",
        // Source: cluster-api-k3s `pkg/cloudinit/controlplane_init.go` runs k3s's own installer in
        // `NewInitControlPlane`.
        runs_kubeadm: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/k3s.yaml"),
};

const K3S_CONTROL_PLANE: Adapter = Adapter {
    resource: Resource::new(
        CONTROL_PLANE,
        "v1beta2",
        "KThreesControlPlane",
        "kthreescontrolplanes",
    ),
    older_version: Some(V1Beta1),
    read: Reader::ControlPlane(control_plane),
    rolls_for: |old, new| SETTINGS.rolling_edits(old, new),
    is_watched: false,
    judged: None,
};

// Source: cluster-api-k3s `pkg/machinefilters/machine_filters.go` compares all of
// `kthreesConfigSpec` but its `version` in `MatchesKThreesBootstrapConfig`.
const SETTINGS: Settings = Settings {
    compared: &["spec.kthreesConfigSpec"],
    defaulted: &[
        "spec.kthreesConfigSpec.serverConfig.cloudProviderName",
        "spec.kthreesConfigSpec.serverConfig.disableCloudController",
    ],
    left_out: &[
        "spec.infrastructureTemplate",
        "spec.kthreesConfigSpec.version",
        "spec.machineTemplate",
        "spec.nodeDrainTimeout",
        "spec.remediationStrategy",
        "spec.replicas",
        "spec.rolloutAfter",
        "spec.upgradeAfter",
        "spec.version",
    ],
};

fn control_plane(object: &Cursor<'_>) -> Group {
    let spec = object.at("spec");
    let machine_template =
        spec.renamed("infrastructureTemplate", V1Beta2, "machineTemplate.infrastructureRef");
    let after = spec.renamed("upgradeAfter", V1Beta2, "rolloutAfter").json();
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: spec.at("version").text(),
        rollout: Rollout { after, ..Rollout::default() },
        // Its v1beta2 is older than Cluster API's, so its reference still has an `apiVersion`.
        machine_template: common::object_reference(&machine_template, TypeField::ApiVersion),
        machine_labels: spec.at("machineTemplate.metadata.labels").labels(),
        duty: Duty::ControlPlane(None),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::PROVIDER;
    use crate::adapters::tests::examples::assert_control_plane_plans;

    const TIME: &str = "2027-01-01T00:00:00Z";

    #[test]
    fn only_what_the_provider_compares_replaces_machines() {
        let rows = json!([
            [{}, {"spec.kthreesConfigSpec.preK3sCommands": ["sync"]}, "Replace edge 3"],
            [{}, {"spec.version": "v1.33.4+k3s2"}, "Replace edge 3"],
            [{}, {"spec.rolloutAfter": TIME}, "Replace edge ≤3"],
            [{"spec.rolloutAfter": TIME}, {}, ""],
            [{}, {"spec.kthreesConfigSpec.version": "v1.33.4+k3s2"}, ""],
            [{}, {"spec.machineTemplate.nodeDrainTimeout": "2m"}, ""],
        ]);
        assert_control_plane_plans(&PROVIDER, &rows);
    }

    #[test]
    fn the_older_version_has_its_own_names() {
        let older = |template: &str, after: Option<&str>| {
            let api_version = "infrastructure.cluster.x-k8s.io/v1beta1";
            json!({
                "apiVersion": "controlplane.cluster.x-k8s.io/v1beta1",
                "spec.machineTemplate": null,
                "spec.infrastructureTemplate": {"apiVersion": api_version, "kind": "DockerMachineTemplate", "name": template},
                "spec.upgradeAfter": after,
            })
        };
        let converted_field = "spec.kthreesConfigSpec.serverConfig.disableExternalCloudProvider";
        let rows = json!([
            [older("a", None), older("b", None), "Replace edge 3"],
            [older("a", None), older("a", Some(TIME)), "Replace edge ≤3"],
            [older("nodes", Some(TIME)), {"spec.rolloutAfter": TIME}, ""],
            [older("nodes", None), {converted_field: false}, "Replace edge ≤3"],
        ]);
        assert_control_plane_plans(&PROVIDER, &rows);
    }
}
