//! The rows for the clouds' machines and clusters, as objects of Kubernetes.

use serde_json::Value;

use super::{PROVIDER_SETTINGS, Row, row};
use crate::engine::machine_kinds::edits::Edits::AllBut;
use crate::policy::Json;

pub(super) const CLOUDS: &[Row] = &[
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &[
                "ec2.aws.upbound.io",
                "ec2.aws.m.upbound.io",
                "ec2.aws.crossplane.io",
                "eks.aws.upbound.io",
                "eks.aws.m.upbound.io",
                "eks.aws.crossplane.io",
                "autoscaling.aws.upbound.io",
                "autoscaling.aws.m.upbound.io",
                "autoscaling.aws.crossplane.io",
            ],
            &[
                "AutoScalingGroup",
                "AutoscalingGroup",
                "Cluster",
                "Fleet",
                "Instance",
                "LaunchTemplate",
                "NodeGroup",
                "SpotFleetRequest",
                "SpotInstanceRequest",
            ],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &[
                "compute.gcp.upbound.io",
                "compute.gcp.m.upbound.io",
                "compute.gcp.crossplane.io",
                "container.gcp.upbound.io",
                "container.gcp.m.upbound.io",
                "container.gcp.crossplane.io",
            ],
            &["Cluster", "*Instance", "InstanceFromTemplate", "*InstanceGroupManager", "NodePool"],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &[
                "compute.azure.upbound.io",
                "compute.azure.m.upbound.io",
                "compute.azure.crossplane.io",
                "containerservice.azure.upbound.io",
                "containerservice.azure.m.upbound.io",
                "containerservice.azure.crossplane.io",
            ],
            &[
                "AKSCluster",
                "KubernetesCluster",
                "*NodePool",
                "*VirtualMachine",
                "*VirtualMachineScaleSet",
            ],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &["tf.upbound.io", "tf.m.upbound.io", "opentofu.upbound.io", "opentofu.m.upbound.io"],
            &["Workspace"],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &[
                "equinix.jet.crossplane.io",
                "equinix.crossplane.io",
                "proxmox.crossplane.io",
                "proxmoxbpg.crossplane.io",
                "hetzner.crossplane.io",
                "openstack.crossplane.io",
                "vsphere.crossplane.io",
                "linode.upbound.io",
                "civo.crossplane.io",
                "do.crossplane.io",
            ],
            &[
                "*Cluster",
                "CivoKubernetes",
                "Device",
                "Droplet",
                "Instance",
                "InstanceV2",
                "*NodePool",
                "Server",
                "*VM",
                "VirtualMachine",
            ],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: |it| it.annotation("services.k8s.aws/deletion-policy") == Some("retain"),
        ..row(
            "ACK",
            &["ec2.services.k8s.aws", "eks.services.k8s.aws", "autoscaling.services.k8s.aws"],
            &["AutoScalingGroup", "Cluster", "Instance", "LaunchTemplate", "Nodegroup"],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: |it| {
            it.annotation("cnrm.cloud.google.com/deletion-policy") == Some("abandon")
        },
        ..row(
            "Config Connector",
            &["compute.cnrm.cloud.google.com", "container.cnrm.cloud.google.com"],
            &[
                "ComputeInstance",
                "ComputeInstanceGroupManager",
                "ContainerCluster",
                "ContainerNodePool",
            ],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_detached_on_deletion,
        ..row(
            "Azure Service Operator",
            &["compute.azure.com", "containerservice.azure.com", "resources.azure.com"],
            &[
                "ManagedCluster",
                "ManagedClustersAgentPool",
                "ResourceGroup",
                "VirtualMachine",
                "VirtualMachineScaleSet",
            ],
        )
    },
];

fn is_orphaned(resource: &Value) -> bool {
    let policies = resource.list("spec.managementPolicies");
    let may_delete = policies.is_empty() || policies.iter().any(|it| it == "*" || it == "Delete");
    // Policies that are spelt out win over `deletionPolicy`.
    let is_explicit = policies.iter().any(|it| it == "Delete");
    !may_delete || (resource.text("spec.deletionPolicy") == "Orphan" && !is_explicit)
}

fn is_detached_on_deletion(resource: &Value) -> bool {
    let policy = resource.annotation("serviceoperator.azure.com/reconcile-policy");
    matches!(policy, Some("skip" | "detach-on-delete"))
}
