//! One object of a cluster's stack: what every object has, and what its role adds.

use std::ops::Deref;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::address_pool::AddressPool;
use super::bootstrap::Bootstrap;
use super::class::Class;
use super::cluster::{Cluster, InfrastructureCluster};
use super::group::{ControlPlaneTemplate, Group};
use super::health_check::HealthCheck;
use super::life::Life;
use super::machine::{InfrastructureMachine, Machine, MachineTemplate};
use super::machine_data::MachineData;
use super::rollout::{RollingEdit, RollsFor};
use super::{At, Location, Reference, Text};
use crate::apis::ApiVersion;
use crate::policy::selector::Labels;
use crate::policy::{FieldPath, Json, Packed, Related, Resource, Trigger};
use crate::syntax::placeholder::{has_placeholder, may_equal};

/// Says which object is meant. It has no API group, so a reference with a wrong group still finds
/// its target, and a rule reports the group as a fault of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Id {
    pub(crate) fn of(object: &Value) -> Self {
        Self {
            namespace: object.namespace().into(),
            kind: object.text("kind").into(),
            name: object.name().into(),
        }
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        has_placeholder(&self.namespace) || has_placeholder(&self.name)
    }

    /// Whether both mean the same object, or could once their placeholders are filled in.
    pub(crate) fn may_equal(&self, other: &Self) -> bool {
        self.kind == other.kind
            && may_equal(&self.namespace, &other.namespace)
            && may_equal(&self.name, &other.name)
    }
}

/// A release of Cluster API, by the number after its "v1.".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release(pub u8);

/// What every object has, whatever its role.
pub(crate) struct Meta {
    pub id: Id,
    /// Its API group.
    pub group: String,
    /// It is `None` for a kind that has no adapter.
    pub resource: Option<Resource>,
    pub api_version: ApiVersion,
    /// The oldest release of Cluster API that nodegate supports and that serves the object.
    pub oldest_release: Release,
    /// The name again, with its place.
    pub name: Text,
    pub labels: At<Labels>,
    pub annotations: At<Labels>,
    pub spec: Location,
    /// `spec.paused`, which a Cluster and a deployment have.
    pub paused: At<bool>,
    /// When an API server first stored it.
    pub created: Option<Timestamp>,
    /// Whether a controller made it from another object, so that no person can mend it.
    pub is_generated: bool,
    /// Whether an API server has stored it. A file can hold such an object as an export.
    pub is_stored: bool,
    pub life: Life,
    /// Whether the kind's adapter has `judged`. It is false for a kind that `kinds` registers
    /// itself.
    pub is_judged: bool,
    /// The object without its status, for patches and comparisons, which may touch any field.
    pub document: Packed,
    pub rolls_for: RollsFor,
}

impl Meta {
    /// Whether only `release` of Cluster API and later ones serve this object's API version. If so,
    /// a check that was added in `release` is certain to apply to it.
    pub(crate) fn needs_at_least(&self, release: Release) -> bool {
        self.oldest_release >= release
    }

    pub(crate) fn has_same_spec(&self, other: &Self) -> bool {
        self.document.unpack().at("spec") == other.document.unpack().at("spec")
    }

    /// The edits since `old` that replace machines, beyond those that the model shows.
    pub(crate) fn rolling_edits(&self, old: &Self) -> Vec<RollingEdit> {
        if old.document == self.document {
            return Vec::new();
        }
        (self.rolls_for)(&old.document.unpack(), &self.document.unpack())
    }

    /// Points a finding about another object at a field of this one, if reports can find its kind.
    pub(crate) fn related(
        &self,
        field: impl Into<FieldPath>,
        note: &'static str,
    ) -> Option<Related> {
        let Id { namespace, name, .. } = self.id.clone();
        Some(Related { resource: self.resource?, namespace, name, field: field.into(), note })
    }

    /// Gives a field of this object as the cause of an effect on another.
    pub(crate) fn trigger(&self, field: impl Into<FieldPath>) -> Trigger {
        let Id { namespace, kind, name } = self.id.clone();
        Trigger { object: Some((kind, name)), namespace: Some(namespace), field: field.into() }
    }
}

/// An object whose role is `T`. It dereferences to the fields of that role.
pub(crate) struct Part<T> {
    pub meta: Meta,
    pub fields: T,
}

impl<T> Part<T> {
    pub(crate) fn id(&self) -> &Id {
        &self.meta.id
    }

    pub(crate) fn name(&self) -> &str {
        &self.meta.id.name
    }
}

impl<T> Deref for Part<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fields
    }
}

/// What an object can be to its cluster. Kinds of different providers share a role.
pub(crate) trait Role: Sized {
    const NAME: &'static str;

    fn wrap(part: Part<Self>) -> AnyPart;

    /// The part, if it has this role.
    fn of(part: &AnyPart) -> Option<&Arc<Part<Self>>>;
}

/// The role of an object of which the model knows only the name and the document.
pub(crate) struct Other;

impl Other {
    fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}

/// Declares `AnyPart` with a variant for each of these types, and makes each a `Role`. Each type
/// must have a method `references`, which lists the objects that it names.
macro_rules! roles {
    ($($role:ident),+) => {
        /// An object of any role. A clone shares the object.
        #[derive(Clone)]
        pub(crate) enum AnyPart {
            $($role(Arc<Part<$role>>)),+
        }

        impl AnyPart {
            pub(crate) fn meta(&self) -> &Meta {
                match self { $(Self::$role(part) => &part.meta),+ }
            }

            pub(crate) fn role_name(&self) -> &'static str {
                match self { $(Self::$role(_) => $role::NAME),+ }
            }

            /// The objects that this one names, as far as it is known which those are.
            pub(crate) fn targets(&self) -> Vec<Id> {
                let references = match self { $(Self::$role(part) => part.references()),+ };
                let mut targets = Vec::from_iter(references.into_iter().filter_map(Reference::target));
                targets.sort_unstable();
                targets.dedup();
                targets
            }
        }

        $(impl Role for $role {
            const NAME: &'static str = stringify!($role);

            fn wrap(part: Part<Self>) -> AnyPart {
                AnyPart::$role(Arc::new(part))
            }

            fn of(part: &AnyPart) -> Option<&Arc<Part<Self>>> {
                if let AnyPart::$role(part) = part { Some(part) } else { None }
            }
        })+
    };
}

roles!(
    AddressPool,
    Bootstrap,
    Class,
    Cluster,
    ControlPlaneTemplate,
    Group,
    HealthCheck,
    InfrastructureCluster,
    InfrastructureMachine,
    Machine,
    MachineData,
    MachineTemplate,
    Other
);
