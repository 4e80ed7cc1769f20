//! Metal3's IPPool.

use crate::adapters::{Cursor, common};
use crate::model::address_pool::{AddressPool, Bounds, Entry, Layout, PoolRange, Setting};
use crate::model::{Block, Text};
use crate::syntax::ip::Range;

/// Each may be given for the whole pool, and for one entry.
const SETTINGS: [(Setting, &str); 3] = [
    (Setting::Prefix, "prefix"),
    (Setting::Gateway, "gateway"),
    (Setting::NameServers, "dnsServers"),
];

pub(super) fn read(object: &Cursor<'_>) -> AddressPool {
    let spec = object.at("spec");
    let list = spec.at("pools");
    let entries = Vec::from_iter(list.items().map(|item| item.block(|it| entry(it, &spec))));
    let reservations = reservations(&spec.at("preAllocations"));
    let reserved = reservations.iter().take(AddressPool::MOST_RANGES);
    let is_given = |field| {
        spec.at(field).is_written() || list.items().any(|entry| entry.at(field).is_written())
    };
    let lacking = SETTINGS.into_iter().filter(|(_, field)| !is_given(field));
    AddressPool {
        ranges: entries.iter().take(AddressPool::MOST_RANGES).filter_map(range).collect(),
        list: list.location(),
        excluded: Vec::new(),
        reserved: reserved.filter_map(|address| Range::parse(address.as_str())).collect(),
        lacks: lacking.map(|(setting, _)| setting).collect(),
        cluster: common::reference_by_name(&spec.at("clusterName"), "Cluster"),
        name_prefix: Some(spec.at("namePrefix").text()),
        layout: Some(Layout::Entries { entries, reservations }),
    }
}

fn entry(entry: &Cursor<'_>, spec: &Cursor<'_>) -> Entry {
    let prefix = entry.at("prefix").integer();
    let gateway = entry.at("gateway").text();
    // To a Go program, 0 is the same as no number.
    let has_own_prefix = prefix.is_written() && prefix.get() != Some(0);
    Entry {
        bounds: Bounds {
            start: entry.at("start").text(),
            end: entry.at("end").text(),
            subnet: entry.at("subnet").text(),
        },
        prefix: if has_own_prefix { prefix } else { spec.at("prefix").integer() },
        gateway: if gateway.is_set() { gateway } else { spec.at("gateway").text() },
    }
}

fn range(entry: &Block<Entry>) -> Option<PoolRange> {
    Some(PoolRange { addresses: entry.bounds.range()?, location: entry.location.clone() })
}

/// The addresses in a map from the names of claims to addresses.
fn reservations(map: &Cursor<'_>) -> Vec<Text> {
    let by_claim = map.labels();
    by_claim.entries().keys().map(|claim| by_claim.entry(claim)).collect()
}
