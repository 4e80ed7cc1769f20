//! The settings of a health check, in a MachineHealthCheck, a topology or a class.

use crate::model::health_check::{HealthSettings, UnhealthyCondition};
use crate::model::{At, Text, Written};
use crate::policy::{Amount, Finding, Findings, Premise, Rounding, rules};

rules! {
    /// Cluster API refuses this timeout, range or limit of a health check, or fails on it.
    INVALID = deny "health-check";
    /// Every healthy node has this condition, so Cluster API would replace every machine. It is a
    /// warning in a class, which a topology can override, and with a timeout of a day or more,
    /// which renews machines by their age.
    ALWAYS_UNHEALTHY = deny "health-check-condition" in "health-check";
    /// This health check will never replace a machine, or competes with another. It matches the
    /// labels of Machines, not those of Nodes or of their deployment.
    INEFFECTIVE = warn "health-check-ineffective";
    /// A physical server often takes over ten minutes to install and join. With a shorter timeout
    /// each new machine is deleted before it is ready, and its server is wiped again.
    HASTY = warn "health-check-hasty";
}

const DEFAULT_STARTUP_SECONDS: u64 = 600;
const DAY_IN_SECONDS: u64 = 24 * 60 * 60;

/// What is known of the machines that a health check is for.
pub(in crate::kinds::cluster_api) struct Checked {
    /// How many there are.
    pub total: Option<u64>,
    /// What must hold for that number to be right.
    pub total_assumes: Option<Premise>,
    pub is_physical: bool,
    /// Whether the settings apply as they are written, and are neither disabled nor overridden.
    pub is_in_force: bool,
}

impl Checked {
    /// For a finding that depends on the number of machines.
    fn qualify(&self, finding: &mut Finding) {
        if let Some(premise) = self.total_assumes {
            finding.assuming(premise);
        }
    }
}

pub(in crate::kinds::cluster_api) fn check(
    settings: &HealthSettings,
    checked: &Checked,
    findings: &mut Findings,
) {
    check_startup(&settings.startup_seconds, checked, findings);
    for condition in &settings.node_conditions {
        check_condition(condition, checked, findings);
    }
    if settings.unhealthy_range.is_set() {
        check_range(&settings.unhealthy_range, checked, findings);
    } else {
        check_limit(&settings.most_unhealthy, checked, findings);
    }
}

fn check_startup(timeout: &At<u64>, checked: &Checked, findings: &mut Findings) {
    let seconds = match timeout.written {
        Written::Absent => DEFAULT_STARTUP_SECONDS,
        Written::Known(0) | Written::Unknown(_) => return,
        Written::Known(seconds) => seconds,
    };
    // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses it in `validateMachineHealthCheckNodeStartupTimeoutSeconds`.
    if seconds < 30 {
        findings.invalid(&INVALID, timeout, "must be at least 30 seconds, or 0 for none");
    } else if seconds <= DEFAULT_STARTUP_SECONDS && checked.is_physical {
        findings.invalid(&HASTY, timeout, "gives a physical server at most ten minutes to join");
    }
}

fn check_condition(condition: &UnhealthyCondition, checked: &Checked, findings: &mut Findings) {
    const MESSAGE: &str = "is the status of every healthy node";
    let status = &condition.status;
    match (condition.kind.as_str(), status.as_str()) {
        // Certain: cluster-api `core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go` takes each node with that status for unhealthy in `nodeChecks`.
        ("Ready", "True") | ("MemoryPressure" | "DiskPressure" | "PIDPressure", "False") => {
            let is_soon = condition.seconds.get().is_some_and(|seconds| seconds < DAY_IN_SECONDS);
            findings
                .invalid(&ALWAYS_UNHEALTHY, status, MESSAGE)
                .certain_if(checked.is_in_force && is_soon);
        }
        // The kubelet does not report these, so a node may not have them at all.
        (kind, "False") if kind.ends_with("Pressure") || kind == "NetworkUnavailable" => {
            findings.invalid(&ALWAYS_UNHEALTHY, status, MESSAGE).doubtful();
        }
        (_, "" | "True" | "False" | "Unknown") => {}
        _ => {
            let message = "never matches, as a status is True, False or Unknown";
            findings.invalid(&INEFFECTIVE, status, message);
        }
    }
}

/// Reads a range such as `[1-3]`.
fn parse_range(text: &str) -> Option<std::ops::RangeInclusive<u64>> {
    let (low, high) = text.strip_prefix('[')?.strip_suffix(']')?.split_once('-')?;
    Some(low.parse().ok()?..=high.parse().ok()?)
}

fn check_range(written: &Text, checked: &Checked, findings: &mut Findings) {
    match parse_range(written.as_str()) {
        Some(range) if !range.is_empty() => {
            if checked.total.is_some_and(|total| total < *range.start()) {
                checked.qualify(findings.invalid(
                    &INEFFECTIVE,
                    written,
                    "starts above the number of machines",
                ));
            }
        }
        // Certain: cluster-api `core/config/crd/bases/cluster.x-k8s.io_machinehealthchecks.yaml` has a pattern for the form.
        // Certain: cluster-api `core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go` fails on a falling range in `getUnhealthyRange`.
        falling => {
            findings
                .invalid(&INVALID, written, "must be a rising range such as [1-3]")
                .certain_if(falling.is_none() || checked.is_in_force);
        }
    }
}

fn check_limit(limit: &At<Amount>, checked: &Checked, findings: &mut Findings) {
    // Certain: cluster-api `core/webhooks/admission/machinehealthcheck.go` refuses other forms in `validateMachineHealthCheckUnhealthyLessThanOrEqualTo`.
    if limit.is_unknown() || limit.get().is_some_and(Amount::is_negative) {
        findings
            .invalid(&INVALID, limit, "must be an unquoted integer of 0 or more, or a percentage")
            .certain_if(limit.is_unknown());
    } else if let (Some(share @ Amount::Percent(1..)), Some(total)) = (limit.get(), checked.total)
        && share.of(total, Rounding::Down) == Some(0)
    {
        let message = format!("rounds down to 0 of {total} machines, so none is ever replaced");
        checked.qualify(findings.invalid(&INEFFECTIVE, limit, message));
    }
}
