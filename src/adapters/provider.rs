//! What a provider consists of.

use super::Cursor;
use crate::apis::ApiVersion;
use crate::model::address_pool::AddressPool;
use crate::model::bootstrap::Bootstrap;
use crate::model::class::Class;
use crate::model::cluster::{Cluster, InfrastructureCluster};
use crate::model::facts::Facts;
use crate::model::group::{ControlPlaneTemplate, Group};
use crate::model::health_check::HealthCheck;
use crate::model::machine::{InfrastructureMachine, Machine, MachineTemplate};
use crate::model::machine_data::MachineData;
use crate::model::rollout::RollsFor;
use crate::model::{AnyPart, Meta, Other, Part, Role};
use crate::policy::{Project, Resource};

pub(crate) struct Provider {
    /// One for each kind that needs more than Cluster API's conventions give.
    pub adapters: &'static [Adapter],
    pub facts: Facts,
    /// Its objects in a small cluster, as YAML, on which `tests/examples.rs` tries it. They join
    /// those of `tests/shared.yaml`, so a provider without adapters can leave this empty.
    #[cfg(test)]
    pub example: &'static str,
}

/// How the objects of one kind get into the model.
#[derive(Clone, Copy)]
pub(crate) struct Adapter {
    /// The kind, in the newest version that nodegate knows.
    pub resource: Resource,
    /// The version before that, if releases that nodegate supports still serve it.
    pub older_version: Option<ApiVersion>,
    pub read: Reader,
    /// Lists the edits that replace machines, apart from those that the model shows.
    pub rolls_for: RollsFor,
    /// Whether the server caches these objects, so that the rules for other kinds see them at
    /// admission. In files, every kind is seen.
    pub is_watched: bool,
    /// It is `None` if the kind gets no findings of its own, or if a module of `kinds` registers
    /// it.
    pub judged: Option<Judged>,
}

impl Adapter {
    /// The kind in each of its versions, the oldest first.
    pub(crate) fn resources(&self) -> impl DoubleEndedIterator<Item = Resource> + use<> {
        let older = self.older_version.map(|it| Resource { version: it.name(), ..self.resource });
        older.into_iter().chain([self.resource])
    }

    pub(super) fn knows(&self, version: ApiVersion) -> bool {
        self.resources().any(|resource| resource.version == version.name())
    }
}

/// What a kind needs in order to get the rules of its role, in `check`, in `audit` and at admission.
#[derive(Clone, Copy)]
pub(crate) struct Judged {
    /// The text of its `NAME/KIND.examples.yaml`, in the form that docs/architecture.md describes.
    pub examples: &'static str,
    /// Fields, without list indexes, whose values a report must not quote.
    pub secret_fields: &'static [&'static str],
    /// Whether another project has a kind of this name, so that users must call it `Kind.group`.
    pub needs_group: bool,
    /// The page of the rule book that lists it.
    pub project: Project,
}

/// The role of a kind, and the function that reads an object for it. The function gets a cursor at
/// the top of the object.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    AddressPool(fn(&Cursor<'_>) -> AddressPool),
    Bootstrap(fn(&Cursor<'_>) -> Bootstrap),
    Class(fn(&Cursor<'_>) -> Class),
    Cluster(fn(&Cursor<'_>) -> Cluster),
    ControlPlane(fn(&Cursor<'_>) -> Group),
    ControlPlaneTemplate(fn(&Cursor<'_>) -> ControlPlaneTemplate),
    HealthCheck(fn(&Cursor<'_>) -> HealthCheck),
    InfrastructureCluster(fn(&Cursor<'_>) -> InfrastructureCluster),
    InfrastructureMachine(fn(&Cursor<'_>) -> InfrastructureMachine),
    Machine(fn(&Cursor<'_>) -> Machine),
    MachineData(fn(&Cursor<'_>) -> MachineData),
    MachineTemplate(fn(&Cursor<'_>) -> MachineTemplate),
    Workers(fn(&Cursor<'_>) -> Group),
    /// Nothing is read but the object's metadata.
    Other,
}

impl Reader {
    pub(super) fn convert(self, object: &Cursor<'_>, meta: Meta) -> AnyPart {
        fn part<T: Role>(meta: Meta, fields: T) -> AnyPart {
            T::wrap(Part { meta, fields })
        }
        match self {
            Self::AddressPool(read) => part(meta, read(object)),
            Self::Bootstrap(read) => part(meta, read(object)),
            Self::Class(read) => part(meta, read(object)),
            Self::Cluster(read) => part(meta, read(object)),
            Self::ControlPlane(read) | Self::Workers(read) => part(meta, read(object)),
            Self::ControlPlaneTemplate(read) => part(meta, read(object)),
            Self::HealthCheck(read) => part(meta, read(object)),
            Self::InfrastructureCluster(read) => part(meta, read(object)),
            Self::InfrastructureMachine(read) => part(meta, read(object)),
            Self::Machine(read) => part(meta, read(object)),
            Self::MachineData(read) => part(meta, read(object)),
            Self::MachineTemplate(read) => part(meta, read(object)),
            Self::Other => part(meta, Other),
        }
    }

    pub(crate) fn role_name(self) -> &'static str {
        match self {
            Self::AddressPool(_) => AddressPool::NAME,
            Self::Bootstrap(_) => Bootstrap::NAME,
            Self::Class(_) => Class::NAME,
            Self::Cluster(_) => Cluster::NAME,
            Self::ControlPlane(_) | Self::Workers(_) => Group::NAME,
            Self::ControlPlaneTemplate(_) => ControlPlaneTemplate::NAME,
            Self::HealthCheck(_) => HealthCheck::NAME,
            Self::InfrastructureCluster(_) => InfrastructureCluster::NAME,
            Self::InfrastructureMachine(_) => InfrastructureMachine::NAME,
            Self::Machine(_) => Machine::NAME,
            Self::MachineData(_) => MachineData::NAME,
            Self::MachineTemplate(_) => MachineTemplate::NAME,
            Self::Other => Other::NAME,
        }
    }
}
