pub(super) mod fake;

use serde_json::json;

use self::fake::GCP;
use super::every_cloud::{assert_says, outstanding, test_scenarios};
use super::fake_cloud::{Account, Phase, Vm};
use super::{is_held_up_by, poke, reaches, status_where, store_secret, want};

test_scenarios!(GCP);

#[test]
fn a_local_ssd_needs_the_flag_and_a_managed_group_is_left_alone() {
    let mut account = Account::open(&GCP);
    let ns = account.namespace();
    for (cluster, flag) in [("unset", None), ("discard", Some(true)), ("keep", Some(false))] {
        account = account.with_cluster(cluster, 2);
        let disks = json!({"disks": [{"type": "PERSISTENT"}, {"type": "SCRATCH"}]});
        account.edit(&format!("{cluster}-master-1"), |vm| vm.extra = Some(disks));
        account.request_with(&ns, cluster, &json!({"discardLocalSsd": flag}), "Hibernating");
    }
    let account = account.with_cluster("managed", 2);
    let creator =
        json!({"key": "created-by", "value": "projects/1/zones/z/instanceGroupManagers/g"});
    account
        .edit("managed-master-1", |vm| vm.extra = Some(json!({"metadata": {"items": [creator]}})));
    account.request(&ns, "managed", "Hibernating");

    for (cluster, why) in [("unset", "discardLocalSsd"), ("managed", "managed instance group")] {
        let status = is_held_up_by(&ns, cluster, "CannotStop");
        assert_says(&outstanding(&status, &format!("{cluster}-master-1"))["message"], why);
        assert_eq!(account.phases(cluster), [Phase::Running; 2]);
    }
    for (cluster, flag) in [("discard", true), ("keep", false)] {
        reaches(&ns, cluster, "Hibernating");
        let orders = account.orders(&format!("{cluster}-master-1"));
        assert_eq!(orders, [format!("stop discardLocalSsd={flag}")]);
    }
}

#[test]
fn only_a_service_account_is_used_and_a_suspended_instance_is_resumed() {
    let account = Account::open(&GCP).with_cluster("dev", 2);
    account.edit("dev-master-0", |vm| vm.phase = Phase::Other("SUSPENDED"));
    account.edit("dev-master-1", |vm| vm.phase = Phase::Stopped);
    let ns = account.namespace();
    let external = account.secret().to_string().replace("service_account", "external_account");
    store_secret(&ns, "cloud", serde_json::from_str(&external).unwrap());
    account.request(&ns, "dev", "Running");
    assert_says(&is_held_up_by(&ns, "dev", "InvalidCredentials")["message"], "service_account");

    store_secret(&ns, "cloud", account.secret());
    status_where(&ns, "dev", |status| status["machines"]["running"] == 2);
    assert_eq!(account.orders("dev-master-0"), ["resume"]);
    assert_eq!(account.orders("dev-master-1"), ["start"]);
}

#[test]
fn cluster_apis_instances_are_found_and_only_their_own_zones_must_answer() {
    let account = Account::open(&GCP).with_cluster("dev-2", 1);
    let labels =
        json!({"labels": {"kubernetes-io-cluster-dev": null, "capg-cluster-dev": "owned"}});
    let vm = || Vm { cluster: "dev".to_owned(), extra: Some(labels.clone()), ..Vm::default() };
    account.books().vms.extend(["pool-0", "pool-1"].map(|name| (name.to_owned(), vm())));
    account.books().unreachable = vec!["asia-east1-a", "europe-west1-b"];
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    assert_says(
        &is_held_up_by(&ns, "dev", "CannotStop")["message"],
        "because of zone europe-west1-b (",
    );
    assert_eq!(account.phases("dev"), [Phase::Running; 2]);

    account.books().unreachable.clear();
    poke(&ns, "dev");
    assert_eq!(reaches(&ns, "dev", "Hibernating")["machines"]["total"], 2);
    account.books().unreachable = vec!["europe-west1-d", "europe-west1-b"];
    want(&ns, "dev", "Running");
    assert_ne!(
        status_where(&ns, "dev", |status| status["machines"]["running"] == 1)["powerState"],
        "Running"
    );
    account.books().unreachable.pop();
    poke(&ns, "dev");
    reaches(&ns, "dev", "Running");
    assert_eq!(account.phases("dev-2"), [Phase::Running]);
}
