//! Hive's ClusterDeployment. Only its power fields are judged, and only when they change.

pub(crate) mod driving;
mod flags;
mod power_change;
pub(crate) mod report;
mod spec;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use spec::ClusterDeploymentSpec;

use crate::checks::secret::SecretExists;
use crate::hibernation::{self, Power, own_node};
use crate::policy::{
    Draft, Findings, Json, Kind, MatchCondition, Profile, Project, Reading, Request, Resource,
    View, ViewType,
};

pub(crate) const CLUSTER_DEPLOYMENT: Resource =
    Resource::new("hive.openshift.io", "v1", "ClusterDeployment", "clusterdeployments");

/// Keeps every other write away, so that an outage of nodegate cannot stall Hive.
///
/// Hive rewrites `8h` as `8h0m0s` whenever it updates the object, so durations are compared by
/// value. An error here would refuse the write, so `duration` is given only what it can read.
const POWER_FIELDS_CHANGE: MatchCondition = MatchCondition {
    name: "power-fields-change",
    expression: "\
[oldObject == null ? dyn({}) : oldObject].exists(old,
  object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') ||
  object.?metadata.?annotations[?'nodegate.io/requested-by'] !=
    old.?metadata.?annotations[?'nodegate.io/requested-by'] ||
  [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after,
    after[0] != after[1] && !(
      after.all(d, type(d) == string &&
        d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) &&
      duration(after[0]) == duration(after[1]))))",
};

impl Kind for ClusterDeploymentSpec {
    const PROFILE: Profile = Profile {
        rules: &[power_change::RULES, hibernation::RULES, own_node::RULES],
        examples: include_str!("cluster_deployment/examples.yaml"),
        reads: &[ViewType::of::<SecretExists>(), ViewType::of::<own_node::Node>()],
        never_defaulted: &["spec"],
        deletion_harms: true,
        match_conditions: &[POWER_FIELDS_CHANGE],
        ..Profile::of(Project::Hibernation, CLUSTER_DEPLOYMENT)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        hibernation::record_requester(request, power_change::changes_state(request), draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        power_change::check(request, findings);
        hibernation::check_requester(request, power_change::changes_state(request), findings);
    }
}

/// An absent `powerState` acts as Running.
pub(crate) fn asked_for(deployment: &Value) -> Power {
    Power::parse(deployment.text("spec.powerState")).unwrap_or(Power::Running)
}

/// A ClusterDeployment as the target of a request.
pub(crate) struct Hibernatable {
    /// Whether Hive can put it to sleep.
    pub is_supported: bool,
    pub infra_id: String,
}

impl View for Hibernatable {
    const RESOURCE: Resource = CLUSTER_DEPLOYMENT;
    const READING: Reading = Reading::Live;

    fn read(object: &Value) -> Self {
        let platform = spec::Platform::deserialize(object.at("spec.platform")).unwrap_or_default();
        Self {
            is_supported: platform.cloud().is_some() || flags::is_fake(object),
            infra_id: object.text("spec.clusterMetadata.infraID").to_owned(),
        }
    }
}
