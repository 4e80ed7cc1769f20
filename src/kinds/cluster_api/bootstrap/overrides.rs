//! What can replace a faulty setting before its program reads it, so that failure is not certain.

use std::cell::LazyCell;

use super::subject::{Holder, Subject};
use crate::checks::first_boot::JINJA_SYNTAX;
use crate::checks::first_boot::files::{FILE_CONTENT, FILE_ENCODING};
use crate::checks::first_boot::users::{SSH_PRIVATE_KEY, USER_PASSWORD};
use crate::model::Location;
use crate::model::bootstrap::kubeadm::{Kubeadm, Run};
use crate::policy::{Cause, FieldPath, Finding, Segment};

/// The starts of the paths by which a command can name kubeadm's configuration on a machine.
const KUBEADM_FILES: [&str; 3] = ["/run/kubeadm/kubeadm", "/run/kubeadm/*", "/etc/kubeadm.yml"];
/// The options with which the shell tests that a file exists.
const FILE_TESTS: [&str; 3] = ["-f ", "-e ", "-s "];

/// Makes each error doubtful if the machines may get something else than what is written.
pub(super) fn doubt_what_may_be_replaced<'f>(
    subject: &Subject<'_>,
    found: impl Iterator<Item = &'f mut Finding>,
) {
    let replaceable = LazyCell::new(|| Replaceable::of(subject));
    for finding in found.filter(|it| it.is_error() && !is_wrong_as_stored(it)) {
        if is_patched_by_class(subject, &finding.field) || replaceable.covers(finding) {
            finding.doubtful();
        }
    }
}

/// Whether Cluster API refuses to store the object, or storing it is itself the harm.
fn is_wrong_as_stored(finding: &Finding) -> bool {
    let is_unknown_encoding =
        *finding.rule == FILE_ENCODING && finding.cause == Cause::NotSupported;
    is_unknown_encoding
        || [&FILE_CONTENT, &USER_PASSWORD, &SSH_PRIVATE_KEY].contains(&&*finding.rule)
}

/// Whether a class may patch the section of the bootstrap in which `field` lies.
fn is_patched_by_class(subject: &Subject<'_>, field: &FieldPath) -> bool {
    if subject.classes.is_empty() {
        // Only a class can use a control plane's template, so a class that is not in view may patch
        // it.
        return subject.holder == Holder::ControlPlaneTemplate;
    }
    let depth_of_section = FieldPath::from(&subject.bootstrap.location).segments().len() + 1;
    let names = field.segments().iter().take(depth_of_section).filter_map(Segment::name);
    let pointer = String::from_iter(names.flat_map(|name| ["/", name]));
    subject.classes.iter().any(|class| class.may_patch(&pointer))
}

/// The parts of a bootstrap that may not take effect as they are written.
#[derive(Default)]
struct Replaceable {
    /// The machines may never read these.
    unread: Vec<FieldPath>,
    /// A command or a patch on the machine may change these, once Jinja has run over them.
    edited: Vec<FieldPath>,
}

impl Replaceable {
    fn of(subject: &Subject<'_>) -> Self {
        let mut parts = Self::default();
        if subject.machines.imitate_cloud_init() {
            parts.unread.push((&subject.bootstrap.users).into());
            parts.unread.push((&subject.bootstrap.disks.mounts).into());
        }
        let Some(kubeadm) = subject.kubeadm() else { return parts };
        if subject.may_be_running() {
            parts.unread.push((&kubeadm.init).into());
        }
        if is_kubeadm_file_edited(subject) {
            let sections =
                [&kubeadm.cluster.location, &kubeadm.init.location, &kubeadm.join.location];
            parts.edited.extend(sections.map(FieldPath::from));
        }
        for pod in static_pods(subject, kubeadm) {
            if pod.may_be_changed(subject, kubeadm) {
                parts.edited.extend(pod.settings.into_iter().map(FieldPath::from));
            }
        }
        parts
    }

    fn covers(&self, finding: &Finding) -> bool {
        let lies_in =
            |parts: &[FieldPath]| parts.iter().any(|part| finding.field.starts_with(part));
        lies_in(&self.unread) || *finding.rule != JINJA_SYNTAX && lies_in(&self.edited)
    }
}

/// A pod of the control plane, whose manifest kubeadm writes.
struct StaticPod<'a> {
    name: &'static str,
    /// The phase of `kubeadm init` that writes it.
    phase: &'static str,
    /// The settings that go into it.
    settings: Vec<&'a Location>,
}

fn static_pods<'a>(subject: &Subject<'a>, kubeadm: &'a Kubeadm) -> [StaticPod<'a>; 4] {
    let bootstrap = subject.bootstrap;
    let cluster = &kubeadm.cluster;
    [
        StaticPod {
            name: "kube-apiserver",
            phase: "control-plane",
            settings: vec![
                &bootstrap.api_server.list.location,
                &cluster.api_server_volumes.location,
            ],
        },
        StaticPod {
            name: "kube-controller-manager",
            phase: "control-plane",
            settings: vec![
                &bootstrap.controller_manager.list.location,
                &cluster.controller_manager_volumes.location,
            ],
        },
        StaticPod {
            name: "kube-scheduler",
            phase: "control-plane",
            settings: vec![&bootstrap.scheduler.list.location, &cluster.scheduler_volumes.location],
        },
        StaticPod { name: "etcd", phase: "etcd", settings: vec![&bootstrap.etcd.list.location] },
    ]
}

impl StaticPod<'_> {
    /// Whether the author writes the manifest by hand, or may have kubeadm patch it.
    fn may_be_changed(&self, subject: &Subject<'_>, kubeadm: &Kubeadm) -> bool {
        let skipped_phases = &kubeadm.init.skipped_phases;
        let is_skipped = skipped_phases.iter().any(|phase| phase.as_str().starts_with(self.phase));
        let may_patch = |run: &Run| {
            let folder = run.patch_folder.as_str();
            let are_patches_in_view =
                subject.files().any(|it| it.path.as_str().starts_with(folder));
            !folder.is_empty() && (!are_patches_in_view || subject.scripts.mention(self.name))
        };
        is_skipped || kubeadm.runs().into_iter().any(may_patch)
    }
}

pub(super) fn is_kubeadm_file_edited(subject: &Subject<'_>) -> bool {
    subject.scripts.all.lines().any(edits_kubeadm_file)
}

/// Whether a line of a script does more to that file than to look for it or fill in its variables.
fn edits_kubeadm_file(line: &str) -> bool {
    // envsubst cannot write to the file that it reads, so a second line moves its output back.
    let moves_output_back = KUBEADM_FILES
        .iter()
        .any(|file| line.split(file).skip(1).any(|after_path| after_path.starts_with(".tmp")));
    if line.contains("envsubst") || moves_output_back {
        return false;
    }
    let is_test = |before: &str| FILE_TESTS.iter().any(|test| before.ends_with(test));
    let mut mentions = KUBEADM_FILES.iter().flat_map(|file| line.match_indices(file));
    mentions.any(|(start, _)| !line.get(..start).is_some_and(is_test))
}
