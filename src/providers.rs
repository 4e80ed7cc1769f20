//! Stopping and starting machines: the [`Actuator`] trait, and one file for each provider.
//!
//! The providers' SDKs are each larger than this whole program, and we need three calls of each.

mod api;
mod aws;
mod azure;
mod cluster_api;
mod credentials;
mod crypto;
mod gcp;
mod held_hosts;
mod ibmcloud;
mod metal3;
mod operations;
mod own_identity;
mod tinkerbell;
pub(crate) mod workload;

#[cfg(fuzzing)]
pub(crate) use aws::fuzzing;

use std::sync::Arc;

use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use url::Url;

pub(crate) use self::aws::EKS_TOKEN_PREFIX;
pub(crate) use self::cluster_api::{ClusterHolder, Suspension};
pub(crate) use self::credentials::Credentials;
use self::own_identity::Environment;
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

/// The resources in this cluster that change when a host is switched on or off.
pub(crate) const WATCHED: &[Resource] = &[HOST, HARDWARE, rufio::MACHINE, rufio::JOB];

/// How many machines of one target are given their order at once.
const ORDERS_AT_ONCE: usize = 8;

/// The machines of one target. Orders do not wait for their effect, and may be repeated.
pub(crate) trait Actuator: Send + Sync {
    /// All of them, except those that are gone or being destroyed.
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>>;

    /// Keeps the provider from adding or replacing machines, given all that it has just listed.
    /// It is called before the drain, and on each pass of a sleep. Starting them undoes it.
    fn hold<'a>(&'a self, _machines: &'a [Machine]) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(async { Ok(()) })
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>>;

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>>;

    /// A fresh token for the API server of the cluster on the machines, if the provider makes any.
    fn cluster_token(&self) -> BoxFuture<'_, Result<Option<String>, Fault>> {
        Box::pin(async { Ok(None) })
    }
}

/// The credentials with which a cloud is called.
#[derive(Clone, PartialEq)]
pub(crate) enum Login {
    Secret(Credentials),
    /// nodegate's own identity, in this Azure subscription or Google project.
    Own {
        account: String,
    },
}

pub(crate) fn has_own_aws_identity() -> bool {
    Environment::of_process().has_aws_identity()
}

/// The HibernationRequest on whose behalf hosts are switched on and off.
pub(crate) struct Holder {
    pub objects: Objects,
    pub namespace: String,
    pub name: String,
    /// The namespace's other requests for the same kind of host.
    pub rivals: Vec<OtherRequest>,
    /// The hosts that are annotated as turned off by this request, even if it no longer selects them.
    pub marked: Vec<String>,
}

pub(crate) struct OtherRequest {
    pub name: String,
    pub selector: LabelSelector,
    /// `None` while it is suspended or has not decided.
    pub wants: Option<Power>,
}

/// The actuator for a cloud target. It holds tokens and operations in progress, so keep it.
pub(crate) fn in_cloud(
    target: &Target,
    login: &Login,
    config: &Config,
) -> Result<Arc<dyn Actuator>, Fault> {
    let endpoint = |url: &Option<String>| url.as_deref().and_then(|url| Url::parse(url).ok());
    let endpoints = &config.endpoints;
    let own = Environment::of_process();
    Ok(match (target, login) {
        (Target { aws: Some(aws), .. }, _) => {
            Arc::new(aws::Aws::new(aws, login, own, endpoint(&endpoints.aws))?)
        }
        (Target { azure: Some(azure), .. }, _) => {
            Arc::new(azure::Azure::new(azure, login, own, endpoint(&endpoints.azure))?)
        }
        (Target { gcp: Some(gcp), .. }, _) => {
            Arc::new(gcp::Gcp::new(gcp, login, own, endpoint(&endpoints.gcp))?)
        }
        (Target { ibmcloud: Some(ibmcloud), .. }, Login::Secret(secret)) => {
            Arc::new(ibmcloud::IbmCloud::new(ibmcloud, secret, endpoint(&endpoints.ibmcloud))?)
        }
        _ => {
            return Err(Fault::Refused(
                "the target is in no cloud that these credentials are for".to_owned(),
            ));
        }
    })
}

/// The actuator for hosts that are objects of this cluster.
pub(crate) fn on_bare_metal(hosts: BareMetal<'_>, holder: Holder) -> Arc<dyn Actuator> {
    let selector = hosts.selector.clone();
    match hosts.operator {
        Operator::Metal3 => Arc::new(metal3::Metal3::new(holder, selector)),
        Operator::Tinkerbell => Arc::new(tinkerbell::Tinkerbell::new(holder, selector)),
    }
}

/// Gives every machine its order, even if some refuse, and returns the refusals.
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
