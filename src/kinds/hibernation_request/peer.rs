//! A request as the controller sees it when it works on another.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::report::Sleep;
use super::spec::Target;
use super::status::{ScheduleBaseline, Status};
use super::target::Provider;
use super::timeline::Timeline;
use super::{HIBERNATION_REQUEST, HibernationRequestSpec};
use crate::hibernation::Power;
use crate::policy::{Grant, Json, Resource, Seen, View};

/// A HibernationRequest. Its namespace is its key, unless it is being deleted.
pub(crate) struct Peer {
    pub spec: HibernationRequestSpec,
    pub created: String,
    baseline: Option<ScheduleBaseline>,
    pub sleep: Sleep,
    held_clusters: Vec<String>,
    is_being_deleted: bool,
}

impl View for Peer {
    const RESOURCE: Resource = HIBERNATION_REQUEST;

    fn read(object: &Value) -> Self {
        let status = Status::deserialize(object.at("status")).unwrap_or_default();
        Self {
            spec: Deserialize::deserialize(object.at("spec")).unwrap_or_default(),
            created: object.text("metadata.creationTimestamp").to_owned(),
            baseline: Deserialize::deserialize(object.at("status.scheduleBaseline")).ok(),
            sleep: status.sleep(),
            held_clusters: status.held_clusters,
            is_being_deleted: object.is_being_deleted(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        Vec::from_iter((!seen.is_being_deleted).then(|| seen.namespace.clone()))
    }
}

impl Peer {
    pub(crate) fn wants(&self, now: Timestamp) -> Option<Power> {
        // Schedules that the controller has not seen yet have no baseline. To be safe, they are
        // taken to want their machines running until their first tick.
        let power_state = Power::Running.as_str().to_owned();
        let unseen =
            ScheduleBaseline { time: self.created.clone(), power_state, ..Default::default() };
        let baseline =
            self.baseline.as_ref().or(Some(&unseen).filter(|_| !self.spec.schedules.is_empty()));
        let wanted = Timeline::new(&self.spec, baseline).wanted(now);
        wanted.filter(|_| !self.spec.suspend)
    }

    /// Whether this request holds `cluster`, or is about to. The status records a hold only a
    /// moment after it is made, so the wish to sleep counts too.
    pub(crate) fn should_hold(&self, cluster: &str, now: Timestamp) -> bool {
        let is_named = self.spec.cluster_ref.as_ref().is_some_and(|named| named.name == cluster);
        self.held_clusters.iter().any(|held| held == cluster)
            || (is_named && self.wants(now) == Some(Power::Hibernating))
    }

    pub(crate) fn reads_secret(&self, name: &str) -> bool {
        self.spec.target.secret() == Some(name)
            || self.spec.kubeconfig_secret_ref.as_ref().is_some_and(|secret| secret.name == name)
    }
}

impl Target {
    /// The operator's grant that lets this target use nodegate's own identity. A target that names
    /// a Secret has none.
    pub(crate) fn grant<'g>(&self, namespace: &str, grants: &'g [Grant]) -> Option<&'g Grant> {
        let mut providers = self.providers();
        let (Some((name, Provider::Cloud(cloud))), None) = (providers.next(), providers.next())
        else {
            return None;
        };
        let covers = |grant: &&Grant| grant.covers(namespace, name, cloud.cluster(), cloud.role());
        grants.iter().find(covers).filter(|_| self.secret().is_none())
    }

    /// The Secret with the cloud's credentials.
    pub(crate) fn secret(&self) -> Option<&str> {
        let secret = self.providers().find_map(|(_, provider)| provider.credentials())?;
        Some(secret.name.as_str()).filter(|name| !name.is_empty())
    }
}
