//! The fields that rules and names depend on. The CRD requires most keys, but lets them be empty.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct AzureConfigSpec {
    pub(super) azure: Azure,
    pub(super) cluster: Cluster,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Azure {
    pub availability_zones: Vec<i64>,
    pub credential_secret: SecretReference,
    pub dns_zones: DnsZones,
    pub virtual_network: VirtualNetwork,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct SecretReference {
    pub name: String,
    pub namespace: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct DnsZones {
    pub api: DnsZone,
    pub etcd: DnsZone,
    pub ingress: DnsZone,
}

/// An existing zone, below which the cluster gets its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DnsZone {
    pub name: String,
    pub resource_group: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct VirtualNetwork {
    /// Empty until the operator has allocated one.
    pub cidr: String,
    #[serde(rename = "masterSubnetCIDR")]
    pub master: String,
    #[serde(rename = "workerSubnetCIDR")]
    pub worker: String,
    #[serde(rename = "calicoSubnetCIDR")]
    pub calico: String,
}

impl VirtualNetwork {
    /// Each with its field's name.
    pub(super) fn subnets(&self) -> [(&'static str, &str); 3] {
        [
            ("masterSubnetCIDR", &self.master),
            ("workerSubnetCIDR", &self.worker),
            ("calicoSubnetCIDR", &self.calico),
        ]
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Cluster {
    pub id: String,
    pub customer: Customer,
    pub etcd: Etcd,
    pub kubernetes: Kubernetes,
    pub scaling: Scaling,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Customer {
    pub id: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Etcd {
    pub domain: String,
    pub port: i64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Kubernetes {
    pub api: Api,
    pub dns: Dns,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Api {
    #[serde(rename = "clusterIPRange")]
    pub service_range: String,
    pub domain: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Dns {
    pub ip: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Scaling {
    pub min: i64,
    pub max: i64,
}
