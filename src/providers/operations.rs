//! Orders that a provider has accepted, and may yet fail to carry out.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::Mutex;
use url::Url;

use crate::hibernation::machine::{Fault, Machine, State};

#[derive(Clone)]
pub(super) enum OperationState {
    Underway,
    Done,
    Failed(String),
}

impl OperationState {
    pub(super) fn failed(code: &str) -> Self {
        Self::Failed(format!("the order was accepted, then failed with {code:.80}"))
    }
}

/// The last order of each machine, by its name. This is held in memory only: after a restart the
/// order is repeated, and its failure is seen again.
#[derive(Default)]
pub(super) struct Operations(Mutex<BTreeMap<String, Order>>);

#[derive(Default)]
struct Order {
    /// Where to ask about it, until it has ended.
    status: Option<Url>,
    /// The state in which the machine got the order.
    from: State,
    /// Why the last order that ended has failed. It is kept while the order is repeated.
    failure: Option<String>,
}

impl Order {
    fn note(&mut self, polled: &Result<OperationState, Fault>) {
        match polled {
            Ok(OperationState::Underway) => return,
            Ok(OperationState::Failed(why)) => self.failure = Some(why.clone()),
            Ok(OperationState::Done) => self.failure = None,
            // If the operation cannot be read, the list of machines will show how it ended.
            Err(_) => {}
        }
        self.status = None;
    }
}

impl Operations {
    pub(super) async fn begin(&self, machine: &Machine, status: Url) {
        let mut orders = self.0.lock().await;
        let order = orders.entry(machine.name.clone()).or_default();
        order.failure.take_if(|_| order.from != machine.state);
        order.status = Some(status);
        order.from = machine.state;
    }

    /// Polls what is underway, then lists the machines, and adds to each what became of its order.
    pub(super) async fn follow<F: Future<Output = Result<OperationState, Fault>>>(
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
                order.note(&progress);
            }
            // While the provider is unavailable, each further poll could take as long to fail.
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
