//! References from one object of the stack to another.

use super::matching::may_equal;
use super::outline::is_newer;
use super::review::{Review, has_placeholder};
use crate::apis::stack::{self, BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE};
use crate::checks::reference::DANGLING;
use crate::policy::{Field, Findings, Json, Origin, Path, rules};
use crate::syntax::spelling::closest;

rules! {
    /// Cluster API cannot follow this reference, so no machine is made. It needs a group, a kind
    /// and a name, and names a template wherever machines are cloned. Another namespace is a
    /// warning, since releases refuse, follow or ignore it.
    REFERENCE = deny "cluster-api-reference";
}

#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// The group of the providers that we know.
    group: &'static str,
    /// How its kind ends.
    ending: &'static str,
}

pub(super) const MACHINE_TEMPLATE: Target = Target { group: INFRASTRUCTURE, ending: "Template" };
pub(super) const BOOTSTRAP_TEMPLATE: Target = Target { group: BOOTSTRAP, ending: "Template" };
pub(super) const CONTROL_PLANE_TEMPLATE: Target =
    Target { group: CONTROL_PLANE, ending: "Template" };
pub(super) const A_CONTROL_PLANE: Target = Target { group: CONTROL_PLANE, ending: "" };
pub(super) const INFRASTRUCTURE_CLUSTER: Target = Target { group: INFRASTRUCTURE, ending: "" };

fn group_of(kind: &str) -> Option<&'static str> {
    let providers = [
        "Metal3",
        "Tinkerbell",
        "VSphere",
        "Proxmox",
        "OpenStack",
        "Docker",
        "AWSMachine",
        "AzureMachine",
    ];
    if kind.starts_with("KubeadmConfig") {
        Some(BOOTSTRAP)
    } else if kind.starts_with("KubeadmControlPlane") {
        Some(CONTROL_PLANE)
    } else if kind.contains("ControlPlane") || kind.contains("Config") {
        None
    } else {
        providers.iter().any(|provider| kind.starts_with(provider)).then_some(INFRASTRUCTURE)
    }
}

/// For a reference that may be left out.
pub(super) fn check_optional(
    review: &Review<'_>,
    reference: &Field<'_>,
    target: Target,
    findings: &mut Findings,
) {
    let is_empty = reference.value.as_object().is_some_and(|members| members.is_empty());
    if is_empty && !is_newer(review.object.value) {
        let message = "is empty, which Cluster API takes for no reference only from v1.11 on";
        findings.invalid(&REFERENCE, reference, message).hint("leave it out").doubtful();
    } else if reference.is_set() {
        check(review, reference, target, findings);
    }
}

pub(crate) fn check(
    review: &Review<'_>,
    reference: &Field<'_>,
    target: Target,
    findings: &mut Findings,
) {
    let (kind, name) = (reference.get("kind"), reference.get("name"));
    let is_class = review.object.text("kind") == "ClusterClass";
    // A ClusterClass keeps `apiVersion` in both of its versions.
    let has_api_group = is_newer(review.object.value) && !is_class;
    let key = if has_api_group { "apiGroup" } else { "apiVersion" };
    let written = reference.get(key);
    // Certain: cluster-api `controllers/external/util.go` finds no object without a group, a kind and a name in `Get`.
    if !(written.is_set() && kind.is_set() && name.is_set()) {
        findings.required(&REFERENCE, reference, format!("must have {key}, kind and name"));
        return;
    }
    if written.str().contains('/') == has_api_group {
        let message = if has_api_group {
            "must be a group, without a version"
        } else {
            "must be GROUP/VERSION"
        };
        findings.invalid(&REFERENCE, &written, message);
    }
    let group = written.str().split('/').next().unwrap_or_default();
    let is_cluster_api = group.ends_with("cluster.x-k8s.io");
    let is_template = kind.str().ends_with("Template");
    match group_of(kind.str()) {
        // Certain: cluster-api `core/reconcilers/machine/machine_controller_phases.go` waits for a status that only the right sort of provider writes in `reconcileBootstrap` and `reconcileInfrastructure`.
        Some(known) if known != target.group => {
            findings
                .invalid(&REFERENCE, &kind, format!("must be a kind of {}", target.group))
                .showing(kind.str());
        }
        // A provider may have a further group below its own, as vSphere has for its supervisor.
        // Certain: cluster-api `internal/contract/version.go` finds no CRD in any other group in `GetGKMetadata`.
        Some(known) if is_cluster_api && !group.ends_with(known) => {
            findings.invalid(&REFERENCE, &written, format!("must be in group {known}"));
        }
        // Certain: cluster-api `core/reconcilers/cluster/cluster_controller_phases.go` waits for a status, which no template gets, in `reconcileInfrastructure` and `reconcileControlPlane`.
        known if is_template && target.ending.is_empty() => {
            findings
                .invalid(&REFERENCE, &kind, "may not be a template")
                .showing(kind.str())
                .certain_if(known.is_some());
        }
        // Certain: cluster-api `internal/topology/check/compatibility.go` refuses it in a class in `ClusterClassTemplateIsValid`.
        // Certain: cluster-api `controllers/external/util.go` clones none of its spec, or in older releases fails, in `GenerateTemplate`.
        known if !is_template && !target.ending.is_empty() => {
            let works_without_spec = matches!(kind.str(), "KubeadmConfig" | "DockerMachine");
            findings
                .invalid(&REFERENCE, &kind, "must be a template, as it is cloned")
                .showing(kind.str())
                .certain_if(is_class || known.is_some() && !works_without_spec);
        }
        _ if is_in_other_namespace(review, reference) => {
            let message = "should be the object's own, as most releases refuse or ignore another";
            findings.invalid(&REFERENCE, &reference.get("namespace"), message).doubtful();
        }
        _ if is_cluster_api => check_exists(review, kind.str(), &name, findings),
        _ => {}
    }
}

fn is_in_other_namespace(review: &Review<'_>, reference: &Field<'_>) -> bool {
    let own = review.stack.namespace;
    // A file may leave its own namespace to kubectl or kustomize.
    reference.get("namespace").is_set()
        && !may_equal(reference.text("namespace"), own)
        && (own, review.stack.origin) != ("default", Origin::File)
}

/// Reports a name that nothing has, where the object would be seen if it existed.
pub(crate) fn check_exists(
    review: &Review<'_>,
    kind: &str,
    name: &Field<'_>,
    findings: &mut Findings,
) {
    let stack = review.stack;
    if !review.is_settled() || !name.is_set() || stack.get(kind, name.str()).is_some() {
        return;
    }
    let others = stack.all(kind);
    let is_in_view = if stack.origin == Origin::File {
        // Classes and pools are often shared, and kept apart from the clusters that use them.
        let is_shared = kind == "ClusterClass" || kind.ends_with("IPPool");
        let is_whole = |cluster: &stack::Object| {
            stack.control_plane_of(cluster).is_some()
                && stack.follow(cluster.at("spec.infrastructureRef")).is_some()
        };
        !others.is_empty() || !is_shared && stack.all("Cluster").iter().any(is_whole)
    } else {
        stack::view_of(kind).is_some_and(|view| stack.lookup.0.listed(view, Some("")).is_some())
    };
    if is_in_view && !others.iter().any(|other| has_placeholder(other.name())) {
        let finding =
            findings.not_found(&DANGLING, name, format!("names no {kind} of this namespace"));
        let names = Vec::from_iter(others.iter().take(200).map(|other| other.name()));
        let meant = closest(name.str(), &names)
            .and_then(|meant| others.iter().find(|other| other.name() == meant));
        finding.related.extend(
            meant.and_then(|other| {
                stack::place(other, Path::root("metadata.name"), "was this meant?")
            }),
        );
    }
}
