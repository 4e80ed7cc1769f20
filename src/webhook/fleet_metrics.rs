//! Gauges of the servers, counted from the caches at each scrape. No label grows with the fleet.

use jiff::Timestamp;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::apis::metal3::{BUSY_STATES, ERRORS, Host, RESTING_STATES};
use crate::cluster::caches::Caches;
use crate::kinds::hibernation_request::Peer;
use crate::kinds::node_config::Claim;
use crate::policy::{Seen, ViewType};

type By<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Gauge>;

fn known(value: &str, words: &[&'static str], if_empty: &'static str) -> &'static str {
    let word = words.iter().copied().find(|word| *word == value);
    word.unwrap_or(if value.is_empty() { if_empty } else { "other" })
}

pub(super) fn count(caches: &Caches) -> Registry {
    let (hosts, longest, turns, waiting) =
        (By::<2>::default(), By::<1>::default(), By::<1>::default(), By::<1>::default());
    let states = [BUSY_STATES, RESTING_STATES].concat();
    // A series that starts at zero shows its first rise.
    states.iter().for_each(|state| _ = hosts.get_or_create(&[("state", state), ("error", "none")]));
    BUSY_STATES.iter().for_each(|state| _ = longest.get_or_create(&[("state", state)]));
    ["working", "failed"]
        .into_iter()
        .for_each(|state| _ = turns.get_or_create(&[("state", state)]));

    let now = Timestamp::now();
    let listed = caches.read(&ViewType::of::<Host>(), |table| table.list(None)).unwrap_or_default();
    for host in listed.iter().filter_map(|it| it.downcast_ref::<Seen<Host>>()) {
        let state = known(&host.state, &states, "new");
        hosts
            .get_or_create(&[("state", state), ("error", known(&host.error, ERRORS, "none"))])
            .inc();
        if host.holds_turn() {
            turns
                .get_or_create(&[(
                    "state",
                    if host.error.is_empty() { "working" } else { "failed" },
                )])
                .inc();
        }
        if let Some(since) = host.since.filter(|_| BUSY_STATES.contains(&state) && !host.is_paused)
        {
            let gauge = longest.get_or_create(&[("state", state)]);
            gauge.set(gauge.get().max(now.duration_since(since).as_secs()));
        }
    }
    for key in [Claim::QUEUED_KEY, Claim::HELD_KEY] {
        let count = caches.read(&ViewType::of::<Claim>(), |table| table.count(key)).unwrap_or(0);
        waiting.get_or_create(&[("reason", key)]).set(count.try_into().unwrap_or(i64::MAX));
    }

    let slept = Family::<[(&str, String); 2], Gauge>::default();
    let listed = caches.read(&ViewType::of::<Peer>(), |table| table.list(None)).unwrap_or_default();
    for request in listed.iter().filter_map(|it| it.downcast_ref::<Seen<Peer>>()) {
        // Not `namespace`, which Prometheus uses for the pod's own.
        let labels =
            [("request_namespace", request.namespace.clone()), ("request", request.name.clone())];
        slept.get_or_create(&labels).set(request.sleep.seconds(now));
    }

    let mut registry = Registry::with_prefix("nodegate");
    registry.register("slept_seconds", "How long a request's machines have slept", slept);
    registry.register("hosts", "BareMetalHosts", hosts);
    registry.register(
        "host_longest_seconds",
        "The longest that a host has been in a passing state",
        longest,
    );
    registry.register("rollout_turns", "Hosts that have their turn", turns);
    registry.register(
        "servers_waiting",
        "NodeConfigs that wait for a turn or an approval",
        waiting,
    );
    registry
}
