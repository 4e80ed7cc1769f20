//! The functions that Tinkerbell gives a template.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use serde_json::Value;

use crate::syntax::go_template::{BUILTINS, HERMETIC_SPRIG, OTHER_SPRIG};

const TINKERBELL: &str = "formatPartition netmaskToPrefixLength fromYaml toYaml";

#[derive(PartialEq)]
pub(super) enum Support {
    Known,
    /// Since v0.25, Tinkerbell has only the hermetic functions of Sprig.
    Removed,
    Unknown,
}

pub(super) fn support(name: &str) -> Support {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        TINKERBELL
            .split(' ')
            .chain(HERMETIC_SPRIG.split(' '))
            .chain(BUILTINS.iter().copied())
            .collect()
    });
    if KNOWN.contains(name) {
        Support::Known
    } else if OTHER_SPRIG.split(' ').any(|removed| removed == name) {
        Support::Removed
    } else {
        Support::Unknown
    }
}

/// Whether the function changes the map that it is given, which can be the template's own data.
pub(super) fn edits_map(name: &str) -> bool {
    matches!(name, "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite")
}

/// Evaluates two of the functions. A template that calls another has its workflow left unchecked.
pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("formatPartition", [Value::String(disk), Value::Number(number)]) => {
            Some(format!("{disk}{}{number}", partition_infix(disk)).into())
        }
        ("netmaskToPrefixLength", [Value::String(mask)]) => {
            Some(mask.parse::<Ipv4Addr>().ok()?.to_bits().leading_ones().to_string().into())
        }
        _ => None,
    }
}

/// What stands between a disk's name and the number of its partition.
pub(super) fn partition_infix(disk: &str) -> &'static str {
    if disk.starts_with("/dev/disk/") {
        "-part"
    } else if disk.ends_with(|c: char| c.is_ascii_digit()) {
        "p"
    } else {
        ""
    }
}
