//! The rows for other managers of clusters and of machines.

use serde_json::Value;

use super::{Row, row};
use crate::engine::machine_kinds::edits::Edits::{AllBut, Only};
use crate::engine::machine_kinds::embedded;
use crate::policy::Json;

pub(super) const PLATFORMS: &[Row] = &[
    // It changes the version and the settings of Kubernetes in place.
    Row {
        edits: AllBut(&[
            "additionalManifest",
            "agentEnvVars",
            "chartValues",
            "etcd",
            "kubernetesVersion",
            "localClusterAuthEndpoint",
            "machineGlobalConfig",
            "machineSelectorConfig",
            "registries",
            "upgradeStrategy",
        ]),
        ..row("Rancher", &["provisioning.cattle.io"], &["Cluster"])
    },
    // These kinds have no spec, so their fields stand at the top.
    row("Rancher", &["rke-machine-config.cattle.io"], &["*"]),
    Row {
        edits: AllBut(&["description", "displayName"]),
        ..row("Rancher", &["management.cattle.io"], &["Cluster", "NodePool"])
    },
    Row {
        edits: Only(&["selector", "template"]),
        annotations: &["elemental.cattle.io/resettable"],
        ..row(
            "Elemental",
            &["elemental.cattle.io"],
            &["MachineInventory", "MachineInventorySelector", "MachineInventorySelectorTemplate"],
        )
    },
    Row {
        edits: Only(&[
            "branch",
            "bundles",
            "paths",
            "repo",
            "revision",
            "targetNamespace",
            "targets",
        ]),
        keeps_machines: |it| it.flag("spec.keepResources"),
        ..row("Fleet", &["fleet.cattle.io"], &["GitRepo"])
    },
    Row {
        edits: AllBut(&["correctDrift", "diff", "rolloutStrategy"]),
        keeps_machines: |it| it.flag("spec.keepResources"),
        ..row("Fleet", &["fleet.cattle.io"], &["Bundle", "HelmOp"])
    },
    Row {
        edits: AllBut(&[
            "clusterAnnotations",
            "clusterLabels",
            "propagateCredentials",
            "serviceSpec",
            "services",
        ]),
        ..row(
            "k0rdent",
            &["k0rdent.mirantis.com", "hmc.mirantis.com"],
            &["ClusterDeployment", "ManagedCluster"],
        )
    },
    Row {
        edits: AllBut(&[
            "addons",
            "annotations",
            "extensions",
            "kubeAPIServer",
            "labels",
            "monitoring",
            "purpose",
            "taints",
            "tolerations",
        ]),
        annotations: &["gardener.cloud/operation"],
        ..row("Gardener", &["core.gardener.cloud"], &["Shoot"])
    },
    row("Gardener", &["machine.sapcloud.io"], &["Machine", "MachineDeployment", "MachineSet"]),
    Row {
        edits: AllBut(&["auditLogging", "humanReadableName", "mla", "opaIntegration"]),
        ..row(
            "Kubermatic",
            &["kubermatic.k8c.io"],
            &["Cluster", "ClusterTemplateInstance", "ExternalCluster"],
        )
    },
    row("Kubermatic", &["cluster.k8s.io"], &["Machine", "MachineSet"]),
    Row {
        edits: AllBut(&["gitOpsRef", "identityProviderRefs", "machineHealthCheck", "packages"]),
        ..row(
            "EKS Anywhere",
            &["anywhere.eks.amazonaws.com"],
            &["Cluster", "*MachineConfig", "*DatacenterConfig", "TinkerbellTemplateConfig"],
        )
    },
    Row { edits: Only(&["accepted"]), ..row("Sidero", &["metal.sidero.dev"], &["Server"]) },
    Row {
        edits: AllBut(&["kubernetesVersion", "talosVersion"]),
        ..row(
            "Omni",
            &["omni.sidero.dev"],
            &[
                "Cluster",
                "*Machine",
                "MachineClass",
                "MachineSet",
                "*Node",
                "Workers",
                "ControlPlane",
            ],
        )
    },
    // A node that no longer fits its pool or its class has drifted, and is replaced.
    Row {
        edits: AllBut(&["limits", "weight"]),
        ..row("Karpenter", &["karpenter.sh"], &["NodePool", "NodeClaim", "Provisioner"])
    },
    row(
        "Karpenter",
        &["karpenter.k8s.aws", "karpenter.azure.com", "karpenter.k8s.gcp", "eks.amazonaws.com"],
        &["*NodeClass", "AWSNodeTemplate"],
    ),
    row("kOps", &["kops.k8s.io"], &["Cluster", "InstanceGroup"]),
    row("eksctl", &["eksctl.io"], &["ClusterConfig"]),
    // Other edits reach a machine when it restarts, and leave its disks alone.
    Row {
        edits: Only(&["dataVolumeTemplates", "template.spec.volumes"]),
        ..row("KubeVirt", &["kubevirt.io"], &["VirtualMachine"])
    },
    row(
        "KubeVirt",
        &["kubevirt.io"],
        &["VirtualMachineInstance", "VirtualMachineInstanceReplicaSet", "VirtualMachinePool"],
    ),
    Row {
        edits: AllBut(&["powerState"]),
        ..row(
            "VM Operator",
            &["vmoperator.vmware.com", "run.tanzu.vmware.com"],
            &["VirtualMachine", "TanzuKubernetesCluster"],
        )
    },
    Row {
        edits: Only(&[
            "clusterRefs",
            "clusterSelector",
            "helmCharts",
            "kustomizationRefs",
            "policyRefs",
            "sourceClusterSelector",
        ]),
        applies_to: deploys_to_management_cluster,
        keeps_machines: |it| it.text("spec.stopMatchingBehavior") == "LeavePolicies",
        ..row("Sveltos", &["projectsveltos.io"], &["ClusterProfile", "Profile", "EventTrigger"])
    },
    Row {
        edits: AllBut(&["commonMetadata", "dependsOn", "wait"]),
        applies_to: makes_machines_or_deliveries,
        ..row("the Flux operator", &["fluxcd.controlplane.io"], &["ResourceSet"])
    },
    Row {
        edits: AllBut(&[
            "alwaysCleanupRunnerPod",
            "interval",
            "retryInterval",
            "runnerPodTemplate",
            "storeReadablePlan",
            "writeOutputsToSecret",
        ]),
        keeps_machines: |it| !it.flag("spec.destroyResourcesOnDeletion"),
        ..row("tofu-controller", &["infra.contrib.fluxcd.io"], &["Terraform"])
    },
];

/// What it deploys to the clusters that it selects is taken for add-ons.
fn deploys_to_management_cluster(profile: &Value) -> bool {
    let lists = ["spec.policyRefs", "spec.kustomizationRefs"].map(|field| profile.list(field));
    let is_local = |source: &Value| source.text("deploymentType") == "Local";
    lists.into_iter().flatten().any(is_local)
        || profile.text("spec.clusterSelector.matchLabels.type") == "mgmt"
        || profile.list("spec.clusterRefs").iter().any(|cluster| cluster.text("name") == "mgmt")
}

fn makes_machines_or_deliveries(set: &Value) -> bool {
    let spec = set.at("spec").to_string();
    ["kustomize.toolkit.fluxcd.io/v", "helm.toolkit.fluxcd.io/v"].iter().any(|it| spec.contains(it))
        || embedded::has_any(set)
}
