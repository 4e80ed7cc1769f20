//! The status, and the events that announce its changes.

use serde_json::{Value, json};

use super::external::REPLACING_HOST;
use super::turn::QUEUED;
use super::{Event, LiveHost, Obstacle, Planner, Step};
use crate::apis::condition::Condition;
use crate::kinds::node_config::status::{HostRecord, Status, UserDataSecret};
use crate::kinds::node_config::{NODE_CONFIG, bmc};
use crate::policy::{Json, Write, redact};

const READY: &str = "Ready";
pub(crate) const SYNCED: &str = "Synced";

/// Obstacles that are a normal part of life.
pub(crate) const EXPECTED: &[&str] = &["Deleting", "Reinstalling", QUEUED, REPLACING_HOST];

/// A stored NodeConfig's `Synced` condition, or null.
pub(crate) fn synced(config: &Value) -> &Value {
    let conditions = config.list("status.conditions");
    conditions.iter().find(|c| c.text("type") == SYNCED).unwrap_or(&Value::Null)
}

pub(super) struct SyncedCondition<'a> {
    pub reason: &'a str,
    pub message: &'a str,
}

impl<'a> SyncedCondition<'a> {
    pub(super) fn read(config: &'a Value) -> Self {
        let condition = synced(config);
        Self { reason: condition.text("reason"), message: condition.text("message") }
    }
}

pub(in crate::kinds::node_config) fn synced_reason(config: &Value) -> &str {
    SyncedCondition::read(config).reason
}

impl Planner<'_> {
    pub(super) fn record_of(&self, host: &LiveHost<'_>) -> HostRecord {
        let recorded = self.status.host.as_ref().map(|record| record.reprovision);
        let highest = recorded.max(host.view.reprovision).unwrap_or_default();
        HostRecord {
            uid: host.raw.uid().to_owned(),
            state: host.view.state.clone(),
            error: host.view.error.clone(),
            reprovision: highest.max(self.spec.reprovision),
        }
    }

    /// The write that brings the status up to date, unless it is already.
    pub(super) fn report(&self, obstacle: Option<&Obstacle>) -> Option<Step> {
        let host = self.ownership().own_host();
        let associated =
            host.is_some_and(|host| host.is_installed() && !host.raw.is_being_deleted());
        let ready = associated && self.has_user_data();
        let failure = obstacle.filter(|_| !ready);
        let user_data = self.has_user_data().then(|| UserDataSecret {
            name: self.config.name().to_owned(),
            namespace: self.config.namespace().to_owned(),
        });
        // The record of a lost host stays, so that a new one needs consent.
        let lost = |record| HostRecord { state: String::new(), error: String::new(), ..record };
        let status = Status {
            ready: ready || self.status.inherited,
            inherited: self.status.inherited,
            data_secret_name: user_data.as_ref().map(|secret| secret.name.clone()),
            user_data,
            failure_reason: failure.map(|failure| failure.reason.to_owned()),
            failure_message: failure.map(|failure| redact(&failure.message)),
            observed_generation: Some(self.stored.generation),
            conditions: self.conditions(host, obstacle),
            held: self.is_held(host),
            replaced_host: self.replacement_under_way().cloned(),
            refused_login: self.status.refused_login.clone(),
            host: host.map(|host| self.record_of(host)).or(self.status.host.clone().map(lost)),
        };
        let write = Write::status(NODE_CONFIG, self.config, &json!(status))?;
        Some(Step { write, events: self.events(&status), claims_server: false })
    }

    fn conditions(
        &self,
        host: Option<&LiveHost<'_>>,
        obstacle: Option<&Obstacle>,
    ) -> Vec<Condition> {
        let synced = match obstacle {
            None => Condition::met(SYNCED, SYNCED, "the host and the Secrets follow the spec"),
            Some(obstacle) => Condition::unmet(SYNCED, obstacle.reason, &obstacle.message),
        };
        let conditions = [
            Some(self.readiness(host, obstacle)),
            Some(synced),
            host.map(|host| self.health(host)),
            host.and_then(|host| self.unverified_certificate(host)),
        ];
        let stamp = |new: Condition| {
            new.stamped(&self.status.conditions, self.stored.generation, self.inputs.now)
        };
        let conditions = conditions.into_iter().flatten().map(stamp);
        conditions.chain(self.preflight_results(obstacle)).collect()
    }

    fn readiness(&self, host: Option<&LiveHost<'_>>, obstacle: Option<&Obstacle>) -> Condition {
        let not_ready = |reason, message: &str| Condition::unmet(READY, reason, message);
        match (host, obstacle) {
            (Some(host), _) if host.view.is_ready() => {
                Condition::met(READY, READY, "the server is provisioned and healthy")
            }
            (Some(host), _) if !host.view.error.is_empty() => {
                Condition { name: READY.to_owned(), ..self.health(host) }
            }
            (_, Some(obstacle)) => not_ready(obstacle.reason, &obstacle.message),
            (host, None) => {
                let message = match host.map_or("", |host| &host.view.state) {
                    "" => "waiting for Metal3 to take up the host".to_owned(),
                    "provisioned" => "the server is about to be wiped".to_owned(),
                    state => format!("the host is {state}"),
                };
                not_ready("Provisioning", &message)
            }
        }
    }

    fn unverified_certificate(&self, host: &LiveHost<'_>) -> Option<Condition> {
        let is_unverified = bmc::skips_certificate_unasked(&self.spec, &host.view);
        is_unverified.then(|| Condition::met("BmcUnverified", "KeptFromHost", bmc::VERIFY_HINT))
    }

    fn health(&self, host: &LiveHost<'_>) -> Condition {
        const LONGEST_MESSAGE: usize = 500;
        if host.view.error.is_empty() {
            return Condition::met("HostHealthy", "NoError", "Metal3 reports no error");
        }
        // Ironic's messages quote commands and their output, which may hold the BMC's password.
        let detail = match self.bmc_password().as_str() {
            "" => host.error_message.to_owned(),
            password => host.error_message.replace(password, "***"),
        };
        // It is masked before it is cut, because a password in a URL is recognised by the `@`
        // after it.
        let masked = redact(&format!("{}: {detail}", host.error_type));
        let message: String = masked.chars().take(LONGEST_MESSAGE).collect();
        Condition::unmet("HostHealthy", "HostError", message.trim_matches([':', ' ']))
    }

    fn events(&self, status: &Status) -> Vec<Event> {
        let is_news = |new: &&Condition| {
            let old = self.status.conditions.iter().find(|old| old.name == new.name);
            // The message of every queued server changes with each turn, which is not worth an
            // event.
            let is_same = |old: &Condition| old.message == new.message || new.reason == QUEUED;
            old.is_none_or(|old| old.reason != new.reason || !is_same(old))
        };
        // Ready is announced when it holds, and the other conditions when they do not. If Ready
        // does not hold, one of the others already says why.
        let is_worth_telling = |new: &&Condition| (new.name == READY) == new.holds();
        let event = |new: &Condition| Event {
            reason: new.reason.clone(),
            note: new.message.clone(),
            is_warning: !new.holds() && !EXPECTED.contains(&new.reason.as_str()),
        };
        status.conditions.iter().filter(is_news).filter(is_worth_telling).map(event).collect()
    }
}
