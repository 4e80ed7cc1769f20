use serde_json::{Value, json};

use super::diagnosis::Objects;
use super::*;
use crate::engine::testing::merged;
use crate::kinds::node_config::tests::{config, host};

fn with_reason(reason: &str) -> Value {
    let condition = json!({"type": "Synced", "reason": reason, "message": "so it is"});
    merged(config(json!({})), json!({"status": {"conditions": [condition]}}))
}

fn with_status(state: &str, status: Value) -> Value {
    merged(
        host(state),
        json!({"spec": {"online": true, "bmc": {"credentialsName": "copy"}}, "status": status}),
    )
}

fn causes(objects: &Objects) -> String {
    objects.diagnose().causes.iter().map(|it| format!("{} / {}\n", it.why, it.fix)).collect()
}

fn only(objects: &Objects) -> Server {
    <[_; 1]>::try_from(objects.diagnose().servers).unwrap()[0].clone()
}

#[test]
fn trouble_comes_first_and_a_node_config_is_one_with_its_host() {
    let mut fleet = Fleet::default();
    let failed = with_status("registering", json!({"errorType": "registration error"}));
    for (name, reason, host) in [
        ("a", Some("Synced"), Some(host("provisioned"))),
        ("b", Some("Queued"), Some(host("provisioned"))),
        ("c", None, Some(host("inspecting"))),
        ("d", Some("ProvisioningHeld"), None),
        ("e", Some("Synced"), Some(failed)),
    ] {
        let named = |object| {
            merged(
                object,
                json!({"metadata": {"name": name}, "spec": {"consumerRef": {"name": name}}}),
            )
        };
        reason.into_iter().for_each(|it| fleet.add(NODE_CONFIG, &named(with_reason(it))));
        host.into_iter().for_each(|it| fleet.add(HOST, &named(it)));
    }
    let rows = fleet
        .servers()
        .into_iter()
        .map(|it| format!("{} {} {:?} {}", it.name, it.kind, it.health, it.state));
    let expected = [
        "e NodeConfig Failed registering",
        "d NodeConfig Blocked no host",
        "c BareMetalHost Busy inspecting",
        "b NodeConfig Queued provisioned",
        "a NodeConfig Fine provisioned",
    ];
    assert_eq!(Vec::from_iter(rows), expected);
}

#[test]
fn the_time_in_a_state_comes_from_its_own_operation() {
    let at = |hour: u8| format!("2026-01-01T0{hour}:00:00Z");
    let history = json!({"provision": {"start": at(1), "end": at(2)}, "register": {"start": at(3), "end": at(4)}});
    for (state, hour) in
        [("provisioning", 1), ("provisioned", 2), ("registering", 3), ("available", 4)]
    {
        let host = with_status(state, json!({"operationHistory": history}));
        assert_eq!(
            only(&Objects { host, ..Objects::default() }).since,
            at(hour).parse().ok(),
            "{state}"
        );
    }
}

#[test]
fn a_refused_login_names_the_users_own_secret_and_never_the_password() {
    let error =
        json!({"errorType": "registration error", "errorMessage": "ipmitool hunter2 failed"});
    let secrets =
        [("copy".to_owned(), json!({"data": {"username": "YQ==", "password": "aHVudGVyMg=="}}))]
            .into();
    let objects = Objects {
        config: with_reason("Synced"),
        host: with_status("registering", error),
        secrets,
        ..Objects::default()
    };
    let expected = "Metal3 reports registration error: ipmitool *** failed / check the user name and \
        password in Secret login, then the BMC's address and certificate\n";
    assert_eq!(causes(&objects), expected);
}

#[test]
fn each_cause_is_told_and_a_ready_server_has_none() {
    let ready = || Objects {
        config: with_reason("Synced"),
        host: with_status("provisioned", json!({})),
        ..Objects::default()
    };
    assert_eq!(causes(&ready()), "");
    let with_host = |patch| Objects { host: merged(ready().host, patch), ..ready() };
    let annotated = |key: &str| with_host(json!({"metadata": {"annotations": {key: "nights"}}}));
    let failed_turn = json!({"metadata": {"labels": {"nodegate.io/turn": "taken"}}, "status": {"errorType": "provisioning error"}});
    for (objects, expected) in [
        (annotated("nodegate.io/held-by"), "nodegate resume nights -n lab"),
        (annotated("baremetalhost.metal3.io/paused"), "the host is paused"),
        (with_host(json!({"spec": {"online": false}})), "set to be off"),
        (with_host(json!({"status": null})), "has not taken up"),
        (with_host(failed_turn), "the rollout waits for it"),
        (Objects { config: with_reason("Queued"), ..ready() }, "Queued: so it is"),
        (Objects { config: config(json!({})), ..ready() }, "has not yet acted"),
        (
            Objects { secrets: [("copy".into(), Value::Null)].into(), ..ready() },
            "Secret copy, which does not exist",
        ),
    ] {
        assert!(causes(&objects).contains(expected), "{expected} in {}", causes(&objects));
    }
}

#[test]
fn hardware_is_as_its_last_workflow_and_its_bmc_say() {
    let object =
        |name: &str, rest| merged(json!({"metadata": {"namespace": "lab", "name": name}}), rest);
    let workflow = |day: u8, state: &str| {
        let action = json!({"name": "write", "state": state, "message": "no disk", "environment": {"IMG_URL": "http://u:p@h.example.test/a"}});
        let rest = json!({
            "metadata": {"creationTimestamp": format!("2026-01-0{day}T00:00:00Z")},
            "spec": {"hardwareRef": "h1"},
            "status": {"state": state, "tasks": [{"actions": [action]}]},
        });
        object(&format!("w{}", 9 - day), rest)
    };
    let mut objects = Objects {
        hardware: object("h1", json!({"spec": {"bmcRef": {"name": "m1"}}})),
        machine: object("m1", json!({"status": {"powerState": "on"}})),
        workflows: vec![workflow(1, "STATE_SUCCESS")],
        ..Objects::default()
    };
    let server = only(&objects);
    assert_eq!(
        (&*server.state, server.power, &*server.image),
        ("provisioned", "on", "http://***@h.example.test/a")
    );
    assert_eq!(causes(&objects), "");
    objects.workflows.push(workflow(2, "FAILED"));
    assert_eq!(only(&objects).error, "workflow failed");
    assert!(causes(&objects).contains(r#"w7 ended as failed at action "write": no disk"#));
    objects.machine["status"]["conditions"] = json!([{"type": "Contactable", "status": "False"}]);
    assert_eq!(only(&objects).error, "BMC unreachable");
}

#[test]
fn a_custom_deploy_method_takes_the_place_of_an_image() {
    let said = |state, wanted: Option<&str>, online: bool| {
        let status = json!({"provisioning": {"customDeploy": {"method": "install"}}});
        let spec = json!({"image": null, "customDeploy": {"method": wanted}, "online": online});
        let host = merged(with_status(state, status), json!({"spec": spec}));
        causes(&Objects { host, ..Objects::default() })
    };
    assert_eq!(said("provisioned", Some("install"), true), "");
    assert!(said("provisioned", Some("install"), false).contains("to switch it on: kubectl"));
    for other in [Some("other"), None] {
        assert!(said("provisioned", other, true).contains("about to erase"));
    }
}

#[test]
fn a_command_that_lets_metal3_erase_the_server_says_so() {
    let paused = json!({"metadata": {"annotations": {"baremetalhost.metal3.io/paused": ""}}});
    let installed = |url: &str| json!({"provisioning": {"image": {"url": url}}});
    for (host, erases) in [
        (merged(with_status("provisioned", json!({})), paused.clone()), false),
        (merged(with_status("provisioned", installed("other")), paused.clone()), true),
        (merged(with_status("", json!({})), paused), true),
        (host("provisioned"), false),
        (host("available"), true),
    ] {
        let said = causes(&Objects { host, ..Objects::default() });
        assert!(said.contains("kubectl") && said.contains("may erase") == erases, "{said}");
    }
}

#[test]
fn a_paused_host_that_is_being_deleted_is_not_to_be_unpaused() {
    let annotations = json!({"baremetalhost.metal3.io/paused": ""});
    let metadata = json!({"annotations": annotations, "deletionTimestamp": "2027-01-01T00:00:00Z"});
    let host = merged(with_status("", json!({})), json!({"metadata": metadata}));
    let said = causes(&Objects { host, ..Objects::default() });
    assert!(said.contains("finalizers") && !said.contains("paused-"), "{said}");
}

#[test]
fn a_refused_login_is_not_said_to_be_tried_again() {
    let said = |reason: &str| {
        let mut config = with_reason("PreflightFailed");
        let conditions = config["status"]["conditions"].as_array_mut().unwrap();
        conditions.push(json!({"type": "BmcAccepted", "status": "False", "reason": reason}));
        causes(&Objects { config, ..Objects::default() })
    };
    assert!(said("Failed").contains("the check is repeated"));
    let refused = said("LoginRefused");
    assert!(!refused.contains("repeated") && refused.contains("in Secret login,"), "{refused}");
    assert!(refused.contains("n1 -n lab --overwrite nodegate.io/retry="), "{refused}");
}

#[test]
fn the_controllers_commands_are_for_the_cluster_that_was_asked_about() {
    let mut config = with_reason("ProvisioningHeld");
    config["status"]["conditions"][0]["message"] = json!("nodegate waits for `nodegate adopt n1`");
    let objects = Objects { config, cluster_flags: " --context=east".into(), ..Objects::default() };
    let expected = "ProvisioningHeld: nodegate waits for `nodegate adopt n1 --context=east` / \n";
    assert_eq!(causes(&objects), expected);
}
