//! In place of Hive's hibernation controller: whether to drive a ClusterDeployment's machines,
//! and towards what.

#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::flags::{self, INFRA_DISABLED, POWER_PAUSE, RECONCILE_PAUSE, RELOCATE, SKIP_OPERATORS};
use super::report::{self, Report};
use super::{CLUSTER_DEPLOYMENT, asked_for};
use crate::hibernation::phase::{HIBERNATING_CONDITION, Phase, READY_CONDITION};
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{Intent, PowerStatus};
use crate::hibernation::{HIBERNATING, Power};
use crate::policy::{Json, Resource, Write};
use crate::syntax::duration;

pub(crate) const CLUSTER_SYNC: Resource =
    Resource::new("hiveinternal.openshift.io", "v1alpha1", "ClusterSync", "clustersyncs");

const RESUME_TIMEOUT: Duration = Duration::from_mins(30);
/// How long after its installation a cluster is kept awake for its SyncSets.
const SYNC_PATIENCE: Duration = Duration::from_mins(10);
const SYNC_CHECK: Duration = Duration::from_secs(15);

pub(crate) enum Action {
    LeaveAlone,
    /// Touch no machine, and look again after a while if one is given.
    Report(Report, Option<Duration>),
    /// `hibernateAfter` has run out.
    PutToSleep(Write),
    /// Drive the machines as for a HibernationRequest with this spec.
    Drive(Intent, Value),
}

/// `sync` is the cluster's ClusterSync, which exists only where the rest of Hive runs.
pub(crate) fn next_action(deployment: &Value, sync: Option<&Value>, now: Timestamp) -> Action {
    let is_on = |flag| flags::is_on(deployment, flag);
    let unknown = |reason, message| {
        Action::Report(Report::of(&PowerStatus::new(Phase::Unknown, reason, message)), None)
    };
    // While it moves, two hubs would drive the same machines.
    if is_on(RECONCILE_PAUSE) || deployment.annotation(RELOCATE).is_some() {
        return Action::LeaveAlone;
    }
    if deployment.is_being_deleted() {
        return unknown(Reason::ClusterDeploymentDeleted, "the ClusterDeployment is being deleted");
    }
    if !deployment.flag("spec.installed") {
        return unknown(Reason::Initialized, "the cluster is not installed yet");
    }
    if is_on(POWER_PAUSE) {
        return unknown(Reason::PowerStatePaused, "an annotation pauses power changes");
    }
    let is_disabled = |target: &Value| !target.at("azure").is_null() && is_on(INFRA_DISABLED);
    let target = target(deployment).filter(|target| !is_disabled(target));
    if target.is_none() && !flags::is_fake(deployment) {
        return Action::Report(Report::unsupported(), None);
    }

    let is_due = timer(deployment, now).is_some_and(|due| due <= now);
    let wanted = asked_for(deployment);
    let is_running =
        Phase::parse(deployment.text("status.powerState")).heading() != Some(Power::Hibernating);
    let installed = report::time(deployment, "status.installedTimestamp");
    let awaits_sync = sync.is_some_and(|sync| sync.at("status.firstSuccessTime").is_null())
        && installed.is_some_and(|at| now.duration_since(at).unsigned_abs() < SYNC_PATIENCE);
    if (is_due || wanted == Power::Hibernating) && is_running && awaits_sync {
        return Action::Report(Report::awaiting_sync_sets(), Some(SYNC_CHECK));
    }
    if is_due {
        let patch = json!({"spec": {"powerState": HIBERNATING}});
        return Action::PutToSleep(Write::merge(CLUSTER_DEPLOYMENT, deployment, patch));
    }
    let Some(target) = target.filter(|_| !flags::is_fake(deployment)) else {
        return Action::Report(Report::of(&PowerStatus::settled(wanted)), None);
    };
    let skips_operators = deployment.label(SKIP_OPERATORS).and_then(flags::parse);
    let intent = Intent {
        wanted: Some(wanted),
        suspended: false,
        resume_timeout: RESUME_TIMEOUT,
        awaits_operators: skips_operators != Some(true),
        stays_settled: true,
    };
    let kubeconfig = deployment.text("spec.clusterMetadata.adminKubeconfigSecretRef.name");
    let spec = json!({
        "target": target,
        "powerState": wanted.as_str(),
        "kubeconfigSecretRef": {"name": kubeconfig, "key": "kubeconfig"},
        // As Hive does, whose users have no field for the choice.
        "discardLocalDisks": true,
    });
    Action::Drive(intent, spec)
}

/// The URL and the address at which Hive calls the cluster, where they are not the kubeconfig's.
pub(crate) fn api_override(deployment: &Value) -> (Option<&str>, Option<std::net::IpAddr>) {
    let given = deployment.at("spec.controlPlaneConfig");
    // Hive turns to the other URL only once it has reached it.
    let is_active = report::condition(deployment, "ActiveAPIURLOverride").text("status") == "True";
    let url = Some(given.text("apiURLOverride")).filter(|url| is_active && !url.is_empty());
    (url, given.text("apiServerIPOverride").parse().ok())
}

/// When `hibernateAfter` runs out, if it is counting.
pub(crate) fn timer(deployment: &Value, now: Timestamp) -> Option<Timestamp> {
    let uptime = duration::parse(deployment.text("spec.hibernateAfter")).ok()?;
    let claimed = report::time(deployment, "spec.clusterPoolRef.claimedTimestamp");
    let is_unclaimed = !deployment.text("spec.clusterPoolRef.poolName").is_empty()
        && (deployment.text("spec.clusterPoolRef.claimName").is_empty() || claimed.is_none());
    let progress = report::progress(deployment, now);
    if is_unclaimed || [Some(asked_for(deployment)), progress.wanted] != [Some(Power::Running); 2] {
        return None;
    }
    let since = |name, field| report::time(report::condition(deployment, name), field);
    // A cluster that never comes up costs money too, and so does one whose nodes come and go.
    let latest = since(HIBERNATING_CONDITION, "lastProbeTime")?.checked_add(RESUME_TIMEOUT).ok()?;
    let ready =
        since(READY_CONDITION, "lastTransitionTime").filter(|_| progress.phase == Phase::Running);
    let up_since = ready.map_or(latest, |ready| ready.min(latest));
    let installed = report::time(deployment, "status.installedTimestamp");
    [installed, claimed].into_iter().flatten().fold(up_since, Ord::max).checked_add(uptime).ok()
}

/// The machines, as a HibernationRequest would name them.
fn target(deployment: &Value) -> Option<Value> {
    let metadata = deployment.at("spec.clusterMetadata");
    let clouds = ["aws", "azure", "gcp", "ibmcloud"];
    let given = |cloud| Some((cloud, deployment.at("spec.platform").get(cloud)?));
    let (cloud, platform) = clouds.into_iter().find_map(given)?;
    let (region, infra_id) = (platform.text("region"), metadata.text("infraID"));
    let fields = match cloud {
        "aws" => json!({
            "region": region,
            "infraID": infra_id,
            "assumeRole": platform.at("credentialsAssumeRole"),
            // As Hive does, whose users have no field for the choice.
            "spot": "Terminate",
        }),
        "azure" => json!({
            "resourceGroup": metadata.text("platform.azure.resourceGroupName"),
            "cloudName": platform.at("cloudName"),
        }),
        "gcp" => {
            json!({"infraID": infra_id, "discardLocalSsd": platform.at("discardLocalSsdOnHibernate")})
        }
        _ => json!({"region": region, "infraID": infra_id}),
    };
    // Merging leaves out the nulls.
    let mut target =
        json!({"credentialsSecretRef": {"name": platform.text("credentialsSecretRef.name")}});
    json_patch::merge(&mut target, &fields);
    Some(json!({cloud: target}))
}
