//! What holds for every kind, whatever is sent. The objects are its examples, mutated.

mod filters;
pub(super) mod mutation;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use serde_json::{Value, json};

use self::mutation::{member, mutate, odd_text, pick, rounds, some_item, splice};
use super::examples::{self, Example};
use super::testing::Case;
use super::{KINDS, Validator};
use crate::kinds::cluster_api::guard::ALL_RULES;
use crate::kinds::cluster_api::guard::tests::world::worlds;
use crate::policy::{Admission, Finding, Json, defaulted_fields};

const MARKER: &str = "hunter2";

/// `render` is there to show these, though a finding may not quote them.
const RENDERED: &[&str] =
    &["spec.cloudInitCommands", "spec.files.content", "spec.users.sshAuthorizedKeys"];

/// A providerSpec is secret for its credentials. These choose from a list, and are quoted.
const CHOICES: &[&str] = &["cloudprovider", "operatingsystem"];

/// nodegate's own annotations are set whatever the caller sent.
const MANAGED: &str = "/metadata/annotations/nodegate.io/";

/// The one default inside a list. Tinkerbell's CRD refuses an object without it.
const REQUIRED_IN_A_LIST: &str = "[].virtualMediaAction.kind";

struct Sample<'a> {
    validator: &'a Validator,
    /// Of the spec.
    schema: &'a Value,
    example: &'a Example,
    old: Option<Value>,
    new: Value,
}

impl Sample<'_> {
    fn case(&self) -> Case {
        surround(self.example, self.old.clone(), self.new.clone())
    }
}

fn surround(example: &Example, old: Option<Value>, new: Value) -> Case {
    let case = match old {
        Some(old) => Case::update(old, new),
        None => Case::create(new),
    };
    // A mutated object may have no counterpart in the newer version.
    let case = example.config.iter().fold(case.in_this_version_only(), Case::config);
    example.with.iter().flatten().cloned().fold(case, Case::with)
}

/// Tries `property` on creates and updates of each kind, and shows the first that fails per kind.
fn for_samples(is_wanted: fn(&Validator) -> bool, property: impl Fn(&mut Rng, &mut Sample<'_>)) {
    let mut failures = Vec::new();
    for validator in KINDS.iter().filter(|validator| is_wanted(validator)) {
        let (file, schema) = (examples::of(validator).unwrap(), &validator.shape.to_openapi());
        let mut sides = Vec::new();
        for example in file.rules.values() {
            let objects = [&example.good, &example.bad].map(|side| side.apply(&file.base));
            // The examples of size limits would take most of the time.
            let small = objects.into_iter().filter(|object| object.to_string().len() < 8192);
            sides.extend(small.map(|object| (example, object)));
        }
        for seed in 0..rounds(100) {
            let rng = &mut Rng::with_seed(seed);
            let (example, new) = pick(rng, &sides).clone();
            let mut sample = Sample { validator, schema, example, old: None, new };
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                vary(rng, &mut sample, &file.base);
                property(rng, &mut sample);
            }));
            if outcome.is_err() {
                let Sample { old, new, .. } = sample;
                failures.push(format!("seed {seed}\nold: {}\nnew: {new}", json!(old)));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn vary(rng: &mut Rng, sample: &mut Sample<'_>, base: &Value) {
    if rng.bool() {
        let old = sample.example.old.as_ref().map_or(sample.new.clone(), |old| old.apply(base));
        let mut old = surround(sample.example, None, old).stored();
        // It may have been stored while nodegate was not there.
        if rng.u8(..4) == 0 {
            mutate(rng, &mut old, sample.schema);
        }
        // An edit starts from what is stored, and an apply from the manifest.
        if rng.bool() {
            sample.new = old.clone();
        }
        sample.old = Some(old);
    }
    mutate(rng, &mut sample.new, sample.schema);
}

/// [`Case`] itself checks that the patch gives the defaulted object, that defaulting is
/// idempotent and that each finding's rule is declared.
#[test]
fn any_object_is_judged_and_keeps_what_its_author_wrote() {
    let has_own_rules = |kind: &Validator| kind.profile.admission != Admission::EveryMachine;
    for_samples(has_own_rules, |_, sample| {
        let case = sample.case();
        let ours = defaulted_fields(&sample.new);
        let ours = ours.iter().map(|field| format!("/{}", field.to_string().replace('.', "/")));
        let exempt = Vec::from_iter(ours.chain([MANAGED.to_owned()]));
        let mut changed = Vec::new();
        list_changes(&sample.new, &case.stored(), "", &mut changed);
        for (pointer, written) in changed {
            // To a Go type, these mean that the field is absent.
            let is_unset = sample.validator.profile.definition.is_none()
                && [json!(""), json!([])].contains(written);
            let is_exempt = exempt.iter().any(|prefix| pointer.starts_with(prefix));
            assert!(is_unset || is_exempt, "defaulting changed {pointer}");
        }
        if case.verdict().allowed() {
            drop(case.rendering());
        }
        case.verdict_on_audit();
        case.verdict_on_delete();
    });
}

#[test]
fn the_guard_of_machines_reports_only_by_its_own_rules_whatever_the_objects_hold() {
    for seed in 0..rounds(400) {
        let rng = &mut Rng::with_seed(seed);
        let mut world = pick(rng, &worlds()).with_topology();
        let old = pick(rng, &world.objects).clone();
        let (id, mut new) = (format!("{} {}", old.text("kind"), old.name()), old.clone());
        mutate(rng, &mut new, &Value::Null);
        let others = world.objects.iter_mut().filter(|other| **other != old);
        others.for_each(|other| (0..rng.u8(..2)).for_each(|_| mutate(rng, other, &Value::Null)));
        for verdict in [world.update_to(&id, &new), world.deletion_of(&old)] {
            let is_own = |found: &Finding| ALL_RULES.concat().contains(&&*found.rule);
            assert!(verdict.findings.iter().all(is_own), "seed {seed}");
        }
    }
}

fn list_changes<'v>(from: &'v Value, to: &Value, at: &str, found: &mut Vec<(String, &'v Value)>) {
    match (from, to) {
        (Value::Object(members), Value::Object(_)) => {
            for (name, member) in members {
                list_changes(member, &to[name], &format!("{at}/{name}"), found);
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (index, (item, other)) in items.iter().zip(others).enumerate() {
                list_changes(item, other, &format!("{at}/{index}"), found);
            }
        }
        _ if from.is_null() || from == to => {}
        _ => found.push((at.to_owned(), from)),
    }
}

/// An apply replaces a list as a whole, so a tool that compares it with the manifest would never
/// see the two agree.
#[test]
fn no_default_is_stored_inside_a_list() {
    let has_defaults = |validator: &Validator| validator.profile.admission.mutates();
    for_samples(has_defaults, |_, sample| {
        let mut added = Vec::new();
        list_additions(sample.new.at("spec"), sample.case().stored().at("spec"), "", &mut added);
        added.retain(|field| field.contains("[]") && !field.ends_with(REQUIRED_IN_A_LIST));
        assert_eq!(added, [""; 0]);
    });
}

/// The members that `to` has and `from` lacks, with `[]` for each list on the way.
fn list_additions(from: &Value, to: &Value, at: &str, found: &mut Vec<String>) {
    match (from, to) {
        (Value::Object(_), Value::Object(members)) => {
            for (name, member) in members {
                list_additions(&from[name], member, &format!("{at}.{name}"), found);
            }
        }
        (Value::Array(items), Value::Array(others)) => {
            for (item, other) in items.iter().zip(others) {
                list_additions(item, other, &format!("{at}[]"), found);
            }
        }
        _ if from == to => {}
        _ => found.push(at.to_owned()),
    }
}

/// The topology controller replaces machines if a dry run differs from what is stored, so the
/// result must be the same whether nodegate is up or down.
#[test]
fn a_template_of_a_topology_is_stored_as_its_class_gives_it() {
    let template = |machine: Value, defaulted: Option<&str>| {
        json!({
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
            "kind": "AzureMachineTemplate",
            "metadata": {
                "name": "workers",
                "labels": {"topology.cluster.x-k8s.io/owned": ""},
                "annotations": {"nodegate.io/defaulted": defaulted},
            },
            "spec": {"template": {"spec": machine}},
        })
    };
    let record = Some("spec.template.spec.additionalTags.site");
    let old = template(json!({"additionalTags": {"site": "lab"}}), record);
    let mut new = template(json!({"dataDisks": [{"nameSuffix": "a", "diskSizeGB": 64}]}), None);
    assert_eq!(Case::update(old.clone(), new.clone()).stored(), new);

    new["metadata"]["labels"] = json!({});
    let by_hand = Case::update(old, new).stored();
    assert_eq!(by_hand.text("spec.template.spec.additionalTags.site"), "lab");
}

#[test]
fn a_secret_is_in_no_finding_and_no_masked_rendering() {
    let has_secrets = |validator: &Validator| !validator.profile.secret_fields.is_empty();
    for_samples(has_secrets, |rng, sample| {
        let field = pick(rng, sample.validator.profile.secret_fields);
        let path = Vec::from_iter(field.split('.').skip(1));
        let holder = sample.old.as_mut().filter(|_| rng.u8(..4) == 0).unwrap_or(&mut sample.new);
        plant(rng, &mut holder["spec"], sample.schema, &path);

        let case = sample.case();
        let messages = case.messages();
        assert!(!messages.contains(MARKER), "{field} is quoted: {messages}");
        if case.verdict().allowed() && !RENDERED.contains(field) {
            let Ok(rendering) = case.rendering() else { return };
            let texts = Vec::from_iter(rendering.sections.iter().map(|section| &section.text));
            let shown = json!([texts, rendering.objects]).to_string();
            assert!(!shown.contains(MARKER), "{field} is rendered: {shown}");
        }
    });
}

/// Puts the marker in a text at or below `path`, making whatever is missing on the way.
fn plant(rng: &mut Rng, value: &mut Value, schema: &Value, path: &[&str]) {
    let names = value.as_object().into_iter().flatten().map(|(name, _)| name.clone());
    let names = Vec::from_iter(names.filter(|name| !CHOICES.contains(&&*name.to_lowercase())));
    let name = path.first().map(ToString::to_string).or(rng.choice(names));
    match (name, value) {
        (_, value) if schema.text("type") == "array" => {
            let item = some_item(rng, value);
            plant(rng, item, &schema["items"], path);
        }
        (Some(name), value) => {
            let rest = path.get(1..).unwrap_or_default();
            plant(rng, member(value, &name), &schema["properties"][&name], rest);
        }
        (None, Value::String(text)) => splice(rng, text, MARKER),
        (None, Value::Object(members)) => drop(members.insert("token".to_owned(), json!(MARKER))),
        (None, value) => *value = json!(odd_text(rng) + MARKER),
    }
}
