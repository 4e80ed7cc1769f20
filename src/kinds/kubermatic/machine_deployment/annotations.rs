//! The annotations that set up the kubelet, and those that stand where nothing reads them.

use super::profile;
use crate::adapters::{CLUSTER_API_BOUNDS, Cursor, MACHINE_CONTROLLER_BOUNDS};
use crate::model::{At, Text};
use crate::policy::selector::Labels;
use crate::policy::{Findings, rules};
use crate::syntax::duration;

rules! {
    /// A kubelet setting that cannot be read stops the node's configuration. In a list of amounts
    /// or thresholds, an item that cannot be read is only a warning.
    KUBELET_SETTING = deny "machine-deployment-kubelet-setting" in "machine-deployment-node";
    /// Nothing reads this where it stands, or under this name.
    IGNORED = warn "machine-deployment-ignored";
}

const KUBELET_PREFIX: &str = "v1.kubelet-config.machine-controller.kubermatic.io/";

pub(super) struct Annotations {
    of_deployment: At<Labels>,
    of_machines: At<Labels>,
    of_nodes: At<Labels>,
}

impl Annotations {
    pub(super) fn read(object: &Cursor<'_>) -> Self {
        Self {
            of_deployment: object.at("metadata.annotations").labels(),
            of_machines: object.at("spec.template.metadata.annotations").labels(),
            of_nodes: object.at("spec.template.spec.metadata.annotations").labels(),
        }
    }

    pub(super) fn check(&self, findings: &mut Findings) {
        for key in self.of_deployment.entries().keys() {
            self.check_own(key, findings);
        }
        self.check_inner(&self.of_machines, findings);
        self.check_inner(&self.of_nodes, findings);
    }

    fn check_own(&self, key: &str, findings: &mut Findings) {
        let annotation = || self.of_deployment.entry(key);
        let is_for_nodes = key.starts_with("flatcar-linux-update.");
        if let Some(setting) = key.strip_prefix(KUBELET_PREFIX) {
            check_kubelet_setting(setting, &annotation(), findings);
        } else if is_like_a_bound(key) && !self.has_autoscaler_bounds() {
            findings
                .forbidden(&IGNORED, &annotation(), "is not a key that the autoscaler reads")
                .hint(format!("use {}", MACHINE_CONTROLLER_BOUNDS.both().join(" and ")));
        } else if is_for_nodes && self.of_nodes.value_of(key).is_none() {
            findings
                .forbidden(&IGNORED, &annotation(), "reaches no node")
                .hint("put it under spec.template.spec.metadata");
        }
    }

    fn has_autoscaler_bounds(&self) -> bool {
        MACHINE_CONTROLLER_BOUNDS
            .both()
            .iter()
            .any(|key| self.of_deployment.value_of(key).is_some())
    }

    fn check_inner(&self, inner: &At<Labels>, findings: &mut Findings) {
        for key in inner.entries().keys() {
            let is_for_deployment = key.starts_with(KUBELET_PREFIX) || key == profile::ANNOTATION;
            if is_for_deployment && !self.of_deployment.entry(key).is_set() {
                let message = "is read only from the deployment's own metadata.annotations";
                findings.forbidden(&IGNORED, &inner.entry(key), message);
            }
        }
    }
}

/// Whether the key seems meant to bound the pool's size. Cluster API's keys are left alone, since
/// the autoscaler reads them unless it is told of machine-controller's group.
fn is_like_a_bound(key: &str) -> bool {
    let names_a_bound = key.contains("autoscaler") && (key.contains("min") || key.contains("max"));
    names_a_bound && !key.starts_with("capacity.") && !CLUSTER_API_BOUNDS.both().contains(&key)
}

fn check_kubelet_setting(setting: &str, annotation: &Text, findings: &mut Findings) {
    let text = annotation.as_str();
    let mut items = text.split(',').filter(|item| !item.is_empty());
    match setting {
        "SystemReserved" | "KubeReserved" => {
            if items.any(|item| !item.contains('=') || item.contains(' ')) {
                let message = "must list amounts as in cpu=200m,memory=1Gi";
                findings.invalid(&KUBELET_SETTING, annotation, message).doubtful();
            }
        }
        "EvictionHard" => {
            if items.any(|item| !item.contains('<')) {
                let message = "must list thresholds as in memory.available<100Mi";
                findings.invalid(&KUBELET_SETTING, annotation, message).doubtful();
            }
        }
        "MaxPods"
        | "ContainerLogMaxFiles"
        | "ImageGCHighThresholdPercent"
        | "ImageGCLowThresholdPercent" => {
            if !text.is_empty() && text.parse::<u32>().is_err() {
                findings.invalid(&KUBELET_SETTING, annotation, "must be a whole number");
            }
        }
        "ImageMinimumGCAge" | "ImageMaximumGCAge" => {
            if !text.is_empty() && duration::parse(text).is_err() {
                findings.invalid(&KUBELET_SETTING, annotation, "must be a duration such as 168h");
            }
        }
        "ContainerLogMaxSize" => {}
        _ => {
            let message = "is not a kubelet setting that operating-system-manager knows";
            findings.forbidden(&IGNORED, annotation, message);
        }
    }
}
