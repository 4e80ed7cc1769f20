//! NodeConfigs and BareMetalHosts as servers.

use serde_json::Value;

use super::{Health, Server};
use crate::apis::metal3::{BUSY_STATES, DETACHED, HOST, Host, PAUSED};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::plan::{EXPECTED, QUEUED, SYNCED, synced};
use crate::policy::{Json, View, without_credentials};

pub(super) const NO_HOST: &str = "no host";
/// The reason of a NodeConfig whose status is not about its present spec.
pub(super) const PENDING: &str = "Pending";

pub(super) fn config(config: &Value) -> Server {
    let is_current = config.at("status.observedGeneration") == config.at("metadata.generation");
    let reason = Some(synced(config).text("reason")).filter(|it| is_current && !it.is_empty());
    let (state, error) = (config.text("status.host.state"), config.text("status.host.error"));
    Server {
        health: match reason.unwrap_or(PENDING) {
            _ if !error.is_empty() => Health::Failed,
            SYNCED => Health::Fine,
            QUEUED => Health::Queued,
            reason if reason == PENDING || EXPECTED.contains(&reason) => Health::Busy,
            _ => Health::Blocked,
        },
        state: if state.is_empty() { NO_HOST } else { state }.to_owned(),
        since: config.text("metadata.creationTimestamp").parse().ok().filter(|_| state.is_empty()),
        error: error.to_owned(),
        reason: Some(reason.unwrap_or(PENDING))
            .filter(|it| *it != SYNCED)
            .unwrap_or_default()
            .to_owned(),
        ..Server::of(NODE_CONFIG, config)
    }
}

pub(super) fn host(host: &Value) -> Server {
    let view = Host::read(host);
    let urls =
        [view.adopted_url.as_deref().unwrap_or_default(), &view.installed_url, &view.image_url];
    let consumer = host.at("spec.consumerRef");
    let is_busy = BUSY_STATES.contains(&view.state.as_str()) || view.state.is_empty();
    let mark = [(PAUSED, "Paused"), (DETACHED, "Detached")]
        .into_iter()
        .find(|(it, _)| host.annotation(it).is_some());
    Server {
        health: match () {
            () if !view.error.is_empty() => Health::Failed,
            () if is_busy && mark.is_some() => Health::Blocked,
            () if is_busy || view.holds_turn() => Health::Busy,
            () => Health::Fine,
        },
        state: if view.state.is_empty() { "new" } else { &view.state }.to_owned(),
        since: view.since,
        image: without_credentials(
            urls.into_iter().find(|url| !url.is_empty()).unwrap_or_default(),
        ),
        power: match host.at("status.poweredOn").as_bool() {
            Some(true) => "on",
            Some(false) if view.held_by.is_some() => "asleep",
            Some(false) if view.has_known_state() => "off",
            _ => "",
        },
        consumer: if consumer.is_null() {
            String::new()
        } else {
            format!("{}/{}", consumer.text("kind"), consumer.text("name"))
        },
        reason: mark
            .map_or(if view.holds_turn() { "Reinstalling" } else { "" }, |(_, it)| it)
            .to_owned(),
        has_turn: view.holds_turn(),
        error: view.error,
        ..Server::of(HOST, host)
    }
}

pub(super) fn together(config: &Server, host: Option<&Server>) -> Server {
    let Some(host) = host else { return config.clone() };
    // The host has the later word on its own errors.
    let own = if config.health == Health::Failed { Health::Fine } else { config.health };
    Server {
        kind: config.kind,
        health: own.min(host.health),
        consumer: String::new(),
        reason: if config.reason.is_empty() { &host.reason } else { &config.reason }.clone(),
        ..host.clone()
    }
}
