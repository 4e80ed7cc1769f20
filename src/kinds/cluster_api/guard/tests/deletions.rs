use serde_json::{Value, json};

use super::world::*;
use crate::apis::consent::{ALLOW_DELETE, DELETE_FOR_MOVE};

const HOLDERS: [&str; 7] = [
    "Cluster edge",
    "AcmeCluster edge",
    "AcmeControlPlane cp",
    "MachineDeployment workers",
    "MachineSet workers-a",
    "MachinePool pool",
    "AcmeMachinePool pool",
];

fn each(check: impl Fn(&World, &str)) {
    worlds().iter().for_each(|world| HOLDERS.iter().for_each(|id| check(world, id)));
}

#[test]
fn what_holds_machines_in_use_goes_only_with_consent() {
    each(|world, id| {
        assert_eq!(world.delete(id), DELETION_DENIED, "{id}");
        assert_eq!(world.never_up().delete(id), PASSES, "{id}");
        for holder in [id, "Cluster edge"] {
            for (value, is_consent) in [
                (UID, true),
                (SOON, true),
                ("true", false),
                ("2026-12-31", false),
                ("2027-03-01", false),
            ] {
                let verdict = world.set(holder, ALLOW_DELETE, json!(value)).delete(id);
                assert_eq!(verdict.is_empty(), is_consent, "{id}, with {value} on {holder}");
            }
        }
    });
}

#[test]
fn a_denial_counts_the_machines_names_the_servers_and_prints_the_command() {
    let [world, _] = worlds();
    assert_eq!(
        said(&world.deletion_of(&world.get("AcmeControlPlane cp"))),
        format!(
            "metadata.name: Forbidden: deleting it would wipe 3 machines in use (host-cp-1, \
             host-cp-2, host-cp-3); to allow it, first run: kubectl annotate \
             acmecontrolplanes.controlplane.cluster.x-k8s.io cp -n lab --overwrite \
             nodegate.io/allow-delete={UID} [deletion-guard]\n"
        )
    );
    assert!(said(&world.deletion_of(&world.get("Cluster edge"))).contains("9 machines in use"));
}

#[test]
fn each_sort_of_caller_is_told_its_own_way_to_consent() {
    let [world, _] = worlds();
    let told = |world: World| said(&world.deletion_of(&world.get("Cluster edge")));
    assert!(
        told(world.by(UNKNOWN_PROVIDER))
            .contains(&format!("list {UNKNOWN_PROVIDER} under guard.trustedUsers"))
    );
    let to_flux = told(world.by(FLUX));
    assert!(to_flux.contains("first commit") && !to_flux.contains("trustedUsers"));
    let applied = json!({"kustomize.toolkit.fluxcd.io/name": "clusters"});
    let of_flux = told(world.set("Cluster", "metadata.labels", applied));
    assert!(of_flux.contains("--field-manager=flux-client-side-apply"));
}

#[test]
fn consent_that_is_used_is_recorded_with_its_holder() {
    let world = worlds()[0].set("Cluster edge", ALLOW_DELETE, json!(SOON));
    let trail = world.deletion_of(&world.get("MachinePool pool")).trail;
    assert_eq!(
        Vec::from_iter(trail.iter().map(|record| record.summary())),
        [
            "nodegate.io/allow-delete=2027-01-20 on Cluster edge, although metadata.name: deleting it would wipe 2 machines in use"
        ]
    );
    assert!(world.never_up().deletion_of(&world.get("Cluster edge")).trail.is_empty());
}

#[test]
fn a_cluster_that_has_lost_its_status_is_still_in_use() {
    each(|world, id| {
        let moved =
            ["Machine", "AcmeControlPlane", "MachineDeployment", "MachineSet", "MachinePool"];
        let moved =
            moved.iter().fold(world.clone(), |world, kind| world.set(kind, "status", Value::Null));
        assert_eq!(moved.delete(id), DELETION_DENIED, "{id}");
    });
}

#[test]
fn a_control_plane_without_machines_is_in_use_once_it_is_initialised() {
    for world in worlds() {
        let hosted = world.without("Machine").without("MachinePool").set(
            "AcmeControlPlane",
            "spec.infrastructureTemplate",
            Value::Null,
        );
        for id in ["Cluster edge", "AcmeControlPlane cp"] {
            assert!(said(&hosted.deletion_of(&hosted.get(id))).contains("a running control plane"));
            assert_eq!(hosted.never_up().delete(id), PASSES);
        }
    }
}

#[test]
fn a_deletion_that_has_begun_goes_to_its_end() {
    each(|world, id| {
        let world = world.by(COLLECTOR);
        assert_eq!(world.deleting(id).delete(id), PASSES, "{id}");
        assert_eq!(world.deleting("Cluster edge").delete(id), PASSES, "{id}");
        let object = world.get(id);
        assert!(
            id == "Cluster edge" || world.without("Cluster edge").deletion_of(&object).allowed()
        );
        // The date has lapsed since the Namespace began to go.
        let lapsed = world.set("Namespace", ALLOW_DELETE, json!("2026-12-24"));
        assert_eq!(lapsed.deleting("Namespace").delete(id), PASSES, "{id}");
        assert_eq!(world.deleting("Namespace").delete(id), DELETION_DENIED, "{id}");
        assert_eq!(
            world.set("Namespace", ALLOW_DELETE, json!(UID)).delete(id),
            DELETION_DENIED,
            "{id}"
        );
    });
    for world in worlds() {
        assert_eq!(world.deleting("MachineDeployment").delete("MachineSet workers-a"), PASSES);
        assert_eq!(world.without("MachineDeployment").delete("MachineSet workers-a"), PASSES);
        assert_eq!(world.deleting("MachinePool").delete("AcmeMachinePool pool"), PASSES);
    }
}

#[test]
fn a_controller_deletes_only_what_is_generated() {
    each(|world, id| {
        let by_provider = world.by(UNKNOWN_PROVIDER);
        assert_eq!(by_provider.delete(id).is_empty(), id == "MachineSet workers-a", "{id}");
        let is_generated =
            ["MachineSet workers-a", "MachineDeployment workers", "AcmeControlPlane cp"]
                .contains(&id);
        assert_eq!(by_provider.with_topology().delete(id).is_empty(), is_generated, "{id}");
        assert_eq!(world.with_topology().by(FLUX).delete(id), DELETION_DENIED, "{id}");
        assert_eq!(world.by("system:serviceaccount:capi-system:capi-manager").delete(id), PASSES);
        assert_eq!(world.config(&json!({"guard": {"trustedUsers": ["alice"]}})).delete(id), PASSES);
    });
    let owner =
        json!([{"apiVersion": "example.test/v1", "kind": "Site", "name": "a", "controller": true}]);
    let managed = worlds()[0].set("Cluster", "metadata.ownerReferences", owner);
    assert_eq!(managed.by(UNKNOWN_PROVIDER).delete("Cluster edge"), PASSES);
    assert_eq!(managed.by(COLLECTOR).delete("Cluster edge"), DELETION_DENIED);
}

#[test]
fn the_mark_of_a_move_counts_only_while_the_cluster_is_paused() {
    each(|world, id| {
        let (marked, paused) = (world.set(id, DELETE_FOR_MOVE, json!("")), json!(true));
        assert_eq!(marked.delete(id), DELETION_DENIED, "{id}");
        assert_eq!(world.set("Cluster", "spec.paused", paused.clone()).delete(id), DELETION_DENIED);
        let moving = marked.set("Cluster", "spec.paused", paused);
        assert_eq!(moving.delete(id), PASSES, "{id}");
        assert_eq!(moving.by(FLUX).delete(id), DELETION_DENIED, "{id}");
    });
}

#[test]
fn an_exemption_goes_by_the_namespace_and_the_labels_of_the_cluster() {
    each(|world, id| {
        let world = world.set("Cluster", "metadata.labels", json!({"life": "short"}));
        for (exemption, is_exempt) in [
            (json!({"namespaces": ["lab"]}), true),
            (json!({"selector": {"matchLabels": {"life": "short"}}}), true),
            (json!({"namespaces": ["ci"], "selector": {"matchLabels": {"life": "short"}}}), false),
            (json!({"selector": {"matchLabels": {"life": "long"}}}), false),
        ] {
            let config = json!({"guard": {"exempt": [exemption]}});
            assert_eq!(world.config(&config).delete(id).is_empty(), is_exempt, "{id}: {config}");
        }
    });
    assert!(
        crate::engine::configure(&json!({"guard": {"exempt": [{}]}}), jiff::Timestamp::UNIX_EPOCH)
            .is_err()
    );
}

#[test]
fn what_cannot_be_read_is_not_taken_to_be_unused() {
    each(|world, id| assert_eq!(world.never_up().unreadable().delete(id), DELETION_DENIED, "{id}"));
}

#[test]
fn warn_mode_leaves_a_guard_enforced_that_is_set_to_deny() {
    let [world, _] = worlds();
    let in_mode =
        |rules| world.config(&json!({"mode": "warn", "rules": rules})).delete("Cluster edge");
    assert_eq!(in_mode(json!({})), ["warn deletion-guard metadata.name"]);
    assert_eq!(in_mode(json!({"deletion-guard": "deny"})), DELETION_DENIED);
}

#[test]
fn a_provider_object_that_its_cluster_does_not_name_may_go() {
    for world in worlds() {
        let spare = world.set("AcmeCluster", "metadata.name", json!("spare"));
        assert_eq!(spare.delete("AcmeCluster spare"), PASSES);
    }
}

#[test]
fn infrastructure_stays_guarded_when_its_user_is_given_another() {
    for world in worlds() {
        let renamed = world.set("Cluster", "spec.infrastructureRef.name", json!("next")).set(
            "MachinePool",
            "spec.template.spec.infrastructureRef.name",
            json!("next"),
        );
        assert_eq!(renamed.delete("AcmeMachinePool pool"), DELETION_DENIED);
        assert_eq!(renamed.delete("AcmeCluster edge"), PASSES);
        let owners =
            json!([{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "name": "edge"}]);
        let owned = renamed.set("AcmeCluster", "metadata.ownerReferences", owners);
        assert_eq!(owned.delete("AcmeCluster edge"), DELETION_DENIED);
    }
}
