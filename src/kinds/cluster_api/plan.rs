//! What a change does to a group of machines: a control plane, a deployment or a pool.

mod kubeadm;
pub(super) mod topology;

use serde_json::Value;

use super::review::is_generated;
use super::{deployment, machines};
use crate::apis::stack::Stack;
use crate::checks::autoscaler;
use crate::policy::{
    Action, Count, Effect, Field, FieldPath, Json, Origin, Path, Transition, Trigger, differences,
};

const FUTURE_ONLY: &str =
    "only future machines get it; to roll it out, give the template a new name";

pub(super) fn stacks<'a>(change: &Transition<'a>, object: &'a Value) -> [Stack<'a>; 2] {
    [change.before, change.after].map(|lookup| Stack::new(lookup, Origin::File, object.namespace()))
}

/// For every kind of Cluster API and its providers that says nothing itself.
pub(crate) fn of_any_provider(change: &Transition<'_>) -> Vec<Effect> {
    let Some(object) = change.new.or(change.old).filter(|it| !is_generated(it)) else {
        return Vec::new();
    };
    let (kind, [_, after]) = (object.text("kind"), stacks(change, object));
    let has_machines = machines::template_reference(&Field::root(object.at("spec"))).is_set();
    let is_converted =
        change.old.is_some_and(|old| old.at("apiVersion") != object.at("apiVersion"));
    match kind {
        "Machine"
            if change.new.is_none()
                && object.owners().iter().all(|owner| owner.text("kind") == "Cluster") =>
        {
            vec![Effect::on(object, Action::Wipe, &[])]
        }
        "Machine" => Vec::new(),
        _ if has_machines => of_group(change),
        _ if is_converted || !after.referring("ClusterClass", object).is_empty() => Vec::new(),
        _ if kind.ends_with("Template") => {
            Vec::from_iter(Effect::deferred(change.changes(&["spec"]), FUTURE_ONLY))
        }
        _ if kind.ends_with("IPPool") => of_pool(change),
        _ => Vec::new(),
    }
}

pub(crate) fn of_pool(change: &Transition<'_>) -> Vec<Effect> {
    Vec::from_iter(Effect::deferred(
        change.changes(&["spec"]),
        "machines keep the addresses that they have",
    ))
}

/// How many machines a group or a topology's pool has.
pub(crate) fn size(group: &Value, keys: autoscaler::Keys) -> Count {
    let written = group
        .at("spec.replicas")
        .as_u64()
        .or(group.at("replicas").as_u64())
        .map(|count| count.min(1 << 20));
    let [_, max] = keys;
    match (group.at("status.replicas").as_u64(), group.annotation(max)) {
        (Some(running), _) => Count::Exactly(running.min(1 << 20)),
        (None, Some(max)) => max.parse::<u32>().map_or(Count::Unknown, |max| {
            Count::AtMost(written.unwrap_or_default().max(max.into()))
        }),
        (None, None) => Count::Exactly(written.unwrap_or(1)),
    }
}

/// What a group's two states mean for its machines, given what `rolls` them. Each machine counts once.
pub(crate) fn scale_and_roll(
    states: [Option<&Value>; 2],
    keys: autoscaler::Keys,
    replicas: FieldPath,
    rolls: Vec<Trigger>,
) -> Vec<Effect> {
    let none = Vec::<Trigger>::new;
    let (before, old, new) = match states {
        [None, Some(new)] => return vec![Effect::new(Action::Install, size(new, keys), none())],
        [Some(old), None] => return vec![Effect::new(Action::Wipe, size(old, keys), rolls)],
        [Some(old), Some(new)] => (size(old, keys), old, new),
        [None, None] => return Vec::new(),
    };
    let written = |group: &Value| {
        group
            .at("spec.replicas")
            .as_u64()
            .or(group.at("replicas").as_u64())
            .map(|count| count.min(1 << 20))
    };
    // A count that is dropped falls back to 1, unless the autoscaler has the group.
    let wanted = written(new)
        .or((!autoscaler::is_set(new, keys)).then_some(1))
        .filter(|_| written(old) != written(new));
    let (mut effects, mut staying) = (Vec::new(), before);
    let like_before = |count| {
        if matches!(before, Count::Exactly(_)) {
            Count::Exactly(count)
        } else {
            Count::AtMost(count)
        }
    };
    match before.most().zip(wanted) {
        Some((had, wanted)) if wanted < had => {
            effects.push(Effect::new(Action::Wipe, like_before(had - wanted), [replicas]));
            staying = like_before(wanted);
        }
        Some((had, wanted)) if wanted > had => {
            effects.push(Effect::new(Action::Install, like_before(wanted - had), [replicas]))
        }
        None if wanted.is_some() => {
            effects.push(Effect::new(Action::Wipe, Count::Unknown, [replicas]))
        }
        _ => {}
    }
    effects.extend((!rolls.is_empty()).then(|| Effect::new(Action::Replace, staying, rolls)));
    effects.retain(|effect| effect.machines.most() != Some(0));
    effects
}

/// The field, under any of its spellings, if its value differs.
fn changed(old: &Field<'_>, new: &Field<'_>) -> Option<FieldPath> {
    let plain = |field: &Field<'_>| field.str().trim_start_matches('v').to_owned();
    (plain(old) != plain(new)).then(|| new.into())
}

fn changed_reference(old: &Field<'_>, new: &Field<'_>) -> Option<FieldPath> {
    let group = |reference: &Field<'_>| {
        reference.any(&["apiGroup", "apiVersion"]).str().split('/').next().map(str::to_owned)
    };
    let field = ["name", "kind"]
        .into_iter()
        .find(|key| old.text(key) != new.text(key))
        .map(|key| FieldPath::from(&new.get(key)));
    field.or((group(old) != group(new)).then(|| new.into()))
}

/// A time after which older machines are replaced, or a lifetime of their certificates.
pub(super) fn forced<'a>(old: &Field<'a>, new: &Field<'a>) -> Vec<FieldPath> {
    let each = [["rolloutAfter", "rollout.after"], ["rolloutBefore", "rollout.before"]]
        .into_iter()
        .map(|names| (old.any(&names), new.any(&names)));
    each.filter(|(old, new)| new.is_set() && old.value != new.value)
        .map(|(_, new)| (&new).into())
        .collect()
}

fn of_group(change: &Transition<'_>) -> Vec<Effect> {
    let Some(group) = change.old.or(change.new) else { return Vec::new() };
    let [before, after] = stacks(change, group);
    let lost =
        before.cluster_of(group).filter(|cluster| after.get("Cluster", cluster.name()).is_none());
    let new = change.new.filter(|_| lost.is_none());
    let (mut rolls, mut doubt) = (Vec::new(), None);
    if let Some((old, new)) =
        change.old.zip(new).filter(|(old, new)| old.at("spec") != new.at("spec"))
    {
        let (was, is) = (Field::root(old).get("spec"), Field::root(new).get("spec"));
        let both = |field| (was.get(field), is.get(field));
        rolls.extend(
            [
                "version",
                "template.spec.version",
                "template.spec.failureDomain",
                "template.spec.bootstrap.dataSecretName",
            ]
            .into_iter()
            .map(both)
            .filter_map(|(old, new)| changed(&old, &new)),
        );
        rolls.extend(changed_reference(
            &machines::template_reference(&was),
            &machines::template_reference(&is),
        ));
        rolls.extend(changed_reference(
            &was.get("template.spec.bootstrap.configRef"),
            &is.get("template.spec.bootstrap.configRef"),
        ));
        rolls.extend(forced(&was, &is));
        if group.text("kind") == "KubeadmControlPlane" {
            let edits = kubeadm::changes(old, new, "spec.kubeadmConfigSpec");
            let is_in = |section: &str| {
                !edits.is_empty() && edits.iter().all(|field| field.to_string().contains(section))
            };
            doubt = [
                (".initConfiguration", 1, "at most the cluster's first machine"),
                (".joinConfiguration", u64::MAX, "perhaps not the cluster's first machine"),
            ]
            .into_iter()
            .find(|(section, ..)| rolls.is_empty() && is_in(section));
            rolls.extend(edits);
        } else if group.text("kind").ends_with("ControlPlane") && rolls.is_empty() {
            let unrolled = [
                "replicas",
                "version",
                "machineTemplate",
                "infrastructureRef",
                "infrastructureTemplate",
                "rolloutStrategy",
                "remediationStrategy",
            ];
            let names = std::collections::BTreeSet::from_iter(
                was.members()
                    .chain(is.members())
                    .map(|(name, _)| name)
                    .filter(|name| !unrolled.contains(name)),
            );
            rolls.extend(names.into_iter().flat_map(|name| {
                differences(was.value.at(name), is.value.at(name), Path::root("spec").member(name))
            }));
            doubt = Some(("", u64::MAX, "if this provider rolls for it, as most do"));
        }
    }
    let mut causes = Vec::from_iter(rolls.into_iter().map(Trigger::from));
    causes.extend(
        lost.filter(|_| change.new.is_some() && !change.is_swept)
            .map(|cluster| Trigger::in_other(&cluster, Path::root("metadata.name").into())),
    );
    let mut effects = scale_and_roll(
        [change.old, new],
        autoscaler::CLUSTER_API,
        Path::root("spec.replicas").into(),
        causes,
    );
    let is_manual = new.is_some_and(|new| {
        new.text("kind") == "MachineSet"
            || machines::strategy(&Field::root(new.at("spec")), true).text("type") == "OnDelete"
    });
    for effect in &mut effects {
        match (effect.action, doubt) {
            (Action::Replace, _) if is_manual => {
                (effect.action, effect.machines, effect.note) = (
                    Action::Deferred,
                    Count::Exactly(0),
                    "only machines that you delete are replaced".into(),
                );
            }
            (Action::Replace, Some((_, most, note))) => {
                (effect.machines, effect.note) = (
                    effect
                        .machines
                        .most()
                        .map_or(Count::Unknown, |count| Count::AtMost(count.min(most))),
                    note.into(),
                );
            }
            _ => {}
        }
        if effect.action.wipes() {
            effect.servers = servers(group, &before);
        }
    }
    effects
}

/// Those of the group's Machines, or else those that its template selects and that may be in use.
fn servers(group: &Value, stack: &Stack<'_>) -> Vec<String> {
    let cluster = stack
        .cluster_of(group)
        .map_or(group.text("spec.clusterName").to_owned(), |it| it.name().to_owned());
    let own = deployment::own_label(group);
    let named =
        machine_servers(stack, &cluster, |machine| machine.label(own) == Some(group.name()));
    if named.is_empty() {
        machines::template_of(group, stack)
            .map(|template| machines::candidates(&template, stack))
            .unwrap_or_default()
    } else {
        named
    }
}

/// For each of the cluster's Machines that is `wanted`, its server's name, or else its own.
pub(super) fn machine_servers(
    stack: &Stack<'_>,
    cluster: &str,
    wanted: impl Fn(&Value) -> bool,
) -> Vec<String> {
    let name = |machine: &Value| {
        let infrastructure = stack.follow(machine.at("spec.infrastructureRef"));
        let host = infrastructure
            .as_ref()
            .and_then(|it| it.annotation("metal3.io/BareMetalHost")?.rsplit('/').next());
        host.or(infrastructure.as_ref().and_then(|it| it.at("spec.hardwareName").as_str()))
            .unwrap_or(machine.name())
            .to_owned()
    };
    stack
        .in_cluster("Machine", cluster)
        .iter()
        .filter(|machine| wanted(machine))
        .map(|machine| name(machine))
        .collect()
}
