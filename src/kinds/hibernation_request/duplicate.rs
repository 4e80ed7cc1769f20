//! Two requests for the same machines.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::spec::Target;
use super::target::Provider;
use super::{HIBERNATION_REQUEST, HibernationRequestSpec};
use crate::policy::selector::LabelSelector;
use crate::policy::{Findings, Json, Path, Request, Resource, Seen, View, rules};

rules! {
    /// Two requests for the same machines would undo each other's work. A cloud target that is
    /// reached with other credentials may be in another account, so that is only a warning. So is
    /// one in another namespace. Selectors that differ but share some hosts are not reported.
    DUPLICATE_TARGET = deny "duplicate-target";
}

/// The machines that a request drives.
#[derive(PartialEq)]
pub(super) struct Claim {
    /// Equal for requests that may mean the same machines. Absent if it drives none.
    key: Option<String>,
    /// If this is equal too, the machines are certainly the same.
    route: Route,
}

/// How a request reaches its machines. Another Secret or role may lead to another cloud account.
#[derive(Default, PartialEq)]
struct Route {
    namespace: String,
    secret: String,
    role: String,
}

impl Claim {
    fn new(provider: Provider<'_>, namespace: &str) -> Self {
        let key = match provider {
            Provider::BareMetalHosts(selector) => format!("hosts {namespace} {}", terms(selector)),
            Provider::TinkerbellHardware(selector) => {
                format!("hardware {namespace} {}", terms(selector))
            }
            Provider::ClusterDeployment(name) => format!("hive {namespace} {name}"),
            Provider::Cloud(cloud) => cloud.key(),
        };
        let secret = provider.credentials().map_or("", |secret| &secret.name);
        let role = if let Provider::Cloud(cloud) = provider { cloud.role() } else { "" };
        let route = Route {
            namespace: namespace.to_owned(),
            secret: secret.to_owned(),
            role: role.to_owned(),
        };
        Self { key: Some(key), route }
    }
}

impl Target {
    /// Whether two targets of one namespace are certainly the same machines.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let claim = |target: &Self| target.providers().next().map(|(_, it)| Claim::new(it, ""));
        claim(self) == claim(other)
    }
}

impl View for Claim {
    const RESOURCE: Resource = HIBERNATION_REQUEST;

    fn read(object: &Value) -> Self {
        let target = Target::deserialize(object.at("spec.target")).unwrap_or_default();
        match target.providers().next() {
            Some((_, provider)) if !object.is_being_deleted() => {
                Self::new(provider, object.namespace())
            }
            _ => Self { key: None, route: Route::default() },
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        Vec::from_iter(seen.key.clone())
    }
}

/// A selector's conditions, whatever their order and whichever way an equality is written.
fn terms(selector: &LabelSelector) -> String {
    let exact = selector.match_labels.iter().map(|(k, v)| (k, "In", BTreeSet::from([v])));
    let general = selector.match_expressions.iter();
    let general = general.map(|e| (&e.key, e.operator.as_str(), e.values.iter().collect()));
    format!("{:?}", BTreeSet::from_iter(exact.chain(general)))
}

pub(super) fn check(
    request: &Request<'_, HibernationRequestSpec>,
    provider: Provider<'_>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let namespace = request.new.namespace();
    let name = request.new.name();
    let claim = Claim::new(provider, namespace);
    let Some(key) = &claim.key else { return };
    let is_other = |seen: &Seen<Claim>| seen.namespace != namespace || seen.name != name;
    let rival = |wanted: &dyn Fn(&Seen<Claim>) -> bool| {
        request.lookup.confirmed_with_key(key, |seen| is_other(seen) && wanted(seen)).next()
    };
    let Some(rival) = rival(&|seen| seen.view == claim).or_else(|| rival(&|_| true)) else {
        return;
    };

    // The caller may have no right to know what another namespace holds.
    let holder = if rival.namespace == namespace {
        format!("HibernationRequest {:?}", rival.name)
    } else {
        "a request in another namespace".to_owned()
    };
    let certain = rival.view == claim;
    let hint = if certain {
        "edit that request instead"
    } else {
        "this is harmless only if the two use different cloud accounts"
    };
    findings
        .duplicate(&DUPLICATE_TARGET, field, format!("is also the target of {holder}"))
        .hint(hint)
        .certain_if(certain);
}
