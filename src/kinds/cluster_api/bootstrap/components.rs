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

    let Some(plain) = controllers
        .get("node-cidr-mask-size")
        .filter(|_| controllers.value("allocate-node-cidrs") != "false")
    else {
        return;
    };
    let owner = review.stack.cluster_of(review.object.value);
    let is_dual_stack =
        owner.is_some_and(|it| it.list("spec.clusterNetwork.pods.cidrBlocks").len() > 1);
    let has_family =
        controllers.all.iter().any(|flag| flag.name.starts_with("node-cidr-mask-size-"));
    if has_family || is_dual_stack {
        findings
            .forbidden(
                &VALUE,
                &plain.field,
                "may not be set for two families, or beside the flag of one",
            )
            .hint("use node-cidr-mask-size-ipv4 and node-cidr-mask-size-ipv6")
            .deny_only_if(has_family || review.is_settled());
    }
}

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
        findings.invalid(&PLUGIN, &list.field, message).showing(name).deny_only_if(is_certain);
    }
}

fn check_pairs(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    let has = |name| flags.get(name).filter(|flag| !flag.value.is_empty());
    for (name, needed) in
        [("oidc-issuer-url", "oidc-client-id"), ("oidc-client-id", "oidc-issuer-url")]
    {
        if let Some(flag) = has(name).filter(|_| has(needed).is_none() && !config.is_patched) {
            findings.invalid(&VALUE, &flag.field, format!("needs {needed}"));
        }
    }
    for (file, replaced) in [
        ("authentication-config", "oidc-"),
        ("authorization-config", "authorization-mode"),
        ("authorization-config", "authorization-webhook-"),
    ] {
        if let Some(flag) = flags
            .all
            .iter()
            .find(|flag| flag.name.starts_with(replaced) && !flag.value.is_empty())
            .filter(|_| has(file).is_some())
        {
            findings.forbidden(&VALUE, &flag.field, format!("may not be set beside {file}"));
        }
    }
    if let Some(issuer) =
        flags.literal("oidc-issuer-url").filter(|flag| !flag.value.starts_with("https://"))
    {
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
            .deny_only_if(false);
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
            .deny_only_if(false);
    }
}
