//! A light, steady load, while the API server is killed once a minute.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::fleet::{self, CONFIGS, HOSTS, Store, admit, node_config};
use crate::harness::{Nodegate, eventually};
use crate::usage::{anonymous_mib, resident_mib};

const MINUTE: Duration = Duration::from_secs(60);
/// NodeConfigs that stay, so that each restart has caches to fill again.
const RESIDENTS: usize = 100;

pub(crate) fn measure() {
    let minutes = std::env::var("NODEGATE_BENCH_MINUTES").map_or(Ok(10), |text| text.parse());
    let minutes: u32 = minutes.expect("NODEGATE_BENCH_MINUTES must be a number");
    let cluster = fleet::cluster();
    Store::connect(&cluster).create_all(CONFIGS, (0..RESIDENTS).map(node_config));
    let nodegate = Nodegate::serve(&cluster, &[]);
    let mut stream = nodegate.client().connect().unwrap();
    let mut numbers = RESIDENTS..;

    println!(
        "| Minute | Reviews | NodeConfigs made and deleted | Controller back after | RSS | Heap |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for minute in 1..=minutes {
        let end = Instant::now() + MINUTE;
        thread::scope(|scope| {
            let reviews = scope.spawn(|| {
                let numbers = (1 << 23..).take_while(|_| Instant::now() < end);
                let review = |number| {
                    admit(&mut stream, &node_config(number));
                    sleep(Duration::from_millis(10));
                };
                numbers.map(review).count()
            });
            cluster.restart_api_server();
            let store = Store::connect(&cluster);
            let restarted = Instant::now();
            live_and_die(&store, numbers.next().unwrap());
            let back = restarted.elapsed().as_secs_f64();
            let mut lives = 1;
            while Instant::now() < end {
                sleep(Duration::from_millis(200));
                live_and_die(&store, numbers.next().unwrap());
                lives += 1;
            }
            let reviews = reviews.join().unwrap();
            let rss = resident_mib(nodegate.pid());
            let heap = anonymous_mib(nodegate.pid());
            println!(
                "| {minute} | {reviews} | {lives} | {back:.1} s | {rss:.1} MiB | {heap:.1} MiB |"
            );
        });
    }
}

/// Takes a NodeConfig through admission, the controller's work and its finalizer.
fn live_and_die(store: &Store, number: usize) {
    let [config, host] = [CONFIGS, HOSTS].map(|collection| format!("{collection}/node-{number}"));
    eventually("a create", || store.send("POST", CONFIGS, &node_config(number)));
    eventually("the controller", || fleet::is_synced(&store.get(&config).unwrap()));
    store.get(&host).unwrap();
    store.send("DELETE", &config, &Value::Null).unwrap();
    let is_gone =
        |path| matches!(store.get(path), Err(kube::Error::Api(status)) if status.code == 404);
    eventually("the NodeConfig to go", || is_gone(&config));
    // There is no garbage collector, and what piles up in the cluster would look like a leak.
    let secrets = ["", "-bmc-secret"]
        .map(|end| format!("/api/v1/namespaces/default/secrets/node-{number}{end}"));
    for path in secrets.iter().chain([&host]) {
        store.send("DELETE", path, &Value::Null).ok();
    }
}
