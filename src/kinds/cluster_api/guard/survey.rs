//! Finds a cluster's objects as they are stored at this moment. No cache has a say in it.

use std::sync::Arc;

use super::Sort;
use crate::apis::cluster_api::GROUP;
use crate::model::cluster::Cluster;
use crate::model::group::{Group, WorkerSort, label};
use crate::model::machine::{InfrastructureMachine, Machine};
use crate::model::{AnyPart, Id, Meta, ObjectReference, Part, Role};
use crate::neighbours::views::{FILES, Key};
use crate::policy::{Answer, InView, Lookup, Narrowing, Query};

#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    lookup: Lookup<'a>,
    width: Width,
}

/// How much each request to the API server asks for. Equal requests are sent once.
#[derive(Clone, Copy)]
pub(super) enum Width {
    /// One object, or the objects of one cluster.
    Narrow,
    Namespace,
    Everything,
}

/// The objects of one kind in one namespace.
#[derive(Clone, Copy)]
struct Shelf<'a> {
    group: &'a str,
    kind: &'a str,
    namespace: &'a str,
}

impl<'a> Survey<'a> {
    pub(super) fn new(lookup: Lookup<'a>, width: Width) -> Self {
        Self { lookup, width }
    }

    pub(super) fn narrow(lookup: Lookup<'a>) -> Self {
        Self::new(lookup, Width::Narrow)
    }

    /// Every object of a kind, in one namespace or in all.
    pub(super) fn every(self, group: &str, kind: &str, namespace: Option<&str>) -> InView<AnyPart> {
        let (group, kind) = (group.to_owned(), kind.to_owned());
        let query = Query {
            group,
            kind,
            namespace: namespace.map(str::to_owned),
            narrowing: Narrowing::None,
        };
        self.ask(&query, namespace.map(|namespace| Key::OfKind { namespace, kind: &query.kind }))
    }

    pub(super) fn get(self, group: &str, id: &Id) -> Answer<AnyPart> {
        self.get_among(group, id, Narrowing::Name(id.name.clone()))
    }

    pub(super) fn follow(self, reference: &ObjectReference) -> Answer<AnyPart> {
        reference.target().map_or(Answer::Absent, |id| self.get(reference.group(), &id))
    }

    /// Whether the object is being deleted, in the cluster or by the change under review.
    pub(super) fn is_going(self, meta: &Meta) -> bool {
        let Id { namespace, kind, name } = &meta.id;
        meta.life.is_being_deleted || self.lookup.0.is_dropped([&meta.group, kind, namespace, name])
    }

    /// The Cluster that `part` is, names, or is named by. It is absent if there is none any more.
    pub(super) fn cluster_of(self, part: &AnyPart) -> Answer<Arc<Part<Cluster>>> {
        if let AnyPart::Cluster(cluster) = part {
            return Answer::Found(cluster.clone());
        }
        let Meta { id, group, .. } = part.meta();
        let found = match named_cluster(part) {
            Some(cluster) => self.get(GROUP, &cluster),
            None if Sort::of(group, &id.kind) == Some(Sort::InfrastructurePool) => {
                let pool = self.user_of(part, Sort::InfrastructurePool).found();
                return pool.map_or(Answer::Unknown, |pool| self.cluster_of(&pool));
            }
            None => only(self.list(core("Cluster", id), Narrowing::None, Key::Naming(id))),
        };
        match found {
            Answer::Found(AnyPart::Cluster(cluster)) => Answer::Found(cluster),
            Answer::Absent => Answer::Absent,
            Answer::Found(_) | Answer::Unknown => Answer::Unknown,
        }
    }

    pub(super) fn machines_of(self, cluster: &Id) -> InView<Arc<Part<Machine>>> {
        self.list(core("Machine", cluster), of_cluster(cluster), Key::Naming(cluster)).with_role()
    }

    pub(super) fn pools_of(self, cluster: &Id) -> InView<Arc<Part<Group>>> {
        self.list(core("MachinePool", cluster), of_cluster(cluster), Key::Naming(cluster))
            .with_role()
    }

    /// The deployments and pools of a Cluster, and the sets that no deployment has made.
    pub(super) fn workers_of(self, cluster: &Id) -> impl Iterator<Item = Arc<Part<Group>>> {
        let kinds = ["MachineDeployment", "MachinePool", "MachineSet"].into_iter();
        let each = kinds
            .map(|kind| self.list(core(kind, cluster), of_cluster(cluster), Key::Naming(cluster)));
        let groups = Vec::from_iter(each.flat_map(InView::with_role::<Group>));
        groups.into_iter().filter(|it| !(it.is(WorkerSort::Set) && it.meta.is_generated))
    }

    /// The Machine or the MachinePool whose `infrastructureRef` names `part`. A MachinePool that
    /// has been given another still owns the older one, whose instances keep running.
    pub(super) fn user_of(self, part: &AnyPart, sort: Sort) -> Answer<AnyPart> {
        let id = &part.meta().id;
        let kind = if sort == Sort::InfrastructurePool { "MachinePool" } else { "Machine" };
        let narrowing = named_cluster(part).as_ref().map_or(Narrowing::None, of_cluster);
        let pool = part.meta().life.controller().filter(|owner| owner.id.kind == "MachinePool");
        match (only(self.list(core(kind, id), narrowing, Key::Naming(id))), pool) {
            (Answer::Absent, Some(pool)) => self.get(GROUP, &pool.id),
            (user, _) => user,
        }
    }

    /// The provider's record of a Machine. One request serves all the Machines of its cluster.
    pub(super) fn infrastructure_of(
        self,
        machine: &Machine,
    ) -> Option<Arc<Part<InfrastructureMachine>>> {
        let narrowing = of_cluster(&machine.cluster.target()?);
        let reference = &machine.infrastructure;
        let found = self.get_among(reference.group(), &reference.target()?, narrowing).found()?;
        InfrastructureMachine::of(&found).cloned()
    }

    fn get_among(self, group: &str, id: &Id, narrowing: Narrowing) -> Answer<AnyPart> {
        let shelf = Shelf { group, kind: &id.kind, namespace: &id.namespace };
        only(self.list(shelf, narrowing, Key::Named(id)))
    }

    fn list(self, shelf: Shelf<'_>, narrowing: Narrowing, key: Key<'_>) -> InView<AnyPart> {
        let (namespace, narrowing) = match self.width {
            Width::Narrow => (Some(shelf.namespace.to_owned()), narrowing),
            Width::Namespace => (Some(shelf.namespace.to_owned()), Narrowing::None),
            Width::Everything => (None, Narrowing::None),
        };
        let (group, kind) = (shelf.group.to_owned(), shelf.kind.to_owned());
        self.ask(&Query { group, kind, namespace, narrowing }, Some(key))
    }

    fn ask(self, query: &Query, key: Option<Key<'_>>) -> InView<AnyPart> {
        let key = key.map(|key| key.to_string());
        let is_asked_for =
            |part: &&AnyPart| part.meta().id.kind == query.kind && part.meta().group == query.group;
        let listed = self.lookup.0.queried(&FILES, query, key.as_deref());
        listed.filter_map(|seen| seen.downcast_ref::<AnyPart>().filter(is_asked_for).cloned())
    }
}

/// Cluster API's own objects of a kind, in the namespace of `beside`.
fn core<'a>(kind: &'a str, beside: &'a Id) -> Shelf<'a> {
    Shelf { group: GROUP, kind, namespace: &beside.namespace }
}

fn of_cluster(cluster: &Id) -> Narrowing {
    Narrowing::Label { key: label::CLUSTER, value: cluster.name.clone() }
}

fn only(mut parts: InView<AnyPart>) -> Answer<AnyPart> {
    match parts.found.pop() {
        Some(part) => Answer::Found(part),
        None if parts.is_complete => Answer::Absent,
        None => Answer::Unknown,
    }
}

/// The Cluster that an object names in its spec, in a label or as its owner.
pub(super) fn named_cluster(part: &AnyPart) -> Option<Id> {
    let meta = part.meta();
    let in_spec = match part {
        AnyPart::Cluster(_) => Some(meta.id.clone()),
        AnyPart::Group(group) => group.workers().and_then(|workers| workers.cluster.target()),
        AnyPart::Machine(machine) => machine.cluster.target(),
        _ => None,
    };
    let as_owner = || {
        let mut owners = meta.life.owners.iter();
        Some(owners.find(|it| it.group == GROUP && it.id.kind == "Cluster")?.id.clone())
    };
    let in_label = || {
        let name = meta.labels.value_of(label::CLUSTER)?.to_owned();
        Some(Id { namespace: meta.id.namespace.clone(), kind: "Cluster".to_owned(), name })
    };
    in_spec.or_else(as_owner).or_else(in_label)
}
