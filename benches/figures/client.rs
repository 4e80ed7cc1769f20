//! Sends reviews over connections that stay open, and checks every answer.

use std::io::{self, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use rustls::{ClientConnection, StreamOwned};
use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};

use crate::bodies::{Review, next_serial, uid};
use crate::harness::{Cluster, Response, TlsClient};

pub(crate) struct Connection(StreamOwned<ClientConnection, TcpStream>);

#[derive(Deserialize)]
struct Answer {
    response: Verdict,
}

#[derive(Deserialize)]
struct Verdict {
    uid: String,
    allowed: bool,
    #[serde(default)]
    warnings: Vec<String>,
}

impl Connection {
    pub(crate) fn open(server: &TlsClient) -> io::Result<Self> {
        server.connect().map(Self)
    }

    pub(crate) fn open_many(server: &TlsClient, count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::open(server).unwrap()).collect()
    }

    /// How long a review of a new object took, or why it was not admitted without warnings.
    pub(crate) fn ask(&mut self, review: &Review) -> io::Result<Duration> {
        let serial = next_serial();
        let request = review.request.numbered(serial);
        let start = Instant::now();
        self.0.write_all(&request)?;
        let Response { body, .. } = Response::read(&mut self.0)?;
        let took = start.elapsed();
        let is_admitted = serde_json::from_str(&body).is_ok_and(|Answer { response }| {
            response.allowed && response.uid == uid(serial) && response.warnings.is_empty()
        });
        if is_admitted { Ok(took) } else { Err(io::Error::other(body)) }
    }
}

/// Keeps one review in flight on each connection for `period`.
pub(crate) fn load(connections: &mut [Connection], review: &Review, period: Duration) -> Timings {
    repeat(connections, period, |connection| connection.ask(review).unwrap())
}

/// Repeats a timed step for `period`, and at least once, on a thread for each worker.
pub(crate) fn repeat<W: Send>(
    workers: &mut [W],
    period: Duration,
    step: impl Fn(&mut W) -> Duration + Sync,
) -> Timings {
    let end = Instant::now() + period;
    let work = |worker: &mut W| {
        let mut times = vec![step(worker)];
        while Instant::now() < end {
            times.push(step(worker));
        }
        times
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(workers.iter_mut().map(|worker| scope.spawn(|| work(worker))));
        Timings(threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect())
    })
}

/// A client of the API server, as the admin or as `user`, and the runtime that drives it.
pub(crate) fn api_client(cluster: &Cluster, user: Option<&str>) -> (Runtime, Client) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let file = Kubeconfig::read_from(cluster.kubeconfig()).unwrap();
    let client = runtime.block_on(async {
        let options = KubeConfigOptions::default();
        let mut config = Config::from_custom_kubeconfig(file, &options).await.unwrap();
        config.proxy_url = None;
        config.auth_info.impersonate = user.map(str::to_owned);
        Client::try_from(config).unwrap()
    });
    (runtime, client)
}

#[derive(Default)]
pub(crate) struct Timings(pub(crate) Vec<Duration>);

impl Timings {
    pub(crate) fn count(&self) -> f64 {
        self.0.len() as f64
    }

    /// The time, in milliseconds, that `percent` of them did not exceed.
    pub(crate) fn percentile(&mut self, percent: usize) -> f64 {
        let rank = (self.0.len() * percent).div_ceil(100) - 1;
        self.0.select_nth_unstable(rank).1.as_secs_f64() * 1e3
    }
}
