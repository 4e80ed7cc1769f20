//! Fleets of several sizes: convergence, the cost of a review, and a restart.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::fleet::{self, CONFIGS, HARDWARE, HOSTS, RACK_SIZE, Store, admit};
use crate::floor::Floor;
use crate::harness::{Cluster, Nodegate};
use crate::replay;
use crate::usage::{cpu_during, peak_mib};

const ROUNDS: usize = 10;
/// In each round.
const REVIEWS: usize = 500;

pub(crate) fn measure() {
    let sizes = std::env::var("NODEGATE_BENCH_SIZES").unwrap_or("100,1000,10000".to_owned());
    println!(
        "| NodeConfigs, and Hardware | Time to converge | Plain client | Ratio \
         | Writes each | Reads each | Peak RSS \
         | NodeConfig review | Host review | Template review \
         | Writes after a restart | Peak RSS after it |\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    for size in sizes.split(',') {
        let size = size.trim().parse().ok().filter(|&size| size >= RACK_SIZE);
        row(size.expect("NODEGATE_BENCH_SIZES must be numbers from 40 up, such as 100,300"));
    }
}

fn filled(size: usize) -> (Cluster, Store) {
    let cluster = fleet::cluster();
    let store = Store::connect(&cluster);
    store.create_all(HARDWARE, (0..size).map(fleet::hardware));
    store.create_all(CONFIGS, (0..size).map(fleet::node_config));
    (cluster, store)
}

fn row(size: usize) {
    let (cluster, store) = filled(size);
    let patience = Duration::from_secs(60 + size as u64 / 5);

    let mut nodegate = Nodegate::new(&cluster, &[]);
    nodegate.kubeconfig = as_in_the_chart(&cluster);
    cluster.install_webhooks(&nodegate.url);
    let unwritten = writes(&store);
    let unread = reads(&store);
    let started = Instant::now();
    nodegate.start();
    wait("the fleet to converge", patience, || count(&store, HOSTS) == size && all_synced(&store));
    let converged = started.elapsed().as_secs_f64();
    settle(&nodegate, size, patience);

    let [writes_each, reads_each] = [writes(&store) - unwritten, reads(&store) - unread]
        .map(|count| count as f64 / size as f64);
    let config = cost(&nodegate, |number| fleet::node_config(size + number));
    let host = cost(&nodegate, |number| fleet::host(size + number));
    let template = cost(&nodegate, |number| fleet::template(number % (size / RACK_SIZE)));
    let peak = peak_mib(nodegate.pid());

    let before = writes(&store);
    assert!(before - unwritten >= size, "the API server's metrics missed the controller's writes");
    nodegate.restart();
    settle(&nodegate, size, patience);
    let written = writes(&store) - before;
    let peak_after = peak_mib(nodegate.pid());

    let calls = replay::calls_for_first(&store);
    assert_eq!(calls.len() as f64, writes_each.round(), "the plain client must write the same");
    drop((nodegate, store, cluster));
    let (_cluster, store) = filled(size);
    let started = Instant::now();
    store.replay((0..size).map(|number| replay::renumbered(&calls, number)));
    let plain = started.elapsed().as_secs_f64();
    println!(
        "| {size} | {converged:.1} s | {plain:.1} s | **{:.2}** | {writes_each:.1} | {reads_each:.1} \
         | {peak:.0} MiB | {config} | {host} | {template} | {written} | {peak_after:.0} MiB |",
        converged / plain
    );
}

/// The webhooks leave out the writes of nodegate's service account.
fn as_in_the_chart(cluster: &Cluster) -> PathBuf {
    let mut config = cluster.kubectl(&["config", "view", "--flatten", "-ojson"]).succeeded().json();
    let user = &mut config["users"][0]["user"];
    user["as"] = json!("system:serviceaccount:nodegate-system:nodegate");
    user["as-groups"] = json!(["system:masters"]);
    let file = cluster.dir().join("nodegate.kubeconfig");
    std::fs::write(&file, config.to_string()).unwrap();
    file
}

fn wait(what: &str, patience: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < patience, "timed out waiting for {what}");
        // Rarely enough to cost little, and often enough to be 2% out at most.
        sleep((started.elapsed() / 50).max(Duration::from_millis(200)));
    }
}

/// Waits until there has been a reconcile for each object, and then none for two seconds.
fn settle(nodegate: &Nodegate, size: usize, patience: Duration) {
    let reconciles =
        || sum(&nodegate.health("/metrics").body, "nodegate_reconciles_total{", |_| true);
    wait("the controller to rest", patience, || {
        let before = reconciles();
        sleep(Duration::from_secs(2));
        before >= size && reconciles() == before
    });
}

fn count(store: &Store, collection: &str) -> usize {
    let page = store.get(&format!("{collection}?limit=1")).unwrap();
    let remaining = page["metadata"]["remainingItemCount"].as_u64().unwrap_or_default();
    page["items"].as_array().unwrap().len() + remaining as usize
}

fn all_synced(store: &Store) -> bool {
    let mut token = String::new();
    loop {
        let page = store.get(&format!("{CONFIGS}?limit=500&continue={token}")).unwrap();
        let are_synced = page["items"].as_array().unwrap().iter().all(fleet::is_synced);
        token = page["metadata"]["continue"].as_str().unwrap_or_default().to_owned();
        if !are_synced || token.is_empty() {
            return are_synced;
        }
    }
}

fn writes(store: &Store) -> usize {
    requests(store, &["POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"])
}

fn reads(store: &Store) -> usize {
    requests(store, &["GET"])
}

/// How many the API server has had from anybody, other than for Leases.
fn requests(store: &Store, verbs: &[&str]) -> usize {
    let metrics = store.send("GET", "/metrics", &Value::Null).unwrap();
    sum(&metrics, "apiserver_request_total{", |series| {
        verbs.iter().any(|verb| series.contains(&format!("verb=\"{verb}\"")))
            && !series.contains("resource=\"leases\"")
    })
}

fn sum(metrics: &str, prefix: &str, counts: impl Fn(&str) -> bool) -> usize {
    let lines = metrics.lines().filter(|line| line.starts_with(prefix) && counts(line));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap() as usize).sum()
}

/// Server CPU per review. The machine's speed drifts between rows, so the floor takes turns with
/// nodegate, and each one's best round counts.
fn cost(nodegate: &Nodegate, object: impl Fn(usize) -> Value) -> String {
    let floor = Floor::start();
    let servers = [(nodegate.pid(), &nodegate.client()), (floor.process.pid(), &floor.client)];
    let mut servers = servers.map(|(pid, client)| (pid, client.connect().unwrap(), f64::INFINITY));
    for round in 0..ROUNDS {
        for (pid, stream, least) in &mut servers {
            let (spent, ()) = cpu_during(*pid, || {
                for number in round * REVIEWS..(round + 1) * REVIEWS {
                    let answer = admit(&mut *stream, &object(number));
                    assert!(!answer["warnings"].to_string().contains("hardware-"), "{answer}");
                }
            });
            *least = least.min(spent.as_secs_f64() * 1e6 / REVIEWS as f64);
        }
    }
    let [ours, floor] = servers.map(|(.., least)| least);
    format!("{ours:.0} µs, {:.1} floors", ours / floor)
}
