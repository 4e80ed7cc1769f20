//! Random writes to the kinds that have a guard.
//!
//! Damage at random seldom gives a server in use. So each field that a guard or its filter reads
//! has a short list of values, and an object takes one from each list.

use fastrand::Rng;
use serde_json::{Value, json};

use super::routing::{AdmissionRequest, Operation};
use crate::apis::consent::{ADOPT, ALLOW_DELETE, ALLOW_WIPE, APPROVE, DELETE_FOR_MOVE};
use crate::apis::hold::HELD;
use crate::apis::metal3::{DETACHED, PAUSED, RESTORE_LABEL, STATUS};
use crate::apis::tinkerbell::{ADOPTED_OWNER, HELD_OWNER, OWNER, OWNER_NAMESPACE, PROVISIONED};
use crate::checks::moves::MOVED_AT;
use crate::engine::examples::{self, nested};
use crate::engine::properties::mutation::pick;
use crate::engine::testing::merged;
use crate::engine::validator;
use crate::policy::Json;

pub(super) const TRUSTED_USER: &str = "automation";
const USERS: [&str; 8] = [
    "alice",
    "bob",
    "system:serviceaccount:flux-system:kustomize-controller",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:lab:capm3-manager-reader",
    "system:serviceaccount:velero:velero",
    "system:serviceaccount:capm3-system:capm3-manager",
    TRUSTED_USER,
];
const UID: &str = "3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13";
const IMAGE: &str = "https://images.example.test/a.qcow2";
const OTHER_IMAGE: &str = "https://images.example.test/b.qcow2";

/// One field, as the merge patches that set it. The first is the usual one.
#[derive(Clone)]
struct Choice(Vec<Value>);

impl Choice {
    fn field(path: &str, values: Value) -> Self {
        Self(values.as_array().unwrap().iter().map(|it| nested(path, it.clone())).collect())
    }

    fn key(map: &str, key: &str, values: Value) -> Self {
        let patch = |value| json!({"metadata": {map: {key: value}}});
        Self(values.as_array().unwrap().iter().map(patch).collect())
    }

    fn is_in_status(&self) -> bool {
        self.0[0].get("status").is_some()
    }
}

#[derive(Clone)]
pub(super) struct Generator {
    base: Value,
    choices: Vec<Choice>,
    operations: &'static [Operation],
    /// Each of these gives one other object in the cluster.
    neighbours: Vec<Generator>,
    /// Those of `operations` that a guard must be seen to deny.
    pub guarded_operations: &'static [Operation],
    pub usual_tries: u64,
}

impl Generator {
    /// Starts from the base of the kind's examples, and adds the annotations that give consent.
    fn new(group: &str, version: &str, kind: &str, mut choices: Vec<Choice>) -> Self {
        let base = examples::of(validator(group, version, kind).unwrap()).ok().unwrap().base;
        choices.extend([
            Choice::key("annotations", ALLOW_WIPE, json!([null, "1", "2", "yes"])),
            Choice::key("annotations", ALLOW_DELETE, json!([null, UID, "true"])),
            Choice::key("annotations", DELETE_FOR_MOVE, json!([null, ""])),
            Choice::key(
                "annotations",
                MOVED_AT,
                json!([null, "2027-01-01T12:00:00Z", "2026-01-01T12:00:00Z"]),
            ),
        ]);
        Self {
            base: merged(base, json!({"metadata": {"uid": UID}})),
            choices,
            operations: &[Operation::Delete],
            neighbours: Vec::new(),
            guarded_operations: &[Operation::Delete],
            usual_tries: 300,
        }
    }

    pub(super) fn kind(&self) -> &str {
        self.base.text("kind")
    }

    fn object(&self, rng: &mut Rng) -> Value {
        self.choices.iter().fold(self.base.clone(), |object, Choice(patches)| {
            let patch = if rng.u8(..3) == 0 { pick(rng, patches) } else { &patches[0] };
            merged(object, patch.clone())
        })
    }

    /// Changes up to three fields. The status and the rest are written apart.
    fn edited(&self, rng: &mut Rng, mut object: Value, operation: Operation) -> Value {
        let is_written = |it: &&Choice| it.is_in_status() == (operation == Operation::UpdateStatus);
        let choices = Vec::from_iter(self.choices.iter().filter(is_written));
        for _ in 0..rng.u8(1..=3) {
            let Choice(patches) = pick(rng, &choices);
            let results = patches.iter().map(|patch| merged(object.clone(), patch.clone()));
            let changed = Vec::from_iter(results.filter(|result| *result != object));
            object = rng.choice(changed).unwrap_or(object);
        }
        object
    }

    pub(super) fn request(&self, rng: &mut Rng) -> AdmissionRequest {
        let operation = *pick(rng, self.operations);
        let object = self.object(rng);
        let (old, new) = match operation {
            Operation::Create => (Value::Null, merged(object, json!({"status": null}))),
            Operation::Delete => (object, Value::Null),
            _ => (object.clone(), self.edited(rng, object, operation)),
        };
        AdmissionRequest { operation, old, new, user: USERS[rng.usize(..USERS.len())] }
    }

    pub(super) fn others(&self, rng: &mut Rng) -> Vec<Value> {
        self.neighbours.iter().map(|neighbour| neighbour.object(rng)).collect()
    }

    /// Makes `value` the usual one for the field at `path`.
    fn preferring(mut self, path: &str, value: Value) -> Self {
        let patch = nested(path, value);
        assert!(self.choices.iter().any(|choice| choice.0.contains(&patch)));
        for choice in &mut self.choices {
            choice.0.sort_by_key(|other| *other != patch);
        }
        self
    }

    fn named(self, name: &str) -> Self {
        let metadata = json!({"namespace": "lab", "name": name});
        Self { base: merged(self.base, json!({"metadata": metadata})), ..self }
    }
}

fn managers() -> Choice {
    let by = |manager| json!([{"manager": manager}]);
    Choice::field("metadata.managedFields", json!([null, by("clusterctl"), by("kubectl")]))
}

fn decisions() -> Choice {
    let given =
        |approve, adopt| json!({"metadata": {"annotations": {APPROVE: approve, ADOPT: adopt}}});
    Choice(vec![
        given(None, None),
        given(Some(UID), None),
        given(None, Some(UID)),
        given(Some("a"), None),
    ])
}

fn host() -> Generator {
    use Operation::{Create, Delete, Update, UpdateStatus};
    let image = |url| json!({"url": url, "checksum": "a".repeat(64)});
    let deploy = json!([null, {"method": "a"}, {"method": "b"}]);
    let restored = json!({"provisioning": {"state": "provisioned", "image": {"url": IMAGE}}});
    let states = json!([
        "provisioned",
        "externally provisioned",
        null,
        "unmanaged",
        "registering",
        "available",
        "provisioning",
        "deprovisioning",
    ]);
    let images = Choice::field("spec.image", json!([image(IMAGE), image(OTHER_IMAGE), null, null]));
    // The image is listed three times, so that many edits change it.
    let choices = vec![
        images.clone(),
        images.clone(),
        images,
        Choice::field("spec.customDeploy", deploy.clone()),
        Choice::field("spec.externallyProvisioned", json!([null, true, true, false])),
        Choice::field("spec.online", json!([true, false])),
        Choice::field("status.provisioning.state", states),
        Choice::field("status.provisioning.image.url", json!([IMAGE, OTHER_IMAGE, null])),
        Choice::field("status.provisioning.customDeploy", deploy),
        Choice::field("status.operationalStatus", json!(["OK", "detached"])),
        Choice::key("annotations", PAUSED, json!([null, "", HELD, "metal3.io/capm3"])),
        Choice::key("annotations", HELD, json!([null, "restored"])),
        Choice::key(
            "annotations",
            "bmac.agent-install.openshift.io/remove-agent-and-node-on-delete",
            json!([null, "true"]),
        ),
        decisions(),
        Choice::field("spec.bmc.address", json!(["ipmi://bmc.example.test", null])),
        Choice::field("status.provisioningFailCount", json!([null, 1])),
        Choice::key(
            "annotations",
            DETACHED,
            json!([null, "", r#"{"deleteAction":"delay"}"#, r#"{"force":true}"#]),
        ),
        Choice::key("annotations", STATUS, json!([null, restored.to_string(), "{}"])),
        Choice::key("labels", RESTORE_LABEL, json!([null, "monday"])),
        Choice::key("labels", "infraenvs.agent-install.openshift.io", json!([null, "lab"])),
        managers(),
    ];
    Generator {
        operations: &[Create, Update, UpdateStatus, Delete],
        guarded_operations: &[Create, Update, UpdateStatus, Delete],
        usual_tries: 1200,
        ..Generator::new("metal3.io", "v1alpha1", "BareMetalHost", choices).named("server")
    }
}

fn host_with_custom_deploy() -> Generator {
    let method = json!({"method": "a"});
    Generator { usual_tries: 400, ..host() }
        .preferring("spec.customDeploy", method.clone())
        .preferring("status.provisioning.customDeploy", method)
}

/// A host on which Metal3 has not started, and that is usually paused with this value.
fn untouched_host(pause: Option<&str>) -> Generator {
    let update = &[Operation::Update];
    let mut host = Generator { operations: update, guarded_operations: update, ..host() }
        .preferring("status.provisioning.state", Value::Null);
    // These are listed again, so that most edits change one of them.
    let restored = json!({"provisioning": {"state": "provisioned", "image": {"url": IMAGE}}});
    let protection = match pause {
        Some(value) => Choice::key("annotations", PAUSED, json!([value, null])),
        None => Choice::key("annotations", STATUS, json!([restored.to_string(), null])),
    };
    host.choices.extend(vec![protection; 20]);
    host
}

/// A new host as `clusterctl move` creates it.
fn moved_host() -> Generator {
    let creation = &[Operation::Create];
    Generator { operations: creation, guarded_operations: creation, usual_tries: 400, ..host() }
        .preferring("metadata.managedFields", json!([{"manager": "clusterctl"}]))
        .preferring("spec.image", Value::Null)
}

fn unconfirmed_cluster() -> Generator {
    let mut system = Generator::new("", "v1", "Namespace", Vec::new());
    system.base = merged(system.base, json!({"metadata": {"name": "kube-system"}}));
    system
}

fn hardware() -> Generator {
    use Operation::{Create, Delete, Update};
    let choices = vec![
        Choice::key(
            "labels",
            OWNER,
            json!(["a", "b", null, HELD_OWNER, HELD_OWNER, ADOPTED_OWNER]),
        ),
        decisions(),
        Choice::key("labels", OWNER_NAMESPACE, json!(["lab", "other", null])),
        Choice::key("annotations", PROVISIONED, json!(["true", "false", null])),
    ];
    Generator {
        operations: &[Create, Update, Update, Delete],
        guarded_operations: &[Create, Update, Delete],
        neighbours: vec![unconfirmed_cluster()],
        usual_tries: 900,
        ..Generator::new("tinkerbell.org", "v1alpha1", "Hardware", choices).named("server")
    }
}

fn workflow() -> Generator {
    use Operation::{Create, Delete, Update};
    let choices = vec![
        Choice::field("spec.disabled", json!([null, true, true, false])),
        Choice::field("spec.hardwareRef", json!(["server", "other", null])),
        Choice::field(
            "spec.hardwareMap.device_1",
            json!(["00:00:5e:00:53:02", "00:00:5e:00:53:01"]),
        ),
        Choice::field("spec.templateRef", json!(["a", "b"])),
        managers(),
    ];
    let mostly_in_use = vec![
        Choice::key("labels", OWNER, json!(["a", HELD_OWNER, ADOPTED_OWNER])),
        Choice::key("annotations", PROVISIONED, json!(["true", "true", null])),
    ];
    Generator {
        operations: &[Create, Create, Update, Update, Delete],
        guarded_operations: &[Create, Update],
        neighbours: vec![Generator { choices: mostly_in_use, ..hardware() }],
        usual_tries: 600,
        ..Generator::new("tinkerbell.org", "v1alpha1", "Workflow", choices).named("run")
    }
}

fn node_config() -> Generator {
    use Operation::{Delete, Update};
    let third_image = "https://images.example.test/c.qcow2";
    let image = Choice::field("spec.image.url", json!([IMAGE, OTHER_IMAGE, third_image]));
    // The image is listed twice, so that most edits change it.
    let choices = vec![
        image.clone(),
        image,
        Choice::field("spec.reprovision", json!([0, 1])),
        Choice::field("spec.host.externallyProvisioned", json!([null, true])),
        Choice::field("spec.deletionPolicy", json!(["Retain", "Delete"])),
    ];
    let mut own_host = host();
    let consumer = json!({"kind": "NodeConfig", "name": "server"});
    own_host.base = merged(own_host.base, json!({"spec": {"consumerRef": consumer}}));
    let config = Generator::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", Vec::new());
    // The annotations that give consent mean nothing on a NodeConfig, so its choices replace them.
    Generator {
        choices,
        operations: &[Update, Update, Update, Delete],
        guarded_operations: &[Update],
        neighbours: vec![own_host],
        ..config.named("server")
    }
}

pub(super) fn generators() -> Vec<Generator> {
    let namespace = Generator::new("", "v1", "Namespace", Vec::new());
    let definition =
        Generator::new("apiextensions.k8s.io", "v1", "CustomResourceDefinition", Vec::new());
    vec![
        host(),
        host_with_custom_deploy(),
        untouched_host(Some(HELD)),
        untouched_host(Some("")),
        untouched_host(None),
        moved_host(),
        hardware(),
        workflow(),
        node_config(),
        Generator { neighbours: vec![host(), hardware()], ..namespace },
        Generator { neighbours: vec![host()], ..definition },
    ]
}
