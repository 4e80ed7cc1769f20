//! What kubeadm itself checks before it starts, and what it would fail on later.

use super::arguments::GATE;
use super::{Config, Format, certainty, kube_vip, releases};
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, Findings, rules};
use crate::syntax::{document, names};

rules! {
    /// kubeadm refuses this setting, on a machine that has already been installed. What only
    /// `kubeadm init` refuses is a warning on an update, since later machines join.
    SETTING = deny "kubeadm-setting";
    /// kubeadm cannot pull its images from here. k8s.gcr.io and mirrors are only a warning: in any
    /// registry but the default one, CoreDNS is looked for without its folder.
    REGISTRY = deny "kubeadm-registry";
    /// kubeadm ignores this patch, or stops on it. A patch is named
    /// `TARGET[SUFFIX][+TYPE].yaml` or `.json`, and its folder must exist.
    PATCH = warn "kubeadm-patch";
}

const INIT_PHASES: &[&str] = &[
    "preflight",
    "certs",
    "kubeconfig",
    "etcd",
    "control-plane",
    "kubelet-start",
    "wait-control-plane",
    "upload-config",
    "upload-certs",
    "mark-control-plane",
    "bootstrap-token",
    "kubelet-finalize",
    "addon",
    "show-join-command",
];
/// Each target, and the release that brought it.
const PATCH_TARGETS: [(&str, u64); 6] = [
    ("etcd", 0),
    ("kube-apiserver", 0),
    ("kube-controller-manager", 0),
    ("kube-scheduler", 0),
    ("kubeletconfiguration", 25),
    ("corednsdeployment", 31),
];

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    let [init, join] =
        ["initConfiguration", "joinConfiguration"].map(|phase| config.spec.get(phase));
    if config.is_control_plane {
        check_ignored_errors(&init, findings);
    }
    check_ignored_errors(&join, findings);
    for phase in [&init, &join] {
        check_patches(config, &phase.get("patches.directory"), findings);
    }
    if !config.is_control_plane {
        return;
    }
    for name in init
        .get("skipPhases")
        .items()
        .filter(|name| !INIT_PHASES.contains(&name.str().split('/').next().unwrap_or_default()))
    {
        let is_addon = ["kube-proxy", "coredns"].contains(&name.str());
        // Certain: kubernetes `cmd/kubeadm/app/cmd/phases/workflow/runner.go` refuses an unknown
        // phase in `computePhaseRunFlags`.
        findings
            .invalid(&SETTING, &name, "is no phase of kubeadm init")
            .hint("add-ons are addon/kube-proxy and addon/coredns")
            .certain_if(is_addon);
    }
    let port = join.get("controlPlane.localAPIEndpoint.bindPort");
    if port.int().filter(|port| *port != 0).unwrap_or(6443) != kube_vip::bind_port(config.spec)
        && !config.is_patched
    {
        findings
            .invalid(
                &SETTING,
                &port,
                "differs from the first machine's, so later API servers listen elsewhere",
            )
            .doubtful();
    }
    let cluster = config.spec.get("clusterConfiguration");
    let mut at_init = Findings::default();
    check_cluster(&cluster, config.machines.minor, &mut at_init);
    // A machine that joins reads these settings from the cluster, and does not validate them.
    certainty::deny_only_if(!config.may_be_running, at_init, findings);
    check_registry(config, &cluster, findings);
}

/// Cluster API finds these faults itself, so nothing on the machine can mend them.
pub(super) fn check_what_cluster_api_refuses(config: &Config<'_>, findings: &mut Findings) {
    let (spec, machines) = (config.spec, config.machines);
    let (local, joined) =
        (spec.get("clusterConfiguration.etcd.local"), spec.get("joinConfiguration.controlPlane"));
    if !config.is_control_plane {
        if joined.is_set() && machines.count > 0 && !machines.has_control_plane_label {
            // Certain: cluster-api
            // `bootstrap/kubeadm/reconcilers/kubeadmconfig/kubeadmconfig_controller.go` makes no
            // bootstrap data for such a worker in `joinWorker`.
            findings.forbidden(&SETTING, &joined, "may not be set for workers");
        }
    } else if local.is_set() && spec.get("clusterConfiguration.etcd.external").is_set() {
        // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go`
        // refuses both in `validateClusterConfiguration`. From v1.11 on, an empty one is none.
        findings
            .forbidden(&SETTING, &local, "may not be set beside etcd.external")
            .certain_if(local.texts().iter().any(Field::is_set));
    }
}

fn check_ignored_errors(phase: &Field<'_>, findings: &mut Findings) {
    let ignored = phase.get("nodeRegistration.ignorePreflightErrors");
    let is_all = |name: Field<'_>| name.str().eq_ignore_ascii_case("all");
    let is_other = |name: Field<'_>| !has_placeholder(name.str()) && !is_all(name);
    if ignored.items().any(is_all) && ignored.items().any(is_other) {
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses it in
        // `ValidateIgnorePreflightErrors`.
        findings.invalid(&SETTING, &ignored, "may not list other checks beside all");
    }
}

// Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses each of these
// in `ValidateClusterConfiguration`.
fn check_cluster(cluster: &Field<'_>, minor: Option<u64>, findings: &mut Findings) {
    for name in ["apiServer.certSANs", "etcd.local.serverCertSANs", "etcd.local.peerCertSANs"]
        .into_iter()
        .flat_map(|list| cluster.get(list).items())
    {
        let text = name.str().to_lowercase();
        if !names::is_subdomain(text.strip_prefix("*.").unwrap_or(&text))
            && text.parse::<std::net::IpAddr>().is_err()
        {
            findings
                .invalid(
                    &SETTING,
                    &name,
                    "must be a DNS name or an address, without port or scheme",
                )
                .showing(name.str());
        }
    }
    for (name, field) in cluster.get("featureGates").members().take(64) {
        let (message, is_certain) = match releases::find("kubeadm-gate", name)
            .map(|life| life.absence(minor))
        {
            Some(None) => continue,
            Some(Some(absence)) => (format!("is a gate that {absence}"), true),
            None if releases::find("gate", name).is_some() => (
                "is no gate of kubeadm's own; pass it in each program's feature-gates".to_owned(),
                true,
            ),
            None => (
                "is no known gate of kubeadm".to_owned(),
                minor.is_some_and(|minor| minor <= releases::NEWEST),
            ),
        };
        findings.forbidden(&GATE, &field, message).certain_if(is_certain);
    }
    let external = cluster.get("etcd.external");
    if external.get("certFile").is_set() != external.get("keyFile").is_set() {
        findings.invalid(&SETTING, &external, "must have both certFile and keyFile, or neither");
    }
    let endpoint = cluster.get("controlPlaneEndpoint");
    if endpoint.str().contains('/') {
        findings.invalid(&SETTING, &endpoint, "must be HOST or HOST:PORT, without a scheme");
    }
}

fn check_registry(config: &Config<'_>, cluster: &Field<'_>, findings: &mut Findings) {
    let [main, dns, etcd] =
        ["imageRepository", "dns.imageRepository", "etcd.local.imageRepository"]
            .map(|field| cluster.get(field));
    for registry in [&main, &dns, &etcd]
        .into_iter()
        .filter(|it| it.str().contains("://") || it.str().ends_with('/'))
    {
        // A running cluster may do without CoreDNS, and a machine that joins does not need it.
        let may_be_unused = config.may_be_running && std::ptr::eq(registry, &dns);
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses what
        // makes no image's name in `ValidateImageRepository`.
        findings
            .invalid(&REGISTRY, registry, "must have no scheme and no final /")
            .showing(registry.str())
            .certain_if(!may_be_unused);
    }
    if main.str() == "k8s.gcr.io" && config.machines.minor >= Some(25) {
        findings
            .invalid(&REGISTRY, &main, "is frozen, and serves this release only through a redirect")
            .hint("leave it out, for registry.k8s.io")
            .doubtful();
    } else if ["/registry.k8s.io", "/k8s.gcr.io"].iter().any(|end| main.str().ends_with(end))
        && !dns.is_set()
        && !config.is_patched
    {
        findings
            .invalid(&REGISTRY, &main, "is a mirror, where CoreDNS lies one folder deeper")
            .hint("set dns.imageRepository to it, with /coredns added")
            .doubtful();
    }
}

fn check_patches(config: &Config<'_>, directory: &Field<'_>, findings: &mut Findings) {
    let folder = directory.str().trim_end_matches('/');
    if folder.is_empty() || config.format == Format::Other {
        return;
    }
    if !config.written.contains(folder) && !config.may_prepare("patches") {
        findings.invalid(
            &PATCH,
            directory,
            "is made by no file or command, and kubeadm stops if it is missing",
        );
    }
    for file in config.files() {
        let Some(name) = file
            .text("path")
            .strip_prefix(folder)
            .and_then(|rest| rest.strip_prefix('/'))
            .filter(|name| !name.contains('/'))
        else {
            continue;
        };
        let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".json"));
        let kind = stem.and_then(|stem| stem.split_once('+')).map(|(_, kind)| kind);
        let is_list = || {
            document::parse(file.text("content"))
                .iter()
                .flatten()
                .all(|patch| patch.value.is_array())
        };
        let message = match PATCH_TARGETS.iter().find(|(target, _)| name.starts_with(target)) {
            _ if name.starts_with('.') => continue,
            None => "is ignored, as its name starts with no target".to_owned(),
            _ if stem.is_none() => "is ignored, as it ends in neither .yaml nor .json".to_owned(),
            Some((_, since)) if config.machines.minor.is_some_and(|minor| minor < *since) => {
                format!("is ignored before v1.{since}")
            }
            _ if kind.is_some_and(|kind| !["json", "merge", "strategic"].contains(&kind)) => {
                "must have +json, +merge or +strategic".to_owned()
            }
            _ if kind == Some("json") && !file.get("encoding").is_set() && !is_list() => {
                "says +json, so the file must hold a list of operations".to_owned()
            }
            _ => continue,
        };
        findings.invalid(&PATCH, &file.get("path"), message);
    }
}
