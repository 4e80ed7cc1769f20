//! The ways in which a pool's addresses are written.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::model::{At, Block, Text};
use crate::syntax::ip::{self, Range};

pub(crate) enum Layout {
    /// All addresses lie in one subnet, with one gateway.
    OneSubnet(Box<OneSubnet>),
    /// Each entry is a range with a subnet and a gateway of its own. No address of a range is
    /// skipped, not even the gateway's.
    Entries {
        entries: Vec<Block<Entry>>,
        /// Each is the address that one machine is to get.
        reservations: Vec<Text>,
    },
}

pub(crate) struct OneSubnet {
    /// Each is an address, a range `FIRST-LAST` or a subnet.
    pub addresses: Vec<Text>,
    /// They are written in the same way.
    pub exclusions: Vec<Text>,
    /// An older way to give a single range. Its subnet stands in for a missing prefix.
    pub bounds: Bounds,
    pub prefix: At<i64>,
    /// Whether every release refuses the pool if it has no prefix.
    pub needs_prefix: bool,
    pub gateway: Text,
}

pub(crate) struct Entry {
    pub bounds: Bounds,
    /// The entry's own, or else the pool's. It is never taken from the subnet of the bounds.
    pub prefix: At<i64>,
    /// The entry's own, or else the pool's.
    pub gateway: Text,
}

/// A range that is given by its ends. A subnet supplies each end that is left out.
pub(crate) struct Bounds {
    pub start: Text,
    pub end: Text,
    pub subnet: Text,
}

impl Bounds {
    pub(crate) fn first(&self) -> Option<IpAddr> {
        self.start.as_str().parse().ok()
    }

    pub(crate) fn last(&self) -> Option<IpAddr> {
        self.end.as_str().parse().ok()
    }

    pub(crate) fn network(&self) -> Option<IpNet> {
        self.subnet.as_str().parse().ok()
    }

    pub(crate) fn range(&self) -> Option<Range> {
        let network = self.network();
        let first = self.first().or(network.map(|network| ip::next(network.addr())))?;
        let last = self.last().or(network.map(|network| network.broadcast()))?;
        Range::new(first, last)
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        [&self.start, &self.end, &self.subnet].into_iter().any(Text::has_placeholder)
    }
}
