//! What can replace a faulty setting before its program reads it, so that failure is not certain.

use serde_json::Value;

use super::Config;
use crate::checks::first_boot::JINJA_SYNTAX;
use crate::checks::first_boot::files::{FILE_CONTENT, FILE_ENCODING};
use crate::checks::first_boot::users::{SSH_PRIVATE_KEY, USER_PASSWORD};
use crate::kinds::cluster_api::review::Review;
use crate::policy::{Cause, FieldPath, Finding, Findings, Json, Segment};

/// How the paths start at which Cluster API leaves kubeadm's configuration on a machine.
const KUBEADM_FILES: [&str; 2] = ["/run/kubeadm/kubeadm", "/etc/kubeadm.yml"];

/// Adds what was `found`, with its errors as warnings unless failure is certain.
pub(super) fn deny_only_if(is_certain: bool, found: Findings, findings: &mut Findings) {
    for mut finding in found.into_vec() {
        finding.certain_if(is_certain);
        findings.push(finding);
    }
}

/// Turns each error into a warning if the machines may get something else than what is written.
pub(super) fn soften_what_may_change(
    config: &Config<'_>,
    review: &Review<'_>,
    found: Findings,
) -> Findings {
    let mut found = found.into_vec();
    if found.iter().any(Finding::is_error) {
        let changes = Changes::of(config, review);
        for finding in found.iter_mut().filter(|it| it.is_error() && !is_wrong_as_stored(it)) {
            let may_change = changes.may_mend(finding);
            finding.certain_if(!may_change);
        }
    }
    let mut softened = Findings::default();
    found.into_iter().for_each(|finding| softened.push(finding));
    softened
}

/// Whether Cluster API refuses to store the object, or storing it is the harm.
fn is_wrong_as_stored(finding: &Finding) -> bool {
    [&FILE_CONTENT, &USER_PASSWORD, &SSH_PRIVATE_KEY].contains(&&*finding.rule)
        || *finding.rule == FILE_ENCODING && finding.cause == Cause::NotSupported
}

struct Changes<'a> {
    config: &'a Config<'a>,
    /// Where the configuration lies in its object.
    root: FieldPath,
    /// The JSON pointers at which a ClusterClass may patch the object.
    patched: Vec<String>,
    is_kubeadm_file_edited: bool,
}

impl<'a> Changes<'a> {
    fn of(config: &'a Config<'a>, review: &Review<'_>) -> Self {
        Self {
            config,
            root: config.spec.into(),
            patched: patched_pointers(review),
            is_kubeadm_file_edited: config.written.lines().any(edits_kubeadm_file),
        }
    }

    fn may_mend(&self, finding: &Finding) -> bool {
        let below = finding.field.segments().iter().skip(self.root.segments().len());
        let names = Vec::from_iter(below.filter_map(Segment::name));
        let Some((&section, rest)) = names.split_first() else { return false };
        // Jinja runs before any command or patch.
        let is_after_jinja = *finding.rule != JINJA_SYNTAX;
        let is_edited = is_after_jinja && self.is_kubeadm_file_edited;
        self.is_patched_by_class(section)
            || match section {
                "initConfiguration" => is_edited || self.config.may_be_running,
                "joinConfiguration" => is_edited,
                "clusterConfiguration" => is_edited || is_after_jinja && self.is_pod_changed(rest),
                "users" | "mounts" => self.config.machines.imitate_cloud_init(),
                _ => false,
            }
    }

    fn is_patched_by_class(&self, section: &str) -> bool {
        let names = self.root.segments().iter().filter_map(Segment::name).chain([section]);
        let pointer = String::from_iter(names.flat_map(|name| ["/", name]));
        self.patched.iter().any(|at| at.starts_with(&pointer) || pointer.starts_with(at))
    }

    /// Whether `field` of `clusterConfiguration` goes into a pod that is patched or written by hand.
    fn is_pod_changed(&self, field: &[&str]) -> bool {
        let (pod, phase) = match field {
            ["apiServer", "extraArgs" | "extraVolumes", ..] => ("kube-apiserver", "control-plane"),
            ["controllerManager", ..] => ("kube-controller-manager", "control-plane"),
            ["scheduler", ..] => ("kube-scheduler", "control-plane"),
            ["etcd", "local", "extraArgs", ..] => ("etcd", "etcd"),
            _ => return false,
        };
        let config = self.config;
        let is_skipped = config
            .spec
            .get("initConfiguration.skipPhases")
            .items()
            .any(|skipped| skipped.str().starts_with(phase));
        let may_hold_patch = |folder: &str| {
            let is_in_view = config.files().any(|file| file.text("path").starts_with(folder));
            !folder.is_empty() && (!is_in_view || config.written.contains(pod))
        };
        is_skipped
            || may_hold_patch(config.spec.text("initConfiguration.patches.directory"))
            || may_hold_patch(config.spec.text("joinConfiguration.patches.directory"))
    }
}

/// The empty pointer stands for the whole object.
fn patched_pointers(review: &Review<'_>) -> Vec<String> {
    let classes = review.stack.referring("ClusterClass", review.object.value);
    // Only a class can use this kind, so one is still to come.
    if classes.is_empty() && review.object.text("kind") == "KubeadmControlPlaneTemplate" {
        return vec![String::new()];
    }
    classes.iter().flat_map(|class| class.list("spec.patches")).flat_map(pointers_of).collect()
}

fn pointers_of(patch: &Value) -> Vec<String> {
    if !patch.at("external").is_null() {
        return vec![String::new()];
    }
    let operations = patch.list("definitions").iter().flat_map(|it| it.list("jsonPatches"));
    operations.map(|operation| operation.text("path").to_owned()).collect()
}

/// Whether a line of a script does more to that file than to look for it or fill in its variables.
fn edits_kubeadm_file(line: &str) -> bool {
    let fills_in_variables = line.contains("envsubst") || line.contains("kubeadm.yml.tmp");
    let is_test = |before: &str| ["-f ", "-e ", "-s "].iter().any(|test| before.ends_with(test));
    let mut mentions = KUBEADM_FILES.iter().flat_map(|file| line.match_indices(file));
    !fills_in_variables && mentions.any(|(at, _)| !line.get(..at).is_some_and(is_test))
}
