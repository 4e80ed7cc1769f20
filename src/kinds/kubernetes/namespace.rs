//! Namespace: deleting one deletes its hosts.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::checks::guard::{self, AtRisk};
use crate::policy::{
    Admission, Findings, Json, Kind, Profile, Project, Request, Resource, ViewType, WhileDown,
};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct NamespaceSpec {}

impl Kind for NamespaceSpec {
    const PROFILE: Profile = Profile {
        rules: &[guard::DELETION_RULES],
        examples: include_str!("namespace/examples.yaml"),
        reads: &[ViewType::of::<Host>(), ViewType::of::<Hardware>()],
        // The hosts' own guard still saves the servers, and most namespaces hold none.
        admission: Admission::DeletionsOnly(WhileDown::Passes),
        ..Profile::of_deletions(Project::Metal3, Resource::NAMESPACE)
    };

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        let name = request.new.name();
        let mut servers = AtRisk::hosts(Some(name), request.caller.origin, request.lookup);
        servers.extend(AtRisk::hardware(name, request.lookup));
        guard::refuse_cascade(request, Resource::NAMESPACE, servers, findings);
    }
}
