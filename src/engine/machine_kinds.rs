//! Telling the objects that make machines from all the others that nodegate has no rules for.

/// API groups, each with those below it, whose objects describe or make machines.
const GROUPS: &[&str] = &[
    "agent-install.openshift.io",
    "anywhere.eks.amazonaws.com",
    "cluster.k8s.io",
    "cluster.x-k8s.io",
    "hive.openshift.io",
    "hypershift.openshift.io",
    "machine.openshift.io",
    "metal3.io",
    "provisioning.cattle.io",
    "ran.openshift.io",
    "rke-machine-config.cattle.io",
    "sidero.dev",
    "siteconfig.open-cluster-management.io",
    "tinkerbell.org",
];

/// The groups among those that only install software.
const SOFTWARE: &[&str] = &[
    "addons.cluster.x-k8s.io",
    "clusterctl.cluster.x-k8s.io",
    "ironic.metal3.io",
    "operator.cluster.x-k8s.io",
    "runtime.cluster.x-k8s.io",
];

/// Whether the objects of an API group describe or make machines.
pub(super) fn is_about_machines(group: &str) -> bool {
    let is_in = |parent: &&str| {
        group.strip_suffix(parent).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    };
    GROUPS.iter().any(is_in) && !SOFTWARE.contains(&group)
}
