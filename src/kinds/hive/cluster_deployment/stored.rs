//! A stored ClusterDeployment, as the controllers read it.
//!
//! These types never fail to read: a value that is absent or malformed is empty.

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::hibernation::Power;
use crate::hibernation::phase::Phase;
use crate::policy::Json;
use crate::syntax::duration;

pub(super) struct StoredSpec<'a> {
    /// An absent `powerState` acts as Running.
    pub asked_for: Power,
    pub is_installed: bool,
    pub hibernate_after: Option<Duration>,
    /// Whether it belongs to a ClusterPool, from which nobody has claimed it yet.
    pub is_unclaimed: bool,
    pub claimed_at: Option<Timestamp>,
    pub kubeconfig_secret: &'a str,
    pub api_url_override: &'a str,
    pub api_address_override: Option<IpAddr>,
}

impl<'a> StoredSpec<'a> {
    pub(super) fn read(deployment: &'a Value) -> Self {
        let spec = deployment.at("spec");
        let pool = spec.at("clusterPoolRef");
        let claimed_at = pool.text("claimedTimestamp").parse().ok();
        let is_claimed = !pool.text("claimName").is_empty() && claimed_at.is_some();
        Self {
            asked_for: Power::parse(spec.text("powerState")).unwrap_or(Power::Running),
            is_installed: spec.flag("installed"),
            hibernate_after: duration::parse(spec.text("hibernateAfter")).ok(),
            is_unclaimed: !pool.text("poolName").is_empty() && !is_claimed,
            claimed_at,
            kubeconfig_secret: spec.text("clusterMetadata.adminKubeconfigSecretRef.name"),
            api_url_override: spec.text("controlPlaneConfig.apiURLOverride"),
            api_address_override: spec.text("controlPlaneConfig.apiServerIPOverride").parse().ok(),
        }
    }
}

pub(super) struct StoredStatus<'a> {
    pub phase: Phase,
    pub installed_at: Option<Timestamp>,
    /// As they are stored, so that a write can keep those of Hive's other controllers.
    pub conditions: &'a [Value],
}

impl<'a> StoredStatus<'a> {
    pub(super) fn read(deployment: &'a Value) -> Self {
        let status = deployment.at("status");
        Self {
            phase: Phase::parse(status.text("powerState")),
            installed_at: status.text("installedTimestamp").parse().ok(),
            conditions: status.list("conditions"),
        }
    }

    /// The condition of this type, or an empty one.
    pub(super) fn condition(&self, name: &str) -> HiveCondition<'a> {
        let mut all = self.conditions.iter().map(HiveCondition::read);
        all.find(|condition| condition.name == name).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct HiveCondition<'a> {
    pub name: &'a str,
    pub status: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    /// When its status, reason or message last changed.
    pub last_probe_time: Option<&'a str>,
    /// When its status last changed.
    pub last_transition_time: Option<&'a str>,
}

impl<'a> HiveCondition<'a> {
    pub(super) fn read(condition: &'a Value) -> Self {
        Self {
            name: condition.text("type"),
            status: condition.text("status"),
            reason: condition.text("reason"),
            message: condition.text("message"),
            last_probe_time: condition.at("lastProbeTime").as_str(),
            last_transition_time: condition.at("lastTransitionTime").as_str(),
        }
    }

    pub(super) fn probed_at(&self) -> Option<Timestamp> {
        self.last_probe_time?.parse().ok()
    }

    pub(super) fn transitioned_at(&self) -> Option<Timestamp> {
        self.last_transition_time?.parse().ok()
    }
}
