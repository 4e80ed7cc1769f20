//! Hive's annotations and labels that bear on hibernation.

use crate::policy::Json;

pub(super) const FAKE_CLUSTER: &str = "hive.openshift.io/fake-cluster";
pub(super) const RECONCILE_PAUSE: &str = "hive.openshift.io/reconcile-pause";
pub(super) const POWER_PAUSE: &str = "hive.openshift.io/powerstate-pause";
pub(super) const INFRA_DISABLED: &str = "hive.openshift.io/infra-disabled";
pub(super) const RELOCATE: &str = "hive.openshift.io/relocate";
pub(super) const SKIP_OPERATORS: &str = "hive.openshift.io/resume-skips-cluster-operators";

/// Reads a flag as Go's `strconv.ParseBool` does. Hive takes any other text for false.
pub(super) fn parse(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

pub(super) fn is_on(object: &impl Json, annotation: &str) -> bool {
    object.annotation(annotation).and_then(parse).unwrap_or_default()
}

/// Whether Hive only simulates the cluster.
pub(super) fn is_fake(object: &impl Json) -> bool {
    is_on(object, FAKE_CLUSTER)
}
