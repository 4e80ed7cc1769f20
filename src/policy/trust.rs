//! The controllers whose job it is to install, release and delete servers.

/// Service accounts, in any namespace. Helm charts put the release's name in front of some.
const ACCOUNTS: &[&str] = &[
    "assisted-service",
    "baremetal-operator-controller-manager",
    "capi-kubeadm-bootstrap-manager",
    "capi-kubeadm-control-plane-manager",
    "capi-manager",
    "capm3-manager",
    "capt-controller-manager",
    "cluster-baremetal-operator",
    "eksa-controller-manager",
    "machine-api-controllers",
    "nodegate",
    "rufio",
    "tink-controller",
    "tinkerbell",
];

pub(super) fn is_controller(username: &str) -> bool {
    let account = username.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'));
    let Some((_, name)) = account else { return false };
    let mut prefixes = ACCOUNTS.iter().filter_map(|known| name.strip_suffix(known));
    prefixes.any(|prefix| prefix.is_empty() || prefix.ends_with('-'))
}

/// The opposite of [`is_controller`], in CEL.
pub(crate) fn not_a_controller() -> String {
    let names = ACCOUNTS.join("|");
    format!("!request.userInfo.username.matches('^system:serviceaccount:[^:]+:(.*-)?({names})$')")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_of_a_service_account_counts() {
        for (user, is_trusted) in [
            ("system:serviceaccount:anywhere:capm3-manager", true),
            ("system:serviceaccount:m3:metal3-baremetal-operator-controller-manager", true),
            ("system:serviceaccount:nodegate:default", false),
            ("system:serviceaccount:lab:notnodegate", false),
            ("system:serviceaccount:kube-system:generic-garbage-collector", false),
            ("capm3-manager", false),
        ] {
            assert_eq!(is_controller(user), is_trusted, "{user}");
        }
    }
}
