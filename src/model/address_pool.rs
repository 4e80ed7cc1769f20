//! A pool from which machines claim IP addresses.

mod layout;

use std::net::IpAddr;

pub(crate) use layout::{Bounds, Entry, Layout, OneSubnet};

use super::{Location, Reference, Text};
use crate::syntax::ip::Range;

/// The default stands for a pool of which nothing is known.
#[derive(Default)]
pub(crate) struct AddressPool {
    /// The ranges that can be read, and at most [`Self::MOST_RANGES`] of them.
    pub ranges: Vec<PoolRange>,
    /// Where the ranges are listed.
    pub list: Location,
    /// Addresses that no machine gets, although they may lie in the ranges.
    pub excluded: Vec<Range>,
    /// Addresses that are each kept for one machine.
    pub reserved: Vec<Range>,
    /// The settings that the pool is known not to hand out with its addresses.
    pub lacks: Vec<Setting>,
    pub cluster: Reference,
    /// What the names of its address objects start with, if the provider lets the author say.
    pub name_prefix: Option<Text>,
    /// How the addresses are written. It is `None` if the kind has no adapter.
    pub layout: Option<Layout>,
}

pub(crate) struct PoolRange {
    pub addresses: Range,
    pub location: Location,
}

/// What a pool can give a machine together with its address.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    Prefix,
    Gateway,
    NameServers,
}

impl AddressPool {
    /// Ranges are compared in pairs, so no more than this many are read from one list.
    pub(crate) const MOST_RANGES: usize = 256;

    /// Whether the address lies in one of the ranges, even if it is excluded or reserved.
    pub(crate) fn contains(&self, address: IpAddr) -> bool {
        self.ranges.iter().any(|range| range.addresses.contains(address))
    }

    /// Whether any machine that asks may get this address.
    pub(crate) fn hands_out(&self, address: IpAddr) -> bool {
        self.contains(address) && !self.withheld().any(|range| range.contains(address))
    }

    /// Whether some of `range` is handed out.
    pub(crate) fn overlaps(&self, range: Range) -> bool {
        let is_withheld =
            |shared: Range| self.withheld().any(|withheld| withheld.shared(shared) == Some(shared));
        self.shared_with(range).any(|shared| !is_withheld(shared))
    }

    /// The parts of `range` that lie in the pool's ranges.
    pub(crate) fn shared_with(&self, range: Range) -> impl Iterator<Item = Range> {
        self.ranges.iter().filter_map(move |own| own.addresses.shared(range))
    }

    /// How many machines can get an address, including those for which one is reserved.
    pub(crate) fn capacity(&self) -> u128 {
        let all = self.ranges.iter().map(|range| range.addresses.count());
        all.fold(0, u128::saturating_add).saturating_sub(self.count_among(&self.excluded))
    }

    pub(crate) fn has_unreserved_address(&self) -> bool {
        self.capacity() > self.count_among(&self.reserved)
    }

    /// How many of the pool's addresses lie in `ranges`.
    fn count_among(&self, ranges: &[Range]) -> u128 {
        let shared = ranges.iter().flat_map(|range| self.shared_with(*range));
        shared.map(Range::count).fold(0, u128::saturating_add)
    }

    fn withheld(&self) -> impl Iterator<Item = &Range> {
        self.excluded.iter().chain(&self.reserved)
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        vec![&self.cluster]
    }
}
