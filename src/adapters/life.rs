//! Reads where an object stands in its life, from the fields that Cluster API's contracts give to
//! every provider's kinds.

use serde_json::Value;

use crate::apis::consent::{DELETE_FOR_MOVE, DeletionConsent};
use crate::model::Id;
use crate::model::life::{Life, Owner};
use crate::policy::Json;

pub(super) fn read(object: &Value) -> Life {
    let owner = |owner: &Value| Owner {
        group: owner.group().to_owned(),
        id: Id {
            namespace: object.namespace().to_owned(),
            kind: owner.text("kind").to_owned(),
            name: owner.text("name").to_owned(),
        },
        is_controller: owner.flag("controller"),
    };
    Life {
        owners: object.owners().iter().map(owner).collect(),
        is_being_deleted: object.is_being_deleted(),
        deletion_consent: DeletionConsent::of(object),
        is_marked_for_move: object.annotation(DELETE_FOR_MOVE).is_some(),
        machines_in_use: machines_in_use(object),
        is_initialised: is_initialised(object),
        is_unhealthy: is_unhealthy(object),
    }
}

fn machines_in_use(object: &Value) -> u64 {
    if object.text("kind") == "Machine" {
        // A move or a restore drops the status, and the controller's first pass gives it a phase.
        let has_lost_status =
            !object.text("spec.providerID").is_empty() && object.text("status.phase").is_empty();
        return u64::from(has_lost_status || !object.text("status.nodeRef.name").is_empty());
    }
    let ready = object.at("status.readyReplicas").as_u64().unwrap_or_default();
    ready.max(object.list("spec.providerIDList").len() as u64)
}

fn is_initialised(object: &Value) -> bool {
    const FLAGS: [&str; 3] = [
        "status.initialization.controlPlaneInitialized",
        "status.initialized",
        "status.controlPlaneReady",
    ];
    let says_so =
        |it: &Value| it.text("type") == "ControlPlaneInitialized" && it.text("status") == "True";
    FLAGS.iter().any(|flag| object.flag(flag)) || conditions(object).iter().any(says_so)
}

fn is_unhealthy(object: &Value) -> bool {
    const SIGNS: [&str; 4] =
        ["EtcdMemberHealthy", "HealthCheckSucceeded", "NodeHealthy", "NodeReady"];
    conditions(object)
        .iter()
        .any(|it| SIGNS.contains(&it.text("type")) && it.text("status") != "True")
}

fn conditions(object: &Value) -> &[Value] {
    object.list("status.conditions")
}
