//! The same property for the guard of Cluster API's machines, on random writes to a running cluster.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::routing::{AdmissionRequest, Operation, Route, Router};
use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE, DELETE_FOR_MOVE};
use crate::engine::properties::mutation::{pick, rounds};
use crate::engine::testing::merged;
use crate::kinds::cluster_api::guard::tests::world::{
    COLLECTOR, FLUX, MAX, MIN, SOON, UID, UNKNOWN_PROVIDER, World, patch, worlds,
};
use crate::policy::{Json, trust};

const CLUSTER_API: &str = "system:serviceaccount:capi-system:capi-manager";
const USERS: [&str; 6] = ["alice", "bob", FLUX, COLLECTOR, UNKNOWN_PROVIDER, CLUSTER_API];
const GROUPS: [&str; 4] = [
    "AcmeControlPlane cp",
    "MachineDeployment workers",
    "MachineSet workers-a",
    "MachinePool pool",
];
const OTHERS: [&str; 5] = [
    "Cluster edge",
    "AcmeCluster edge",
    "AcmeMachinePool pool",
    "Machine w-1",
    "Metal3Machine w-1",
];

/// A field that the guard or its filter reads, with one of its values.
fn random_field(rng: &mut Rng, id: &str) -> (&'static str, Value) {
    let pool = |name: &str, replicas: Value| {
        merged(json!({"class": "w", "name": name}), json!({"replicas": replicas}))
    };
    let pools = json!([
        null,
        [pool("workers", json!(1))],
        [pool("workers", json!(3))],
        [pool("workers", Value::Null)],
        [pool("other", json!(4))]
    ]);
    let of_size = match id {
        "Cluster edge" => vec![
            ("spec.topology.workers.machineDeployments", pools),
            ("spec.topology.controlPlane.replicas", json!([null, 1, 2, 5])),
            ("spec.paused", json!([null, true])),
        ],
        _ => vec![
            ("spec.replicas", json!([null, 0, 1, 2, 9])),
            ("spec.template.spec.version", json!(["v1.34.1"])),
        ],
    };
    let marks = vec![
        (ALLOW_WIPE, json!([null, "1", "2"])),
        (ALLOW_DELETE, json!([null, UID, SOON, "true"])),
        (DELETE_FOR_MOVE, json!([null, ""])),
        (MIN, json!([null, "0", "2"])),
        (MAX, json!([null, "9"])),
        ("cluster.x-k8s.io/paused", json!([null, ""])),
        ("cluster.x-k8s.io/replicas-managed-by", json!([null, "", "false"])),
        ("metadata.ownerReferences", json!([null])),
    ];
    let fields = if rng.bool() { of_size } else { marks };
    let (path, values) = pick(rng, &fields);
    (path, pick(rng, values.as_array().unwrap()).clone())
}

/// The request, and whether the guard denies it.
fn random_request(rng: &mut Rng, world: &World) -> (AdmissionRequest, bool) {
    let operation =
        *pick(rng, &[Operation::Update, Operation::Update, Operation::Scale, Operation::Delete]);
    let id = match operation {
        Operation::Delete if rng.bool() => *pick(rng, &OTHERS),
        Operation::Update if rng.u8(..3) == 0 => "Cluster edge",
        _ => *pick(rng, &GROUPS),
    };
    let user = *pick(rng, &USERS);
    let mut world = world.by(user);
    for _ in 0..rng.u8(..3) {
        let (path, value) = random_field(rng, id);
        world = world.set(id, path, value);
    }
    let mut old = world.get(id);
    let (new, verdict) = match operation {
        Operation::Delete => (Value::Null, world.deletion_of(&old)),
        Operation::Scale => {
            world = world.set(
                id,
                "spec.replicas",
                json!(old.at("spec.replicas").as_u64().unwrap_or(0)),
            );
            old = world.get(id);
            let new = merged(old.clone(), patch("spec.replicas", json!(rng.u8(..4))));
            (new.clone(), world.through_scale().update_to(id, &new))
        }
        _ => {
            let edits = (0..rng.u8(1..3)).map(|_| random_field(rng, id));
            let new = edits.fold(old.clone(), |new, (path, value)| merged(new, patch(path, value)));
            (new.clone(), world.update_to(id, &new))
        }
    };
    (AdmissionRequest { operation, old, new, user }, !verdict.allowed())
}

#[test]
fn a_write_that_the_guard_of_machines_denies_waits_while_nodegate_is_down() {
    for config in [json!({}), json!({"guard": {"rollouts": "deny"}})] {
        let router = Router::new(&config);
        let plain = worlds().map(|world| world.config(&config));
        let worlds = [plain.clone(), plain.map(|world| world.with_topology())].concat();
        let mut denied = BTreeSet::new();
        for seed in 0..rounds(800) {
            let rng = &mut Rng::with_seed(seed);
            let world = pick(rng, &worlds);
            let (request, is_denied) = random_request(rng, world);
            // An autoscaler has no account that we could know, so no account's scaling waits.
            let is_spared =
                request.operation == Operation::Scale && trust::is_service_account(request.user);
            let expected = if is_spared { Route::FailsOpen } else { Route::FailsClosed };
            assert!(!is_denied || router.route(&request) == expected, "seed {seed}: {request}");
            denied.extend(is_denied.then(|| format!("{:?}", request.operation)));
        }
        assert_eq!(Vec::from_iter(denied), ["Delete", "Scale", "Update"]);
    }
}

#[test]
fn controllers_and_routine_writes_do_not_wait() {
    let router = Router::new(&json!({}));
    let world = worlds()[1].with_topology();
    let route = |user, operation, id, edit: Value| {
        let old = world.get(id);
        let new =
            if operation == Operation::Delete { Value::Null } else { merged(old.clone(), edit) };
        router.route(&AdmissionRequest { operation, old, new, user })
    };
    let replicas = |count: u64| json!({"spec": {"replicas": count}});
    for id in
        ["Machine w-1", "Metal3Machine w-1", "MachineSet workers-a", "MachineDeployment workers"]
    {
        assert_eq!(route(UNKNOWN_PROVIDER, Operation::Delete, id, Value::Null), Route::Unreviewed);
    }
    let workers = "MachineDeployment workers";
    assert_ne!(
        route(UNKNOWN_PROVIDER, Operation::Update, workers, replicas(0)),
        Route::FailsClosed
    );
    assert_eq!(
        route(UNKNOWN_PROVIDER, Operation::Scale, "MachinePool pool", replicas(0)),
        Route::FailsOpen
    );
    assert_eq!(route("alice", Operation::Scale, workers, replicas(9)), Route::Unreviewed);
    assert_eq!(route("alice", Operation::Scale, workers, replicas(2)), Route::FailsOpen);
    assert_eq!(route(FLUX, Operation::Update, workers, replicas(2)), Route::FailsOpen);
    let upgrade = patch("spec.topology.version", json!("v1.34.1"));
    assert_eq!(route(FLUX, Operation::Update, "Cluster edge", upgrade), Route::FailsOpen);
}
