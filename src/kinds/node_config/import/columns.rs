//! What a sheet's columns mean.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Name,
    Namespace,
    Labels,
    /// The value of this one label.
    Label(String),
    Bmc,
    Username,
    Password,
    Secret,
    BootMode,
    Mac,
    SecondMac,
    BondMode,
    Vlan,
    Mtu,
    Address,
    Netmask,
    Gateway,
    Nameservers,
    Disk,
    Image,
    Checksum,
    Ignored,
}

/// Each column's titles. The first is the one that messages and the docs use.
#[rustfmt::skip]
const TITLES: &[(Column, &str)] = &[
    (Column::Name, "hostname name host server servername node nodename fqdn"),
    (Column::Namespace, "namespace"),
    (Column::Labels, "labels"),
    (Column::Bmc, "bmc_ip bmc bmcaddress bmcipaddress bmchost bmcurl redfish redfishurl"),
    (Column::Username, "bmc_username bmcuser username"),
    (Column::Password, "bmc_password bmcpass password"),
    (Column::Secret, "bmc_secret credentialsname"),
    (Column::BootMode, "boot_mode"),
    (Column::Mac, "mac macaddress bootmac bootmacaddress pxemac mac1 macaddress1 nic1mac"),
    (Column::SecondMac, "mac2 macaddress2 nic2mac"),
    (Column::BondMode, "bond_mode bond"),
    (Column::Vlan, "vlan_id vlan"),
    (Column::Mtu, "mtu"),
    (Column::Address, "ip_address ip ipv4 ipv4address hostip"),
    (Column::Netmask, "netmask mask subnetmask prefix prefixlength"),
    (Column::Gateway, "gateway defaultgateway gw"),
    (Column::Nameservers, "nameservers nameserver dns dnsserver dnsservers"),
    (Column::Disk, "disk rootdisk rootdevice installdisk"),
    (Column::Image, "image imageurl"),
    (Column::Checksum, "checksum imagechecksum"),
];

/// Vendors' words for a BMC.
const BMC_WORDS: [&str; 5] = ["idrac", "ilo", "ipmi", "oob", "xcc"];

/// A title as it is compared: in lower case, without spaces and punctuation.
pub(super) fn folded(title: &str) -> String {
    title.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Column {
    pub(super) fn titled(title: &str) -> Option<Self> {
        let title = folded(title);
        let rest = BMC_WORDS.iter().find_map(|word| title.strip_prefix(word));
        let title = rest.map_or_else(|| title.clone(), |rest| format!("bmc{rest}"));
        let has = |titles: &str| titles.split(' ').any(|known| folded(known) == title);
        TITLES.iter().find(|(_, titles)| has(titles)).map(|(column, _)| column.clone())
    }

    pub(super) fn title(&self) -> &str {
        let titles = TITLES.iter().find(|(column, _)| column == self).map(|(_, titles)| *titles);
        match self {
            Self::Label(key) => key,
            _ => titles.and_then(|titles| titles.split(' ').next()).unwrap_or("ignore"),
        }
    }
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("label:") {
            Some(key) => Ok(Self::Label(key.to_owned())),
            None if text == "ignore" => Ok(Self::Ignored),
            None => Self::titled(text).ok_or_else(|| {
                let known = Vec::from_iter(TITLES.iter().map(|(column, _)| column.title()));
                format!("the column must be label:KEY, ignore or one of {}", known.join(", "))
            }),
        }
    }
}
