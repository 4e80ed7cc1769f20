//! The EC2 instances that carry a cluster's tag.

#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod groups;
mod identity;
mod instances;
mod query;
mod signing;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use futures::future::BoxFuture;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;

use self::groups::Group;
use self::identity::Account;
pub(crate) use self::identity::EKS_TOKEN_PREFIX;
use self::instances::Instance;
use self::query::Region;
use super::own_identity::Environment;
use super::{Actuator, Login};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::Power;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::aws as spec;

pub(super) struct Aws {
    account: Account,
    infra_id: String,
    terminates_spot: bool,
    /// The cluster's groups that could add or replace an instance when they were last listed.
    active_groups: Mutex<Vec<String>>,
}

/// What listing found out about a machine.
#[derive(Default, Deserialize, Serialize)]
struct Handle {
    group: Option<String>,
    /// The instances of its group, all of which have booted. `None` while one has not.
    awake_members: Option<Vec<String>>,
    stop_by: StopBy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
enum StopBy {
    #[default]
    Stopping,
    /// Termination cannot be undone, so it comes when everything else has stopped.
    Waiting,
    Terminating,
}

impl Handle {
    fn of(machine: &Machine) -> Self {
        Self::deserialize(&machine.handle).unwrap_or_default()
    }
}

impl Aws {
    pub(super) fn new(
        target: &spec::Aws,
        login: &Login,
        own: Environment,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let uses_fips =
            own.get("AWS_USE_FIPS_ENDPOINT").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let region = Region::new(&target.region, uses_fips, endpoint)?;
        Ok(Self {
            account: Account::new(region, login, own, target.assume_role.clone())?,
            infra_id: target.infra_id.clone(),
            terminates_spot: target.terminates_spot(),
            active_groups: Mutex::default(),
        })
    }

    async fn list(&self) -> Result<Vec<Machine>, Fault> {
        let instances = instances::list(&self.account, &self.infra_id).await?;
        let living = instances.iter().filter(|instance| !instance.is_gone());
        let names: BTreeSet<_> = living.filter_map(|i| i.group.as_deref()).collect();
        let groups = groups::list(&self.account, &self.infra_id, names).await?;
        let active = groups.iter().filter(|it| it.is_active() && it.obstacle(&instances).is_none());
        *self.active_groups.lock().await = active.map(|group| group.name.clone()).collect();
        Ok(describe(&instances, &groups, self.terminates_spot, Timestamp::now()))
    }

    async fn suspend_groups(&self) -> Result<(), Fault> {
        for group in self.active_groups.lock().await.iter() {
            groups::suspend(&self.account, &self.infra_id, group).await?;
        }
        Ok(())
    }

    async fn put_to_sleep(&self, machines: &[Machine]) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        for (stop_by, action) in
            [(StopBy::Stopping, "StopInstances"), (StopBy::Terminating, "TerminateInstances")]
        {
            let due = machines.iter().filter(|m| Handle::of(m).stop_by == stop_by);
            let ids: Vec<_> = due.map(|machine| machine.name.as_str()).collect();
            refusals.extend(instances::order(&self.account, action, &ids).await);
        }
        refusals
    }

    async fn wake(&self, machines: &[Machine]) -> Vec<Refusal> {
        let is_off =
            |m: &&Machine| m.state == State::Stopped && Handle::of(m).awake_members.is_none();
        let ids: Vec<_> = machines.iter().filter(is_off).map(|m| m.name.as_str()).collect();
        let mut refusals = instances::order(&self.account, "StartInstances", &ids).await;
        for (group, members) in by_group(machines) {
            let Some(awake) = members.first().and_then(|m| Handle::of(m).awake_members) else {
                continue;
            };
            if let Err(fault) = groups::restore(&self.account, &self.infra_id, &group, &awake).await
            {
                refusals.extend(Refusal::of_all(members.iter().map(|m| m.name.as_str()), &fault));
            }
        }
        refusals
    }
}

impl Actuator for Aws {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        Box::pin(self.list())
    }

    fn hold<'a>(&'a self, _machines: &'a [Machine]) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(self.suspend_groups())
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(self.put_to_sleep(machines))
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(self.wake(machines))
    }

    fn cluster_token(&self) -> BoxFuture<'_, Result<Option<String>, Fault>> {
        Box::pin(async { self.account.eks_token(&self.infra_id).await.map(Some) })
    }
}

fn by_group(machines: &[Machine]) -> BTreeMap<String, Vec<&Machine>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for machine in machines {
        if let Some(group) = Handle::of(machine).group {
            groups.entry(group).or_default().push(machine);
        }
    }
    groups
}

fn describe(
    instances: &[Instance],
    groups: &[Group],
    terminates_spot: bool,
    now: Timestamp,
) -> Vec<Machine> {
    let living = || instances.iter().filter(|instance| !instance.is_gone());
    let group_of = |i: &Instance| groups.iter().find(|g| i.group.as_ref() == Some(&g.name));
    let state_of = |instance: &Instance| match (instance.state.as_str(), group_of(instance)) {
        ("running", Some(group)) if group.suspended_by_us.is_some() => State::Halfway,
        ("running", _) => State::Running,
        // A warm pool's instances carry the group's tag without being members.
        ("stopped", Some(group)) if !group.has(&instance.id) => State::KeptOff,
        ("stopped", _) => State::Stopped,
        ("pending" | "stopping", _) => State::InTransit,
        _ => State::Unknown,
    };
    let members = |group: &Group| -> Vec<&Instance> {
        let theirs = living().filter(|instance| instance.group.as_ref() == Some(&group.name));
        theirs.filter(|instance| state_of(instance) != State::KeptOff).collect()
    };
    let awake_members = |group: &Group| {
        let has_booted = |i: &Instance| {
            i.started.zip(group.boot_time).is_none_or(|(at, time)| now.duration_since(at) >= time)
        };
        let id_if_awake =
            |i: &Instance| (i.state == "running" && has_booted(i)).then(|| i.id.clone());
        members(group).into_iter().map(id_if_awake).collect::<Option<Vec<_>>>()
    };
    let only_spot_is_left =
        living().all(|i| i.is_spot || state_of(i).satisfies(Power::Hibernating));

    let machine = |instance: &Instance| {
        let group = group_of(instance);
        let stop_by = match (instance.is_spot && terminates_spot, only_spot_is_left) {
            (false, _) => StopBy::Stopping,
            (true, false) => StopBy::Waiting,
            (true, true) => StopBy::Terminating,
        };
        let obstacle = instance.obstacle().filter(|_| stop_by == StopBy::Stopping);
        let managed = instance.manager.map(|manager| {
            format!("{manager} would replace it; remove such nodes before the cluster sleeps")
        });
        let obstacle =
            managed.or(obstacle.map(str::to_owned)).or_else(|| group?.obstacle(instances));
        let awaits_health =
            state_of(instance) == State::Halfway && group.is_some_and(|it| it.boot_time.is_some());
        Machine {
            name: instance.id.clone(),
            state: state_of(instance),
            provider_state: instance.state.clone(),
            trouble: instance
                .trouble()
                .or(awaits_health.then(|| "its group is still suspended".to_owned())),
            stops_last: stop_by != StopBy::Stopping,
            awaits_health,
            unstoppable: obstacle.filter(|_| instance.state != "stopped"),
            // Whoever has spot instances terminated has given up their disks.
            has_local_disks: stop_by == StopBy::Stopping && instance.has_instance_store(),
            identity: MachineIdentity::in_cloud(
                &format!("aws:///{}", instance.id),
                instance.host_names.clone(),
                instance.addresses.clone(),
            ),
            handle: json!(Handle {
                group: instance.group.clone(),
                awake_members: group.and_then(awake_members),
                stop_by,
            }),
            ..Machine::default()
        }
    };
    // A suspended group without instances stands in for them, or nothing would restore it.
    let is_emptied = |group: &&Group| group.suspended_by_us.is_some() && members(group).is_empty();
    let stand_in = |group: &Group| Machine {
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
    };
    living().map(machine).chain(groups.iter().filter(is_emptied).map(stand_in)).collect()
}
