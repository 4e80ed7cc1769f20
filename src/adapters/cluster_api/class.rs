//! ClusterClass.

use serde_json::Value;

use super::{health_check, workers};
use crate::adapters::Cursor;
use crate::adapters::common::{self, CLUSTER_API_BOUNDS};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::class::{
    Class, ClassTemplate, Makes, Operation, PassedOn, Patch, PatchDefinition, PatchSelector, Slot,
    VariableDefinition, WorkerClass,
};
use crate::model::group::WorkerSort;
use crate::model::rollout::Rollout;
use crate::model::size::Size;
use crate::model::{At, Block, Text, TypeField};

pub(super) fn read(object: &Cursor<'_>) -> Class {
    let spec = object.at("spec");
    let control_plane = spec.at("controlPlane");
    let mut templates = vec![
        template(
            &spec.at("infrastructure"),
            Slot::InfrastructureCluster,
            Makes::InfrastructureCluster,
        ),
        template(&control_plane, Slot::ControlPlane, Makes::ControlPlane),
    ];
    // A control plane that a service runs has no machines.
    let machines = control_plane.at("machineInfrastructure");
    if machines.is_written() {
        templates.push(template(&machines, Slot::ControlPlane, Makes::Machine));
    }
    let mut workers = Vec::new();
    for (list, sort) in [
        ("workers.machineDeployments", WorkerSort::Deployment),
        ("workers.machinePools", WorkerSort::Pool),
    ] {
        for written in spec.at(list).items() {
            let worker = worker_class(&written, sort);
            templates.extend(worker_templates(&written, &worker));
            workers.push(worker);
        }
    }
    let versions = spec.if_it_has("kubernetesVersions").texts();
    Class {
        templates,
        control_plane_health: health_check::of_group(&control_plane).block(health_check::settings),
        control_plane: passed_on(&control_plane.at("metadata")),
        workers,
        plans_upgrades: versions.is_written() || spec.if_it_has("upgrade").is_written(),
        versions,
        variables: spec.at("variables").list(variable),
        patches: spec.at("patches").blocks(patch),
    }
}

fn template(holder: &Cursor<'_>, slot: Slot, makes: Makes) -> ClassTemplate {
    // Unlike other references, these keep their `apiVersion` in v1beta2.
    let written = holder.renamed("ref", V1Beta2, "templateRef");
    let mut reference = common::object_reference(&written, TypeField::ApiVersion);
    // Releases either refuse another namespace here, or replace it with the class's own.
    reference.reference.namespace = Some(holder.namespace.into());
    ClassTemplate { reference, slot, makes }
}

fn worker_templates(written: &Cursor<'_>, worker: &WorkerClass) -> [ClassTemplate; 2] {
    let slot = Slot::Workers { sort: worker.sort, class: worker.name.as_str().into() };
    let bootstrap = written.renamed("template.bootstrap", V1Beta2, "bootstrap");
    let machine = written.renamed("template.infrastructure", V1Beta2, "infrastructure");
    [template(&bootstrap, slot.clone(), Makes::Bootstrap), template(&machine, slot, Makes::Machine)]
}

fn worker_class(worker: &Cursor<'_>, sort: WorkerSort) -> WorkerClass {
    let metadata = worker.renamed("template.metadata", V1Beta2, "metadata");
    let passed_on = passed_on(&metadata);
    let bound = |key| passed_on.annotations.entry(key);
    let mut class = WorkerClass {
        sort,
        name: worker.at("class").text(),
        failure_domain: Text::default(),
        rollout: Rollout::default(),
        health: Block::default(),
        size: Size {
            min: bound(CLUSTER_API_BOUNDS.min),
            max: bound(CLUSTER_API_BOUNDS.max),
            ..Size::default()
        },
        passed_on,
    };
    if sort == WorkerSort::Deployment {
        class.failure_domain = worker.at("failureDomain").text();
        class.rollout = workers::strategy(worker);
        class.health = health_check::of_group(worker).block(health_check::settings);
        class.passed_on.strategy = written_strategy(worker);
    } else {
        class.passed_on.failure_domains = worker.at("failureDomains").json();
    }
    class
}

pub(super) fn passed_on(metadata: &Cursor<'_>) -> PassedOn {
    PassedOn {
        labels: metadata.at("labels").labels(),
        annotations: metadata.at("annotations").labels(),
        ..PassedOn::default()
    }
}

pub(super) fn written_strategy(deployment: &Cursor<'_>) -> At<Value> {
    deployment.renamed("strategy", V1Beta2, "rollout.strategy").json()
}

fn variable(variable: &Cursor<'_>) -> VariableDefinition {
    let schema = variable.at("schema.openAPIV3Schema");
    VariableDefinition {
        name: variable.at("name").text(),
        is_required: variable.at("required").boolean(),
        schema: schema.json().known().cloned().unwrap_or_default(),
        default: schema.at("default").json(),
    }
}

fn patch(patch: &Cursor<'_>) -> Patch {
    Patch {
        name: patch.at("name").text(),
        enabled_if: patch.at("enabledIf").text(),
        definitions: patch.at("definitions").blocks(|definition| PatchDefinition {
            selector: definition.at("selector").block(selector),
            operations: definition.at("jsonPatches").blocks(operation),
        }),
        extension: patch.at("external").json(),
    }
}

fn selector(selector: &Cursor<'_>) -> PatchSelector {
    let slots = selector.at("matchResources");
    PatchSelector {
        api_version: selector.at("apiVersion").text(),
        kind: selector.at("kind").text(),
        slots: slots.location(),
        infrastructure_cluster: slots.at("infrastructureCluster").boolean(),
        control_plane: slots.at("controlPlane").boolean(),
        deployment_classes: slots.at("machineDeploymentClass.names").texts(),
        pool_classes: slots.at("machinePoolClass.names").texts(),
    }
}

fn operation(operation: &Cursor<'_>) -> Operation {
    let has_null_value = operation.read(|it| it.get("value")).get().is_some_and(Value::is_null);
    Operation {
        verb: operation.at("op").text(),
        pointer: operation.at("path").text(),
        value: operation.at("value").json(),
        // The API server drops `value: null`, so beside `valueFrom` it is not a second value.
        writes_null: has_null_value && !operation.at("valueFrom").is_written(),
        variable: operation.at("valueFrom.variable").text(),
        template: operation.at("valueFrom.template").text(),
    }
}
