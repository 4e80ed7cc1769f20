use serde_json::json;

use crate::engine::testing::{Case, merged};
use crate::kinds::tinkerbell::tests::{MAC, hardware, in_use, object, template, workflow};
use crate::policy::{Caller, Origin};

#[test]
fn a_worker_in_capitals_is_denied_only_if_no_agent_can_have_that_id() {
    let case = || Case::create(workflow(json!({"hardwareMap": {"device_1": MAC.to_uppercase()}})));
    let (plain, server) = (template("", ""), hardware("/dev/sda"));
    let mut scripted = server.clone();
    scripted["spec"]["interfaces"][0]["netboot"]["ipxe"] = json!({"contents": "#!ipxe"});
    for (case, verb) in [
        (case().with(plain.clone()).with(server.clone()), "deny"),
        (case().with(template(".device_1", ".device_1 | lower")).with(server), "warn"),
        (case().with(plain.clone()).with(scripted), "warn"),
    ] {
        case.finds_once_settled(&[&format!("{verb} workflow-worker spec.hardwareMap[device_1]")]);
    }
    case().with(plain).finds(&["warn workflow-worker spec.hardwareMap[device_1]"]);
}

#[test]
fn an_incomplete_workflow_is_denied_only_where_every_release_fails_it() {
    let without_hardware = |mode: &str, disabled: bool| {
        workflow(
            json!({"hardwareRef": null, "disabled": disabled, "bootOptions": {"bootMode": mode}}),
        )
    };
    let (denied, warned) = (
        "deny workflow-hardware-required spec.hardwareRef",
        "warn workflow-hardware-required spec.hardwareRef",
    );
    let (enabled, disabled) =
        (without_hardware("netboot", false), without_hardware("netboot", true));
    Case::create(enabled.clone()).finds(&[denied]);
    Case::create(disabled.clone()).finds(&[warned]);
    Case::update(disabled, enabled).finds(&[denied]);
    Case::create(without_hardware("a-forks-mode", false)).finds(&[warned]);
    let netboot = workflow(json!({"bootOptions": {"bootMode": "netboot"}}));
    Case::create(merged(netboot, json!({"metadata": {"name": "a".repeat(56)}})))
        .finds(&["warn workflow-name-length metadata.name"]);
}

#[test]
fn a_worker_should_be_the_agent_id_that_the_hardware_gives() {
    let named = merged(hardware("/dev/sda"), json!({"spec": {"agentID": "one"}}));
    let case = |worker: &str| {
        Case::create(workflow(json!({"hardwareMap": {"device_1": worker}}))).with(named.clone())
    };
    case(MAC).finds(&["warn workflow-worker spec.hardwareMap[device_1]"]);
    case("one").is_clean();
}

#[test]
fn an_iso_url_needs_the_servers_mac_address() {
    let case = |url: &str| {
        Case::create(workflow(json!({"bootOptions": {"bootMode": "isoboot", "isoURL": url}})))
    };
    for url in ["http://192.0.2.1/iso/hook.iso", "http://192.0.2.1/:macAddress/hook.iso"] {
        case(url).finds(&["warn iso-url-placeholder spec.bootOptions.isoURL"]);
    }
    case(&format!("http://192.0.2.1/iso/{MAC}/hook.iso")).is_clean();
}

#[test]
fn something_must_restart_a_server_that_gets_an_image() {
    let environment = json!({"DEST_DISK": "/dev/sda", "IMG_URL": "https://example.test/os.raw"});
    let action = json!({"name": "a", "image": "example.test/image2disk", "timeout": 9, "environment": environment});
    let task = json!({"name": "t", "worker": MAC, "actions": [action]});
    let data = json!({"name": "w", "global_timeout": 90, "tasks": [task]});
    let only_image = object("Template", json!({"data": format!("{data:#}")}));
    let case =
        |options| Case::create(workflow(json!({"bootOptions": options}))).with(only_image.clone());
    case(json!({})).finds(&["warn action-restart-missing spec.templateRef"]);
    let cycle = json!([{"powerAction": "cycle"}]);
    let actions = json!({"preparingActions": cycle, "postActions": cycle});
    case(json!({"bootMode": "customboot", "custombootConfig": actions})).is_clean();
}

#[test]
fn only_files_are_told_that_the_hardwares_bmc_is_missing() {
    let case = |bmc: &str| {
        let machine =
            json!({"apiVersion": "bmc.tinkerbell.org/v1alpha1", "metadata": {"name": bmc}});
        Case::create(workflow(json!({"bootOptions": {"bootMode": "netboot"}})))
            .with(template("", ""))
            .with(merged(hardware("/dev/sda"), json!({"spec": {"bmcRef": {"name": "bmc"}}})))
            .with(merged(object("Machine", json!({})), machine))
    };
    case("other").in_file().finds(&["warn reference-dangling spec.bootOptions.bootMode"]);
    case("bmc").in_file().is_clean();
    case("other").is_clean();
    case("other").caller(Caller::strict(Origin::Stored)).is_clean();
}

#[test]
fn a_workflow_with_a_status_reinstalls_only_if_it_is_created_again() {
    let finished = merged(workflow(json!({})), json!({"status": {"state": "SUCCESS"}}));
    let case = |workflow| Case::create(workflow).with(in_use()).with(template("", ""));
    case(finished.clone()).finds(&["deny wipe-guard spec.hardwareRef"]);
    case(finished.clone()).in_file().is_clean();
    for stored in [finished, workflow(json!({}))] {
        case(stored).caller(Caller::strict(Origin::Stored)).is_clean();
    }
}
