//! What a kind provides, and what it is given.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Admission, Draft, Findings, Lookup, Object, Project, RenderOptions, Rendering, Resource, Rule,
    Shape, ViewType, WhileDown, trust,
};

/// A resource type that nodegate judges. Implemented by the type of its `spec`.
///
/// Every field of that type must be optional or `#[serde(default)]`. Rules report what is
/// missing, and a value of the wrong type is reported and then read as absent, so that one
/// mistake never hides another.
pub(crate) trait Kind: DeserializeOwned + JsonSchema + Default + 'static {
    const PROFILE: Profile;

    /// Fills absent fields. The request has not been validated, and may have no name yet.
    fn apply_defaults(_request: &Request<'_, Self>, _draft: &mut Draft<'_>) {}

    /// The site defaults that an update takes afresh. Most updates keep the stored ones.
    fn renewal(_new: &Value, _old: &Value, _: Lookup<'_>) -> Option<Renewal> {
        None
    }

    /// Judges a create or an update. It reports all that is wrong; the engine forgives what
    /// an update only inherits.
    fn validate(_request: &Request<'_, Self>, _findings: &mut Findings) {}

    /// Judges the deletion of `request.new`, if the profile asks for those.
    fn validate_delete(_request: &Request<'_, Self>, _findings: &mut Findings) {}

    /// What follows from an object that is defaulted and admitted, or why that cannot be said.
    fn render(_request: &Request<'_, Self>, _options: &RenderOptions) -> Result<Rendering, String> {
        Ok(Rendering::default())
    }
}

/// Site defaults that are filled again.
pub(crate) struct Renewal {
    /// These, and all below them.
    pub fields: &'static [&'static str],
    /// A partial spec that wins over the site defaults, or null.
    pub preferred: Value,
    /// A partial spec for what the site defaults no longer give.
    pub fallback: Value,
}

/// The facts about a kind from which its CRD, webhook rules and caches follow.
#[derive(Clone, Copy)]
pub(crate) struct Profile {
    pub resource: Resource,
    /// The page of the rule book that lists the kind.
    pub project: Project,
    /// Whether other groups have a kind of this name, so that users must call it `Kind.group`.
    pub needs_group: bool,
    /// Present if nodegate owns the CRD.
    pub definition: Option<Definition>,
    /// The `RULES` of each file.
    pub rules: &'static [&'static [&'static Rule]],
    /// The kind's `examples.yaml`, with a bad and a good example of each of those rules.
    pub examples: &'static str,
    /// Every view that the defaults and rules look up.
    pub reads: &'static [ViewType],
    /// The further views that only `check`, `render` and `audit` look up. The server never reads them.
    pub reads_offline: &'static [ViewType],
    /// What its guard lists from the API server.
    pub lists: &'static [super::Resources],
    /// The resources that only the kind's controller reads or writes.
    pub operates: &'static [Resource],
    /// Fields, without list indexes, whose values a report must not quote from the user's file.
    pub secret_fields: &'static [&'static str],
    /// Whether deleting an object harms real machines. `kubectl apply --force` answers a 422 by
    /// deleting, so a denied update of such a kind is a 403.
    pub deletion_harms: bool,
    /// Fields that get site defaults together or not at all.
    pub default_groups: &'static [&'static [&'static str]],
    /// Pairs of fields that exclude each other. An object with one gets no site default for the other.
    pub alternatives: &'static [[&'static str; 2]],
    /// Fields, and all below them, that identify a machine or can harm it: no site default.
    pub never_defaulted: &'static [&'static str],
    /// Which writes are reviewed, and which of them wait while nodegate is down.
    pub admission: Admission,
    /// Keeps the writes that are none of our business from reaching the webhook.
    pub match_conditions: &'static [MatchCondition],
    /// Whether an object of the kind is one that the rules are for.
    pub is_judged: fn(&Value, Lookup<'_>) -> bool,
    /// What a change does to machines.
    pub plan: Option<super::Planner>,
}

impl Profile {
    pub(crate) const EDITED: MatchCondition = MatchCondition {
        name: "edited",
        expression: "oldObject == null || object.?spec != oldObject.?spec ||
            object.metadata.?annotations != oldObject.metadata.?annotations",
    };

    /// An upstream kind with no rules yet, for use with `..`.
    pub(crate) const fn of(project: Project, resource: Resource) -> Self {
        Self {
            resource,
            project,
            needs_group: false,
            definition: None,
            rules: &[],
            examples: "",
            reads: &[],
            reads_offline: &[],
            lists: &[],
            operates: &[],
            secret_fields: &[],
            deletion_harms: false,
            default_groups: &[],
            alternatives: &[],
            never_defaulted: &[],
            admission: Admission::Enforced { deletions: None },
            match_conditions: &[],
            is_judged: |_, _| true,
            plan: None,
        }
    }

    /// A kind on which nodegate only advises: it adds nothing, and never stalls a controller.
    pub(crate) const fn advising(project: Project, resource: Resource) -> Self {
        Self {
            admission: Admission::Advised,
            deletion_harms: true,
            match_conditions: &[Self::EDITED],
            ..Self::of(project, resource)
        }
    }

    /// A kind of which only deletions are reviewed. They wait while nodegate is down.
    pub(crate) const fn of_deletions(project: Project, resource: Resource) -> Self {
        Self {
            admission: Admission::DeletionsOnly(WhileDown::Waits),
            ..Self::of(project, resource)
        }
    }
}

/// What a CRD needs beyond the spec's type.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub description: &'static str,
    pub short_names: &'static [&'static str],
    /// `Shape::of::<TheStatusType>`.
    pub status: fn() -> Shape,
    /// What `kubectl get` shows between name and age.
    pub columns: &'static [Column],
}

pub(crate) struct Column {
    pub name: &'static str,
    /// An OpenAPI type, or `date`.
    pub data_type: &'static str,
    pub json_path: &'static str,
}

impl Column {
    pub(crate) const fn text(name: &'static str, json_path: &'static str) -> Self {
        Self { name, data_type: "string", json_path }
    }
}

pub(crate) struct MatchCondition {
    pub name: &'static str,
    /// In CEL.
    pub expression: &'static str,
}

/// A create, or an update if there is an `old`.
pub(crate) struct Request<'a, Spec> {
    pub new: &'a Object<'a, Spec>,
    pub old: Option<&'a Object<'a, Spec>>,
    pub caller: Caller<'a>,
    pub lookup: Lookup<'a>,
    pub settings: Settings<'a>,
    pub now: Timestamp,
}

/// What kinds read of the operator's file. The engine applies the rest of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings<'a> {
    pub pin_images: bool,
    pub grants: &'a [super::Grant],
    pub azure_location: Option<&'a str>,
    pub ignores_waivers: bool,
    /// For `apply_defaults`: whether a host or Hardware that may be running is to be held.
    pub holds_servers: bool,
    pub exemptions: &'a [super::Exemption],
    pub rollouts: Rollouts,
}

/// What becomes of a write that removes or replaces machines, but no more than half at once.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Rollouts {
    Unreported,
    #[default]
    Warned,
    Denied,
}

/// Where the object under review comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Origin<'a> {
    /// A write that the API server has sent.
    Webhook { username: Option<&'a str> },
    /// A user's file, which no API server has checked against its schema.
    File,
    /// The cluster holds it already, and an audit or a controller asks.
    #[default]
    Stored,
}

/// Who is asking, and how.
#[derive(Clone, Copy, Default)]
pub(crate) struct Caller<'a> {
    pub origin: Origin<'a>,
    pub dry_run: bool,
    /// Whether one of nodegate's own controllers is writing.
    pub is_ourselves: bool,
    /// Whether the write came through the subresource `scale`.
    pub is_scaling: bool,
    /// Whether unknown fields are to be refused, as kubectl asks by default.
    pub strict: bool,
    /// Whether `clusterctl move` is creating the object. It acts under the person's own account.
    pub is_moving: bool,
    /// Reads the object as it arrived. The webhook sets it, since it leaves `managedFields` out of
    /// the object that rules are given.
    pub sent: Option<&'a (dyn Fn() -> Value + Sync)>,
}

impl<'a> Caller<'a> {
    /// A caller that refuses unknown fields.
    pub(crate) fn strict(origin: Origin<'a>) -> Self {
        Self { origin, strict: true, ..Self::default() }
    }

    /// Whether a controller that is meant to wipe servers, or a user of `trusted`, is writing.
    pub(crate) fn is_trusted(&self, trusted: &[String]) -> bool {
        let is_listed = |user| trust::TRUSTED.include(user) || trusted.iter().any(|it| it == user);
        self.is_ourselves || self.username().is_some_and(is_listed)
    }

    /// Whether any provider's controller may be writing.
    pub(crate) fn may_be_controller(&self) -> bool {
        self.username().is_some_and(trust::may_be_controller)
    }

    pub(crate) fn is_service_account(&self) -> bool {
        self.username().is_some_and(trust::is_service_account)
    }

    /// Whether a GitOps tool or a relay is writing, which proves nobody's intent.
    pub(crate) fn passes_on(&self) -> bool {
        self.username().is_some_and(|user| trust::PASSING_ON.include(user))
    }

    /// Whether the garbage collector or the namespace controller is passing on a deletion.
    pub(crate) fn is_relay(&self) -> bool {
        self.username().is_some_and(trust::is_relay)
    }

    pub(crate) fn username(&self) -> Option<&'a str> {
        if let Origin::Webhook { username } = self.origin { username } else { None }
    }
}
