//! The resources of Rufio, through which Tinkerbell reaches BMCs.

use serde_json::Value;

use super::server::Server;
use crate::policy::{Json, Resource, Seen, View};

const GROUP: &str = "bmc.tinkerbell.org";

pub(crate) const MACHINE: Resource = Resource::new(GROUP, "v1alpha1", "Machine", "machines");
pub(crate) const JOB: Resource = Resource::new(GROUP, "v1alpha1", "Job", "jobs");

/// A Rufio Machine, as the addresses at which Metal3 would reach the same BMC.
pub(crate) struct RufioMachine(pub Vec<Server>);

impl View for RufioMachine {
    const RESOURCE: Resource = MACHINE;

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
        // An odd IPMI port or a system's name marks one of several BMCs behind this address.
        let redfish = port("providerOptions.redfish.port").or((ipmi == 623).then_some(443));
        let system = connection.text("providerOptions.redfish.systemName");
        let ipmi = (ipmi != 623 || system.is_empty()).then(|| format!("ipmi://{host}:{ipmi}"));
        let redfish =
            redfish.map(|port| format!("redfish://{host}:{port}/redfish/v1/Systems/{system}"));
        let addresses = Vec::from_iter(ipmi.into_iter().chain(redfish));
        Self(addresses.iter().map(|address| Server::new(address, "")).collect())
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.iter().flat_map(Server::keys).collect()
    }
}
