//! Running helm, with the user's logins but without plug-ins or a cluster.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::manifest::program::Complaint;
use crate::manifest::renderer::{Failure, Session, Tool};

pub(super) const TOOLS: &[Tool] = &[Tool { name: "helm", verb: "template" }];

/// The starts of the variables that would give helm a cluster, or change what it prints.
const DROPPED_VARIABLES: [&str; 4] =
    ["HELM_KUBE", "HELM_NAMESPACE", "HELM_DEBUG", "KUBERNETES_SERVICE_"];

/// `--NAME=PATH`.
pub(super) fn path_option(name: &str, path: PathBuf) -> OsString {
    OsString::from_iter([format!("--{name}=").into(), path.into_os_string()])
}

pub(super) fn run(
    session: &Session,
    arguments: &[OsString],
    explain: impl FnOnce(&Complaint) -> Failure,
) -> Result<String, Failure> {
    let own = session.scratch.place_of(Path::new("helm"))?;
    let is_dropped = |name: &OsString| {
        DROPPED_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start))
    };
    session.run(
        |command| {
            for name in env::vars_os().map(|(name, _)| name).filter(is_dropped) {
                command.env_remove(name);
            }
            command
                .env("HELM_PLUGINS", own.join("no-plugins"))
                .env("HELM_REPOSITORY_CACHE", own.join("indexes"))
                .env("HELM_CONTENT_CACHE", own.join("content"))
                .env("KUBECONFIG", "/dev/null")
                .args(arguments)
        },
        explain,
    )
}
