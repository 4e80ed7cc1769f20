//! Whether the machine that uses a server is being deleted, and so gives it up on purpose.

use serde_json::Value;

use crate::apis::cluster_api;
use crate::policy::{Json, Lookup, Reading, Resource, View, ViewType};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

const CONSUMERS: [Resource; 5] = [
    cluster_api::resource(INFRASTRUCTURE, true, "Metal3Machine", "metal3machines"),
    cluster_api::resource(INFRASTRUCTURE, false, "Metal3Machine", "metal3machines"),
    Resource::new("machine.openshift.io", "v1beta1", "Machine", "machines"),
    Resource::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", "nodeconfigs"),
    cluster_api::resource(INFRASTRUCTURE, false, "TinkerbellMachine", "tinkerbellmachines"),
];

/// Whether the object, one of `CONSUMERS[N]`, is giving up its server.
struct Leaving<const N: usize>(bool);

impl<const N: usize> View for Leaving<N> {
    #[expect(clippy::indexing_slicing, reason = "a wrong index does not compile")]
    const RESOURCE: Resource = CONSUMERS[N];
    const READING: Reading = Reading::Live;

    fn read(consumer: &Value) -> Self {
        let is_node_config = consumer.text("kind") == "NodeConfig";
        let keeps_server = is_node_config && consumer.text("spec.deletionPolicy") != "Delete";
        Self(consumer.is_being_deleted() && !keeps_server)
    }
}

pub(crate) const METAL3_MACHINE: ViewType = ViewType::of::<Leaving<0>>();
pub(crate) const METAL3_MACHINE_V1BETA1: ViewType = ViewType::of::<Leaving<1>>();
pub(crate) const OPENSHIFT_MACHINE: ViewType = ViewType::of::<Leaving<2>>();
pub(crate) const NODE_CONFIG: ViewType = ViewType::of::<Leaving<3>>();
pub(crate) const TINKERBELL_MACHINE: ViewType = ViewType::of::<Leaving<4>>();

pub(crate) fn is_leaving(kind: &str, namespace: &str, name: &str, lookup: Lookup<'_>) -> bool {
    fn ask<const N: usize>(kind: &str, namespace: &str, name: &str, lookup: Lookup<'_>) -> bool {
        Leaving::<N>::RESOURCE.kind == kind
            && lookup.get::<Leaving<N>>(namespace, name).found().is_some_and(|found| found.0)
    }
    let each = [ask::<0>, ask::<1>, ask::<2>, ask::<3>, ask::<4>];
    !name.is_empty() && each.iter().any(|ask| ask(kind, namespace, name, lookup))
}
