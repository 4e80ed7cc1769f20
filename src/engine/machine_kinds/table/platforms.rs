//! The rows for other managers of clusters and of machines.

use serde_json::Value;

use super::{Row, order, row};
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
            "clusterAgentDeploymentCustomization",
            "etcd",
            "etcdSnapshotCreate",
            "fleetAgentDeploymentCustomization",
            "kubernetesVersion",
            "localClusterAuthEndpoint",
            "machineGlobalConfig",
            "machineSelectorConfig",
            "machineSelectorFiles",
            "registries",
            "rollingUpdate",
            "rotateCertificates",
            "rotateEncryptionKeys",
            "upgradeStrategy",
        ]),
        ..row("Rancher", &["provisioning.cattle.io"], &["Cluster"])
    },
    // These kinds have no spec, so their fields stand at the top.
    row("Rancher", &["rke-machine-config.cattle.io"], &["*"]),
    Row {
        edits: AllBut(&["description", "displayName"]),
        ..row(
            "Rancher",
            &["management.cattle.io"],
            &["Cluster", "ManagedChart", "Node", "NodePool"],
        )
    },
    row("Rancher", &["rke.cattle.io", "rke-machine.cattle.io"], &["*Machine"]),
    row("Rancher", &["aks.cattle.io", "eks.cattle.io", "gke.cattle.io"], &["*ClusterConfig"]),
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
            "correctDrift.force",
            "paths",
            "paused",
            "repo",
            "revision",
            "targetNamespace",
            "targets",
        ]),
        keeps_machines: |it| it.flag("spec.keepResources"),
        ..row("Fleet", &["fleet.cattle.io"], &["GitRepo"])
    },
    // A forced correction of drift makes the objects anew.
    Row {
        edits: AllBut(&["diff", "rolloutStrategy"]),
        keeps_machines: |it| it.flag("spec.keepResources"),
        ..row("Fleet", &["fleet.cattle.io"], &["Bundle", "HelmOp"])
    },
    Row {
        edits: AllBut(&[
            "cleanupOnDeletion",
            "clusterAnnotations",
            "clusterLabels",
            "propagateCredentials",
            "serviceSpec",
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
            "kubeControllerManager",
            "kubeScheduler",
            "labels",
            "maxSurge",
            "maxUnavailable",
            "monitoring",
            "purpose",
            "taints",
            "tolerations",
        ]),
        annotations: &["gardener.cloud/operation", "maintenance.gardener.cloud/operation"],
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
    // A project takes its clusters with it.
    Row { edits: Only(&[]), ..row("Kubermatic", &["kubermatic.k8c.io"], &["Project"]) },
    row("Kubermatic", &["cluster.k8s.io"], &["Machine", "MachineSet"]),
    // An identity provider becomes flags of the API server, so it replaces the control plane.
    Row {
        edits: AllBut(&["gitOpsRef", "machineHealthCheck", "packages"]),
        ..row(
            "EKS Anywhere",
            &["anywhere.eks.amazonaws.com"],
            &[
                "Cluster",
                "*MachineConfig",
                "*DatacenterConfig",
                "OIDCConfig",
                "TinkerbellTemplateConfig",
            ],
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
    row(
        "the Talos operator",
        &["talos.alperen.cloud"],
        &["TalosCluster", "TalosControlPlane", "TalosMachine", "TalosWorker"],
    ),
    row("Google Distributed Cloud", &["baremetal.cluster.gke.io"], &["Cluster", "NodePool"]),
    row("Deckhouse", &["deckhouse.io"], &["*InstanceClass", "NodeGroup"]),
    // A node that no longer fits its pool or its class has drifted, and is replaced.
    Row {
        edits: AllBut(&["limits", "weight"]),
        ..row("Karpenter", &["karpenter.sh"], &["Machine", "NodePool", "NodeClaim", "Provisioner"])
    },
    row(
        "Karpenter",
        &[
            "karpenter.k8s.aws",
            "karpenter.azure.com",
            "karpenter.k8s.gcp",
            "karpenter.hypershift.openshift.io",
            "karpenter.proxmox.sinextra.dev",
            "eks.amazonaws.com",
        ],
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
    order("KubeVirt", &["snapshot.kubevirt.io"], &["VirtualMachineRestore"]),
    // A data volume is the disk of a machine.
    Row { edits: Only(&[]), ..row("KubeVirt", &["cdi.kubevirt.io"], &["DataVolume"]) },
    // Unless it is told to refuse, it removes every machine when it is uninstalled.
    Row {
        edits: Only(&[]),
        keeps_machines: |it| it.text("spec.uninstallStrategy") == "BlockUninstallIfWorkloadsExist",
        ..row("KubeVirt", &["kubevirt.io"], &["KubeVirt"])
    },
    Row {
        edits: AllBut(&["powerState"]),
        ..row(
            "VM Operator",
            &["vmoperator.vmware.com", "run.tanzu.vmware.com"],
            &["VirtualMachine", "VirtualMachineReplicaSet", "TanzuKubernetesCluster"],
        )
    },
    Row {
        edits: AllBut(&[
            "continueOnError",
            "maxConsecutiveFailures",
            "maxUpdate",
            "reloader",
            "stopMatchingBehavior",
            "validateHealths",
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
    // The runner's pod is not harmless, since its environment can set variables.
    Row {
        edits: AllBut(&[
            "alwaysCleanupRunnerPod",
            "interval",
            "retryInterval",
            "storeReadablePlan",
            "writeOutputsToSecret",
        ]),
        keeps_machines: |it| !it.flag("spec.destroyResourcesOnDeletion"),
        ..row("tofu-controller", &["infra.contrib.fluxcd.io"], &["Terraform"])
    },
    row("HCP Terraform", &["app.terraform.io"], &["Module", "Workspace"]),
    Row {
        edits: AllBut(&["resyncFrequencySeconds"]),
        keeps_machines: |it| !it.flag("spec.destroyOnFinalize"),
        ..row("Pulumi", &["pulumi.com"], &["Stack"])
    },
    row("Pulumi", &["pulumi.com"], &["Program"]),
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
