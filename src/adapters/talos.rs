//! Sidero Labs' providers of control planes and of bootstrap data for Talos.

use super::common::{self, CLUSTER_API_BOUNDS};
use super::settings::Settings;
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::cluster_api::CONTROL_PLANE;
use crate::model::facts::{Distribution, Facts};
use crate::model::group::{Duty, Group};
use crate::model::{At, TypeField};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[TALOS_CONTROL_PLANE],
    facts: Facts::Distribution(Distribution {
        kind_stem: "Talos",
        // Source: cluster-api-bootstrap-provider-talos `controllers/talosconfig_controller.go`
        // writes Talos's own configuration in `genConfigs`.
        runs_kubeadm: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/talos.yaml"),
};

const TALOS_CONTROL_PLANE: Adapter = Adapter {
    resource: Resource::new(CONTROL_PLANE, "v1alpha3", "TalosControlPlane", "taloscontrolplanes"),
    older_version: None,
    read: Reader::ControlPlane(control_plane),
    rolls_for: |old, new| SETTINGS.rolling_edits(old, new),
    is_watched: false,
    judged: None,
};

// Source: cluster-api-control-plane-provider-talos `controllers/controlplane.go` compares the
// version, the template and `controlplane`, but not `init`, in `MachinesNeedingRollout`.
const SETTINGS: Settings = Settings {
    compared: &["spec.controlPlaneConfig.controlplane"],
    defaulted: &[],
    left_out: &[
        "spec.controlPlaneConfig.init",
        "spec.infrastructureTemplate",
        "spec.replicas",
        "spec.rolloutStrategy",
        "spec.version",
    ],
};

fn control_plane(object: &Cursor<'_>) -> Group {
    let spec = object.at("spec");
    let machine_template = spec.at("infrastructureTemplate");
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: spec.at("version").text(),
        rollout: common::strategy(&spec.at("rolloutStrategy")),
        machine_template: common::object_reference(&machine_template, TypeField::ApiVersion),
        machine_labels: At::default(),
        duty: Duty::ControlPlane(None),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::PROVIDER;
    use crate::adapters::tests::examples::assert_control_plane_plans;

    #[test]
    fn only_what_the_provider_compares_replaces_machines() {
        let patches = "spec.controlPlaneConfig.controlplane.strategicPatches";
        let rows = json!([
            [{}, {patches: ["machine: {}"]}, "Replace edge 3"],
            [{}, {"spec.version": "v1.34.1"}, "Replace edge 3"],
            [{}, {"spec.version": "v1.34.1", "spec.rolloutStrategy.type": "OnDelete"}, "Deferred edge 0"],
            [{}, {"spec.controlPlaneConfig.init.generateType": "init"}, ""],
            [{}, {"spec.rolloutStrategy.rollingUpdate.maxSurge": 0}, ""],
            [{}, {"spec.replicas": 1}, "Wipe edge 2"],
            [{}, {"spec.settingOfALaterRelease": true}, "Replace edge ≤3"],
        ]);
        assert_control_plane_plans(&PROVIDER, &rows);
    }

    /// The adapter would find no machine template in it, and so count no machines.
    #[test]
    fn an_unknown_version_is_read_by_convention() {
        let later = |template: &str| {
            json!({
                "apiVersion": "controlplane.cluster.x-k8s.io/v1beta1",
                "spec.infrastructureTemplate": null,
                "spec.machineTemplate.spec.infrastructureRef": {"kind": "DockerMachineTemplate", "name": template},
            })
        };
        assert_control_plane_plans(&PROVIDER, &json!([[later("a"), later("b"), "Replace edge 3"]]));
    }
}
