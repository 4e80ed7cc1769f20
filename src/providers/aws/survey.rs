//! Turns the instances and Auto Scaling groups that AWS lists into machines.

use jiff::Timestamp;
use serde_json::json;

use super::groups::ScalingGroup;
use super::instances::Instance;
use super::{Handle, StopBy};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::Power;
use crate::hibernation::machine::{Machine, State};

/// A cluster's instances and groups, as they have just been listed.
pub(super) struct Survey<'a> {
    /// With those that have lately been terminated.
    pub instances: &'a [Instance],
    pub groups: &'a [ScalingGroup],
    /// Whether the request has spot instances terminated, since they cannot be stopped.
    pub terminates_spot: bool,
    pub now: Timestamp,
}

impl<'a> Survey<'a> {
    pub(super) fn machines(&self) -> Vec<Machine> {
        let only_spot_is_left = self
            .living()
            .all(|instance| instance.is_spot || self.state(instance).satisfies(Power::Hibernating));
        let stop_spot_by = match (self.terminates_spot, only_spot_is_left) {
            (false, _) => StopBy::Stopping,
            (true, false) => StopBy::Waiting,
            (true, true) => StopBy::Terminating,
        };
        let machines = self.living().map(|instance| {
            self.machine(instance, if instance.is_spot { stop_spot_by } else { StopBy::Stopping })
        });
        let emptied_groups = self.groups.iter().filter(|group| {
            group.suspended_by_us.is_some() && self.members(group).next().is_none()
        });
        machines.chain(emptied_groups.map(stand_in)).collect()
    }

    fn machine(&self, instance: &Instance, stop_by: StopBy) -> Machine {
        let group = self.group_of(instance);
        let state = self.state(instance);
        let awaits_health =
            state == State::Halfway && group.is_some_and(|group| group.boot_time.is_some());
        let still_suspended = awaits_health.then(|| "its group is still suspended".to_owned());
        Machine {
            name: instance.id.clone(),
            state,
            provider_state: instance.state.clone(),
            trouble: instance.trouble().or(still_suspended),
            stops_last: stop_by != StopBy::Stopping,
            awaits_health,
            unstoppable: self.obstacle(instance, stop_by),
            // Whoever has spot instances terminated has given up their disks.
            has_local_disks: stop_by == StopBy::Stopping && instance.has_instance_store(),
            identity: MachineIdentity::in_cloud(
                &format!("aws:///{}", instance.id),
                instance.host_names.clone(),
                instance.addresses.clone(),
            ),
            handle: json!(Handle {
                group: instance.group.clone(),
                awake_members: group.and_then(|group| self.awake_members(group)),
                stop_by,
            }),
            ..Machine::default()
        }
    }

    fn state(&self, instance: &Instance) -> State {
        match (instance.state.as_str(), self.group_of(instance)) {
            ("running", Some(group)) if group.suspended_by_us.is_some() => State::Halfway,
            ("running", _) => State::Running,
            // A warm pool's instances carry the group's tag without being members.
            ("stopped", Some(group)) if !group.has(&instance.id) => State::KeptOff,
            ("stopped", _) => State::Stopped,
            ("pending" | "stopping", _) => State::InTransit,
            _ => State::Unknown,
        }
    }

    /// Why the instance may not be put to sleep, if it may not.
    fn obstacle(&self, instance: &Instance, stop_by: StopBy) -> Option<String> {
        if instance.state == "stopped" {
            return None;
        }
        if let Some(manager) = instance.manager {
            return Some(format!(
                "{manager} would replace it; remove such nodes before the cluster sleeps"
            ));
        }
        if stop_by == StopBy::Stopping
            && let Some(obstacle) = instance.obstacle()
        {
            return Some(obstacle.to_owned());
        }
        self.group_of(instance)?.obstacle(self.instances)
    }

    /// The IDs of the group's members, or `None` while one of them is off or still booting.
    fn awake_members(&self, group: &ScalingGroup) -> Option<Vec<String>> {
        let id_if_awake = |instance: &Instance| {
            let has_booted = match (instance.started, group.boot_time) {
                (Some(started), Some(boot_time)) => self.now.duration_since(started) >= boot_time,
                _ => true,
            };
            (instance.state == "running" && has_booted).then(|| instance.id.clone())
        };
        self.members(group).map(id_if_awake).collect()
    }

    /// The group's instances, without those of its warm pool.
    fn members(&self, group: &ScalingGroup) -> impl Iterator<Item = &'a Instance> {
        self.living().filter(move |instance| {
            instance.group.as_ref() == Some(&group.name) && self.state(instance) != State::KeptOff
        })
    }

    fn group_of(&self, instance: &Instance) -> Option<&'a ScalingGroup> {
        self.groups.iter().find(|group| instance.group.as_ref() == Some(&group.name))
    }

    fn living(&self) -> impl Iterator<Item = &'a Instance> {
        self.instances.iter().filter(|instance| !instance.is_gone())
    }
}

/// A suspended group without instances is listed as a machine, or no resume would restore it.
fn stand_in(group: &ScalingGroup) -> Machine {
    Machine {
        name: group.name.clone(),
        state: State::Stopped,
        provider_state: "suspended".to_owned(),
        is_empty_group: true,
        handle: json!(Handle {
            group: Some(group.name.clone()),
            awake_members: Some(Vec::new()),
            ..Handle::default()
        }),
        ..Machine::default()
    }
}
