//! NodeConfigs and BareMetalHosts as servers.

use serde_json::Value;

use super::{HELD, Health, Server, consumer_name};
use crate::apis::metal3::{BUSY_STATES, HOST, Host};
use crate::apis::server::ConsumerRef;
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::plan::{EXPECTED, PROVISIONING_HELD, QUEUED, SYNCED, synced};
use crate::policy::{Json, View, without_credentials};

pub(super) const NO_HOST: &str = "no host";
/// The reason of a NodeConfig whose status is not about its present spec.
pub(super) const PENDING: &str = "Pending";

pub(super) fn config(config: &Value) -> Server {
    let is_current = config.at("status.observedGeneration") == config.at("metadata.generation");
    let reason = match synced(config).text("reason") {
        reason if is_current && !reason.is_empty() => reason,
        _ => PENDING,
    };
    let state = config.text("status.host.state");
    let error = config.text("status.host.error");
    Server {
        health: match reason {
            _ if !error.is_empty() => Health::Failed,
            SYNCED => Health::Fine,
            QUEUED => Health::Queued,
            _ if reason == PENDING || EXPECTED.contains(&reason) => Health::Busy,
            _ => Health::Blocked,
        },
        state: if state.is_empty() { NO_HOST } else { state }.to_owned(),
        since: config.text("metadata.creationTimestamp").parse().ok().filter(|_| state.is_empty()),
        error: error.to_owned(),
        reason: if reason == SYNCED { "" } else { reason }.to_owned(),
        ..Server::of(NODE_CONFIG, config)
    }
}

pub(super) fn host(host: &Value) -> Server {
    let view = Host::read(host);
    let urls =
        [view.adopted_url.as_deref().unwrap_or_default(), &view.installed_url, &view.image_url];
    let image = urls.into_iter().find(|url| !url.is_empty()).unwrap_or_default();
    Server {
        health: health_of_host(&view),
        state: match view.state.as_str() {
            "" if view.hold().is_some() => HELD,
            "" => "new",
            state => state,
        }
        .to_owned(),
        since: view.since,
        image: without_credentials(image),
        power: match host.at("status.poweredOn").as_bool() {
            Some(true) => "on",
            Some(false) if view.held_by.is_some() => "asleep",
            Some(false) if view.has_known_state() => "off",
            _ => "",
        },
        consumer: consumer_name(ConsumerRef::of_host(host)),
        reason: reason_of_host(&view).to_owned(),
        has_turn: view.holds_turn(),
        error: view.error,
        ..Server::of(HOST, host)
    }
}

fn health_of_host(host: &Host) -> Health {
    let is_busy = BUSY_STATES.contains(&host.state.as_str()) || host.state.is_empty();
    if !host.error.is_empty() {
        Health::Failed
    } else if (is_busy && host.is_stopped()) || host.hold().is_some() {
        Health::Blocked
    } else if is_busy || host.holds_turn() {
        Health::Busy
    } else {
        Health::Fine
    }
}

fn reason_of_host(host: &Host) -> &'static str {
    if host.hold().is_some() {
        PROVISIONING_HELD
    } else if host.is_paused {
        "Paused"
    } else if host.marks.asks_to_detach {
        "Detached"
    } else if host.holds_turn() {
        "Reinstalling"
    } else {
        ""
    }
}

pub(super) fn together(config: &Server, host: Option<&Server>) -> Server {
    let Some(host) = host else { return config.clone() };
    // The NodeConfig only repeats the host's error, which may be over by now.
    let own = if config.health == Health::Failed { Health::Fine } else { config.health };
    Server {
        kind: config.kind,
        health: own.min(host.health),
        consumer: String::new(),
        reason: if config.reason.is_empty() { &host.reason } else { &config.reason }.clone(),
        ..host.clone()
    }
}
