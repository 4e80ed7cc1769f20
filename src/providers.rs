//! Stopping and starting machines: the [`Actuator`] trait, and one file for each provider.
//!
//! The providers' SDKs are each larger than this whole program, and we need three calls of each.

mod api;
mod aws;
mod azure;
mod cluster_api;
mod credentials;
mod gcp;
mod held_hosts;
mod ibmcloud;
mod metal3;
mod operations;
mod tinkerbell;
pub(crate) mod workload;

#[cfg(fuzzing)]
pub(crate) use aws::fuzzing;

use std::sync::Arc;

use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use url::Url;

pub(crate) use self::cluster_api::{ClusterHolder, Suspension};
pub(crate) use self::credentials::Credentials;
use crate::apis::identity::HELD_BY;
use crate::apis::metal3::HOST;
use crate::apis::rufio;
use crate::apis::tinkerbell::HARDWARE;
use crate::cluster::objects::Objects;
use crate::config::Config;
use crate::hibernation::Power;
use crate::hibernation::machine::{Fault, Machine, Refusal};
use crate::kinds::hibernation_request::servers::{BareMetal, Operator};
use crate::kinds::hibernation_request::spec::Target;
use crate::policy::Resource;
use crate::policy::selector::LabelSelector;

/// The objects of this cluster whose changes tell of a host's power.
pub(crate) const WATCHED: &[Resource] = &[HOST, HARDWARE, rufio::MACHINE, rufio::JOB];

/// How many machines of one target are given their order at once.
const ORDERS_AT_ONCE: usize = 8;

/// The machines of one target. Orders do not wait for their effect, and may be repeated.
pub(crate) trait Actuator: Send + Sync {
    /// All of them, except those that are gone or being destroyed.
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>>;

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>>;

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>>;
}

/// The request on whose behalf hosts are switched.
pub(crate) struct Holder {
    pub objects: Objects,
    pub namespace: String,
    pub name: String,
    /// The namespace's other requests for the same kind of host.
    pub rivals: Vec<OtherRequest>,
    /// The hosts that bear its mark, whether or not it still selects them.
    pub marked: Vec<String>,
}

pub(crate) struct OtherRequest {
    pub name: String,
    pub selector: LabelSelector,
    /// `None` while it is suspended or has not decided.
    pub wants: Option<Power>,
}

/// The actuator for a cloud target. It holds tokens and operations in progress, so keep it.
/// Without `credentials`, nodegate's own are used where the operator allows it.
pub(crate) fn in_cloud(
    target: &Target,
    credentials: Option<&Credentials>,
    config: &Config,
) -> Result<Arc<dyn Actuator>, Fault> {
    let secret = || credentials.ok_or(Fault::Credentials("no Secret is named".to_owned()));
    let endpoint = |url: &Option<String>| url.as_deref().and_then(|url| Url::parse(url).ok());
    let endpoints = &config.endpoints;
    if let Some(aws) = &target.aws {
        return Ok(Arc::new(aws::Aws::new(aws, credentials, endpoint(&endpoints.aws), config)?));
    }
    if let Some(azure) = &target.azure {
        let endpoint = endpoint(&endpoints.azure);
        return Ok(Arc::new(azure::Azure::new(azure, secret()?, endpoint)?));
    }
    if let Some(gcp) = &target.gcp {
        let endpoint = endpoint(&endpoints.gcp);
        return Ok(Arc::new(gcp::Gcp::new(gcp, secret()?, endpoint)?));
    }
    if let Some(ibmcloud) = &target.ibmcloud {
        let endpoint = endpoint(&endpoints.ibmcloud);
        return Ok(Arc::new(ibmcloud::IbmCloud::new(ibmcloud, secret()?, endpoint)?));
    }
    Err(Fault::Refused("the target is in no cloud".to_owned()))
}

/// The actuator for hosts that are objects of this cluster.
pub(crate) fn on_bare_metal(hosts: BareMetal<'_>, holder: Holder) -> Arc<dyn Actuator> {
    let selector = hosts.selector.clone();
    match hosts.operator {
        Operator::Metal3 => Arc::new(metal3::Metal3::new(holder, selector)),
        Operator::Tinkerbell => Arc::new(tinkerbell::Tinkerbell::new(holder, selector)),
    }
}

/// Gives every machine its order, whichever of them refuse.
async fn order_each<'a, F: Future<Output = Result<(), Fault>>>(
    machines: &'a [Machine],
    order: impl Fn(&'a Machine) -> F,
) -> Vec<Refusal> {
    let orders: Vec<_> = machines.iter().map(order).collect();
    let outcomes: Vec<_> = stream::iter(orders).buffered(ORDERS_AT_ONCE).collect().await;
    let refusal = |(machine, outcome): (&Machine, Result<(), Fault>)| {
        Some(Refusal { machine: machine.name.clone(), fault: outcome.err()? })
    };
    machines.iter().zip(outcomes).filter_map(refusal).collect()
}

/// For calls to Kubernetes, whether this cluster or the sleeping one.
impl From<kube::Error> for Fault {
    fn from(error: kube::Error) -> Self {
        let kube::Error::Api(status) = error else {
            return Self::Unavailable("the Kubernetes API does not answer".to_owned());
        };
        let message = status.message.clone();
        match status.code {
            401 => Self::Credentials(message),
            403 => Self::Forbidden(message),
            409 | 429 | 500.. => Self::Unavailable(message),
            _ => Self::Refused(message),
        }
    }
}
