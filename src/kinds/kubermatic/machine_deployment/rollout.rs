//! Which machines belong to the deployment, how many there are and how they are replaced.

use super::spec::MachineDeploymentSpec;
use crate::apis::rolling_update::RollingUpdate;
use crate::checks::selector;
use crate::policy::{Amount, Findings, Path, SPEC, rules};

rules! {
    /// machine-controller finds a deployment's machines by its selector, and does not default it.
    /// An empty one would claim every machine, and one that misses the template's labels would find
    /// none.
    SELECTOR = deny "machine-deployment-selector";
    /// machine-controller refuses a negative number of machines.
    REPLICAS = deny "machine-deployment-replicas";
    /// RollingUpdate is the only strategy that machine-controller has.
    STRATEGY = deny "machine-deployment-strategy";
    /// machine-controller replaces machines within `maxSurge` and `maxUnavailable`. Each is a
    /// number or a percentage, and with both at 0 no machine could ever be replaced.
    ROLLING_UPDATE = deny "machine-deployment-rolling-update";
}

pub(super) fn check(spec: &MachineDeploymentSpec, findings: &mut Findings) {
    check_selector(spec, findings);
    if spec.replicas < 0 {
        findings.invalid(&REPLICAS, SPEC.field("replicas"), "must not be negative");
    }
    match spec.strategy.r#type.as_str() {
        "" | "RollingUpdate" => check_rolling_update(&spec.strategy.rolling_update, findings),
        other => findings.one_of(&STRATEGY, SPEC.field("strategy.type"), other, &["RollingUpdate"]),
    }
}

fn check_selector(spec: &MachineDeploymentSpec, findings: &mut Findings) {
    let selector = &spec.selector;
    let field = SPEC.field("selector");
    selector::check(selector, field, findings);
    if selector.is_empty() {
        findings
            .required(&SELECTOR, field, "must select the deployment's machines")
            .hint("repeat spec.template.metadata.labels under matchLabels");
    } else if selector.constraints().is_some() && !selector.matches(&spec.template.metadata.labels)
    {
        let labels = SPEC.field("template.metadata.labels");
        findings.invalid(&SELECTOR, labels, "must match spec.selector");
    }
}

fn check_rolling_update(bounds: &RollingUpdate, findings: &mut Findings) {
    const SURGE: Path<'static> = Path::root("spec.strategy.rollingUpdate.maxSurge");
    const UNAVAILABLE: Path<'static> = Path::root("spec.strategy.rollingUpdate.maxUnavailable");
    let surge = bounds.surge();
    let unavailable = bounds.unavailable();
    for (bound, field) in [(surge, SURGE), (unavailable, UNAVAILABLE)] {
        if bound.is_none() {
            let message =
                "must be an unquoted integer or a percentage such as 25%, and not negative";
            findings.invalid(&ROLLING_UPDATE, field, message);
        }
    }
    if matches!(unavailable, Some(Amount::Percent(101..))) {
        findings.invalid(&ROLLING_UPDATE, UNAVAILABLE, "must not be over 100%");
    }
    let is_zero = |amount| matches!(amount, Some(Amount::Count(0) | Amount::Percent(0)));
    if is_zero(surge) && is_zero(unavailable) {
        findings
            .invalid(&ROLLING_UPDATE, SURGE, "may not be 0 while maxUnavailable is 0")
            .hint("set either to 1 or more");
    }
}
