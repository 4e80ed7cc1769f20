//! Cluster API's own kinds.

mod class;
mod cluster;
mod health_check;
pub(crate) mod topology;
mod workers;

use super::common::{self, rolls_for_nothing_else};
use super::{Adapter, Cursor, Judged, Provider, Reader};
use crate::apis::ApiVersion::V1Beta1;
use crate::apis::cluster_api::GROUP;
use crate::model::facts::Facts;
use crate::model::machine::Machine;
use crate::policy::{Project, Resource};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[CLUSTER, CLASS, DEPLOYMENT, SET, POOL, HEALTH_CHECK, MACHINE],
    facts: Facts::NotNeeded,
    #[cfg(test)]
    example: include_str!("tests/cluster_api.yaml"),
};

/// An adapter that is neither watched nor judged. The constants below override what differs.
const fn adapter(kind: &'static str, plural: &'static str, read: Reader) -> Adapter {
    Adapter {
        resource: Resource::new(GROUP, "v1beta2", kind, plural),
        older_version: Some(V1Beta1),
        read,
        rolls_for: rolls_for_nothing_else,
        is_watched: false,
        judged: None,
    }
}

const CLUSTER: Adapter = Adapter {
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("cluster_api/cluster.examples.yaml"),
        secret_fields: &["spec.topology.variables"],
        needs_group: true,
        project: Project::ClusterApi,
    }),
    ..adapter("Cluster", "clusters", Reader::Cluster(cluster::read))
};

const CLASS: Adapter = Adapter {
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("cluster_api/class.examples.yaml"),
        secret_fields: &[
            "spec.patches.definitions.jsonPatches.value",
            "spec.patches.definitions.jsonPatches.valueFrom.template",
        ],
        needs_group: false,
        project: Project::ClusterApi,
    }),
    ..adapter("ClusterClass", "clusterclasses", Reader::Class(class::read))
};

const DEPLOYMENT: Adapter = Adapter {
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("cluster_api/deployment.examples.yaml"),
        secret_fields: &[],
        needs_group: true,
        project: Project::ClusterApi,
    }),
    ..adapter("MachineDeployment", "machinedeployments", Reader::Workers(workers::deployment))
};

const SET: Adapter = Adapter {
    judged: Some(Judged {
        examples: include_str!("cluster_api/set.examples.yaml"),
        secret_fields: &[],
        needs_group: true,
        project: Project::ClusterApi,
    }),
    ..adapter("MachineSet", "machinesets", Reader::Workers(workers::set))
};

/// It is watched because a cluster's machines cannot be counted without its pools.
const POOL: Adapter = Adapter {
    is_watched: true,
    ..adapter("MachinePool", "machinepools", Reader::Workers(workers::pool))
};

const HEALTH_CHECK: Adapter = Adapter {
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("cluster_api/health_check.examples.yaml"),
        secret_fields: &[],
        needs_group: false,
        project: Project::ClusterApi,
    }),
    ..adapter("MachineHealthCheck", "machinehealthchecks", Reader::HealthCheck(health_check::read))
};

const MACHINE: Adapter = adapter("Machine", "machines", Reader::Machine(machine));

fn machine(object: &Cursor<'_>) -> Machine {
    let owner_kinds = object.at("metadata.ownerReferences").list(|owner| owner.at("kind").text());
    let conditions = object.first_written(["status.v1beta2.conditions", "status.conditions"]);
    let says_up_to_date = |condition: Cursor<'_>| {
        let text = |field| condition.if_it_has(field).text();
        text("type").as_str() == "UpToDate" && text("status").as_str() == "True"
    };
    Machine {
        is_up_to_date: conditions.items().any(says_up_to_date),
        certificates_expire: common::time(&object.if_it_has("status.certificatesExpiryDate")),
        cluster: common::reference_by_name(&object.at("spec.clusterName"), "Cluster"),
        infrastructure: common::contract_reference(&object.at("spec.infrastructureRef")),
        version: object.at("spec.version").text(),
        is_in_group: owner_kinds.iter().any(|kind| kind.as_str() != "Cluster"),
    }
}
