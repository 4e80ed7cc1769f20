//! Controllers: each observes the cluster, works out what should be, and applies it.

pub(crate) mod certificate;
mod cluster_deployment;
pub(crate) mod confirmation;
mod derived_names;
mod driver;
mod hibernation;
mod hibernation_request;
mod machine_controller;
mod node_config;
mod scope;
mod scoped;
mod tinkerbell_template;
pub(crate) mod used_consent;

use std::sync::Arc;

use futures::future::BoxFuture;
use tokio::sync::watch;

use self::derived_names::DerivedNames;
use self::driver::Reconciler;
pub(crate) use self::scope::Scope;
use crate::cluster::caches::Caches;
use crate::config::Config;
use crate::kinds;
use crate::policy::Resource;

/// The controllers that only the leader runs.
pub(crate) const CONTROLLERS: &[Controller] = &[
    Controller::of::<node_config::NodeConfigs>(),
    Controller::of::<tinkerbell_template::Templates>(),
    Controller::of::<hibernation_request::Requests>(),
    Controller::of::<DerivedNames<kinds::azure::config::AzureConfigSpec>>(),
    Controller::of::<machine_controller::Stacks>(),
    Controller::of::<DerivedNames<kinds::azure::machine_pool::AzureMachinePoolSpec>>(),
    // Beside Hive's own, each would undo the other's writes for ever.
    Controller::of::<cluster_deployment::Deployments>().opt_in(),
];

#[derive(Clone, Copy)]
pub(crate) struct Controller {
    /// The kind that it reconciles, whose views it reads, and after which it is named.
    pub resource: Resource,
    /// Whether it runs only if asked for by name.
    pub is_opt_in: bool,
    run: fn(Context) -> BoxFuture<'static, ()>,
}

impl Controller {
    const fn of<R: Reconciler>() -> Self {
        Self { resource: R::RESOURCE, is_opt_in: false, run: driver::run::<R> }
    }

    const fn opt_in(self) -> Self {
        Self { is_opt_in: true, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Context {
    pub client: kube::Client,
    pub caches: Arc<Caches>,
    pub config: watch::Receiver<Arc<Config>>,
    pub scope: Scope,
    pub hold_provisioning: bool,
}

/// Runs `controllers` until it is dropped.
pub(crate) async fn run(controllers: &[Controller], context: Context) {
    let start = |controller: &Controller| (controller.run)(context.clone());
    futures::future::join_all(controllers.iter().map(start)).await;
    std::future::pending().await
}
