//! containerd's settings among the files.

use super::{Config, Format, kubelet};
use crate::policy::{Findings, rules};

rules! {
    /// containerd does not start with this file, does not read it, or then disagrees with the
    /// kubelet. It is running already when cloud-init writes the file.
    CONFIG = warn "containerd-config";
}

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    if config.format == Format::Other {
        return;
    }
    let flags = kubelet::arguments(config);
    let cgroupfs = flags
        .iter()
        .find_map(|flags| flags.get("cgroup-driver").filter(|flag| flag.value == "cgroupfs"));
    for file in config.files().filter(|file| {
        file.text("path").starts_with("/etc/containerd/") && !file.get("encoding").is_set()
    }) {
        let (path, content) = (file.get("path"), file.get("content"));
        let lines =
            content.str().lines().map(|line| line.replace([' ', '\t'], "").replace('\'', "\""));
        let lines = Vec::from_iter(lines.filter(|line| !line.starts_with('#')));
        let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
        if path.str().ends_with("/hosts.toml") {
            let is_deep = |line: &String| {
                line.starts_with("[host.")
                    && line.split_once("/v2/").is_some_and(|(_, rest)| !rest.starts_with('"'))
            };
            if lines.iter().any(is_deep) && !has("override_path=true") {
                findings.invalid(
                    &CONFIG,
                    &content,
                    "needs override_path = true, or a second /v2 is added to the mirror's path",
                );
            }
            continue;
        }
        let is_whole = path.str() == "/etc/containerd/config.toml" && !file.get("append").flag();
        if !path.str().ends_with(".toml") {
            continue;
        } else if config.format == Format::CloudConfig && !config.may_prepare("containerd") {
            findings
                .invalid(&CONFIG, &path, "is not read until containerd restarts")
                .hint("add systemctl restart containerd to preKubeadmCommands");
        }
        if has("config_path=\"/")
            && lines.iter().any(|line| line.starts_with('[') && line.contains(".registry.mirrors"))
        {
            findings.invalid(
                &CONFIG,
                &content,
                "has both registry.mirrors and config_path, so the CRI plug-in does not load",
            );
        }
        let is_short = |line: &String| {
            line.strip_prefix("[plugins.").is_some_and(|name| !name.starts_with("\"io.containerd."))
        };
        if (has("version=2") || has("version=3")) && lines.iter().any(is_short) {
            findings.invalid(
                &CONFIG,
                &content,
                "must name each plug-in in full, as io.containerd.TYPE.VERSION.NAME",
            );
        }
        let uses_systemd = has("SystemdCgroup=true");
        if let Some(flag) = cgroupfs.filter(|_| uses_systemd) {
            findings.invalid(
                &CONFIG,
                &flag.field,
                "differs from containerd's, which has SystemdCgroup = true",
            );
        } else if is_whole
            && content.is_set()
            && cgroupfs.is_none()
            && !uses_systemd
            && !has("imports")
            && config.machines.minor >= Some(22)
            && !config.may_prepare("Systemd")
        {
            findings.invalid(
                &CONFIG,
                &content,
                "lacks SystemdCgroup = true, while the kubelet uses systemd's cgroups",
            );
        }
    }
}
