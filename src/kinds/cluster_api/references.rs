//! References from one object of a cluster to another.

use super::review::Review;
use crate::apis::cluster_api::{BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE, has_group};
use crate::checks::reference::DANGLING;
use crate::model::machine::MachineTemplate;
use crate::model::{Meta, ObjectReference, Reference, Release, TypeField};
use crate::neighbours::Neighbours;
use crate::policy::{Findings, Premise, rules};
use crate::syntax::spelling::closest;

rules! {
    /// Cluster API cannot follow this reference, so no machine is made. It needs a group, a kind
    /// and a name, and names a template wherever machines are cloned. Another namespace is a
    /// warning, since releases refuse, follow or ignore it.
    REFERENCE = deny "cluster-api-reference";
}

/// The most objects among which a misspelt name is looked for.
const MOST_CANDIDATES: usize = 200;

/// What a reference has to name.
#[derive(Clone, Copy)]
pub(super) struct Expected {
    /// The API group in which the providers that nodegate knows have such kinds.
    pub group: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// An object that is used as it is.
    Object,
    /// A template that a group clones for each machine.
    Template,
    /// A template of a class, whose kind Cluster API's webhook checks.
    TemplateOfClass,
}

impl Expected {
    pub(super) const MACHINE_TEMPLATE: Self = Self { group: INFRASTRUCTURE, form: Form::Template };
    pub(super) const BOOTSTRAP_TEMPLATE: Self = Self { group: BOOTSTRAP, form: Form::Template };
    pub(super) const CONTROL_PLANE: Self = Self { group: CONTROL_PLANE, form: Form::Object };
    pub(super) const INFRASTRUCTURE_CLUSTER: Self =
        Self { group: INFRASTRUCTURE, form: Form::Object };
}

/// For a reference that may be left out.
pub(super) fn check_optional<T>(
    review: &Review<'_, T>,
    reference: &ObjectReference,
    expected: Expected,
    findings: &mut Findings,
) {
    if reference.is_empty && !review.new.meta.needs_at_least(Release(11)) {
        let message = "is empty, which Cluster API takes for no reference only from v1.11 on";
        // Only in v1beta1.
        findings.invalid(&REFERENCE, reference, message).hint("leave it out").doubtful();
    } else if reference.is_written {
        check(review, reference, expected, findings);
    }
}

pub(super) fn check<T>(
    review: &Review<'_, T>,
    reference: &ObjectReference,
    expected: Expected,
    findings: &mut Findings,
) {
    let parts = [&reference.written_type, &reference.written_kind, &reference.name];
    // Certain: cluster-api `controllers/external/util.go` finds no object without a group, a kind and a name in `Get`.
    if !parts.iter().all(|part| part.is_set()) {
        let type_field = match reference.type_field {
            TypeField::ApiVersion => "apiVersion",
            TypeField::ApiGroup => "apiGroup",
        };
        findings.required(&REFERENCE, reference, format!("must have {type_field}, kind and name"));
        return;
    }
    check_type_field(reference, findings);
    let is_right_sort = findings.added_by(|it| check_sort(reference, expected, it)).count() == 0;
    if is_right_sort {
        check_namespace(&review.new.meta, reference, findings);
        if has_group(reference.group()) {
            check_exists(review.neighbours, reference, findings);
        }
    }
}

fn check_type_field(reference: &ObjectReference, findings: &mut Findings) {
    let has_version = reference.written_type.as_str().contains('/');
    let message = match reference.type_field {
        TypeField::ApiVersion if !has_version => "must be GROUP/VERSION",
        TypeField::ApiGroup if has_version => "must be a group, without a version",
        TypeField::ApiVersion | TypeField::ApiGroup => return,
    };
    findings.invalid(&REFERENCE, &reference.written_type, message);
}

/// Reports the first way in which the reference names the wrong sort of object.
fn check_sort(reference: &ObjectReference, expected: Expected, findings: &mut Findings) {
    let (kind, known_group) = (&reference.written_kind, reference.known_group);
    let is_template = kind.as_str().ends_with("Template");
    // A provider may have a further group below the usual one, as vSphere has for its supervisor.
    let is_in_wrong_group =
        |known: &&str| has_group(reference.group()) && !reference.group().ends_with(known);

    if known_group.is_some_and(|known| known != expected.group) {
        // Certain: cluster-api `core/reconcilers/machine/machine_controller_phases.go` waits for a status that only the right sort of provider writes in `reconcileBootstrap` and `reconcileInfrastructure`.
        let message = format!("must be a kind of {}", expected.group);
        findings.invalid(&REFERENCE, kind, message).showing(kind.as_str());
    } else if let Some(known) = known_group.filter(is_in_wrong_group) {
        // Certain: cluster-api `internal/contract/version.go` finds no CRD in any other group in `GetGKMetadata`.
        findings.invalid(&REFERENCE, &reference.written_type, format!("must be in group {known}"));
    } else if is_template && expected.form == Form::Object {
        // Certain: cluster-api `core/reconcilers/cluster/cluster_controller_phases.go` waits for a status, which no template gets, in `reconcileInfrastructure` and `reconcileControlPlane`.
        findings
            .invalid(&REFERENCE, kind, "may not be a template")
            .showing(kind.as_str())
            .certain_if(known_group.is_some());
    } else if !is_template && expected.form != Form::Object {
        // Certain: cluster-api `internal/topology/check/compatibility.go` refuses it in a class in `ClusterClassTemplateIsValid`.
        // Certain: cluster-api `controllers/external/util.go` clones none of its spec, or in older releases fails, in `GenerateTemplate`.
        let is_sure_to_fail = known_group.is_some() && !may_work_without_spec(reference);
        findings
            .invalid(&REFERENCE, kind, "must be a template, as it is cloned")
            .showing(kind.as_str())
            .certain_if(expected.form == Form::TemplateOfClass || is_sure_to_fail);
    }
}

/// Whether machines may work although the reference names an object in place of a template, so that
/// they are cloned with an empty spec. An empty bootstrap configuration is enough to join a
/// cluster, and some providers' machines need no spec.
fn may_work_without_spec(reference: &ObjectReference) -> bool {
    match reference.infrastructure() {
        Some(facts) => facts.works_without_spec && reference.kind.ends_with("Machine"),
        None => reference.kind.ends_with("Config"),
    }
}

fn check_namespace(holder: &Meta, reference: &ObjectReference, findings: &mut Findings) {
    let (own, written) = (&holder.id.namespace, &reference.written_namespace);
    if !written.is_set() || written.may_equal(own) {
        return;
    }
    let message = "should be the object's own, as most releases refuse or ignore another";
    // Only in v1beta1.
    let finding = findings.invalid(&REFERENCE, written, message).doubtful();
    // A manifest may leave its own namespace to kubectl or kustomize.
    if own == "default" {
        finding.assuming(Premise::IsFromCluster);
    }
}

/// Reports a name that no object has, if such an object would be in view.
pub(super) fn check_exists(
    neighbours: Neighbours<'_>,
    reference: &Reference,
    findings: &mut Findings,
) {
    let Some(target) = reference.target().filter(|it| neighbours.is_missing(it)) else { return };
    let message = format!("names no {} of this namespace", target.kind);
    let finding =
        findings.not_found(&DANGLING, &reference.name, message).assuming(Premise::OthersAreSettled);

    let others = neighbours.of_kind(&target.namespace, &target.kind).found;
    let others = Vec::from_iter(others.iter().take(MOST_CANDIDATES).map(|other| other.meta()));
    let names = Vec::from_iter(others.iter().map(|other| other.id.name.as_str()));
    let meant = closest(&target.name, &names);
    if let Some(other) = others.iter().find(|other| Some(other.id.name.as_str()) == meant) {
        finding.related.extend(other.related(&other.name, "was this meant?"));
    }
}

/// Like [`check_exists`], but only if the target is in the object's own namespace. An audit may not
/// have read any other.
pub(super) fn check_exists_beside<T>(
    review: &Review<'_, T>,
    reference: &Reference,
    findings: &mut Findings,
) {
    if reference.namespace.as_ref() == Some(&review.new.id().namespace) {
        check_exists(review.neighbours, reference, findings);
    }
}

pub(super) fn check_of_machine_template(
    review: &Review<'_, MachineTemplate>,
    findings: &mut Findings,
) {
    let Some(data) = &review.new.machine_data else { return };
    if !review.neighbours.is_patched(review.new.id()) {
        check_exists_beside(review, data, findings);
    }
}
