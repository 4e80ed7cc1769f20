//! The arguments of the control plane's programs.

use super::contains_any;
use super::flag_values::{COMBINATION, VALUE};
use super::flags::{self, CommandLine};
use super::releases::{self, Names, Program};
use super::subject::Subject;
use crate::model::bootstrap::kubeadm::Kubeadm;
use crate::model::bootstrap::{Argument, Arguments};
use crate::policy::{Findings, rules};

rules! {
    /// The API server exits on an admission plug-in that its release does not have, even one that
    /// is only to be disabled.
    PLUGIN = deny "kubernetes-admission-plugin";
}

/// A file of settings, and the older flags that the API server refuses beside it.
struct SettingsFile {
    flag: &'static str,
    /// How the names of those flags start.
    replaces: &'static str,
}

const SETTINGS_FILES: [SettingsFile; 3] = [
    SettingsFile { flag: "authentication-config", replaces: "oidc-" },
    SettingsFile { flag: "authorization-config", replaces: "authorization-mode" },
    SettingsFile { flag: "authorization-config", replaces: "authorization-webhook-" },
];

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let bootstrap = subject.bootstrap;
    let mut check_line = |program, flags: &Arguments| {
        flags::check(&CommandLine { program, minor: subject.minor(), flags }, findings);
    };
    check_line(Program::ApiServer, &bootstrap.api_server);
    check_line(Program::ControllerManager, &bootstrap.controller_manager);
    check_line(Program::Scheduler, &bootstrap.scheduler);
    check_line(Program::Etcd, &bootstrap.etcd);

    check_plugins(&bootstrap.api_server, subject.minor(), findings);
    check_oidc(subject, findings);
    check_settings_files(&bootstrap.api_server, findings);
    if let Some(kubeadm) = subject.kubeadm() {
        check_access_of_nodes(&bootstrap.api_server, kubeadm, findings);
    }
    check_node_mask(subject, findings);
}

// Certain: apiserver `pkg/server/options/admission.go` refuses an unknown plug-in, and one that is
// in both lists, in `Validate`.
fn check_plugins(flags: &Arguments, minor: Option<u64>, findings: &mut Findings) {
    let enabled = flags.get("enable-admission-plugins");
    let enabled_names = Vec::from_iter(enabled.into_iter().flat_map(Argument::known_items));
    if let Some(list) = enabled {
        check_plugin_list(list, &[], minor, findings);
    }
    if let Some(list) = flags.get("disable-admission-plugins") {
        check_plugin_list(list, &enabled_names, minor, findings);
    }
}

fn check_plugin_list(
    list: &Argument,
    enabled_elsewhere: &[&str],
    minor: Option<u64>,
    findings: &mut Findings,
) {
    let field = &list.value;
    for name in list.known_items() {
        let lifespan = Names::AdmissionPlugins.find(name);
        let may_be_new =
            || releases::is_too_new(minor) && Names::AdmissionPlugins.similar_to(name).is_none();
        if let Some(absence) = lifespan.and_then(|lifespan| lifespan.absence(minor)) {
            findings.invalid(&PLUGIN, field, format!("is a plug-in that {absence}")).showing(name);
        } else if enabled_elsewhere.contains(&name) {
            findings.invalid(&PLUGIN, field, "is both enabled and disabled").showing(name);
        } else if lifespan.is_none() && !may_be_new() {
            findings.invalid(&PLUGIN, field, "is not a known plug-in").showing(name).doubtful();
        }
    }
}

fn check_oidc(subject: &Subject<'_>, findings: &mut Findings) {
    const ISSUER: &str = "oidc-issuer-url";
    const CLIENT: &str = "oidc-client-id";
    let flags = &subject.bootstrap.api_server;
    let given = flags.known(ISSUER).or(flags.known(CLIENT));
    let missing = [ISSUER, CLIENT].into_iter().find(|name| flags.value(name).is_empty());
    if let Some((given, missing)) = given.zip(missing).filter(|_| !subject.is_patched()) {
        // Certain: kubernetes `pkg/kubeapiserver/options/authentication.go` refuses half of the
        // pair in `Validate`.
        findings.invalid(&COMBINATION, &given.value, format!("needs {missing}"));
    }
    let is_https = |flag: &Argument| flag.received().to_ascii_lowercase().starts_with("https://");
    if let Some(issuer) = flags.known(ISSUER).filter(|issuer| !is_https(issuer)) {
        // Certain: apiserver `pkg/apis/apiserver/validation/validation.go` refuses another scheme
        // in `validateURL`.
        findings.invalid(&VALUE, &issuer.value, "must be an https URL");
    }
}

// Certain: kubernetes `pkg/kubeapiserver/options/authentication.go` refuses its own flags beside a
// file in `Validate`.
// Certain: kubernetes `pkg/kubeapiserver/options/authorization.go` does the same in `Validate`.
fn check_settings_files(flags: &Arguments, findings: &mut Findings) {
    for file in SETTINGS_FILES.iter().filter(|file| flags.known(file.flag).is_some()) {
        let mut replaced = flags.iter().filter(|flag| flag.name.starts_with(file.replaces));
        if let Some(flag) = replaced.find(|flag| flags.known(&flag.name).is_some()) {
            let message = format!("may not be set beside {}", file.flag);
            findings.forbidden(&COMBINATION, &flag.value, message);
        }
    }
}

/// Reports flags with which the API server starts, but kubeadm's nodes cannot join.
fn check_access_of_nodes(flags: &Arguments, kubeadm: &Kubeadm, findings: &mut Findings) {
    let admits_nodes = |mode: &str| ["RBAC", "AlwaysAllow", "Webhook"].contains(&mode);
    if let Some(modes) = flags.known("authorization-mode")
        && !modes.known_items().any(admits_nodes)
    {
        let message = "replaces kubeadm's Node,RBAC, without which no node can join";
        findings.invalid(&VALUE, &modes.value, message).doubtful();
    }
    // Discovery by a file needs no anonymous access, and a patch can change the probes.
    let is_adapted = kubeadm.discovers_by_file || kubeadm.init.patch_folder.is_written;
    if let Some(flag) = flags.get("anonymous-auth")
        && flag.received() == "false"
        && !is_adapted
    {
        let message = "makes the API server's own probes and each node's discovery fail";
        findings.invalid(&VALUE, &flag.value, message).doubtful();
    }
}

/// `node-cidr-mask-size` names no address family. So the controller manager refuses it in a
/// dual-stack cluster, and beside a flag that does name one.
fn check_node_mask(subject: &Subject<'_>, findings: &mut Findings) {
    let flags = &subject.bootstrap.controller_manager;
    let mask = |name| flags.known(name).filter(|flag| flag.received() != "0");
    let Some(plain_mask) = mask("node-cidr-mask-size") else { return };
    let allocates = flags.value("allocate-node-cidrs");
    let is_controller_off = contains_any(flags.value("controllers"), &["-nodeipam", "-node-ipam"]);
    if allocates.eq_ignore_ascii_case("false") || is_controller_off {
        return;
    }

    let cluster = subject.machines.cluster.as_ref();
    let ranges_of_cluster = cluster.map_or(0, |cluster| cluster.pod_ranges.items().len());
    let of_kubeadm = subject.kubeadm().map_or("", |it| it.cluster.networking.pod_ranges.as_str());
    let own_ranges = flags.get("cluster-cidr").map_or(of_kubeadm, Argument::received);
    let is_dual_stack =
        if own_ranges.is_empty() { ranges_of_cluster > 1 } else { own_ranges.contains(',') };
    let has_family_mask =
        mask("node-cidr-mask-size-ipv4").or(mask("node-cidr-mask-size-ipv6")).is_some();
    if !has_family_mask && !is_dual_stack {
        return;
    }

    // By default the allocation is on only in a cluster that has a range for its Pods.
    let is_allocating = allocates == "true" || allocates.is_empty() && ranges_of_cluster > 0;
    // kubeadm's own setting proves nothing, since newer releases of Cluster API drop it.
    let are_ranges_certain = flags.has("cluster-cidr") || ranges_of_cluster > 1;
    let message = "may not be set in a dual-stack cluster, or beside a mask for IPv4 or IPv6";
    // Certain: kubernetes `cmd/kube-controller-manager/app/core.go` refuses both in
    // `setNodeCIDRMaskSizes`.
    findings
        .forbidden(&COMBINATION, &plain_mask.value, message)
        .hint("use node-cidr-mask-size-ipv4 and node-cidr-mask-size-ipv6")
        .certain_if(is_allocating && (has_family_mask || are_ranges_certain));
}
