//! MachineHealthCheck, and the same settings in a class or a topology.

use serde::Deserialize;
use serde_json::Value;

use super::deployment::machine_labels;
use super::outline::{self, outlined_kind};
use super::review::{self, Review};
use super::{machines, references};
use crate::apis::stack;
use crate::checks::{reference, selector};
use crate::policy::selector::LabelSelector;
use crate::policy::{Field, Findings, Json, Profile, SPEC, rules};
use crate::syntax::duration;

rules! {
    /// Cluster API refuses this health check, or would replace every healthy machine.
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
        rules: &[RULES, selector::RULES, reference::RULES, review::RULES, outline::RULES],
        examples: include_str!("health_check/examples.yaml"),
        ..review::profile(stack::version(&stack::HEALTH_CHECK, NEWER))
    }
);

const USUAL_STARTUP: u64 = 600;

fn selector_of(check: &Value) -> LabelSelector {
    LabelSelector::deserialize(check.at("spec.selector")).unwrap_or_default()
}

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, stack, name) = (&review.spec, review.stack, review.spec.text("clusterName"));
    let (selector, labels) = (selector_of(review.object.value), spec.get("selector.matchLabels"));
    selector::check(&selector, SPEC.field("selector"), findings);
    references::check_exists(review, "Cluster", &spec.get("clusterName"), findings);
    let named = labels.key("cluster.x-k8s.io/cluster-name");
    if selector.is_empty() {
        findings.required(&INVALID, &spec.get("selector"), "must select some machines");
    } else if named.is_set() && named.str() != name {
        findings.invalid(&INVALID, &named, "must equal spec.clusterName");
    }
    let cluster = stack.get("Cluster", name);
    let groups = cluster.as_ref().map_or_else(
        || stack.in_cluster("MachineDeployment", name),
        |cluster| stack.machine_groups(cluster),
    );
    let matched = Vec::from_iter(
        groups.iter().filter(|group| selector.matches(&machine_labels(group, name))),
    );
    let is_physical = |group: &&stack::Object| {
        is_physical(machines::template_reference(&Field::root(group.at("spec"))).value)
    };
    let total = matched.iter().map(|group| machines::most(group)).sum::<u64>();
    let total = Some(total).filter(|total| *total > 0 && review.is_settled());
    check_settings(
        spec,
        outline::is_newer(review.object.value),
        total,
        matched.iter().any(is_physical),
        findings,
    );

    let is_whole = cluster.is_some_and(|cluster| {
        cluster.at("spec.topology").is_null() && stack.control_plane_of(&cluster).is_some()
    });
    let names_set = selector.match_labels.keys().any(|key| key.ends_with("/set-name"));
    if matched.is_empty()
        && is_whole
        && review.is_settled()
        && !names_set
        && !findings.has(&INVALID)
    {
        findings.invalid(&INEFFECTIVE, &labels, "matches no machine of this cluster");
    }
    let overlaps = |other: &&stack::Object| {
        other.name() != review.name()
            && other.at("spec.checks") == spec.get("checks").value
            && other.at("spec.unhealthyConditions") == spec.get("unhealthyConditions").value
            && matched.iter().any(|group| selector_of(other).matches(&machine_labels(group, name)))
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

pub(super) fn is_physical(template_reference: &Value) -> bool {
    ["Metal3", "Tinkerbell"]
        .iter()
        .any(|provider| template_reference.text("kind").starts_with(provider))
}

/// `total` is the number of machines that are checked.
pub(super) fn check_settings(
    check: &Field<'_>,
    is_newer: bool,
    total: Option<u64>,
    is_physical: bool,
    findings: &mut Findings,
) {
    let either = |older, newer| check.get(if is_newer { newer } else { older });
    let startup = either("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds");
    let seconds =
        startup.value.as_u64().or(duration::parse(startup.str()).ok().map(|time| time.as_secs()));
    match seconds.or((!startup.is_set()).then_some(USUAL_STARTUP)) {
        Some(1..30) => {
            _ = findings.invalid(&INVALID, &startup, "must be at least 30 seconds, or 0 for none")
        }
        Some(1..=USUAL_STARTUP) if is_physical => {
            _ = findings.invalid(
                &HASTY,
                &startup,
                "gives a physical server at most ten minutes to join",
            )
        }
        _ => {}
    }
    for condition in either("unhealthyConditions", "checks.unhealthyNodeConditions").items() {
        let (kind, status) = (condition.text("type"), condition.get("status"));
        let is_fault = kind.ends_with("Pressure") || kind == "NetworkUnavailable";
        match status.str() {
            "True" if kind == "Ready" => {
                _ = findings.invalid(&INVALID, &status, "is the status of every healthy node")
            }
            "False" if is_fault => {
                _ = findings.invalid(&INVALID, &status, "is the status of every healthy node")
            }
            "" | "True" | "False" | "Unknown" => {}
            _ => {
                _ = findings.invalid(
                    &INEFFECTIVE,
                    &status,
                    "never matches, as a status is True, False or Unknown",
                )
            }
        }
    }
    let (range, limit) = (
        either("unhealthyRange", "remediation.triggerIf.unhealthyInRange"),
        either("maxUnhealthy", "remediation.triggerIf.unhealthyLessThanOrEqualTo"),
    );
    if range.is_set() {
        let ends =
            range.str().strip_prefix('[').and_then(|text| text.strip_suffix(']')?.split_once('-'));
        match ends.and_then(|(low, high)| low.parse::<u64>().ok().zip(high.parse::<u64>().ok())) {
            Some((low, high)) if low <= high => {
                if total.is_some_and(|total| total < low) {
                    findings.invalid(&INEFFECTIVE, &range, "starts above the number of machines");
                }
            }
            _ => _ = findings.invalid(&INVALID, &range, "must be a rising range such as [1-3]"),
        }
    } else if limit.is_set() && machines::amount(limit.value, 1, true).is_none() {
        findings.invalid(&INVALID, &limit, "must be an unquoted integer or a percentage");
    } else if let Some(total) = total.filter(|_| !matches!(limit.str(), "" | "0%"))
        && machines::amount(limit.value, total, false) == Some(0)
    {
        findings.invalid(
            &INEFFECTIVE,
            &limit,
            format!("rounds down to 0 of {total} machines, so none is ever replaced"),
        );
    }
}
