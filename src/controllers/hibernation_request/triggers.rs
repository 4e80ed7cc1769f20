//! Which HibernationRequests to look at again when another object changes.

use futures::stream::{self, BoxStream, Stream, StreamExt};
use kube::runtime::WatchStreamExt;
use serde::Deserialize;

use crate::apis::metal3::HOST;
use crate::apis::tinkerbell::HARDWARE;
use crate::cluster::caches::Caches;
use crate::cluster::watch::{FullObject, watch};
use crate::controllers::Context;
use crate::controllers::driver::{ObjectId, changes};
use crate::controllers::hibernation::lifted_holds;
use crate::kinds::hibernation_request::Peer;
use crate::kinds::hibernation_request::servers::Operator;
use crate::kinds::hive::cluster_deployment::CLUSTER_DEPLOYMENT;
use crate::policy::selector::Labels;
use crate::policy::{Json, Resource};
use crate::providers;

pub(super) fn all(context: &Context) -> impl Stream<Item = ObjectId> + use<> {
    let mut triggers = Vec::from_iter(providers::WATCHED.iter().map(|it| by_labels(context, *it)));
    triggers.push(by_name(context, Resource::SECRET, Peer::reads_secret));
    triggers.push(by_name(context, CLUSTER_DEPLOYMENT, targets_deployment));
    triggers.push(lifted_holds(context));
    stream::select_all(triggers)
}

/// The requests that name an object of `resource`, whenever that object changes.
fn by_name(
    context: &Context,
    resource: Resource,
    names: fn(&Peer, &str) -> bool,
) -> BoxStream<'static, ObjectId> {
    let caches = context.caches.clone();
    let concerned = move |changed: ObjectId| {
        stream::iter(requests(&caches, &changed.namespace, |peer| names(peer, &changed.name)))
    };
    changes(context.client.clone(), resource).flat_map(concerned).boxed()
}

/// The requests for bare-metal hosts, whenever an object changes that may be about one of those.
fn by_labels(context: &Context, resource: Resource) -> BoxStream<'static, ObjectId> {
    let caches = context.caches.clone();
    let concerned = move |changed: Result<FullObject, _>| {
        let object = changed.map(|changed| changed.object).unwrap_or_default();
        let labels = Labels::deserialize(object.at("metadata.labels")).unwrap_or_default();
        stream::iter(requests(&caches, object.namespace(), |peer| selects(peer, resource, &labels)))
    };
    let events = watch(context.client.clone(), resource, Default::default()).map(Ok);
    events.touched_objects().flat_map(concerned).boxed()
}

fn requests(
    caches: &Caches,
    namespace: &str,
    is_concerned: impl Fn(&Peer) -> bool,
) -> Vec<ObjectId> {
    let all = caches.with_key::<Peer>(namespace);
    all.iter().filter(|peer| is_concerned(peer)).map(|peer| ObjectId::of_view(peer)).collect()
}

fn targets_deployment(peer: &Peer, name: &str) -> bool {
    peer.spec.target.cluster_deployment.as_ref().is_some_and(|target| target.name == name)
}

fn selects(peer: &Peer, resource: Resource, labels: &Labels) -> bool {
    let Some(hosts) = peer.spec.target.bare_metal() else { return false };
    match hosts.operator {
        Operator::Metal3 => resource == HOST && hosts.selector.matches(labels),
        Operator::Tinkerbell if resource == HARDWARE => hosts.selector.matches(labels),
        // Rufio's objects do not have their Hardware's labels, so each of them counts.
        Operator::Tinkerbell => resource != HOST,
    }
}
