//! Orders that a provider has accepted, and may yet fail to carry out.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::Mutex;
use url::Url;

use crate::hibernation::machine::{Fault, Machine, State};

#[derive(Clone)]
pub(super) enum Progress {
    Underway,
    Done,
    Failed(String),
}

impl Progress {
    pub(super) fn failed(code: &str) -> Self {
        Self::Failed(format!("the order was accepted, then failed with {code:.80}"))
    }
}

/// Held in memory only: after a restart the order is repeated, and fails afresh.
#[derive(Default)]
pub(super) struct Operations(Mutex<BTreeMap<String, Order>>);

#[derive(Default)]
struct Order {
    /// Where to ask about it, until it has ended.
    status: Option<Url>,
    /// The state in which the machine got the order.
    from: State,
    /// Of the last order that ended. It stays while the order is repeated.
    failure: Option<String>,
}

impl Operations {
    pub(super) async fn begin(&self, machine: &Machine, status: Url) {
        let mut orders = self.0.lock().await;
        let order = orders.entry(machine.name.clone()).or_default();
        order.failure.take_if(|_| order.from != machine.state);
        (order.status, order.from) = (Some(status), machine.state);
    }

    /// Polls what is underway, then lists the machines, and adds to each what became of its order.
    pub(super) async fn follow<F: Future<Output = Result<Progress, Fault>>>(
        &self,
        poll: impl Fn(Url) -> F,
        list: impl Future<Output = Result<Vec<Machine>, Fault>>,
    ) -> Result<Vec<Machine>, Fault> {
        let mut orders = self.0.lock().await;
        // One operation may cover many machines.
        let underway: BTreeSet<_> = orders.values().filter_map(|o| o.status.clone()).collect();
        for status in underway {
            let progress = poll(status.clone()).await;
            for order in orders.values_mut().filter(|o| o.status.as_ref() == Some(&status)) {
                match progress.clone() {
                    Ok(Progress::Underway) => {}
                    Ok(Progress::Failed(why)) => (order.status, order.failure) = (None, Some(why)),
                    Ok(Progress::Done) => (order.status, order.failure) = (None, None),
                    // The list tells the truth about an operation that cannot be read.
                    Err(_) => order.status = None,
                }
            }
            // Each of the others could take as long to fail.
            if matches!(progress, Err(Fault::Unavailable(_))) {
                break;
            }
        }
        let mut machines = list.await?;
        let mut kept = BTreeMap::new();
        for machine in &mut machines {
            let Some(order) = orders.remove(&machine.name) else { continue };
            let has_arrived = machine.state != order.from
                && matches!(machine.state, State::Running | State::Stopped);
            if has_arrived && order.status.is_none() {
                continue;
            }
            if order.status.is_some() {
                machine.state = State::InTransit;
            }
            machine.trouble = order.failure.clone().or(machine.trouble.take());
            kept.insert(machine.name.clone(), order);
        }
        *orders = kept;
        Ok(machines)
    }
}
