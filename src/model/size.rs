//! How many machines a group has.

use super::{At, Location, Text};

/// No group is counted as larger, so that sums of users' numbers cannot overflow.
const LARGEST: u64 = 1 << 20;

#[derive(Clone, Default)]
pub(crate) struct Size {
    pub replicas: At<i64>,
    /// How many machines the status reports.
    pub running: Option<u64>,
    /// How many of those are to be replaced. It is `None` unless the status is about the present
    /// spec, which it is not if that was edited while the controller was paused.
    pub outdated: Option<u64>,
    /// The annotation that gives the cluster autoscaler its minimum.
    pub min: Text,
    /// The annotation that gives the cluster autoscaler its maximum.
    pub max: Text,
    /// The place of either annotation, if it is written on the machines' template by mistake. The
    /// autoscaler does not read it there.
    pub misplaced_bound: Option<Location>,
}

impl Size {
    /// The number of replicas, if one is written that can be counted.
    pub(crate) fn wanted(&self) -> Option<u64> {
        self.replicas.get().and_then(|count| u64::try_from(count).ok()).map(capped)
    }

    pub(crate) fn running(&self) -> Option<u64> {
        self.running.map(capped)
    }

    /// What Cluster API puts in place of a `replicas` that is not written, if the group had
    /// `before`. It is `None` if a bound cannot be read.
    ///
    /// This mirrors `calculateMachineDeploymentReplicas` in its `internal/webhooks`.
    pub(crate) fn default_after(&self, before: u64) -> Option<u64> {
        if !self.has_both_bounds() {
            return Some(1);
        }
        let bound = |text: &Text| text.as_str().parse().ok().map(capped);
        Some(before.min(bound(&self.max)?).max(bound(&self.min)?))
    }

    pub(crate) fn has_both_bounds(&self) -> bool {
        self.min.is_written() && self.max.is_written()
    }

    pub(crate) fn is_autoscaled(&self) -> bool {
        self.min.is_written() || self.max.is_written()
    }

    /// The most machines that the group may have between rollouts. Without a number it has one.
    pub(crate) fn most(&self) -> u64 {
        let max = self.max.as_str().parse().ok().map(capped);
        max.max(self.wanted()).unwrap_or(1)
    }

    /// Whether [`Self::most`] can be trusted, because none of its inputs is a placeholder.
    pub(crate) fn is_known(&self) -> bool {
        !self.replicas.is_unknown() && !self.max.has_placeholder()
    }
}

fn capped(count: u64) -> u64 {
    count.min(LARGEST)
}
