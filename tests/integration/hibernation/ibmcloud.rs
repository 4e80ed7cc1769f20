pub(super) mod fake;

use serde_json::json;

use self::fake::IBM_CLOUD;
use super::every_cloud::test_scenarios;
use super::fake_cloud::{Account, Phase};
use super::reaches;
use crate::harness::eventually;

test_scenarios!(IBM_CLOUD);

#[test]
fn a_cluster_in_a_shared_vpc_is_known_by_its_resource_group() {
    let account = Account::open(&IBM_CLOUD).with_cluster("dev", 2).with_cluster("dev-2", 2);
    for vm in account.books().vms.values_mut() {
        vm.extra =
            Some(json!({"vpc": {"name": "company"}, "resource_group": {"name": vm.cluster}}));
    }
    let ns = account.namespace();
    account.request(&ns, "dev", "Hibernating");
    reaches(&ns, "dev", "Hibernating");
    assert_eq!(account.phases("dev"), [Phase::Stopped; 2]);
    assert_eq!(account.phases("dev-2"), [Phase::Running; 2]);
}

#[test]
fn an_account_that_hangs_delays_no_other_request() {
    const HUNG: usize = 10;
    let stuck = Account::open(&IBM_CLOUD);
    stuck.books().hangs = true;
    let stuck_ns = stuck.namespace();
    let account = Account::open(&IBM_CLOUD).with_cluster("dev", 1);
    let ns = account.namespace();
    for n in 0..HUNG {
        stuck.request(&stuck_ns, &format!("stuck-{n}"), "Hibernating");
    }
    eventually("every request to hang", || stuck.books().hung_calls >= HUNG);

    account.request(&ns, "dev", "Hibernating");
    reaches(&ns, "dev", "Hibernating");
    // Had any request waited for a turn, another's call would have timed out and been repeated.
    assert_eq!(stuck.books().hung_calls, HUNG);
}

#[test]
fn a_failed_instance_that_refuses_to_start_is_stopped_first() {
    let account = Account::open(&IBM_CLOUD).with_cluster("dev", 1);
    account.edit("dev-master-0", |vm| {
        (vm.phase, vm.has_failed, vm.refusal) = (Phase::Stopped, true, Some((409, "conflict")))
    });
    let ns = account.namespace();
    account.request(&ns, "dev", "Running");
    reaches(&ns, "dev", "Running");
    assert_eq!(account.orders("dev-master-0"), ["stop", "start"]);
}
