//! The CRD of BareMetalHosts: deleting it deletes every host, and no webhook on hosts is called.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apis::metal3::Host;
use crate::checks::guard;
use crate::policy::{
    Findings, Kind, MatchCondition, Profile, Project, Request, Resource, ViewType,
};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct DefinitionSpec {}

impl Kind for DefinitionSpec {
    const PROFILE: Profile = Profile {
        rules: &[guard::DELETION_RULES],
        examples: include_str!("definition/examples.yaml"),
        reads: &[ViewType::of::<Host>()],
        match_conditions: &[MatchCondition {
            name: "hosts-without-consent",
            expression: "oldObject.metadata.name == 'baremetalhosts.metal3.io' &&
                oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid",
        }],
        ..Profile::of_deletions(Project::Metal3, Resource::DEFINITION)
    };

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::refuse_sweep(request, Resource::DEFINITION, findings);
    }
}
