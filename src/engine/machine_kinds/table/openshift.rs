//! The rows for OpenShift and Open Cluster Management. Their policies, works and sync sets are not
//! here, since those count only for the manifests that they embed.

use serde_json::Value;

use super::{Row, row};
use crate::engine::machine_kinds::edits::Edits::{AllBut, Only};
use crate::policy::Json;

pub(super) const OPENSHIFT: &[Row] = &[
    Row {
        edits: AllBut(&["timewindow"]),
        annotations: &[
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
    Row {
        edits: Only(&["desiredCuration"]),
        keeps_machines: |_| true,
        ..row("ACM", &["cluster.open-cluster-management.io"], &["ClusterCurator"])
    },
    // Annotations and pruned manifests reach its hosts, and `reinstall` wipes them.
    Row {
        edits: AllBut(&["extraLabels", "holdInstallation", "sshPublicKey"]),
        ..row(
            "the SiteConfig operator",
            &["siteconfig.open-cluster-management.io"],
            &["ClusterInstance"],
        )
    },
    Row {
        edits: AllBut(&[
            "clusterLabels",
            "nodeLabels",
            "sshPublicKey",
            "pullSecretRef",
            "bmcCredentialsName",
        ]),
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
            &["lcm.openshift.io", "clcm.openshift.io", "o2ims.provisioning.oran.org"],
            &["ProvisioningRequest"],
        )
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
        keeps_machines: |it| it.flag("spec.preserveOnDelete"),
        ..row("Hive", &["hive.openshift.io"], &["ClusterDeployment"])
    },
    Row {
        edits: AllBut(&["labels", "machineLabels", "taints"]),
        ..row("Hive", &["hive.openshift.io"], &["MachinePool"])
    },
    Row {
        edits: AllBut(&[
            "hibernateAfter",
            "hibernationConfig",
            "labels",
            "maxConcurrent",
            "runningCount",
        ]),
        ..row("Hive", &["hive.openshift.io"], &["ClusterPool"])
    },
    Row {
        edits: Only(&["clusterPoolName", "lifetime"]),
        ..row("Hive", &["hive.openshift.io"], &["ClusterClaim"])
    },
    Row {
        edits: Only(&["bareMetalHostRef", "clusterDeploymentRef", "provisionRequirements"]),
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
        edits: Only(&["maxReplicas"]),
        keeps_machines: |_| true,
        ..row("OpenShift's autoscaler", &["autoscaling.openshift.io"], &["MachineAutoscaler"])
    },
    Row {
        edits: AllBut(&["autoscaling", "channel", "labels", "nodeSelector", "tolerations"]),
        ..row("HyperShift", &["hypershift.openshift.io"], &["HostedCluster"])
    },
    Row {
        edits: AllBut(&[
            "autoRepair",
            "nodeDrainTimeout",
            "nodeLabels",
            "nodeVolumeDetachTimeout",
            "taints",
        ]),
        ..row("HyperShift", &["hypershift.openshift.io"], &["NodePool"])
    },
];

/// Its source files are named after their kinds, and most of them only configure a cluster.
fn names_machine_files(template: &Value) -> bool {
    const KINDS: &[&str] =
        &["BareMetalHost", "ClusterInstance", "HostedCluster", "MachineSet", "NodePool"];
    let mut files = template.list("spec.sourceFiles").iter().map(|file| file.text("fileName"));
    files.any(|name| KINDS.iter().any(|kind| name.contains(kind)))
}
