//! Namespace: deleting one deletes its hosts and its clusters.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::checks::guard;
use crate::kinds::cluster_api::guard::sweep;
use crate::neighbours::views;
use crate::policy::{
    Admission, Findings, Kind, Profile, Project, Request, Resource, ViewType, WhileDown,
};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct NamespaceSpec {}

impl Kind for NamespaceSpec {
    const PROFILE: Profile = Profile {
        rules: &[guard::DELETION_RULES, guard::CONSENT_RULES],
        examples: include_str!("namespace/examples.yaml"),
        reads: &[ViewType::of::<Host>(), ViewType::of::<Hardware>()],
        reads_offline: &[views::FILES],
        lists: super::SWEPT,
        // Most namespaces hold no servers. Those that do are still saved by the servers' own guards.
        admission: Admission::DeletionsOnly(WhileDown::Passes),
        ..Profile::of_deletions(Project::Metal3, Resource::NAMESPACE)
    };

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::refuse_sweep(request, Resource::NAMESPACE, &sweep::losses(request), findings);
    }
}
