//! References from one object of the stack to another.

use super::outline::is_newer;
use super::review::Review;
use crate::apis::stack::{self, BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE};
use crate::checks::reference::DANGLING;
use crate::policy::{Cause, Field, Findings, Json, Origin, Path, rules};
use crate::syntax::spelling::closest;

rules! {
    /// Cluster API cannot follow this reference, so no machine is made. It needs a group, a kind
    /// and a name, stays in its namespace, and names a template wherever machines are cloned.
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
    } else {
        providers.iter().any(|provider| kind.starts_with(provider)).then_some(INFRASTRUCTURE)
    }
}

pub(crate) fn check(
    review: &Review<'_>,
    reference: &Field<'_>,
    target: Target,
    findings: &mut Findings,
) {
    let (kind, name) = (reference.get("kind"), reference.get("name"));
    // A ClusterClass keeps `apiVersion` in both of its versions.
    let has_api_group =
        is_newer(review.object.value) && review.object.text("kind") != "ClusterClass";
    let key = if has_api_group { "apiGroup" } else { "apiVersion" };
    let written = reference.get(key);
    if !(written.is_set() && kind.is_set() && name.is_set()) {
        findings.required(&REFERENCE, reference, format!("must have {key}, kind and name"));
        return;
    }
    let (group, version) = written.str().split_once('/').unwrap_or((written.str(), ""));
    if version.is_empty() != has_api_group {
        let message = if has_api_group {
            "must be a group, without a version"
        } else {
            "must be GROUP/VERSION"
        };
        findings.invalid(&REFERENCE, &written, message);
    }
    let is_template = kind.str().ends_with("Template");
    match group_of(kind.str()) {
        Some(known) if known != target.group => {
            findings
                .invalid(&REFERENCE, &kind, format!("must be a kind of {}", target.group))
                .showing(kind.str());
        }
        Some(known) if known != group && group.ends_with("cluster.x-k8s.io") => {
            findings.invalid(&REFERENCE, &written, format!("must be in group {known}"));
        }
        known if is_template == target.ending.is_empty() => {
            let message = if is_template {
                "may not be a template"
            } else {
                "must be a template, as it is cloned"
            };
            findings
                .invalid(&REFERENCE, &kind, message)
                .showing(kind.str())
                .deny_only_if(known.is_some());
        }
        _ if is_in_other_namespace(review, reference) => {
            let has_namesake = review.stack.follow(reference.value).is_some();
            findings
                .invalid(
                    &REFERENCE,
                    &reference.get("namespace"),
                    "is ignored: a reference stays in its own namespace",
                )
                .deny_only_if(review.is_settled() && !has_namesake);
        }
        _ if group.ends_with("cluster.x-k8s.io") => {
            check_exists(review, kind.str(), &name, findings)
        }
        _ => {}
    }
}

fn is_in_other_namespace(review: &Review<'_>, reference: &Field<'_>) -> bool {
    let own = review.stack.namespace;
    // A file may leave its own namespace to kubectl or kustomize.
    !["", own].contains(&reference.text("namespace"))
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
    if is_in_view {
        let finding = findings.add(
            Cause::NotFound,
            &DANGLING,
            name,
            format!("names no {kind} of this namespace"),
        );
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
