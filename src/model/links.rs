//! A machine's network links, and how bonds and VLANs are stacked on them.
//!
//! Each format that describes links is read into this graph, and `checks::links` judges it.

use super::{At, List, Text};

pub(crate) struct LinkGraph {
    pub links: Vec<Link>,
    /// The names of the links that get an IP address, each with the place that gives it one.
    pub addressed: Vec<Text>,
    pub consumer: &'static Consumer,
}

pub(crate) struct Link {
    /// What other links and the networks call it.
    pub name: Text,
    pub sort: LinkSort,
    pub mtu: At<i64>,
    /// Its MAC address, if that is written out.
    pub mac: Text,
}

pub(crate) enum LinkSort {
    /// An interface that the machine has before it is configured.
    Ethernet,
    Bond {
        members: List<Text>,
    },
    Vlan {
        parent: Text,
        tag: At<i64>,
    },
}

/// What is known of the programs that read one format of links. It has no default, so that each
/// format states every fact, beside its source.
pub(crate) struct Consumer {
    /// Whether the machine is sure to lose its network if a bond or a VLAN names no link, or if a
    /// VLAN's tag is out of range. That cannot be said where the program on the machine is unknown.
    pub fails_on_broken_link: bool,
    /// Whether the format forbids links that contradict each other, such as two of one name or two
    /// bonds with one member. Otherwise one of them wins, which may be what the author wants.
    pub forbids_conflicts: bool,
    /// Whether any link may carry any other. Otherwise a bond's members are ethernets, and a VLAN's
    /// parent is an ethernet or a bond.
    pub stacks_freely: bool,
    /// The MTU that is filled in where a link has none.
    pub default_mtu: Option<i64>,
    /// The highest tag that the format's schema accepts, if it has a limit.
    pub highest_accepted_tag: Option<i64>,
}

impl Link {
    /// The names of the links that carry this one: a bond's members, or a VLAN's parent.
    pub(crate) fn carriers(&self) -> &[Text] {
        match &self.sort {
            LinkSort::Ethernet => &[],
            LinkSort::Bond { members } => members.items(),
            LinkSort::Vlan { parent, .. } => std::slice::from_ref(parent),
        }
    }

    pub(crate) fn is_ethernet(&self) -> bool {
        matches!(self.sort, LinkSort::Ethernet)
    }

    pub(crate) fn is_vlan(&self) -> bool {
        matches!(self.sort, LinkSort::Vlan { .. })
    }
}
