//! The chart and `nodegate webhooks` agree on which writes wait while nodegate is down.

use serde_json::{Value, json};

use super::helm::{every_kind, merged, of_kind, render};
use super::{items, printed, text};
use crate::harness::HOME_NAMESPACE;

/// The webhooks of the chart with every kind, having checked that the command prints the same.
#[track_caller]
fn webhooks(config: Value, runs_controllers: bool) -> Vec<Value> {
    let switch = json!({"enabled": runs_controllers});
    let controllers =
        json!({"nodeConfig": switch, "hibernationRequest": switch, "machineController": switch});
    let rendered =
        render(&merged(every_kind(), &json!({"config": config, "controllers": controllers})));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    let configurations = printed(&[
        "webhooks",
        "--service=nodegate",
        &format!("--namespace={HOME_NAMESPACE}"),
        &format!("--config={}", file.path().display()),
        if runs_controllers { "--controllers=all" } else { "--controllers=none" },
    ]);
    for expected in &configurations {
        let found = &of_kind(&rendered, text(&expected["kind"]))[0]["webhooks"];
        assert_eq!(items(found).len(), items(&expected["webhooks"]).len(), "{config}");
        for (found, expected) in items(found).iter().zip(items(&expected["webhooks"])) {
            assert_eq!(found, expected, "{config}");
        }
    }
    configurations.iter().flat_map(|it| items(&it["webhooks"])).cloned().collect()
}

#[test]
fn modes_and_trusted_users_give_the_same_webhooks_as_the_command() {
    let modes = json!({"prod": "enforce", "lab": "warn", "dev": "warn"});
    let by_label = json!({"namespaces": ["lab"], "selector": {"matchLabels": {"life": "short"}}});
    for config in [
        json!({"guard": {"trustedUsers": ["installer"]}}),
        json!({"namespaceModes": modes}),
        json!({"mode": "warn", "namespaceModes": modes}),
        json!({"mode": "warn", "namespaceModes": modes, "rules": {"deletion-guard": "deny"}}),
        json!({"mode": "warn", "namespaceModes": modes, "rules": {"wipe-guard": "deny"}}),
        json!({"guard": {"rollouts": "deny", "exempt": [{"namespaces": ["ci"]}, by_label]}}),
    ] {
        for runs_controllers in [true, false] {
            let all = webhooks(config.clone(), runs_controllers);
            assert!(all.iter().any(|it| it["name"] == "open.nodeconfigs.nodegate.io"), "{config}");
        }
    }
}

#[test]
fn in_warn_mode_only_the_kinds_whose_controllers_need_the_access_check_fail_closed() {
    let closed = |runs_controllers| {
        let all = webhooks(json!({"mode": "warn"}), runs_controllers);
        let closed = all.iter().filter(|it| it["failurePolicy"] == "Fail");
        Vec::from_iter(closed.map(|it| text(&it["rules"][0]["resources"][0]))).join(" ")
    };
    assert_eq!(closed(true), ["nodeconfigs hibernationrequests machinecontrollers"; 2].join(" "));
    assert_eq!(closed(false), "");
}

#[test]
fn a_guard_that_is_set_to_deny_fails_closed_in_warn_mode_too() {
    let all = webhooks(json!({"mode": "warn", "rules": {"deletion-guard": "deny"}}), false);
    let policy = |name: &str| &all.iter().find(|it| it["name"] == name).unwrap()["failurePolicy"];
    assert_eq!(policy("guard.machines.nodegate.io"), "Fail");
    for only_warns in ["metal3machinetemplates", "scale.guard.machines", "edit.guard.machines"] {
        assert_eq!(policy(&format!("{only_warns}.nodegate.io")), "Ignore");
    }
    let of_hosts = all.iter().filter(|it| it["name"] == "guard.baremetalhosts.nodegate.io");
    let [hold, guard] = of_hosts.collect::<Vec<_>>()[..] else { panic!("one of each is wanted") };
    assert_eq!(hold["failurePolicy"], "Ignore");
    assert!(
        guard["matchConditions"]
            .to_string()
            .contains("request.operation == 'DELETE' || request.?n")
    );
}
