//! Lets the passes that run at one time share a read, without one of them seeing older data.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// The last read of one key. It is locked during a read, and dropped when no pass waits for one.
type LastRead<T> = tokio::sync::Mutex<Option<FinishedRead<T>>>;

struct FinishedRead<T> {
    began_at: Tick,
    found: T,
}

/// Puts calls and reads in order. A clock would not do, as it could give two of them the same time.
type Tick = u64;

pub(crate) struct FreshReads<T> {
    ticks: AtomicU64,
    by_key: Mutex<HashMap<String, Weak<LastRead<T>>>>,
}

impl<T> Default for FreshReads<T> {
    fn default() -> Self {
        Self { ticks: AtomicU64::new(0), by_key: Mutex::default() }
    }
}

impl<T: Clone> FreshReads<T> {
    /// The result of a read of `key` that began after this call did: `read`, or another caller's.
    pub(crate) async fn get<E>(
        &self,
        key: &str,
        read: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let asked_at = self.tick();
        let shared = self.last_read(key);
        let mut last = shared.lock().await;
        if let Some(last) = last.as_ref().filter(|last| last.began_at > asked_at) {
            return Ok(last.found.clone());
        }
        let began_at = self.tick();
        let found = read.await?;
        *last = Some(FinishedRead { began_at, found: found.clone() });
        Ok(found)
    }

    fn tick(&self) -> Tick {
        self.ticks.fetch_add(1, Ordering::SeqCst)
    }

    fn last_read(&self, key: &str) -> Arc<LastRead<T>> {
        let mut by_key = self.by_key.lock().unwrap_or_else(PoisonError::into_inner);
        by_key.retain(|_, last| last.strong_count() > 0);
        let last = by_key.get(key).and_then(Weak::upgrade).unwrap_or_default();
        by_key.insert(key.to_owned(), Arc::downgrade(&last));
        last
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures::future::join_all;

    use super::FreshReads;

    /// Asks for all keys at once. A read gives its number, and fails if that is `failing`.
    async fn ask(reads: &FreshReads<u8>, keys: &[&str], failing: u8) -> Vec<Option<u8>> {
        let count = Cell::new(0);
        let read = async || {
            let number = count.replace(count.get() + 1) + 1;
            tokio::task::yield_now().await;
            if number == failing { Err(()) } else { Ok(number) }
        };
        join_all(keys.iter().map(async |key| reads.get(key, read()).await.ok())).await
    }

    #[tokio::test]
    async fn those_who_ask_during_a_read_share_the_next() {
        let reads = FreshReads::default();
        assert_eq!(ask(&reads, &["a", "a", "b", "a", "a"], 0).await, [1, 3, 2, 3, 3].map(Some));
        assert_eq!(ask(&reads, &["a"], 0).await, [Some(1)]);
    }

    #[tokio::test]
    async fn a_read_that_failed_is_made_again_for_the_others() {
        let found = ask(&FreshReads::default(), &["a"; 4], 2).await;
        assert_eq!(found, [Some(1), None, Some(3), Some(3)]);
    }
}
