//! Gauges of the servers, counted from the caches at each scrape. No label grows with the fleet.

use jiff::Timestamp;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::apis::metal3::{BUSY_STATES, ERRORS, Host, RESTING_STATES};
use crate::cluster::caches::Caches;
use crate::kinds::hibernation_request::Peer;
use crate::kinds::node_config::Claim;
use crate::policy::ViewType;

type By<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Gauge>;

/// A label's value: `value` if it is among `words`, so that no object can add a series.
fn known(value: &str, words: &[&'static str], if_empty: &'static str) -> &'static str {
    let word = words.iter().copied().find(|word| *word == value);
    word.unwrap_or(if value.is_empty() { if_empty } else { "other" })
}

pub(super) fn count(caches: &Caches) -> Registry {
    let now = Timestamp::now();
    let HostGauges { by_state, longest_busy, turns } = HostGauges::count(caches, now);
    let mut registry = Registry::with_prefix("nodegate");
    let slept = slept_seconds(caches, now);
    registry.register("slept_seconds", "How long a request's machines have slept", slept);
    registry.register("hosts", "BareMetalHosts", by_state);
    let help = "The longest that a host has been in a passing state";
    registry.register("host_longest_seconds", help, longest_busy);
    registry.register("rollout_turns", "Hosts that have their turn", turns);
    let help = "NodeConfigs that wait for a turn or an approval";
    registry.register("servers_waiting", help, waiting_servers(caches));
    registry
}

#[derive(Default)]
struct HostGauges {
    by_state: By<2>,
    longest_busy: By<1>,
    turns: By<1>,
}

impl HostGauges {
    fn count(caches: &Caches, now: Timestamp) -> Self {
        let states = [BUSY_STATES, RESTING_STATES].concat();
        let gauges = Self::at_zero(&states);
        for host in caches.all::<Host>() {
            let state = known(&host.state, &states, "new");
            let error = known(&host.error, ERRORS, "none");
            gauges.by_state.get_or_create(&[("state", state), ("error", error)]).inc();
            if host.holds_turn() {
                let progress = if host.error.is_empty() { "working" } else { "failed" };
                gauges.turns.get_or_create(&[("state", progress)]).inc();
            }
            let is_busy = BUSY_STATES.contains(&state) && !host.is_paused;
            if let Some(since) = host.since.filter(|_| is_busy) {
                let longest = gauges.longest_busy.get_or_create(&[("state", state)]);
                longest.set(longest.get().max(now.duration_since(since).as_secs()));
            }
        }
        gauges
    }

    /// Prometheus sees a series' first rise only if the series was at zero before.
    fn at_zero(states: &[&'static str]) -> Self {
        let gauges = Self::default();
        for state in states {
            gauges.by_state.get_or_create(&[("state", state), ("error", "none")]).set(0);
        }
        for state in BUSY_STATES {
            gauges.longest_busy.get_or_create(&[("state", state)]).set(0);
        }
        for progress in ["working", "failed"] {
            gauges.turns.get_or_create(&[("state", progress)]).set(0);
        }
        gauges
    }
}

fn waiting_servers(caches: &Caches) -> By<1> {
    let waiting = By::default();
    for key in [Claim::QUEUED_KEY, Claim::HELD_KEY] {
        let count = caches.read(&ViewType::of::<Claim>(), |table| table.count(key)).unwrap_or(0);
        waiting.get_or_create(&[("reason", key)]).set(count.try_into().unwrap_or(i64::MAX));
    }
    waiting
}

fn slept_seconds(caches: &Caches, now: Timestamp) -> Family<[(&'static str, String); 2], Gauge> {
    let slept = Family::<_, Gauge>::default();
    for request in caches.all::<Peer>() {
        // The label is not called `namespace`, which Prometheus uses for the pod's own.
        let labels =
            [("request_namespace", request.namespace.clone()), ("request", request.name.clone())];
        slept.get_or_create(&labels).set(request.sleep.seconds(now));
    }
    slept
}
