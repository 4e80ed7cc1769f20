//! Whether a machine made from the template would find a host.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::MACHINE;
use super::spec::HostSelector;
use crate::kinds::common::selector::Labels;
use crate::kinds::node_config::HOST;
use crate::policy::{Cause, Findings, Json, Request, Resource, Seen, View, rules};

rules! {
    /// No BareMetalHost in the template's namespace is both selected and free, so a new machine
    /// would wait. A free host is available or ready, has no consumer and no error, and is not
    /// paused, marked unhealthy or being deleted.
    NO_HOST = warn "metal3-no-host";
}

/// A BareMetalHost, as Metal3 sees it when choosing one.
pub(super) struct Candidate {
    labels: Labels,
    has_state: bool,
    is_free: bool,
}

impl View for Candidate {
    const RESOURCE: Resource = HOST;

    fn read(host: &Value) -> Self {
        let state = host.text("status.provisioning.state");
        let marks = ["baremetalhost.metal3.io/paused", "capm3.metal3.io/unhealthy"];
        Self {
            labels: Labels::deserialize(host.at("metadata.labels")).unwrap_or_default(),
            has_state: !state.is_empty(),
            is_free: matches!(state, "available" | "ready")
                && host.at("spec.consumerRef").is_null()
                && host.text("status.errorMessage").is_empty()
                && !host.is_being_deleted()
                && marks.iter().all(|mark| host.annotation(mark).is_none()),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let as_free = seen.is_free.then(|| free_key(&seen.namespace));
        as_free.into_iter().chain([seen.namespace.clone()]).collect()
    }
}

fn free_key(namespace: &str) -> String {
    format!("{namespace} free")
}

pub(super) fn check<S>(selector: &HostSelector, request: &Request<'_, S>, findings: &mut Findings) {
    let namespace = request.new.raw.namespace();
    let is_selected = |host: &&Arc<Seen<Candidate>>| selector.matches(&host.labels);
    // Most of a fleet is taken, so those are read only to explain a warning.
    let free = request.lookup.with_key(&free_key(namespace)).unwrap_or_default();
    if free.iter().any(|host| is_selected(&host)) {
        return;
    }
    let Some(hosts) = request.lookup.with_key::<Candidate>(namespace) else { return };
    // Files tell which hosts are free only if they were exported from a cluster.
    let is_known = !request.caller.offline || hosts.iter().any(|host| host.has_state);
    if !is_known || !selector.is_well_formed() {
        return;
    }
    let message = match hosts.iter().filter(is_selected).count() {
        0 => "selects no BareMetalHost in this namespace".to_owned(),
        count => format!("selects no free BareMetalHost: {count} selected, all taken or not ready"),
    };
    findings.add(Cause::NotFound, &NO_HOST, MACHINE.field("hostSelector"), message);
}
