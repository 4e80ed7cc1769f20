//! Accepts connections and serves HTTP/1.1 on them.
//!
//! `axum::serve` would shake hands one client at a time, and has neither timeouts nor a limit on
//! connections.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, header};
use futures::TryFutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tracing::{debug, warn};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Also ends idle connections. kube-apiserver keeps them for 90 s, and does not retry a review
/// that meets one being closed.
const HEADER_TIMEOUT: Duration = Duration::from_secs(120);
const LINGER: Duration = Duration::from_secs(2);
const MAX_CONNECTIONS: usize = 2048;
const MAX_BUFFER: usize = 32 << 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(2);
const MAX_BACKOFF: Duration = Duration::from_secs(1);

/// The two stages of stopping.
#[derive(Clone, Default)]
pub(crate) struct StopStages {
    /// Keep serving, but ask each client to take its next request elsewhere.
    pub(crate) draining: CancellationToken,
    /// Stop accepting, and finish the requests in flight.
    pub(crate) closing: CancellationToken,
}

#[derive(Clone)]
pub(crate) struct HttpServer {
    pub(crate) routes: Router,
    pub(crate) tls: Option<TlsAcceptor>,
    pub(crate) shutdown: StopStages,
}

impl HttpServer {
    /// Serves until shutdown has closed every connection.
    pub(crate) async fn run(self, listener: TcpListener) {
        let mut connections = Connections::default();
        let mut backoff = FIRST_BACKOFF;
        while let Some(accepted) =
            self.shutdown.closing.run_until_cancelled(listener.accept()).await
        {
            match accepted {
                Ok((stream, peer)) => {
                    backoff = FIRST_BACKOFF;
                    let (used, last_used) = watch::channel(Instant::now());
                    let task = tokio::spawn(self.clone().connect(stream, peer, used));
                    connections.add(OpenConnection { task, last_used });
                }
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                // Most likely the process is out of file descriptors.
                Err(error) => {
                    warn!(%error, "cannot accept a connection");
                    connections.shrink_to(connections.0.len().saturating_sub(1));
                    sleep(backoff).await;
                    backoff = MAX_BACKOFF.min(backoff * 2);
                }
            }
        }
        drop(listener);
        futures::future::join_all(connections.0.into_iter().map(|open| open.task)).await;
    }

    async fn connect(self, stream: TcpStream, peer: SocketAddr, used: watch::Sender<Instant>) {
        if let Err(error) = stream.set_nodelay(true) {
            debug!(%peer, %error, "cannot set TCP_NODELAY");
        }
        let Some(tls) = &self.tls else { return self.serve(stream, used).await };
        let handshake = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream));
        match self.shutdown.closing.run_until_cancelled(handshake).await {
            Some(Ok(Ok(stream))) => self.serve(stream, used).await,
            // An alert is the only sign that a client does not trust our certificate.
            Some(Ok(Err(error))) if is_alert(&error) => {
                warn!(%peer, %error, "TLS handshake failed")
            }
            Some(Ok(Err(error))) => debug!(%peer, %error, "TLS handshake failed"),
            Some(Err(_)) => debug!(%peer, "TLS handshake timed out"),
            None => {}
        }
    }

    async fn serve<S>(&self, mut stream: S, used: watch::Sender<Instant>)
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        let routes = TowerToHyperService::new(self.routes.clone());
        let service = service_fn(|request| {
            // Only the latest value is ever read, so `false` spares the waking of receivers.
            used.send_if_modified(|at| {
                *at = Instant::now();
                false
            });
            routes.call(request).map_ok(|mut response| {
                if self.shutdown.draining.is_cancelled() {
                    let close = HeaderValue::from_static("close");
                    response.headers_mut().insert(header::CONNECTION, close);
                }
                response
            })
        });
        let outcome = {
            let mut connection = pin!(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(HEADER_TIMEOUT)
                    .max_buf_size(MAX_BUFFER)
                    .serve_connection(TokioIo::new(&mut stream), service)
            );
            tokio::select! {
                biased;
                outcome = &mut connection => outcome,
                () = self.shutdown.closing.cancelled() => {
                    connection.as_mut().graceful_shutdown();
                    connection.await
                }
            }
        };
        match outcome {
            // Closing with input unread resets the connection, and a client that is still sending
            // would never see why it was refused.
            Ok(()) => drop(timeout(LINGER, discard(stream)).await),
            Err(error) => debug!(%error, "connection failed"),
        }
    }
}

async fn discard(mut stream: impl AsyncRead + Unpin) -> io::Result<()> {
    let mut space = vec![0; MAX_BUFFER];
    loop {
        let mut buffer = ReadBuf::new(&mut space);
        poll_fn(|context| Pin::new(&mut stream).poll_read(context, &mut buffer)).await?;
        if buffer.filled().is_empty() {
            return Ok(());
        }
    }
}

fn is_alert(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(rustls::Error::AlertReceived(_)))
}

struct OpenConnection {
    task: JoinHandle<()>,
    last_used: watch::Receiver<Instant>,
}

/// At the limit, the connection that began a request longest ago makes room. Turning newcomers
/// away instead would let silent clients lock kube-apiserver out.
#[derive(Default)]
struct Connections(Vec<OpenConnection>);

impl Connections {
    fn add(&mut self, connection: OpenConnection) {
        self.shrink_to(MAX_CONNECTIONS - 1);
        self.0.push(connection);
    }

    fn shrink_to(&mut self, limit: usize) {
        self.0.retain(|open| !open.task.is_finished());
        if self.0.len() > limit {
            self.0.sort_by_cached_key(|open| std::cmp::Reverse(*open.last_used.borrow()));
            self.0.drain(limit..).for_each(|stale| stale.task.abort());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_stalest_connection_makes_room_for_a_new_one() {
        let start = Instant::now();
        let mut connections = Connections::default();
        let mut open = |age: usize| {
            let (used, last_used) = watch::channel(start + Duration::from_secs(age as u64));
            let task = tokio::spawn(std::future::pending());
            let handle = task.abort_handle();
            connections.add(OpenConnection { task, last_used });
            (used, handle)
        };
        let opened: Vec<_> = (0..MAX_CONNECTIONS).map(&mut open).collect();
        opened[0].0.send_replace(start + Duration::from_secs(86_400));
        open(MAX_CONNECTIONS);

        while !opened.iter().any(|(_, task)| task.is_finished()) {
            tokio::task::yield_now().await;
        }
        assert!(opened[1].1.is_finished());
        assert_eq!(connections.0.len(), MAX_CONNECTIONS);
    }
}
