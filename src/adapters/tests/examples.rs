//! Tries every provider on a small cluster, which is `shared.yaml` with the provider's example.

use serde_json::{Value, json};

use super::shape_of;
use crate::adapters::{PROVIDERS, Provider, adapter_for, convert};
use crate::apis::ApiVersion;
use crate::config::Config;
use crate::engine::examples::nested;
use crate::engine::testing::merged;
use crate::engine::{Change, Member, ObjectSet};
use crate::model::facts::Facts;
use crate::model::group::{Group, WorkerSort};
use crate::model::{AnyPart, Id, Role};
use crate::neighbours::Neighbours;
use crate::policy::{Count, FieldPath, Json, Mismatch, SPEC};
use crate::syntax::document;

fn parse(yaml: &str) -> Vec<Value> {
    let in_lab = |object| merged(object, json!({"metadata": {"namespace": "lab"}}));
    let documents = document::parse(yaml).into_iter();
    documents.map(|it| in_lab(it.expect("an example must be valid YAML").value)).collect()
}

/// An object of the provider's example takes the place of the shared one of its kind and name.
fn cluster_of(provider: &Provider) -> Vec<Value> {
    let (infrastructure, distribution) = match &provider.facts {
        Facts::Infrastructure(facts) => (facts.kind_stem, "Kubeadm"),
        Facts::Distribution(facts) => ("Docker", facts.kind_stem),
        Facts::NotNeeded => ("Docker", "Kubeadm"),
    };
    let shared = include_str!("shared.yaml")
        .replace("INFRASTRUCTURE", infrastructure)
        .replace("DISTRIBUTION", distribution);
    let own = parse(provider.example);
    let mut objects = parse(&shared);
    objects.retain(|shared| own.iter().all(|own| Id::of(own) != Id::of(shared)));
    objects.extend(own);
    objects
}

fn name_of(provider: &Provider) -> &'static str {
    match &provider.facts {
        Facts::Infrastructure(facts) => facts.kind_stem,
        Facts::Distribution(facts) => facts.kind_stem,
        Facts::NotNeeded => provider.adapters[0].resource.group,
    }
}

fn set_of<'a>(old: &[Value], new: &[Value], config: &'a Config) -> ObjectSet<'a, &'static str> {
    let members = |objects: &[Value]| objects.iter().map(|it| Member::new("", it)).collect();
    let now = "2027-01-01T12:00:00Z".parse().unwrap();
    ObjectSet::new(members(new), members(old), true, config, now)
}

/// Each effect as `Action NAME COUNT`.
fn plan(old: &[Value], new: &[Value]) -> String {
    let config = Config::default();
    let set = set_of(old, new, &config);
    let lines = set.plan().into_iter().map(|crate::engine::Planned { member, effect }| {
        let count = match effect.machines {
            Count::Exactly(count) => count.to_string(),
            Count::AtMost(count) => format!("≤{count}"),
            Count::Unknown => "?".to_owned(),
        };
        format!("{:?} {} {count}", effect.action, member.object.unpack().name())
    });
    Vec::from_iter(lines).join(", ")
}

/// Each row has the old edits and the new edits of the provider's control plane, and the plan.
/// Edits are merge patches, each under a dotted path.
#[track_caller]
pub(in crate::adapters) fn assert_control_plane_plans(provider: &Provider, rows: &Value) {
    let edited = |edits: &Value| {
        let mut objects = cluster_of(provider);
        let control_plane = objects.iter_mut().find(|it| it.text("kind").ends_with("ControlPlane"));
        let control_plane = control_plane.unwrap();
        for (path, value) in edits.as_object().unwrap() {
            json_patch::merge(control_plane, &nested(path, value.clone()));
        }
        objects
    };
    for row in rows.as_array().unwrap() {
        assert_eq!(plan(&edited(&row[0]), &edited(&row[1])), row[2], "{row}");
    }
}

/// Fails with all that `faults_of` says of any object. It is also given the object's whole cluster.
#[track_caller]
fn assert_of_each_object(faults_of: impl Fn(&Value, &[Value]) -> Vec<String>) {
    let mut faults = Vec::new();
    for provider in PROVIDERS {
        let cluster = cluster_of(provider);
        for object in &cluster {
            let (kind, name) = (object.text("kind"), object.name());
            let place = format!("in the example of {}, {kind} {name}", name_of(provider));
            faults.extend(faults_of(object, &cluster).iter().map(|it| format!("{place}: {it}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The demands that are not met.
fn unmet(demands: &[(bool, &str)]) -> Vec<String> {
    demands.iter().filter(|(is_met, _)| !is_met).map(|(_, demand)| (*demand).to_owned()).collect()
}

#[test]
fn an_example_has_each_kind_that_has_an_adapter() {
    for provider in PROVIDERS {
        let cluster = cluster_of(provider);
        for resource in provider.adapters.iter().map(|adapter| adapter.resource) {
            let (api_version, kind) = (resource.api_version(), resource.kind);
            let is_there =
                cluster.iter().any(|it| it["kind"] == kind && it["apiVersion"] == *api_version);
            assert!(is_there, "add a {kind} of {api_version} to {}'s example", name_of(provider));
        }
    }
}

#[test]
fn each_object_satisfies_its_schema() {
    assert_of_each_object(|object, _| {
        let Some(adapter) = adapter_for(object.group(), object.text("kind")) else {
            return Vec::new();
        };
        let version = ApiVersion::of(object).name();
        let Some(shape) = adapter.resources().find(|it| it.version == version).and_then(shape_of)
        else {
            return vec!["write it in a version that has an adapter and a schema".into()];
        };
        let mut faults = Vec::new();
        shape.check(object.at("spec"), SPEC, &mut |path, mismatch| {
            let fault = match mismatch {
                Mismatch::WrongType { expected, .. } => format!("must be {expected}"),
                Mismatch::UnknownField { .. } => "is not in the CRD".into(),
                Mismatch::Violation(violation) => violation.requirement.to_string(),
                Mismatch::Null => "must have a value".into(),
            };
            faults.push(format!("{} {fault}", FieldPath::from(path)));
        });
        faults
    });
}

#[test]
fn check_finds_nothing() {
    let config = Config::default();
    assert_of_each_object(|object, cluster| {
        let set = set_of(&[], cluster, &config);
        let member = &set.members[cluster.iter().position(|it| it == object).unwrap()];
        let verdict = set.judge(member, Change { new: &member.object.unpack(), old: None });
        verdict.iter().flat_map(|verdict| &verdict.findings).map(ToString::to_string).collect()
    });
}

#[test]
fn each_group_finds_its_template_and_its_cluster() {
    let config = Config::default();
    assert_of_each_object(|object, cluster| {
        let part = convert(object);
        let Some(group) = Group::of(&part) else { return Vec::new() };
        let set = set_of(&[], cluster, &config);
        let neighbours = Neighbours::new(set.context().lookup);
        // A pool names the provider's own pool, which is no template.
        let has_template = if group.is(WorkerSort::Pool) {
            group.machine_template.target().and_then(|id| neighbours.get(&id)).is_some()
        } else {
            neighbours.machine_template_of(group).is_some()
        };
        unmet(&[
            (has_template, "let it name the machine template `nodes`, and read that reference"),
            (neighbours.cluster_of(group).is_some(), "make it part of the Cluster `edge`"),
        ])
    });
}

#[test]
fn another_machine_template_replaces_exactly_the_machines_of_its_group() {
    assert_of_each_object(|object, cluster| {
        let part = convert(object);
        let Some(group) = Group::of(&part) else { return Vec::new() };
        let name = FieldPath::from(&group.machine_template.name).to_string();
        let renamed = merged(object.clone(), nested(&name, json!("another")));
        let with_renamed = cluster.iter().map(|it| if it == object { &renamed } else { it });
        let planned = plan(cluster, &Vec::from_iter(with_renamed.cloned()));
        let expected = if group.is(WorkerSort::Set) {
            format!("Deferred {} 0", group.name())
        } else {
            format!("Replace {} {}", group.name(), group.size.most())
        };
        unmet(&[(planned == expected, &format!("the plan is {planned:?}, and not {expected:?}"))])
    });
}

/// An adapter that reads a real field, but the wrong one, would switch checks off in silence.
#[test]
fn an_adapter_reads_what_its_role_is_for() {
    assert_of_each_object(|object, _| {
        if adapter_for(object.group(), object.text("kind")).is_none() {
            return Vec::new();
        }
        match convert(object) {
            AnyPart::AddressPool(pool) => {
                unmet(&[(!pool.ranges.is_empty(), "give it addresses, and read them")])
            }
            AnyPart::Group(group) => unmet(&[
                (group.size.wanted().is_some(), "give it a number of machines, and read that"),
                (group.version.is_set(), "give it a version of Kubernetes, and read that"),
            ]),
            AnyPart::InfrastructureCluster(cluster) => {
                unmet(&[(cluster.endpoint.is_set(), "give it an endpoint, and read that")])
            }
            AnyPart::InfrastructureMachine(machine) => {
                unmet(&[(machine.server.is_some(), "give it a server, and read its name")])
            }
            AnyPart::MachineTemplate(template) => unmet(&[(
                template.image.is_any(&["ubuntu"]),
                "give it an image with `ubuntu` in its name, and read that",
            )]),
            // The tests of the rules and of `plan` show what is read for these roles.
            AnyPart::Bootstrap(_)
            | AnyPart::Class(_)
            | AnyPart::Cluster(_)
            | AnyPart::ControlPlaneTemplate(_)
            | AnyPart::HealthCheck(_)
            | AnyPart::Machine(_)
            | AnyPart::MachineData(_)
            | AnyPart::Other(_) => Vec::new(),
        }
    });
}
