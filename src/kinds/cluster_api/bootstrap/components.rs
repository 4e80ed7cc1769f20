//! The arguments of the control plane's programs.

use super::Config;
use super::arguments::{Arguments, VALUE};
use super::releases::{self, NEWEST};
use crate::kinds::cluster_api::review::Review;
use crate::policy::{Findings, Json, rules};

rules! {
    /// The API server exits on an admission plug-in that its release does not have, even one that
    /// is only to be disabled.
    PLUGIN = deny "kubernetes-admission-plugin";
}

pub(super) fn check(config: &Config<'_>, review: &Review<'_>, findings: &mut Findings) {
    let (cluster, minor) = (config.spec.get("clusterConfiguration"), config.machines.minor);
    let programs = [
        ("apiserver", "apiServer.extraArgs"),
        ("controller-manager", "controllerManager.extraArgs"),
        ("scheduler", "scheduler.extraArgs"),
        ("etcd", "etcd.local.extraArgs"),
    ];
    let [api_server, controllers, _, _] = programs.map(|(program, field)| {
        let flags = Arguments::of(&cluster.get(field));
        flags.check(program, minor, findings);
        flags
    });
    check_plugins(&api_server, minor, findings);
    check_pairs(config, &api_server, findings);
    check_node_mask(config, review, &controllers, findings);
}

fn check_node_mask(
    config: &Config<'_>,
    review: &Review<'_>,
    flags: &Arguments<'_>,
    findings: &mut Findings,
) {
    let size = |name| flags.literal(name).filter(|flag| flag.value != "0");
    let allocates = flags.value("allocate-node-cidrs");
    let is_stopped = allocates.eq_ignore_ascii_case("false")
        || ["-nodeipam", "-node-ipam"].iter().any(|off| flags.value("controllers").contains(off));
    let Some(plain) = size("node-cidr-mask-size").filter(|_| !is_stopped) else { return };

    let cluster = review.stack.cluster_of(review.object.value);
    let of_cluster = cluster.map_or(0, |it| it.list("spec.clusterNetwork.pods.cidrBlocks").len());
    let own = flags
        .get("cluster-cidr")
        .map_or(config.spec.text("clusterConfiguration.networking.podSubnet"), |flag| flag.value);
    let is_dual_stack = if own.is_empty() { of_cluster > 1 } else { own.contains(',') };
    let has_family =
        size("node-cidr-mask-size-ipv4").or(size("node-cidr-mask-size-ipv6")).is_some();
    if !has_family && !is_dual_stack {
        return;
    }
    // kubeadm turns the allocation on only for a cluster that has a range for its pods.
    let has_range = of_cluster > 0 && review.is_settled();
    let is_allocating = allocates == "true" || allocates.is_empty() && has_range;
    // Newer releases of Cluster API drop `networking`.
    let is_range_known = flags.get("cluster-cidr").is_some() || of_cluster > 1 && has_range;
    // Certain: kubernetes `cmd/kube-controller-manager/app/core.go` refuses both in
    // `setNodeCIDRMaskSizes`.
    findings
        .forbidden(
            &VALUE,
            &plain.field,
            "may not be set for two families, or beside the flag of one",
        )
        .hint("use node-cidr-mask-size-ipv4 and node-cidr-mask-size-ipv6")
        .certain_if(is_allocating && (has_family || is_range_known));
}

// Certain: apiserver `pkg/server/options/admission.go` refuses an unknown plug-in, and one that is
// in both lists, in `Validate`.
fn check_plugins(flags: &Arguments<'_>, minor: Option<u64>, findings: &mut Findings) {
    let (enabled, disabled) =
        (flags.get("enable-admission-plugins"), flags.get("disable-admission-plugins"));
    for (list, name) in enabled
        .into_iter()
        .chain(disabled)
        .flat_map(|list| list.items().map(move |name| (list, name)))
    {
        let is_both = list.name.starts_with("disable")
            && enabled.is_some_and(|other| other.items().any(|it| it == name));
        let (message, is_certain) =
            match releases::find("admission-plugin", name).map(|life| life.absence(minor)) {
                Some(Some(absence)) => (format!("is a plug-in that {absence}"), true),
                _ if is_both => ("is also enabled".to_owned(), true),
                None if minor.is_none_or(|minor| minor <= NEWEST)
                    || releases::meant("admission-plugin", name).is_some() =>
                {
                    ("is no known plug-in".to_owned(), false)
                }
                _ => continue,
            };
        findings.invalid(&PLUGIN, &list.field, message).showing(name).certain_if(is_certain);
    }
}

fn check_pairs(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    // Certain: kubernetes `pkg/kubeapiserver/options/authentication.go` refuses half of the pair,
    // and such flags beside a file, in `Validate`.
    for (name, needed) in
        [("oidc-issuer-url", "oidc-client-id"), ("oidc-client-id", "oidc-issuer-url")]
    {
        let is_missing = flags.value(needed).is_empty() && !config.is_patched;
        if let Some(flag) = flags.literal(name).filter(|_| is_missing) {
            findings.invalid(&VALUE, &flag.field, format!("needs {needed}"));
        }
    }
    // Certain: kubernetes `pkg/kubeapiserver/options/authorization.go` refuses its own flags beside
    // a file in `Validate`.
    for (file, replaced) in [
        ("authentication-config", "oidc-"),
        ("authorization-config", "authorization-mode"),
        ("authorization-config", "authorization-webhook-"),
    ] {
        if let Some(flag) = flags
            .all
            .iter()
            .find(|flag| flag.name.starts_with(replaced) && flags.literal(flag.name).is_some())
            .filter(|_| flags.literal(file).is_some())
        {
            findings.forbidden(&VALUE, &flag.field, format!("may not be set beside {file}"));
        }
    }
    let is_https = |url: &str| url.to_ascii_lowercase().starts_with("https://");
    if let Some(issuer) = flags.literal("oidc-issuer-url").filter(|flag| !is_https(flag.value)) {
        // Certain: apiserver `pkg/apis/apiserver/validation/validation.go` refuses another scheme
        // in `validateURL`.
        findings.invalid(&VALUE, &issuer.field, "must be an https URL");
    }
    if let Some(modes) = flags.literal("authorization-mode").filter(|modes| {
        !modes.items().any(|mode| ["RBAC", "AlwaysAllow", "Webhook"].contains(&mode))
    }) {
        findings
            .invalid(
                &VALUE,
                &modes.field,
                "replaces kubeadm's Node,RBAC, without which no node can join",
            )
            .doubtful();
    }
    let is_adapted = config.spec.get("joinConfiguration.discovery.file").is_set()
        || config.spec.get("initConfiguration.patches").is_set();
    if let Some(flag) =
        flags.get("anonymous-auth").filter(|flag| flag.value == "false" && !is_adapted)
    {
        findings
            .invalid(
                &VALUE,
                &flag.field,
                "makes the API server's own probes and each node's discovery fail",
            )
            .doubtful();
    }
}
