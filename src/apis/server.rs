//! How objects name a physical server, and the machine that uses it.

use serde_json::Value;

use super::tinkerbell::{OWNER, OWNER_NAMESPACE};
use crate::policy::Json;
use crate::syntax::bmc_address::{self, BmcAddress};
use crate::syntax::mac::Mac;

/// What identifies a server.
#[derive(Clone, Default)]
pub(crate) struct Server {
    pub bmc: Option<BmcAddress>,
    pub boot_mac: Option<Mac>,
}

impl Server {
    pub(crate) fn new(address: &str, boot_mac: &str) -> Self {
        let address = bmc_address::from_metal3(address);
        Self { bmc: BmcAddress::parse(&address).ok(), boot_mac: Mac::parse(boot_mac) }
    }

    /// The server that a NodeConfig names.
    pub(crate) fn of(config: &Value) -> Self {
        Self::new(config.text("spec.bmc.address"), config.text("spec.bmc.bootMACAddress"))
    }

    /// The index keys under which it is filed.
    pub(crate) fn keys(&self) -> Vec<String> {
        let bmc = self.bmc.iter().map(BmcPlace::of);
        let bmc = bmc.flat_map(|place| [place.system_key(), place.endpoint]);
        bmc.chain(self.boot_mac.map(Mac::index_key)).collect()
    }

    /// The keys under which others that may be the same server are filed.
    pub(crate) fn conflicting_keys(&self) -> Vec<String> {
        let mut keys = self.conflicting_bmc_keys();
        keys.extend(self.boot_mac.map(Mac::index_key));
        keys
    }

    /// An address that names no system may mean any of those behind it.
    pub(crate) fn conflicting_bmc_keys(&self) -> Vec<String> {
        match self.bmc.as_ref().map(BmcPlace::of) {
            None => Vec::new(),
            Some(place) if place.system.is_empty() => vec![place.endpoint],
            Some(place) => {
                let without_system = BmcPlace { system: String::new(), ..place.clone() };
                vec![place.system_key(), without_system.system_key()]
            }
        }
    }

    pub(crate) fn has_same_bmc(&self, other: &Self) -> bool {
        let identity = |server: &Self| server.bmc.as_ref().map(BmcAddress::identity);
        self.bmc.is_some() && identity(self) == identity(other)
    }
}

/// Where a BMC's address leads.
#[derive(Clone)]
struct BmcPlace {
    endpoint: String,
    /// One of the systems behind the endpoint, or empty.
    system: String,
}

impl BmcPlace {
    /// One BMC answers on the usual ports of all protocols. Virtual BMCs have a port each.
    fn of(address: &BmcAddress) -> Self {
        let endpoint = if address.has_usual_port {
            format!("bmc {}", address.host)
        } else {
            let protocol = if address.speaks_ipmi() { "udp" } else { "tcp" };
            format!("bmc {}/{protocol}/{}", address.host, address.port)
        };
        let path = address.path.to_ascii_lowercase();
        // Most addresses start alike, so the index saves memory by leaving that start out.
        let system = path.trim_start_matches("/redfish/v1").trim_start_matches("/systems");
        Self { endpoint, system: system.to_owned() }
    }

    fn system_key(&self) -> String {
        format!("{} {}", self.endpoint, self.system)
    }
}

/// The object that uses a server.
#[derive(Clone, Copy)]
pub(crate) struct ConsumerRef<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> ConsumerRef<'a> {
    pub(crate) fn of_host(host: &'a Value) -> Option<Self> {
        let reference = Some(host.at("spec.consumerRef")).filter(|it| !it.is_null())?;
        let namespace = Some(reference.text("namespace")).filter(|name| !name.is_empty());
        Some(Self {
            kind: reference.text("kind"),
            namespace: namespace.unwrap_or(host.namespace()),
            name: reference.text("name"),
        })
    }

    pub(crate) fn of_hardware(hardware: &'a Value) -> Option<Self> {
        Some(Self {
            kind: "TinkerbellMachine",
            namespace: hardware.label(OWNER_NAMESPACE).unwrap_or(hardware.namespace()),
            name: hardware.label(OWNER)?,
        })
    }
}
