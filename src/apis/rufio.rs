//! The resources of Rufio, through which Tinkerbell reaches BMCs.

use serde_json::Value;

use super::server::Server;
use crate::policy::{Json, Resource, Seen, View};

const GROUP: &str = "bmc.tinkerbell.org";
const IPMI_PORT: u64 = 623;
const HTTPS_PORT: u64 = 443;

pub(crate) const MACHINE: Resource = Resource::new(GROUP, "v1alpha1", "Machine", "machines");
pub(crate) const JOB: Resource = Resource::new(GROUP, "v1alpha1", "Job", "jobs");

/// A Rufio Machine, as the addresses at which Metal3 would reach the same BMC.
pub(crate) struct RufioMachine(pub Vec<Server>);

impl View for RufioMachine {
    const RESOURCE: Resource = MACHINE;

    fn read(machine: &Value) -> Self {
        let connection = machine.at("spec.connection");
        let host = in_url(connection.text("host"));
        let port = |fields| connection.at(fields).as_u64().filter(|port| *port > 0);
        let ipmi_port = port("providerOptions.ipmitool.port").or(port("port")).unwrap_or(IPMI_PORT);
        let system = connection.text("providerOptions.redfish.systemName");
        // An unusual IPMI port or a system's name marks one of several BMCs behind this host. The
        // other protocol's default address would then stand for them all, so it is left out.
        let has_own_ipmi_port = ipmi_port != IPMI_PORT;
        let default_redfish_port = (!has_own_ipmi_port).then_some(HTTPS_PORT);
        let mut addresses = Vec::new();
        if has_own_ipmi_port || system.is_empty() {
            addresses.push(format!("ipmi://{host}:{ipmi_port}"));
        }
        if let Some(port) = port("providerOptions.redfish.port").or(default_redfish_port) {
            addresses.push(format!("redfish://{host}:{port}/redfish/v1/Systems/{system}"));
        }
        Self(addresses.iter().map(|address| Server::new(address, "")).collect())
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        seen.0.iter().flat_map(Server::keys).collect()
    }
}

/// A host as a URL has it: an IPv6 address goes in brackets.
fn in_url(host: &str) -> String {
    let is_ipv6 = host.parse::<std::net::Ipv6Addr>().is_ok();
    if is_ipv6 { format!("[{host}]") } else { host.to_owned() }
}
