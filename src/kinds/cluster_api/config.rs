//! KubeadmConfig and its template.

use super::bootstrap::{self, Machines};
use super::outline::outlined_kind;
use super::review::{self, Review};
use crate::apis::{cluster_api, stack};
use crate::policy::{Findings, Profile};

outlined_kind!(
    ConfigTemplateSpec,
    check_template,
    Profile {
        rules: bootstrap::rules_and![],
        examples: include_str!("config/template/examples.yaml"),
        secret_fields: bootstrap::secret_fields!("spec.template.spec"),
        ..review::profile(stack::version(&stack::CONFIG_TEMPLATE, NEWER).without_status())
    }
);

outlined_kind!(
    ConfigSpec,
    check,
    Profile {
        rules: bootstrap::rules_and![],
        examples: include_str!("config/examples.yaml"),
        secret_fields: bootstrap::secret_fields!("spec"),
        ..review::profile(cluster_api::resource(
            stack::BOOTSTRAP,
            NEWER,
            "KubeadmConfig",
            "kubeadmconfigs"
        ))
    }
);

pub(super) fn check_template(review: &Review<'_>, findings: &mut Findings) {
    bootstrap::check(review, &review.spec.get("template.spec"), &Machines::using(review), findings);
}

fn check(review: &Review<'_>, findings: &mut Findings) {
    bootstrap::check(review, &review.spec, &Machines::using(review), findings);
}
