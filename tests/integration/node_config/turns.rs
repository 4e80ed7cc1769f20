//! Reinstallations take turns.

use super::*;

fn raised(image: &str) -> Value {
    json!({"image": {"url": image}, "reprovision": 1})
}

fn systems<'a>(metal3: &'a Metal3<'_>) -> Vec<Option<&'a str>> {
    metal3.servers.values().map(|server| server.system.as_deref()).collect()
}

#[test]
fn a_broken_image_costs_one_server_and_the_revert_mends_it() {
    let ns = lab(Cluster::shared());
    let mut metal3 = Metal3::new(&ns);
    ns.apply(&fleet(&ns, 3, &json!({}))).admitted();
    metal3.run_until_ready();

    let warnings = ["server n0 will be wiped", "server n2 will be wiped", BROKEN_IMAGE];
    ns.apply(&fleet(&ns, 3, &raised(BROKEN_IMAGE))).warned_with(&warnings);
    let has_failed = |object: &Value| object["status"]["host"]["error"] == "provisioning error";
    metal3.run("the failure", |objects| objects.iter().any(has_failed));
    let empty = Vec::from_iter(metal3.servers.iter().filter(|(_, server)| server.system.is_none()));
    let [(failed, _)] = empty[..] else { panic!("{empty:?}") };
    for name in metal3.servers.keys().filter(|name| *name != failed) {
        let waits = |synced: &Value| {
            synced["reason"] == "Queued" && synced["message"].as_str().unwrap().contains(failed)
        };
        ns.wait_for(&format!("nodeconfig/{name}"), |config| {
            condition(config, "Synced").is_some_and(waits)
        });
    }
    ns.wait_for_condition(&format!("nodeconfig/{failed}"), "Ready", "False");

    ns.apply(&fleet(&ns, 3, &json!({}))).without_warnings();
    metal3.run_until_ready();
    assert_eq!(systems(&metal3), [Some(IMAGE); 3]);
    assert_eq!(metal3.servers.values().map(|server| server.wipes).sum::<i64>(), 1);
}

#[test]
fn turns_hold_through_kills_and_a_change_of_leader_with_the_webhook_off() {
    const SERVERS: usize = 6;
    let (cluster, mut nodegate) = without_webhooks(&[]);
    let file = cluster.dir().join("rollouts.yaml");
    std::fs::write(&file, "rollouts: [{maxUnavailable: 40%}]").unwrap();
    nodegate.args = vec![format!("--config={}", file.display())];
    let ns = lab(&cluster);
    let mut metal3 = Metal3::new(&ns);
    nodegate.start();
    ns.apply(&fleet(&ns, SERVERS, &json!({}))).succeeded();
    metal3.run_until_ready();

    // All are edited while nobody reconciles, so the first leader meets them at once.
    nodegate.kill();
    ns.apply(&fleet(&ns, SERVERS, &raised(OTHER_IMAGE))).succeeded();
    let mut successor = nodegate.replica();
    let (mut random, mut most_at_once) = (fastrand::Rng::with_seed(3), 0);
    let mut step = |metal3: &mut Metal3<'_>| {
        let is_down = |host: &&Value| {
            let provisioning = &host["status"]["provisioning"];
            provisioning["state"] != "provisioned"
                || provisioning["image"]["url"] != host["spec"]["image"]["url"]
        };
        let objects = metal3.step();
        let hosts = objects.iter().filter(|object| object["kind"] == "BareMetalHost");
        most_at_once = hosts.filter(is_down).count().max(most_at_once);
    };
    for _ in 0..6 {
        nodegate.start();
        std::thread::sleep(std::time::Duration::from_millis(random.u64(0..400)));
        nodegate.kill();
        step(&mut metal3);
    }
    // A frozen leader wakes after another has taken over, and goes on from what it had read.
    nodegate.start();
    nodegate.signal("STOP");
    successor.start();
    eventually("the successor", || successor.logs().contains("leading"));
    nodegate.signal("CONT");
    eventually("the rollout", || {
        step(&mut metal3);
        systems(&metal3) == [Some(OTHER_IMAGE); SERVERS]
    });
    assert_eq!(most_at_once, 2);
    assert!(metal3.servers.values().all(|server| server.wipes == 1));
}
