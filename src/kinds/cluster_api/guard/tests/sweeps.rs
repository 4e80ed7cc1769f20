use serde_json::{Value, json};

use super::world::*;
use crate::apis::consent::ALLOW_DELETE;
use crate::config::Config;
use crate::engine::testing::merged;
use crate::engine::{self, ReviewContext};
use crate::kinds::node_config::tests::{config, host};
use crate::policy::{
    Access, Answer, Caller, Erased, Freshness, InView, Inventory, Json, Lookup, LookupBackend,
    Origin, Query, ViewType,
};

fn definition_of(object: &Value, plural: &str) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{}", object.group()), "uid": UID},
        "spec": {"group": object.group(), "names": {"kind": object["kind"]}},
    })
}

#[test]
fn a_namespace_with_a_cluster_in_use_goes_only_with_consent() {
    for world in worlds() {
        let told = said(&world.deletion_of(&world.get("Namespace lab")));
        assert!(
            told.contains("wipe 9 machines in use") && told.contains("of Cluster lab/edge"),
            "{told}"
        );
        assert_eq!(world.never_up().delete("Namespace lab"), PASSES);
        assert_eq!(world.never_up().unreadable().delete("Namespace lab"), DELETION_DENIED);
        assert_eq!(world.deleting("Cluster").delete("Namespace lab"), PASSES);
        for holder in ["Namespace", "Cluster"] {
            assert_eq!(
                world.set(holder, ALLOW_DELETE, json!(SOON)).delete("Namespace lab"),
                PASSES
            );
        }
        let exempt = world.config(&json!({"guard": {"exempt": [{"namespaces": ["lab"]}]}}));
        assert_eq!(exempt.delete("Namespace lab"), PASSES);
    }
}

#[test]
fn the_crd_of_every_guarded_kind_goes_only_with_consent() {
    for world in worlds() {
        for object in world.objects.iter().filter(|it| it["kind"] != "Namespace") {
            let definition = definition_of(object, "any");
            assert!(!world.deletion_of(&definition).allowed(), "{}", object["kind"]);
            assert!(world.never_up().deletion_of(&definition).allowed(), "{}", object["kind"]);
            let consenting = merged(definition, patch(ALLOW_DELETE, json!(UID)));
            assert!(world.deletion_of(&consenting).allowed());
        }
    }
}

#[test]
fn the_crd_of_hardware_goes_freely_only_while_none_is_claimed() {
    let is_allowed = |labels: Value| {
        let metadata = json!({"name": "a", "namespace": "lab", "labels": labels});
        let hardware = json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata});
        let [mut world, _] = worlds();
        world.objects = vec![hardware.clone()];
        world.deletion_of(&definition_of(&hardware, "hardware")).allowed()
    };
    assert!(is_allowed(json!({})));
    assert!(!is_allowed(json!({"v1alpha1.tinkerbell.org/ownerName": "m"})));
}

/// A cluster whose watches have fallen silent, so that only a list shows what it holds.
struct Silent(Inventory);

impl LookupBackend for Silent {
    fn named(&self, _: &ViewType, _: &str, _: &str, _: Freshness) -> Answer<Erased> {
        Answer::Absent
    }

    fn listed(&self, _: &ViewType, _: Option<&str>) -> Option<Vec<Erased>> {
        Some(Vec::new())
    }

    fn queried(&self, source: &ViewType, query: &Query, key: Option<&str>) -> InView {
        self.0.queried(source, query, key)
    }

    fn permits(&self, _: &Access) -> Option<bool> {
        None
    }
}

#[test]
fn no_cache_lets_a_namespace_or_a_crd_go() {
    for (state, is_allowed) in [("provisioned", false), ("available", true)] {
        let mut cluster = Inventory::default();
        cluster.complete = true;
        cluster.add(&engine::sources(|_| true), &host(state));
        let context = ReviewContext {
            caller: Caller::strict(Origin::Webhook { username: Some("alice") }),
            lookup: Lookup(&Silent(cluster)),
            config: &Config::default(),
            now: jiff::Timestamp::UNIX_EPOCH,
        };
        for object in [worlds()[0].get("Namespace"), definition_of(&host(state), "baremetalhosts")]
        {
            let verdict = engine::validator_for(&object).unwrap().validate_delete(&object, context);
            assert_eq!(verdict.allowed(), is_allowed, "{state}: {object}");
        }
    }
}

/// A running host that nodegate has created for a NodeConfig with this policy.
fn with_node_config(policy: &str) -> (World, Value) {
    let config = config(json!({"deletionPolicy": policy}));
    let own = json!({
        "metadata": {"name": config.name(), "annotations": {"nodegate.io/origin": "created"}},
        "spec": {"consumerRef": {"kind": "NodeConfig", "name": config.name()}},
    });
    let [mut world, _] = worlds();
    world.objects.retain(|it| it["kind"] == "Namespace");
    world.objects.extend([config.clone(), merged(host("provisioned"), own)]);
    (world, config)
}

#[test]
fn a_deletion_policy_is_no_consent_to_losing_the_crd_or_the_namespace() {
    for (policy, is_harmless) in [("Retain", true), ("Delete", false)] {
        let (world, config) = with_node_config(policy);
        assert_eq!(
            world.deletion_of(&definition_of(&config, "nodeconfigs")).allowed(),
            is_harmless
        );
        assert!(world.deletion_of(&config).allowed());
        let swept = world.deleting("Namespace");
        assert_eq!(swept.deletion_of(&config).allowed(), is_harmless);
        assert!(swept.set("Namespace", ALLOW_DELETE, json!(UID)).deletion_of(&config).allowed());
    }
}
