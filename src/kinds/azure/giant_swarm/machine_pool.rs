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

use super::pool::{self, ClusterLabels, IMMUTABLE, MISSING};
use super::release::Release;
use crate::apis::cluster_api;
use crate::kinds::azure::machine_pool::AZURE_MACHINE_POOL;
use crate::policy::{
    Draft, Findings, Json, Kind, Lookup, Path, Profile, Project, Request, Resource, SPEC, View,
    ViewType, rules,
};

rules! {
    /// A pool's machines need bootstrap data and an AzureMachinePool, both from the pool's own
    /// namespace.
    REFERENCE = deny "azure-pool-reference";
}

const MACHINE: Path<'static> = Path::root("spec.template.spec");

impl Kind for MachinePoolSpec {
    const PROFILE: Profile = Profile {
        rules: &[pool::RULES, RULES, autoscaler::RULES],
        is_judged: pool::is_operated,
        examples: include_str!("machine_pool/examples.yaml"),
        reads: &[
            ViewType::of::<Release>(),
            ViewType::of::<ClusterLabels>(),
            ViewType::of::<AzurePoolExists>(),
        ],
        // A site default would reach every provider's pools.
        never_defaulted: &["spec"],
        deletion_harms: true,
        match_conditions: &[pool::MAY_BE_OPERATED],
        ..Profile::of(
            Project::Azure,
            Resource::new(cluster_api::GROUP, "v1beta2", "MachinePool", "machinepools"),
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
        let machine = &request.new.spec.template.spec;
        let namespace = request.new.namespace();
        pool::check_owner(request, findings);
        autoscaler::check(request, findings);
        check_references(machine, namespace, findings);
        match request.old {
            Some(old) => check_changes(&old.spec, &request.new.spec, findings),
            None => check_infrastructure(
                &machine.infrastructure_ref,
                namespace,
                request.lookup,
                findings,
            ),
        }
    }
}

fn check_changes(old: &MachinePoolSpec, new: &MachinePoolSpec, findings: &mut Findings) {
    // Certain: cluster-api `core/webhooks/admission/machinepool.go` refuses another cluster in `validate`.
    if old.cluster_name != new.cluster_name {
        findings.forbidden(&IMMUTABLE, SPEC.field("clusterName"), "may not be changed");
    }
    // Certain: azure-admission-controller `pkg/machinepool/validate_update.go` refuses other zones in `checkAvailabilityZonesUnchanged`.
    if BTreeSet::from_iter(&old.failure_domains) != BTreeSet::from_iter(&new.failure_domains) {
        findings.forbidden(&IMMUTABLE, SPEC.field("failureDomains"), "may not be changed");
    }
}

fn check_references(machine: &Machine, namespace: &str, findings: &mut Findings) {
    // Certain: azure-admission-controller `pkg/machinepool/validate_create.go` refuses both, by the rules of the Cluster API that it embeds, in `OnCreateValidate`.
    if machine.bootstrap.config_ref.is_none() && machine.bootstrap.data_secret_name.is_none() {
        let message = "must have configRef or dataSecretName";
        findings.required(&REFERENCE, MACHINE.field("bootstrap"), message);
    }
    for (field, reference) in machine.references() {
        let is_elsewhere = !reference.namespace.is_empty() && reference.namespace != namespace;
        // A file may leave the pool's namespace to kubectl.
        if is_elsewhere && !namespace.is_empty() {
            // Only in v1beta1, since references have no namespace in v1beta2.
            findings
                .invalid(
                    &REFERENCE,
                    MACHINE.field(field).field("namespace"),
                    "must be the pool's own namespace",
                )
                .showing(&reference.namespace);
        }
    }
}

/// That an AzureMachinePool exists.
struct AzurePoolExists;

impl View for AzurePoolExists {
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
        lookup.get::<AzurePoolExists>(namespace, name).is_absent()
            && lookup.current::<AzurePoolExists>(namespace, name).is_absent()
    };
    // Certain: azure-admission-controller `pkg/machinepool/validate_create.go` needs the name of an AzureMachinePool in `checkAvailabilityZones`.
    if kind != AZURE_MACHINE_POOL.kind || name.is_empty() {
        findings.invalid(&REFERENCE, path, "must have kind AzureMachinePool and a name");
    } else if is_absent() {
        let message = "names no AzureMachinePool yet";
        findings.not_found(&MISSING, path.field("name"), message).showing(name);
    }
}
