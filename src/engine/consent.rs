//! Whether a planned wipe has consent, and what would give it.
//!
//! What the guard denies needs the guard's own consent, or a change would pass the gate and then be
//! refused by the cluster. For any other wipe, `allow-wipe` may be raised on the object, on its
//! Cluster, or on the object that delivers it.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::Value;

use super::{Identity, Member, ObjectSet, PlaceOfConsent, raises_allow_wipe};
use crate::adapters;
use crate::apis::cluster_api::GROUP;
use crate::apis::consent::{DeletionConsent, day_from, next_wipe_number};
use crate::apis::metal3::{HOST, Host};
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::effects::sweep::Sweep;
use crate::kinds::cluster_api::guard::{is_covered, takes_over_half};
use crate::kinds::node_config::NODE_CONFIG;
use crate::model::group::label;
use crate::model::{AnyPart, Id};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Exemption, Json, Lookup, Packed, Resource, View};

/// A date that is suggested leaves this long to merge both changes.
const SUGGESTED_DAYS: i64 = 14;

pub(crate) enum Consent {
    /// It holds a clause that says how.
    Given(&'static str),
    Missing {
        on: Identity,
        annotation: Annotation,
    },
}

/// The annotation that would give consent, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Annotation {
    /// It belongs in the same change.
    AllowWipe(u64),
    /// It belongs in an earlier change, since what is deleted can carry nothing.
    AllowDelete(Date),
}

/// The objects of one set on which consent can be given for others.
pub(crate) struct Consents<'a> {
    now: Timestamp,
    denies_rollouts: bool,
    exemptions: &'a [Exemption],
    neighbours: Neighbours<'a>,
    deleted: HashSet<&'a Identity>,
    /// The objects that stay in the cluster, and that no manifest has.
    untouched: HashSet<&'a Identity>,
    /// The Namespaces and CRDs that are deleted.
    sweepers: Vec<Carrier<'a>>,
    clusters: HashMap<Id, Carrier<'a>>,
    /// The Cluster that names each control plane and each infrastructure cluster.
    named_by: HashMap<Id, Id>,
}

/// An object that may carry consent.
struct Carrier<'a> {
    identity: &'a Identity,
    /// It is null if the object is new.
    old: Value,
    /// It is null if the object is deleted.
    new: Value,
}

impl<'a> Consents<'a> {
    pub(crate) fn of<P>(set: &'a ObjectSet<'_, P>) -> Self {
        let mut consents = Self {
            now: set.now,
            denies_rollouts: set.config.guard.denies_rollouts(),
            exemptions: &set.config.guard.exempt,
            neighbours: Neighbours::new(Lookup(&set.lookup)),
            deleted: set.deleted.iter().map(|member| &member.identity).collect(),
            untouched: set.others.iter().map(|member| &member.identity).collect(),
            sweepers: Vec::new(),
            clusters: HashMap::new(),
            named_by: HashMap::new(),
        };
        let sweepers = set.deleted.iter().filter(|gone| Sweep::is_kind(gone.identity.kind()));
        consents.sweepers = sweepers.map(|gone| consents.carrier(gone)).collect();
        for member in set.members.iter().chain(&set.deleted) {
            if member.identity.group() == GROUP && member.identity.kind() == "Cluster" {
                consents.add_cluster(consents.carrier(member));
            }
        }
        consents
    }

    /// A Cluster that is new holds no running machines, so it consents to nothing.
    fn add_cluster(&mut self, cluster: Carrier<'a>) {
        if cluster.old.is_null() {
            return;
        }
        let id = Id::of(&cluster.old);
        let parts = adapters::convert(&cluster.old).targets();
        self.named_by.extend(parts.into_iter().map(|part| (part, id.clone())));
        self.clusters.insert(id, cluster);
    }

    fn carrier<'m, P>(&self, member: &'m Member<P>) -> Carrier<'m> {
        let identity = &member.identity;
        let object = member.object.unpack();
        if self.deleted.contains(identity) {
            Carrier { identity, old: object, new: Value::Null }
        } else if self.untouched.contains(identity) {
            Carrier { identity, old: object.clone(), new: object }
        } else {
            let old = member.old.as_ref().map_or(Value::Null, Packed::unpack);
            Carrier { identity, old, new: object }
        }
    }

    /// The consent to an action of this object that wipes.
    pub(crate) fn to<P>(&self, member: &Member<P>, action: Action) -> Consent {
        let own = self.carrier(member);
        let cluster = self.cluster_of(&own);
        let labelled = cluster.unwrap_or(&own);
        if labelled.part(&labelled.old).is_some_and(|it| is_covered(it.meta(), self.exemptions)) {
            return Consent::Given("guard.exempt covers its Cluster");
        }
        let consent = match self.to_deletion(&own, cluster) {
            Some(consent) if own.has_guarded_deletion() => return consent,
            Some(consent) => consent,
            None if own.is(NODE_CONFIG) => Consent::Given("spec.reprovision has been raised"),
            None if own.raises() => Consent::Given("allow-wipe is raised on it"),
            None if own.is_server() || self.is_guarded(&own, action) => {
                return own.lacks_raise();
            }
            None if cluster.is_some_and(Carrier::raises) => {
                Consent::Given("allow-wipe is raised on its Cluster")
            }
            // One line on the Cluster serves all the groups that an upgrade rolls.
            None => cluster.unwrap_or(&own).lacks_raise(),
        };
        match consent {
            Consent::Missing { .. } if member.bundle.has_consent => {
                Consent::Given("allow-wipe is raised on the object that delivers it")
            }
            Consent::Missing { annotation: Annotation::AllowWipe(_), .. } => {
                let on_deliverer = |place: &PlaceOfConsent| Consent::Missing {
                    on: place.identity.clone(),
                    annotation: Annotation::AllowWipe(place.next_number),
                };
                member.bundle.place_of_consent.as_ref().map_or(consent, on_deliverer)
            }
            consent => consent,
        }
    }

    /// Whether the guard of machines denies this action of an edit that raises nothing.
    fn is_guarded(&self, own: &Carrier<'_>, action: Action) -> bool {
        let is_edited = own.is_in_model() && own.old != own.new;
        (self.denies_rollouts && is_edited)
            || (action == Action::Wipe && own.loses_over_half(self.neighbours))
    }

    /// It is `None` unless the object is deleted, by itself or with what holds it.
    fn to_deletion(&self, own: &Carrier<'_>, cluster: Option<&Carrier<'_>>) -> Option<Consent> {
        let sweepers = || self.sweepers.iter().filter(|sweeper| sweeper.sweeps(own.identity));
        let lost_cluster = cluster.filter(|cluster| cluster.is_deleted());
        // Consent on the outermost object that goes covers all that goes with it.
        let outermost = sweepers().next().or(lost_cluster).or(own.is_deleted().then_some(own))?;
        let allows = |carrier: &Carrier<'_>| carrier.allows_deletion(self.now);
        Some(if sweepers().any(allows) {
            Consent::Given("allow-delete is on the Namespace or the CRD that takes it along")
        } else if cluster.is_some_and(allows) {
            Consent::Given("allow-delete is on its Cluster")
        } else if lost_cluster.is_none() && allows(own) {
            Consent::Given("allow-delete is on it")
        } else if own.is(NODE_CONFIG) && sweepers().next().is_none() {
            Consent::Given("spec.deletionPolicy is Delete")
        } else {
            let annotation = Annotation::AllowDelete(day_from(self.now, SUGGESTED_DAYS));
            Consent::Missing { on: outermost.identity.clone(), annotation }
        })
    }

    /// The Cluster of which the object is a part. A server is a part of none.
    fn cluster_of(&self, own: &Carrier<'_>) -> Option<&Carrier<'a>> {
        let part = own.part(&own.old)?;
        let id = &part.meta().id;
        let named = match &part {
            AnyPart::Cluster(_) => return None,
            AnyPart::Group(group) => group.workers().and_then(|workers| workers.cluster.target()),
            AnyPart::Machine(machine) => machine.cluster.target(),
            _ => None,
        };
        let labelled = || {
            let name = own.old.label(label::CLUSTER)?.to_owned();
            Some(Id { namespace: id.namespace.clone(), kind: "Cluster".to_owned(), name })
        };
        self.clusters.get(&named.or_else(|| self.named_by.get(id).cloned()).or_else(labelled)?)
    }
}

impl Carrier<'_> {
    fn is(&self, resource: Resource) -> bool {
        self.identity.group() == resource.group && self.identity.kind() == resource.kind
    }

    fn is_server(&self) -> bool {
        [HOST, HARDWARE, WORKFLOW].into_iter().any(|resource| self.is(resource))
    }

    fn is_in_model(&self) -> bool {
        adapters::converts(self.identity.group(), self.identity.kind())
    }

    fn has_guarded_deletion(&self) -> bool {
        self.is_server() || self.is(NODE_CONFIG) || self.is_in_model()
    }

    fn is_deleted(&self) -> bool {
        self.new.is_null()
    }

    /// `side` is its old or its new state.
    fn part(&self, side: &Value) -> Option<AnyPart> {
        (self.is_in_model() && !side.is_null()).then(|| adapters::convert(side))
    }

    fn sweeps(&self, other: &Identity) -> bool {
        Sweep::read(&self.old).takes(other.group(), other.kind(), other.namespace())
    }

    fn raises(&self) -> bool {
        raises_allow_wipe(&self.old, &self.new)
    }

    fn lacks_raise(&self) -> Consent {
        let annotation = Annotation::AllowWipe(next_wipe_number(&self.old));
        Consent::Missing { on: self.identity.clone(), annotation }
    }

    fn allows_deletion(&self, now: Timestamp) -> bool {
        if self.is(HOST) {
            return Host::read(&self.old).deletion_consent.holds_at(now);
        }
        DeletionConsent::of(&self.old).holds_at(now)
    }

    /// Whether the edit takes away more than half of this group, or of a group of this topology.
    fn loses_over_half(&self, neighbours: Neighbours<'_>) -> bool {
        let sides = self.part(&self.old).zip(self.part(&self.new));
        sides.is_some_and(|(old, new)| takes_over_half(&old, &new, neighbours))
    }
}
