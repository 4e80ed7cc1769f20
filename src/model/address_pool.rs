//! A pool from which machines claim IP addresses.

use std::net::IpAddr;

use super::Reference;
use crate::syntax::ip::Range;

#[derive(Default)]
pub(crate) struct AddressPool {
    pub ranges: Vec<Range>,
    /// What lies in the ranges, but is not handed out to any machine that asks.
    pub withheld: Vec<Range>,
}

impl AddressPool {
    pub(crate) fn hands_out(&self, address: IpAddr) -> bool {
        let is_in = |ranges: &[Range]| ranges.iter().any(|range| range.contains(address));
        is_in(&self.ranges) && !is_in(&self.withheld)
    }

    /// Whether some of `range` is handed out.
    pub(crate) fn overlaps(&self, range: Range) -> bool {
        let is_withheld = |shared: Range| {
            self.withheld.iter().any(|withheld| withheld.shared(shared) == Some(shared))
        };
        self.ranges.iter().filter_map(|own| own.shared(range)).any(|shared| !is_withheld(shared))
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}
