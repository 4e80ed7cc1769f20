//! Polling, for what a cluster does in its own time.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can suit the busiest machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// The result of one look. An `Err` says what was seen, for the message of a time-out.
pub(crate) trait Attempt {
    type Value;
    fn into_result(self) -> Result<Self::Value, String>;
}

impl Attempt for bool {
    type Value = ();
    fn into_result(self) -> Result<(), String> {
        self.then_some(()).into_result()
    }
}

impl<T> Attempt for Option<T> {
    type Value = T;
    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "it did not hold".to_owned())
    }
}

impl<T, E: std::fmt::Display> Attempt for Result<T, E> {
    type Value = T;
    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

/// Polls until `look` gives `true`, `Some` or `Ok`, and returns the value.
#[track_caller]
pub(crate) fn eventually<A: Attempt>(what: &str, mut look: impl FnMut() -> A) -> A::Value {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(20);
    loop {
        match look().into_result() {
            Ok(value) => return value,
            Err(seen) => assert!(Instant::now() < deadline, "timed out waiting for {what}: {seen}"),
        }
        sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(400));
    }
}

/// Asserts that `look` holds throughout `period`. Waiting for a sign that the controller has acted,
/// such as `observedGeneration`, is quicker and proves more, so prefer that where there is one.
#[track_caller]
pub(crate) fn consistently<A: Attempt>(what: &str, period: Duration, mut look: impl FnMut() -> A) {
    let end = Instant::now() + period;
    loop {
        let is_last = Instant::now() >= end;
        if let Err(seen) = look().into_result() {
            panic!("expected {what} throughout: {seen}");
        }
        if is_last {
            return;
        }
        sleep(Duration::from_millis(200));
    }
}
