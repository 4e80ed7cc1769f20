//! Telling the objects that make machines from all the others that nodegate has no rules for.

/// API groups, each with those below it, whose objects describe or make machines.
const GROUPS: &[&str] = &[
    "agent-install.openshift.io",
    "anywhere.eks.amazonaws.com",
    "apps.open-cluster-management.io",
    "cluster.k8s.io",
    "cluster.open-cluster-management.io",
    "cluster.x-k8s.io",
    "core.gardener.cloud",
    "ec2.aws.upbound.io",
    "eks.aws.upbound.io",
    "elemental.cattle.io",
    "fleet.cattle.io",
    "hive.openshift.io",
    "hypershift.openshift.io",
    "k0rdent.mirantis.com",
    "karpenter.k8s.aws",
    "karpenter.sh",
    "kops.k8s.io",
    "kubermatic.k8c.io",
    "kubevirt.io",
    "machine.openshift.io",
    "machine.sapcloud.io",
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
pub(crate) fn is_about_machines(group: &str) -> bool {
    let is_in = |parent: &&str| {
        group.strip_suffix(parent).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    };
    GROUPS.iter().any(is_in) && !SOFTWARE.contains(&group)
}

/// Whether a text, which need not parse, has an `apiVersion` of such a group. The version may be a
/// placeholder.
pub(crate) fn mentions_machine_group(text: &str) -> bool {
    groups_in(text).any(is_about_machines)
}

/// Each word of a text that stands before a slash and a version.
fn groups_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('/').filter_map(|(slash, _)| {
        let (before, after) = text.split_at_checked(slash)?;
        if !matches!(after.as_bytes(), [_, b'v', b'0'..=b'9', ..] | [_, b'{' | b'$' | b'%', ..]) {
            return None;
        }
        before.rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '.' && it != '-').next()
    })
}
