//! The rows for OpenShift and Open Cluster Management. Their policies, works and sync sets are not
//! here, since those count only for the manifests that they embed.

use serde_json::Value;

use super::{Row, order, row};
use crate::engine::machine_kinds::edits::Edits::{AllBut, Only};
use crate::policy::Json;

/// Settings of a site that never install a host again. Most go into the discovery image or the
/// installer's input, and an installed host boots neither.
const INSTALL_SETTINGS: &[&str] = &[
    "additionalNTPSources",
    "apiVIP",
    "apiVIPs",
    "bmcCredentialsName",
    "caBundleRef",
    "clusterImageSetNameRef",
    "clusterLabels",
    "clusterNetwork",
    "cpuPartitioningMode",
    "cpuset",
    "diskEncryption",
    "diskPartition",
    "extraLabels",
    "extraManifestPath",
    "extraManifests",
    "extraManifestsRefs",
    "holdInstallation",
    "ignitionConfigOverride",
    "ingressVIP",
    "ingressVIPs",
    "installConfigOverrides",
    "installerArgs",
    "machineNetwork",
    "networkType",
    "nodeLabels",
    "nodeNetwork",
    "proxy",
    "pullSecretRef",
    "serviceNetwork",
    "sshPublicKey",
];

const CLUSTER_INSTANCE: Row = row(
    "the SiteConfig operator",
    &["siteconfig.open-cluster-management.io"],
    &["ClusterInstance"],
);

const CLUSTER_DEPLOYMENT: Row = Row {
    annotations: &["hive.openshift.io/delete-after"],
    keeps_machines: |it| it.flag("spec.preserveOnDelete"),
    ..row("Hive", &["hive.openshift.io"], &["ClusterDeployment"])
};

pub(super) const OPENSHIFT: &[Row] = &[
    Row {
        edits: AllBut(&["timewindow"]),
        annotations: &[
            "apps.open-cluster-management.io/bucket-path",
            "apps.open-cluster-management.io/git-branch",
            "apps.open-cluster-management.io/git-desired-commit",
            "apps.open-cluster-management.io/git-path",
            "apps.open-cluster-management.io/git-tag",
            "apps.open-cluster-management.io/github-branch",
            "apps.open-cluster-management.io/github-path",
            "apps.open-cluster-management.io/reconcile-option",
        ],
        ..row("ACM", &["apps.open-cluster-management.io"], &["Subscription"])
    },
    Row {
        edits: Only(&["pathname", "type"]),
        ..row("ACM", &["apps.open-cluster-management.io"], &["Channel"])
    },
    Row {
        edits: Only(&["hubAcceptsClient"]),
        ..row("ACM", &["cluster.open-cluster-management.io"], &["ManagedCluster"])
    },
    // To upgrade a hosted cluster, it gives the new release to the node pools.
    Row {
        edits: Only(&[
            "desiredCuration",
            "upgrade.desiredUpdate",
            "upgrade.nodePoolNames",
            "upgrade.upgradeType",
        ]),
        is_order_to_destroy: |it| matches!(it.text("spec.desiredCuration"), "destroy" | "upgrade"),
        ..order("ACM", &["cluster.open-cluster-management.io"], &["ClusterCurator"])
    },
    row("ACM", &["cluster.open-cluster-management.io"], &["HypershiftDeployment"]),
    // The release and the SSH key of a hosted cluster reach its node pools.
    Row {
        edits: AllBut(&["extraLabels", "holdInstallation"]),
        applies_to: |it| it.text("spec.clusterType") == "HostedControlPlane",
        ..CLUSTER_INSTANCE
    },
    // Annotations and pruned manifests reach its hosts, and `reinstall` wipes them.
    Row { edits: AllBut(INSTALL_SETTINGS), ..CLUSTER_INSTANCE },
    Row {
        edits: AllBut(INSTALL_SETTINGS),
        ..row("OpenShift's ZTP", &["ran.openshift.io"], &["SiteConfig"])
    },
    Row {
        edits: AllBut(&["evaluationInterval"]),
        applies_to: names_machine_files,
        ..row("OpenShift's ZTP", &["ran.openshift.io"], &["PolicyGenTemplate"])
    },
    Row {
        edits: AllBut(&["description", "extraLabels", "policyTemplateParameters"]),
        ..row(
            "OpenShift's ZTP",
            &["clcm.openshift.io", "o2ims.provisioning.oran.org"],
            &["ProvisioningRequest"],
        )
    },
    row("OpenShift's ZTP", &["clcm.openshift.io"], &["AllocatedNode", "NodeAllocationRequest"]),
    row(
        "OpenShift's cluster templates",
        &["clustertemplate.openshift.io"],
        &["ClusterTemplateInstance"],
    ),
    // When a cluster on AWS hibernates, its spot instances are terminated.
    Row {
        edits: AllBut(&[
            "certificateBundles",
            "controlPlaneConfig",
            "ingress",
            "installAttemptsLimit",
            "preserveOnDelete",
            "pullSecretRef",
        ]),
        applies_to: |it| !it.at("spec.platform.aws").is_null(),
        ..CLUSTER_DEPLOYMENT
    },
    // See `mutableFields` in its webhook for ClusterDeployments.
    Row {
        edits: AllBut(&[
            "certificateBundles",
            "controlPlaneConfig",
            "hibernateAfter",
            "ingress",
            "installAttemptsLimit",
            "powerState",
            "preserveOnDelete",
            "pullSecretRef",
        ]),
        ..CLUSTER_DEPLOYMENT
    },
    order("Hive", &["hive.openshift.io"], &["ClusterDeprovision"]),
    Row {
        edits: AllBut(&["labels", "machineLabels", "taints"]),
        ..row("Hive", &["hive.openshift.io"], &["MachinePool"])
    },
    Row {
        edits: AllBut(&["hibernateAfter", "labels", "maxConcurrent", "runningCount"]),
        ..row("Hive", &["hive.openshift.io"], &["ClusterPool"])
    },
    Row {
        edits: Only(&["clusterPoolName", "lifetime"]),
        ..row("Hive", &["hive.openshift.io"], &["ClusterClaim"])
    },
    Row {
        edits: Only(&["bareMetalHostRef", "clusterDeploymentRef"]),
        ..row(
            "the assisted installer",
            &["extensions.hive.openshift.io"],
            &["AgentClusterInstall", "ImageClusterInstall"],
        )
    },
    Row {
        edits: Only(&["clusterDeploymentName"]),
        ..row("the assisted installer", &["agent-install.openshift.io"], &["Agent"])
    },
    Row {
        edits: Only(&["clusterRef"]),
        ..row("the assisted installer", &["agent-install.openshift.io"], &["InfraEnv"])
    },
    // A set gives an edited template only to new machines.
    Row {
        edits: Only(&["replicas", "selector"]),
        ..row("OpenShift's Machine API", &["machine.openshift.io"], &["MachineSet"])
    },
    Row {
        edits: Only(&[]),
        ..row("OpenShift's Machine API", &["machine.openshift.io"], &["Machine"])
    },
    Row {
        edits: AllBut(&[]),
        keeps_machines: |_| true,
        ..row("OpenShift's Machine API", &["machine.openshift.io"], &["ControlPlaneMachineSet"])
    },
    Row {
        edits: Only(&["maxReplicas", "minReplicas", "scaleTargetRef"]),
        keeps_machines: |_| true,
        ..row("OpenShift's autoscaler", &["autoscaling.openshift.io"], &["MachineAutoscaler"])
    },
    Row {
        edits: Only(&["scaleDown"]),
        keeps_machines: |_| true,
        ..row("OpenShift's autoscaler", &["autoscaling.openshift.io"], &["ClusterAutoscaler"])
    },
    Row {
        edits: AllBut(&[
            "authentication",
            "channel",
            "ingress",
            "labels",
            "nodeSelector",
            "oauth",
            "scheduler",
            "tolerations",
        ]),
        ..row("HyperShift", &["hypershift.openshift.io"], &["HostedCluster"])
    },
    Row {
        edits: AllBut(&[
            "autoRepair",
            "nodeDrainTimeout",
            "nodeLabels",
            "nodeVolumeDetachTimeout",
            "rollingUpdate",
            "taints",
        ]),
        ..row("HyperShift", &["hypershift.openshift.io"], &["NodePool"])
    },
    row(
        "the OpenStack operators",
        &["baremetal.openstack.org", "dataplane.openstack.org", "osp-director.openstack.org"],
        &["OpenStackBaremetalSet", "OpenStackDataPlaneNodeSet"],
    ),
];

/// Its source files are named after their kinds, and most of them only configure a cluster.
fn names_machine_files(template: &Value) -> bool {
    const KINDS: &[&str] =
        &["BareMetalHost", "ClusterInstance", "HostedCluster", "MachineSet", "NodePool"];
    let mut files = template.list("spec.sourceFiles").iter().map(|file| file.text("fileName"));
    files.any(|name| KINDS.iter().any(|kind| name.contains(kind)))
}
