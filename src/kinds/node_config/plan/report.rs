//! The status, and the events that announce its changes.

use serde_json::json;

use super::ownership::Standing;
use super::{Event, LiveHost, Obstacle, Planner, Step};
use crate::kinds::common::condition::Condition;
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::status::{HostRecord, Status, UserDataSecret};
use crate::policy::{Json, Write};

pub(super) const SYNCED: &str = "Synced";

/// Obstacles that are a normal part of life.
const EXPECTED: &[&str] = &["Deleting", "Reinstalling"];

impl Planner<'_> {
    pub(super) fn record_of(&self, host: &LiveHost<'_>) -> HostRecord {
        let recorded = self.status.host.as_ref().map(|record| record.reprovision);
        let highest = recorded.max(host.view.reprovision).unwrap_or_default();
        HostRecord {
            uid: host.raw.uid().to_owned(),
            state: host.view.state.clone(),
            reprovision: highest.max(self.spec.reprovision),
        }
    }

    pub(super) fn report(&self, obstacle: Option<&Obstacle>) -> Option<Step> {
        let host = match self.standing() {
            Standing::Ours(host) => Some(host),
            _ => None,
        };
        let associated =
            host.is_some_and(|host| host.is_installed() && !host.raw.is_being_deleted());
        let ready = associated && self.has_user_data();
        let failure = obstacle.filter(|_| !ready);
        let condition = |name, obstacle: Option<&Obstacle>, all_well| match obstacle {
            None => Condition::new(name, true, name, all_well),
            Some(obstacle) => Condition::new(name, false, obstacle.reason, &obstacle.message),
        };
        let generation = self.config.at("metadata.generation").as_i64().unwrap_or_default();
        let conditions = [
            Some(condition(
                "Ready",
                failure,
                "the user data is written and the host is associated",
            )),
            Some(condition(SYNCED, obstacle, "the host and the Secrets follow the spec")),
            host.map(|host| self.health(host)),
        ];
        let stamp =
            |new: Condition| new.stamped(&self.status.conditions, generation, self.premises.now);
        let conditions = conditions.into_iter().flatten().map(stamp);
        let (name, namespace) = (self.config.name().to_owned(), self.config.namespace().to_owned());
        let user_data = self.has_user_data().then_some(UserDataSecret { name, namespace });
        let lost = |record| HostRecord { state: String::new(), ..record };
        let status = Status {
            ready: ready || self.status.inherited,
            inherited: self.status.inherited,
            data_secret_name: user_data.as_ref().map(|secret| secret.name.clone()),
            user_data,
            failure_reason: failure.map(|failure| failure.reason.to_owned()),
            failure_message: failure.map(|failure| failure.message.clone()),
            observed_generation: Some(generation),
            conditions: conditions.chain(self.preflight_results(obstacle.is_none())).collect(),
            refused_login: self.status.refused_login.clone(),
            host: host.map(|host| self.record_of(host)).or(self.status.host.clone().map(lost)),
        };
        let write = Write::status(NODE_CONFIG, self.config, &json!(status))?;
        Some(Step { write, events: self.events(&status), claims_server: false })
    }

    fn health(&self, host: &LiveHost<'_>) -> Condition {
        let (kind, detail) =
            (host.raw.text("status.errorType"), host.raw.text("status.errorMessage"));
        if kind.is_empty() && host.raw.text("status.operationalStatus") != "error" {
            return Condition::new("HostHealthy", true, "NoError", "Metal3 reports no error");
        }
        // Ironic quotes commands and their output.
        let password = self.bmc_password();
        let detail =
            if password.is_empty() { detail.to_owned() } else { detail.replace(&password, "***") };
        let message: String = format!("{kind}: {detail}").chars().take(500).collect();
        Condition::new("HostHealthy", false, "HostError", message.trim_matches([':', ' ']))
    }

    fn events(&self, status: &Status) -> Vec<Event> {
        let is_news = |new: &&Condition| {
            let old = self.status.conditions.iter().find(|old| old.name == new.name);
            old.is_none_or(|old| (&old.reason, &old.message) != (&new.reason, &new.message))
        };
        // Why it is not ready is also why it is not synced, and once is enough.
        let is_worth_telling = |new: &&Condition| (new.name == "Ready") == new.holds();
        let event = |new: &Condition| Event {
            reason: new.reason.clone(),
            note: new.message.clone(),
            is_warning: !new.holds() && !EXPECTED.contains(&new.reason.as_str()),
        };
        status.conditions.iter().filter(is_news).filter(is_worth_telling).map(event).collect()
    }
}
