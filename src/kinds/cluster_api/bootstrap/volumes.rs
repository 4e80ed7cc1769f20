//! The files that the control plane's flags name, against its volumes and the machine's files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base64::Engine;

use super::Config;
use super::arguments::Arguments;
use crate::checks::first_boot::encoding::PADDED_BASE64;
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, Findings, Json, rules};
use crate::syntax::{document, names};

rules! {
    /// The program runs in a pod, and exits if a file that it reads is not mounted there. A
    /// file that nothing is seen to write is only a warning, since the image may have it.
    VOLUME = deny "kubeadm-volume";
    /// The API server cannot read this file, and exits.
    FILE = deny "kubeadm-file";
}

const FILE_FLAGS: &[&str] = &[
    "admission-control-config-file",
    "audit-policy-file",
    "audit-webhook-config-file",
    "authentication-config",
    "authentication-token-webhook-config-file",
    "authorization-config",
    "authorization-policy-file",
    "authorization-webhook-config-file",
    "cloud-config",
    "config",
    "egress-selector-config-file",
    "encryption-provider-config",
    "oidc-ca-file",
    "token-auth-file",
    "tracing-config-file",
];
const SYSTEM_CERTIFICATES: [&str; 5] = [
    "/etc/ssl/certs",
    "/etc/pki",
    "/etc/ca-certificates",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    let cluster = config.spec.get("clusterConfiguration");
    let certificates = Some(cluster.text("certificatesDir"))
        .filter(|dir| !dir.is_empty())
        .unwrap_or("/etc/kubernetes/pki");
    let has_patches = ["initConfiguration.patches", "joinConfiguration.patches"]
        .iter()
        .any(|it| config.spec.get(it).is_set())
        || config.preparation.contains("manifests");
    for name in ["apiServer", "controllerManager", "scheduler"] {
        let component = cluster.get(name);
        let volumes = Vec::from_iter(component.get("extraVolumes").items().take(256));
        check_names(&volumes, findings);
        let etcd = ["etcd.external.caFile", "etcd.external.certFile", "etcd.external.keyFile"]
            .into_iter()
            .filter_map(|file| Path::new(cluster.text(file)).parent()?.to_str())
            .filter(|dir| !dir.is_empty());
        let usual = SYSTEM_CERTIFICATES
            .into_iter()
            .chain([certificates])
            .chain(etcd)
            .filter(|_| name != "scheduler")
            .map(|dir| (dir, dir));
        let mounts = Vec::from_iter(
            volumes.iter().map(|it| (it.text("mountPath"), it.text("hostPath"))).chain(usual),
        );
        if mounts
            .iter()
            .any(|(inside, outside)| has_placeholder(inside) || has_placeholder(outside))
        {
            continue;
        }
        let flags = Arguments::of(&component.get("extraArgs"));
        let is_plain_path =
            |text: &str| text.starts_with('/') && !text.contains("..") && !has_placeholder(text);
        for flag in flags.all.iter().filter(|flag| is_plain_path(flag.value)) {
            let mounted = mounts.iter().filter_map(|(inside, outside)| {
                // The kubelet takes a relative mount point from the root.
                let below = Path::new(flag.value).strip_prefix(Path::new("/").join(inside)).ok()?;
                Some((inside.len(), Path::new(outside).join(below)))
            });
            let is_read = is_read(name, flag.name, &flags, config.machines.minor);
            match mounted.max().map(|(_, path)| path) {
                None if has_patches || config.is_patched || flag.value.starts_with("/dev/") => {}
                // Certain: kubernetes `cmd/kubeadm/app/phases/controlplane/volumes.go` mounts
                // no other settings in `getHostPathVolumesForTheControlPlane`.
                None if is_read => {
                    _ = findings
                        .invalid(&VOLUME, &flag.field, "names a file that is not in the pod")
                        .hint("add it to extraVolumes")
                }
                None if flag.name == "audit-log-path" => {
                    findings
                        .invalid(
                            &VOLUME,
                            &flag.field,
                            "is in no volume, so the log goes with the container",
                        )
                        .doubtful();
                }
                Some(path) if is_read => {
                    check_file(config, flag.name, &flag.field, &path, findings)
                }
                _ => {}
            }
        }
    }
}

/// Whether the program of `component` opens the file that `flag` names, and exits without it.
fn is_read(component: &str, flag: &str, flags: &Arguments<'_>, minor: Option<u64>) -> bool {
    let has = |name| flags.literal(name).is_some();
    match flag {
        // Only a built-in provider reads it here. The API server reads it with any provider.
        "cloud-config" if component == "controllerManager" => {
            has("cloud-provider") && flags.value("cloud-provider") != "external"
                || has("external-cloud-volume-plugin") && minor.is_some_and(|minor| minor <= 31)
        }
        "audit-webhook-config-file" => has("audit-policy-file"),
        "oidc-ca-file" => has("oidc-issuer-url"),
        "tracing-config-file" => {
            let gates = flags.value("feature-gates");
            gates.contains("APIServerTracing=true")
                || minor >= Some(27) && !gates.contains("APIServerTracing")
        }
        _ => FILE_FLAGS.contains(&flag),
    }
}

// Certain: kubernetes `pkg/kubelet/config/common.go` drops a static pod with such a name or mount
// point in `tryDecodeSinglePod`.
fn check_names(volumes: &[Field<'_>], findings: &mut Findings) {
    let (mut names, mut paths) = (HashSet::new(), HashSet::new());
    // Of the volumes that share a name, kubeadm keeps the last.
    let kept: HashMap<_, _> =
        volumes.iter().map(|it| (it.text("name"), it.text("mountPath"))).collect();
    for volume in volumes {
        let (name, path) = (volume.get("name"), volume.get("mountPath"));
        if !names.insert(name.str()) {
            findings
                .duplicate(&VOLUME, &name, "replaces an earlier volume of this name")
                .doubtful();
        } else if !paths.insert(Path::new(path.str())) {
            // The kubelet compares the texts, so to it `/a/` is not `/a`.
            let is_repeated = kept.values().filter(|other| **other == path.str()).count() > 1;
            findings
                .duplicate(&VOLUME, &path, "is the mount point of an earlier volume")
                .certain_if(is_repeated);
        } else if name.is_set()
            && !has_placeholder(name.str())
            && (!names::is_subdomain(name.str()) || name.str().contains('.'))
        {
            findings.invalid(&VOLUME, &name, "must have only lower-case letters, digits and '-'");
        }
    }
}

/// `path` is where the flag's file lies on the machine.
fn check_file(
    config: &Config<'_>,
    flag: &str,
    field: &Field<'_>,
    path: &Path,
    findings: &mut Findings,
) {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    if !config.files().any(|file| Path::new(file.text("path")) == path) {
        let is_elsewhere =
            config.files().any(|file| file.text("path").ends_with(&format!("/{name}")));
        if (is_elsewhere || !config.written.contains(name))
            && !config.may_prepare(name)
            && !name.ends_with(".crt")
            && config.format != super::Format::Other
        {
            findings.invalid(&VOLUME, field, "names a file that is not among files").doubtful();
        }
    }
    let Some((_, content)) = config
        .plain_files()
        .find(|(written, _)| Path::new(written) == path)
        .filter(|_| !config.may_prepare(name))
    else {
        return;
    };
    if flag == "cloud-config"
        || flag.ends_with("ca-file")
        || flag == "token-auth-file"
        || content.str().contains("{{")
        || content.str().contains("{%")
    {
        return;
    }
    for parsed in document::parse(content.str()).into_iter().take(1) {
        let value = match parsed {
            Ok(document) => document.value,
            Err(error) => {
                return findings
                    .invalid(&FILE, &content, format!("must be YAML, for {flag}"))
                    .doubtful()
                    .line = Some(error.line);
            }
        };
        let providers =
            value.list("resources").iter().flat_map(|resource| resource.list("providers"));
        let keys = providers.flat_map(|provider| {
            ["aescbc.keys", "aesgcm.keys", "secretbox.keys"]
                .into_iter()
                .flat_map(|list| provider.list(list))
        });
        let is_sound = |key: &str| {
            PADDED_BASE64
                .decode(key.trim().replace(['\r', '\n'], ""))
                .is_ok_and(|bytes| [16, 24, 32].contains(&bytes.len()))
        };
        if let Some(key) = keys.map(|key| key.text("secret")).find(|key| !is_sound(key)) {
            // Certain: apiserver `pkg/apis/apiserver/validation/validation_encryption.go` refuses
            // such a key in `validateKeys`.
            findings
                .invalid(
                    &FILE,
                    &content,
                    "must give each encryption key as 16, 24 or 32 bytes in base64",
                )
                .certain_if(flag == "encryption-provider-config" && !has_placeholder(key));
        }
    }
}
