//! The kinds that make machines and that nodegate cannot follow. A kind that is not listed, such as
//! an image set or an add-on, destroys none.

mod clouds;
mod openshift;
mod platforms;

use serde_json::Value;

use super::edits::Edits;
use super::is_within;
use crate::policy::{FieldPath, Json, Path, differences};

/// Settings of clouds and of providers that change without a machine being replaced.
pub(super) const PROVIDER_SETTINGS: &[&str] = &[
    "accessEntries",
    "additionalTags",
    "addonProfiles",
    "addons",
    "allowedCIDRs",
    "apiServerAccessProfile",
    "apiServerLoadBalancer",
    "associateOIDCProvider",
    "controlPlaneEndpoint",
    "controlPlaneLoadBalancer",
    "deletionPolicy",
    "deletionProtection",
    "description",
    "endpointAccess",
    "iamAuthenticatorConfig",
    "identityRef",
    "logging",
    "masterAuthorizedNetworksConfig",
    "oidcIdentityProviderConfig",
    "providerIDList",
    "publicAccessCidrs",
    "tags",
    "updateConfig",
    "writeConnectionSecretToRef",
];

/// Endings of the kinds, in the groups that nodegate plans, that neither make nor change machines.
const INERT: &[&str] = &[
    "BMCEventSubscription",
    "Claim",
    "ConfigMap",
    "HardwareData",
    "HealthCheck",
    "IPAddress",
    "IPPool",
    "Identity",
    "Provisioning",
    "RemediationTemplate",
    "Secret",
];

/// Some kinds of one project, and what destroys their machines.
pub(super) struct Row {
    /// Who acts on the objects, as a sentence names it.
    pub owner: &'static str,
    /// Each stands for the groups below it too.
    pub groups: &'static [&'static str],
    /// A leading `*` stands for any text.
    kinds: &'static [&'static str],
    edits: Edits,
    /// The annotations that the owner acts on.
    annotations: &'static [&'static str],
    /// Whether this object of the kind has to do with machines at all.
    applies_to: fn(&Value) -> bool,
    /// Whether the machines stay when this object is removed.
    pub keeps_machines: fn(&Value) -> bool,
    /// Whether to make this object is to ask for machines to be destroyed.
    pub is_order_to_destroy: fn(&Value) -> bool,
}

/// Kinds whose removal may destroy machines, as may any edit of their spec.
const fn row(
    owner: &'static str,
    groups: &'static [&'static str],
    kinds: &'static [&'static str],
) -> Row {
    Row {
        owner,
        groups,
        kinds,
        edits: Edits::AllBut(&[]),
        annotations: &[],
        applies_to: |_| true,
        keeps_machines: |_| false,
        is_order_to_destroy: |_| false,
    }
}

/// Kinds whose objects destroy machines when they are made, and not when they are removed.
const fn order(
    owner: &'static str,
    groups: &'static [&'static str],
    kinds: &'static [&'static str],
) -> Row {
    Row { keeps_machines: |_| true, is_order_to_destroy: |_| true, ..row(owner, groups, kinds) }
}

pub(super) fn rows() -> impl Iterator<Item = &'static Row> {
    [openshift::OPENSHIFT, platforms::PLATFORMS, clouds::CLOUDS].into_iter().flatten()
}

pub(super) fn has(group: &str, kind: &str) -> bool {
    rows().any(|row| row.has(group, kind))
}

pub(super) fn row_for(object: &Value) -> Option<&'static Row> {
    let (group, kind) = (object.group(), object.text("kind"));
    rows().find(|row| row.has(group, kind) && (row.applies_to)(object))
}

pub(super) fn is_inert(kind: &str) -> bool {
    INERT.iter().any(|ending| kind.ends_with(ending))
}

impl Row {
    fn has(&self, group: &str, kind: &str) -> bool {
        let is_it =
            |name: &&str| name.strip_prefix('*').map_or(*name == kind, |end| kind.ends_with(end));
        is_within(group, self.groups) && self.kinds.iter().any(is_it)
    }

    /// The edits that may destroy machines.
    pub(super) fn edits_between(&self, old: &Value, new: &Value) -> Vec<FieldPath> {
        const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");
        let mut fields = self.edits.between(old, new);
        let edited =
            self.annotations.iter().filter(|key| old.annotation(key) != new.annotation(key));
        fields.extend(edited.map(|key| FieldPath::from(ANNOTATIONS.key(key))));
        if old.at("spec").is_null() {
            fields.extend(edits_at_top(old, new));
        }
        fields
    }
}

/// For a kind that has no spec.
fn edits_at_top(old: &Value, new: &Value) -> Vec<FieldPath> {
    let mut names = Vec::from_iter(
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()),
    );
    names.retain(|name| !["apiVersion", "metadata", "spec", "status"].contains(&name.as_str()));
    names.sort_unstable();
    names.dedup();
    names
        .into_iter()
        .flat_map(|name| differences(old.at(name), new.at(name), Path::root(name)))
        .collect()
}
