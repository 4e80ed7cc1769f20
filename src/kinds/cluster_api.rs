//! The rules for the objects of Cluster API and its providers. They read only the model, so each
//! is written once for every provider and API version.

mod address_pool;
mod bootstrap;
mod class;
mod cluster;
mod control_plane;
mod endpoint;
pub(crate) mod guard;
mod health_check;
mod image;
mod infrastructure_cluster;
mod labels;
mod machine_data;
pub(crate) mod plan;
mod references;
mod review;
mod rollout;
mod selector;
mod servers;
#[cfg(test)]
pub(crate) mod tests;
mod version;
mod workers;

pub(crate) use self::class::patches::check_applied as check_patches_of_class;
pub(crate) use self::cluster::patches::check as check_patches_for_cluster;
use self::review::Review;
use crate::adapters::Reader;
use crate::checks::{self, autoscaler, reference};
use crate::model::AnyPart;
use crate::model::group::Duty;
use crate::neighbours::Neighbours;
use crate::policy::{Findings, Rule};

/// Judges the object `new`, which replaces `old` if that is given.
pub(crate) fn check(
    new: &AnyPart,
    old: Option<&AnyPart>,
    neighbours: Neighbours<'_>,
    findings: &mut Findings,
) {
    // A generated object is not judged in full, because its source is, and only that can be mended.
    if new.meta().is_generated {
        if let AnyPart::Group(group) = new {
            workers::check_generated(&Review::new(group, old, neighbours), findings);
        }
        return;
    }
    match new {
        AnyPart::AddressPool(it) => {
            address_pool::check(&Review::new(it, old, neighbours), findings)
        }
        AnyPart::Bootstrap(it) => {
            bootstrap::check_template(&Review::new(it, old, neighbours), findings)
        }
        AnyPart::Class(it) => class::check(&Review::new(it, old, neighbours), findings),
        AnyPart::Cluster(it) => cluster::check(&Review::new(it, old, neighbours), findings),
        AnyPart::ControlPlaneTemplate(it) => {
            bootstrap::check_control_plane_template(&Review::new(it, old, neighbours), findings);
        }
        AnyPart::Group(it) => {
            let review = Review::new(it, old, neighbours);
            match &it.duty {
                Duty::ControlPlane(_) => control_plane::check(&review, findings),
                Duty::Workers(workers) => workers::check(&review, workers, findings),
            }
        }
        AnyPart::HealthCheck(it) => {
            health_check::check(&Review::new(it, old, neighbours), findings)
        }
        AnyPart::InfrastructureCluster(it) => {
            infrastructure_cluster::check(&Review::new(it, old, neighbours), findings);
        }
        AnyPart::MachineData(it) => {
            machine_data::check(&Review::new(it, old, neighbours), findings)
        }
        AnyPart::MachineTemplate(it) => {
            references::check_of_machine_template(&Review::new(it, old, neighbours), findings);
        }
        AnyPart::InfrastructureMachine(_) | AnyPart::Machine(_) | AnyPart::Other(_) => {}
    }
}

/// The rules that [`check`] can report on a kind that is read in this way.
pub(crate) fn rules_for(reader: Reader) -> Vec<&'static [&'static Rule]> {
    match reader {
        Reader::AddressPool(_) => address_pool::ALL_RULES.to_vec(),
        Reader::Bootstrap(_) | Reader::ControlPlaneTemplate(_) => bootstrap::ALL_RULES.to_vec(),
        Reader::Class(_) => vec![
            class::RULES,
            class::patches::RULES,
            health_check::settings::RULES,
            reference::RULES,
            references::RULES,
            rollout::RULES,
        ],
        Reader::Cluster(_) => vec![
            autoscaler::RULES,
            checks::selector::LABEL_RULES,
            cluster::RULES,
            cluster::network::RULES,
            cluster::patches::RULES,
            cluster::topology::RULES,
            cluster::variables::RULES,
            control_plane::RULES,
            endpoint::RULES,
            health_check::settings::RULES,
            labels::RULES,
            reference::RULES,
            references::RULES,
            rollout::RULES,
            version::RULES,
        ],
        Reader::ControlPlane(_) => {
            [bootstrap::ALL_RULES, OF_EVERY_GROUP, &[control_plane::RULES]].concat()
        }
        Reader::HealthCheck(_) => vec![
            checks::selector::RULES,
            health_check::RULES,
            health_check::settings::RULES,
            reference::RULES,
        ],
        Reader::InfrastructureCluster(_) => vec![endpoint::RULES, infrastructure_cluster::RULES],
        Reader::MachineData(_) => machine_data::ALL_RULES.to_vec(),
        Reader::MachineTemplate(_) => vec![reference::RULES],
        Reader::Workers(_) => [OF_EVERY_GROUP, OF_WORKERS].concat(),
        Reader::InfrastructureMachine(_) | Reader::Machine(_) | Reader::Other => Vec::new(),
    }
}

const OF_EVERY_GROUP: &[&[&Rule]] = &[
    checks::selector::LABEL_RULES,
    image::RULES,
    reference::RULES,
    references::RULES,
    servers::RULES,
    version::RULES,
];

const OF_WORKERS: &[&[&Rule]] = &[
    autoscaler::RULES,
    checks::selector::RULES,
    labels::RULES,
    rollout::RULES,
    workers::RULES,
    workers::selection::RULES,
];
