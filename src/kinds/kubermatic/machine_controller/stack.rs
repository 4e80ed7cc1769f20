//! The objects that a MachineController owns in its own namespace.

mod pods;

use serde_json::{Value, json};

use self::pods::Pod;
use super::drift::{Derived, MARK};
use super::inputs::encoded;
use super::{MACHINE_CONTROLLER, MachineControllerSpec};
use crate::pki::Host;
use crate::pki::rotation::State;
use crate::policy::{Json, Object, Resource, short_digest};

const RBAC: &str = "rbac.authorization.k8s.io";
pub(crate) const DEPLOYMENT: Resource = Resource::new("apps", "v1", "Deployment", "deployments");
const SERVICE: Resource = Resource::new("", "v1", "Service", "services");
const ACCOUNT: Resource =
    Resource::new("", "v1", "ServiceAccount", "serviceaccounts").without_status();
const ROLE: Resource = Resource::new(RBAC, "v1", "Role", "roles").without_status();
const BINDING: Resource = Resource::new(RBAC, "v1", "RoleBinding", "rolebindings").without_status();

pub(crate) const CONTROLLER: &str = "machine-controller";
pub(crate) const WEBHOOK: &str = "machine-controller-webhook";
/// The Secret with the CA's key. No pod mounts it.
pub(crate) const CA_SECRET: &str = "machinecontroller-webhook-ca";
pub(crate) const SERVING_SECRET: &str = "machinecontroller-webhook-serving-cert";
pub(crate) const SERVING_CERT: &str = "cert.pem";
pub(crate) const SERVING_KEY: &str = "key.pem";
const CONTROLLER_ACCOUNT: &str = "kubermatic-machine-controller";
const WEBHOOK_ACCOUNT: &str = "kubermatic-machine-controller-webhook";
const WEBHOOK_ROLE: &str = "kubermatic:machine-controller-webhook";
const WEBHOOK_PORT: u16 = 9876;

/// Every object of a stack.
pub(crate) const MEMBERS: [(Resource, &str); 9] = [
    (Resource::SECRET, CA_SECRET),
    (Resource::SECRET, SERVING_SECRET),
    (ACCOUNT, CONTROLLER_ACCOUNT),
    (ACCOUNT, WEBHOOK_ACCOUNT),
    (ROLE, WEBHOOK_ROLE),
    (BINDING, WEBHOOK_ROLE),
    (SERVICE, WEBHOOK),
    (DEPLOYMENT, CONTROLLER),
    (DEPLOYMENT, WEBHOOK),
];

/// The objects that follow from one MachineController.
#[derive(Clone, Copy)]
pub(crate) struct ControllerStack<'a>(pub &'a Object<'a, MachineControllerSpec>);

impl ControllerStack<'_> {
    /// The names in the serving certificate.
    pub(crate) fn hosts(self) -> Vec<Host> {
        let short = format!("{WEBHOOK}.{}", self.0.namespace());
        let service = format!("{short}.svc");
        let full = format!("{service}.cluster.local");
        let names = [WEBHOOK.to_owned(), short, service, full];
        names.into_iter().filter_map(|name| name.try_into().ok()).collect()
    }

    /// The CA's Secret. Its annotations hold the progress of a rotation.
    pub(crate) fn ca_secret(self, data: &Value, annotations: &Value) -> Derived {
        let body = json!({"metadata": {"annotations": annotations}, "data": data});
        self.member(Resource::SECRET, CA_SECRET, body, &["data", "metadata.annotations"])
    }

    /// All but the CA's Secret, in the order in which to write them. `inputs` is what the pods
    /// read from the user's objects, and `serving` the data of their own Secret.
    pub(crate) fn workload(self, inputs: &[Value], serving: &Value) -> Vec<Derived> {
        let namespace = self.0.namespace();
        let role = json!({"rules": [{
            "apiGroups": ["operatingsystemmanager.k8c.io"],
            "resources": ["operatingsystemprofiles"],
            "verbs": ["get", "list"],
        }]});
        let binding = json!({
            "roleRef": {"apiGroup": RBAC, "kind": ROLE.kind, "name": WEBHOOK_ROLE},
            "subjects": [{"kind": ACCOUNT.kind, "name": WEBHOOK_ACCOUNT, "namespace": namespace}],
        });
        let service = json!({
            "metadata": {"labels": {"app": WEBHOOK}},
            "spec": {
                "type": "ClusterIP",
                "selector": {"app": WEBHOOK},
                "ports": [{"port": 443, "protocol": "TCP", "targetPort": WEBHOOK_PORT}],
            },
        });
        vec![
            self.member(Resource::SECRET, SERVING_SECRET, json!({"data": serving}), &["data"]),
            self.member(ACCOUNT, CONTROLLER_ACCOUNT, json!({}), &[]),
            self.member(ACCOUNT, WEBHOOK_ACCOUNT, json!({}), &[]),
            self.member(ROLE, WEBHOOK_ROLE, role, &["rules"]),
            self.member(BINDING, WEBHOOK_ROLE, binding, &["subjects"]),
            self.member(SERVICE, WEBHOOK, service, &["spec.selector", "spec.externalIPs"]),
            self.deployment(Pod::controller(&self.0.spec), self.replicas(), &json!(inputs)),
            self.deployment(Pod::webhook(&self.0.spec, namespace), 1, &json!([inputs, serving])),
        ]
    }

    /// The controller's Deployment with nothing but its `replicas`, which follow from
    /// `spec.paused`.
    pub(crate) fn scale(self) -> Derived {
        self.member(DEPLOYMENT, CONTROLLER, json!({"spec": {"replicas": self.replicas()}}), &[])
    }

    fn replicas(self) -> u8 {
        u8::from(!self.0.spec.paused)
    }

    /// The processes read their files once, so a change of `inputs` must replace the pods.
    fn deployment(self, pod: Pod, replicas: u8, inputs: &Value) -> Derived {
        let name = pod.name;
        let hash = short_digest(inputs.to_string().as_bytes());
        let body = json!({
            "metadata": {"labels": {"app": name}},
            "spec": {
                "replicas": replicas,
                "selector": {"matchLabels": {"app": name}},
                "template": pod.template(&self.0.spec, &hash),
            },
        });
        self.member(DEPLOYMENT, name, body, &["spec.template.spec", "spec.paused"])
    }

    fn member(
        self,
        resource: Resource,
        name: &str,
        mut body: Value,
        exact: &'static [&'static str],
    ) -> Derived {
        let namespace = self.0.namespace();
        // A manifest that is only rendered has no uid.
        let owners = (!self.0.uid().is_empty()).then(|| {
            json!([{
                "apiVersion": MACHINE_CONTROLLER.api_version(),
                "kind": MACHINE_CONTROLLER.kind,
                "name": self.0.name(),
                "uid": self.0.uid(),
                "controller": true,
            }])
        });
        let metadata = json!({
            "name": name,
            "namespace": namespace,
            "annotations": {MARK: namespace},
            "ownerReferences": owners,
        });
        json_patch::merge(&mut body, &json!({"metadata": metadata}));
        Derived::new(resource, body, exact)
    }
}

/// The data of the Secret that the webhook mounts.
pub(crate) fn serving_data(certificates: &State) -> Value {
    json!({
        SERVING_CERT: encoded(&certificates.leaf.chain_pem()),
        SERVING_KEY: encoded(certificates.leaf.key_pem()),
        "ca.crt": encoded(&certificates.ca.certificate().pem()),
    })
}
