//! Lets the passes that run at one time share a read, without one of them seeing older data.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// The reads of one key, for as long as a pass waits for one.
type Reads<T> = tokio::sync::Mutex<Option<(u64, T)>>;

pub(crate) struct FreshReads<T>(Mutex<State<T>>);

struct State<T> {
    /// Puts askings and reads in order. A clock could give two of them the same time.
    count: u64,
    by_key: HashMap<String, Weak<Reads<T>>>,
}

impl<T> Default for FreshReads<T> {
    fn default() -> Self {
        Self(Mutex::new(State { count: 0, by_key: HashMap::new() }))
    }
}

impl<T: Clone> FreshReads<T> {
    /// The result of a read of `key` that began after this call did: `read`, or another caller's.
    pub(crate) async fn get<E>(
        &self,
        key: &str,
        read: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let (asked, reads) = self.join(key);
        let mut last = reads.lock().await;
        if let Some((_, found)) = last.as_ref().filter(|(begun, _)| *begun > asked) {
            return Ok(found.clone());
        }
        let (begun, _) = self.join(key);
        Ok(last.insert((begun, read.await?)).1.clone())
    }

    fn join(&self, key: &str) -> (u64, Arc<Reads<T>>) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.by_key.retain(|_, reads| reads.strong_count() > 0);
        let reads = state.by_key.get(key).and_then(Weak::upgrade).unwrap_or_default();
        state.by_key.insert(key.to_owned(), Arc::downgrade(&reads));
        state.count += 1;
        (state.count, reads)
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
