//! The MachineController controller: keeps the stack that `kinds::kubermatic::machine_controller` derives in
//! the host, and its registration in the tenant.

mod certificates;
mod members;
mod tenant;

use std::time::Duration;

use futures::future::ready;
use futures::stream::{self, BoxStream, StreamExt};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use self::members::Members;
use self::tenant::Tenant;
use super::Context;
use super::driver::{ObjectId, Reconciler, changes};
use crate::apis::event::Event;
use crate::cluster::events::Events;
use crate::cluster::objects::Objects;
use crate::engine;
use crate::kinds::kubermatic::machine_controller::inputs::Input;
use crate::kinds::kubermatic::machine_controller::stack::{
    self, CONTROLLER, ControllerStack, MEMBERS, WEBHOOK,
};
use crate::kinds::kubermatic::machine_controller::status::{
    AWAITING_WEBHOOK, Check, Obstacle, Report,
};
use crate::kinds::kubermatic::machine_controller::{
    MACHINE_CONTROLLER, MachineControllerSpec, NAME,
};
use crate::policy::{Json, Object, Resource, Write};

const FINALIZER: &str = "nodegate.io/tenant-registration";
/// No watch reports a change in the tenant, or that a certificate is due, so each stack is polled.
const RESYNC: Duration = Duration::from_secs(60);
const RECHECK: Duration = Duration::from_secs(10);
/// How long a deletion waits for a tenant that fails, which may only be restarting.
const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct Stacks {
    context: Context,
    objects: Objects,
    events: Events,
}

/// Why a pass ended early.
enum Stop {
    /// The user should hear of it.
    Report(Obstacle),
    Retry(kube::Error),
}

impl From<kube::Error> for Stop {
    fn from(error: kube::Error) -> Self {
        Self::Retry(error)
    }
}

impl Reconciler for Stacks {
    const RESOURCE: Resource = MACHINE_CONTROLLER;
    /// With a limit, silent tenants could take every worker.
    const CONCURRENCY: u16 = 0;

    fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            objects: Objects::new(context.client.clone()),
            events: Events::new(context.client.clone()),
        }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let mut resources = Vec::from_iter(MEMBERS.map(|(resource, _)| resource));
        resources.dedup();
        let watches = resources.into_iter().chain([Resource::CONFIG_MAP]).map(|resource| {
            let may_be_input = [Resource::SECRET, Resource::CONFIG_MAP].contains(&resource);
            let matters = move |id: &ObjectId| {
                ready(may_be_input || MEMBERS.contains(&(resource, id.name.as_str())))
            };
            changes(self.context.client.clone(), resource).filter(matters).boxed()
        });
        stream::select_all(watches).map(|id| ObjectId::new(&id.namespace, NAME)).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let Some(mut stored) = self.objects.get(&MACHINE_CONTROLLER, namespace, name).await? else {
            return Ok(None);
        };
        let (defaulted, refusal) =
            engine::revalidate(&stored, &self.context.config.borrow(), Timestamp::now());
        let spec = MachineControllerSpec::deserialize(defaulted.at("spec")).unwrap_or_default();
        let object = Object { spec, raw: &defaulted };
        if stored.is_being_deleted() {
            return self.finalize(&mut stored, &object.spec).await;
        }
        let report = match refusal {
            Some(why) => refused(Obstacle::new("Invalid", why)),
            None => self.converge(&mut stored, ControllerStack(&object)).await?,
        };
        let status = json!(report.status(&stored, Timestamp::now()));
        if let Some(write) = Write::status(MACHINE_CONTROLLER, &stored, &status) {
            self.objects.write(&write).await?;
        }
        Ok(Some(if report.written.and(report.tenant).is_ok() { RESYNC } else { RECHECK }))
    }
}

impl Stacks {
    async fn converge(
        &self,
        stored: &mut Value,
        stack: ControllerStack<'_>,
    ) -> Result<Report, kube::Error> {
        let namespace = stack.0.namespace();
        let spec = &stack.0.spec;
        let mut inputs = Vec::new();
        let mut missing = Vec::new();
        for input in spec.inputs() {
            match self.read(namespace, &input).await? {
                Ok(content) => inputs.push(content),
                Err(why) => missing.push(why),
            }
        }
        let found = if missing.is_empty() { Ok(()) } else { Err(missing.join("; ")) };
        let found = found.map_err(|why| Obstacle::new("InputMissing", why));
        let mut members = Members::observe(&self.objects, namespace).await?;
        let mut tenant = self.tenant(namespace, spec).await?;

        let mut outcome = match found.clone().and(members.are_ours()) {
            Ok(()) => self.build(stored, stack, &inputs, &mut members, &mut tenant).await,
            Err(obstacle) => Err(Stop::Report(obstacle)),
        };
        // Left running, machine-controller would replace the machines of a sleeping cluster.
        if matches!(outcome, Err(Stop::Report(_))) {
            outcome = members.scale(stack).await.and(outcome);
        }
        let outcome = match outcome {
            Ok(not_after) => Ok(not_after),
            Err(Stop::Report(obstacle)) => Err(obstacle),
            Err(Stop::Retry(error)) => return Err(error),
        };
        Ok(Report {
            inputs: found,
            controller: members.availability(CONTROLLER),
            webhook: members.availability(WEBHOOK),
            tenant: tenant.and_then(|tenant| registered(&tenant)),
            certificate_not_after: outcome.clone().ok().flatten(),
            written: outcome.map(drop),
        })
    }

    /// Writes whatever is not in step, and returns when the serving certificate expires.
    async fn build(
        &self,
        stored: &mut Value,
        stack: ControllerStack<'_>,
        inputs: &[Value],
        members: &mut Members<'_>,
        tenant: &mut Result<Tenant, Obstacle>,
    ) -> Result<Option<Timestamp>, Stop> {
        let published = tenant.as_ref().ok().map(Tenant::bundles);
        let (certificates, ca_secret) =
            certificates::step(stack, members, published).map_err(Stop::Report)?;
        members.keep(&ca_secret).await?;

        // Before the workload, so that the tenant trusts a new CA before any pod serves it.
        if let Ok(reached) = tenant {
            let is_due = reached.serves_machines && members.availability(WEBHOOK).is_ok();
            if is_due || reached.is_registered() {
                self.add_finalizer(stored).await?;
                if let Err(obstacle) = reached.register(&certificates.bundle()).await {
                    *tenant = Err(obstacle);
                }
            }
        }
        for derived in stack.workload(inputs, &stack::serving_data(&certificates)) {
            members.keep(&derived).await?;
        }
        Ok(certificates.leaf.certificate().not_after().try_into().ok())
    }

    /// Removes the registration, without which the tenant could no longer write Machines. The
    /// garbage collector removes the rest.
    async fn finalize(
        &self,
        stored: &mut Value,
        spec: &MachineControllerSpec,
    ) -> Result<Option<Duration>, kube::Error> {
        if !has_finalizer(stored) {
            return Ok(None);
        }
        let removed = match self.tenant(stored.namespace(), spec).await? {
            Ok(tenant) => tenant.unregister().await,
            Err(obstacle) => Err(obstacle),
        };
        if let Err(Obstacle { reason, message }) = removed {
            let since = stored.text("metadata.deletionTimestamp").parse().unwrap_or_default();
            if reason == tenant::FAILING && Timestamp::now().duration_since(since) < GIVE_UP_AFTER {
                return Ok(Some(RECHECK / 2));
            }
            let note = format!("the webhook may still be registered in the tenant: {message}");
            let event = Event { reason: "RegistrationLeft".to_owned(), note, is_warning: true };
            self.events.publish(stored, event).await;
        }
        let others = stored.list("metadata.finalizers").iter().filter(|name| *name != FINALIZER);
        let others = others.cloned().collect();
        self.write_finalizers(stored, others).await.map(|()| None)
    }

    async fn read(
        &self,
        namespace: &str,
        input: &Input<'_>,
    ) -> Result<Result<Value, String>, kube::Error> {
        Ok(input.content(self.objects.get(&input.resource, namespace, input.name).await?.as_ref()))
    }

    async fn tenant(
        &self,
        namespace: &str,
        spec: &MachineControllerSpec,
    ) -> Result<Result<Tenant, Obstacle>, kube::Error> {
        Ok(match self.read(namespace, &spec.kubeconfig()).await? {
            Ok(kubeconfig) => Tenant::observe(&kubeconfig, namespace).await,
            Err(why) => Err(Obstacle::new("InputMissing", why)),
        })
    }

    async fn add_finalizer(&self, stored: &mut Value) -> Result<(), kube::Error> {
        if has_finalizer(stored) {
            return Ok(());
        }
        let mut all = stored.list("metadata.finalizers").to_vec();
        all.push(FINALIZER.into());
        self.write_finalizers(stored, all).await
    }

    async fn write_finalizers(
        &self,
        stored: &mut Value,
        all: Vec<Value>,
    ) -> Result<(), kube::Error> {
        let patch = json!({"metadata": {"finalizers": all}});
        let write = Write::merge(MACHINE_CONTROLLER, stored, patch);
        if let Some(written) = self.objects.write(&write).await? {
            *stored = written;
        }
        Ok(())
    }
}

fn has_finalizer(stored: &Value) -> bool {
    stored.list("metadata.finalizers").iter().any(|name| name == FINALIZER)
}

fn registered(tenant: &Tenant) -> Check {
    if !tenant.serves_machines {
        let message = "the tenant does not serve Machine in cluster.k8s.io/v1alpha1; \
                       install machine-controller's CRDs there";
        return Err(Obstacle::new("MachineCRDMissing", message));
    }
    let waiting = || Obstacle::new(AWAITING_WEBHOOK, "the webhook is registered once available");
    tenant.check_name()?;
    tenant.is_registered().then_some(()).ok_or_else(waiting)
}

/// Nothing is looked at or touched for an object that the rules refuse.
fn refused(obstacle: Obstacle) -> Report {
    Report {
        inputs: Err(obstacle.clone()),
        controller: Err(obstacle.clone()),
        webhook: Err(obstacle.clone()),
        tenant: Err(obstacle.clone()),
        written: Err(obstacle),
        certificate_not_after: None,
    }
}
