//! The one emulated AWS account, as its administrator sees it.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write, pipe};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

use crate::harness::{Process, cloud_port, project_path};

static MOTO: LazyLock<Mutex<(PipeWriter, BufReader<PipeReader>, Process)>> = LazyLock::new(|| {
    const SET_UP: &str = r#"run: export NODEGATE_TEST_MOTO="$(scripts/fetch-moto)""#;
    let ((stdin, calls), (replies, stdout)) = (pipe().unwrap(), pipe().unwrap());
    let mut python = Command::new(std::env::var_os("NODEGATE_TEST_MOTO").expect(SET_UP));
    python.arg(project_path("tests/integration/hibernation/aws/emulator.py"));
    // The developer's own keys, profile and proxy stay out of it.
    python.arg(cloud_port("aws").to_string()).env_clear().stdin(stdin).stdout(stdout);
    Mutex::new((calls, BufReader::new(replies), Process::spawn(&mut python)))
});

/// Calls boto3.
#[track_caller]
pub(super) fn call(service: &str, operation: &str, arguments: Value) -> Value {
    let mut line = String::new();
    {
        let mut moto = MOTO.lock().unwrap();
        writeln!(moto.0, "{}", json!([service, operation, arguments])).unwrap();
        moto.1.read_line(&mut line).unwrap();
    }
    let reply: Value = serde_json::from_str(&line).expect("moto has ended");
    assert!(reply["Failure"].is_null(), "{operation}: {reply}");
    reply
}

/// The policy that the manual gives, less its condition: moto cannot evaluate resource tags.
pub(super) fn documented_policy() -> String {
    let page = std::fs::read_to_string(project_path("docs/hibernation/aws.md")).unwrap();
    let policy = page.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    let mut policy: Value = serde_json::from_str(policy).unwrap();
    policy["Statement"][1].as_object_mut().unwrap().remove("Condition").unwrap();
    policy.to_string()
}

pub(super) fn policy_of(statement: Value) -> String {
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

/// Makes a user, and returns its keys as a Secret holds them.
pub(super) fn user(name: &str, policy: &str) -> Value {
    call("iam", "create_user", json!({"UserName": name}));
    let policy = json!({"UserName": name, "PolicyName": "p", "PolicyDocument": policy});
    call("iam", "put_user_policy", policy);
    let key = &call("iam", "create_access_key", json!({"UserName": name}))["AccessKey"];
    json!({"aws_access_key_id": key["AccessKeyId"], "aws_secret_access_key": key["SecretAccessKey"]})
}

fn tag(infra_id: &str, value: &str) -> Value {
    json!({"Key": format!("kubernetes.io/cluster/{infra_id}"), "Value": value})
}

/// Launches an instance and returns its ID. `ownership` is `owned` or `shared`.
pub(super) fn launch(infra_id: &str, ownership: &str, is_spot: bool) -> Value {
    let tags = json!([{"ResourceType": "instance", "Tags": [tag(infra_id, ownership)]}]);
    let mut launch = json!({
        "ImageId": "ami-12345678", "InstanceType": "m5.large", "MinCount": 1, "MaxCount": 1,
        "TagSpecifications": tags,
    });
    if is_spot {
        launch["InstanceMarketOptions"] = json!({"MarketType": "spot"});
    }
    call("ec2", "run_instances", launch)["Instances"][0]["InstanceId"].take()
}

/// The states of the instances with the cluster's tag, oldest first.
pub(super) fn states(infra_id: &str) -> Vec<Value> {
    let filter = json!({"Name": "tag-key", "Values": [tag(infra_id, "")["Key"]]});
    let reply = call("ec2", "describe_instances", json!({"Filters": [filter], "MaxResults": 1000}));
    let reservations = reply["Reservations"].as_array().unwrap().iter();
    let instances = reservations.flat_map(|one| one["Instances"].as_array().unwrap());
    instances.map(|instance| instance["State"]["Name"].clone()).collect()
}

/// Makes a group of two instances, named after its cluster.
pub(super) fn create_group(name: &str) {
    let launch = json!({"LaunchConfigurationName": name, "ImageId": "ami-12345678", "InstanceType": "m5.large"});
    call("autoscaling", "create_launch_configuration", launch);
    let mut tag = tag(name, "owned");
    tag["PropagateAtLaunch"] = true.into();
    let group = json!({
        "AutoScalingGroupName": name, "LaunchConfigurationName": name, "Tags": [tag],
        "MinSize": 0, "MaxSize": 3, "DesiredCapacity": 2, "AvailabilityZones": ["eu-west-1a"],
    });
    call("autoscaling", "create_auto_scaling_group", group);
}

/// One field of each item in one of a group's lists.
pub(super) fn of_group(name: &str, list: &str, field: &str) -> Vec<Value> {
    let names = json!({"AutoScalingGroupNames": [name]});
    let reply = call("autoscaling", "describe_auto_scaling_groups", names);
    let items = reply["AutoScalingGroups"][0][list].as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}
