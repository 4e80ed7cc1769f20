//! The list of kinds, and the one pipeline through which every verdict passes.

mod applied;
pub(crate) mod batch;
mod bundle;
pub(crate) mod chart;
pub(crate) mod cluster_rules;
mod configure;
pub(crate) mod consent;
mod crd;
mod decode;
pub(crate) mod examples;
mod file_lookup;
pub(crate) mod guard;
mod machine_kinds;
mod other_objects;
mod pipeline;
mod placeholders;
mod plan;
#[cfg(test)]
mod properties;
mod ratchet;
mod replacement;
mod restore;
mod revalidate;
mod secrets;
mod set;
mod site;
#[cfg(test)]
mod sites;
mod stack;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod topology;
pub(crate) mod unknown_version;
mod unknown_waiver;
mod verdict;
mod visible;
pub(crate) mod webhooks;

use std::sync::LazyLock;

pub(crate) use bundle::{Bundle, BundleKind, Condition, Fate, PlaceOfConsent, Standing};
pub(crate) use configure::{Problem, configure};
pub(crate) use crd::{definition_fault, definitions, is_ours, stand_ins};
pub(crate) use decode::is_about_field_name;
pub(crate) use machine_kinds::{
    hides_machines, is_about_machines, is_machine_manifest, mentions_machine_group,
};
pub(crate) use pipeline::{Change, ReviewContext, Validator};
pub(crate) use plan::Planned;
pub(crate) use revalidate::revalidate;
pub(crate) use secrets::Secrets;
pub(crate) use set::{Identity, Member, ObjectSet};
pub(crate) use verdict::Verdict;

use crate::apis::ApiVersion::{V1Beta1, V1Beta2};
pub(crate) use crate::apis::consent::raises_allow_wipe;
use crate::kinds::{
    azure, hibernation_request, hive, kubermatic, kubernetes, metal3, node_config, tinkerbell,
};
use crate::policy::{Json, Resource, ViewType};

/// Every kind. Dispatch, CRDs, caches, the webhooks and the chart's RBAC all follow from this list.
pub(crate) static KINDS: LazyLock<Vec<Validator>> = LazyLock::new(|| {
    let mut kinds = with_own_types();
    kinds.extend(stack::profiles().map(Validator::of_model));
    kinds.extend(guard::profiles().map(Validator::without_rules));
    kinds.extend(Validator::of::<kubernetes::namespace::NamespaceSpec>());
    kinds.extend(Validator::of::<kubernetes::definition::DefinitionSpec>());
    kinds
});

/// Whether objects of this kind describe or make machines, whether or not nodegate judges them.
pub(crate) fn describes_machines(group: &str, kind: &str) -> bool {
    let is_it = |it: &Resource| it.kind == kind && it.group == group && it.is_custom();
    is_about_machines(group) || KINDS.iter().any(|validator| is_it(&validator.profile.resource))
}

/// The kinds whose rules read a Rust type of their own. The others come from `adapters::PROVIDERS`.
fn with_own_types() -> Vec<Validator> {
    [
        Validator::of::<node_config::NodeConfigSpec>(),
        Validator::of::<hibernation_request::HibernationRequestSpec>(),
        Validator::of::<hive::cluster_deployment::ClusterDeploymentSpec>(),
        Validator::of::<tinkerbell::machine_template::TinkerbellTemplateSpec>(),
        Validator::in_versions::<metal3::machine_template::Metal3TemplateSpec>(&[V1Beta1, V1Beta2])
            .into_iter()
            .map(Validator::in_stack)
            .collect(),
        Validator::of::<azure::config::AzureConfigSpec>(),
        Validator::of::<azure::machine_template::AzureTemplateSpec>(),
        Validator::of::<kubermatic::machine_controller::MachineControllerSpec>(),
        Validator::of::<kubermatic::machine_deployment::MachineDeploymentSpec>(),
        Validator::in_versions::<azure::giant_swarm::machine_pool::MachinePoolSpec>(&[
            V1Beta1, V1Beta2,
        ]),
        Validator::of::<azure::machine_pool::AzureMachinePoolSpec>(),
        Validator::of::<metal3::host::HostSpec>(),
        Validator::of::<tinkerbell::hardware::HardwareSpec>(),
        Validator::of::<tinkerbell::template::TemplateSpec>(),
        Validator::of::<tinkerbell::workflow::WorkflowSpec>(),
        Validator::of::<tinkerbell::bmc_machine::BmcMachineSpec>(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The validator for objects of this type, if nodegate judges them.
pub(crate) fn validator(group: &str, version: &str, kind: &str) -> Option<&'static Validator> {
    KINDS.iter().find(|validator| {
        let resource = &validator.profile.resource;
        (resource.group, resource.version, resource.kind) == (group, version, kind)
    })
}

/// The validator for `object`, going by its `apiVersion` and `kind`.
pub(crate) fn validator_for(object: &serde_json::Value) -> Option<&'static Validator> {
    let version = object.text("apiVersion").rsplit('/').next()?;
    validator(object.group(), version, object.text("kind"))
}

/// Every view that the wanted kinds read, once each.
pub(crate) fn sources(is_wanted: impl Fn(&Resource) -> bool) -> Vec<ViewType> {
    let wanted = KINDS.iter().filter(|validator| is_wanted(&validator.profile.resource));
    let mut sources: Vec<_> =
        wanted.flat_map(|validator| validator.profile.reads).copied().collect();
    sources.sort_by_key(|source| (source.resource, source.id));
    sources.dedup_by_key(|source| source.id);
    sources
}
