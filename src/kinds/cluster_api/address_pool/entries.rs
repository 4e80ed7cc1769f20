//! A pool in which each entry is a range with a subnet and a gateway of its own.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;

use super::{CONFLICT, GATEWAY, PREFIX, RANGE, RESERVATION, SPECIAL_ADDRESS, SUBNET};
use crate::kinds::cluster_api::review::Review;
use crate::model::address_pool::{AddressPool, Bounds, Entry};
use crate::model::{Block, Text};
use crate::policy::Findings;
use crate::syntax::ip::{self, Range};

pub(super) fn check(
    review: &Review<'_, AddressPool>,
    entries: &[Block<Entry>],
    reservations: &[Text],
    findings: &mut Findings,
) {
    let pool = review.new;
    let are_bounds_sound = check_bounds(entries, findings);
    let mut earlier: Vec<Range> = Vec::new();
    for entry in entries.iter().take(AddressPool::MOST_RANGES) {
        let Some(range) = entry.bounds.range() else { continue };
        if earlier.iter().any(|earlier| earlier.shared(range).is_some()) {
            findings.invalid(&CONFLICT, entry, "overlaps an earlier range");
        }
        earlier.push(range);
        Subject { pool, entry, range }.check(findings);
    }
    let known = KnownRanges {
        are_complete: are_bounds_sound && pool.ranges.len() == entries.len(),
        subnets: entries.iter().filter_map(|entry| entry.bounds.network()).collect(),
    };
    check_reservations(review, reservations, &known, findings);
}

/// What is wrong with the bounds of one entry.
#[derive(Clone, Copy)]
enum Fault<'a> {
    MalformedAddress(&'a Text),
    MalformedSubnet,
    NoStart,
    StartOutsideSubnet,
    /// An IPv4 start never reaches an IPv6 end, so the entry gives addresses without bound.
    Unbounded,
    Reversed,
}

fn fault_of(bounds: &Bounds) -> Option<Fault<'_>> {
    let is_malformed = |text: &&Text| text.is_set() && text.as_str().parse::<IpAddr>().is_err();
    if let Some(address) = [&bounds.start, &bounds.end].into_iter().find(is_malformed) {
        return Some(Fault::MalformedAddress(address));
    }
    match (bounds.first(), bounds.last(), bounds.network()) {
        (_, _, None) if bounds.subnet.is_set() => Some(Fault::MalformedSubnet),
        (None, _, None) => Some(Fault::NoStart),
        (Some(first), _, Some(network)) if !network.contains(&first) => {
            Some(Fault::StartOutsideSubnet)
        }
        (Some(IpAddr::V4(_)), Some(IpAddr::V6(_)), _) => Some(Fault::Unbounded),
        (Some(first), Some(last), _) if Range::new(first, last).is_none() => Some(Fault::Reversed),
        _ => None,
    }
}

fn may_give_addresses(bounds: &Bounds) -> bool {
    bounds.has_placeholder() || matches!(fault_of(bounds), None | Some(Fault::Unbounded))
}

/// Returns whether the bounds of every entry are sound.
fn check_bounds(entries: &[Block<Entry>], findings: &mut Findings) -> bool {
    // Certain: ip-address-manager `api/v1alpha1/utils.go` takes no address from a faulty entry in
    // `GetIPAddress`. Older releases go on to the next one, so only a pool without any is sure to fail.
    let has_no_address = !entries.iter().any(|entry| may_give_addresses(&entry.bounds));
    let mut is_sound = true;
    for entry in entries {
        let Some(fault) = fault_of(&entry.bounds) else { continue };
        is_sound = false;
        // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` and
        // `IPSubnetStr` a pattern each.
        let is_refused = matches!(fault, Fault::MalformedAddress(_) | Fault::MalformedSubnet);
        findings.certain_if(is_refused || has_no_address, |it| report(fault, entry, it));
    }
    is_sound
}

fn report(fault: Fault<'_>, entry: &Block<Entry>, findings: &mut Findings) {
    let Bounds { start, subnet, .. } = &entry.bounds;
    match fault {
        Fault::MalformedAddress(address) => {
            findings.invalid(&RANGE, address, "must be an IP address")
        }
        Fault::MalformedSubnet => {
            findings.invalid(&RANGE, subnet, "must be a subnet such as 192.0.2.0/24")
        }
        Fault::NoStart => findings.invalid(&RANGE, entry, "must have start or subnet"),
        Fault::StartOutsideSubnet => findings.invalid(&RANGE, start, "must lie in the subnet"),
        Fault::Unbounded => findings.invalid(&RANGE, start, "must be of the same family as end"),
        Fault::Reversed => {
            findings.invalid(&RANGE, start, "must come before end, and be of its family")
        }
    };
}

/// An entry whose range can be read, to be held against its gateway and its prefix.
struct Subject<'a> {
    pool: &'a AddressPool,
    entry: &'a Block<Entry>,
    range: Range,
}

impl Subject<'_> {
    fn check(&self, findings: &mut Findings) {
        let gateway = &self.entry.gateway;
        let router = gateway.as_str().parse::<IpAddr>().ok();
        let is_of_family = |router: IpAddr| router.is_ipv4() == self.range.first.is_ipv4();
        if gateway.is_set() && !router.is_some_and(is_of_family) {
            // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` a pattern.
            findings
                .invalid(&GATEWAY, gateway, "must be an address of the range's family")
                .certain_if(router.is_none());
            return;
        }
        if router.is_some_and(|router| self.range.contains(router) && self.pool.hands_out(router)) {
            findings.invalid(&SPECIAL_ADDRESS, self.entry, "hands out the gateway's address");
        }
        if let Some(subnet) = self.check_prefix(findings) {
            self.check_subnet(subnet, router, findings);
        }
    }

    /// Returns the subnet of the range's first address, if the prefix gives one.
    fn check_prefix(&self, findings: &mut Findings) -> Option<IpNet> {
        let Entry { prefix, gateway, .. } = &self.entry.fields;
        let Some(length) = prefix.get().filter(|length| *length != 0) else {
            if gateway.is_set() {
                findings.required(&SUBNET, prefix, "should be set, or machines get the netmask /0");
            }
            return None;
        };
        let subnet = u8::try_from(length).ok().and_then(|it| IpNet::new(self.range.first, it).ok());
        if subnet.is_none() {
            // Certain: ip-address-manager `api/v1alpha1/ippool_types.go` gives `Prefix` the maximum
            // 128.
            findings
                .invalid(&PREFIX, prefix, "must be a prefix length of the range's family")
                .certain_if(length > 128);
        }
        subnet
    }

    fn check_subnet(&self, subnet: IpNet, router: Option<IpAddr>, findings: &mut Findings) {
        let Range { first, last } = self.range;
        let is_single_address = subnet.prefix_len() == subnet.max_prefix_len();
        let is_special = |address| {
            self.pool.hands_out(address)
                && IpNet::new(address, subnet.prefix_len()).is_ok_and(ip::is_network_or_broadcast)
        };
        if router.is_some_and(|router| ip::is_off_link(router, subnet)) {
            let message = format!("is outside the subnet {}", subnet.trunc());
            findings.invalid(&SUBNET, &self.entry.gateway, message);
        } else if router.is_some() && !subnet.contains(&last) && !is_single_address {
            let message = format!("runs past the end of the gateway's subnet {}", subnet.trunc());
            findings.invalid(&SUBNET, self.entry, message);
        } else if self.entry.bounds.end.is_set() && (is_special(first) || is_special(last)) {
            let message = "hands out the subnet's network or broadcast address";
            findings.invalid(&SPECIAL_ADDRESS, self.entry, message);
        }
    }
}

/// What the entries say about where a reserved address may lie.
struct KnownRanges {
    /// Whether the pool's ranges are all that it has.
    are_complete: bool,
    /// The subnets that entries give. The provider's webhook accepts any address in them.
    subnets: Vec<IpNet>,
}

fn check_reservations(
    review: &Review<'_, AddressPool>,
    reservations: &[Text],
    known: &KnownRanges,
    findings: &mut Findings,
) {
    let pool = review.new;
    let is_edit = review.old.is_some_and(|old| !old.meta.has_same_spec(&pool.meta));
    let mut reserved = HashSet::new();
    for field in reservations {
        let Ok(address) = field.as_str().parse::<IpAddr>() else {
            // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` a
            // pattern.
            findings.invalid(&RESERVATION, field, "must be an IP address");
            continue;
        };
        if known.are_complete && !pool.contains(address) {
            // Certain: ip-address-manager `internal/webhooks/v1alpha1/ippool_webhook.go` refuses it
            // in `ValidateUpdate`. Older releases let such a pool be created, and serve its other
            // claims.
            let is_in_a_subnet = known.subnets.iter().any(|subnet| subnet.contains(&address));
            findings
                .invalid(&RESERVATION, field, "must be an address in one of the ranges")
                .certain_if(is_edit && !is_in_a_subnet);
        } else if !reserved.insert(address) {
            findings.invalid(&RESERVATION, field, "is reserved twice").doubtful();
        }
    }
}
