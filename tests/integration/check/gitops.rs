//! `plan` and `check` on git repositories, as kustomize, Helm, Flux and Argo CD deliver them.

mod argo_cd;
mod counting;
mod flux;
mod generated;
#[cfg(feature = "chart-tests")]
mod helm;
mod indirect;
mod inputs;
mod kustomize;
mod other_kinds;
mod places;
mod remote;
mod repository;
#[cfg_attr(
    not(all(feature = "chart-tests", feature = "flux-tests")),
    allow(dead_code, reason = "some layouts are only tested with helm and flux")
)]
mod sites;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use self::sites::Files;
use self::sites::objects::{Shape, defaults, in_namespace};
use crate::harness::{Output, SHORT_LIVED, binary, project_path, run};

/// A `PATH` with kubectl, and with helm if its tests are on.
static PATH: LazyLock<String> = LazyLock::new(|| {
    let find = |script| {
        let found = run(&mut Command::new(project_path(script)), "").succeeded();
        found.stdout.trim_end().to_owned()
    };
    let mut folders = vec![find("scripts/find-tools"), std::env::var("PATH").unwrap()];
    if cfg!(feature = "chart-tests") {
        let helm = find("scripts/find-helm");
        folders.push(Path::new(&helm).parent().unwrap().display().to_string());
    }
    folders.join(":")
});

fn nodegate(folder: &Path, args: &[&str]) -> Output {
    let mut command = binary();
    command.current_dir(folder).env("PATH", &*PATH).env("GIT_CONFIG_GLOBAL", "/dev/null");
    run(command.envs(SHORT_LIVED).args(args), "")
}

fn files(list: &[(&str, &str)]) -> Files {
    list.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect()
}

/// A cluster of seven machines with `version: v1.33.4`, whose workers have `replicas: 4`. Its note,
/// which changes no machine, is `first`.
fn stack() -> String {
    Shape::Stack.filled(&defaults())
}

fn stack_in(namespace: &str) -> String {
    in_namespace(namespace, &stack())
}

const CONFIG_MAP: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: motd}\ndata: {text: hello}\n";
