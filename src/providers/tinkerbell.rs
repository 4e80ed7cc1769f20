//! Tinkerbell Hardware, switched by one Rufio Job for each change of power.
//!
//! Rufio keeps no wanted state, so the mark on the Hardware tells a host that we turned off from
//! one that its owner did. It is set before the first Job, and removed once the host is on again.
//! If someone else removes the mark, our last Job still shows that we turned the host off.

mod job;
mod server;
#[cfg(test)]
mod tests;

use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::{Value, json};

use self::server::{PowerStep, RufioServer};
use super::held_hosts::Hosts;
use super::{Actuator, HELD_BY, Holder, order_each};
use crate::apis::rufio::{JOB, MACHINE};
use crate::apis::tinkerbell::HARDWARE;
use crate::cluster::client::root_cause;
use crate::cluster::objects::has_code;
use crate::hibernation::machine::{Fault, Machine, Refusal};
use crate::policy::selector::LabelSelector;
use crate::policy::{Json, Write};

pub(super) struct Tinkerbell(Hosts);

impl Tinkerbell {
    pub(super) fn new(holder: Holder, selector: LabelSelector) -> Self {
        Self(Hosts { holder, selector, resource: HARDWARE, mark: HELD_BY })
    }

    /// Deletes our shutdown Jobs and then the mark. If such a Job stayed, we would take the host for
    /// ours when its owner next turns it off.
    async fn release(&self, server: &RufioServer<'_>) -> Result<(), Fault> {
        for job in server.our_shutdowns() {
            self.0.holder.objects.write(&Write::delete(JOB, job)).await?;
        }
        self.0.release(server.hardware).await
    }

    async fn take(&self, step: PowerStep, server: &RufioServer<'_>) -> Result<(), Fault> {
        let action = match step {
            PowerStep::Wait => return Ok(()),
            PowerStep::Release => return self.release(server).await,
            PowerStep::Run(action) => action,
        };
        let Holder { objects, name, .. } = &self.0.holder;
        if !self.0.hold(server.hardware, name).await? {
            return Ok(());
        }
        match objects.create(&JOB, &server.next_job(action)).await {
            // Someone who saw the same Jobs chose the same name, so only one of us has acted.
            Err(error) if has_code(&error, 409) => return Ok(()),
            created => created?,
        };
        for old in server.our_jobs() {
            // The new Job runs regardless, and this one is deleted with the next order.
            if let Err(error) = objects.write(&Write::delete(JOB, old)).await {
                tracing::warn!(
                    job = old.name(),
                    error = root_cause(&error),
                    "cannot delete a finished Rufio Job"
                );
            }
        }
        Ok(())
    }
}

impl Actuator for Tinkerbell {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        Box::pin(async {
            let hosts = self.0.list().await?;
            let bmcs = self.0.all(&MACHINE).await?;
            let jobs = self.0.all(&JOB).await?;
            let machine = |hardware: &Value| {
                let name = hardware.text("spec.bmcRef.name");
                let is_for_it = |job: &&Value| {
                    job.text("spec.machineRef.name") == name
                        && job.text("spec.machineRef.namespace") == hardware.namespace()
                };
                let handle = json!({
                    "hardware": hardware,
                    "bmc": bmcs.iter().find(|bmc| bmc.name() == name),
                    "jobs": Vec::from_iter(jobs.iter().filter(is_for_it)),
                });
                let machine = RufioServer::new(&handle, Timestamp::now()).describe();
                Some(self.0.relation(hardware)?.qualify(Machine { handle, ..machine }))
            };
            Ok(hosts.iter().filter_map(machine).collect())
        })
    }

    fn hold<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(async move {
            for machine in machines {
                let server = RufioServer::new(&machine.handle, Timestamp::now());
                if server.has_lost_mark() {
                    self.0.hold(server.hardware, &self.0.holder.name).await?;
                }
            }
            Ok(())
        })
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(order_each(machines, async |machine: &Machine| {
            let server = RufioServer::new(&machine.handle, Timestamp::now());
            let step = match self.0.switchable(server.hardware) {
                Some(relation) if relation.is_selected => server.towards_off(),
                // It left the target before it went off.
                Some(_) => server.towards_on(),
                None => PowerStep::Wait,
            };
            self.take(step, &server).await
        }))
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(order_each(machines, async |machine: &Machine| {
            let server = RufioServer::new(&machine.handle, Timestamp::now());
            let step = self.0.switchable(server.hardware).map(|_| server.towards_on());
            self.take(step.unwrap_or(PowerStep::Wait), &server).await
        }))
    }
}
