//! Reads request bodies within a bound on their total memory.
//!
//! An ordinary review fits in the allowance that every request has, so it never waits. A body that
//! outgrows it reserves its whole size from a shared pool. It reserves all at once, so that half-read
//! bodies cannot block each other. It does not reserve earlier, so that a client cannot use up the
//! pool merely by announcing a size.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::large::MAX_VALUES;

/// kube-apiserver takes objects of up to 3 MiB, and a review holds two.
const MAX_BODY: usize = 8 << 20;
const USUAL_BODY: usize = 8 << 10;
const ALLOWANCE: usize = 64 << 10;
const POOL: usize = 64 << 20;
/// While others wait for the pool, a sender that delivers less than this per period loses its part.
const MIN_PROGRESS: usize = 256 << 10;
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("the body must be at most {} MiB", MAX_BODY >> 20)]
    TooLarge,
    #[error("the body must hold at most {MAX_VALUES} JSON keys and values")]
    TooManyValues,
    #[error("the body arrived too slowly")]
    TooSlow,
    #[error("too many large reviews are in progress")]
    Busy,
    #[error("cannot read the body: {0}")]
    Broken(axum::Error),
    #[error("the review did not finish: {0}")]
    Aborted(tokio::task::JoinError),
}

pub(super) struct Budget {
    pool: Arc<Semaphore>,
    waiting: AtomicUsize,
}

/// A whole body. It counts against the budget until it is dropped.
pub(super) struct Received {
    pub(super) bytes: Vec<u8>,
    reservation: Option<OwnedSemaphorePermit>,
}

impl Received {
    pub(super) fn is_large(&self) -> bool {
        self.reservation.is_some()
    }
}

/// When a body's progress was last measured, and how much of it had arrived.
struct Checkpoint {
    time: Instant,
    length: usize,
}

impl Checkpoint {
    fn at_length(length: usize) -> Self {
        Self { time: Instant::now(), length }
    }
}

impl Budget {
    pub(super) fn new() -> Self {
        Self { pool: Arc::new(Semaphore::new(POOL)), waiting: AtomicUsize::new(0) }
    }

    pub(super) async fn read(&self, mut body: Body, deadline: Instant) -> Result<Received, Error> {
        let size = body.size_hint().exact().map_or(Ok(MAX_BODY), usize::try_from);
        let size = size.ok().filter(|&size| size <= MAX_BODY).ok_or(Error::TooLarge)?;
        let bytes = Vec::with_capacity(size.min(USUAL_BODY));
        let mut received = Received { bytes, reservation: None };
        let mut checked = Checkpoint::at_length(0);
        loop {
            let length = received.bytes.len();
            let frame = match timeout_at(deadline.min(checked.time + PERIOD), body.frame()).await {
                Ok(Some(frame)) => frame.map_err(Error::Broken)?,
                Ok(None) => return Ok(received),
                Err(_) => {
                    let is_in_the_way = received.reservation.is_some()
                        && self.waiting.load(Ordering::Relaxed) > 0
                        && length - checked.length < MIN_PROGRESS;
                    if is_in_the_way || Instant::now() >= deadline {
                        return Err(Error::TooSlow);
                    }
                    checked = Checkpoint::at_length(length);
                    continue;
                }
            };
            let Ok(data) = frame.into_data() else { continue };
            if length + data.len() > MAX_BODY {
                return Err(Error::TooLarge);
            }
            if length + data.len() > ALLOWANCE && received.reservation.is_none() {
                received.reservation = Some(self.reserve(size, deadline).await.ok_or(Error::Busy)?);
                received.bytes.reserve_exact(size.saturating_sub(length));
                checked = Checkpoint::at_length(length + data.len());
            }
            received.bytes.extend_from_slice(&data);
        }
    }

    async fn reserve(&self, size: usize, deadline: Instant) -> Option<OwnedSemaphorePermit> {
        let _waiting = Waiting::start(&self.waiting);
        let reserved = self.pool.clone().acquire_many_owned(size.try_into().ok()?);
        timeout_at(deadline, reserved).await.ok()?.ok()
    }
}

/// Keeps the count right when a client hangs up while it waits.
struct Waiting<'a>(&'a AtomicUsize);

impl<'a> Waiting<'a> {
    fn start(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures::{FutureExt, StreamExt, future, stream};

    use super::*;

    fn far() -> Instant {
        Instant::now() + Duration::from_secs(60)
    }

    /// A body of unknown size that sends `length` bytes and then nothing.
    fn stalled(length: usize) -> Body {
        let sent = stream::iter([Ok::<_, Infallible>(vec![0; length])]);
        Body::from_stream(sent.chain(stream::pending()))
    }

    #[tokio::test]
    async fn takes_the_limit_and_refuses_one_byte_more() {
        let budget = Budget::new();
        let full = budget.read(vec![0; MAX_BODY].into(), far()).await.unwrap();
        assert_eq!(full.bytes.len(), MAX_BODY);
        for body in [vec![0; MAX_BODY + 1].into(), stalled(MAX_BODY + 1)] {
            assert!(matches!(budget.read(body, far()).await, Err(Error::TooLarge)));
        }
    }

    #[tokio::test]
    async fn gives_up_on_a_silent_sender_at_the_deadline() {
        assert!(matches!(
            Budget::new().read(stalled(1), Instant::now()).await,
            Err(Error::TooSlow)
        ));
    }

    #[tokio::test]
    async fn a_full_pool_holds_up_only_large_bodies() {
        let budget = Budget::new();
        let _all = budget.reserve(POOL, far()).await.unwrap();
        assert!(budget.read(vec![0; ALLOWANCE].into(), far()).now_or_never().unwrap().is_ok());
        let large = budget.read(vec![0; ALLOWANCE + 1].into(), Instant::now()).await;
        assert!(matches!(large, Err(Error::Busy)));
    }

    #[tokio::test]
    async fn stalled_senders_give_way_to_a_large_review() {
        let budget = Budget::new();
        let hogs = (0..POOL / MAX_BODY).map(|_| budget.read(stalled(ALLOWANCE + 1), far()).boxed());
        let mut hogs = future::select_all(hogs);
        assert!((&mut hogs).now_or_never().is_none());
        assert_eq!(budget.pool.available_permits(), 0);

        let deadline = Instant::now() + Duration::from_secs(30);
        let ((evicted, _, _rest), large) =
            tokio::join!(hogs, budget.read(vec![0; MAX_BODY].into(), deadline));
        assert!(matches!(evicted, Err(Error::TooSlow)));
        assert!(large.is_ok());
    }
}
