//! Schedules, overrides and the commands that write them. The tests play Metal3's part.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::{is_held_up_by, metal3, poke, reaches, request, status_where};
use crate::harness::{
    Cluster, Namespace, Nodegate, Output, binary, cli, eventually, project_path, run,
};

/// A running host, which the requests of the same name select.
fn add_host(ns: &Namespace, name: &str) {
    metal3::add_host(ns, name, json!({name: "yes"}), true);
}

fn is_ordered_off(host: &Value) -> bool {
    host["metadata"]["annotations"].get(metal3::KEEP_OFF).is_some()
}

/// Waits for the order that leads to `power_state`, carries it out, and waits for the status.
#[track_caller]
fn goes_to(ns: &Namespace, name: &str, power_state: &str) -> Value {
    metal3::obey(ns, name, power_state == "Running");
    reaches(ns, name, power_state)
}

/// Asserts that the present spec has been seen, and leaves the host in `power_state`.
#[track_caller]
fn stays(ns: &Namespace, name: &str, power_state: &str) -> Value {
    let status = reaches(ns, name, power_state);
    assert_eq!(status["desiredPowerState"], power_state);
    let host = ns.get(&format!("baremetalhost/{name}"));
    assert_eq!(is_ordered_off(&host), power_state == "Hibernating");
    status
}

fn fixed(name: &str, power_state: &str) -> Value {
    request(name, metal3::target(name), power_state)
}

/// With daily ticks this many hours from now.
fn scheduled(name: &str, hibernate: i64, resume: i64) -> Value {
    let daily = |hours: i64| {
        (Timestamp::now() + hours.hours())
            .to_zoned_datetime(TimeZone::UTC)
            .strftime("%-M %-H * * *")
            .to_string()
    };
    let mut manifest = fixed(name, "");
    let schedule = json!({"hibernate": daily(hibernate), "resume": daily(resume)});
    manifest["spec"] = json!({"target": manifest["spec"]["target"], "schedules": [schedule]});
    manifest
}

fn nodegate(cluster: &Cluster, ns: &Namespace, args: &[&str]) -> Output {
    run(binary().env("KUBECONFIG", cluster.kubeconfig()).args(args).args(["-n", &ns.name]), "")
}

#[test]
fn resume_for_a_while_survives_a_sync_from_git_and_then_runs_out() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace();
    add_host(&ns, "dev");
    let mut in_git = fixed("dev", "Hibernating");
    ns.apply(&in_git).admitted();
    goes_to(&ns, "dev", "Hibernating");

    let said = nodegate(cluster, &ns, &["resume", "dev", "--for", "1h"]).succeeded().stdout;
    assert!(said.contains("wants Running until"), "{said}");
    let written = ns.get("hib/dev")["spec"]["override"].clone();
    let status = goes_to(&ns, "dev", "Running");
    let next = json!({"time": written["until"], "powerState": "Hibernating"});
    assert_eq!(status["nextTransition"], next);

    let table = ns.kubectl(&["get", "hib"]).succeeded().stdout;
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(rows[0][..7], ["NAME", "DESIRED", "STATE", "RUNNING", "MACHINES", "NEXT", "AT"]);
    let until = written["until"].as_str().unwrap();
    assert_eq!(rows[1][..7], ["dev", "Running", "Running", "1", "1", "Hibernating", until]);

    for (flags, timeout) in [(&[][..], "40m"), (&["--server-side", "--force-conflicts"], "50m")] {
        in_git["spec"]["resumeTimeout"] = json!(timeout);
        let synced = ns.with(flags).apply(&in_git).admitted().json();
        assert_eq!(synced["spec"]["override"], written);
    }
    stays(&ns, "dev", "Running");

    nodegate(cluster, &ns, &["resume", "dev", "--for", "3s"]).succeeded();
    goes_to(&ns, "dev", "Hibernating");
    ns.with(&["--server-side"]).apply(&in_git).admitted();
    let said = nodegate(cluster, &ns, &["hibernate", "dev"]).succeeded().stdout;
    assert!(said.contains("override removed"), "{said}");
    assert_eq!(ns.get("hib/dev")["spec"].get("override"), None);
}

#[test]
fn writing_a_schedule_powers_nothing_on_or_off() {
    let ns = Cluster::shared().namespace();
    add_host(&ns, "dev");
    ns.create(&scheduled("dev", -1, 3)).admitted();
    assert_eq!(stays(&ns, "dev", "Running")["nextTransition"]["powerState"], "Hibernating");

    // Once a tick lies after the baseline, it counts.
    backdate(&ns, "dev", 2);
    poke(&ns, "dev");
    goes_to(&ns, "dev", "Hibernating");

    // The latest tick of this one is a resume.
    let edited = scheduled("dev", 3, -1);
    ns.patch("hib/dev", &json!({"spec": edited["spec"]})).admitted();
    assert_eq!(stays(&ns, "dev", "Hibernating")["nextTransition"]["powerState"], "Running");

    ns.delete("hib/dev").warned_with(&["wakes none"]);
    ns.wait_until_gone("hib/dev");
    ns.create(&edited).admitted();
    stays(&ns, "dev", "Hibernating");

    nodegate(Cluster::shared(), &ns, &["resume", "dev"]).succeeded();
    let status = goes_to(&ns, "dev", "Running");
    assert_eq!(status["nextTransition"]["time"], ns.get("hib/dev")["spec"]["override"]["until"]);
}

#[test]
fn the_printed_command_undoes_an_override_whatever_the_schedules_want_by_then() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace();
    add_host(&ns, "dev");
    ns.create(&scheduled("dev", -1, 3)).admitted();
    stays(&ns, "dev", "Running");
    let said = nodegate(cluster, &ns, &["resume", "dev", "--for", "2h"]).succeeded().stdout;
    // The tick to sleep passes.
    backdate(&ns, "dev", 2);
    let undo = said.split_once("to undo: nodegate ").unwrap().1.split_whitespace();
    run(binary().env("KUBECONFIG", cluster.kubeconfig()).args(undo), "").succeeded();
    assert_eq!(ns.get("hib/dev")["spec"].get("override"), None);
    goes_to(&ns, "dev", "Hibernating");
}

#[test]
fn an_override_that_the_printed_patch_puts_back_outlasts_a_replace() {
    let cluster = Cluster::shared();
    let (ns, request) = (cluster.namespace(), scheduled("dev", -1, 3));
    ns.create(&request).admitted();
    nodegate(cluster, &ns, &["resume", "dev", "--for", "2h"]).succeeded();
    let first = ns.get("hib/dev")["spec"]["override"].take();
    let said = nodegate(cluster, &ns, &["hibernate", "dev", "--for", "1h"]).succeeded().stdout;
    let undo = said.trim_end().split_once("to undo: kubectl ").unwrap().1;
    let (flags, patch) = undo.split_once(" -p ").unwrap();
    let args = flags.split(' ').chain(["-p", patch.trim_matches('\'')]);
    cluster.kubectl(&Vec::from_iter(args)).succeeded();
    // A status write of the controller can come between kubectl's read and its write.
    let replaced = eventually("a replace", || ns.replace(&request).into_result());
    assert_eq!(replaced.json()["spec"]["override"], first);
}

/// As if the schedules had been written this many hours ago.
fn backdate(ns: &Namespace, name: &str, hours: i64) {
    let time = format!("{:.0}", Timestamp::now() - hours.hours());
    let patch = json!({"status": {"scheduleBaseline": {"time": time}}});
    ns.patch_status(&format!("hib/{name}"), &patch).succeeded();
}

#[test]
fn wait_follows_the_machines_and_a_suspended_request_touches_none() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace();
    let hibernate =
        |timeout| nodegate(cluster, &ns, &["hibernate", "dev", "--wait", "--timeout", timeout]);
    hibernate("1m").failed_with(&["no HibernationRequest dev in namespace", &ns.name]);

    add_host(&ns, "dev");
    let mut suspended = fixed("dev", "Running");
    suspended["spec"]["suspend"] = json!(true);
    ns.create(&suspended).admitted();
    hibernate("1m").failed_with(&["warning: dev is suspended", "(Suspended)"]);
    let status = is_held_up_by(&ns, "dev", "Suspended");
    assert_eq!(status["desiredPowerState"], "Hibernating");
    assert_eq!(status["machines"]["running"], 1);
    assert!(!is_ordered_off(&ns.get("baremetalhost/dev")));

    ns.patch("hib/dev", &json!({"spec": {"suspend": false}})).admitted();
    is_held_up_by(&ns, "dev", "MachinesOutstanding");
    hibernate("2s").failed_with(&["is not Hibernating: timed out after 2s", "0/1 machines"]);
    goes_to(&ns, "dev", "Hibernating");

    let waited = std::thread::scope(|scope| {
        scope.spawn(|| goes_to(&ns, "dev", "Running"));
        nodegate(cluster, &ns, &["resume", "dev", "--wait", "--timeout", "1m"]).succeeded()
    });
    assert!(waited.stdout.ends_with("/dev is Running\n"), "{waited}");
}

#[test]
fn a_caller_who_may_only_read_is_told_so() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace();
    ns.create(&fixed("dev", "Running")).admitted();
    let resource = "--resource=hibernationrequests.nodegate.io";
    ns.kubectl(&["create", "role", "reader", "--verb=get", resource]).succeeded();
    ns.kubectl(&["create", "rolebinding", "reader", "--role=reader", "--user=reader"]).succeeded();
    let view = ["config", "view", "--flatten", "-ojson"];
    let mut config = cluster.kubectl(&view).succeeded().json();
    config["users"][0]["user"]["as"] = json!("reader");
    config["contexts"][0]["context"]["namespace"] = json!(ns.name);
    let file = cluster.dir().join(format!("{}-reader", ns.name));
    std::fs::write(&file, config.to_string()).unwrap();

    eventually("the role to take effect", || {
        ns.with(&["--as=reader"]).kubectl(&["get", "hib/dev"]).into_result()
    });
    run(binary().env("KUBECONFIG", file).args(["hibernate", "dev"]), "")
        .failed_with(&["cannot change", r#"User "reader" cannot patch"#]);
}

#[test]
fn wake_up_times_that_pass_while_nodegate_is_down_are_kept() {
    let cluster = Cluster::start();
    cluster.install_crds_where(|name| {
        ["hibernationrequests.", "baremetalhosts.", "nodeconfigs."]
            .iter()
            .any(|n| name.starts_with(n))
    });
    let mut server = Nodegate::serve(&cluster, &[]);
    let ns = cluster.namespace();
    for (name, manifest) in
        [("tick", scheduled("tick", -2, -1)), ("until", fixed("until", "Running"))]
    {
        add_host(&ns, name);
        ns.create(&manifest).admitted();
        reaches(&ns, name, "Running");
        nodegate(&cluster, &ns, &["hibernate", name]).succeeded();
        goes_to(&ns, name, "Hibernating");
    }
    // The edit makes sleep the baseline, so that no override is needed to keep it.
    let schedules = &scheduled("tick", -3, -1)["spec"]["schedules"];
    ns.patch("hib/tick", &json!({"spec": {"schedules": schedules, "override": null}})).admitted();
    stays(&ns, "tick", "Hibernating");

    nodegate(&cluster, &ns, &["hibernate", "until", "--for", "5s"]).succeeded();
    let status = status_where(&ns, "until", |status| status["nextTransition"].is_object());
    // Unlike a kill, this frees the lease, which the next process would have to wait for.
    server.terminate();
    backdate(&ns, "tick", 2);
    let end: Timestamp = status["nextTransition"]["time"].as_str().unwrap().parse().unwrap();
    eventually("the override to run out", || Timestamp::now() > end);
    assert!(ns.list("baremetalhosts").iter().all(is_ordered_off));

    server.start();
    server.wait_until_called();
    goes_to(&ns, "tick", "Running");
    goes_to(&ns, "until", "Running");
}

#[test]
fn render_lists_the_transitions_of_the_example() {
    let file = project_path("examples/hibernation-request/good.yaml");
    let text = cli(&["render", file.to_str().unwrap()]).succeeded().stdout;
    // Three weeks, give or take the hour by which the clocks change.
    assert!((14..=16).contains(&text.matches(" 20:00 CE").count()), "{text}");
    assert!(text.contains("first tick") && text.contains("of 168 hours"), "{text}");
}

#[test]
fn an_override_outlasts_a_replace_but_not_its_removal_and_the_sleep_is_counted() {
    let (cluster, ns) = (Cluster::shared(), Cluster::shared().namespace());
    add_host(&ns, "kept");
    let manifest = fixed("kept", "Running");
    ns.create(&manifest).succeeded();
    cluster.nodegate(&["hibernate", "kept", "-n", &ns.name, "--for=3d"], "").succeeded();
    goes_to(&ns, "kept", "Hibernating");
    let before = ns.get("hib/kept");
    let replaced = ns.replace(&manifest).admitted().json();
    assert_eq!(
        (&replaced["spec"], &replaced["metadata"]["annotations"]),
        (&before["spec"], &before["metadata"]["annotations"])
    );

    let since = format!("{:.0}", Timestamp::now() - 150.minutes());
    ns.patch_status("hib/kept", &json!({"status": {"stateSince": since}})).succeeded();
    status_where(&ns, "kept", |status| status["hoursSlept"] == 2);
    ns.patch("hib/kept", &json!({"spec": {"override": null}})).admitted();
    let status = goes_to(&ns, "kept", "Running");
    let slept = status["secondsSleptBefore"].as_i64().unwrap();
    assert!(status["hoursSlept"] == 2 && slept >= 9000, "{status}");
    let series = format!(
        "nodegate_slept_seconds{{request_namespace={:?},request=\"kept\"}} {slept}\n",
        ns.name
    );
    eventually("the metric", || {
        Cluster::shared_nodegate().health("/metrics").body.contains(&series)
    });
    assert!(ns.replace(&manifest).admitted().json()["spec"]["override"].is_null());

    let until = cluster
        .nodegate(&["hibernate", "kept", "-n", &ns.name, "--until=2099-01-05T07:00:00Z"], "");
    assert!(until.succeeded().stdout.contains("until Mon 2099-01-05 07:00 UTC"));
}
