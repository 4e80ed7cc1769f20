//! How long a client waits for a review, and for a new connection.

use std::time::{Duration, Instant};

use crate::client::{Connection, Timings, load, repeat};
use crate::floor::Floor;
use crate::harness::TlsClient;
use crate::scene;
use crate::usage::cpu_during;

const ROUNDS: u32 = 3;
const PERIOD: Duration = Duration::from_millis(700);
/// Short, because each closed connection keeps a port for a minute.
const HANDSHAKE_PERIOD: Duration = Duration::from_secs(1);
const HANDSHAKERS: usize = 4;

pub(crate) fn measure() {
    let nodegate = scene::nodegate();
    let floor = Floor::start();
    let client = nodegate.client();
    let [_, review] = scene::node_config().reviews(&client);
    let servers =
        [("nodegate", nodegate.pid(), &client), ("floor", floor.process.pid(), &floor.client)];

    println!(
        "| Connections | Server | p50 ms | p99 ms | Reviews a second |\n|--:|---|--:|--:|--:|"
    );
    for count in [1, 16, 128] {
        let mut runs = servers.map(|(name, _, client)| {
            (name, Connection::open_many(client, count), Timings::default(), Duration::ZERO)
        });
        for _ in 0..ROUNDS {
            for (_, connections, timings, elapsed) in &mut runs {
                let start = Instant::now();
                timings.0.extend(load(connections, &review, PERIOD).0);
                *elapsed += start.elapsed();
            }
        }
        for (name, _, mut timings, elapsed) in runs {
            let [p50, p99] = [50, 99].map(|percent| timings.percentile(percent));
            let rate = timings.count() / elapsed.as_secs_f64();
            println!("| {count} | {name} | {p50:.3} | {p99:.3} | {rate:.0} |");
        }
    }

    println!("\n| Server | Full handshakes a second | Server CPU for each, µs |\n|---|--:|--:|");
    for (name, pid, client) in servers {
        let start = Instant::now();
        let (cpu, timings) =
            cpu_during(pid, || repeat(&mut [client; HANDSHAKERS], HANDSHAKE_PERIOD, |c| shake(c)));
        let rate = timings.count() / start.elapsed().as_secs_f64();
        println!("| {name} | {rate:.0} | {:.0} |", cpu.as_secs_f64() * 1e6 / timings.count());
    }
}

fn shake(server: &TlsClient) -> Duration {
    let start = Instant::now();
    let stream = server.connect().unwrap();
    assert_eq!(stream.conn.handshake_kind(), Some(rustls::HandshakeKind::Full));
    start.elapsed()
}
