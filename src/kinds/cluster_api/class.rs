//! A ClusterClass.

pub(super) mod patches;

use std::collections::HashSet;

use super::health_check::settings::{self, Checked};
use super::references::{self, Expected, Form};
use super::review::Review;
use super::rollout::{self, Applies};
use crate::apis::cluster_api::{BOOTSTRAP, CONTROL_PLANE, INFRASTRUCTURE};
use crate::checks::variable_value;
use crate::model::Text;
use crate::model::class::{Class, Makes, VariableDefinition};
use crate::model::group::WorkerSort;
use crate::policy::{Findings, rules};

rules! {
    /// Cluster API refuses a class in which two worker classes, two variables or two patches have
    /// the same name.
    CLASS = deny "cluster-class";
    /// Cluster API refuses a variable that has a reserved name, or a default that its own schema
    /// forbids.
    VARIABLE = deny "cluster-class-variable" in "cluster-class";
}

pub(super) fn check(review: &Review<'_, Class>, findings: &mut Findings) {
    let class = review.new;
    for template in &class.templates {
        let group = match template.makes {
            Makes::InfrastructureCluster | Makes::Machine => INFRASTRUCTURE,
            Makes::ControlPlane => CONTROL_PLANE,
            Makes::Bootstrap => BOOTSTRAP,
        };
        let expected = Expected { group, form: Form::TemplateOfClass };
        references::check(review, &template.reference, expected, findings);
    }
    for sort in [WorkerSort::Deployment, WorkerSort::Pool] {
        check_unique(
            class.workers.iter().filter(|it| it.sort == sort).map(|it| &it.name),
            findings,
        );
    }
    check_unique(class.variables.iter().map(|variable| &variable.name), findings);
    check_unique(class.patches.iter().map(|patch| &patch.name), findings);
    for worker in &class.workers {
        rollout::check(&worker.rollout, &class.meta, Applies::UnlessOverridden, findings);
    }
    check_health(class, findings);
    for variable in &class.variables {
        check_variable(variable, findings);
    }
    patches::check(review, findings);
}

fn check_unique<'a>(names: impl Iterator<Item = &'a Text>, findings: &mut Findings) {
    let mut seen = HashSet::new();
    // Certain: cluster-api `core/webhooks/admission/clusterclass.go` refuses a repeated name in each list in `validate`.
    for name in names.filter(|name| !seen.insert(name.as_str())) {
        findings.duplicate(&CLASS, name, "is the name of an earlier entry");
    }
}

fn check_health(class: &Class, findings: &mut Findings) {
    let checked = Checked {
        total: None,
        total_assumes: None,
        is_physical: class.templates.iter().any(|template| template.reference.is_physical()),
        // A topology may override or disable the check.
        is_in_force: false,
    };
    let all =
        class.workers.iter().map(|worker| &worker.health).chain([&class.control_plane_health]);
    for health in all.filter(|health| health.is_written) {
        settings::check(health, &checked, findings);
    }
}

fn check_variable(variable: &VariableDefinition, findings: &mut Findings) {
    let VariableDefinition { name, is_required, schema, default } = variable;
    // Certain: cluster-api `internal/topology/variables/clusterclass_variable_validation.go` refuses such a name, and such a default, in `validateClusterClassVariable`.
    if name.as_str() == "builtin" || name.as_str().contains('.') {
        findings.invalid(&VARIABLE, name, "may not be builtin, or have a dot");
    }
    if !is_required.is_written() {
        let message = "should be true or false, as the CRD requires it";
        findings.required(&VARIABLE, is_required, message).doubtful();
    }
    if let Some(value) = default.known() {
        variable_value::check_value(value, &default.into(), schema, &mut |field, message| {
            findings.invalid(&VARIABLE, field, message);
        });
    }
}
