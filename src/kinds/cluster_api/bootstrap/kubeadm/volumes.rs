//! The paths in the control plane's flags, against the volumes of its pods.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::named_files::{self, NamedFile};
use crate::kinds::cluster_api::bootstrap::flags::CommandLine;
use crate::kinds::cluster_api::bootstrap::releases::Program;
use crate::kinds::cluster_api::bootstrap::subject::Subject;
use crate::model::List;
use crate::model::bootstrap::Arguments;
use crate::model::bootstrap::kubeadm::{ClusterSettings, Kubeadm, Volume};
use crate::policy::{Findings, rules};
use crate::syntax::names;
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// The program runs in a pod, and exits if a file that it reads is not mounted there. A
    /// file that nothing is seen to write is only a warning, since the image may have it.
    VOLUME = deny "kubeadm-volume";
    /// The kubelet does not start a pod in which a volume has a malformed name, or two have the
    /// same mount point. Of two volumes with one name, kubeadm keeps only the last.
    ENTRY = deny "kubeadm-volume-entry" in "kubeadm-volume";
}

/// Each flag is compared with each volume, so any further ones are not read.
const MOST_VOLUMES: usize = 256;
/// The flags that name a file without which the program exits. [`is_read`] knows some more.
const FILE_FLAGS: &[&str] = &[
    "admission-control-config-file",
    "audit-policy-file",
    "authentication-config",
    "authentication-token-webhook-config-file",
    "authorization-config",
    "authorization-policy-file",
    "authorization-webhook-config-file",
    "cloud-config",
    "config",
    "egress-selector-config-file",
    "encryption-provider-config",
    "token-auth-file",
];
const SYSTEM_CERTIFICATES: [&str; 5] = [
    "/etc/ssl/certs",
    "/etc/pki",
    "/etc/ca-certificates",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];
const USUAL_CERTIFICATE_FOLDER: &str = "/etc/kubernetes/pki";
const LAST_WITH_CLOUD_VOLUME_PLUGINS: u64 = 31;
const FIRST_WITH_TRACING_ON: u64 = 27;

/// A path of the machine, and where a pod has it.
#[derive(Clone, Copy)]
struct PodMount<'a> {
    on_machine: &'a str,
    in_pod: &'a str,
}

pub(super) fn check(subject: &Subject<'_>, kubeadm: &Kubeadm, findings: &mut Findings) {
    let may_gain_volumes = subject.is_patched()
        || kubeadm.runs().iter().any(|run| run.patch_folder.is_written)
        || subject.scripts.preparation.contains("manifests");
    let bootstrap = subject.bootstrap;
    let cluster = &kubeadm.cluster;
    let mut check_pod = |program, flags: &Arguments, volumes: &List<Volume>| {
        let volumes = Vec::from_iter(volumes.iter().take(MOST_VOLUMES));
        check_entries(&volumes, findings);
        let pod = Pod {
            line: CommandLine { program, minor: subject.minor(), flags },
            mounts: mounts_of(program, &volumes, cluster),
            may_gain_volumes,
        };
        pod.check_paths(subject, findings);
    };
    check_pod(Program::ApiServer, &bootstrap.api_server, &cluster.api_server_volumes);
    check_pod(
        Program::ControllerManager,
        &bootstrap.controller_manager,
        &cluster.controller_manager_volumes,
    );
    check_pod(Program::Scheduler, &bootstrap.scheduler, &cluster.scheduler_volumes);
}

/// The extra `volumes`, and the folders of certificates that kubeadm mounts by itself.
fn mounts_of<'a>(
    program: Program,
    volumes: &[&'a Volume],
    cluster: &'a ClusterSettings,
) -> Vec<PodMount<'a>> {
    let mut mounts = Vec::from_iter(volumes.iter().map(|volume| PodMount {
        on_machine: volume.host_path.as_str(),
        in_pod: volume.mount_path.as_str(),
    }));
    if program != Program::Scheduler {
        let written = cluster.certificate_folder.as_str();
        let of_cluster = if written.is_empty() { USUAL_CERTIFICATE_FOLDER } else { written };
        let etcd = &cluster.external_etcd;
        let of_etcd = [&etcd.authority_file, &etcd.certificate_file, &etcd.key_file]
            .into_iter()
            .filter_map(|file| Path::new(file.as_str()).parent()?.to_str())
            .filter(|folder| !folder.is_empty());
        let folders = SYSTEM_CERTIFICATES.into_iter().chain([of_cluster]).chain(of_etcd);
        mounts.extend(folders.map(|folder| PodMount { on_machine: folder, in_pod: folder }));
    }
    mounts
}

/// The pod in which one program of the control plane runs.
struct Pod<'a> {
    line: CommandLine<'a>,
    mounts: Vec<PodMount<'a>>,
    /// Whether a patch or a command may add volumes that are not in view.
    may_gain_volumes: bool,
}

impl Pod<'_> {
    fn check_paths(&self, subject: &Subject<'_>, findings: &mut Findings) {
        let mut mounted_paths = self.mounts.iter().flat_map(|it| [it.on_machine, it.in_pod]);
        if mounted_paths.any(has_placeholder) {
            return;
        }
        for flag in self.line.flags.iter().filter(|flag| is_plain_path(flag.received())) {
            let is_read = is_read(&self.line, &flag.name);
            match self.path_on_machine(flag.received()) {
                Some(path) if is_read => {
                    named_files::check(subject, &NamedFile { flag, path: &path }, findings);
                }
                None if self.may_gain_volumes || flag.received().starts_with("/dev/") => {}
                None if is_read => {
                    // Certain: kubernetes `cmd/kubeadm/app/phases/controlplane/volumes.go` mounts
                    // no other settings in `getHostPathVolumesForTheControlPlane`.
                    findings
                        .invalid(&VOLUME, &flag.value, "names a file that is not in the pod")
                        .hint("add it to extraVolumes");
                }
                None if flag.name == "audit-log-path" => {
                    let message = "is in no volume, so the log is lost when the container ends";
                    findings.invalid(&VOLUME, &flag.value, message).doubtful();
                }
                _ => {}
            }
        }
    }

    /// Where a path of the pod lies on the machine. Of several mounts above it, the deepest counts.
    fn path_on_machine(&self, in_pod: &str) -> Option<PathBuf> {
        let through = |mount: &PodMount<'_>| {
            // The kubelet takes a relative mount point from the root.
            let below = Path::new(in_pod).strip_prefix(Path::new("/").join(mount.in_pod)).ok()?;
            Some((mount.in_pod.len(), Path::new(mount.on_machine).join(below)))
        };
        self.mounts.iter().filter_map(through).max().map(|(_depth, path)| path)
    }
}

fn is_plain_path(text: &str) -> bool {
    text.starts_with('/') && !text.contains("..") && !has_placeholder(text)
}

/// Whether the program opens the file that `flag` names, and exits without it.
fn is_read(line: &CommandLine<'_>, flag: &str) -> bool {
    let has = |name| line.flags.known(name).is_some();
    match flag {
        // The controller manager reads this file only for a built-in cloud provider. The API server
        // always reads it.
        "cloud-config" if line.program == Program::ControllerManager => {
            let is_built_in =
                has("cloud-provider") && line.flags.value("cloud-provider") != "external";
            let has_plugins = line.minor.is_some_and(|it| it <= LAST_WITH_CLOUD_VOLUME_PLUGINS);
            is_built_in || has_plugins && has("external-cloud-volume-plugin")
        }
        "audit-webhook-config-file" => has("audit-policy-file"),
        "oidc-ca-file" => has("oidc-issuer-url"),
        "tracing-config-file" => {
            let gates = line.flags.value("feature-gates");
            if gates.contains("APIServerTracing") {
                gates.contains("APIServerTracing=true")
            } else {
                line.minor >= Some(FIRST_WITH_TRACING_ON)
            }
        }
        _ => FILE_FLAGS.contains(&flag),
    }
}

// Certain: kubernetes `pkg/kubelet/config/common.go` drops a static pod with such a name or mount
// point in `tryDecodeSinglePod`.
fn check_entries(volumes: &[&Volume], findings: &mut Findings) {
    let mut earlier_names = HashSet::new();
    let mut earlier_points = HashSet::new();
    // Of the volumes that share a name, kubeadm keeps the last.
    let kept_points: HashMap<&str, &str> =
        volumes.iter().map(|it| (it.name.as_str(), it.mount_path.as_str())).collect();
    for Volume { name, mount_path, .. } in volumes {
        let point = mount_path.as_str();
        if !earlier_names.insert(name.as_str()) {
            findings.duplicate(&ENTRY, name, "replaces an earlier volume of this name").doubtful();
        } else if !earlier_points.insert(Path::new(point)) {
            // The kubelet compares the texts, so to it `/a/` is not `/a`.
            let is_repeated = kept_points.values().filter(|other| **other == point).count() > 1;
            findings
                .duplicate(&ENTRY, mount_path, "is the mount point of an earlier volume")
                .certain_if(is_repeated);
        } else if is_malformed_name(name.as_str()) {
            findings.invalid(&ENTRY, name, "must have only lower-case letters, digits and '-'");
        }
    }
}

fn is_malformed_name(name: &str) -> bool {
    let is_dns_label = names::is_subdomain(name) && !name.contains('.');
    !name.is_empty() && !has_placeholder(name) && !is_dns_label
}
