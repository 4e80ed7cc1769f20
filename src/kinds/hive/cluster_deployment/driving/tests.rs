use super::*;

fn at(time: &str) -> Timestamp {
    format!("2027-01-04T{time}:00Z").parse().unwrap()
}

/// Installed at 08:00 and Ready since 09:10, with `changes`.
fn deployment(changes: Value) -> Value {
    let mut deployment = json!({
        "metadata": {"name": "dev", "namespace": "lab"},
        "spec": {
            "installed": true,
            "platform": {"gcp": {"credentialsSecretRef": {"name": "cloud"}}},
            "clusterMetadata": {"infraID": "dev-x1"},
        },
        "status": {"installedTimestamp": at("08:00")},
    });
    store(&mut deployment, &Report::of(&PowerStatus::settled(Power::Running)), "09:10");
    json_patch::merge(&mut deployment, &changes);
    deployment
}

fn store(deployment: &mut Value, report: &Report, time: &str) {
    let status = report.write(deployment, at(time)).unwrap().body["status"].clone();
    json_patch::merge(&mut deployment["status"], &status);
}

fn told(deployment: &Value, sync: Option<&Value>, time: &str) -> String {
    match next_action(deployment, sync, at(time)) {
        Action::LeaveAlone => "left alone".to_owned(),
        Action::Report(report, _) => format!("{} {}", report.state, report.conditions[0].reason),
        Action::PutToSleep(_) => "put to sleep".to_owned(),
        Action::Drive(intent, _) => format!("driven to {:?}", intent.wanted.unwrap()),
    }
}

#[test]
fn annotations_and_platforms_decide_whether_machines_are_driven() {
    let annotated = |key: &str, value| json!({"metadata": {"annotations": {key: value}}});
    let azure = json!({"platform": {"gcp": null, "azure": {}}});
    let cases = [
        (json!({}), "driven to Hibernating"),
        (annotated(RECONCILE_PAUSE, "true"), "left alone"),
        (annotated(RECONCILE_PAUSE, "yes"), "driven to Hibernating"),
        (annotated(RELOCATE, "hub/outgoing"), "left alone"),
        (annotated(POWER_PAUSE, "1"), "Unknown PowerStatePaused"),
        (annotated(flags::FAKE_CLUSTER, "true"), "Hibernating Hibernating"),
        (annotated(INFRA_DISABLED, "true"), "driven to Hibernating"),
        (
            json!({"metadata": {"annotations": {INFRA_DISABLED: "t"}}, "spec": azure}),
            "Running Unsupported",
        ),
        (json!({"spec": {"platform": {"gcp": null, "none": {}}}}), "Running Unsupported"),
        (json!({"spec": {"installed": false}}), "Unknown Initialized"),
        (
            json!({"metadata": {"deletionTimestamp": at("10:00")}}),
            "Unknown ClusterDeploymentDeleted",
        ),
    ];
    for (changes, expected) in cases {
        let mut deployment = deployment(changes.clone());
        deployment["spec"]["powerState"] = HIBERNATING.into();
        assert_eq!(told(&deployment, None, "12:00"), expected, "{changes}");
    }
}

#[test]
fn a_new_cluster_stays_up_ten_minutes_for_its_sync_sets() {
    let deployment = deployment(json!({"spec": {"powerState": HIBERNATING}}));
    let synced = json!({"status": {"firstSuccessTime": at("08:02")}});
    assert_eq!(
        told(&deployment, Some(&json!({})), "08:09"),
        "SyncSetsNotApplied SyncSetsNotApplied"
    );
    assert_eq!(told(&deployment, Some(&json!({})), "08:10"), "driven to Hibernating");
    assert_eq!(told(&deployment, Some(&synced), "08:09"), "driven to Hibernating");
    assert_eq!(told(&deployment, None, "08:09"), "driven to Hibernating");
}

#[test]
fn the_timer_counts_from_the_latest_of_install_claim_and_readiness() {
    let due = |pool: Value| {
        let spec = json!({"hibernateAfter": "2h", "clusterPoolRef": pool});
        timer(&deployment(json!({"spec": spec})), at("10:00"))
    };
    let claimed = |time| json!({"poolName": "p", "claimName": "c", "claimedTimestamp": at(time)});
    assert_eq!(due(Value::Null), Some(at("11:10")));
    assert_eq!(due(claimed("09:00")), Some(at("11:10")));
    assert_eq!(due(claimed("09:30")), Some(at("11:30")));
    assert_eq!(due(json!({"poolName": "p"})), None);
}

#[test]
fn each_resume_earns_a_full_period_and_a_stuck_one_is_put_back_to_sleep() {
    let mut deployment = deployment(json!({"spec": {"hibernateAfter": "2h"}}));
    assert_eq!(told(&deployment, None, "11:09"), "driven to Running");
    assert_eq!(told(&deployment, None, "11:10"), "put to sleep");
    let mut enter = |phase, time| {
        store(
            &mut deployment,
            &Report::of(&PowerStatus::new(phase, Reason::ProviderError, "")),
            time,
        );
        timer(&deployment, at(time))
    };
    assert_eq!(enter(Phase::Hibernating, "11:15"), None);
    assert_eq!(enter(Phase::WaitingForNodes, "14:00"), Some(at("16:30")));
    assert_eq!(enter(Phase::Running, "14:05"), Some(at("16:05")));
    assert_eq!(enter(Phase::WaitingForNodes, "14:50"), Some(at("16:30")));
    assert_eq!(enter(Phase::Running, "14:55"), Some(at("16:30")));
    // As while power changes are paused.
    assert_eq!(enter(Phase::Unknown, "15:00"), None);
    assert_eq!(enter(Phase::Running, "18:00"), Some(at("20:00")));
}

#[test]
fn an_unchanged_report_causes_no_write() {
    let report = Report::of(&PowerStatus::settled(Power::Running));
    assert!(report.write(&deployment(json!({})), at("23:00")).is_none());
}

#[test]
fn a_pool_times_each_wait_from_its_own_beginning() {
    let mut deployment = deployment(json!({}));
    let mut enter = |phase, time| {
        store(
            &mut deployment,
            &Report::of(&PowerStatus::new(phase, Reason::ProviderError, "")),
            time,
        );
        StoredStatus::read(&deployment).condition(HIBERNATING_CONDITION).transitioned_at()
    };
    assert_eq!(enter(Phase::WaitingForNodes, "14:00"), Some(at("14:00")));
    assert_eq!(enter(Phase::WaitingForClusterOperators, "14:10"), Some(at("14:00")));
    assert_eq!(enter(Phase::Running, "14:20"), Some(at("14:00")));
    assert_eq!(enter(Phase::Stopping, "18:00"), Some(at("14:00")));
    assert_eq!(enter(Phase::StartingMachines, "18:01"), Some(at("18:01")));
}

#[test]
fn another_api_url_counts_once_hive_has_reached_it() {
    let url = "https://private.example.test:6443";
    let with = |status: &str| {
        json!({
            "spec": {"controlPlaneConfig": {"apiURLOverride": url, "apiServerIPOverride": "192.0.2.1"}},
            "status": {"conditions": [{"type": "ActiveAPIURLOverride", "status": status}]},
        })
    };
    assert_eq!(
        api_override(&with("True")),
        ApiOverride { url: Some(url), address: "192.0.2.1".parse().ok() }
    );
    assert_eq!(api_override(&with("False")).url, None);
    assert_eq!(api_override(&json!({})), ApiOverride::default());
}
