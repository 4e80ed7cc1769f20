//! The names and addresses that follow from an AzureConfig.

use super::AzureConfigSpec;
use super::network::Split;
use crate::kinds::azure::giant_swarm::config_map;
use crate::kinds::azure::giant_swarm::names::{self, Inputs};
use crate::policy::{Rendering, Request};

pub(super) fn names(request: &Request<'_, AzureConfigSpec>) -> Rendering {
    let AzureConfigSpec { azure, cluster } = &request.new.spec;
    let labelled = Inputs::labelled(request.new);
    let mut values = names::of_cluster(&Inputs {
        id: or(labelled.id, &cluster.id),
        zone: &azure.dns_zones.api.name,
        customer: &cluster.customer.id,
        ..labelled
    });
    let network = &azure.virtual_network;
    let secret = &azure.credential_secret;
    let etcd = &cluster.etcd;
    let vpn = Split::of(&network.cidr).map(|split| split.vpn.to_string());
    let has_etcd = !etcd.domain.is_empty() && etcd.port != 0;
    let etcd = has_etcd.then(|| format!("{}:{}", etcd.domain, etcd.port));
    let from_spec = [
        ("baseDomain", base_domain(&cluster.kubernetes.api.domain)),
        ("etcdEndpoint", etcd.as_deref().unwrap_or_default()),
        ("credentialSecret", or(&secret.name, "credential-default")),
        ("credentialSecretNamespace", or(&secret.namespace, "giantswarm")),
        ("virtualNetworkCIDR", &network.cidr),
        ("vpnSubnetCIDR", vpn.as_deref().unwrap_or_default()),
    ];
    let known = from_spec.into_iter().chain(network.subnets()).filter(|(_, it)| !it.is_empty());
    values.extend(known.map(|(key, value)| (key, value.to_owned())));
    config_map::render(request.new.raw, values, request.lookup)
}

fn or<'a>(value: &'a str, fallback: &'a str) -> &'a str {
    if value.is_empty() { fallback } else { value }
}

/// The API server's domain without its first label, if at least two labels are left.
fn base_domain(api: &str) -> &str {
    api.split_once('.').map(|(_, rest)| rest).filter(|rest| rest.contains('.')).unwrap_or(api)
}

#[cfg(test)]
mod tests {
    use super::base_domain;

    #[test]
    fn a_base_domain_keeps_at_least_two_labels() {
        assert_eq!(["api.a.b", "api.b", "api"].map(base_domain), ["a.b", "api.b", "api"]);
    }
}
