//! Server CPU per review, kind by kind, against the floor on the same bodies.

use std::env;
use std::time::Duration;

use crate::bodies::Review;
use crate::chart::{self, Bars};
use crate::client::{Connection, load};
use crate::floor::Floor;
use crate::harness::TlsClient;
use crate::scene::{self, Subject};
use crate::usage::{anonymous_mib, cpu_during, peak_mib};

const CONNECTIONS: usize = 16;
const ROUNDS: u32 = 5;
const SECONDS_PER_ROW: f64 = 5.0;

pub(crate) fn measure() {
    let wanted = env::var("NODEGATE_BENCH_ROWS").unwrap_or_default();
    let mut subjects = scene::subjects();
    subjects.retain(|subject| wanted.split('|').any(|part| label(subject).contains(part)));
    assert!(!subjects.is_empty(), "NODEGATE_BENCH_ROWS matches no row");
    let seconds = env::var("NODEGATE_BENCH_SECONDS")
        .map_or(SECONDS_PER_ROW, |text| text.parse().expect("NODEGATE_BENCH_SECONDS is a number"));
    // A round has two paths on two servers.
    let period = Duration::from_secs_f64(seconds) / ROUNDS / 4;

    let nodegate = scene::nodegate();
    let floor = Floor::start();
    let client = nodegate.client();
    let pids = [nodegate.pid(), floor.process.pid()];
    let idle = pids.map(peak_mib);
    let reviews = checked_reviews(&client, &subjects);
    eprintln!("measuring nodegate, process {}", nodegate.pid());

    println!(
        "| Review | KB | `/mutate` µs | floor | ratio | `/validate` µs | floor | ratio | Target |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut bars = Vec::new();
    for (subject, reviews) in subjects.iter().zip(&reviews) {
        let servers = [(pids[0], &client), (pids[1], &floor.client)];
        let costs = reviews.each_ref().map(|review| least_cpu(servers, review, period));
        print!("| {} | {:.1} ", subject.name, reviews[1].body_size as f64 / 1e3);
        for [ours, floor] in costs {
            print!("| {ours:.0} | {floor:.0} | **{:.1}** ", ours / floor);
        }
        println!("| {} |", subject.target.map(|target| target.to_string()).unwrap_or_default());
        let ratios = costs.map(|[ours, floor]| ours / floor);
        bars.push(Bars { name: &subject.name, ratios, target: subject.target });
    }

    let loaded = pids.map(peak_mib);
    println!("\n| Peak resident memory, MiB | nodegate | floor | Target |\n|---|--:|--:|--:|");
    for (state, [ours, floor]) in [("Idle", idle), ("Under this load", loaded)] {
        println!("| {state} | {ours:.1} | {floor:.1} | 25 |");
    }
    let [ours, floor] = pids.map(anonymous_mib);
    println!("| Of which heap and stacks | {ours:.1} | {floor:.1} | |");
    if let Some(file) = env::var_os("NODEGATE_BENCH_CHART") {
        std::fs::write(file, chart::draw(&bars)).unwrap();
    }
}

/// The name with its ends marked, so that `^NodeConfig$` picks a single row.
fn label(subject: &Subject) -> String {
    format!("^{}$", subject.name)
}

/// Tries each review once, so that all that are not admitted are reported together and early.
fn checked_reviews(nodegate: &TlsClient, subjects: &[Subject]) -> Vec<[Review; 2]> {
    let reviews = Vec::from_iter(subjects.iter().map(|subject| subject.reviews(nodegate)));
    let mut faults = String::new();
    for (subject, pair) in subjects.iter().zip(&reviews) {
        for review in pair {
            if let Err(answer) = Connection::open(nodegate).unwrap().ask(review) {
                faults += &format!("{}: {answer}\n", subject.name);
            }
        }
    }
    assert!(faults.is_empty(), "not admitted without warnings:\n{faults}");
    reviews
}

/// Each server's microseconds per review in its best round. They take turns, so that whatever
/// else the machine does falls on both.
fn least_cpu(servers: [(u32, &TlsClient); 2], review: &Review, period: Duration) -> [f64; 2] {
    let mut servers =
        servers.map(|(pid, client)| (pid, Connection::open_many(client, CONNECTIONS)));
    let mut least = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        for ((pid, connections), least) in servers.iter_mut().zip(&mut least) {
            let (cpu, timings) = cpu_during(*pid, || load(connections, review, period));
            *least = least.min(cpu.as_secs_f64() * 1e6 / timings.count());
        }
    }
    least
}
