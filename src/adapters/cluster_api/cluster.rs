//! Cluster, with its topology.

use super::{class, health_check, workers};
use crate::adapters::Cursor;
use crate::adapters::common::{self, CLUSTER_API_BOUNDS};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::class::Slot;
use crate::model::cluster::{Cluster, Topology, TopologyGroup, Variable};
use crate::model::group::WorkerSort;
use crate::model::health_check::HealthSettings;
use crate::model::rollout::Rollout;
use crate::model::{At, Reference, Text};

const SKIPS_VERSION_CHECKS: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";
pub(super) const DEFERS_UPGRADE: &str = "topology.cluster.x-k8s.io/defer-upgrade";
pub(super) const HOLDS_UPGRADES: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

pub(super) fn read(object: &Cursor<'_>) -> Cluster {
    let spec = object.at("spec");
    Cluster {
        endpoint: common::endpoint(&spec.at("controlPlaneEndpoint")),
        pod_ranges: spec.at("clusterNetwork.pods.cidrBlocks").texts(),
        service_ranges: spec.at("clusterNetwork.services.cidrBlocks").texts(),
        service_domain: spec.at("clusterNetwork.serviceDomain").text(),
        control_plane: common::contract_reference(&spec.at("controlPlaneRef")),
        infrastructure: common::contract_reference(&spec.at("infrastructureRef")),
        further_parts: further_parts(&spec),
        topology: spec.at("topology").block(|it| topology(it, object)),
    }
}

/// Takes any other field whose name says that it is a reference.
fn further_parts(spec: &Cursor<'_>) -> Vec<Reference> {
    let is_further = |name: &str| {
        name.ends_with("Ref") && !["controlPlaneRef", "infrastructureRef"].contains(&name)
    };
    let references = spec.members().filter(|(name, _)| is_further(name));
    references.map(|(_, reference)| common::local_reference(&reference)).collect()
}

fn topology(topology: &Cursor<'_>, object: &Cursor<'_>) -> Topology {
    let mut groups = Vec::new();
    if topology.is_written() {
        groups.push(control_plane(&topology.at("controlPlane")));
        groups.extend(topology.at("workers.machineDeployments").items().map(|it| deployment(&it)));
        groups.extend(topology.at("workers.machinePools").items().map(|it| pool(&it)));
    }
    let annotations = object.at("metadata.annotations").labels();
    Topology {
        class: common::reference_in(
            &topology.renamed("classNamespace", V1Beta2, "classRef.namespace"),
            &topology.renamed("class", V1Beta2, "classRef.name"),
            "ClusterClass",
        ),
        version: topology.at("version").text(),
        skips_version_checks: annotations.value_of(SKIPS_VERSION_CHECKS).is_some(),
        variables: topology.at("variables").list(variable),
        groups,
        workers: topology.at("workers").location(),
    }
}

/// Reads what every group of a topology has.
fn group(group: &Cursor<'_>, slot: Slot) -> TopologyGroup {
    let passed_on = class::passed_on(&group.at("metadata"));
    TopologyGroup {
        name: Text::default(),
        slot,
        worker_class: Text::default(),
        size: common::inline_size(group, &group.at("replicas"), CLUSTER_API_BOUNDS),
        rollout: Rollout::default(),
        defers_upgrade: passed_on.annotations.entry(DEFERS_UPGRADE),
        holds_upgrades: passed_on.annotations.entry(HOLDS_UPGRADES),
        passed_on,
        failure_domain: Text::default(),
        health: HealthSettings::default(),
        is_health_checked: At::default(),
        overrides: group.at("variables.overrides").list(variable),
    }
}

/// Adds what a control plane and a deployment have, and a pool does not.
fn with_health_check_and_rollout(mut group: TopologyGroup, written: &Cursor<'_>) -> TopologyGroup {
    let check = health_check::of_group(written);
    group.health = health_check::settings(&check);
    group.is_health_checked = check.renamed("enable", V1Beta2, "enabled").boolean();
    group.rollout.after = written.if_it_has("rollout.after").json();
    group
}

fn control_plane(control_plane: &Cursor<'_>) -> TopologyGroup {
    with_health_check_and_rollout(group(control_plane, Slot::ControlPlane), control_plane)
}

fn worker_group(workers: &Cursor<'_>, sort: WorkerSort) -> TopologyGroup {
    let worker_class = workers.at("class").text();
    let slot = Slot::Workers { sort, class: worker_class.as_str().into() };
    TopologyGroup { name: workers.at("name").text(), worker_class, ..group(workers, slot) }
}

fn deployment(deployment: &Cursor<'_>) -> TopologyGroup {
    let mut group = TopologyGroup {
        rollout: workers::strategy(deployment),
        failure_domain: deployment.at("failureDomain").text(),
        ..worker_group(deployment, WorkerSort::Deployment)
    };
    group.passed_on.strategy = class::written_strategy(deployment);
    with_health_check_and_rollout(group, deployment)
}

fn pool(pool: &Cursor<'_>) -> TopologyGroup {
    let mut group = worker_group(pool, WorkerSort::Pool);
    group.passed_on.failure_domains = pool.at("failureDomains").json();
    group
}

fn variable(variable: &Cursor<'_>) -> Variable {
    Variable {
        name: variable.at("name").text(),
        value: variable.at("value").json(),
        defined_by: variable.if_it_has("definitionFrom").text(),
    }
}
