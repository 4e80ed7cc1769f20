//! MachineDeployment, MachineSet and MachinePool.

use crate::adapters::Cursor;
use crate::adapters::common::{self, CLUSTER_API_BOUNDS};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::group::{Duty, Group, Selector, WorkerSort, Workers};
use crate::model::rollout::Rollout;
use crate::policy::selector::{Expression, LabelSelector};

pub(super) fn deployment(object: &Cursor<'_>) -> Group {
    let spec = object.at("spec");
    let rollout = Rollout {
        after: spec.renamed("rolloutAfter", V1Beta2, "rollout.after").json(),
        ..strategy(&spec)
    };
    group(object, WorkerSort::Deployment, rollout, selector(&spec.at("selector")))
}

pub(super) fn set(object: &Cursor<'_>) -> Group {
    group(object, WorkerSort::Set, Rollout::default(), selector(&object.at("spec.selector")))
}

pub(super) fn pool(object: &Cursor<'_>) -> Group {
    group(object, WorkerSort::Pool, Rollout::default(), Selector::default())
}

fn group(object: &Cursor<'_>, sort: WorkerSort, rollout: Rollout, selector: Selector) -> Group {
    let machine = object.at("spec.template.spec");
    let workers = Workers {
        sort,
        cluster: common::reference_by_name(&object.at("spec.clusterName"), "Cluster"),
        machines_cluster: machine.at("clusterName").text(),
        selector,
        bootstrap_template: common::contract_reference(&machine.at("bootstrap.configRef")),
        bootstrap_secret: machine.at("bootstrap.dataSecretName").text(),
        failure_domain: machine.at("failureDomain").text(),
    };
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: machine.at("version").text(),
        rollout,
        machine_template: common::contract_reference(&machine.at("infrastructureRef")),
        machine_labels: object.at("spec.template.metadata.labels").labels(),
        duty: Duty::Workers(Box::new(workers)),
    }
}

/// `deployment` is the spec of a MachineDeployment, or a deployment in a topology or a class.
pub(super) fn strategy(deployment: &Cursor<'_>) -> Rollout {
    common::strategy(&deployment.renamed("strategy", V1Beta2, "rollout.strategy"))
}

pub(super) fn selector(selector: &Cursor<'_>) -> Selector {
    let labels = selector.at("matchLabels").labels();
    let expressions = selector.at("matchExpressions").blocks(expression);
    Selector {
        is_written: selector.is_written(),
        location: selector.location(),
        terms: LabelSelector {
            match_labels: labels.entries().clone(),
            match_expressions: expressions.iter().map(|it| it.fields.clone()).collect(),
        },
        labels,
        expressions: expressions.iter().map(|it| it.location.clone()).collect(),
    }
}

fn expression(expression: &Cursor<'_>) -> Expression {
    let values = expression.at("values").texts();
    Expression {
        key: expression.at("key").text().as_str().into(),
        operator: expression.at("operator").text().as_str().into(),
        values: values.iter().filter_map(|value| value.known().cloned()).collect(),
    }
}
