//! What a change to a Cluster with a topology, or to its class, does to its machines.

use std::sync::Arc;

use serde_json::Value;

use super::class::Source;
use super::{Changed, scale, servers_of_machines};
use crate::model::class::{Class, Slot};
use crate::model::cluster::{Cluster, Topology, TopologyGroup};
use crate::model::group::{WorkerSort, label};
use crate::model::machine::Machine;
use crate::model::{At, Location, Part, Text};
use crate::neighbours::Neighbours;
use crate::policy::selector::Labels;
use crate::policy::{Action, Effect, Trigger};

/// One group of a topology, on one side of the change.
struct Side<'a> {
    topology: &'a Topology,
    group: &'a TopologyGroup,
    class: Option<Arc<Part<Class>>>,
    neighbours: Neighbours<'a>,
}

/// The edits that replace a group's machines.
#[derive(Default)]
struct Causes {
    certain: Vec<Trigger>,
    /// These do so only if the class's patches then give other templates.
    likely: Vec<Trigger>,
}

pub(super) fn plan(changed: &Changed<'_, Cluster>) -> Vec<Effect> {
    let old = sides(changed.old, changed.before);
    let new = sides(changed.new, changed.after);
    let mut effects = Vec::new();
    for is in &new {
        let was = old.iter().find(|was| was.is_same_group(is));
        let causes = was.map(|was| is.causes_since(was)).unwrap_or_default();
        effects.extend(of_group(changed, was, Some(is), causes));
    }
    for was in old.iter().filter(|was| !new.iter().any(|is| is.is_same_group(was))) {
        let certain = Vec::from_iter(changed.new.map(|it| Trigger::at(&it.topology.workers)));
        effects.extend(of_group(changed, Some(was), None, Causes { certain, likely: Vec::new() }));
    }
    effects
}

fn sides<'a>(cluster: Option<&'a Part<Cluster>>, neighbours: Neighbours<'a>) -> Vec<Side<'a>> {
    let Some(topology) = cluster.map(|cluster| &cluster.topology) else { return Vec::new() };
    let class = neighbours.follow(&topology.class);
    let side = |group| Side { topology, group, class: class.clone(), neighbours };
    topology.groups.iter().map(side).collect()
}

fn of_group(
    changed: &Changed<'_, Cluster>,
    old: Option<&Side<'_>>,
    new: Option<&Side<'_>>,
    causes: Causes,
) -> Vec<Effect> {
    let Some(group) = new.or(old).map(|side| side.group) else { return Vec::new() };
    let is_in_doubt = causes.certain.is_empty();
    let all_causes = [causes.certain, causes.likely].concat();
    let mut effects =
        scale::effects(old.map(|it| &it.group.size), new.map(|it| &it.group.size), all_causes);
    for effect in &mut effects {
        effect.note = match group.slot {
            Slot::ControlPlane => "the control plane".to_owned(),
            _ => format!("pool {}", group.name.as_str()),
        };
        if effect.action == Action::Replace && is_in_doubt {
            effect.machines = effect.machines.in_doubt();
            effect.note += ", if the class's patches then give other templates";
        }
        if let Some(cluster) = changed.old.filter(|_| effect.action.wipes()) {
            let is_own = |machine: &Part<Machine>| is_machine_of(group, &machine.meta.labels);
            effect.servers = servers_of_machines(changed.before, cluster.id(), is_own);
        }
    }
    effects
}

/// A Machine has the name of its deployment or its pool in a label. Those of the control plane
/// have neither label.
fn is_machine_of(group: &TopologyGroup, labels: &At<Labels>) -> bool {
    let deployment = labels.value_of(label::TOPOLOGY_DEPLOYMENT);
    let pool = labels.value_of(label::TOPOLOGY_POOL);
    match group.slot.worker_sort() {
        None => deployment.is_none() && pool.is_none(),
        Some(WorkerSort::Pool) => pool == Some(group.name.as_str()),
        Some(_) => deployment == Some(group.name.as_str()),
    }
}

/// The value that a variable has for one group, and where that is written or would be.
struct Setting<'a> {
    value: Option<&'a Value>,
    location: &'a Location,
}

impl Side<'_> {
    /// A deployment and a pool may have the same name, and are still two groups.
    fn is_same_group(&self, other: &Side<'_>) -> bool {
        self.group.name.as_str() == other.group.name.as_str()
            && self.group.slot.worker_sort() == other.group.slot.worker_sort()
    }

    fn source(&self) -> Option<Source<'_>> {
        Some(Source {
            class: self.class.as_ref()?,
            slot: &self.group.slot,
            neighbours: self.neighbours,
        })
    }

    fn causes_since(&self, old: &Side<'_>) -> Causes {
        let (topology, group) = (self.topology, self.group);
        let mut causes = Causes::default();
        if topology.version.is_other_version_than(&old.topology.version) {
            causes.certain.push(Trigger::at(&topology.version));
        }
        causes.certain.extend(self.other_failure_domain_than(old));
        let forced = group.rollout.forced_since(&old.group.rollout);
        causes.certain.extend(forced.into_iter().map(Trigger::from));

        let mut variables = Vec::from_iter(old.variable_names().chain(self.variable_names()));
        variables.sort_unstable();
        variables.dedup();
        if let Some((was, is)) = old.source().zip(self.source()) {
            causes.certain.extend(is.template_edits_since(&was));
            causes.likely.extend(is.patch_edit_since(&was));
            is.keep_used_variables(&mut variables);
        } else {
            causes.likely.extend(self.other_class_than(old));
        }
        for name in variables {
            let setting = self.setting(name);
            if setting.value != old.setting(name).value {
                causes.likely.push(Trigger::at(setting.location));
            }
        }
        causes
    }

    /// The worker class's failure domain, if the group gives none of its own.
    fn inherited_failure_domain(&self) -> Option<&Text> {
        let worker = self.class.as_ref()?.worker_class(&self.group.slot)?;
        (!self.group.failure_domain.is_set()).then_some(&worker.failure_domain)
    }

    fn failure_domain(&self) -> &str {
        self.inherited_failure_domain().unwrap_or(&self.group.failure_domain).as_str()
    }

    fn other_failure_domain_than(&self, old: &Side<'_>) -> Option<Trigger> {
        if self.failure_domain() == old.failure_domain() {
            return None;
        }
        let is_own_edit = self.group.failure_domain != old.group.failure_domain;
        Some(match self.class.as_ref().zip(self.inherited_failure_domain()) {
            Some((class, inherited)) if !is_own_edit => class.meta.trigger(inherited),
            _ => Trigger::at(&self.group.failure_domain),
        })
    }

    /// While a class is out of view, only the names show that the group is built from another.
    fn other_class_than(&self, old: &Side<'_>) -> Vec<Trigger> {
        let mut causes = Vec::new();
        if self.topology.class != old.topology.class {
            causes.push(Trigger::at(&self.topology.class.name));
        }
        if self.group.worker_class != old.group.worker_class {
            causes.push(Trigger::at(&self.group.worker_class));
        }
        causes
    }

    fn variable_names(&self) -> impl Iterator<Item = &str> {
        let given = self.group.overrides.iter().chain(&self.topology.variables).map(|it| &it.name);
        let defined = self.class.iter().flat_map(|class| &class.variables).map(|it| &it.name);
        given.chain(defined).map(|name| name.as_str())
    }

    /// The group's override wins over the topology's value, and that over the class's default.
    fn setting(&self, name: &str) -> Setting<'_> {
        let mut given = self.group.overrides.iter().chain(&self.topology.variables);
        if let Some(variable) = given.find(|variable| variable.name.as_str() == name) {
            return Setting { value: variable.value.known(), location: &variable.value.location };
        }
        let default = self.class.as_ref().and_then(|class| class.variable(name)?.default.known());
        Setting { value: default, location: &self.topology.variables.location }
    }
}
