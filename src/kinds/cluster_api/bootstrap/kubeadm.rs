//! The rules for kubeadm alone: what it checks before it starts, and what it would fail on later.

pub(super) mod ignition;
pub(super) mod named_files;
pub(super) mod patches;
pub(super) mod registry;
pub(super) mod volumes;

use std::net::IpAddr;

use super::subject::Subject;
use super::{despite_placeholders, gates};
use crate::model::Text;
use crate::model::bootstrap::Format;
use crate::model::bootstrap::kubeadm::{ClusterSettings, Kubeadm, Run};
use crate::policy::{Findings, rules};
use crate::syntax::names;

rules! {
    /// kubeadm refuses `all` together with the names of other preflight checks, on a machine that
    /// has already been installed.
    PREFLIGHT = deny "kubeadm-preflight" in "kubeadm-setting";
    /// `kubeadm init` refuses to skip a phase that it does not have. It is a warning unless the name
    /// is an add-on's, since newer releases add phases.
    PHASE = deny "kubeadm-phase" in "kubeadm-setting";
    /// `kubeadm init` refuses a name that a certificate cannot hold. It is a warning in an update,
    /// since machines that join do not check it.
    CERTIFICATE_NAME = deny "kubeadm-certificate-name" in "kubeadm-setting";
    /// `kubeadm init` refuses an endpoint that is a URL. API servers that listen on different ports
    /// are a warning.
    ENDPOINT = deny "kubeadm-endpoint" in "kubeadm-setting";
    /// etcd is either local or external, and a client certificate for it needs its key. Cluster API
    /// or `kubeadm init` refuses anything else.
    ETCD = deny "kubeadm-etcd" in "kubeadm-setting";
    /// Cluster API makes no bootstrap data for a worker that is told to join the control plane.
    WORKER = deny "kubeadm-worker" in "kubeadm-setting";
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

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let Some(kubeadm) = subject.kubeadm() else { return };
    if subject.format() == Format::Ignition {
        ignition::check(subject.bootstrap, findings);
    }
    check_ignored_checks(&kubeadm.join, findings);
    for run in kubeadm.runs() {
        patches::check(subject, &run.patch_folder.fields, findings);
    }
    if !subject.is_control_plane() {
        return;
    }
    check_ignored_checks(&kubeadm.init, findings);
    check_skipped_phases(&kubeadm.init, findings);
    check_ports(subject, kubeadm, findings);
    // A machine that joins reads these settings from the cluster, and does not validate them.
    findings.certain_if(!subject.may_be_running(), |findings| {
        check_cluster(&kubeadm.cluster, subject.minor(), findings);
    });
    registry::check(subject, &kubeadm.cluster.registries, findings);
    despite_placeholders(findings, |findings| volumes::check(subject, kubeadm, findings));
}

/// Cluster API finds these faults itself, so nothing on the machine can mend them.
pub(super) fn check_what_cluster_api_refuses(subject: &Subject<'_>, findings: &mut Findings) {
    let Some(kubeadm) = subject.kubeadm() else { return };
    let machines = subject.machines;
    let has_workers =
        !subject.is_control_plane() && machines.count > 0 && !machines.has_control_plane_label;
    if has_workers && kubeadm.joins_control_plane.is_written() {
        // Certain: cluster-api
        // `bootstrap/kubeadm/reconcilers/kubeadmconfig/kubeadmconfig_controller.go` makes no
        // bootstrap data for such a worker in `joinWorker`.
        findings.forbidden(&WORKER, &kubeadm.joins_control_plane, "may not be set for workers");
    }
    let local = &kubeadm.cluster.local_etcd;
    if subject.is_control_plane() && local.is_written && kubeadm.cluster.external_etcd.is_written {
        // Certain: cluster-api `controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go`
        // refuses both in `validateClusterConfiguration`. From v1.11 on, an empty one is none.
        findings
            .forbidden(&ETCD, local, "may not be set beside etcd.external")
            .certain_if(local.has_settings);
    }
}

fn check_ignored_checks(run: &Run, findings: &mut Findings) {
    let ignored = &run.ignored_checks;
    let is_all = |name: &Text| name.as_str().eq_ignore_ascii_case("all");
    let is_one_check = |name: &Text| !is_all(name) && !name.has_placeholder();
    if ignored.iter().any(is_all) && ignored.iter().any(is_one_check) {
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses it in
        // `ValidateIgnorePreflightErrors`.
        findings.invalid(&PREFLIGHT, ignored, r#"may not list other checks beside "all""#);
    }
}

fn check_skipped_phases(init: &Run, findings: &mut Findings) {
    for skipped in &init.skipped_phases {
        // A step within a phase is written as `PHASE/STEP`.
        let phase = skipped.as_str().split('/').next().unwrap_or_default();
        if !INIT_PHASES.contains(&phase) {
            // Certain: kubernetes `cmd/kubeadm/app/cmd/phases/workflow/runner.go` refuses an
            // unknown phase in `computePhaseRunFlags`.
            findings
                .invalid(&PHASE, skipped, "is not a phase of kubeadm init")
                .hint("the add-ons are addon/kube-proxy and addon/coredns")
                .certain_if(["kube-proxy", "coredns"].contains(&skipped.as_str()));
        }
    }
}

fn check_ports(subject: &Subject<'_>, kubeadm: &Kubeadm, findings: &mut Findings) {
    if kubeadm.join.port_number() != kubeadm.init.port_number() && !subject.is_patched() {
        let message =
            "differs from the first machine's port, so later API servers listen elsewhere";
        findings.invalid(&ENDPOINT, &kubeadm.join.api_server_port, message).doubtful();
    }
}

// Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses each of these
// in `ValidateClusterConfiguration`.
fn check_cluster(cluster: &ClusterSettings, minor: Option<u64>, findings: &mut Findings) {
    for name in cluster.certificate_names.iter().filter(|it| !suits_certificate(it.as_str())) {
        let message = "must be a DNS name or an address, without port or scheme";
        findings.invalid(&CERTIFICATE_NAME, name, message).showing(name.as_str());
    }
    for gate in &cluster.gates {
        despite_placeholders(findings, |findings| gates::check_of_kubeadm(gate, minor, findings));
    }
    let etcd = &cluster.external_etcd;
    if etcd.certificate_file.is_set() != etcd.key_file.is_set() {
        findings.invalid(&ETCD, etcd, "must have both certFile and keyFile, or neither");
    }
    if cluster.endpoint.as_str().contains('/') {
        findings.invalid(
            &ENDPOINT,
            &cluster.endpoint,
            "must be HOST or HOST:PORT, without a scheme",
        );
    }
}

fn suits_certificate(name: &str) -> bool {
    let name = name.to_lowercase();
    names::is_subdomain(name.strip_prefix("*.").unwrap_or(&name)) || name.parse::<IpAddr>().is_ok()
}
