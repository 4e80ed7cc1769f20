//! What keeps a group from replacing its outdated machines.

use serde_json::Value;

use crate::model::rollout::Rollout;
use crate::model::{Meta, Written};
use crate::policy::Trigger;

pub(crate) const PAUSED: &str = "cluster.x-k8s.io/paused";

/// One setting that holds a rollout back.
#[derive(Clone, PartialEq)]
pub(super) struct Hold {
    pub cause: Trigger,
    /// What a reader is told of an edit that waits for it.
    pub note: &'static str,
    /// Whether it also keeps the group from being scaled.
    pub stops_scaling: bool,
    /// The placeholder that decides whether it holds, if one does.
    unfilled: Option<Value>,
}

impl Hold {
    pub(super) fn new(cause: Trigger, note: &'static str) -> Self {
        Self { cause, note, stops_scaling: false, unfilled: None }
    }

    fn of_controller(self) -> Self {
        Self { stops_scaling: true, ..self }
    }

    pub(super) fn is_certain(&self) -> bool {
        self.unfilled.is_none()
    }

    /// Whether `other` is the same hold, wherever its API version writes it.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.note == other.note && self.unfilled == other.unfilled
    }

    /// The strategy `OnDelete`.
    pub(super) fn of_strategy(rollout: &Rollout) -> Option<Self> {
        let strategy = &rollout.strategy;
        let unfilled = strategy.has_placeholder().then(|| strategy.as_str().into());
        (rollout.is_on_delete() || unfilled.is_some()).then(|| Self {
            unfilled,
            ..Self::new(Trigger::at(strategy), "only machines that you delete are replaced")
        })
    }

    /// A deployment's `spec.paused`, under which it is still scaled.
    pub(super) fn of_paused_rollout(group: &Meta) -> Option<Self> {
        let note = "its rollout is paused; the machines are replaced when that ends";
        Self::new(Trigger::at(&group.paused), note).if_paused(group)
    }

    /// The annotation for which a controller leaves its object alone. This and the next mirror
    /// `pausedCondition` in cluster-api's `util/paused/paused.go`.
    pub(super) fn of_annotation(object: &Meta) -> Option<Self> {
        let annotation = object.annotations.entry(PAUSED);
        let note = "it is paused; the machines are replaced when that ends";
        annotation.is_written().then(|| Self::new(Trigger::at(&annotation), note).of_controller())
    }

    /// A Cluster's `spec.paused`, which stops the controllers of all its objects.
    pub(super) fn of_paused_cluster(cluster: &Meta) -> Option<Self> {
        let note = "the Cluster is paused; the machines are replaced when that ends";
        Self::new(cluster.trigger(&cluster.paused), note).of_controller().if_paused(cluster)
    }

    fn if_paused(self, object: &Meta) -> Option<Self> {
        match &object.paused.written {
            Written::Known(true) => Some(self),
            Written::Unknown(value) => Some(Self { unfilled: Some(Value::clone(value)), ..self }),
            Written::Known(false) | Written::Absent => None,
        }
    }
}
