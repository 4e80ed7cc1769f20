//! The names that azure-operator derives for a cluster and a node pool, each with Azure's limit.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::limits::{
    BLOB, DEPLOYMENT, DNS_ZONE, HOST, Limit, NETWORK, NODE, RESOURCE_GROUP, STORAGE_ACCOUNT,
    TAG_VALUE, VIRTUAL_NETWORK,
};
use super::{
    CLUSTER_LABEL, MACHINE_POOL_LABEL, OPERATOR_VERSION_LABEL, ORGANIZATION_LABEL, RELEASE_LABEL,
};
use crate::policy::{Finding, Findings, Json, Path, rules};

rules! {
    /// Azure resources are named after the cluster's ID and the pool's name, and Azure refuses a
    /// name only on reaching it, halfway through the deployment. Both take lower-case letters,
    /// digits and inner hyphens. An ID has at most 24 characters, 20 without its hyphens, and a
    /// pool's name at most 47.
    DERIVED_NAME = deny "azure-derived-name";
}

/// The derived names, by their keys in the ConfigMap.
pub(crate) type Values = BTreeMap<&'static str, String>;

/// What a formula is filled in with. A name that needs an empty input is not derived.
#[derive(Clone, Copy, Default)]
pub(crate) struct Inputs<'a> {
    pub id: &'a str,
    pub pool: &'a str,
    pub organization: &'a str,
    pub operator_version: &'a str,
    /// The zone above the cluster's own.
    pub zone: &'a str,
    pub customer: &'a str,
}

impl<'a> Inputs<'a> {
    /// The inputs that an object's labels give.
    pub(crate) fn labelled(object: &'a impl Json) -> Self {
        let label = |key| object.label(key).unwrap_or_default();
        Self {
            id: label(CLUSTER_LABEL),
            organization: label(ORGANIZATION_LABEL),
            operator_version: label(OPERATOR_VERSION_LABEL),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy)]
enum Part {
    Text(&'static str),
    Id,
    IdWithoutHyphens,
    Pool,
    OrganizationNamespace,
    OperatorVersion,
    Zone,
    Customer,
}

use Part::{
    Customer, Id, IdWithoutHyphens, OperatorVersion, OrganizationNamespace, Pool, Text, Zone,
};

impl Part {
    fn value(self, inputs: &Inputs<'_>) -> Option<String> {
        let given = |input: &str| (!input.is_empty()).then(|| input.to_owned());
        match self {
            Text(text) => given(text),
            Id => given(inputs.id),
            IdWithoutHyphens => given(inputs.id).map(|id| id.replace('-', "")),
            Pool => given(inputs.pool),
            OrganizationNamespace => {
                given(inputs.organization).map(|name| as_dns_label(&format!("org-{name}")))
            }
            OperatorVersion => given(inputs.operator_version),
            Zone => given(inputs.zone),
            Customer => given(inputs.customer),
        }
    }
}

struct Name {
    /// Its key in the ConfigMap, which scripts rely on.
    key: &'static str,
    formula: &'static [Part],
    /// `None` for a name in Kubernetes.
    azure: Option<AzureResource>,
}

/// What bears a name in Azure.
struct AzureResource {
    /// What Azure calls it, such as "scale set".
    what: &'static str,
    limit: Limit,
}

impl Name {
    fn value(&self, inputs: &Inputs<'_>) -> Option<String> {
        self.formula.iter().map(|part| part.value(inputs)).collect()
    }

    fn violation(&self, inputs: &Inputs<'_>) -> Option<String> {
        let AzureResource { what, limit } = self.azure.as_ref()?;
        let value = self.value(inputs)?;
        let violation = limit.violation(&value)?;
        let shown: String = value.chars().take(100).collect();
        let cut = if shown == value { "" } else { "…" };
        Some(format!("gives the {what} \"{}{cut}\", which {violation}", shown.escape_debug()))
    }
}

const fn azure(
    key: &'static str,
    what: &'static str,
    limit: Limit,
    formula: &'static [Part],
) -> Name {
    Name { key, formula, azure: Some(AzureResource { what, limit }) }
}

const fn kubernetes(key: &'static str, formula: &'static [Part]) -> Name {
    Name { key, formula, azure: None }
}

/// Ends the host name of a scale set's instance 0. Later ones count up in base 36.
const FIRST_INSTANCE: Part = Text("-000000");

const ZONE: Name = azure("dnsZone", "DNS zone", DNS_ZONE, &[Id, Text(".k8s."), Zone]);

/// The tightest limit comes first, because only the first violation is reported.
#[rustfmt::skip]
const CLUSTER: &[Name] = &[
    azure("storageAccount", "storage account", STORAGE_ACCOUNT, &[Text("gssa"), IdWithoutHyphens]),
    azure("firstMasterHostName", "host name", HOST, &[Id, Text("-master-"), Id, FIRST_INSTANCE]),
    azure("firstWorkerHostName", "host name", HOST, &[Id, Text("-worker-"), Id, FIRST_INSTANCE]),
    azure("masterScaleSet", "scale set", HOST, &[Id, Text("-master-"), Id]),
    azure("workerScaleSet", "scale set", HOST, &[Id, Text("-worker-"), Id]),
    azure("masterNetworkInterface", "network interface", NETWORK, &[Id, Text("-master-"), Id, Text("-nic")]),
    azure("masterSubnet", "subnet", NETWORK, &[Id, Text("-VirtualNetwork-MasterSubnet")]),
    azure("workerSubnet", "subnet", NETWORK, &[Id, Text("-VirtualNetwork-WorkerSubnet")]),
    azure("masterSecurityGroup", "security group", NETWORK, &[Id, Text("-MasterSecurityGroup")]),
    azure("workerSecurityGroup", "security group", NETWORK, &[Id, Text("-WorkerSecurityGroup")]),
    azure("vpnGatewayPublicIP", "public address", NETWORK, &[Id, Text("-VPNGateway-PublicIP")]),
    azure("vpnGateway", "VPN gateway", NETWORK, &[Id, Text("-VPNGateway")]),
    azure("routeTable", "route table", NETWORK, &[Id, Text("-RouteTable")]),
    ZONE,
    azure("organizationTag", "tag value", TAG_VALUE, &[Customer]),
    azure("masterIgnitionBlob", "blob", BLOB, &[OperatorVersion, Text("-v7.0.1-master")]),
    azure("workerIgnitionBlob", "blob", BLOB, &[OperatorVersion, Text("-v7.0.1-worker")]),
    kubernetes("masterAzureMachine", &[Id, Text("-master-0")]),
    kubernetes("certificateEncryptionSecret", &[Id, Text("-certificate-encryption")]),
    kubernetes("encryptionConfigSecret", &[Id, Text("-encryption-provider-config")]),
];

#[rustfmt::skip]
const POOL: &[Name] = &[
    azure("firstHostName", "host name", NODE, &[Text("nodepool-"), Pool, FIRST_INSTANCE]),
    azure("scaleSet", "scale set", HOST, &[Text("nodepool-"), Pool]),
    azure("deployment", "deployment", DEPLOYMENT, &[Text("nodepool-"), Pool]),
    azure("subnetDeployment", "deployment", DEPLOYMENT, &[Text("subnet-"), Pool]),
    azure("subnet", "subnet", NETWORK, &[Pool]),
    azure("bootstrapBlob", "blob", BLOB, &[Id, Text("-"), Pool, Text("-"), OperatorVersion]),
];

/// The names that a cluster and its pools have in common.
#[rustfmt::skip]
const SHARED: &[Name] = &[
    azure("virtualNetwork", "virtual network", VIRTUAL_NETWORK, &[Id, Text("-VirtualNetwork")]),
    azure("resourceGroup", "resource group", RESOURCE_GROUP, &[Id]),
    kubernetes("organizationNamespace", &[OrganizationNamespace]),
];

/// Reports on `field` the first name that Azure would refuse, of those that `inputs` give.
pub(crate) fn check<'f>(
    inputs: &Inputs<'_>,
    field: Path<'_>,
    findings: &'f mut Findings,
) -> Option<&'f mut Finding> {
    Some(findings.invalid(&DERIVED_NAME, field, violation(inputs)?))
}

/// Why Azure would refuse one of the names that `inputs` give.
pub(crate) fn violation(inputs: &Inputs<'_>) -> Option<String> {
    CLUSTER.iter().chain(POOL).chain(SHARED).find_map(|name| name.violation(inputs))
}

pub(crate) fn dns_zone(inputs: &Inputs<'_>) -> Option<String> {
    ZONE.value(inputs)
}

pub(crate) fn of_cluster(inputs: &Inputs<'_>) -> Values {
    values(CLUSTER, inputs)
}

/// The names of an AzureMachinePool.
pub(crate) fn of_pool(pool: &impl Json) -> Values {
    let mut values = values(POOL, &Inputs { pool: pool.name(), ..Inputs::labelled(pool) });
    values.extend(kubelet_labels(pool).map(|labels| ("kubeletLabels", labels)));
    values
}

fn values(table: &[Name], inputs: &Inputs<'_>) -> Values {
    table.iter().chain(SHARED).filter_map(|name| Some((name.key, name.value(inputs)?))).collect()
}

fn kubelet_labels(pool: &impl Json) -> Option<String> {
    let pair = |key| pool.label(key).filter(|it| !it.is_empty()).map(|it| format!("{key}={it}"));
    let pairs = [
        Some("giantswarm.io/provider=azure".to_owned()),
        pair(OPERATOR_VERSION_LABEL),
        pair(RELEASE_LABEL),
        Some(pair(MACHINE_POOL_LABEL)?),
    ];
    Some(pairs.into_iter().flatten().collect::<Vec<_>>().join(","))
}

/// Makes a DNS label as azure-operator does. It keeps repeated hyphens, and may leave one at the
/// end when it shortens the label.
fn as_dns_label(text: &str) -> String {
    let mut label = String::new();
    for c in text.to_lowercase().chars() {
        if c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' {
            label.push(c);
        } else if !label.ends_with('-') {
            label.push('-');
        }
    }
    label.trim_matches('-').chars().take(63).collect()
}
