//! The CRD of a guarded kind: deleting it deletes every object, and no webhook on those is called.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::checks::guard;
use crate::effects::sweep::NODE_CONFIGS;
use crate::kinds::cluster_api::guard::sweep;
use crate::neighbours::views;
use crate::policy::{
    Findings, Kind, MatchCondition, Profile, Project, Request, Resource, ViewType,
};

/// The endings are those of `Sort::of` in the guard of Cluster API's machines.
const IS_OF_GUARDED_KIND: MatchCondition = MatchCondition {
    name: "guarded",
    expression: "oldObject.metadata.name in
        ['baremetalhosts.metal3.io', 'hardware.tinkerbell.org', 'nodeconfigs.bootstrap.tmax.io'] ||
        oldObject.metadata.name.matches(
            '(cluster|controlplane|machine|machinedeployment|machinepool|machineset)s[.](.*[.])?cluster[.]x-k8s[.]io$')",
};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct DefinitionSpec {}

impl Kind for DefinitionSpec {
    const PROFILE: Profile = Profile {
        rules: &[guard::DELETION_RULES, guard::CONSENT_RULES],
        examples: include_str!("definition/examples.yaml"),
        reads: &[ViewType::of::<Host>(), ViewType::of::<Hardware>(), NODE_CONFIGS],
        reads_offline: &[views::FILES],
        lists: super::SWEPT,
        match_conditions: &[IS_OF_GUARDED_KIND],
        ..Profile::of_deletions(Project::Metal3, Resource::DEFINITION)
    };

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::refuse_sweep(request, Resource::DEFINITION, &sweep::losses(request), findings);
    }
}
