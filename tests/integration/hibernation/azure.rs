pub(super) mod fake;

use serde_json::{Value, json};

use self::fake::AZURE;
use super::every_cloud::{assert_says, outstanding, test_scenarios};
use super::fake_cloud::{Account, Phase, Vm};
use super::{is_held_up_by, poke, reaches, status_where, want};

test_scenarios!(AZURE);

fn add_set(account: &Account, name: &str, mode: &str, members: usize) {
    let mut books = account.books();
    let id = format!("/virtualMachineScaleSets/{name}");
    let set = json!({"name": name, "id": id, "properties": {"orchestrationMode": mode}});
    books.sets.insert(name.to_owned(), set);
    // Azure does not keep to one letter case in IDs.
    let link = json!({"properties": {"virtualMachineScaleSet": {"id": id.to_uppercase()}}});
    let extra = (mode == "Flexible").then_some(link);
    let member = || Vm { cluster: "dev".to_owned(), extra: extra.clone(), ..Vm::default() };
    books.vms.extend((0..members).map(|n| (format!("{name}_{n}"), member())));
}

#[test]
fn scale_set_members_and_merely_stopped_machines_are_deallocated_once() {
    let account = Account::open(&AZURE).with_cluster("dev", 1);
    add_set(&account, "uniform", "Uniform", 3);
    add_set(&account, "flexible", "Flexible", 2);
    account.edit("dev-master-0", |vm| vm.phase = Phase::Other("stopped"));
    account.edit("uniform_1", |vm| vm.phase = Phase::Stopped);
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    assert_eq!(reaches(&ns, "dev", "Hibernating")["machines"]["total"], 6);
    assert_eq!(account.phases("dev"), [Phase::Stopped; 6]);

    want(&ns, "dev", "Running");
    reaches(&ns, "dev", "Running");
    for name in ["dev-master-0", "uniform_0", "uniform_2", "flexible_0", "flexible_1"] {
        assert_eq!(account.orders(name), ["deallocate", "start"], "{name}");
    }
    assert_eq!(account.orders("uniform_1"), ["start"]);
}

#[test]
fn an_ephemeral_disk_or_automatic_repairs_stop_nothing() {
    let account = Account::open(&AZURE).with_cluster("dev", 2);
    add_set(&account, "uniform", "Uniform", 1);
    add_set(&account, "flexible", "Flexible", 1);
    let set_repairs = |enabled: bool| {
        for set in account.books().sets.values_mut() {
            set["properties"]["automaticRepairsPolicy"] = json!({"enabled": enabled});
        }
    };
    let set_disk = |disk: Value| {
        let extra = json!({"properties": {"storageProfile": {"osDisk": disk}}});
        account.edit("dev-master-0", |vm| vm.extra = Some(extra));
    };
    set_repairs(true);
    set_disk(json!({"diffDiskSettings": {"option": "Local"}}));
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    let status = is_held_up_by(&ns, "dev", "CannotStop");
    assert_says(&outstanding(&status, "dev-master-0")["message"], "ephemeral OS disk");
    assert_says(&outstanding(&status, "uniform_0")["message"], "automatic repairs");
    assert_says(&outstanding(&status, "flexible_0")["message"], "automatic repairs");
    assert_eq!(account.phases("dev"), [Phase::Running; 4]);

    set_repairs(false);
    set_disk(json!({}));
    poke(&ns, "dev");
    reaches(&ns, "dev", "Hibernating");
}

#[test]
fn the_token_follows_no_link_to_another_origin() {
    let account = Account::open(&AZURE).with_cluster("dev", 3);
    // This is the same fake, so a link that was followed would work.
    let elsewhere = account.books().origin.replace("127.0.0.1", "localhost");
    account.books().origin = elsewhere;
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    assert_says(&is_held_up_by(&ns, "dev", "ProviderError")["message"], "another host");
    assert_eq!(account.phases("dev"), [Phase::Running; 3]);
}

#[test]
fn a_machine_that_cannot_be_read_holds_up_no_other() {
    let account = Account::open(&AZURE).with_cluster("dev", 4);
    account.books().vms.values_mut().for_each(|vm| vm.phase = Phase::Stopped);
    account.edit("dev-master-0", |vm| vm.phase = Phase::Other(""));
    account.edit("dev-master-1", |vm| vm.refusal = Some((404, "ParentResourceNotFound")));
    account.edit("dev-master-2", |vm| vm.refusal = Some((429, "OperationNotAllowed")));
    let ns = account.namespace();
    account.request(&ns, "dev", "Running");
    let status = status_where(&ns, "dev", |status| status["machines"]["running"] == 2);
    assert_says(&outstanding(&status, "dev-master-2")["message"], "429");
    account.edit("dev-master-2", |vm| vm.refusal = None);
    poke(&ns, "dev");
    assert_eq!(reaches(&ns, "dev", "Running")["machines"]["total"], 3);
}

#[test]
fn aks_is_left_alone() {
    let account = Account::open(&AZURE);
    add_set(&account, "pool", "Uniform", 1);
    account.books().sets.get_mut("pool").unwrap()["tags"] = json!({"aks-managed-poolName": "pool"});
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    assert_says(&is_held_up_by(&ns, "dev", "CannotStop")["message"], "az aks stop");
    assert_eq!(account.phases("dev"), [Phase::Running]);
}
