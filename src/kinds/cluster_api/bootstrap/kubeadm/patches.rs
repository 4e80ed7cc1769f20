//! The files with which kubeadm patches what it writes.

use crate::kinds::cluster_api::bootstrap::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::{File, Format};
use crate::policy::{Findings, rules};
use crate::syntax::document;

rules! {
    /// kubeadm ignores this patch, or stops on it. A patch is named
    /// `TARGET[SUFFIX][+TYPE].yaml` or `.json`, and its folder must exist.
    PATCH = warn "kubeadm-patch";
}

/// Something that kubeadm can patch.
struct PatchTarget {
    name: &'static str,
    /// The first minor release in which it can.
    since: u64,
}

const TARGETS: [PatchTarget; 6] = [
    PatchTarget { name: "etcd", since: 0 },
    PatchTarget { name: "kube-apiserver", since: 0 },
    PatchTarget { name: "kube-controller-manager", since: 0 },
    PatchTarget { name: "kube-scheduler", since: 0 },
    PatchTarget { name: "kubeletconfiguration", since: 25 },
    PatchTarget { name: "corednsdeployment", since: 31 },
];

pub(super) fn check(subject: &Subject<'_>, field: &Text, findings: &mut Findings) {
    let folder = field.as_str().trim_end_matches('/');
    if folder.is_empty() || subject.format() == Format::Unknown {
        return;
    }
    if !subject.scripts.mention(folder) && !subject.may_prepare("patches") {
        let message = "is made by no file or command, and kubeadm stops if it is missing";
        findings.invalid(&PATCH, field, message);
    }
    for file in subject.files() {
        let name = file.path.as_str().strip_prefix(folder).and_then(|it| it.strip_prefix('/'));
        // A hidden file serves only to make the folder, and kubeadm reads no folder below it.
        if let Some(name) = name.filter(|name| !name.starts_with('.') && !name.contains('/')) {
            check_patch(file, name, subject.minor(), findings);
        }
    }
}

fn check_patch(file: &File, name: &str, minor: Option<u64>, findings: &mut Findings) {
    let path = &file.path;
    let Some(target) = TARGETS.iter().find(|target| name.starts_with(target.name)) else {
        findings.invalid(&PATCH, path, "is ignored, as its name does not start with a target");
        return;
    };
    let Some(stem) = name.strip_suffix(".yaml").or(name.strip_suffix(".json")) else {
        findings.invalid(&PATCH, path, "is ignored, as it ends in neither .yaml nor .json");
        return;
    };
    let patch_type = stem.split_once('+').map_or("strategic", |(_, patch_type)| patch_type);
    if minor.is_some_and(|minor| minor < target.since) {
        findings.invalid(&PATCH, path, format!("is ignored before v1.{}", target.since));
    } else if !["json", "merge", "strategic"].contains(&patch_type) {
        findings.invalid(&PATCH, path, "must have json, merge or strategic after the +");
    } else if patch_type == "json" && file.plain_content().is_some_and(|it| !holds_lists(it)) {
        findings.invalid(&PATCH, path, "says +json, so the file must hold a list of operations");
    }
}

fn holds_lists(content: &Text) -> bool {
    document::parse(content.as_str()).iter().flatten().all(|patch| patch.value.is_array())
}
