//! Keeping Cluster API held back for as long as machines sleep, whoever lifts the hold.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::stream::{self, BoxStream, StreamExt};
use jiff::Timestamp;
use kube::runtime::WatchStreamExt;
use tracing::warn;

use super::{Hibernator, Job, names};
use crate::cluster::watch::{FullObject, watch_either};
use crate::controllers::Context;
use crate::controllers::driver::ObjectId;
use crate::hibernation::cluster_hold::ClusterHold;
use crate::hibernation::machine::Fault;
use crate::kinds::hibernation_request::Peer;
use crate::policy::{Json, Seen};
use crate::providers::{ClusterHolder, Suspension};

impl Hibernator {
    fn cluster_holder<'a>(&'a self, job: &Job<'a>) -> ClusterHolder<'a> {
        ClusterHolder {
            objects: &self.objects,
            namespace: job.object.namespace(),
            request: job.object.name(),
            suspension: Suspension::of(job.target),
        }
    }

    /// Puts back the holds that someone has lifted. It asks no provider, so that it is quick, and
    /// works while the machines cannot be seen.
    pub(in crate::controllers) async fn renew_holds(&self, job: &Job<'_>) {
        for cluster in job.held_clusters {
            // A log line is enough: if the hold is needed, the pass tries again and reports it.
            if let Err(error) = self.cluster_holder(job).hold(cluster).await {
                warn!(cluster, %error, "cannot hold the Cluster again");
            }
        }
    }

    /// Holds or releases the Cluster API Cluster, as `cluster_hold` says.
    pub(super) async fn guard_cluster(
        &self,
        job: &Job<'_>,
        cluster_hold: Option<ClusterHold>,
    ) -> Result<(), Fault> {
        let holder = self.cluster_holder(job);
        match (cluster_hold, job.safeguards.cluster) {
            (Some(ClusterHold::Hold), Some(cluster)) => holder.hold(cluster).await?,
            (Some(ClusterHold::Release), named) => {
                let clusters = job.held_clusters.iter().map(String::as_str).chain(named);
                for cluster in BTreeSet::from_iter(clusters) {
                    holder.release(cluster, &names(job.peers)).await?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Each request, whenever a Cluster or a Machine that it should hold is seen without its hold.
pub(in crate::controllers) fn lifted_holds(context: &Context) -> BoxStream<'static, ObjectId> {
    let watch = |suspension: Suspension| {
        let Context { client, caches, .. } = context.clone();
        let events =
            watch_either(client, suspension.resource(), Some("v1beta1"), Default::default());
        let concerned = move |changed: Result<FullObject, _>| {
            let object = changed.map(|changed| changed.object).unwrap_or_default();
            let has_lost_hold = |peer: &Arc<Seen<Peer>>| {
                Suspension::of(&peer.spec.target) == suspension
                    && peer.should_hold(suspension.cluster_of(&object), Timestamp::now())
                    && !suspension.is_held_by(&object, &peer.name)
            };
            let peers = caches.with_key::<Peer>(object.namespace()).into_iter();
            let ids = peers.filter(has_lost_hold).map(|peer| ObjectId::of_view(&peer));
            stream::iter(Vec::from_iter(ids))
        };
        events.map(Ok).applied_objects().flat_map(concerned).boxed()
    };
    stream::select_all([Suspension::Pause, Suspension::SkipRemediation].map(watch)).boxed()
}
