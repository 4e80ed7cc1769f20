//! Large reviews. One can take a second and many times its size in memory, so they run few at a
//! time, and not on the threads that serve the ordinary ones.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::body::{Error, Received};
use crate::syntax::json::count_values;

/// More than one, so that a review that waits for the API server does not hold up the rest.
const AT_ONCE: usize = 2;
/// The most JSON keys and values in one review, and in all that run at once. The size of a body
/// would not do as a limit, because five bytes of JSON can become 600 in memory.
pub(super) const MAX_VALUES: usize = 250_000;

pub(super) struct LargeReviews {
    turns: Arc<Semaphore>,
    values: Arc<Semaphore>,
}

impl LargeReviews {
    pub(super) fn new() -> Self {
        let pool = |size| Arc::new(Semaphore::new(size));
        Self { turns: pool(AT_ONCE), values: pool(MAX_VALUES) }
    }

    /// Runs `review` on a thread of its own, if its turn comes before `deadline`.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        body: Received,
        deadline: Instant,
        review: impl AsyncFnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let turn = claim(self.turns.clone(), 1, deadline).await?;
        let values = self.values.clone();
        let work = tokio::task::spawn_blocking(move || {
            // The work goes on if the client hangs up, so it must keep its claims.
            let _turn = turn;
            let body = body;
            let count = count_values(&body.bytes);
            if count > MAX_VALUES {
                return Err(Error::TooManyValues);
            }
            Handle::current().block_on(async {
                let _values = claim(values, count, deadline).await?;
                Ok(review(&body.bytes).await)
            })
        });
        work.await.map_err(Error::Aborted)?
    }
}

async fn claim(
    pool: Arc<Semaphore>,
    amount: usize,
    deadline: Instant,
) -> Result<OwnedSemaphorePermit, Error> {
    let claimed = pool.acquire_many_owned(amount.try_into().unwrap_or(u32::MAX));
    timeout_at(deadline, claimed).await.ok().and_then(Result::ok).ok_or(Error::Busy)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use futures::FutureExt;

    use super::*;
    use crate::webhook::body::Budget;

    fn later() -> Instant {
        Instant::now() + Duration::from_secs(600)
    }

    async fn list_of(items: usize) -> Received {
        let text = format!("[{}]", vec!["0"; items].join(","));
        Budget::new().read(text.into(), later()).await.unwrap()
    }

    #[tokio::test]
    async fn refuses_too_many_values_unparsed() {
        let large_reviews = LargeReviews::new();
        assert!(
            large_reviews.run(list_of(MAX_VALUES - 1).await, later(), async |_| ()).await.is_ok()
        );
        let refused = large_reviews.run(list_of(MAX_VALUES).await, later(), async |_| ()).await;
        assert!(matches!(refused, Err(Error::TooManyValues)));
    }

    #[tokio::test]
    async fn reviews_share_the_values() {
        let large_reviews = Arc::new(LargeReviews::new());
        let (same, second) = (large_reviews.clone(), list_of(MAX_VALUES / 2).await);
        let first = async move |_: &[u8]| same.run(second, Instant::now(), async |_| ()).await;
        let outcome = large_reviews.run(list_of(MAX_VALUES / 2).await, later(), first).await;
        assert!(matches!(outcome, Ok(Err(Error::Busy))));
    }

    /// The test's runtime has one thread, which a review that ran on it would block for good.
    #[tokio::test]
    async fn reviews_take_turns_even_when_their_clients_have_gone() {
        let large_reviews = LargeReviews::new();
        let mut suspensions = Vec::new();
        for _ in 0..AT_ONCE {
            let (suspension, released) = mpsc::channel::<()>();
            suspensions.push(suspension);
            let review =
                large_reviews.run(list_of(1).await, later(), async move |_| released.recv());
            assert!(review.now_or_never().is_none());
        }
        let refused = large_reviews.run(list_of(1).await, Instant::now(), async |_| ()).await;
        assert!(matches!(refused, Err(Error::Busy)));
        suspensions.pop();
        assert!(large_reviews.run(list_of(1).await, later(), async |_| ()).await.is_ok());
    }
}
