//! Turns one row into a NodeConfig. A value that a rule can judge is copied as it is written, and
//! left to that rule.

use serde_json::{Value, json};

use super::{Column, FieldSource, Options, Server};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::network::links::BOND_MODES;
use crate::policy::Json;
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::document::Error;
use crate::syntax::ip;
use crate::syntax::sheet::Row;

/// What may separate the items of a list in one cell. EKS Anywhere writes `|`, and people write any
/// of these.
const SEPARATORS: [char; 5] = ['|', ',', ';', ' ', '\n'];
const BOOT_MODES: [&str; 3] = ["UEFI", "UEFISecureBoot", "legacy"];
/// What people and spreadsheets write where they have no value, in lower case.
const PLACEHOLDERS: [&str; 14] = [
    "tbd", "tba", "tbc", "todo", "n/a", "none", "null", "unknown", "pending", "#n/a", "#ref!",
    "#value!", "#name?", "#error!",
];
/// The columns in which no rule could tell a placeholder from a value.
const FREE_TEXT: [Column; 6] = [
    Column::Name,
    Column::Namespace,
    Column::Bmc,
    Column::Username,
    Column::Password,
    Column::Secret,
];

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    /// Absent for a value from the command line.
    column: Option<usize>,
}

struct Reader<'a> {
    row: &'a Row,
    /// The cells that are not empty. The row's own come before the values from the command line.
    cells: Vec<(&'a Column, Cell<'a>)>,
    server: Server,
    errors: &'a mut Vec<Error>,
}

pub(super) fn read(
    row: &Row,
    meanings: &[Option<Column>],
    options: &Options,
    errors: &mut Vec<Error>,
) -> Server {
    let own = meanings.iter().zip(&row.cells).enumerate().filter_map(|(index, (column, text))| {
        Some((column.as_ref()?, Cell { text, column: Some(index) }))
    });
    let given = options.values.iter().map(|(column, text)| (column, Cell { text, column: None }));
    let cells = own.chain(given).filter(|(_, cell)| !cell.text.is_empty()).collect();
    let config = json!({"apiVersion": NODE_CONFIG.api_version(), "kind": NODE_CONFIG.kind});
    let server = Server {
        row: row.number,
        config,
        secret: None,
        has_padded_password: false,
        sources: Vec::new(),
    };
    let mut reader = Reader { row, cells, server, errors };
    reader.check_cells();
    reader.metadata();
    reader.bmc(options.bmc_pattern.as_deref());
    reader.login();
    reader.copy(&Column::Image, &["spec", "image", "url"]);
    reader.copy(&Column::Checksum, &["spec", "image", "checksum"]);
    reader.copy(&Column::Disk, &["spec", "host", "rootDeviceHints", "deviceName"]);
    reader.network();
    reader.server
}

impl<'a> Reader<'a> {
    fn cell(&self, wanted: &Column) -> Option<Cell<'a>> {
        self.cells.iter().find(|(column, _)| *column == wanted).map(|(_, cell)| *cell)
    }

    fn set(&mut self, names: &[&str], value: impl Into<Value>, from: Cell<'_>) {
        let patch = names.iter().rev().fold(value.into(), |value, name| json!({*name: value}));
        json_patch::merge(&mut self.server.config, &patch);
        let names = names.iter().map(|name| (*name).to_owned()).collect();
        self.server.sources.extend(from.column.map(|column| FieldSource { names, column }));
    }

    fn copy(&mut self, column: &Column, names: &[&str]) {
        if let Some(cell) = self.cell(column) {
            self.set(names, cell.text, cell);
        }
    }

    /// Reports the cell of `column`. The cell is never quoted, because a password may have slipped
    /// into it.
    fn refuse(&mut self, column: &Column, message: &str) {
        let index = self.cell(column).and_then(|cell| cell.column).unwrap_or(0);
        self.errors.push(self.row.error(index, &format!("{} {message}", column.title()), None));
    }

    /// Refuses the row's own cells that hold something other than a value.
    fn check_cells(&mut self) {
        for (column, cell) in self.cells.clone() {
            let is_list = matches!(column, Column::Labels | Column::Nameservers);
            let is_stray = |c: char| c.is_control() && !(is_list && c == '\n');
            if cell.column.is_none() || *column == Column::Ignored {
                continue;
            } else if cell.text.contains(is_stray) {
                self.refuse(column, "holds a line break, a tab or another control character");
            } else if FREE_TEXT.contains(column) && is_placeholder(cell.text) {
                self.refuse(column, "is a placeholder; fill it in, or take the row out");
            }
        }
    }

    fn number(&mut self, column: &Column) -> Option<(u16, Cell<'a>)> {
        let cell = self.cell(column)?;
        // Some programs write `20.0` for 20 if the column has empty cells.
        let number = cell.text.strip_suffix(".0").unwrap_or(cell.text).parse().ok();
        if number.is_none() {
            self.refuse(column, "must be one whole number, or empty");
        }
        Some((number?, cell))
    }

    fn metadata(&mut self) {
        for (column, field) in [(Column::Name, "name"), (Column::Namespace, "namespace")] {
            match self.cell(&column) {
                Some(cell) => self.set(&["metadata", field], cell.text.to_lowercase(), cell),
                None if column == Column::Name => self.refuse(&column, "is empty"),
                None => {}
            }
        }
        // The row's own values come last, and so win.
        for (column, cell) in self.cells.clone().into_iter().rev() {
            match column {
                Column::Label(key) => self.set(&["metadata", "labels", key], cell.text, cell),
                Column::Labels => self.labels(cell),
                _ => {}
            }
        }
    }

    fn labels(&mut self, cell: Cell<'_>) {
        let text = Vec::from_iter(cell.text.split('=').map(str::trim)).join("=");
        for pair in items(&text) {
            let Some((key, value)) = pair.split_once('=') else {
                return self.refuse(&Column::Labels, "must be like role=worker|rack=7");
            };
            self.set(&["metadata", "labels", key], value, cell);
        }
    }

    fn bmc(&mut self, pattern: Option<&str>) {
        if let Some(cell) = self.cell(&Column::Bmc) {
            let is_ipv6 = cell.text.parse::<std::net::Ipv6Addr>().is_ok();
            let host = if is_ipv6 { format!("[{}]", cell.text) } else { cell.text.to_owned() };
            let address = match host.split_once("://") {
                Some((scheme, rest)) => format!("{}://{rest}", scheme.to_lowercase()),
                None => pattern.unwrap_or("{}").replace("{}", &host.to_lowercase()),
            };
            let is_word = |bmc: BmcAddress| bmc.host.chars().all(char::is_alphabetic);
            let is_remark = !host.contains("://") && BmcAddress::parse(&address).is_ok_and(is_word);
            if is_remark && !is_placeholder(cell.text) {
                let message = "is a word and not an address; if that is the BMC's name, add its \
                               domain or a scheme such as ipmi://";
                self.refuse(&Column::Bmc, message);
            }
            self.set(&["spec", "bmc", "address"], address, cell);
        }
        if let Some(cell) = self.cell(&Column::Mac) {
            self.set(&["spec", "bmc", "bootMACAddress"], mac(cell.text), cell);
        }
        if let Some(cell) = self.cell(&Column::BootMode) {
            let mode = BOOT_MODES.into_iter().find(|mode| mode.eq_ignore_ascii_case(cell.text));
            self.set(&["spec", "bmc", "bootMode"], mode.unwrap_or(cell.text), cell);
        }
    }

    fn login(&mut self) {
        const FIELD: [&str; 3] = ["spec", "bmc", "credentialsName"];
        match [Column::Username, Column::Password, Column::Secret].map(|it| self.cell(&it)) {
            [None, None, _] => self.copy(&Column::Secret, &FIELD),
            [_, _, Some(_)] => {
                self.refuse(&Column::Secret, "may not be given beside a user name or password")
            }
            [Some(_), None, _] => self.refuse(&Column::Username, "needs a bmc_password"),
            [None, Some(_), _] => self.refuse(&Column::Password, "needs a bmc_username"),
            [Some(username), Some(password), None] => {
                let padded = password.column.and_then(|column| self.row.with_outer_spaces(column));
                self.server.has_padded_password = padded.is_some();
                let config = &self.server.config;
                let name = format!("{}-bmc", config.name());
                let mut secret = json!({
                    "apiVersion": "v1",
                    "kind": "Secret",
                    "metadata": {"name": name},
                    "stringData": {"username": username.text, "password": padded.unwrap_or(password.text)},
                });
                json_patch::merge(
                    &mut secret,
                    &json!({"metadata": {"namespace": config.at("metadata.namespace")}}),
                );
                self.server.secret = Some(secret);
                self.set(&FIELD, name, username);
            }
        }
    }

    fn network(&mut self) {
        let network_columns =
            [Column::Address, Column::Vlan, Column::SecondMac, Column::BondMode, Column::Mtu];
        let Some(filled) = network_columns.iter().find(|column| self.cell(column).is_some()) else {
            return;
        };
        let Some(first) = self.cell(&Column::Mac) else {
            return self.refuse(filled, "needs a mac, by which the interface is found");
        };
        self.set(
            &["spec", "network", "ethernets", "nic0", "match", "macaddress"],
            mac(first.text),
            first,
        );
        let (section, link) = if self.bond() { ("bonds", "bond0") } else { ("ethernets", "nic0") };
        let mtu = self.number(&Column::Mtu);
        let vlan = self.number(&Column::Vlan).map(|(id, cell)| (format!("{link}.{id}"), id, cell));
        let mut interfaces = vec![["spec", "network", section, link]];
        if let Some((name, id, cell)) = &vlan {
            self.set(&["spec", "network", "vlans", name, "id"], *id, *cell);
            self.set(&["spec", "network", "vlans", name, "link"], link, *cell);
            interfaces.push(["spec", "network", "vlans", name]);
        }
        if let Some((mtu, cell)) = mtu {
            for interface in &interfaces {
                self.set(&[&interface[..], &["mtu"]].concat(), mtu, cell);
            }
        }
        // The addresses go on the VLAN if there is one, and otherwise on the bond or the interface.
        if let Some(top) = interfaces.last() {
            self.addresses(top, first);
        }
    }

    /// Bonds the two interfaces if the row has a second MAC address, and returns whether it has.
    fn bond(&mut self) -> bool {
        let within =
            |names: &[&'static str]| [&["spec", "network", "bonds", "bond0"], names].concat();
        let Some(second) = self.cell(&Column::SecondMac) else {
            if self.cell(&Column::BondMode).is_some() {
                self.refuse(&Column::BondMode, "needs a mac2, for the second member");
            }
            return false;
        };
        self.set(
            &["spec", "network", "ethernets", "nic1", "match", "macaddress"],
            mac(second.text),
            second,
        );
        self.set(&within(&["interfaces"]), json!(["nic0", "nic1"]), second);
        if let Some(cell) = self.cell(&Column::BondMode) {
            let text = cell.text.to_lowercase();
            let numbered =
                text.parse().ok().and_then(|number: usize| BOND_MODES.get(number).copied());
            let mode = numbered.unwrap_or(if text == "lacp" { "802.3ad" } else { &text });
            self.set(
                &within(&["parameters"]),
                json!({"mode": mode, "mii-monitor-interval": 100}),
                cell,
            );
        }
        true
    }

    fn addresses(&mut self, interface: &[&str], mac: Cell<'_>) {
        let within = |name| [interface, &[name]].concat();
        let Some(cell) =
            self.cell(&Column::Address).filter(|it| !it.text.eq_ignore_ascii_case("dhcp"))
        else {
            return self.set(&within("dhcp4"), true, mac);
        };
        let mask = self.cell(&Column::Netmask).map_or("", |it| it.text.trim_start_matches('/'));
        let address = ip::with_subnet(cell.text, mask);
        if address.is_none() && cell.text.parse::<std::net::IpAddr>().is_ok() {
            return self.refuse(&Column::Netmask, "must be like 255.255.255.0 or 24");
        }
        self.set(
            &within("addresses"),
            json!([address.map_or(cell.text.to_owned(), |it| it.to_string())]),
            cell,
        );
        if let Some(cell) = self.cell(&Column::Gateway) {
            self.set(&within("routes"), json!([{"to": "default", "via": cell.text}]), cell);
        }
        if let Some(cell) = self.cell(&Column::Nameservers) {
            self.set(
                &within("nameservers"),
                json!({"addresses": Vec::from_iter(items(cell.text))}),
                cell,
            );
        }
    }
}

fn is_placeholder(text: &str) -> bool {
    let text = text.trim_end_matches(['.', ' ']).to_lowercase();
    PLACEHOLDERS.contains(&text.as_str()) || text.chars().all(|c| "-–—?*•".contains(c))
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(SEPARATORS).map(str::trim).filter(|item| !item.is_empty())
}

/// Rewrites a MAC address with colons, however its vendor separates the digits. Any other text
/// stays as it is.
fn mac(text: &str) -> String {
    let digits = text.replace([':', '-', '.', ' '], "").to_lowercase();
    let octets = (0..6).map(|octet| digits.get(2 * octet..2 * octet + 2));
    let octets = octets.collect::<Option<Vec<_>>>().filter(|_| digits.len() == 12);
    octets.map_or_else(|| text.to_owned(), |octets| octets.join(":"))
}
