//! Metal3's IPPool. It skips no address of its ranges, and takes no prefix from a `subnet`.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::apis::stack;
use crate::checks::reference;
use crate::kinds::cluster_api::outline::{self, outlined_kind};
use crate::kinds::cluster_api::pools::{self, CONFLICT, POOL, Pool, SUBNET};
use crate::kinds::cluster_api::references;
use crate::kinds::cluster_api::review::{self, Review};
use crate::policy::{Field, Findings, Profile, Project};
use crate::syntax::ip::{self, Range};

outlined_kind!(
    PoolSpec,
    check,
    Profile {
        needs_group: true,
        rules: &[pools::RULES, reference::RULES, review::RULES, outline::RULES],
        plan: Some(crate::kinds::cluster_api::plan::of_pool),
        examples: include_str!("ip_pool/examples.yaml"),
        project: Project::Metal3,
        ..review::profile(stack::METAL3_POOL.resource)
    }
);

pub(crate) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, pool) = (&review.spec, Pool::of(review.object.value));
    let entries = spec.get("pools");
    references::check_exists(review, "Cluster", &spec.get("clusterName"), findings);
    if review.changed_from(&spec.get("namePrefix")).is_some() {
        // Certain: ip-address-manager `internal/webhooks/v1alpha1/ippool_webhook.go` refuses the
        // change in `ValidateUpdate`.
        findings.forbidden(&POOL, &spec.get("namePrefix"), "may not be changed");
    }
    let is_sound = check_entries(&entries, findings);
    let mut found = Findings::default();
    for (index, (entry, range)) in pool.ranges.iter().enumerate() {
        check_subnet(spec, entry, *range, &pool, &mut found);
        if pool.ranges.iter().take(index).any(|(_, earlier)| earlier.shared(*range).is_some()) {
            findings.invalid(&CONFLICT, entry, "overlaps an earlier range");
        }
    }
    found.into_vec().into_iter().for_each(|finding| findings.push(finding));
    let is_whole = is_sound && pool.ranges.len() == entries.items().count();
    check_reservations(review, Some(&pool).filter(|_| is_whole), findings);
    pools::check(review, &entries, findings);
}

/// `pool` is given if all its ranges are known.
fn check_reservations(review: &Review<'_>, pool: Option<&Pool<'_>>, findings: &mut Findings) {
    let (reservations, mut reserved) = (review.spec.get("preAllocations"), HashSet::new());
    let subnets = review.spec.get("pools").items().map(|entry| entry.text("subnet").parse());
    let subnets: Vec<IpNet> = subnets.filter_map(Result::ok).collect();
    let is_edit = review.changed_from(&review.spec).is_some();
    for field in reservations.members().map(|(claim, _)| reservations.key(claim)) {
        let Ok(address) = field.str().parse::<IpAddr>() else {
            // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` a
            // pattern.
            findings.invalid(&POOL, &field, "must be an IP address");
            continue;
        };
        if pool.is_some_and(|pool| !pool.has(address)) {
            // Certain: ip-address-manager `internal/webhooks/v1alpha1/ippool_webhook.go` refuses it
            // in `ValidateUpdate`. Older releases let such a pool be created, and serve its other
            // claims.
            let is_outside = !subnets.iter().any(|subnet| subnet.contains(&address));
            findings
                .invalid(&POOL, &field, "must be an address in one of the ranges")
                .certain_if(is_edit && is_outside);
        } else if !reserved.insert(address) {
            findings.invalid(&POOL, &field, "is reserved twice").doubtful();
        }
    }
}

/// What is wrong with one entry of `pools`.
struct Fault<'a> {
    field: Field<'a>,
    message: &'static str,
    effect: Effect,
}

#[derive(PartialEq)]
enum Effect {
    /// The CRD refuses the pool.
    Refused,
    /// The entry gives no address. Older releases go on to the next one.
    Skipped,
    /// The entry gives addresses past its end.
    Unbounded,
}

/// Returns whether every entry is sound.
fn check_entries(entries: &Field<'_>, findings: &mut Findings) -> bool {
    let faults = Vec::from_iter(entries.items().filter_map(|entry| fault_of(&entry)));
    let unusable = faults.iter().filter(|fault| fault.effect != Effect::Unbounded).count();
    let has_no_address = unusable == entries.items().count();
    for Fault { field, message, effect } in &faults {
        findings
            .invalid(&POOL, field, *message)
            .certain_if(*effect == Effect::Refused || has_no_address);
    }
    faults.is_empty()
}

fn fault_of<'a>(entry: &Field<'a>) -> Option<Fault<'a>> {
    let [start, end, subnet] = ["start", "end", "subnet"].map(|key| entry.get(key));
    let address = |field: &Field<'_>| field.str().parse::<IpAddr>().ok();
    let fault =
        |field: &Field<'a>, message, effect| Some(Fault { field: field.clone(), message, effect });
    // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` and
    // `IPSubnetStr` a pattern each.
    if let Some(field) = [&start, &end].into_iter().find(|it| it.is_set() && address(it).is_none())
    {
        return fault(field, "must be an IP address", Effect::Refused);
    }
    let network = subnet.str().parse::<IpNet>().ok();
    if subnet.is_set() && network.is_none() {
        return fault(&subnet, "must be a subnet such as 192.0.2.0/24", Effect::Refused);
    }
    // Certain: ip-address-manager `api/v1alpha1/utils.go` takes no address from an entry that is
    // skipped here in `GetIPAddress`.
    match (address(&start), address(&end), network) {
        (None, _, None) => fault(entry, "must have start or subnet", Effect::Skipped),
        (Some(first), _, Some(network)) if !network.contains(&first) => {
            fault(&start, "must lie in the subnet", Effect::Skipped)
        }
        (Some(IpAddr::V4(_)), Some(IpAddr::V6(_)), _) => {
            fault(&start, "must be of the family of end", Effect::Unbounded)
        }
        (Some(first), Some(last), _) if Range::new(first, last).is_none() => {
            fault(&start, "must come before end, and be of its family", Effect::Skipped)
        }
        _ => None,
    }
}

fn check_subnet(
    spec: &Field<'_>,
    entry: &Field<'_>,
    range: Range,
    pool: &Pool<'_>,
    findings: &mut Findings,
) {
    let setting = |key| {
        Some(entry.get(key)).filter(|own| own.is_set() && own.value != 0).unwrap_or(spec.get(key))
    };
    let (prefix, gateway) = (setting("prefix"), setting("gateway"));
    let router = gateway.str().parse::<IpAddr>().ok();
    // Certain: ip-address-manager `api/v1alpha1/common_types.go` gives `IPAddressStr` a pattern.
    if gateway.is_set() && router.is_none_or(|router| router.is_ipv4() != range.first.is_ipv4()) {
        findings
            .invalid(&POOL, &gateway, "must be an address of the range's family")
            .certain_if(router.is_none());
        return;
    }
    if router.is_some_and(|router| range.contains(router) && pool.hands_out(router)) {
        findings.invalid(&CONFLICT, entry, "hands out the gateway's address");
    }
    let Some(length) = prefix.int().filter(|length| *length != 0) else {
        if router.is_some() {
            findings.required(&SUBNET, &prefix, "should be set, or machines get the netmask /0");
        }
        return;
    };
    let Some(subnet) =
        length.try_into().ok().and_then(|length| IpNet::new(range.first, length).ok())
    else {
        // Certain: ip-address-manager `api/v1alpha1/ippool_types.go` gives `Prefix` the maximum
        // 128.
        findings
            .invalid(&POOL, &prefix, "must be a prefix length of the range's family")
            .certain_if(length > 128);
        return;
    };
    let is_unusable = |address| {
        pool.hands_out(address)
            && IpNet::new(address, subnet.prefix_len()).is_ok_and(ip::is_network_or_broadcast)
    };
    if router.is_some_and(|router| ip::is_off_link(router, subnet)) {
        findings.invalid(&SUBNET, &gateway, format!("is outside the subnet {}", subnet.trunc()));
    } else if router.is_some()
        && !subnet.contains(&range.last)
        && subnet.prefix_len() < subnet.max_prefix_len()
    {
        findings.invalid(
            &SUBNET,
            entry,
            format!("runs past the end of the gateway's subnet {}", subnet.trunc()),
        );
    } else if entry.get("end").is_set() && [range.first, range.last].into_iter().any(is_unusable) {
        findings.invalid(&CONFLICT, entry, "hands out the subnet's network or broadcast address");
    }
}
