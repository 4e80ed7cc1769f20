//! How a kubelet registers its node: the name, the runtime, labels and taints.

use super::subject::Subject;
use super::{contains_any, despite_placeholders, kubelet, overrides};
use crate::model::Block;
use crate::model::bootstrap::{Arguments, Format, Node, Taint};
use crate::policy::{Findings, rules};
use crate::syntax::placeholder::has_placeholder;
use crate::syntax::{labels, names};

rules! {
    /// The kubelet exits on a malformed label, and on a label under kubernetes.io or k8s.io that it
    /// may not set, such as a node role.
    LABEL = deny "kubelet-label";
    /// The kubelet exits on a malformed taint, and the API server refuses one.
    TAINT = deny "kubelet-taint" in "kubelet-label";
    /// kubeadm or the kubelet cannot register a node with this name or socket.
    REGISTRATION = deny "kubelet-registration";
    /// A node cannot be registered with a taint whose effect Kubernetes does not know.
    TAINT_EFFECT = deny "kubelet-taint-effect" in "kubelet-registration";
    /// These machines lack a setting that the cluster's first machine has. `initConfiguration`
    /// reaches only that one, and all others take `joinConfiguration`.
    UNEVEN = warn "kubelet-uneven";
    /// Workers take `joinConfiguration`, so flags under `initConfiguration` never reach them.
    UNREAD = warn "kubelet-unread" in "kubelet-uneven";
}

/// The labels in Kubernetes' own domains that a kubelet may nevertheless give its node.
const PERMITTED_LABELS: &[&str] = &[
    "kubernetes.io/hostname",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/instance-type",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
];
const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
const FIRST_WITHOUT_DOCKERSHIM: u64 = 24;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    // Windows has flags of its own, and Bottlerocket passes on only some.
    let are_flags_known = subject.format() != Format::Unknown;
    for node in subject.nodes() {
        check_name(subject, node, findings);
        check_socket(subject, node, findings);
        check_taints(subject, node, findings);
        if are_flags_known {
            kubelet::check(subject, &node.kubelet, findings);
        }
        despite_placeholders(findings, |findings| check_labels(&node.kubelet, findings));
    }
    if are_flags_known && !subject.is_patched() {
        check_against_first_machine(subject, findings);
    }
}

fn check_name(subject: &Subject<'_>, node: &Block<Node>, findings: &mut Findings) {
    let name = node.name.as_str();
    // A name that a script mentions is probably a stand-in, which that script replaces.
    if name.is_empty() || subject.scripts.mention(name) || subject.is_patched() {
        return;
    }
    let may_be_replaced = subject.has_unseen_steps() || overrides::is_kubeadm_file_edited(subject);
    let is_shared = subject.machines.count > 1 && *node == subject.bootstrap.node;
    if !names::is_subdomain(&name.trim().to_lowercase()) {
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses it in
        // `ValidateNodeRegistrationOptions`.
        findings
            .invalid(&REGISTRATION, &node.name, "must be a DNS name")
            .showing(name)
            .certain_if(!may_be_replaced);
    } else if is_shared && !may_be_replaced {
        findings.invalid(&REGISTRATION, &node.name, "is the same for every machine").doubtful();
    }
}

fn check_socket(subject: &Subject<'_>, node: &Node, findings: &mut Findings) {
    let field = &node.runtime_socket;
    let socket = field.as_str();
    let scheme = socket.split_once("://").map(|(scheme, _)| scheme);
    let lacks_dockershim = subject.minor() >= Some(FIRST_WITHOUT_DOCKERSHIM);
    if !matches!(scheme, None | Some("unix" | "npipe")) {
        findings.invalid(&REGISTRATION, field, "should be a unix:// socket").doubtful();
    } else if socket.ends_with("/docker.sock")
        || socket.ends_with("dockershim.sock") && lacks_dockershim
    {
        let message = "is Docker's socket, which the kubelet cannot use from v1.24 on";
        findings.invalid(&REGISTRATION, field, message).doubtful();
    }
}

// Certain: kubernetes `pkg/util/taints/taints.go` refuses such a key or effect in `ParseTaints`,
// and so does the API server when kubeadm taints a node of the control plane.
fn check_taints(subject: &Subject<'_>, node: &Node, findings: &mut Findings) {
    let flag = node.kubelet.get("register-with-taints");
    let has_effect =
        |taint: &str| taint.rsplit_once(':').is_some_and(|(_, it)| TAINT_EFFECTS.contains(&it));
    if let Some(flag) = flag
        && !flag.known_items().all(|taint| is_removal(taint) || has_effect(taint))
    {
        findings
            .invalid(&TAINT, &flag.value, "must list taints as KEY=VALUE:EFFECT")
            .despite_placeholders();
    }
    // For a worker, kubeadm joins the taints into that flag, unless the flag is given.
    let are_joined = subject.kubeadm().is_some() && !subject.is_control_plane();
    for taint in &node.taints {
        let key = if are_joined { key_once_joined(taint) } else { taint.key.as_str() };
        let is_dropped = are_joined && (flag.is_some() || is_removal(taint.effect.as_str()));
        findings.certain_if(!is_dropped, |findings| {
            if !labels::is_key(key) && !has_placeholder(key) {
                findings
                    .invalid(&TAINT, &taint.key, "must be a label's key")
                    .despite_placeholders();
            }
            findings.one_of(&TAINT_EFFECT, &taint.effect, taint.effect.as_str(), TAINT_EFFECTS);
        });
    }
}

/// A final dash asks for a taint to be removed, and the kubelet passes over such a one.
fn is_removal(taint: &str) -> bool {
    taint.ends_with('-')
}

/// The key that the kubelet reads once kubeadm has joined the taint into `KEY=VALUE:EFFECT`. A key
/// written as `pool=gpu`, without a value, is read as `pool`.
fn key_once_joined(taint: &Taint) -> &str {
    let written = taint.key.as_str();
    match written.split_once('=') {
        Some((key, _)) if !taint.value.is_set() => key,
        _ => written,
    }
}

// Certain: kubernetes `cmd/kubelet/app/options/options.go` refuses both kinds of label in
// `ValidateKubeletFlags`.
fn check_labels(flags: &Arguments, findings: &mut Findings) {
    let Some(flag) = flags.get("node-labels") else { return };
    for label in flag.items() {
        // A key alone is a label with an empty value.
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        let key = key.trim();
        let value = value.trim();
        if !flag.is_known(key) {
            continue;
        }
        if is_reserved(key) {
            findings
                .forbidden(&LABEL, &flag.value, "has a label that a kubelet may not give itself")
                .showing(key)
                .hint("put it in the Machines' labels, from which Cluster API copies node roles");
        } else if !labels::is_key(key) || flag.is_known(value) && !labels::is_value(value) {
            let message = "must list labels as KEY=VALUE, each of at most 63 letters, digits, '-', '_' and '.'";
            findings.invalid(&LABEL, &flag.value, message).showing(key);
        }
    }
}

fn is_reserved(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under = |parent: &str| {
        domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let is_of_kubernetes = is_under("kubernetes.io") || is_under("k8s.io");
    let is_for_kubelets = is_under("node.kubernetes.io") || is_under("kubelet.kubernetes.io");
    is_of_kubernetes && !is_for_kubelets && !PERMITTED_LABELS.contains(&key)
}

fn check_against_first_machine(subject: &Subject<'_>, findings: &mut Findings) {
    let own = subject.bootstrap;
    let of_control_plane = if subject.is_control_plane() {
        Some(own)
    } else {
        subject.machines.control_plane.as_ref().and_then(|it| it.own_bootstrap())
    };
    let first_flags = of_control_plane.and_then(|it| it.first_node.as_ref()).map(|it| &it.kubelet);
    let first_is_external = first_flags.is_some_and(|it| it.value("cloud-provider") == "external");
    let first_has_id = first_flags.is_some_and(|it| it.has("provider-id"));
    let flags = &own.node.kubelet;
    let gets_id = flags.has("cloud-provider")
        || flags.has("provider-id")
        || contains_any(&subject.scripts.all, &["cloud-provider", "provider-id", "providerID"]);

    if first_is_external && !gets_id {
        let message = "lacks cloud-provider: external, which the first machine has, \
                       so these nodes get no providerID";
        findings.required(&UNEVEN, &flags.list, message);
    } else if subject.is_control_plane() {
        if first_has_id && !gets_id {
            findings.required(
                &UNEVEN,
                &flags.list,
                "lacks provider-id, which the first machine has",
            );
        }
    } else if let Some(unread) = &own.first_node
        && unread.kubelet.list.is_written()
        && !own.node.is_written
    {
        findings
            .forbidden(&UNREAD, unread, "is not read by workers")
            .hint("move it under joinConfiguration");
    }
}
