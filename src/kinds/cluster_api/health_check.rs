//! MachineHealthCheck, and the same settings in a class or a topology.

use serde_json::Value;

use super::deployment::machine_labels;
use super::matching::{self, may_equal, selector_of, selects};
use super::outline::{self, outlined_kind};
use super::review::{self, Review};
use super::{machines, references};
use crate::apis::stack;
use crate::checks::{reference, selector};
use crate::policy::{Field, Findings, Json, Origin, Profile, rules};
use crate::syntax::duration;

rules! {
    /// Cluster API refuses this health check, or would replace every healthy machine. The latter
    /// is a warning in a class, which a topology can override, and with a timeout of a day or more,
    /// which renews machines by their age.
    INVALID = deny "health-check";
    /// This health check will never replace a machine, or competes with another. It matches the
    /// labels of Machines, not those of Nodes or of their deployment.
    INEFFECTIVE = warn "health-check-ineffective";
    /// A physical server often takes over ten minutes to install and join. With a shorter timeout
    /// each new machine is deleted before it is ready, and its server is wiped again.
    HASTY = warn "health-check-hasty";
}

outlined_kind!(
    HealthCheckSpec,
    check,
    Profile {
        rules: &[RULES, selector::RULES, reference::RULES, review::RULES],
        examples: include_str!("health_check/examples.yaml"),
        ..review::profile(stack::version(&stack::HEALTH_CHECK, NEWER))
    }
);

const USUAL_STARTUP: u64 = 600;
const DAY: u64 = 24 * 60 * 60;

/// What is known of the machines that a health check is for.
pub(super) struct Checked {
    /// How many there are.
    pub total: Option<u64>,
    pub is_physical: bool,
    /// Whether the settings apply to them as they are written, and are not disabled or overridden.
    pub is_in_force: bool,
}

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, stack, name) = (&review.spec, review.stack, review.spec.text("clusterName"));
    let (selector, labels) = (selector_of(review.object.value), spec.get("selector.matchLabels"));
    matching::check_selector(&selector, findings);
    references::check_exists(review, "Cluster", &spec.get("clusterName"), findings);
    let named = labels.key("cluster.x-k8s.io/cluster-name");
    // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses both in `validate`.
    if selector.is_empty() {
        findings.required(&INVALID, &spec.get("selector"), "must select some machines");
    } else if named.is_set() && !may_equal(named.str(), name) {
        findings.invalid(&INVALID, &named, "must equal spec.clusterName");
    }
    let cluster = stack.get("Cluster", name);
    let groups = cluster.as_ref().map_or_else(
        || stack.in_cluster("MachineDeployment", name),
        |cluster| stack.machine_groups(cluster),
    );
    let (mut matched, mut is_decided) = (Vec::new(), true);
    for group in &groups {
        match selects(&selector, &machine_labels(group, name)) {
            Some(true) => matched.push(group),
            Some(false) => {}
            None => is_decided = false,
        }
    }
    let is_physical = |group: &&stack::Object| {
        is_physical(machines::template_reference(&Field::root(group.at("spec"))).value)
    };
    let is_counted = is_decided && matched.iter().all(|group| machines::has_known_size(group));
    let total = matched.iter().map(|group| machines::most(group)).sum::<u64>();
    let checked = Checked {
        total: Some(total).filter(|total| *total > 0 && is_counted && review.is_settled()),
        is_physical: matched.iter().any(is_physical),
        is_in_force: true,
    };
    check_settings(spec, outline::is_newer(review.object.value), &checked, findings);

    let is_whole = cluster.is_some_and(|cluster| {
        cluster.at("spec.topology").is_null() && stack.control_plane_of(&cluster).is_some()
    });
    let names_set = selector.match_labels.keys().any(|key| key.ends_with("/set-name"));
    if matched.is_empty()
        && is_decided
        && is_whole
        && review.is_settled()
        && !names_set
        && !findings.has(&INVALID)
        && !may_have_more_groups(review, name)
    {
        findings.invalid(&INEFFECTIVE, &labels, "matches no machine of this cluster");
    }
    let overlaps = |other: &&stack::Object| {
        other.name() != review.name()
            && other.at("spec.checks") == spec.get("checks").value
            && other.at("spec.unhealthyConditions") == spec.get("unhealthyConditions").value
            && matched.iter().any(|group| {
                selects(&selector_of(other), &machine_labels(group, name)) == Some(true)
            })
    };
    if let Some(other) = stack.in_cluster("MachineHealthCheck", name).iter().find(overlaps) {
        findings.invalid(
            &INEFFECTIVE,
            &labels,
            format!(
                "matches machines that {} checks in the same way, so neither's limit holds",
                other.name()
            ),
        );
    }
}

/// Whether a variable in the name of its cluster could put a further deployment into `cluster`.
fn may_have_more_groups(review: &Review<'_>, cluster: &str) -> bool {
    let may_join = |group: &stack::Object| {
        let theirs = group.text("spec.clusterName");
        theirs != cluster && may_equal(theirs, cluster) && review.stack.cluster_of(group).is_none()
    };
    review.stack.origin == Origin::File
        && review.stack.all("MachineDeployment").iter().any(may_join)
}

pub(super) fn is_physical(template_reference: &Value) -> bool {
    ["Metal3", "Tinkerbell"]
        .iter()
        .any(|provider| template_reference.text("kind").starts_with(provider))
}

pub(super) fn check_settings(
    check: &Field<'_>,
    is_newer: bool,
    checked: &Checked,
    findings: &mut Findings,
) {
    let either = |older, newer| check.get(if is_newer { newer } else { older });
    let startup = either("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds");
    match seconds(&startup).or((!startup.is_set()).then_some(USUAL_STARTUP)) {
        // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses it in `validateMachineHealthCheckNodeStartupTimeoutSeconds`.
        Some(1..30) => {
            _ = findings.invalid(&INVALID, &startup, "must be at least 30 seconds, or 0 for none")
        }
        Some(1..=USUAL_STARTUP) if checked.is_physical => {
            _ = findings.invalid(
                &HASTY,
                &startup,
                "gives a physical server at most ten minutes to join",
            )
        }
        _ => {}
    }
    for condition in either("unhealthyConditions", "checks.unhealthyNodeConditions").items() {
        check_condition(&condition, checked, findings);
    }
    let range = either("unhealthyRange", "remediation.triggerIf.unhealthyInRange");
    let limit = either("maxUnhealthy", "remediation.triggerIf.unhealthyLessThanOrEqualTo");
    if range.is_set() {
        check_range(&range, checked, findings);
    } else if limit.is_set() {
        check_limit(&limit, checked, findings);
    }
}

/// From the duration of v1beta1, or the number of v1beta2.
fn seconds(timeout: &Field<'_>) -> Option<u64> {
    timeout.value.as_u64().or(duration::parse(timeout.str()).ok().map(|time| time.as_secs()))
}

fn check_condition(condition: &Field<'_>, checked: &Checked, findings: &mut Findings) {
    let status = condition.get("status");
    let is_soon =
        seconds(&condition.any(&["timeout", "timeoutSeconds"])).is_some_and(|it| it < DAY);
    let message = "is the status of every healthy node";
    match (condition.text("type"), status.str()) {
        // Certain: cluster-api `core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go` takes each node with that status for unhealthy in `nodeChecks`.
        ("Ready", "True") | ("MemoryPressure" | "DiskPressure" | "PIDPressure", "False") => {
            findings.invalid(&INVALID, &status, message).certain_if(checked.is_in_force && is_soon);
        }
        // The kubelet does not report these, so a node may not have them at all.
        (kind, "False") if kind.ends_with("Pressure") || kind == "NetworkUnavailable" => {
            findings.invalid(&INVALID, &status, message).doubtful();
        }
        (_, "" | "True" | "False" | "Unknown") => {}
        _ => {
            let message = "never matches, as a status is True, False or Unknown";
            findings.invalid(&INEFFECTIVE, &status, message);
        }
    }
}

fn check_range(range: &Field<'_>, checked: &Checked, findings: &mut Findings) {
    let ends =
        range.str().strip_prefix('[').and_then(|text| text.strip_suffix(']')?.split_once('-'));
    match ends.and_then(|(low, high)| low.parse::<u64>().ok().zip(high.parse::<u64>().ok())) {
        Some((low, high)) if low <= high => {
            if checked.total.is_some_and(|total| total < low) {
                findings.invalid(&INEFFECTIVE, range, "starts above the number of machines");
            }
        }
        // Certain: cluster-api `core/config/crd/bases/cluster.x-k8s.io_machinehealthchecks.yaml` has a pattern for the form.
        // Certain: cluster-api `core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go` fails on a falling range in `getUnhealthyRange`.
        numbers => {
            findings
                .invalid(&INVALID, range, "must be a rising range such as [1-3]")
                .certain_if(numbers.is_none() || checked.is_in_force);
        }
    }
}

fn check_limit(limit: &Field<'_>, checked: &Checked, findings: &mut Findings) {
    // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses other forms in `validateMachineHealthCheckUnhealthyLessThanOrEqualTo`.
    if machines::amount(limit.value, 1, true).is_none() {
        findings
            .invalid(&INVALID, limit, "must be an unquoted integer of 0 or more, or a percentage")
            .certain_if(!machines::is_int_or_percent(limit.value));
    } else if let Some(total) = checked.total.filter(|_| !matches!(limit.str(), "" | "0%"))
        && machines::amount(limit.value, total, false) == Some(0)
    {
        let message = format!("rounds down to 0 of {total} machines, so none is ever replaced");
        findings.invalid(&INEFFECTIVE, limit, message);
    }
}
