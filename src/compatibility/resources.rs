//! Stored custom resources lose no field, and mean what they meant: an upgrade reinstalls no
//! server, switches no machine and restarts no pod.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{THEN, stored};
use crate::apis::metal3::HOST;
use crate::checks::confirmation::was_installed_here;
use crate::config::Config;
use crate::engine::testing::merged;
use crate::engine::{definitions, revalidate};
use crate::hibernation::Power;
use crate::kinds::hibernation_request::timeline::{Timeline, Wish, WishSource};
use crate::kinds::hibernation_request::{HibernationRequestSpec, hive};
use crate::kinds::kubermatic::machine_controller::MachineControllerSpec;
use crate::kinds::kubermatic::machine_controller::drift::is_ours;
use crate::kinds::kubermatic::machine_controller::stack::ControllerStack;
use crate::kinds::node_config::plan::{self, Inputs, Need, Next, Observed, Preflight};
use crate::kinds::node_config::rollout::Turns;
use crate::policy::{Json, Object, Verb, Write, defaulted_fields};

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

/// The part of `value` that `schema` declares. The schema is made from the Rust types.
fn declared(value: &Value, schema: &Value) -> Value {
    let member = |name| schema["properties"].get(name).or(schema.get("additionalProperties"));
    match (value, schema.text("type")) {
        (Value::Object(members), "object") => {
            members.iter().filter_map(|(k, v)| Some((k, declared(v, member(k)?)))).collect()
        }
        (Value::Array(items), "array") => {
            items.iter().map(|item| declared(item, &schema["items"])).collect()
        }
        (Value::String(_), "string") | (Value::Bool(_), "boolean") => value.clone(),
        (Value::Number(_), "integer") => value.clone(),
        _ => Value::Null,
    }
}

#[test]
fn each_resource_is_admitted_whole() {
    let names =
        ["node-config", "hibernation-request", "hibernation-request-hive", "machine-controller"];
    for object in names.map(stored) {
        let (defaulted, refusal) = revalidate(&object, &Config::default(), THEN);
        assert_eq!(refusal, None);
        assert_eq!(defaulted["spec"], object["spec"]);
        let listed = object.annotation("nodegate.io/defaulted").unwrap().split(',');
        let read = defaulted_fields(&object);
        assert_eq!(Vec::from_iter(read.iter().map(|f| f.to_string())), Vec::from_iter(listed));

        let crds = definitions();
        let crd = crds.iter().find(|crd| crd.text("spec.names.kind") == object.text("kind"));
        let versions = crd.unwrap().list("spec.versions");
        let version = versions.iter().find(|version| version.text("name") == "v1alpha1").unwrap();
        for part in ["spec", "status"] {
            let schema = version.at("schema.openAPIV3Schema.properties").at(part);
            assert_eq!(declared(&object[part], schema), object[part]);
        }
    }
}

/// The stored NodeConfig with `change`, its provisioned host and its Secrets.
fn server(change: Value) -> Observed {
    let secrets = ["login-secret", "bmc-secret", "user-data-secret"].map(stored);
    Observed {
        config: merged(stored("node-config"), change),
        host: Some(stored("host")),
        secrets: secrets.into_iter().map(|secret| (secret.name().to_owned(), secret)).collect(),
        turns: Some(Turns { holders: Vec::new(), limit: 1, is_current: true }),
        ..Observed::default()
    }
}

/// The stored host, which is asleep, after its resume.
fn awake_host() -> Value {
    merged(
        stored("host"),
        json!({"metadata": {"annotations": {"reboot.metal3.io/nodegate": null}}}),
    )
}

/// Follows the plan, in a cluster that is not confirmed, to its first write to a host. A status
/// and the claim of a turn change nothing for the server, so it goes on past those.
fn write_to_host(observed: &mut Observed) -> Option<Write> {
    let (defaulted, refusal) = revalidate(&observed.config, &Config::default(), THEN);
    let inputs = Inputs {
        defaulted,
        refusal,
        rival: None,
        is_confirmed: false,
        hold_provisioning: false,
        preflight: Preflight::Off,
        now: THEN,
    };
    for _ in 0..10 {
        match plan::next(observed, &inputs) {
            Next::Rest => return None,
            Next::Find(Need::DryRun(write)) => observed.note_dry_run(&write, None),
            Next::Find(_) => panic!("the turns are given, and preflight is off"),
            Next::Do(step) if step.write.body.label("nodegate.io/turn") == Some("claimed") => {
                json_patch::merge(observed.host.as_mut().unwrap(), &step.write.body);
            }
            Next::Do(step) if step.write.resource == HOST => return Some(step.write),
            Next::Do(step) => {
                assert_eq!(step.write.verb, Verb::MergeStatus);
                json_patch::merge(&mut observed.config, &step.write.body);
            }
        }
    }
    panic!("the plan never ends");
}

#[test]
fn a_provisioned_server_is_left_alone_and_confirms_its_cluster() {
    let mut observed = server(json!({}));
    assert!(write_to_host(&mut observed).is_none() && observed.is_synced());
    let conditions = observed.config.list("status.conditions");
    assert!(conditions.iter().all(|condition| condition.text("status") == "True"));
    assert!(was_installed_here(&stored("host")));
}

#[test]
fn consent_that_was_used_stays_used() {
    let image = json!({"spec": {"image": {"url": "https://images.example.test/next.qcow2"}}});
    assert!(write_to_host(&mut server(image.clone())).is_none());
    assert!(write_to_host(&mut Observed { host: None, ..server(json!({})) }).is_none());

    let raised = server(merged(image, json!({"spec": {"reprovision": 3}})));
    let raised = Observed { host: Some(awake_host()), ..raised };
    let write = write_to_host(&mut raised.clone()).unwrap();
    assert_eq!(write.body.text("spec.image.url"), "https://images.example.test/next.qcow2");

    let copy = merged(stored("host"), json!({"metadata": {"uid": "restored"}}));
    let mut restored = Observed { host: Some(copy), ..raised };
    for secret in ["worker-1", "worker-1-bmc-secret"] {
        let secret = restored.secrets.get_mut(secret).unwrap();
        secret["metadata"]["ownerReferences"][0]["uid"] = json!("restored");
    }
    assert_eq!(write_to_host(&mut restored).unwrap().body.get("spec"), None);
}

#[test]
fn a_reinstallation_under_way_is_finished() {
    let emptied = json!({
        "metadata": {"annotations": {"nodegate.io/reinstalling": "true"}},
        "spec": {"image": null},
        "status": {"provisioning": {"state": "available", "image": null}},
    });
    let mut observed =
        Observed { host: Some(merged(stored("host"), emptied)), ..server(json!({})) };
    assert_eq!(
        write_to_host(&mut observed).unwrap().body["spec"]["image"],
        stored("host")["spec"]["image"]
    );
}

#[test]
fn a_host_that_nodegate_created_goes_with_its_node_config() {
    let mut deleted = server(json!({"metadata": {"deletionTimestamp": THEN}}));
    assert_eq!(write_to_host(&mut deleted).unwrap().verb, Verb::Delete);
}

#[test]
fn a_request_keeps_its_override_and_the_ticks_since_its_baseline() {
    let request = stored("hibernation-request");
    let spec = HibernationRequestSpec::deserialize(&request["spec"]).unwrap();
    // Were its digest not recognised, the baseline would move to this Saturday.
    let saturday = at("2026-12-26T12:00:00Z");
    let timeline = Timeline::as_stored(&request, &spec, saturday);
    assert_eq!(timeline.wanted(THEN), Some(Power::Hibernating));
    assert_eq!(
        timeline.wish(at("2026-12-25T18:00:00Z")),
        Some(Wish { power: Power::Running, source: WishSource::Spec })
    );
    let friday_evening = WishSource::Tick(at("2026-12-25T19:00:00Z"));
    assert_eq!(
        timeline.wish(saturday),
        Some(Wish { power: Power::Hibernating, source: friday_evening })
    );
}

#[test]
fn a_wish_that_hive_has_had_is_not_passed_on_again() {
    let (request, deployment) = (stored("hibernation-request-hive"), stored("cluster-deployment"));
    let pass_on = |cause| {
        hive::pass_on(&request, Wish { power: Power::Hibernating, source: cause }, &deployment)
    };
    assert!(pass_on(WishSource::Spec).is_none());

    let time = at("2027-01-04T19:00:00Z");
    for (cause, digest) in [
        (WishSource::Tick(time), "4abe45c9d368ace0"),
        (WishSource::Override { until: Some(time) }, "52c6116eb367187e"),
    ] {
        let write = pass_on(cause).unwrap();
        assert_eq!(write.body.annotation("nodegate.io/power-request"), Some(digest));
    }
}

#[test]
fn a_stack_keeps_its_pods() {
    let raw = &stored("machine-controller");
    let object = Object { spec: MachineControllerSpec::deserialize(&raw["spec"]).unwrap(), raw };
    let sources = [
        json!({"data": {"kubeconfig": "bm90IGEga3ViZWNvbmZpZw=="}}),
        json!({"data": {"TOKEN": "bm90LWEtcmVhbC10b2tlbg=="}}),
        json!({"data": {"ca-bundle.pem": "none"}}),
    ];
    let inputs = std::iter::zip(object.spec.inputs(), &sources);
    let inputs = Vec::from_iter(inputs.map(|(input, source)| input.content(Some(source)).unwrap()));
    let workload = ControllerStack(&object).workload(&inputs, &stored("stack-serving")["data"]);
    for mut live in ["stack-serving", "stack-controller", "stack-webhook"].map(stored) {
        let derived = workload.iter().find(|derived| {
            derived.object.name() == live.name() && derived.resource.kind == live.text("kind")
        });
        assert_eq!(derived.unwrap().write(Some(&live)).map(|write| write.body), None);
        // As after a restore from backup.
        live["metadata"]["ownerReferences"].take();
        assert!(is_ours(&live, "lab"));
    }
}
