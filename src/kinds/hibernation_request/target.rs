//! `spec.target`: that it names one set of machines, and always the same one.

use super::HibernationRequestSpec;
use super::cloud::Cloud;
use super::spec::{Reference, Selected, Target};
use crate::checks::selector;
use crate::policy::selector::LabelSelector;
use crate::policy::{Findings, Path, Request, SPEC, rules};

rules! {
    /// A request drives one set of machines through one provider.
    ONE_TARGET = deny "one-target";
    /// The machines of the old target would be left asleep, and those of the new one could be
    /// powered off at once. Delete the request and create another.
    TARGET_IMMUTABLE = guard "target-immutable";
    /// An empty selector matches everything, so it would power off every host in the namespace.
    EMPTY_SELECTOR = guard "empty-selector";
}

pub(super) const TARGET: Path<'static> = SPEC.field("target");

/// One member of a [`Target`].
#[derive(Clone, Copy)]
pub(crate) enum Provider<'a> {
    BareMetalHosts(&'a LabelSelector),
    TinkerbellHardware(&'a LabelSelector),
    ClusterDeployment(&'a str),
    Cloud(&'a dyn Cloud),
}

impl Target {
    /// The members that are given, each with its field's name. A valid target has one.
    pub(crate) fn providers(&self) -> impl Iterator<Item = (&'static str, Provider<'_>)> {
        self.members().into_iter().filter_map(|(name, provider)| Some((name, provider?)))
    }

    fn members(&self) -> [(&'static str, Option<Provider<'_>>); 7] {
        fn selector(selected: Option<&Selected>) -> Option<&LabelSelector> {
            selected.map(|selected| &selected.selector)
        }
        let hosts = selector(self.bare_metal_hosts.as_ref());
        let hardware = selector(self.tinkerbell_hardware.as_ref());
        let deployment = self.cluster_deployment.as_ref().map(|named| named.name.as_str());
        [
            ("bareMetalHosts", hosts.map(Provider::BareMetalHosts)),
            ("tinkerbellHardware", hardware.map(Provider::TinkerbellHardware)),
            ("clusterDeployment", deployment.map(Provider::ClusterDeployment)),
            ("aws", self.aws.as_ref().map(|cloud| Provider::Cloud(cloud))),
            ("azure", self.azure.as_ref().map(|cloud| Provider::Cloud(cloud))),
            ("gcp", self.gcp.as_ref().map(|cloud| Provider::Cloud(cloud))),
            ("ibmcloud", self.ibmcloud.as_ref().map(|cloud| Provider::Cloud(cloud))),
        ]
    }
}

impl<'a> Provider<'a> {
    /// The Secret with which a cloud is called.
    pub(crate) fn credentials(self) -> Option<&'a Reference> {
        if let Self::Cloud(cloud) = self { Some(cloud.credentials()) } else { None }
    }
}

pub(super) fn check(request: &Request<'_, HibernationRequestSpec>, findings: &mut Findings) {
    let target = &request.new.spec.target;
    check_count(target, findings);
    if request.old.is_some_and(|old| old.spec.target != *target) {
        findings
            .forbidden(&TARGET_IMMUTABLE, TARGET, "may not be changed")
            .hint("delete this request and create another; the machines stay as they are");
    }
    for (name, provider) in target.providers() {
        let path = TARGET.field(name);
        match provider {
            Provider::BareMetalHosts(selector) | Provider::TinkerbellHardware(selector) => {
                check_selector(selector, path.field("selector"), findings);
            }
            // `references` checks its name, and it has no other field.
            Provider::ClusterDeployment(_) => {}
            Provider::Cloud(cloud) => cloud.check(path, findings),
        }
    }
}

fn check_count(target: &Target, findings: &mut Findings) {
    let given = Vec::from_iter(target.providers().map(|(name, _)| name));
    if given.is_empty() {
        let known = target.members().map(|(name, _)| name).join(", ");
        findings.required(&ONE_TARGET, TARGET, format!("must have one of {known}"));
    } else if given.len() > 1 {
        let message = format!("must have only one of {}", given.join(", "));
        findings.forbidden(&ONE_TARGET, TARGET, message).hint("make a request for each");
    }
}

fn check_selector(selector: &LabelSelector, field: Path<'_>, findings: &mut Findings) {
    selector::check(selector, field, findings);
    if selector.is_empty() {
        findings
            .required(&EMPTY_SELECTOR, field, "may not be empty, which would select every host")
            .hint("label the hosts, and name that label under matchLabels");
    }
}
