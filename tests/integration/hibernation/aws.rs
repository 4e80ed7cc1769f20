//! EC2 and Auto Scaling, against moto with its checks of signatures and policies on.

mod moto;
pub(super) mod spot;

use serde_json::{Value, json};

use self::moto::{call, documented_policy, launch, of_group, policy_of, states, user};
use super::{is_held_up_by, reaches, request, store_secret, want};
use crate::harness::{Cluster, Namespace};

/// A namespace whose Secret `aws` may do what the manual asks for, and no more.
fn namespace_for(infra_id: &str) -> Namespace {
    let ns = Cluster::shared().namespace();
    store_secret(&ns, "aws", user(infra_id, &documented_policy()));
    ns
}

/// Creates a request, named after its cluster. `target` holds the optional fields.
fn ask(ns: &Namespace, infra_id: &str, mut target: Value, power_state: &str) {
    target["region"] = "eu-west-1".into();
    target["infraID"] = infra_id.into();
    target["credentialsSecretRef"] = json!({"name": "aws"});
    ns.create(&request(infra_id, json!({"aws": target}), power_state)).succeeded();
}

fn withdraw(ns: &Namespace, name: &str) {
    ns.delete(&format!("hib/{name}")).succeeded();
    ns.wait_until_gone(&format!("hib/{name}"));
}

#[test]
fn a_cluster_sleeps_and_wakes_alone_once_its_key_is_right() {
    for (infra_id, ownership) in [("dev", "owned"), ("dev", "shared"), ("dev-2", "owned")] {
        launch(infra_id, ownership, false);
    }
    let (ns, keys) = (Cluster::shared().namespace(), user("dev", &documented_policy()));
    let mut wrong = keys.clone();
    wrong["aws_secret_access_key"] = "mistyped".into();
    store_secret(&ns, "aws", wrong);
    ask(&ns, "dev", json!({}), "Hibernating");
    let status = is_held_up_by(&ns, "dev", "InvalidCredentials").to_string();
    assert!(status.contains("AuthFailure") && !status.contains("mistyped"), "{status}");

    store_secret(&ns, "aws", keys);
    assert_eq!(reaches(&ns, "dev", "Hibernating")["machines"]["total"], 1);
    assert_eq!(states("dev"), ["stopped", "running"]);
    assert_eq!(states("dev-2"), ["running"]);

    want(&ns, "dev", "Running");
    reaches(&ns, "dev", "Running");
    assert_eq!(states("dev"), ["running", "running"]);
}

#[test]
fn a_role_is_assumed_with_its_external_id() {
    launch("lent", "owned", false);
    let ns = Cluster::shared().namespace();
    let may_assume = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": "*"});
    store_secret(&ns, "aws", user("hub", &policy_of(may_assume)));
    let hub = call("iam", "get_user", json!({"UserName": "hub"}));
    let trust = policy_of(json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": hub["User"]["Arn"]},
        "Condition": {"StringEquals": {"sts:ExternalId": "agreed"}},
    }));
    let role =
        call("iam", "create_role", json!({"RoleName": "r", "AssumeRolePolicyDocument": trust}));
    let policy = json!({"RoleName": "r", "PolicyName": "p", "PolicyDocument": documented_policy()});
    call("iam", "put_role_policy", policy);
    let assuming = |id| json!({"assumeRole": {"roleARN": role["Role"]["Arn"], "externalID": id}});

    ask(&ns, "lent", assuming("other"), "Hibernating");
    let status = is_held_up_by(&ns, "lent", "PermissionDenied").to_string();
    assert!(status.contains("sts:AssumeRole") && !status.contains("arn:"), "{status}");
    withdraw(&ns, "lent");
    ask(&ns, "lent", assuming("agreed"), "Hibernating");
    reaches(&ns, "lent", "Hibernating");
    assert_eq!(states("lent"), ["stopped"]);
}

#[test]
fn spot_prevents_sleep_unless_it_may_be_terminated() {
    launch("cheap", "owned", false);
    let spot = launch("cheap", "owned", true);
    let ns = namespace_for("cheap");
    ask(&ns, "cheap", json!({}), "Hibernating");
    let status = is_held_up_by(&ns, "cheap", "CannotStop");
    let outstanding = status["machines"]["outstanding"].as_array().unwrap();
    let blocker = outstanding.iter().find(|machine| machine["name"] == spot).unwrap();
    assert!(blocker["message"].as_str().unwrap().contains("spot instance"), "{status}");
    assert_eq!(states("cheap"), ["running", "running"]);

    withdraw(&ns, "cheap");
    ask(&ns, "cheap", json!({"spot": "Terminate"}), "Hibernating");
    reaches(&ns, "cheap", "Hibernating");
    assert_eq!(states("cheap"), ["stopped", "terminated"]);
}

#[test]
fn a_scaling_group_is_suspended_and_a_later_request_restores_it() {
    moto::create_group("pool");
    let owners = json!({"AutoScalingGroupName": "pool", "ScalingProcesses": ["AZRebalance"]});
    call("autoscaling", "suspend_processes", owners);
    let members = of_group("pool", "Instances", "InstanceId");
    let suspended = || of_group("pool", "SuspendedProcesses", "ProcessName");
    let is_tagged =
        || of_group("pool", "Tags", "Key").contains(&json!("nodegate.io/suspended/pool"));
    let ns = namespace_for("pool");
    ask(&ns, "pool", json!({}), "Hibernating");
    reaches(&ns, "pool", "Hibernating");
    assert_eq!(states("pool"), ["stopped", "stopped"]);
    assert_eq!((suspended().len(), is_tagged()), (8, true));

    let verdict = json!({"InstanceId": members[0], "HealthStatus": "Unhealthy"});
    call("autoscaling", "set_instance_health", verdict);
    withdraw(&ns, "pool");
    ask(&ns, "pool", json!({}), "Running");
    reaches(&ns, "pool", "Running");
    assert_eq!(states("pool"), ["running", "running"]);
    assert_eq!((suspended(), is_tagged()), (vec![json!("AZRebalance")], false));
    assert_eq!(of_group("pool", "Instances", "HealthStatus"), ["Healthy", "Healthy"]);
    assert_eq!(of_group("pool", "Instances", "InstanceId"), members);
}

#[test]
fn a_group_with_a_member_outside_the_target_is_left_alone() {
    moto::create_group("mixed");
    let outsider = launch("neighbour", "owned", false);
    let attach = json!({"AutoScalingGroupName": "mixed", "InstanceIds": [outsider]});
    call("autoscaling", "attach_instances", attach);
    let ns = namespace_for("mixed");
    ask(&ns, "mixed", json!({}), "Hibernating");
    let status = is_held_up_by(&ns, "mixed", "CannotStop").to_string();
    assert!(status.contains(outsider.as_str().unwrap()), "{status}");
    assert_eq!(states("mixed"), ["running", "running"]);
    assert!(of_group("mixed", "SuspendedProcesses", "ProcessName").is_empty());
}

#[test]
fn more_instances_than_fit_a_page_sleep_without_auto_scaling_permissions() {
    for _ in 0..101 {
        launch("large", "owned", false);
    }
    let ns = Cluster::shared().namespace();
    let actions = ["ec2:DescribeInstances", "ec2:StopInstances"];
    let policy = policy_of(json!({"Effect": "Allow", "Action": actions, "Resource": "*"}));
    store_secret(&ns, "aws", user("large", &policy));
    ask(&ns, "large", json!({}), "Hibernating");
    assert_eq!(reaches(&ns, "large", "Hibernating")["machines"]["stopped"], 101);
    assert_eq!(states("large"), ["stopped"; 101]);
}
