use jiff::SignedDuration;

use super::*;
use crate::hibernation::machine::State;
use crate::syntax::names;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// A host whose Machine reports `power`.
fn host(power: &str, is_marked: bool) -> Value {
    json!({
        "hardware": {
            "metadata": {"name": "n1", "annotations": {HELD_BY: is_marked.then_some("dev")}},
            "spec": {"bmcRef": {"name": "bmc"}},
        },
        "bmc": {"metadata": {"name": "bmc"}, "status": {"powerState": power}},
        "jobs": [],
    })
}

fn after(mut host: Value, action: &str, outcome: &str, minutes_ago: i64) -> Value {
    let mut job = RufioServer::new(&host, NOW).next_job(action);
    job["metadata"]["creationTimestamp"] = json!(NOW - SignedDuration::from_mins(minutes_ago));
    job["status"] = json!({"conditions": [{"type": outcome, "status": "True"}]});
    host["jobs"].as_array_mut().unwrap().push(job);
    host
}

fn foreign(mut host: Value) -> Value {
    host["jobs"][0]["metadata"]["annotations"] = json!({});
    host
}

#[test]
fn a_job_is_trusted_until_the_machine_must_have_been_read_again() {
    for (host, state) in [
        (host("on", false), State::Running),
        (host("off", false), State::KeptOff),
        (host("unknown", false), State::Unknown),
        (host("on", true), State::Halfway),
        (after(host("on", true), "soft", "Running", 0), State::InTransit),
        (after(host("on", true), "soft", "Completed", 34), State::Stopped),
        (after(host("on", true), "soft", "Completed", 35), State::Halfway),
        (after(host("off", false), "on", "Completed", 34), State::Running),
        (after(host("off", false), "on", "Completed", 35), State::KeptOff),
        (after(host("off", false), "soft", "Completed", 90), State::Stopped),
        (after(host("on", false), "soft", "Completed", 90), State::Running),
        (foreign(after(host("on", false), "off", "Completed", 1)), State::KeptOff),
        (foreign(after(host("on", false), "off", "Failed", 1)), State::Running),
        (foreign(after(host("on", false), "status", "Completed", 1)), State::Running),
        (foreign(after(host("on", false), "status", "Running", 1)), State::InTransit),
    ] {
        assert_eq!(RufioServer::new(&host, NOW).describe().state, state, "{host}");
    }
}

#[test]
fn a_failed_shutdown_is_forced_and_other_failures_are_retried_after_a_pause() {
    use PowerStep::{Release, Run, Wait};
    let held = || host("on", true);
    for (host, off, on) in [
        (held(), Run("soft"), Release),
        (after(held(), "soft", "Failed", 0), Run("off"), Run("on")),
        (after(held(), "off", "Failed", 0), Wait, Run("on")),
        (after(held(), "off", "Failed", 1), Run("off"), Run("on")),
        (after(held(), "on", "Failed", 0), Run("soft"), Wait),
        (after(held(), "on", "Failed", 1), Run("soft"), Run("on")),
        (after(after(held(), "soft", "Failed", 0), "on", "Completed", 0), Run("soft"), Release),
        (after(host("on", false), "soft", "Failed", 90), Run("soft"), Release),
    ] {
        let server = RufioServer::new(&host, NOW);
        assert_eq!((server.towards_off(), server.towards_on()), (off, on), "{host}");
    }
}

#[test]
fn job_names_fit_a_label_and_differ_between_machines() {
    let name_for = |bmc: String| {
        let mut host = after(host("on", true), "soft", "Completed", 0);
        host["bmc"]["metadata"]["name"] = json!(bmc);
        let last = (u32::MAX - 1).to_string();
        host["jobs"][0]["metadata"]["annotations"]["nodegate.io/sequence"] = json!(last);
        RufioServer::new(&host, NOW).next_job("on").name().to_owned()
    };
    let [one, other] = ["x", "y"].map(|end| name_for("a.".repeat(126) + end));
    assert!(one.len() <= 63 && names::is_subdomain(&one), "{one}");
    assert_ne!(one, other);
}

#[test]
fn stored_hardware_is_woken_by_the_job_after_its_stored_one() {
    use crate::compatibility::{THEN, stored};

    let mut job = stored("rufio-job");
    job["status"] = json!({"conditions": [{"type": "Completed", "status": "True"}]});
    let bmc = json!({"metadata": {"name": "n1-bmc"}, "status": {"powerState": "on"}});
    let host = json!({"hardware": stored("hardware"), "bmc": bmc, "jobs": [job]});
    let server = RufioServer::new(&host, THEN);
    assert_eq!(server.describe().state, State::Stopped);
    assert_eq!(server.towards_on(), PowerStep::Run("on"));
    assert_eq!(server.next_job("on").name(), "nodegate-n1-bmc-c85463ca3058bc4f-2");
}

#[test]
fn a_bmc_that_refuses_the_login_is_named_as_the_cause() {
    let refusing = |mut host: Value| {
        let condition = json!({"type": "Contactable", "status": "False", "message": "401"});
        host["bmc"]["status"]["conditions"] = json!([condition]);
        RufioServer::new(&host, NOW).describe()
    };
    let waiting = refusing(after(host("on", true), "soft", "Running", 0));
    for said in [waiting.trouble, refusing(host("unknown", false)).unstoppable] {
        assert!(said.unwrap().ends_with("Rufio cannot reach the BMC: 401"));
    }
}
