//! Controllers: each observes the cluster, works out what should be, and applies it.

pub(crate) mod certificate;
mod driver;
mod hibernation;
mod hibernation_request;
mod node_config;
mod tinkerbell_template;

use std::sync::Arc;

use tokio::sync::watch;

use self::driver::Reconciler;
use crate::cluster::caches::Caches;
use crate::config::Config;
use crate::policy::Resource;

/// The controllers that only the leader runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub(crate) enum Name {
    NodeConfig,
    TinkerbellMachineTemplate,
    HibernationRequest,
}

impl Name {
    /// The kind that it reconciles, and whose views it reads.
    pub(crate) fn resource(self) -> Resource {
        match self {
            Self::NodeConfig => node_config::NodeConfigs::RESOURCE,
            Self::TinkerbellMachineTemplate => tinkerbell_template::Templates::RESOURCE,
            Self::HibernationRequest => hibernation_request::Requests::RESOURCE,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Context {
    pub client: kube::Client,
    pub caches: Arc<Caches>,
    pub config: watch::Receiver<Arc<Config>>,
    pub hold_provisioning: bool,
}

/// Runs the named controllers until it is dropped.
pub(crate) async fn run(names: &[Name], context: Context) {
    let start = |name: &Name| match name {
        Name::NodeConfig => driver::run(node_config::NodeConfigs::new(&context), context.clone()),
        Name::HibernationRequest => {
            driver::run(hibernation_request::Requests::new(&context), context.clone())
        }
        Name::TinkerbellMachineTemplate => {
            driver::run(tinkerbell_template::Templates::new(&context), context.clone())
        }
    };
    futures::future::join_all(names.iter().map(start)).await;
    std::future::pending().await
}
