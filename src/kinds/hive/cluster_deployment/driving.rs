//! Decides whether to drive a ClusterDeployment's machines, and towards which state. It is used
//! where nodegate takes the place of Hive's hibernation controller.

#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::CLUSTER_DEPLOYMENT;
use super::flags::{self, INFRA_DISABLED, POWER_PAUSE, RECONCILE_PAUSE, RELOCATE, SKIP_OPERATORS};
use super::report::{self, Report};
use super::stored::{StoredSpec, StoredStatus};
use crate::hibernation::phase::{HIBERNATING_CONDITION, Phase, READY_CONDITION};
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{Intent, PowerStatus};
use crate::hibernation::{HIBERNATING, Power};
use crate::policy::{Json, Resource, Write};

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
    // While a cluster moves between hubs, both would otherwise drive the same machines.
    if flags::is_on(deployment, RECONCILE_PAUSE) || deployment.annotation(RELOCATE).is_some() {
        return Action::LeaveAlone;
    }
    let spec = StoredSpec::read(deployment);
    if let Some(status) = reason_not_to_act(deployment, &spec) {
        return Action::Report(Report::of(&status), None);
    }
    let is_disabled =
        |target: &Value| target.get("azure").is_some() && flags::is_on(deployment, INFRA_DISABLED);
    let target = target(deployment).filter(|target| !is_disabled(target));
    if target.is_none() && !flags::is_fake(deployment) {
        return Action::Report(Report::unsupported(), None);
    }

    let is_due = timer(deployment, now).is_some_and(|due| due <= now);
    let is_to_sleep = is_due || spec.asked_for == Power::Hibernating;
    if is_to_sleep && stays_awake_for_sync_sets(&StoredStatus::read(deployment), sync, now) {
        return Action::Report(Report::awaiting_sync_sets(), Some(SYNC_CHECK));
    }
    if is_due {
        let patch = json!({"spec": {"powerState": HIBERNATING}});
        return Action::PutToSleep(Write::merge(CLUSTER_DEPLOYMENT, deployment, patch));
    }
    match target.filter(|_| !flags::is_fake(deployment)) {
        Some(target) => drive(deployment, &spec, &target),
        None => Action::Report(Report::of(&PowerStatus::settled(spec.asked_for)), None),
    }
}

fn reason_not_to_act(deployment: &Value, spec: &StoredSpec<'_>) -> Option<PowerStatus> {
    let unknown = |reason, message| Some(PowerStatus::new(Phase::Unknown, reason, message));
    if deployment.is_being_deleted() {
        unknown(Reason::ClusterDeploymentDeleted, "the ClusterDeployment is being deleted")
    } else if !spec.is_installed {
        unknown(Reason::Initialized, "the cluster is not installed yet")
    } else if flags::is_on(deployment, POWER_PAUSE) {
        unknown(Reason::PowerStatePaused, "an annotation pauses power changes")
    } else {
        None
    }
}

/// A new cluster that still runs gets some time for Hive to apply its SyncSets.
fn stays_awake_for_sync_sets(
    status: &StoredStatus<'_>,
    sync: Option<&Value>,
    now: Timestamp,
) -> bool {
    let is_running = status.phase.heading() != Some(Power::Hibernating);
    let was_never_synced = sync.is_some_and(|sync| sync.at("status.firstSuccessTime").is_null());
    let is_new =
        status.installed_at.is_some_and(|at| now.duration_since(at).unsigned_abs() < SYNC_PATIENCE);
    is_running && was_never_synced && is_new
}

fn drive(deployment: &Value, spec: &StoredSpec<'_>, target: &Value) -> Action {
    let skips_operators = deployment.label(SKIP_OPERATORS).and_then(flags::parse);
    let intent = Intent {
        wanted: Some(spec.asked_for),
        suspended: false,
        resume_timeout: RESUME_TIMEOUT,
        awaits_operators: skips_operators != Some(true),
        stays_settled: true,
    };
    let request_spec = json!({
        "target": target,
        "powerState": spec.asked_for.as_str(),
        "kubeconfigSecretRef": {"name": spec.kubeconfig_secret, "key": "kubeconfig"},
        // Hive discards them too, and a ClusterDeployment has no field to say otherwise.
        "discardLocalDisks": true,
    });
    Action::Drive(intent, request_spec)
}

/// Where Hive calls the cluster's API server, as far as that differs from the kubeconfig.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ApiOverride<'a> {
    pub url: Option<&'a str>,
    pub address: Option<IpAddr>,
}

pub(crate) fn api_override(deployment: &Value) -> ApiOverride<'_> {
    let spec = StoredSpec::read(deployment);
    // Hive switches to the other URL only once it has reached the API server there.
    let is_active =
        StoredStatus::read(deployment).condition("ActiveAPIURLOverride").status == "True";
    ApiOverride {
        url: Some(spec.api_url_override).filter(|url| is_active && !url.is_empty()),
        address: spec.api_address_override,
    }
}

/// When `hibernateAfter` runs out, if it is counting.
pub(crate) fn timer(deployment: &Value, now: Timestamp) -> Option<Timestamp> {
    let spec = StoredSpec::read(deployment);
    let uptime = spec.hibernate_after?;
    let progress = report::progress(deployment, now);
    let is_awake = spec.asked_for == Power::Running && progress.wanted == Some(Power::Running);
    if spec.is_unclaimed || !is_awake {
        return None;
    }
    // The time counts from when the cluster became ready, but at the latest from when its resume
    // timed out. A cluster that never becomes ready, or keeps losing nodes, costs money too.
    let status = StoredStatus::read(deployment);
    let resume_began = status.condition(HIBERNATING_CONDITION).probed_at()?;
    let timed_out = resume_began.checked_add(RESUME_TIMEOUT).ok()?;
    let ready = status.condition(READY_CONDITION).transitioned_at();
    let ready = ready.filter(|_| progress.phase == Phase::Running);
    let up_since = ready.map_or(timed_out, |ready| ready.min(timed_out));
    let start =
        [status.installed_at, spec.claimed_at].into_iter().flatten().fold(up_since, Ord::max);
    start.checked_add(uptime).ok()
}

/// Converts the platform to the `spec.target` of a HibernationRequest for the same machines.
fn target(deployment: &Value) -> Option<Value> {
    let metadata = deployment.at("spec.clusterMetadata");
    let clouds = ["aws", "azure", "gcp", "ibmcloud"];
    let given = |cloud| Some((cloud, deployment.at("spec.platform").get(cloud)?));
    let (cloud, platform) = clouds.into_iter().find_map(given)?;
    let region = platform.text("region");
    let infra_id = metadata.text("infraID");
    let fields = match cloud {
        "aws" => json!({
            "region": region,
            "infraID": infra_id,
            "assumeRole": platform.at("credentialsAssumeRole"),
            // Hive terminates them too, and a ClusterDeployment has no field to say otherwise.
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
