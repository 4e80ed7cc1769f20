//! The objects of one stack in the host cluster, as last read or written.

use std::collections::BTreeMap;

use serde_json::Value;
use tracing::info;

use super::Stop;
use crate::cluster::objects::Objects;
use crate::kinds::kubermatic::machine_controller::drift::{self, Derived};
use crate::kinds::kubermatic::machine_controller::stack::{
    CONTROLLER, ControllerStack, DEPLOYMENT, MEMBERS,
};
use crate::kinds::kubermatic::machine_controller::status::{self, Check, Obstacle};
use crate::policy::{Json, Resource};

pub(super) struct Members<'a> {
    objects: &'a Objects,
    ours: BTreeMap<(Resource, String), Value>,
    /// Other people's objects that have one of our names, each as kind and name.
    foreign: Vec<String>,
}

impl<'a> Members<'a> {
    pub(super) async fn observe(
        objects: &'a Objects,
        namespace: &str,
    ) -> Result<Self, kube::Error> {
        let mut members = Self { objects, ours: BTreeMap::new(), foreign: Vec::new() };
        for (resource, name) in MEMBERS {
            match objects.get(&resource, namespace, name).await? {
                Some(live) if drift::is_ours(&live, namespace) => {
                    members.ours.insert((resource, name.to_owned()), live);
                }
                Some(_) => members.foreign.push(format!("{} {name}", resource.kind)),
                None => {}
            }
        }
        Ok(members)
    }

    pub(super) fn get(&self, resource: Resource, name: &str) -> Option<&Value> {
        self.ours.get(&(resource, name.to_owned()))
    }

    pub(super) fn are_ours(&self) -> Check {
        if self.foreign.is_empty() {
            return Ok(());
        }
        let names = self.foreign.join(", ");
        Err(Obstacle::new("NameTaken", format!("nodegate did not make {names}; remove it first")))
    }

    pub(super) fn availability(&self, deployment: &str) -> Check {
        status::availability(self.get(DEPLOYMENT, deployment))
    }

    /// Scales the controller as `spec.paused` says, for when the rest of the stack cannot be written.
    pub(super) async fn scale(&mut self, stack: ControllerStack<'_>) -> Result<(), Stop> {
        match self.get(DEPLOYMENT, CONTROLLER) {
            Some(_) => self.keep(&stack.scale()).await,
            None => Ok(()),
        }
    }

    /// Brings one object in step.
    pub(super) async fn keep(&mut self, derived: &Derived) -> Result<(), Stop> {
        let resource = derived.resource;
        let name = derived.object.name();
        let Some(write) = derived.write(self.get(resource, name)) else { return Ok(()) };
        let written = self.objects.write(&write).await.map_err(|error| stop(derived, error))?;
        info!(object = format!("{}/{name}", resource.plural), "written");
        self.ours.extend(written.map(|live| ((resource, name.to_owned()), live)));
        Ok(())
    }
}

/// Reports a refusal that retrying alone will not mend.
fn stop(derived: &Derived, error: kube::Error) -> Stop {
    match &error {
        kube::Error::Api(status) if [400, 403, 413, 422].contains(&status.code) => {
            // The message could quote a Secret.
            let is_secret = derived.resource == Resource::SECRET;
            let cause = if is_secret { &status.reason } else { &status.message };
            let kind = derived.resource.kind;
            let name = derived.object.name();
            let message = format!("cannot write {kind} {name}: {cause}");
            Stop::Report(Obstacle::new("WriteRefused", message))
        }
        _ => Stop::Retry(error),
    }
}
