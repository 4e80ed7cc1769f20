//! MachineHealthCheck, and the same settings in a class or a topology.

use serde_json::Value;

use super::workers;
use crate::adapters::{Cursor, common};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::At;
use crate::model::health_check::{HealthCheck, HealthSettings, UnhealthyCondition};
use crate::syntax::duration;

pub(super) fn read(object: &Cursor<'_>) -> HealthCheck {
    let spec = object.at("spec");
    HealthCheck {
        cluster: common::reference_by_name(&spec.at("clusterName"), "Cluster"),
        selector: workers::selector(&spec.at("selector")),
        settings: settings(&spec),
    }
}

/// Where a group in a class or a topology has its health check.
pub(super) fn of_group<'a>(group: &Cursor<'a>) -> Cursor<'a> {
    group.renamed("machineHealthCheck", V1Beta2, "healthCheck")
}

pub(super) fn settings(check: &Cursor<'_>) -> HealthSettings {
    let field = |before, after| check.renamed(before, V1Beta2, after);
    let most_unhealthy = field("maxUnhealthy", "remediation.triggerIf.unhealthyLessThanOrEqualTo");
    HealthSettings {
        startup_seconds: seconds(&field("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds")),
        node_conditions: field("unhealthyConditions", "checks.unhealthyNodeConditions")
            .list(condition),
        machine_conditions: field(
            "unhealthyMachineConditions",
            "checks.unhealthyMachineConditions",
        )
        .json(),
        unhealthy_range: field("unhealthyRange", "remediation.triggerIf.unhealthyInRange").text(),
        most_unhealthy: common::amount(&most_unhealthy),
    }
}

fn condition(condition: &Cursor<'_>) -> UnhealthyCondition {
    UnhealthyCondition {
        kind: condition.at("type").text(),
        status: condition.at("status").text(),
        seconds: seconds(&condition.renamed("timeout", V1Beta2, "timeoutSeconds")),
    }
}

/// v1beta1 writes a duration such as `10m`, and v1beta2 a number.
fn seconds(time: &Cursor<'_>) -> At<u64> {
    if time.version >= V1Beta2 {
        return time.read(Value::as_u64);
    }
    time.read(|text| Some(duration::parse(text.as_str()?).ok()?.as_secs()))
}
