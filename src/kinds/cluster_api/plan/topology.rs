//! What a change to a Cluster, or to its class, does to its machines.

use serde_json::Value;

use super::{changed, forced, kubeadm, machine_servers, scale_and_roll, stacks};
use crate::apis::stack::{Object, Stack};
use crate::checks::autoscaler;
use crate::kinds::cluster_api::class::{self, Slot, patches, variables};
use crate::kinds::cluster_api::outline::is_newer;
use crate::policy::{
    Action, Count, Effect, Field, FieldPath, Json, Path, Transition, Trigger, differences,
};

type Role<'a> = (&'static str, &'a str);

const CONTROL_PLANE: Role<'static> = ("controlPlane", "");

/// The groups of a topology, each with its name and its role in the class.
fn groups(cluster: &Value) -> Vec<(&str, Role<'_>, Field<'_>)> {
    let topology = Field::root(cluster).get("spec.topology");
    let lists = class::WORKER_LISTS.into_iter().zip(["machineDeploymentClass", "machinePoolClass"]);
    let pools = lists.flat_map(|(list, role)| {
        topology
            .get(list)
            .items()
            .map(move |pool| (pool.text("name"), (role, pool.text("class")), pool))
    });
    topology
        .is_set()
        .then(|| ("", CONTROL_PLANE, topology.get("controlPlane")))
        .into_iter()
        .chain(pools)
        .collect()
}

fn slots<'a>(class: &'a Value, role: Role<'_>) -> Vec<Slot<'a>> {
    let mut slots = class::slots(&Field::root(class).get("spec"), is_newer(class));
    slots.retain(|slot| slot.role == role);
    slots
}

/// The patches that reach a role's templates, each with its definition for them.
fn patches_of<'a>(class: &'a Value, role: Role<'_>) -> Vec<(Field<'a>, Field<'a>)> {
    let (slots, patches) = (slots(class, role), Field::root(class).get("spec.patches"));
    let inline = patches.items().flat_map(|patch| {
        patch.get("definitions").items().map(move |definition| (patch.clone(), definition))
    });
    let inline = inline.filter(|(_, definition)| {
        slots.iter().any(|slot| patches::selects(definition.value.at("selector"), slot))
    });
    inline
        .chain(
            patches
                .items()
                .filter(|patch| patch.get("external").is_set())
                .map(|patch| (patch.clone(), patch.get("external"))),
        )
        .collect()
}

/// What differs in the templates of a role. `[old, new]` throughout.
fn template_changes(
    classes: [&Value; 2],
    roles: [Role<'_>; 2],
    [before, after]: &[Stack<'_>; 2],
) -> Vec<Trigger> {
    let ([old_class, new_class], [old_role, new_role]) = (classes, roles);
    let mut found = Vec::new();
    for (was, is) in slots(old_class, old_role).iter().zip(&slots(new_class, new_role)) {
        match before.follow(was.reference.value).zip(after.follow(is.reference.value)) {
            Some((old, new)) => {
                let fields = match new.text("kind") {
                    "KubeadmControlPlaneTemplate" => {
                        kubeadm::changes(&old, &new, "spec.template.spec.kubeadmConfigSpec")
                    }
                    "KubeadmConfigTemplate" if old.at("apiVersion") != new.at("apiVersion") => {
                        kubeadm::changes(&old, &new, "spec.template.spec")
                    }
                    _ => differences(
                        old.at("spec.template.spec"),
                        new.at("spec.template.spec"),
                        Path::root("spec.template.spec"),
                    ),
                };
                found.extend(fields.into_iter().map(|field| Trigger::in_other(&new, field)));
            }
            None => found.extend(
                super::changed_reference(&was.reference, &is.reference)
                    .map(|field| Trigger::in_other(new_class, field)),
            ),
        }
    }
    found
}

/// What differs in the patches of a role. Whether they then give other templates is not worked out.
fn patch_changes(
    [old_class, new_class]: [&Value; 2],
    [old_role, new_role]: [Role<'_>; 2],
) -> Option<Trigger> {
    let (old, new) = (patches_of(old_class, old_role), patches_of(new_class, new_role));
    let content = |(patch, definition): &(Field<'_>, Field<'_>)| {
        [
            patch.value.at("enabledIf").clone(),
            definition.value.get("jsonPatches").unwrap_or(definition.value).clone(),
        ]
    };
    let first = (0..old.len().max(new.len()))
        .find(|index| old.get(*index).map(content) != new.get(*index).map(content))?;
    Some(Trigger::in_other(
        new_class,
        new.get(first)
            .map_or(Path::root("spec.patches").into(), |(_, definition)| definition.into()),
    ))
}

/// A variable's value for one group, and where that is written.
fn variable(
    cluster: &Value,
    group: &Field<'_>,
    class: Option<&Object>,
    name: &str,
) -> (Value, Trigger) {
    let list = Field::root(cluster).get("spec.topology.variables");
    let find = |list: Field<'_>| {
        list.items()
            .find(|it| it.text("name") == name)
            .map(|it| (it.value.at("value").clone(), FieldPath::from(&it.get("value")).into()))
    };
    let default = class
        .and_then(|class| variables::schema(class, name))
        .map_or(Value::Null, |schema| schema.at("default").clone());
    find(group.get("variables.overrides"))
        .or(find(list.clone()))
        .unwrap_or((default, FieldPath::from(&list).into()))
}

pub(crate) fn of_cluster(change: &Transition<'_>) -> Vec<Effect> {
    let Some(cluster) = change.new.or(change.old) else { return Vec::new() };
    let stacks = stacks(change, cluster);
    let [before, after] = &stacks;
    if cluster.at("spec.topology").is_null() {
        // The groups that are in view speak for themselves.
        let is_unseen = change.old.is_some()
            && change.new.is_none()
            && before.control_plane_of(cluster).is_none();
        return Vec::from_iter(is_unseen.then(|| {
            Effect::new(Action::Wipe, Count::Unknown, Vec::<Trigger>::new())
                .noting("all of its machines")
        }));
    }
    let [old_groups, new_groups] =
        [change.old, change.new].map(|cluster| cluster.map(groups).unwrap_or_default());
    let classes = [
        change.old.and_then(|it| before.class_of(it)),
        change.new.and_then(|it| after.class_of(it)),
    ];
    let gone =
        old_groups.iter().filter(|(name, ..)| new_groups.iter().all(|(other, ..)| other != name));
    let pairs = new_groups
        .iter()
        .map(|new| (old_groups.iter().find(|old| old.0 == new.0), Some(new)))
        .chain(gone.map(|old| (Some(old), None)));
    let mut effects = Vec::new();
    for (old, new) in pairs {
        let Some((name, _, group)) = new.or(old) else { continue };
        let (mut certain, mut likely) = (Vec::<Trigger>::new(), Vec::<Trigger>::new());
        if let (Some((_, old_role, was)), Some((_, new_role, is)), Some(old_cluster)) =
            (old, new, change.old)
        {
            let (roles, [old_topology, new_topology]) = (
                [*old_role, *new_role],
                [old_cluster, cluster].map(|it| Field::root(it).get("spec.topology")),
            );
            let edits = [
                changed(&old_topology.get("version"), &new_topology.get("version")),
                changed(&was.get("failureDomain"), &is.get("failureDomain")),
            ];
            certain.extend(edits.into_iter().flatten().chain(forced(was, is)).map(Trigger::from));
            let lists = [
                was.get("variables.overrides"),
                is.get("variables.overrides"),
                old_topology.get("variables"),
                new_topology.get("variables"),
            ];
            let defined = classes
                .iter()
                .flatten()
                .flat_map(|class| class.list("spec.variables"))
                .map(|it| it.text("name"));
            let mut names = std::collections::BTreeSet::from_iter(
                lists.iter().flat_map(Field::items).map(|it| it.text("name")).chain(defined),
            );
            if let [Some(old_class), Some(new_class)] = &classes {
                certain.extend(template_changes([old_class, new_class], roles, &stacks));
                likely.extend(patch_changes([old_class, new_class], roles));
                let patches = patches_of(new_class, *new_role);
                let used = String::from_iter(patches.iter().map(|(patch, definition)| {
                    format!("{} {}", patch.text("enabledIf"), definition.value)
                }));
                names.retain(|name| {
                    used.contains(name)
                        || patches.iter().any(|(patch, _)| patch.get("external").is_set())
                });
            } else {
                let class = |topology: &Field<'_>| {
                    topology.any(&["class", "classRef.name"]).str().to_owned()
                };
                likely.extend((class(&old_topology) != class(&new_topology)).then(|| {
                    FieldPath::from(&new_topology.any(&["class", "classRef.name"])).into()
                }));
                likely.extend(changed(&was.get("class"), &is.get("class")).map(Trigger::from));
            }
            let [old_class, new_class] = classes.each_ref().map(Option::as_ref);
            let values = names.into_iter().map(|name| {
                (
                    variable(old_cluster, was, old_class, name).0,
                    variable(cluster, is, new_class, name),
                )
            });
            likely.extend(values.filter(|(old, (new, _))| old != new).map(|(_, (_, place))| place));
        } else if new.is_none() && change.new.is_some() {
            certain.push(FieldPath::from(Path::root("spec.topology.workers")).into());
        }
        let is_in_doubt = certain.is_empty();
        certain.append(&mut likely);
        for mut effect in scale_and_roll(
            [old, new].map(|it| it.map(|(.., group)| group.value)),
            autoscaler::CLUSTER_API,
            (&group.get("replicas")).into(),
            certain,
        ) {
            effect.note = if name.is_empty() {
                "the control plane".to_owned()
            } else {
                format!("pool {name}")
            };
            if effect.action == Action::Replace && is_in_doubt {
                effect.machines = effect.machines.in_doubt();
                effect.note += ", if the class's patches then give other templates";
            }
            let is_own = |machine: &Value| {
                machine.label("topology.cluster.x-k8s.io/deployment-name").unwrap_or_default()
                    == *name
            };
            effect.servers = if effect.action.wipes() {
                machine_servers(before, cluster.name(), is_own)
            } else {
                Vec::new()
            };
            effects.push(effect);
        }
    }
    effects
}

/// The Clusters that are in view speak for themselves.
pub(crate) fn of_class(change: &Transition<'_>) -> Vec<Effect> {
    let Some((old, new)) = change.old.zip(change.new) else { return Vec::new() };
    let stacks = stacks(change, new);
    if stacks.iter().any(|stack| !stack.referring("Cluster", new).is_empty()) {
        return Vec::new();
    }
    let mut roles = Vec::from_iter(
        class::slots(&Field::root(old).get("spec"), is_newer(old))
            .iter()
            .map(|slot| slot.role)
            .skip(1),
    );
    roles.dedup();
    let mut causes = Vec::from_iter(roles.into_iter().flat_map(|role| {
        template_changes([old, new], [role; 2], &stacks)
            .into_iter()
            .chain(patch_changes([old, new], [role; 2]))
    }));
    causes.dedup();
    Vec::from_iter((!causes.is_empty()).then(|| {
        Effect::new(Action::Replace, Count::Unknown, causes)
            .noting("in every Cluster of this class, of which none is in view")
    }))
}
