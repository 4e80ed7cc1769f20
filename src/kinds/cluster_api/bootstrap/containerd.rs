//! containerd's settings among the files.

use super::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::{File, Format};
use crate::policy::{Findings, rules};

rules! {
    /// containerd is running already when cloud-init writes this file, and reads it only when it
    /// starts.
    RESTART = warn "containerd-restart" in "containerd-config";
    /// With these settings for a registry's mirror, containerd cannot pull images.
    MIRROR = warn "containerd-mirror" in "containerd-config";
    /// From version 2 of its file on, containerd does not start with a plug-in's short name.
    PLUGIN = warn "containerd-plugin" in "containerd-config";
    /// containerd and the kubelet must manage cgroups in the same way, or pods keep restarting.
    CGROUPS = warn "containerd-cgroups" in "containerd-config";
}

const FOLDER: &str = "/etc/containerd/";
const MAIN_FILE: &str = "/etc/containerd/config.toml";
/// From this minor release on, kubeadm gives the kubelet systemd's cgroups by default.
const FIRST_WITH_SYSTEMD_CGROUPS: u64 = 22;

/// The lines of a TOML file without comments or spaces, and with double quotes only.
struct Toml(Vec<String>);

impl Toml {
    fn of(content: &Text) -> Self {
        let compact = |line: &str| line.replace([' ', '\t'], "").replace('\'', "\"");
        Self(content.as_str().lines().map(compact).filter(|line| !line.starts_with('#')).collect())
    }

    fn has(&self, start: &str) -> bool {
        self.after(start).next().is_some()
    }

    /// The rest of each line that has this `start`.
    fn after<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |line| line.strip_prefix(start))
    }
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    for file in subject.files() {
        let path = file.path.as_str();
        let is_containerds = path.starts_with(FOLDER) && path.ends_with(".toml");
        let Some(content) = file.plain_content().filter(|_| is_containerds) else { continue };
        let toml = Toml::of(content);
        // containerd reads a registry's hosts anew for each pull.
        if path.ends_with("/hosts.toml") {
            check_hosts(content, &toml, findings);
            continue;
        }
        if subject.format() == Format::CloudConfig && !subject.may_prepare("containerd") {
            findings
                .invalid(&RESTART, &file.path, "is not read until containerd restarts")
                .hint("run systemctl restart containerd before Kubernetes is set up");
        }
        check_settings(content, &toml, findings);
        check_cgroups(subject, file, &toml, findings);
    }
}

fn check_hosts(content: &Text, toml: &Toml, findings: &mut Findings) {
    let has_path_below_v2 =
        |url: &str| url.split_once("/v2/").is_some_and(|(_, rest)| !rest.starts_with('"'));
    if toml.after("[host.").any(has_path_below_v2) && !toml.has("override_path=true") {
        let message = "needs override_path = true, or a second /v2 is added to the mirror's path";
        findings.invalid(&MIRROR, content, message);
    }
}

fn check_settings(content: &Text, toml: &Toml, findings: &mut Findings) {
    let lists_mirrors = toml.after("[").any(|table| table.contains(".registry.mirrors"));
    if lists_mirrors && toml.has("config_path=\"/") {
        let message = "has both registry.mirrors and config_path, so the CRI plug-in does not load";
        findings.invalid(&MIRROR, content, message);
    }
    let needs_full_names = toml.has("version=2") || toml.has("version=3");
    let has_short_name = toml.after("[plugins.").any(|name| !name.starts_with("\"io.containerd."));
    if needs_full_names && has_short_name {
        let message = "must name each plug-in in full, as io.containerd.TYPE.VERSION.NAME";
        findings.invalid(&PLUGIN, content, message);
    }
}

fn check_cgroups(subject: &Subject<'_>, file: &File, toml: &Toml, findings: &mut Findings) {
    let mut drivers = subject.nodes().filter_map(|node| node.kubelet.get("cgroup-driver"));
    let kubelet_without_systemd = drivers.find(|driver| driver.received() == "cgroupfs");
    let containerd_uses_systemd = toml.has("SystemdCgroup=true");
    if let Some(driver) = kubelet_without_systemd {
        if containerd_uses_systemd {
            let message = "is cgroupfs, but containerd has SystemdCgroup = true";
            findings.invalid(&CGROUPS, &driver.value, message);
        }
        return;
    }
    let is_whole_configuration = file.path.as_str() == MAIN_FILE
        && file.content.is_set()
        && !file.appends.is_true()
        && !toml.has("imports");
    let kubelet_uses_systemd = subject.minor() >= Some(FIRST_WITH_SYSTEMD_CGROUPS);
    if is_whole_configuration
        && kubelet_uses_systemd
        && !containerd_uses_systemd
        && !subject.may_prepare("Systemd")
    {
        let message = "lacks SystemdCgroup = true, while the kubelet uses systemd's cgroups";
        findings.invalid(&CGROUPS, &file.content, message);
    }
}
