//! Whether the machine that uses a server is being deleted, and so gives it up on purpose.

use std::marker::PhantomData;

use serde_json::Value;

use crate::apis::server::ConsumerRef;
use crate::policy::{Json, Lookup, Reading, Resource, View, ViewType};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

/// A kind, in one API version, whose objects use servers.
trait ConsumerKind: Send + Sync + 'static {
    const RESOURCE: Resource;

    /// Whether the server stays as it is when this object is deleted.
    fn keeps_server(_consumer: &Value) -> bool {
        false
    }
}

struct Metal3Machine;

impl ConsumerKind for Metal3Machine {
    const RESOURCE: Resource =
        Resource::new(INFRASTRUCTURE, "v1beta2", "Metal3Machine", "metal3machines");
}

struct OlderMetal3Machine;

impl ConsumerKind for OlderMetal3Machine {
    const RESOURCE: Resource = Resource { version: "v1beta1", ..Metal3Machine::RESOURCE };
}

struct OpenShiftMachine;

impl ConsumerKind for OpenShiftMachine {
    const RESOURCE: Resource =
        Resource::new("machine.openshift.io", "v1beta1", "Machine", "machines");
}

struct NodeConfig;

impl ConsumerKind for NodeConfig {
    const RESOURCE: Resource =
        Resource::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", "nodeconfigs");

    fn keeps_server(config: &Value) -> bool {
        config.text("spec.deletionPolicy") != "Delete"
    }
}

struct TinkerbellMachine;

impl ConsumerKind for TinkerbellMachine {
    const RESOURCE: Resource =
        Resource::new(INFRASTRUCTURE, "v1beta1", "TinkerbellMachine", "tinkerbellmachines");
}

/// The view of a consumer of kind `K`.
struct Departure<K> {
    gives_up_server: bool,
    kind: PhantomData<K>,
}

impl<K: ConsumerKind> View for Departure<K> {
    const RESOURCE: Resource = K::RESOURCE;
    const READING: Reading = Reading::Live;

    fn read(consumer: &Value) -> Self {
        let gives_up_server = consumer.is_being_deleted() && !K::keeps_server(consumer);
        Self { gives_up_server, kind: PhantomData }
    }
}

pub(crate) const METAL3_MACHINE: ViewType = ViewType::of::<Departure<Metal3Machine>>();
pub(crate) const METAL3_MACHINE_V1BETA1: ViewType = ViewType::of::<Departure<OlderMetal3Machine>>();
pub(crate) const OPENSHIFT_MACHINE: ViewType = ViewType::of::<Departure<OpenShiftMachine>>();
pub(crate) const NODE_CONFIG: ViewType = ViewType::of::<Departure<NodeConfig>>();
pub(crate) const TINKERBELL_MACHINE: ViewType = ViewType::of::<Departure<TinkerbellMachine>>();

pub(crate) fn is_leaving(consumer: ConsumerRef<'_>, lookup: Lookup<'_>) -> bool {
    let each_kind = [
        is_leaving_as::<Metal3Machine>,
        is_leaving_as::<OlderMetal3Machine>,
        is_leaving_as::<OpenShiftMachine>,
        is_leaving_as::<NodeConfig>,
        is_leaving_as::<TinkerbellMachine>,
    ];
    !consumer.name.is_empty() && each_kind.iter().any(|is_leaving| is_leaving(consumer, lookup))
}

fn is_leaving_as<K: ConsumerKind>(consumer: ConsumerRef<'_>, lookup: Lookup<'_>) -> bool {
    if consumer.kind != K::RESOURCE.kind {
        return false;
    }
    let found = lookup.get::<Departure<K>>(consumer.namespace, consumer.name).found();
    found.is_some_and(|found| found.gives_up_server)
}
