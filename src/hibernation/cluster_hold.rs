//! When Cluster API must be kept from replacing machines. The hold begins before the first machine
//! stops, and ends when the cluster is back.

use jiff::Timestamp;

use super::Power;
use super::phase::Phase;
use super::transition::{Intent, Progress, elapsed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClusterHold {
    Hold,
    Release,
}

/// Whether a pass that has found `phase` must hold or release the Cluster before it gives its
/// orders. `None` means that nothing changes.
pub(crate) fn due(
    intent: &Intent,
    phase: Phase,
    sees_nodes: bool,
    last: &Progress,
    now: Timestamp,
) -> Option<ClusterHold> {
    let is_long_ago = |time| elapsed(time, now) >= intent.resume_timeout;
    let is_overdue = intent.goal() == Some(Power::Running)
        && is_long_ago(last.began_towards(intent.wanted, now));
    let has_lasted_whole_timeout = last.phase == phase && is_long_ago(last.phase_since);
    let is_released = match phase {
        Phase::Stopping | Phase::WaitingForMachinesToStop | Phase::Hibernating => {
            return Some(ClusterHold::Hold);
        }
        // Machines run long before their nodes are ready. If nodegate cannot see the nodes, it
        // gives them the whole timeout.
        Phase::Running => sees_nodes || has_lasted_whole_timeout,
        // Only Cluster API can replace a node that does not return. But it would do so at once,
        // so the nodes get the whole timeout however long their machines took to start.
        Phase::WaitingForNodes => is_overdue && has_lasted_whole_timeout,
        Phase::WaitingForClusterOperators | Phase::Unknown => is_overdue,
        _ => false,
    };
    is_released.then_some(ClusterHold::Release)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(minute * 60).unwrap()
    }

    /// With a timeout of 30 minutes, for work that began at minute 0.
    fn due_at(minute: i64, wanted: Power, phase: Phase, last: (Phase, i64)) -> Option<ClusterHold> {
        due_seeing(true, minute, wanted, phase, last)
    }

    fn due_seeing(
        sees_nodes: bool,
        minute: i64,
        wanted: Power,
        phase: Phase,
        last: (Phase, i64),
    ) -> Option<ClusterHold> {
        let (wanted, resume_timeout) = (Some(wanted), Duration::from_mins(30));
        let intent = Intent {
            wanted,
            suspended: false,
            resume_timeout,
            awaits_operators: true,
            stays_settled: false,
        };
        let last = Progress { phase: last.0, phase_since: at(last.1), wanted, began: at(0) };
        due(&intent, phase, sees_nodes, &last, at(minute))
    }

    #[test]
    fn a_cluster_is_held_for_sleep_and_released_when_it_runs() {
        let sleeping = |phase| due_at(600, Power::Hibernating, phase, (phase, 0));
        for phase in [Phase::Stopping, Phase::WaitingForMachinesToStop, Phase::Hibernating] {
            assert_eq!(sleeping(phase), Some(ClusterHold::Hold));
        }
        assert_eq!([Phase::FailedToStop, Phase::Unknown].map(sleeping), [None; 2]);
        let woken = due_at(1, Power::Running, Phase::Running, (Phase::WaitingForMachines, 0));
        assert_eq!(woken, Some(ClusterHold::Release));
    }

    #[test]
    fn an_overdue_resume_releases_the_cluster_unless_machines_are_still_off() {
        let around_timeout =
            |phase| [29, 30].map(|at| due_at(at, Power::Running, phase, (phase, 0)));
        for phase in [Phase::WaitingForNodes, Phase::WaitingForClusterOperators, Phase::Unknown] {
            assert_eq!(around_timeout(phase), [None, Some(ClusterHold::Release)], "{phase:?}");
        }
        for phase in [Phase::WaitingForMachines, Phase::FailedToStartMachines] {
            assert_eq!(around_timeout(phase), [None; 2], "{phase:?}");
        }
    }

    #[test]
    fn nodes_that_cannot_be_seen_get_the_whole_timeout() {
        let running = |at, last| due_seeing(false, at, Power::Running, Phase::Running, last);
        assert_eq!(running(120, (Phase::WaitingForMachines, 0)), None);
        assert_eq!(running(149, (Phase::Running, 120)), None);
        assert_eq!(running(150, (Phase::Running, 120)), Some(ClusterHold::Release));
    }

    #[test]
    fn the_nodes_of_machines_that_start_late_get_the_whole_timeout() {
        let waiting = |at, last| due_at(at, Power::Running, Phase::WaitingForNodes, last);
        assert_eq!(waiting(120, (Phase::WaitingForMachines, 0)), None);
        assert_eq!(waiting(149, (Phase::WaitingForNodes, 120)), None);
        assert_eq!(waiting(150, (Phase::WaitingForNodes, 120)), Some(ClusterHold::Release));
    }
}
