//! What the guards make of the user behind a write.
//!
//! Each sort of user is one pattern. nodegate matches it here, and the API server in CEL.

use std::sync::LazyLock;

use regex::Regex;

const ACCOUNT: &str = "system:serviceaccount:";

/// The controllers whose job it is to release servers and to delete machines. Distributions move
/// them into namespaces of their own, so these names count in any. Beside each is the owner's file
/// that gives it.
const WIPERS: &[&str] = &[
    // assisted-service `config/manager/manager.yaml`
    "assisted-service",
    // baremetal-operator `config/render/capm3.yaml`
    "baremetal-operator-controller-manager",
    // cluster-api `bootstrap/kubeadm/config/default/kustomization.yaml`
    "capi-kubeadm-bootstrap-manager",
    // cluster-api `controlplane/kubeadm/config/default/kustomization.yaml`
    "capi-kubeadm-control-plane-manager",
    // cluster-api `core/config/default/kustomization.yaml`
    "capi-manager",
    // cluster-api-provider-metal3 `config/default/capm3/kustomization.yaml`
    "capm3-manager",
    // cluster-api-provider-tinkerbell `config/default/kustomization.yaml`
    "capt-controller-manager",
    // cluster-api-provider-tinkerbell `docs/REMOTE-TINKERBELL-KUBECONFIG.md`
    "capt-remote",
    // cluster-baremetal-operator `provisioning/bmo_pod.go`, which runs Metal3 under it in OpenShift
    "cluster-baremetal-operator",
    // eks-anywhere `config/manifest/eksa-components.yaml`
    "eksa-controller-manager",
    // machine-api-operator `pkg/operator/sync.go`
    "machine-api-controllers",
    // backplane-operator `pkg/templates/charts/toggle/cluster-api-provider-metal3`
    "mce-capm3-manager",
    // siteconfig `config/rbac/service_account.yaml`
    "siteconfig-controller-manager",
];

/// The managers of whole clusters. Anybody might use their names, so the namespace counts too.
const MANAGERS: &[&str] = &[
    // rancher `chart/templates/deployment.yaml`
    "cattle-system:rancher",
    // hypershift `cmd/install`
    "hypershift:operator",
    // cluster-capi-operator `manifests`, from OpenShift 4.22 and before it
    "openshift-cluster-api:capi-controllers",
    "openshift-cluster-api:cluster-capi-operator",
];

/// The controllers that write the kinds on which nodegate advises, and never need to wipe a server.
const OTHER_WRITERS: &[&str] = &[
    // rufio `config/default/kustomization.yaml`, and charts `tinkerbell/rufio/values.yaml`
    "(.*-)?rufio-controller-manager",
    // charts `tinkerbell/tink/values.yaml`, and tink `config/default/kustomization.yaml`
    "(.*-)?tink-controller(-manager)?",
    "tink-server",
    // tinkerbell `helm/tinkerbell/templates/service-account.yaml`
    "tinkerbell(-service-account)?",
    // Our own chart
    "nodegate",
];

/// The accounts of Flux, Argo CD and Fleet.
const DELIVERERS: &[&str] = &[
    "flux-system:.*",
    "[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)",
    "[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)",
];

/// The garbage collector and the namespace controller.
const RELAYS: &str = "kube-system:(generic-garbage-collector|namespace-controller)";

/// A sort of user.
pub(crate) struct Users(LazyLock<Pattern>);

struct Pattern {
    text: String,
    /// It is absent only if `text` is malformed, which a test rules out.
    regex: Option<Regex>,
}

impl Pattern {
    /// Each of `accounts` is a pattern for `NAMESPACE:NAME`.
    fn of(accounts: &[&str]) -> Self {
        let text = format!("^{ACCOUNT}({})$", accounts.join("|"));
        Self { regex: Regex::new(&text).ok(), text }
    }
}

fn in_any_namespace(names: &[&str]) -> String {
    format!("[^:]+:({})", names.join("|"))
}

/// They pass every guard.
pub(crate) static TRUSTED: Users =
    Users(LazyLock::new(|| Pattern::of(&[&in_any_namespace(WIPERS), &MANAGERS.join("|")])));

/// They get no advice, since nobody would read it. A chart may give their names a prefix.
pub(crate) static UNADVISED: Users = Users(LazyLock::new(|| {
    let wipers = format!("(.*-)?({})", WIPERS.join("|"));
    Pattern::of(&[&in_any_namespace(&[&[&*wipers], OTHER_WRITERS].concat()), &MANAGERS.join("|")])
}));

/// They apply what is in git, so their consent belongs there.
pub(crate) static DELIVERING: Users = Users(LazyLock::new(|| Pattern::of(DELIVERERS)));

/// They only pass on what somebody else has written or deleted, and so prove no intent.
pub(crate) static PASSING_ON: Users =
    Users(LazyLock::new(|| Pattern::of(&[DELIVERERS, &[RELAYS]].concat())));

impl Users {
    pub(crate) fn include(&self, username: &str) -> bool {
        is_service_account(username)
            && self.0.regex.as_ref().is_some_and(|regex| regex.is_match(username))
    }

    /// The opposite of [`Self::include`], in CEL.
    pub(crate) fn exclude_caller(&self) -> String {
        format!("!request.userInfo.username.matches('{}')", self.0.text)
    }
}

pub(crate) fn is_service_account(username: &str) -> bool {
    username.starts_with(ACCOUNT)
}

/// Whether the user may be any provider's controller, which deletes and scales what it generates.
pub(crate) fn may_be_controller(username: &str) -> bool {
    is_service_account(username) && !PASSING_ON.include(username)
}

/// Without an account for each of its controllers, kube-controller-manager acts as one user.
pub(crate) fn is_relay(username: &str) -> bool {
    username == "system:kube-controller-manager"
        || (PASSING_ON.include(username) && !DELIVERING.include(username))
}

/// The opposite of [`is_service_account`], in CEL.
pub(crate) fn caller_is_no_account() -> String {
    format!("!request.userInfo.username.startsWith('{ACCOUNT}')")
}

/// [`may_be_controller`], in CEL.
pub(crate) fn caller_may_be_controller() -> String {
    format!("request.userInfo.username.startsWith('{ACCOUNT}') && {}", PASSING_ON.exclude_caller())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An integration test puts the same accounts to the API server, which runs the CEL.
    const ACCOUNTS: &str = include_str!("../../tests/fixtures/accounts.txt");

    #[test]
    fn only_the_controllers_accounts_are_trusted() {
        for line in ACCOUNTS.lines().filter(|line| !line.starts_with('#')) {
            let (verdict, user) = line.split_once(' ').unwrap();
            assert_eq!(TRUSTED.include(user), verdict == "trusted", "{user}");
            assert!(UNADVISED.include(user) || verdict != "trusted", "{user}");
        }
    }

    #[test]
    fn every_name_is_among_the_tested_accounts() {
        for name in WIPERS.iter().chain(MANAGERS) {
            assert!(ACCOUNTS.contains(&format!(":{name}\n")), "{name}");
        }
    }

    #[test]
    fn an_account_may_be_a_controller_unless_it_only_passes_writes_on() {
        for (account, expected) in [
            ("cacppt-system:default", true),
            ("kube-system:cluster-autoscaler", true),
            ("flux-system:cluster-admin", false),
            ("kcm-system:helm-controller", false),
            ("argocd:argocd-server", false),
            ("openshift-gitops:openshift-gitops-argocd-application-controller", false),
            ("kube-system:argocd-manager", false),
            ("cattle-fleet-local-system:fleet-agent", false),
            ("kube-system:generic-garbage-collector", false),
            ("kube-system:namespace-controller", false),
        ] {
            assert_eq!(may_be_controller(&format!("{ACCOUNT}{account}")), expected, "{account}");
        }
        assert!(!may_be_controller("system:kube-controller-manager"));
    }
}
