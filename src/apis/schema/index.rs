//! Written by `scripts/distil-schemas`. Do not edit.

use super::Entry;

static CLUSTER_API: &str = include_str!("cluster-api.json");
static IN_CLUSTER_IPAM: &str = include_str!("in-cluster-ipam.json");
static METAL3_PROVIDER: &str = include_str!("metal3-provider.json");
static METAL3_IPAM: &str = include_str!("metal3-ipam.json");
static BAREMETAL_OPERATOR: &str = include_str!("baremetal-operator.json");
static TINKERBELL: &str = include_str!("tinkerbell.json");
static TINKERBELL_PROVIDER: &str = include_str!("tinkerbell-provider.json");
static AZURE_PROVIDER: &str = include_str!("azure-provider.json");
static GIANT_SWARM: &str = include_str!("giant-swarm.json");
static HIVE: &str = include_str!("hive.json");
static AWS_PROVIDER: &str = include_str!("aws-provider.json");
static K3S_PROVIDER: &str = include_str!("k3s-provider.json");
static PROXMOX_PROVIDER: &str = include_str!("proxmox-provider.json");
static RKE2_PROVIDER: &str = include_str!("rke2-provider.json");
static TALOS_PROVIDER: &str = include_str!("talos-provider.json");
static VSPHERE_PROVIDER: &str = include_str!("vsphere-provider.json");

#[rustfmt::skip]
pub(super) static ENTRIES: [Entry; 61] = [
    Entry::new("cluster.x-k8s.io", "v1beta1", "Cluster", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "Cluster", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "ClusterClass", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "ClusterClass", CLUSTER_API),
    Entry::new("bootstrap.cluster.x-k8s.io", "v1beta1", "KubeadmConfig", CLUSTER_API),
    Entry::new("bootstrap.cluster.x-k8s.io", "v1beta2", "KubeadmConfig", CLUSTER_API),
    Entry::new("bootstrap.cluster.x-k8s.io", "v1beta1", "KubeadmConfigTemplate", CLUSTER_API),
    Entry::new("bootstrap.cluster.x-k8s.io", "v1beta2", "KubeadmConfigTemplate", CLUSTER_API),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta1", "KubeadmControlPlane", CLUSTER_API),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta2", "KubeadmControlPlane", CLUSTER_API),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta1", "KubeadmControlPlaneTemplate", CLUSTER_API),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta2", "KubeadmControlPlaneTemplate", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "Machine", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "Machine", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "MachineDeployment", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "MachineDeployment", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "MachineHealthCheck", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "MachineHealthCheck", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "MachinePool", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "MachinePool", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta1", "MachineSet", CLUSTER_API),
    Entry::new("cluster.x-k8s.io", "v1beta2", "MachineSet", CLUSTER_API),
    Entry::new("ipam.cluster.x-k8s.io", "v1alpha1", "GlobalInClusterIPPool", IN_CLUSTER_IPAM),
    Entry::new("ipam.cluster.x-k8s.io", "v1alpha2", "GlobalInClusterIPPool", IN_CLUSTER_IPAM),
    Entry::new("ipam.cluster.x-k8s.io", "v1alpha1", "InClusterIPPool", IN_CLUSTER_IPAM),
    Entry::new("ipam.cluster.x-k8s.io", "v1alpha2", "InClusterIPPool", IN_CLUSTER_IPAM),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "Metal3Cluster", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "Metal3Cluster", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "Metal3DataTemplate", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "Metal3DataTemplate", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "Metal3Machine", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "Metal3Machine", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "Metal3MachineTemplate", METAL3_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "Metal3MachineTemplate", METAL3_PROVIDER),
    Entry::new("ipam.metal3.io", "v1alpha1", "IPPool", METAL3_IPAM),
    Entry::new("metal3.io", "v1alpha1", "BareMetalHost", BAREMETAL_OPERATOR),
    Entry::new("tinkerbell.org", "v1alpha1", "Hardware", TINKERBELL),
    Entry::new("bmc.tinkerbell.org", "v1alpha1", "Machine", TINKERBELL),
    Entry::new("tinkerbell.org", "v1alpha1", "Template", TINKERBELL),
    Entry::new("tinkerbell.org", "v1alpha1", "Workflow", TINKERBELL),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "TinkerbellMachine", TINKERBELL_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "TinkerbellMachineTemplate", TINKERBELL_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "AzureMachinePool", AZURE_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "AzureMachineTemplate", AZURE_PROVIDER),
    Entry::new("provider.giantswarm.io", "v1alpha1", "AzureConfig", GIANT_SWARM),
    Entry::new("hive.openshift.io", "v1", "ClusterDeployment", HIVE),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "AWSCluster", AWS_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "AWSMachineTemplate", AWS_PROVIDER),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta1", "KThreesControlPlane", K3S_PROVIDER),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta2", "KThreesControlPlane", K3S_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1alpha1", "ProxmoxCluster", PROXMOX_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1alpha2", "ProxmoxCluster", PROXMOX_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1alpha1", "ProxmoxMachineTemplate", PROXMOX_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1alpha2", "ProxmoxMachineTemplate", PROXMOX_PROVIDER),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta1", "RKE2ControlPlane", RKE2_PROVIDER),
    Entry::new("controlplane.cluster.x-k8s.io", "v1beta2", "RKE2ControlPlane", RKE2_PROVIDER),
    Entry::new("controlplane.cluster.x-k8s.io", "v1alpha3", "TalosControlPlane", TALOS_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "VSphereCluster", VSPHERE_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "VSphereCluster", VSPHERE_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta1", "VSphereMachineTemplate", VSPHERE_PROVIDER),
    Entry::new("infrastructure.cluster.x-k8s.io", "v1beta2", "VSphereMachineTemplate", VSPHERE_PROVIDER),
];
