//! The planner of every object. It asks the kind's own, and says where that cannot see enough.

use serde_json::Value;

use super::edits::Edits;
use super::table::{self, PROVIDER_SETTINGS};
use super::{composite, embedded, is_planned, unfilled};
use crate::adapters::{self, Reader};
use crate::engine::{KINDS, validator_for};
use crate::kinds::cluster_api;
use crate::model::{AnyPart, Id};
use crate::neighbours::Neighbours;
use crate::policy::{
    Action, Count, Effect, FieldPath, Json, Path, Planner, Transition, differences,
};

/// Control planes that run as pods of the management cluster, and so have no machines.
const HOSTED: &[&str] = &["K0smotronControlPlane", "KamajiControlPlane", "NestedControlPlane"];

const WAY_OUT: &str = "review the change by hand";

/// Why a change cannot be followed.
struct Doubt {
    /// There are none if the object is removed.
    causes: Vec<FieldPath>,
    reason: String,
}

pub(in crate::engine) fn plan(transition: &Transition<'_>) -> Vec<Effect> {
    let Some(object) = transition.new.or(transition.old) else { return Vec::new() };
    let planner = own_planner(object);
    let effects = planner.map_or_else(Vec::new, |planner| planner(transition));
    if let Some(effect) = transition.old.is_none().then(|| of_order(object)).flatten() {
        return vec![effect];
    }
    let Some(old) = transition.old.filter(|old| transition.new != Some(old)) else {
        return effects;
    };
    let change = Change { old, new: transition.new, transition };
    let doubt = match planner {
        Some(_) => change.in_unread_version().or_else(|| change.of_provider()),
        None => change.in_unread_version().or_else(|| change.of_other_project()),
    };
    if let Some(Doubt { causes, reason }) = doubt {
        let action = if transition.new.is_some() { Action::Replace } else { Action::Wipe };
        return vec![Effect::new(action, Count::Unknown, causes).noting(reason)];
    }
    let may_have_missed_it = planner.is_some() && !effects.iter().any(|it| it.action.wipes());
    let unfilled = may_have_missed_it.then(|| unfilled::effect(transition)).flatten();
    unfilled.map_or(effects, |effect| vec![effect])
}

/// The effect of a new object that asks for machines to be destroyed.
fn of_order(object: &Value) -> Option<Effect> {
    let row = table::row_for(object).filter(|row| (row.is_order_to_destroy)(object))?;
    let reason = format!("it asks {} for what may destroy machines; {WAY_OUT}", row.owner);
    Some(Effect::new(Action::Wipe, Count::Unknown, Vec::<FieldPath>::new()).noting(reason))
}

/// Cluster API's kinds have a planner even where nodegate does not judge them.
fn own_planner(object: &Value) -> Option<Planner> {
    let of_any_provider: Planner = cluster_api::plan::of_any_provider;
    let own = validator_for(object).and_then(|validator| validator.profile.plan);
    own.or(adapters::converts(object.group(), object.text("kind")).then_some(of_any_provider))
}

/// An object that is edited or removed.
struct Change<'a> {
    old: &'a Value,
    new: Option<&'a Value>,
    transition: &'a Transition<'a>,
}

impl Change<'_> {
    /// There is a doubt if the object is removed, or if `edits` finds any.
    fn doubt(&self, reason: String, edits: impl FnOnce(&Value) -> Vec<FieldPath>) -> Option<Doubt> {
        let causes = self.new.map(edits);
        causes
            .as_ref()
            .is_none_or(|causes| !causes.is_empty())
            .then(|| Doubt { causes: causes.unwrap_or_default(), reason })
    }

    fn in_unread_version(&self) -> Option<Doubt> {
        let unread = self.new.into_iter().chain([self.old]).find(|it| is_in_unread_version(it))?;
        let version = unread.text("apiVersion").escape_debug();
        let reason =
            format!("nodegate does not read {version}; {WAY_OUT}, or use a version that it does");
        self.doubt(reason, |new| Edits::AllBut(&[]).between(self.old, new))
    }

    /// A provider's object without an adapter, which stands for a pool or a whole cluster.
    fn of_provider(&self) -> Option<Doubt> {
        let (group, kind) = (self.old.group(), self.old.text("kind"));
        let is_unread = adapters::converts(group, kind)
            && adapters::adapter_for(group, kind).is_none()
            && is_planned(group)
            && !table::is_inert(kind)
            && !kind.ends_with("Template")
            && !HOSTED.contains(&kind);
        let is_followed = || match adapters::convert(self.old) {
            AnyPart::Group(group) => group.machine_template.is_written,
            part => part.meta().is_generated,
        };
        if !is_unread || is_followed() || !self.stands_for_machines() {
            return None;
        }
        let reason = format!("nodegate cannot follow what this provider does with it; {WAY_OUT}");
        self.doubt(reason, |new| Edits::AllBut(PROVIDER_SETTINGS).between(self.old, new))
    }

    /// If the group or the Cluster that names the object is deleted too, that reports the machines.
    fn stands_for_machines(&self) -> bool {
        let id = Id::of(self.old);
        let (before, after) = (self.transition.before, self.transition.after);
        let users = Neighbours::new(before).all_naming(&id).found;
        if users.is_empty() {
            return ["MachinePool", "ControlPlane", "ManagedCluster"]
                .iter()
                .any(|it| id.kind.ends_with(it));
        }
        self.transition.swept_by.is_none()
            && users.iter().any(|user| Neighbours::new(after).get(&user.meta().id).is_some())
    }

    fn of_other_project(&self) -> Option<Doubt> {
        if let Some(row) = table::row_for(self.old) {
            let reason =
                format!("nodegate cannot follow what {} does with it; {WAY_OUT}", row.owner);
            let is_kept = self.new.is_none() && (row.keeps_machines)(self.old);
            return self.doubt(reason, |new| row.edits_between(self.old, new)).filter(|_| !is_kept);
        }
        if composite::may_make_machines(self.old, self.transition.before) {
            let reason =
                format!("nodegate cannot follow a composition that may make machines; {WAY_OUT}");
            return self.doubt(reason, |new| self.edits_of_composite(new));
        }
        if let Some(key) = node_pool_settings(self.old) {
            let reason = format!("HyperShift replaces the nodes of a pool that uses it; {WAY_OUT}");
            let path = Path::root(key);
            return self.doubt(reason, |new| differences(self.old.at(key), new.at(key), path));
        }
        if !embedded::has_any(self.old) {
            return None;
        }
        let reason =
            format!("it holds manifests of machines, which nodegate cannot follow; {WAY_OUT}");
        self.doubt(reason, |new| embedded::edits(self.old, new))
    }

    fn edits_of_composite(&self, new: &Value) -> Vec<FieldPath> {
        const HARMLESS: &[&str] =
            &["additionalPrinterColumns", "description", "tags", "writeConnectionSecretToRef"];
        Edits::AllBut(HARMLESS).between(self.old, new)
    }
}

/// The field in which a ConfigMap holds what a NodePool names as its `config` or `tuningConfig`.
fn node_pool_settings(object: &Value) -> Option<&'static str> {
    const GROUPS: [&str; 3] =
        ["machineconfiguration.openshift.io/", "performance.openshift.io/", "tuned.openshift.io/"];
    let has_settings = |field: &&str| GROUPS.iter().any(|group| object.text(field).contains(group));
    ["data.config", "data.tuning"]
        .into_iter()
        .find(has_settings)
        .filter(|_| object.text("kind") == "ConfigMap")
}

/// A template does nothing by itself, and the control planes of other providers are read by
/// Cluster API's conventions in any version.
fn is_in_unread_version(object: &Value) -> bool {
    let (group, kind) = (object.group(), object.text("kind"));
    if let Some(adapter) = adapters::adapter_for(group, kind) {
        let counts_machines = match adapter.read {
            Reader::Class(_) | Reader::Cluster(_) | Reader::Workers(_) | Reader::Machine(_) => true,
            Reader::ControlPlane(_) => adapter.judged.is_some(),
            _ => false,
        };
        let is_read = adapter.resources().any(|it| it.api_version() == object.text("apiVersion"));
        return counts_machines && !is_read;
    }
    let has_planner = KINDS.iter().any(|known| {
        let resource = known.profile.resource;
        known.profile.plan.is_some() && resource.kind == kind && resource.group == group
    });
    has_planner && validator_for(object).is_none()
}
