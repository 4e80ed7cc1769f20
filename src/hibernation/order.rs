//! Workers stop before the control plane, and wake after it.

use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Power;
use super::machine::{Machine, State};
use super::node::WorkloadNode;

/// How long workers wait for the control plane at most. They cannot wait for ever, because the API
/// server may need one of them, for example to run its load balancer.
const LONGEST_HEAD_START: Duration = Duration::from_secs(300);
/// A longer list of machines to wake first cannot be a control plane, and would bloat the status.
const MOST_FIRST: usize = 100;

/// How long a resume has taken so far, and how long it may take.
#[derive(Clone, Copy)]
pub(crate) struct ResumeTime {
    pub waited: Duration,
    pub timeout: Duration,
}

/// What a resume needs to know of the last stop, since it cannot ask the cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Shutdown {
    /// Whether nodes may still be cordoned.
    pub cordoned: bool,
    /// The machines of the control plane, and those that are no node, such as external etcd.
    pub first_to_wake: Vec<String>,
}

impl Shutdown {
    /// Records every machine that is not a worker. Without any worker there is no order to keep.
    pub(crate) fn note_roles(&mut self, nodes: &[Value], machines: &[Machine]) {
        let workers: HashSet<_> = nodes
            .iter()
            .map(WorkloadNode::read)
            .filter(|node| !node.is_control_plane)
            .filter_map(|node| Some(&node.machine(machines)?.name))
            .collect();
        let in_use = machines.iter().filter(|it| it.state != State::KeptOff && !it.is_empty_group);
        let others = in_use.filter(|it| !workers.contains(&it.name));
        self.first_to_wake = others.map(|it| it.name.clone()).collect();
        if workers.is_empty() || self.first_to_wake.len() > MOST_FIRST {
            self.first_to_wake.clear();
        }
    }

    fn is_first(&self, machine: &Machine) -> bool {
        self.first_to_wake.contains(&machine.name)
    }

    /// Whether a sleep may go on although the cluster's API server does not answer. It may once the
    /// drain has begun, or if a machine that the API server runs on is off.
    pub(crate) fn excuses_silence(&self, machines: &[Machine]) -> bool {
        self.cordoned || machines.iter().any(|it| self.is_first(it) && it.may_be_off())
    }

    /// Takes the control plane out of `to_stop` while a worker is on. Returns whether it did.
    pub(crate) fn hold_back_control_plane(
        &self,
        to_stop: &mut Vec<Machine>,
        all: &[Machine],
    ) -> bool {
        let is_awaited = |it: &Machine| {
            !self.is_first(it)
                && !it.stops_last
                && !it.is_leaving
                && !it.state.satisfies(Power::Hibernating)
        };
        all.iter().any(is_awaited) && to_stop.extract_if(.., |it| self.is_first(it)).count() > 0
    }

    /// Takes the workers out of `to_start` until the control plane is up. Returns whether it did.
    ///
    /// `api_answers` is `None` if there is no way to ask.
    pub(crate) fn hold_back_workers(
        &self,
        to_start: &mut Vec<Machine>,
        all: &[Machine],
        api_answers: Option<bool>,
        time: ResumeTime,
    ) -> bool {
        let mut first = all.iter().filter(|it| self.is_first(it)).peekable();
        let is_up =
            first.peek().is_none() || api_answers.unwrap_or_else(|| first.all(Machine::is_up));
        if is_up || time.waited >= LONGEST_HEAD_START.min(time.timeout / 2) {
            return false;
        }
        let is_stopped_worker = |it: &mut Machine| !self.is_first(it) && it.state == State::Stopped;
        to_start.extract_if(.., is_stopped_worker).count() > 0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::State::{InTransit, Running, Stopped};
    use super::*;

    fn machines(states: [State; 3]) -> Vec<Machine> {
        let machine = |(name, state): (&str, State)| {
            let mut machine = Machine { name: name.to_owned(), state, ..Machine::default() };
            machine.identity.host_names.push(name.to_owned());
            machine
        };
        ["cp", "etcd", "worker"].into_iter().zip(states).map(machine).collect()
    }

    fn shutdown() -> Shutdown {
        let nodes = [
            json!({"metadata": {"name": "cp", "labels": {"node-role.kubernetes.io/control-plane": ""}}}),
            json!({"metadata": {"name": "worker"}}),
        ];
        let mut shutdown = Shutdown::default();
        shutdown.note_roles(&nodes, &machines([Running; 3]));
        shutdown
    }

    fn names(machines: &[Machine]) -> String {
        Vec::from_iter(machines.iter().map(|it| it.name.as_str())).join(" ")
    }

    #[test]
    fn the_control_plane_stops_once_the_workers_have_unless_they_wait_for_it() {
        let stopped = |worker, stops_last| {
            let mut all = machines([Running, Running, worker]);
            all[2].stops_last = stops_last;
            let mut to_stop = Vec::from_iter(all.iter().filter(|it| it.state == Running).cloned());
            shutdown().hold_back_control_plane(&mut to_stop, &all);
            names(&to_stop)
        };
        assert_eq!(stopped(Running, false), "worker");
        assert_eq!(stopped(InTransit, false), "");
        assert_eq!(stopped(Stopped, false), "cp etcd");
        assert_eq!(stopped(Running, true), "cp etcd worker");
    }

    #[test]
    fn a_silent_api_server_is_excused_only_by_a_begun_drain_or_a_control_plane_that_is_off() {
        assert!(!shutdown().excuses_silence(&machines([Running, Running, Stopped])));
        assert!(!Shutdown::default().excuses_silence(&machines([Stopped, Running, Running])));
        assert!(shutdown().excuses_silence(&machines([Stopped, Running, Running])));
        let begun = Shutdown { cordoned: true, ..Shutdown::default() };
        assert!(begun.excuses_silence(&machines([Running; 3])));
    }

    #[test]
    fn workers_wake_when_the_api_answers_and_after_five_minutes_whatever_it_does() {
        let started = |first, api_answers, minutes| {
            let all = machines([first, first, Stopped]);
            let mut to_start = Vec::from_iter(all.iter().filter(|it| it.state == Stopped).cloned());
            let times = ResumeTime {
                waited: Duration::from_mins(minutes),
                timeout: Duration::from_mins(30),
            };
            shutdown().hold_back_workers(&mut to_start, &all, api_answers, times);
            names(&to_start)
        };
        assert_eq!(started(Stopped, None, 0), "cp etcd");
        assert_eq!(started(Running, Some(false), 4), "");
        for (api_answers, minutes) in [(Some(true), 0), (None, 0), (Some(false), 5)] {
            assert_eq!(started(Running, api_answers, minutes), "worker");
        }
        assert_eq!(started(Stopped, None, 5), "cp etcd worker");
    }
}
