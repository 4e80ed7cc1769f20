//! The BMCs that Tinkerbell manages.

use serde_json::Value;

use super::server::Server;
use crate::kinds::common::rufio;
use crate::policy::{Json, Resource, Seen, View};

/// A Rufio Machine, as the addresses at which Metal3 would reach the same BMC.
pub(super) struct RufioMachine(Vec<Server>);

impl RufioMachine {
    /// A server's key without its Redfish system, which a Machine does not name.
    pub(super) fn key_of(server_key: &str) -> &str {
        server_key.split('/').next().unwrap_or(server_key)
    }
}

impl View for RufioMachine {
    const RESOURCE: Resource = rufio::MACHINE;

    fn read(machine: &Value) -> Self {
        let connection = machine.at("spec.connection");
        let host = connection.text("host");
        let host = if host.parse::<std::net::Ipv6Addr>().is_ok() {
            format!("[{host}]")
        } else {
            host.to_owned()
        };
        let port = |fields| connection.at(fields).as_u64().filter(|port| *port > 0);
        let ipmi = port("providerOptions.ipmitool.port").or(port("port")).unwrap_or(623);
        let mut addresses = vec![format!("ipmi://{host}:{ipmi}")];
        // An odd IPMI port or a system's name marks one of several BMCs behind this address.
        let redfish = port("providerOptions.redfish.port").or((ipmi == 623).then_some(443));
        let is_only_system = connection.text("providerOptions.redfish.systemName").is_empty();
        addresses.extend(
            redfish.filter(|_| is_only_system).map(|port| format!("redfish://{host}:{port}")),
        );
        Self(addresses.iter().map(|address| Server::new(address, "")).collect())
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.iter().cloned().flat_map(Server::keys).collect()
    }
}
