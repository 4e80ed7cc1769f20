//! Hostile input under a memory cap, while ordinary reviews go on.

mod commands;
mod inputs;

use std::io::Write;
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use crate::fleet::{self, admit, node_config};
use crate::harness::{Nodegate, Response, TlsClient};
use crate::usage::peak_mib;

/// The chart's limit. An allocation beyond it ends the process.
const CAP: &str = "--data=536870912";
const CONNECTIONS: usize = 1000;

pub(crate) fn measure() {
    let mut nodegate = Nodegate::serve(&fleet::cluster(), &["--controllers=none"]);
    let client = nodegate.client();
    let port = nodegate.port;
    // One failure must not hide the other rows.
    let mut failed = Vec::new();
    let mut attempt =
        |name: &str, row: &mut dyn FnMut() -> String| match catch_unwind(AssertUnwindSafe(row)) {
            Ok(cells) => println!("| {name} | {cells} |"),
            Err(_) => failed.push(name.to_owned()),
        };

    println!(
        "| Sent to `serve` | Answer | `/mutate` | `/validate` | Peak RSS | Slowest ordinary review |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    let mut serve = |name: &str, trial: &(dyn Fn() -> (String, Duration) + Sync)| {
        attempt(name, &mut || withstand(&mut nodegate, &client, trial));
    };
    for inputs::CostlyReview { name, copies, expected, body } in inputs::reviews() {
        let name = if copies == 1 { name.to_owned() } else { format!("{name}, {copies} at once") };
        let send = |path: &str, expected| {
            let request = TlsClient::post_head(&format!("{path}?timeout=30s"), body.len()) + &body;
            send_at_once(&client, &request, copies, expected)
        };
        // `/mutate` denies nothing.
        let defaulted = if expected.outcome == "denied" { inputs::ADMITTED } else { expected };
        serve(&name, &|| {
            let (_, mutating) = send("/mutate", defaulted);
            let (answer, took) = send("/validate", expected);
            (format!("{answer} | {} ms", mutating.as_millis()), took)
        });
    }
    serve("1,000 connections that send nothing", &|| stay_silent(port));
    serve("1,000 large bodies that trickle, with a timeout of 2 s", &|| trickle(&client));

    println!("\n| Given to a command | Answer | Time |\n|---|---|--:|");
    for trial in commands::trials() {
        attempt(trial.name, &mut || trial.run(CAP));
    }
    assert!(failed.is_empty(), "these failed: {failed:?}");
}

/// Runs `trial` on a new process, so that the peak is its own.
fn withstand(
    nodegate: &mut Nodegate,
    client: &TlsClient,
    trial: impl FnOnce() -> (String, Duration) + Send,
) -> String {
    nodegate.restart();
    let pid = nodegate.pid();
    let capped = Command::new("prlimit").args([CAP, &format!("--pid={pid}")]).status();
    assert!(capped.expect("running prlimit, from util-linux").success());
    let mut ordinary = client.connect().unwrap();
    let mut slowest = Duration::ZERO;
    let (answer, took) = thread::scope(|scope| {
        let trial = scope.spawn(trial);
        for number in 0.. {
            let is_last = trial.is_finished();
            let started = Instant::now();
            admit(&mut ordinary, &node_config(number));
            slowest = slowest.max(started.elapsed());
            if is_last {
                break;
            }
            sleep(Duration::from_millis(2));
        }
        trial.join().unwrap()
    });
    let peak = peak_mib(pid);
    format!("{answer} | {} ms | {peak:.0} MiB | {} ms", took.as_millis(), slowest.as_millis())
}

fn send_at_once(
    client: &TlsClient,
    request: &str,
    copies: usize,
    expected: inputs::Expected,
) -> (String, Duration) {
    let inputs::Expected { outcome: wanted, text } = expected;
    let started = Instant::now();
    thread::scope(|scope| {
        for _ in 0..copies {
            scope.spawn(|| {
                let response = client.send(request.as_bytes()).unwrap();
                let is_right = outcome(&response) == wanted && response.body.contains(text);
                assert!(
                    is_right,
                    "expected {expected:?}: {} {:.999}",
                    response.status, response.body
                );
            });
        }
    });
    let answer = if text.is_empty() { wanted.to_owned() } else { format!("{wanted}: `{text}`") };
    (answer, started.elapsed())
}

fn outcome(response: &Response) -> String {
    match response.status {
        200 if response.json()["response"]["allowed"] == true => "admitted".to_owned(),
        200 => "denied".to_owned(),
        status => status.to_string(),
    }
}

fn stay_silent(port: u16) -> (String, Duration) {
    let started = Instant::now();
    let connect = |_| TcpStream::connect(("127.0.0.1", port)).unwrap();
    for stream in Vec::from_iter((0..CONNECTIONS).map(connect)) {
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        assert_eq!(stream.peek(&mut [0]).unwrap(), 0);
    }
    ("closed | ".to_owned(), started.elapsed())
}

/// Each sends enough to claim a share of the memory for large bodies, and then a byte now and then.
fn trickle(client: &TlsClient) -> (String, Duration) {
    let start = TlsClient::post_head("/validate?timeout=2s", 8 << 20) + &" ".repeat(70_000);
    let open = |_| {
        let mut stream = client.connect().unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        stream
    };
    let mut streams = Vec::from_iter((0..CONNECTIONS).map(open));
    let last_opened = Instant::now();
    for _ in 0..3 {
        sleep(Duration::from_millis(300));
        // The first may have been refused and closed by now.
        streams.iter_mut().for_each(|stream| drop(stream.write_all(b" ")));
    }
    for mut stream in streams {
        while stream.conn.write_tls(&mut std::io::sink()).unwrap() > 0 {}
        let response = Response::read(stream).unwrap();
        assert!(matches!(response.status, 408 | 503), "{response:?}");
    }
    ("408 or 503 | ".to_owned(), last_opened.elapsed())
}
