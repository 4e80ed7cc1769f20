//! Rules against power changes that Hive would accept, and then fail to carry out or carry out
//! badly.

use std::time::Duration;

use jiff::SignedDuration;

use super::ClusterDeploymentSpec;
use super::flags::{
    self, FAKE_CLUSTER, INFRA_DISABLED, POWER_PAUSE, RECONCILE_PAUSE, RELOCATE, SKIP_OPERATORS,
};
use super::stored::StoredStatus;
use crate::checks::secret::SecretExists;
use crate::hibernation::phase::Phase;
use crate::hibernation::{self, HIBERNATING, own_node};
use crate::policy::{Access, Answer, Findings, Json, Object, Path, Request, Resource, SPEC, rules};
use crate::syntax::{duration, names};

rules! {
    /// Hive can stop machines only on AWS, Azure, GCP and IBM Cloud. Elsewhere they go on running.
    /// It is only a warning for `hibernateAfter`, and for a member of a pool, which sets the power
    /// state itself.
    HIVE_PLATFORM = deny "hive-platform";
    /// Hive finds machines by infraID, and on Azure by resource group. Without these it stops none,
    /// and may still report the cluster as hibernating. That denies `Hibernating` for an installed
    /// cluster, and is a warning on any other power change.
    HIVE_METADATA = deny "hive-metadata";
    /// Hive cannot read the object if `hibernateAfter` is not a duration that Go can hold. One
    /// under ten minutes is a warning: the cluster goes back to sleep almost as soon as it is
    /// ready.
    HIBERNATE_AFTER = deny "hibernate-after";
    /// Hive leaves the machines alone until the cluster is installed.
    HIVE_NOT_INSTALLED = warn "hive-not-installed";
    /// While it is paused Hive leaves the machines alone, and during a move between hubs both may
    /// drive them. The annotations that count are `reconcile-pause`, `powerstate-pause`, `relocate`
    /// and, on Azure, `infra-disabled`.
    HIVE_PAUSED = warn "hive-paused";
    /// Hive silently reads a hibernation flag as false if it has a value such as `yes`.
    HIVE_FLAG = warn "hive-flag";
    /// Turning back while machines are stopping or starting can leave Hive's conditions wrong.
    HIVE_REVERSAL = warn "hive-reversal";
    /// OpenShift's first certificates last 24 hours. A cluster that is asleep when they are due
    /// for rotation may not wake.
    HIVE_YOUNG_CLUSTER = warn "hive-young-cluster";
    /// Hive needs the cloud credentials to stop and start machines, and the kubeconfig to finish a
    /// resume. They are looked for when a write puts the cluster to sleep or wakes it. Only a caller
    /// who may `get` the Secret is told, and its content is not read.
    HIVE_SECRET_MISSING = warn "hive-secret-missing";
}

type Deployment<'a> = Object<'a, ClusterDeploymentSpec>;
type Change<'a> = Request<'a, ClusterDeploymentSpec>;

const POWER_STATE: Path<'static> = SPEC.field("powerState");
const TIMER: Path<'static> = SPEC.field("hibernateAfter");
const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");
const LABELS: Path<'static> = Path::root("metadata.labels");

const SHORTEST_UPTIME: Duration = Duration::from_mins(10);
const FIRST_ROTATION: SignedDuration = SignedDuration::from_hours(24);

const STOPPING: [Phase; 2] = [Phase::Stopping, Phase::WaitingForMachinesToStop];
const STARTING: [Phase; 5] = [
    Phase::StartingMachines,
    Phase::WaitingForMachines,
    Phase::WaitingForNodes,
    Phase::PausingForClusterOperatorsToSettle,
    Phase::WaitingForClusterOperators,
];

pub(super) fn changes_state(request: &Change<'_>) -> bool {
    request.new.spec.power_state != request.old.map_or("", |old| &old.spec.power_state)
}

fn is_to_sleep(deployment: &Deployment<'_>) -> bool {
    deployment.spec.power_state == HIBERNATING
}

/// The new `hibernateAfter`, if it is set and has another value than before.
fn changed_timer<'a>(request: &Change<'a>) -> Option<&'a str> {
    let new = request.new.spec.hibernate_after.as_deref()?;
    let old = request.old.and_then(|old| old.spec.hibernate_after.as_deref());
    let value = |text| duration::parse(text).map_err(|_| text);
    (old.map(value) != Some(value(new))).then_some(new)
}

pub(super) fn check(request: &Change<'_>, findings: &mut Findings) {
    let state = request.new.spec.power_state.as_str();
    let is_state_new = changes_state(request);
    let new_timer = changed_timer(request);
    if !is_state_new && new_timer.is_none() {
        return;
    }
    if is_state_new && !state.is_empty() {
        hibernation::check_state(state, POWER_STATE, findings);
    }
    if let Some(timer) = new_timer {
        check_timer(timer, findings);
    }
    check_flag_values(request.new, findings);
    check_pauses(request.new, findings);
    if flags::is_fake(request.new) {
        return;
    }

    let sleeps = is_state_new && state == HIBERNATING;
    let sleep = if sleeps { Some(Sleep::Now) } else { new_timer.map(|_| Sleep::ByTimer) };
    if let Some(sleep) = sleep {
        check_can_sleep(request, sleep, findings);
    }
    if request.new.spec.platform.cloud().is_some() {
        check_cloud_cluster(request, sleep, findings);
    }
}

/// How a write asks for sleep.
#[derive(Clone, Copy, PartialEq)]
enum Sleep {
    Now,
    ByTimer,
}

fn check_can_sleep(request: &Change<'_>, sleep: Sleep, findings: &mut Findings) {
    let spec = &request.new.spec;
    let field = if sleep == Sleep::Now { POWER_STATE } else { TIMER };
    let is_supported = spec.platform.cloud().is_some();
    let infra_id = &spec.cluster_metadata.infra_id;
    own_node::check_infra_id(infra_id, is_supported, field, request.lookup, findings);
    if !is_supported {
        let message = "has no effect: Hive hibernates only AWS, Azure, GCP and IBM Cloud";
        findings
            .forbidden(&HIVE_PLATFORM, field, message)
            .certain_if(sleep == Sleep::Now && spec.cluster_pool_ref.is_none());
    }
}

fn check_cloud_cluster(request: &Change<'_>, sleep: Option<Sleep>, findings: &mut Findings) {
    let sleeps_now = sleep == Some(Sleep::Now);
    if !request.new.spec.installed {
        if sleeps_now {
            let message = "takes effect only once the cluster is installed";
            findings.invalid(&HIVE_NOT_INSTALLED, POWER_STATE, message);
        }
        return;
    }
    findings.certain_if(sleeps_now, |findings| check_metadata(&request.new.spec, findings));
    // The look-ups are calls to the API server, so they wait until Hive is about to need them.
    if is_to_sleep(request.new) != request.old.is_some_and(is_to_sleep) {
        check_secrets(request, findings);
        check_reversal(request, findings);
    }
    if sleeps_now {
        check_age(request, findings);
    }
}

fn check_timer(text: &str, findings: &mut Findings) {
    let parsed = duration::parse(text);
    let message = match &parsed {
        Ok(uptime) if *uptime >= SHORTEST_UPTIME => return,
        Ok(_) => "puts the cluster back to sleep within minutes of each resume".to_owned(),
        Err(error) => error.to_string(),
    };
    findings.invalid(&HIBERNATE_AFTER, TIMER, message).showing(text).certain_if(parsed.is_err());
}

fn check_flag_values(new: &Deployment<'_>, findings: &mut Findings) {
    let annotations = [RECONCILE_PAUSE, POWER_PAUSE, INFRA_DISABLED, FAKE_CLUSTER];
    let annotations = annotations.map(|key| (ANNOTATIONS.key(key), new.annotation(key)));
    let label = (LABELS.key(SKIP_OPERATORS), new.label(SKIP_OPERATORS));
    for (field, value) in annotations.into_iter().chain([label]) {
        if let Some(value) = value.filter(|value| flags::parse(value).is_none()) {
            let finding = findings.invalid(&HIVE_FLAG, field, "is read as false");
            finding.showing(value).hint("write true or false");
        }
    }
}

fn check_pauses(new: &Deployment<'_>, findings: &mut Findings) {
    let on_azure = new.spec.platform.azure.is_some().then_some(INFRA_DISABLED);
    for key in [RECONCILE_PAUSE, POWER_PAUSE].into_iter().chain(on_azure) {
        if flags::is_on(new, key) {
            let message = "keeps Hive from stopping or starting the machines";
            findings.invalid(&HIVE_PAUSED, ANNOTATIONS.key(key), message);
        }
    }
    if new.annotation(RELOCATE).is_some() {
        let message = "the cluster is moving between hubs, and both may drive its machines";
        findings.invalid(&HIVE_PAUSED, ANNOTATIONS.key(RELOCATE), message);
    }
}

fn check_metadata(spec: &ClusterDeploymentSpec, findings: &mut Findings) {
    let metadata = &spec.cluster_metadata;
    let path = SPEC.field("clusterMetadata");
    let mut require = |field| {
        let message = "must be set, or Hive finds no machines to stop or start";
        findings.required(&HIVE_METADATA, path.field(field), message);
    };
    if metadata.infra_id.is_empty() {
        require("infraID");
    }
    if spec.platform.azure.is_some() && metadata.platform.azure.resource_group_name.is_empty() {
        require("platform.azure.resourceGroupName");
    }
}

fn check_secrets(request: &Change<'_>, findings: &mut Findings) {
    let spec = &request.new.spec;
    let namespace = request.new.namespace();
    let mut check = |name: &str, field: Path<'_>| {
        // Only a caller who could look is told what exists.
        let may_look = Access::to("get", Resource::SECRET, namespace, name);
        if names::is_subdomain(name)
            && request.lookup.permits(&may_look) == Some(true)
            && matches!(request.lookup.get::<SecretExists>(namespace, name), Answer::Absent)
        {
            let message = "no such Secret exists in this namespace";
            findings.not_found(&HIVE_SECRET_MISSING, field, message).showing(name);
        }
    };
    if let Some((platform, cloud)) = spec.platform.cloud() {
        let name = &cloud.credentials_secret_ref.name;
        check(name, SPEC.field("platform").field(platform).field("credentialsSecretRef.name"));
    }
    let name = &spec.cluster_metadata.admin_kubeconfig_secret_ref.name;
    check(name, SPEC.field("clusterMetadata.adminKubeconfigSecretRef.name"));
}

fn check_reversal(request: &Change<'_>, findings: &mut Findings) {
    let Some(old) = request.old else { return };
    let under_way: &[Phase] = if is_to_sleep(old) { &STOPPING } else { &STARTING };
    let phase = StoredStatus::read(old.raw).phase;
    if under_way.contains(&phase) {
        let message = format!("reverses a change that is still under way ({})", phase.name());
        findings.invalid(&HIVE_REVERSAL, POWER_STATE, message);
    }
}

fn check_age(request: &Change<'_>, findings: &mut Findings) {
    let installed = StoredStatus::read(request.old.unwrap_or(request.new).raw).installed_at;
    if installed.is_some_and(|at| request.now.duration_since(at) < FIRST_ROTATION) {
        let message = "the cluster is under 24 hours old, and its first certificates may expire \
                       while it sleeps";
        findings.invalid(&HIVE_YOUNG_CLUSTER, POWER_STATE, message);
    }
}
