//! The stack, for `nodegate render`. No key is made and no Secret is read.

use serde_json::json;

use super::stack::{ControllerStack, SERVING_CERT, SERVING_KEY};
use super::{MachineControllerSpec, registration};
use crate::pki::Bundle;
use crate::policy::{Json, Object, Rendering, Section};

const MASK: &str = "***";

pub(super) fn render(object: &Object<'_, MachineControllerSpec>) -> Rendering {
    let stack = ControllerStack(object);
    let ca = stack.ca_secret(&json!({"ca.crt": MASK, "ca.key": MASK}), &json!({}));
    let serving = json!({SERVING_CERT: MASK, SERVING_KEY: MASK, "ca.crt": MASK});
    let in_tenant = registration::derive(object.namespace(), &Bundle::default());
    let all = [ca].into_iter().chain(stack.workload(&[], &serving)).chain([in_tenant]);
    let hosts = stack.hosts().into_iter().map(|host| format!("{}\n", host.to_str()));
    let note = format!(
        "The {} is written to the tenant.\n\
         Certificates, keys and the hash of the pods' inputs are known only in the cluster.",
        registration::RESOURCE.kind
    );
    Rendering {
        sections: vec![
            Section { title: "Names in the serving certificate".to_owned(), text: hosts.collect() },
            Section { title: "Note".to_owned(), text: note },
        ],
        objects: all.map(|derived| derived.object).collect(),
    }
}
