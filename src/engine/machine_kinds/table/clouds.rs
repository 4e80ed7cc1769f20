//! The rows for the clouds' machines and clusters, as objects of Kubernetes.

use serde_json::Value;

use super::{PROVIDER_SETTINGS, Row, row};
use crate::engine::machine_kinds::edits::Edits::{AllBut, Only};
use crate::policy::Json;

/// The settings that concern only Crossplane itself.
const BOOKKEEPING: &[&str] = &["deletionPolicy", "writeConnectionSecretToRef"];

pub(super) const CLOUDS: &[Row] = &[
    // Even a new tag makes a new version of a template, which a node group may roll out.
    Row {
        edits: AllBut(BOOKKEEPING),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &["ec2.aws.upbound.io", "ec2.aws.m.upbound.io", "ec2.aws.crossplane.io"],
            &["LaunchTemplate"],
        )
    },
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
            &[
                "Cluster",
                "GKECluster",
                "*Instance",
                "InstanceFromTemplate",
                "*InstanceGroupManager",
                "NodePool",
            ],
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
    // A resource group takes its machines with it.
    Row {
        edits: Only(&[]),
        keeps_machines: is_orphaned,
        ..row(
            "Crossplane",
            &["azure.upbound.io", "azure.m.upbound.io", "azure.crossplane.io"],
            &["ResourceGroup"],
        )
    },
    // A module can do anything with its variables, whatever their names.
    Row {
        edits: AllBut(BOOKKEEPING),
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
                "proxmoxbpg.m.crossplane.io",
                "virtualenvironmentvm.crossplane.io",
                "virtualenvironmentcontainer.crossplane.io",
                "hcloud.crossplane.io",
                "hetzner.crossplane.io",
                "hetzner.m.crossplane.io",
                "openstack.crossplane.io",
                "openstack.m.crossplane.io",
                "vsphere.crossplane.io",
                "linode.upbound.io",
                "civo.crossplane.io",
                "do.crossplane.io",
                "digitalocean.crossplane.io",
            ],
            &[
                "*Cluster",
                "CivoInstance",
                "CivoKubernetes",
                "Device",
                "Droplet",
                "EnvironmentContainer",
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
        keeps_machines: is_retained,
        ..row("ACK", &["ec2.services.k8s.aws"], &["LaunchTemplate"])
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_retained,
        ..row(
            "ACK",
            &["ec2.services.k8s.aws", "eks.services.k8s.aws", "autoscaling.services.k8s.aws"],
            &["AutoScalingGroup", "Cluster", "Instance", "Nodegroup"],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: |it| {
            it.annotation("cnrm.cloud.google.com/deletion-policy") == Some("abandon")
        },
        ..row(
            "Config Connector",
            &[
                "compute.cnrm.cloud.google.com",
                "container.cnrm.cloud.google.com",
                "edgecontainer.cnrm.cloud.google.com",
            ],
            &[
                "ComputeInstance",
                "ComputeInstanceGroupManager",
                "ContainerCluster",
                "ContainerNodePool",
                "EdgeContainerCluster",
                "EdgeContainerNodePool",
            ],
        )
    },
    Row {
        edits: AllBut(PROVIDER_SETTINGS),
        keeps_machines: is_detached_on_deletion,
        ..row(
            "Azure Service Operator",
            &[
                "compute.azure.com",
                "containerservice.azure.com",
                "redhatopenshift.azure.com",
                "resources.azure.com",
            ],
            &[
                "ManagedCluster",
                "ManagedClustersAgentPool",
                "OpenShiftCluster",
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
    // The namespaced kinds do not have that field.
    let has_field = !resource.group().contains(".m.");
    !may_delete || (has_field && resource.text("spec.deletionPolicy") == "Orphan" && !is_explicit)
}

fn is_retained(resource: &Value) -> bool {
    resource.annotation("services.k8s.aws/deletion-policy") == Some("retain")
}

fn is_detached_on_deletion(resource: &Value) -> bool {
    let policy = resource.annotation("serviceoperator.azure.com/reconcile-policy");
    matches!(policy, Some("skip" | "detach-on-delete"))
}
