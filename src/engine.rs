//! The list of kinds, and the one pipeline through which every verdict passes.

mod configure;
mod crd;
mod decode;
pub(crate) mod examples;
mod pipeline;
#[cfg(test)]
mod properties;
mod ratchet;
mod secrets;
mod site;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
pub(crate) mod unknown_version;
mod verdict;
mod vet;

use std::sync::LazyLock;

pub(crate) use configure::{Problem, configure};
pub(crate) use crd::{definition_fault, definitions, is_ours, stand_ins};
pub(crate) use pipeline::{Change, Circumstances, Gate};
pub(crate) use secrets::Secrets;
pub(crate) use verdict::Verdict;
pub(crate) use vet::vet;

use crate::kinds;
use crate::policy::{Json, Resource, Source};

/// Every kind. Dispatch, CRDs, webhook configurations and caches all follow from this list.
#[rustfmt::skip]
pub(crate) static KINDS: LazyLock<Vec<Gate>> = LazyLock::new(|| vec![
    Gate::of::<kinds::node_config::NodeConfigSpec>(),
    Gate::of::<kinds::hibernation_request::HibernationRequestSpec>(),
    Gate::of::<kinds::cluster_deployment::ClusterDeploymentSpec>(),
    Gate::of::<kinds::tinkerbell_template::TinkerbellTemplateSpec>(),
    Gate::of::<kinds::metal3_template::Metal3TemplateSpec<kinds::metal3_template::V1Beta1>>(),
    Gate::of::<kinds::metal3_template::Metal3TemplateSpec<kinds::metal3_template::V1Beta2>>(),
    Gate::of::<kinds::azure_config::AzureConfigSpec>(),
    Gate::of::<kinds::azure_template::AzureTemplateSpec>(),
    Gate::of::<kinds::machine_controller::MachineControllerSpec>(),
    Gate::of::<kinds::machine_deployment::MachineDeploymentSpec>(),
    Gate::of::<kinds::machine_pool::MachinePoolSpec<false>>(),
    Gate::of::<kinds::machine_pool::MachinePoolSpec<true>>(),
    Gate::of::<kinds::azure_machine_pool::AzureMachinePoolSpec>(),
]);

/// The gate for objects of this type, if nodegate judges them.
pub(crate) fn gate(group: &str, version: &str, kind: &str) -> Option<&'static Gate> {
    KINDS.iter().find(|gate| {
        let resource = &gate.profile.resource;
        (resource.group, resource.version, resource.kind) == (group, version, kind)
    })
}

/// The gate for `object`, going by its `apiVersion` and `kind`.
pub(crate) fn gate_for(object: &serde_json::Value) -> Option<&'static Gate> {
    let (group, version) = object.text("apiVersion").split_once('/')?;
    gate(group, version, object.text("kind"))
}

/// Every view that the wanted kinds read, once each.
pub(crate) fn sources(is_wanted: impl Fn(&Resource) -> bool) -> Vec<Source> {
    let wanted = KINDS.iter().filter(|gate| is_wanted(&gate.profile.resource));
    let mut sources: Vec<_> = wanted.flat_map(|gate| gate.profile.reads).copied().collect();
    sources.sort_by_key(|source| (source.resource, source.id));
    sources.dedup_by_key(|source| source.id);
    sources
}
