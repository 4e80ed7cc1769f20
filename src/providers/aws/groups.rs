//! Auto Scaling groups, which terminate a stopped member unless their processes are suspended.
//!
//! A tag on the group lists what we suspended. It is written first and removed last, so any request
//! for the same cluster can carry on from wherever another was cut off.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::identity::Account;
use super::instances::Instance;
use super::query::{Query, Xml};
use crate::hibernation::machine::Fault;
use crate::providers::api::{ListPage, pages};

const PROCESSES: [&str; 8] = [
    "AZRebalance",
    "AlarmNotification",
    "HealthCheck",
    "InstanceRefresh",
    "Launch",
    "ReplaceUnhealthy",
    "ScheduledActions",
    "Terminate",
];
/// The least time to boot. AWS's own grace period counts only from a launch, and is often 0.
const LEAST_BOOT_TIME: SignedDuration = SignedDuration::from_mins(5);
const NAMES_PER_CALL: usize = 50;

#[derive(Default)]
pub(super) struct ScalingGroup {
    pub name: String,
    pub members: Vec<GroupMember>,
    pub suspended: Vec<String>,
    /// How long its members get to boot, if a load balancer judges their health.
    pub boot_time: Option<SignedDuration>,
    /// Whether it has the cluster's own tag.
    pub is_owned: bool,
    /// The processes that nodegate has suspended, as its tag lists them. `None` without the tag.
    pub suspended_by_us: Option<Vec<String>>,
}

#[derive(Default)]
pub(super) struct GroupMember {
    pub id: String,
    pub is_unhealthy: bool,
    pub is_leaving: bool,
}

impl ScalingGroup {
    pub(super) fn has(&self, id: &str) -> bool {
        self.members.iter().any(|member| member.id == id)
    }

    /// Whether any of its processes could still add, replace or terminate an instance.
    pub(super) fn is_active(&self) -> bool {
        !PROCESSES.iter().all(|process| self.is_suspended(process))
    }

    /// Why the group may not be suspended: its members outside `target` would lose healing and scaling.
    pub(super) fn obstacle(&self, target: &[Instance]) -> Option<String> {
        // A suspended group gains no members, so the earlier check holds. A new one could fail
        // wrongly, because the group keeps terminated members that EC2 no longer lists.
        if self.suspended_by_us.is_some() {
            return None;
        }
        let staying = self.members.iter().filter(|member| !member.is_leaving);
        let outsider =
            staying.map(|m| &m.id).filter(|id| !target.iter().any(|i| i.id == **id)).min()?;
        Some(format!(
            "its Auto Scaling group {} also holds {outsider}, outside the target",
            self.name
        ))
    }

    fn read(item: Xml<'_>, infra_id: &str) -> Option<Self> {
        let member = |member: Xml<'_>| {
            Some(GroupMember {
                id: member.text("InstanceId")?,
                is_unhealthy: member.text("HealthStatus")?.eq_ignore_ascii_case("unhealthy"),
                is_leaving: member.text("LifecycleState")?.starts_with("Terminat"),
            })
        };
        let tags = item.items("Tags");
        let value_of = |key: String| {
            let tag = tags.iter().find(|tag| tag.text("Key").as_ref() == Some(&key))?;
            Some(tag.text("Value").unwrap_or_default())
        };
        let listed = value_of(tag_key(infra_id));
        let suspended = item.items("SuspendedProcesses");
        let checks = item.text("HealthCheckType").unwrap_or_default();
        let grace = item.text("HealthCheckGracePeriod").and_then(|it| it.parse().ok()).unwrap_or(0);
        let is_balanced = checks.contains("ELB") || checks.contains("VPC_LATTICE");
        Some(Self {
            boot_time: is_balanced.then(|| SignedDuration::from_secs(grace).max(LEAST_BOOT_TIME)),
            name: item.text("AutoScalingGroupName")?,
            members: item.items("Instances").into_iter().map(member).collect::<Option<_>>()?,
            suspended: suspended.iter().filter_map(|one| one.text("ProcessName")).collect(),
            is_owned: value_of(cluster_tag_key(infra_id)).is_some_and(|value| value == "owned"),
            suspended_by_us: listed
                .map(|list| list.split_whitespace().map(str::to_owned).collect()),
        })
    }

    fn is_suspended(&self, process: &str) -> bool {
        self.suspended.iter().any(|name| name == process)
    }

    fn is_ours(&self, process: &str) -> bool {
        self.suspended_by_us.iter().flatten().any(|name| name == process)
    }
}

fn tag_key(infra_id: &str) -> String {
    format!("nodegate.io/suspended/{infra_id}")
}

fn cluster_tag_key(infra_id: &str) -> String {
    format!("kubernetes.io/cluster/{infra_id}")
}

/// The groups with these names, those that carry our tag, and those with the cluster's tag. The
/// last count even without instances, because an autoscaler can fill them.
pub(super) async fn list(
    account: &Account,
    infra_id: &str,
    mut names: BTreeSet<&str>,
) -> Result<Vec<ScalingGroup>, Fault> {
    let by_tag = |query: Query| {
        let query = query.with("Filters.member.1.Name", "tag-key");
        query.with_list(
            "Filters.member.1.Values.member",
            &[&tag_key(infra_id), &cluster_tag_key(infra_id)],
        )
    };
    let mut groups = match describe(account, infra_id, by_tag).await {
        // A cluster without groups needs no Auto Scaling permissions.
        Err(Fault::Forbidden(_)) if names.is_empty() => Vec::new(),
        groups => groups?,
    };
    groups.retain(|group| group.is_owned || group.suspended_by_us.is_some());
    for group in &groups {
        names.remove(group.name.as_str());
    }
    let names = Vec::from_iter(names);
    for names in names.chunks(NAMES_PER_CALL) {
        groups.extend(named(account, infra_id, names).await?);
    }
    Ok(groups)
}

async fn named(
    account: &Account,
    infra_id: &str,
    names: &[&str],
) -> Result<Vec<ScalingGroup>, Fault> {
    describe(account, infra_id, |query| query.with_list("AutoScalingGroupNames.member", names))
        .await
}

async fn describe(
    account: &Account,
    infra_id: &str,
    select: impl Fn(Query) -> Query,
) -> Result<Vec<ScalingGroup>, Fault> {
    pages(|cursor| {
        let query = select(Query::auto_scaling("DescribeAutoScalingGroups"));
        account.ask(query.with_optional("NextToken", cursor.as_deref()), move |reply| {
            let result = reply.child("DescribeAutoScalingGroupsResult")?;
            let groups = result
                .items("AutoScalingGroups")
                .into_iter()
                .map(|g| ScalingGroup::read(g, infra_id));
            Some(ListPage {
                items: groups.collect::<Option<_>>()?,
                cursor: result.text("NextToken"),
            })
        })
    })
    .await
}

pub(super) async fn suspend(account: &Account, infra_id: &str, name: &str) -> Result<(), Fault> {
    let Some(group) = named(account, infra_id, &[name]).await?.pop() else { return Ok(()) };
    let active = Vec::from_iter(PROCESSES.into_iter().filter(|p| !group.is_suspended(p)));
    if active.is_empty() {
        return Ok(());
    }
    let ours = PROCESSES.into_iter().filter(|p| group.is_ours(p) || active.contains(p));
    let record = on_tag("CreateOrUpdateTags", infra_id, name)
        .with("Tags.member.1.Value", &Vec::from_iter(ours).join(" "))
        .with("Tags.member.1.PropagateAtLaunch", "false");
    account.tell(record).await?;
    account.tell(on_processes("SuspendProcesses", name, &active)).await
}

/// Hands the group back to its own processes. `awake` are its instances, which all run.
pub(super) async fn restore(
    account: &Account,
    infra_id: &str,
    name: &str,
    awake: &[String],
) -> Result<(), Fault> {
    let group = named(account, infra_id, &[name]).await?.pop();
    let Some(group) = group.filter(|group| group.suspended_by_us.is_some()) else { return Ok(()) };
    for member in group.members.iter().filter(|m| m.is_unhealthy && awake.contains(&m.id)) {
        let query = Query::auto_scaling("SetInstanceHealth").with("InstanceId", &member.id);
        account.tell(query.with("HealthStatus", "Healthy")).await?;
    }
    let ours = Vec::from_iter(PROCESSES.into_iter().filter(|process| group.is_ours(process)));
    // An empty list would resume all processes, even those that the group's owner suspended.
    if !ours.is_empty() {
        account.tell(on_processes("ResumeProcesses", name, &ours)).await?;
    }
    account.tell(on_tag("DeleteTags", infra_id, name)).await
}

fn on_processes(action: &'static str, group: &str, processes: &[&str]) -> Query {
    let query = Query::auto_scaling(action).with("AutoScalingGroupName", group);
    query.with_list("ScalingProcesses.member", processes)
}

fn on_tag(action: &'static str, infra_id: &str, group: &str) -> Query {
    Query::auto_scaling(action)
        .with("Tags.member.1.ResourceType", "auto-scaling-group")
        .with("Tags.member.1.ResourceId", group)
        .with("Tags.member.1.Key", &tag_key(infra_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_tag_tells_our_suspensions_from_the_owners() {
        let text = crate::compatibility::fixture("stored/v1/scaling-group.xml");
        let document = roxmltree::Document::parse(&text).unwrap();
        let item = Xml::root(&document).child("member").unwrap();
        let read = |infra_id| ScalingGroup::read(item, infra_id).unwrap();
        assert_eq!(read("dev-x1").suspended_by_us.unwrap(), ["HealthCheck", "Launch"]);
        assert_eq!(read("dev-x2").suspended_by_us, None);
    }
}
