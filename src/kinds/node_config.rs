//! NodeConfig: one physical server, from which come two Secrets and a Metal3 BareMetalHost.

mod host_settings;
mod spec;
pub(crate) mod user_data;

pub(crate) use spec::NodeConfigSpec;

use crate::policy::{Findings, Json, Kind, Profile, Request, Resource};

pub(crate) const NODE_CONFIG: Resource =
    Resource::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", "nodeconfigs");

impl Kind for NodeConfigSpec {
    const PROFILE: Profile =
        Profile { rules: &[host_settings::RULES], precious: true, ..Profile::of(NODE_CONFIG) };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        host_settings::check(&request.new.spec.host, request.new.namespace(), findings);
    }
}
