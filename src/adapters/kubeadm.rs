//! Cluster API's own providers of control planes and of bootstrap data, which run kubeadm.

mod config;
mod rolls;

use super::common::{self, CLUSTER_API_BOUNDS};
use super::{Adapter, Cursor, Judged, Provider, Reader};
use crate::apis::ApiVersion::{V1Alpha4, V1Beta1, V1Beta2};
use crate::apis::cluster_api::{BOOTSTRAP, CONTROL_PLANE};
use crate::model::facts::{Distribution, Facts};
use crate::model::group::{ControlPlaneTemplate, Duty, Group};
use crate::model::rollout::Rollout;
use crate::policy::{Amount, Project, Resource};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[KUBEADM_CONTROL_PLANE, CONTROL_PLANE_TEMPLATE, CONFIG_TEMPLATE, CONFIG],
    facts: Facts::Distribution(Distribution {
        kind_stem: "Kubeadm",
        // Source: cluster-api `bootstrap/kubeadm/pkg/cloudinit/controlplane_init.go` runs the
        // image's kubeadm in `NewInitControlPlane`.
        runs_kubeadm: true,
    }),
    #[cfg(test)]
    example: include_str!("tests/kubeadm.yaml"),
};

/// The secret fields of a configuration that lies `at` this path. Flags and environment variables
/// are not listed, since the engine hides them in every kind.
macro_rules! secret_fields {
    ($at:literal) => {
        &[
            concat!($at, ".files.content"),
            concat!($at, ".users.passwd"),
            concat!($at, ".users.sshAuthorizedKeys"),
            concat!($at, ".bootCommands"),
            concat!($at, ".preKubeadmCommands"),
            concat!($at, ".postKubeadmCommands"),
            concat!($at, ".ignition"),
            concat!($at, ".mounts"),
            concat!($at, ".initConfiguration.bootstrapTokens"),
            concat!($at, ".joinConfiguration.discovery"),
            // A YAML alias can copy a token to another field, where only its text gives it away.
            concat!($at, ".initConfiguration.bootstrapTokens.token"),
            concat!($at, ".joinConfiguration.discovery.bootstrapToken.token"),
            concat!($at, ".joinConfiguration.discovery.tlsBootstrapToken"),
        ]
    };
}

const KUBEADM_CONTROL_PLANE: Adapter = Adapter {
    resource: Resource::new(
        CONTROL_PLANE,
        "v1beta2",
        "KubeadmControlPlane",
        "kubeadmcontrolplanes",
    ),
    older_version: Some(V1Beta1),
    read: Reader::ControlPlane(control_plane),
    rolls_for: rolls::of_control_plane,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("kubeadm/control_plane.examples.yaml"),
        secret_fields: secret_fields!("spec.kubeadmConfigSpec"),
        needs_group: false,
        project: Project::ClusterApi,
    }),
};

const CONTROL_PLANE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        CONTROL_PLANE,
        "v1beta2",
        "KubeadmControlPlaneTemplate",
        "kubeadmcontrolplanetemplates",
    )
    .without_status(),
    older_version: Some(V1Beta1),
    read: Reader::ControlPlaneTemplate(control_plane_template),
    rolls_for: rolls::of_control_plane_template,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("kubeadm/control_plane_template.examples.yaml"),
        secret_fields: secret_fields!("spec.template.spec.kubeadmConfigSpec"),
        needs_group: false,
        project: Project::ClusterApi,
    }),
};

const CONFIG_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        BOOTSTRAP,
        "v1beta2",
        "KubeadmConfigTemplate",
        "kubeadmconfigtemplates",
    )
    .without_status(),
    older_version: Some(V1Beta1),
    read: Reader::Bootstrap(|object| config::read(&object.at("spec.template.spec"))),
    rolls_for: rolls::of_config_template,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("kubeadm/config_template.examples.yaml"),
        secret_fields: secret_fields!("spec.template.spec"),
        needs_group: false,
        project: Project::ClusterApi,
    }),
};

const CONFIG: Adapter = Adapter {
    resource: Resource::new(BOOTSTRAP, "v1beta2", "KubeadmConfig", "kubeadmconfigs"),
    older_version: Some(V1Beta1),
    read: Reader::Bootstrap(|object| config::read(&object.at("spec"))),
    rolls_for: common::rolls_for_nothing_else,
    is_watched: false,
    judged: Some(Judged {
        examples: include_str!("kubeadm/config.examples.yaml"),
        secret_fields: secret_fields!("spec"),
        needs_group: false,
        project: Project::ClusterApi,
    }),
};

fn control_plane(object: &Cursor<'_>) -> Group {
    let spec = object.at("spec");
    let machine_template = match object.version {
        version if version < V1Alpha4 => "infrastructureTemplate",
        version if version < V1Beta2 => "machineTemplate.infrastructureRef",
        _ => "machineTemplate.spec.infrastructureRef",
    };
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: spec.at("version").text(),
        rollout: rollout(&spec),
        machine_template: common::contract_reference(&spec.at(machine_template)),
        machine_labels: spec.at("machineTemplate.metadata.labels").labels(),
        duty: Duty::ControlPlane(Some(Box::new(config::read(&spec.at("kubeadmConfigSpec"))))),
    }
}

fn control_plane_template(object: &Cursor<'_>) -> ControlPlaneTemplate {
    let spec = object.at("spec.template.spec");
    ControlPlaneTemplate {
        rollout: rollout(&spec),
        bootstrap: config::read(&spec.at("kubeadmConfigSpec")),
    }
}

fn rollout(spec: &Cursor<'_>) -> Rollout {
    let strategy = spec.renamed("rolloutStrategy", V1Beta2, "rollout.strategy");
    // Unlike a deployment, a control plane also takes a number in quotes.
    let max_surge = strategy.at("rollingUpdate.maxSurge").read(|value| {
        Amount::read(value).or_else(|| value.as_str()?.parse().ok().map(Amount::Count))
    });
    Rollout {
        max_surge,
        after: spec.renamed("rolloutAfter", V1Beta2, "rollout.after").json(),
        before_expiry: spec.renamed("rolloutBefore", V1Beta2, "rollout.before").json(),
        ..common::strategy(&strategy)
    }
}
