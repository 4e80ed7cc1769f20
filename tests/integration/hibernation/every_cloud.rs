//! What must hold on every cloud that has a fake. Each provider's module runs these.

use serde_json::Value;

use super::fake_cloud::{Account, CONFIDENTIAL, Phase, Provider};
use super::{is_held_up_by, poke, reaches, status_where, store_secret, want};
use crate::harness::{Cluster, eventually};

/// The outstanding machine of that name; null if there is none.
pub(super) fn outstanding(status: &Value, name: &str) -> Value {
    let mut all = status["machines"]["outstanding"].as_array().into_iter().flatten();
    all.find(|machine| machine["name"] == name).cloned().unwrap_or_default()
}

#[track_caller]
pub(super) fn assert_says(text: &Value, words: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(words)), "{text} lacks {words:?}");
}

pub(super) fn dev_sleeps_and_wakes_while_dev_2_keeps_running(provider: &'static Provider) {
    let account = Account::open(provider).with_cluster("dev", 5).with_cluster("dev-2", 3);
    account.books().throttling = provider.throttling.to_vec();
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    let machines = &reaches(&ns, "dev", "Hibernating")["machines"];
    assert!(machines["total"] == 5 && machines["stopped"] == 5, "{machines}");
    assert_eq!(account.phases("dev"), [Phase::Stopped; 5]);
    assert_eq!(account.phases("dev-2"), [Phase::Running; 3]);

    // Someone starts a machine behind our back.
    account.edit("dev-master-4", |vm| vm.phase = Phase::Running);
    poke(&ns, "dev");
    eventually("the drift to be repaired", || account.phases("dev") == [Phase::Stopped; 5]);

    want(&ns, "dev", "Running");
    assert_eq!(reaches(&ns, "dev", "Running")["machines"]["running"], 5);
    assert_eq!(account.phases("dev"), [Phase::Running; 5]);
    assert_eq!(account.orders("dev-master-0").len(), 2);
    assert!(account.books().throttling.is_empty());
    assert_eq!(account.books().tokens.len(), 1);
}

pub(super) fn a_resume_outlasts_a_slow_stop_and_a_late_failure(provider: &'static Provider) {
    let (slow, unlucky) = ("dev-master-0", "dev-master-1");
    let account = Account::open(provider).with_cluster("dev", 3);
    account.edit(slow, |vm| vm.is_slow = true);
    account.edit(unlucky, |vm| vm.lacks_capacity = true);
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    status_where(&ns, "dev", |status| status["machines"]["stopped"] == 2);

    want(&ns, "dev", "Running");
    let status = status_where(&ns, "dev", |status| {
        outstanding(status, unlucky)["message"].to_string().contains(provider.no_capacity)
    });
    assert_ne!(status["powerState"], "Running");
    assert!(outstanding(&status, slow).is_object(), "{status:#}");
    assert_says(&status["message"], unlucky);
    assert_eq!(account.phases("dev")[0], Phase::Stopping);

    account.edit(slow, |vm| vm.is_slow = false);
    account.edit(unlucky, |vm| vm.lacks_capacity = false);
    poke(&ns, "dev");
    let status = reaches(&ns, "dev", "Running");
    assert!(!status.to_string().contains(provider.no_capacity), "{status:#}");
    assert_eq!(account.phases("dev"), [Phase::Running; 3]);
}

pub(super) fn bad_credentials_no_machines_and_unknown_states_are_no_success(
    provider: &'static Provider,
) {
    let account = Account::open(provider);
    let ns = Cluster::shared().namespace();
    let id = account.books().id.clone();
    store_secret(&ns, "cloud", (provider.secret)(&id, false));
    account.request(&ns, "dev", "Hibernating");
    let status = is_held_up_by(&ns, "dev", "InvalidCredentials");
    assert_says(&status["message"], "not accepted");

    store_secret(&ns, "cloud", account.secret());
    assert_ne!(is_held_up_by(&ns, "dev", "NoMachines")["powerState"], "Hibernating");
    let told = format!("{status}{:?}{}", ns.list("events"), Cluster::shared_nodegate().logs());
    assert!(!told.contains(CONFIDENTIAL) && !told.contains("PRIVATE KEY"), "{told}");

    let account = account.with_cluster("other", 2);
    account.edit("other-master-0", |vm| vm.phase = Phase::Other("dreaming"));
    account.request(&ns, "other", "Hibernating");
    let status = status_where(&ns, "other", |status| status["machines"]["stopped"] == 1);
    assert_ne!(status["powerState"], "Hibernating");
    assert_eq!(outstanding(&status, "other-master-0")["state"], "dreaming");
    assert!(account.orders("other-master-0").is_empty());
}

/// Declares a test of each scenario for one provider.
macro_rules! test_scenarios {
    ($provider:expr) => {
        $crate::hibernation::every_cloud::test_scenarios!(
            $provider;
            dev_sleeps_and_wakes_while_dev_2_keeps_running,
            a_resume_outlasts_a_slow_stop_and_a_late_failure,
            bad_credentials_no_machines_and_unknown_states_are_no_success
        );
    };
    ($provider:expr; $($scenario:ident),+) => {$(
        #[test]
        fn $scenario() {
            $crate::hibernation::every_cloud::$scenario(&$provider);
        }
    )+};
}
pub(super) use test_scenarios;
