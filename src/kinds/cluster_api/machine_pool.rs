//! Cluster API's MachinePool, where Giant Swarm's azure-operator runs it. Any other is left alone.

mod autoscaler;
mod defaults;
mod spec;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde_json::Value;

pub(crate) use spec::MachinePoolSpec;
use spec::{Machine, Reference};

use crate::apis::cluster_api;
use crate::kinds::azure::giant_swarm::pool::{self, Cluster, IMMUTABLE, MISSING};
use crate::kinds::azure::giant_swarm::release::Release;
use crate::kinds::azure::machine_pool::AZURE_MACHINE_POOL;
use crate::policy::{
    Answer, Draft, Findings, Json, Kind, Lookup, Path, Profile, Project, Request, Resource, SPEC,
    View, ViewType, rules,
};

rules! {
    /// A pool's machines need bootstrap data and an AzureMachinePool, both from the pool's own
    /// namespace.
    REFERENCE = deny "azure-pool-reference";
}

const MACHINE: Path<'static> = Path::root("spec.template.spec");

impl<const V1BETA2: bool> Kind for MachinePoolSpec<V1BETA2> {
    const PROFILE: Profile = Profile {
        rules: &[pool::RULES, RULES, autoscaler::RULES],
        is_judged: pool::is_operated,
        examples: include_str!("machine_pool/examples.yaml"),
        reads: &[
            ViewType::of::<Release>(),
            ViewType::of::<Cluster<false>>(),
            ViewType::of::<Cluster<true>>(),
            ViewType::of::<Infrastructure>(),
        ],
        // A site default would reach every provider's pools.
        never_defaulted: &["spec"],
        deletion_harms: true,
        match_conditions: &[pool::MAY_BE_OPERATED],
        ..Profile::of(
            Project::Azure,
            cluster_api::resource(cluster_api::GROUP, V1BETA2, "MachinePool", "machinepools"),
        )
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        if pool::is_judged(request) {
            autoscaler::fill(request, draft);
            defaults::apply(request, draft);
        }
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        if !pool::is_judged(request) {
            return;
        }
        let (new, namespace) = (&request.new.spec, request.new.namespace());
        pool::check_owner(request, findings);
        autoscaler::check(request, findings);
        check_references(&new.template.spec, namespace, findings);
        let Some(old) = request.old.map(|old| &old.spec) else {
            let reference = &new.template.spec.infrastructure_ref;
            return check_infrastructure(reference, namespace, request.lookup, findings);
        };
        let [before, after] = [old, new].map(|spec| BTreeSet::from_iter(&spec.failure_domains));
        // Certain: cluster-api `core/webhooks/admission/machinepool.go` refuses another cluster in `validate`.
        // Certain: azure-admission-controller `pkg/machinepool/validate_update.go` refuses other zones in `checkAvailabilityZonesUnchanged`.
        for (field, has_changed) in [
            ("clusterName", old.cluster_name != new.cluster_name),
            ("failureDomains", before != after),
        ] {
            if has_changed {
                findings.forbidden(&IMMUTABLE, SPEC.field(field), "may not be changed");
            }
        }
    }
}

fn check_references(machine: &Machine, namespace: &str, findings: &mut Findings) {
    // Certain: azure-admission-controller `pkg/machinepool/validate_create.go` refuses both, by the rules of the Cluster API that it embeds, in `OnCreateValidate`.
    if machine.bootstrap.config_ref.is_none() && machine.bootstrap.data_secret_name.is_none() {
        let message = "must have configRef or dataSecretName";
        findings.required(&REFERENCE, MACHINE.field("bootstrap"), message);
    }
    for (field, reference) in machine.references() {
        // A file may leave the pool's namespace to kubectl.
        if !namespace.is_empty() && !["", namespace].contains(&reference.namespace.as_str()) {
            findings
                .invalid(&REFERENCE, MACHINE.field(field).field("namespace"), "must be the pool's")
                .showing(&reference.namespace);
        }
    }
}

/// That an AzureMachinePool exists.
struct Infrastructure;

impl View for Infrastructure {
    const RESOURCE: Resource = AZURE_MACHINE_POOL;

    fn read(_: &Value) -> Self {
        Self
    }
}

fn check_infrastructure(
    Reference { kind, name, .. }: &Reference,
    namespace: &str,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    let path = MACHINE.field("infrastructureRef");
    // The two are usually applied together, so the cache may not have it yet.
    let is_absent = || {
        matches!(lookup.get::<Infrastructure>(namespace, name), Answer::Absent)
            && matches!(lookup.current::<Infrastructure>(namespace, name), Answer::Absent)
    };
    // Certain: azure-admission-controller `pkg/machinepool/validate_create.go` needs the name of an AzureMachinePool in `checkAvailabilityZones`.
    if kind != AZURE_MACHINE_POOL.kind || name.is_empty() {
        findings.invalid(&REFERENCE, path, "must have kind AzureMachinePool and a name");
    } else if is_absent() {
        let message = "names no AzureMachinePool yet";
        findings.not_found(&MISSING, path.field("name"), message).showing(name);
    }
}
