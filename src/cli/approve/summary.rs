//! What `--all` prints before it asks.

use super::held::{Held, Selection};
use crate::apis::hold::Decision;
use crate::apis::tinkerbell::HARDWARE;
use crate::kinds::metal3::host::adoption::RESTORE_FIRST;
use crate::policy::{Json, without_credentials};
use crate::report::printable;

pub(super) fn of(selection: &Selection, scope: Option<&str>, decision: Decision) -> String {
    let Selection { taken, left_out } = selection;
    if taken.is_empty() && left_out.is_empty() {
        let place = scope.map(|namespace| format!(" in namespace {namespace}"));
        return format!("No server is held{}.\n", place.unwrap_or_default());
    }
    let (if_taken, if_left_out) = match decision {
        Decision::Approve => (
            "These servers will be ERASED and installed:",
            "These hosts may be running, so they are left out and stay held:",
        ),
        Decision::Adopt => (
            "These servers will be taken on as they run, and not installed:",
            "These hosts cannot be adopted, and stay held:",
        ),
    };
    let mut text = table(if_taken, taken.iter().map(|server| Row::new(server, &address(server))));
    text += &table(if_left_out, left_out.iter().map(|it| Row::new(&it.server, it.why)));
    if !left_out.is_empty() || taken.iter().any(|server| server.resource == HARDWARE) {
        text += &format!("{RESTORE_FIRST}.\n");
    }
    if !left_out.is_empty() {
        text +=
            "A host that is left out is approved only by its name. Do that only if it is blank.\n";
    }
    text
}

struct Row {
    id: String,
    detail: String,
}

impl Row {
    fn new(server: &Held, detail: &str) -> Self {
        Self { id: server.id(), detail: printable(detail) }
    }
}

/// The table is empty, without its heading, if there are no rows.
fn table(heading: &str, rows: impl Iterator<Item = Row>) -> String {
    let rows = Vec::from_iter(rows);
    let Some(width) = rows.iter().map(|row| row.id.len()).max() else { return String::new() };
    let lines = rows.iter().map(|Row { id, detail }| format!("  {id:width$}  {detail}\n"));
    format!("{heading}\n{}", String::from_iter(lines))
}

/// What tells a person which server it is: its BMC, or for Hardware its first MAC address.
fn address(server: &Held) -> String {
    match server.object.list("spec.interfaces").first() {
        Some(interface) => interface.text("dhcp.mac").to_owned(),
        None => without_credentials(server.object.text("spec.bmc.address")),
    }
}
