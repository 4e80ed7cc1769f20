//! The tenant cluster, reached with the user's kubeconfig.

use std::time::Duration;

use serde_json::Value;
use tracing::{debug, info};

use crate::cluster::objects::{Objects, has_code};
use crate::cluster::remote;
use crate::kinds::kubermatic::machine_controller::drift;
use crate::kinds::kubermatic::machine_controller::inputs::decoded;
use crate::kinds::kubermatic::machine_controller::registration::{self, MACHINE, NAME, RESOURCE};
use crate::kinds::kubermatic::machine_controller::status::{Check, Obstacle};
use crate::pki::Bundle;
use crate::policy::Write;

/// The reason given when a call to the tenant fails.
pub(super) const FAILING: &str = "TenantFailing";
/// Short, because the rest of the stack waits meanwhile.
const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Tenant {
    objects: Objects,
    /// The stack's, in the host.
    namespace: String,
    /// Whatever has the registration's name, whoever made it.
    live: Option<Value>,
    pub serves_machines: bool,
}

impl Tenant {
    /// `kubeconfig` is in base64, as a Secret holds it.
    pub(super) async fn observe(kubeconfig: &Value, namespace: &str) -> Result<Self, Obstacle> {
        let client = remote::connect(&decoded(kubeconfig))
            .map_err(|error| Obstacle::new("KubeconfigUnusable", error.to_string()))?;
        let objects = Objects::new(client.clone());
        let live = call("read the registration", objects.get(&RESOURCE, "", NAME)).await?;
        // Discovery takes no permission.
        let discovery = async {
            match client.list_api_group_resources(&MACHINE.api_version()).await {
                Err(error) if has_code(&error, 404) => Ok(false),
                served => Ok(served?.resources.iter().any(|found| found.name == MACHINE.plural)),
            }
        };
        let serves_machines = call("look for the Machine CRD", discovery).await?;
        Ok(Self { objects, namespace: namespace.to_owned(), live, serves_machines })
    }

    fn registration(&self) -> Option<&Value> {
        self.live.as_ref().filter(|live| drift::is_ours(live, &self.namespace))
    }

    pub(super) fn is_registered(&self) -> bool {
        self.registration().is_some()
    }

    pub(super) fn check_name(&self) -> Check {
        if self.live.is_none() || self.is_registered() {
            return Ok(());
        }
        let kind = RESOURCE.kind;
        let message =
            format!("this stack did not make the tenant's {kind} {NAME}; remove it first");
        Err(Obstacle::new("NameTaken", message))
    }

    /// What each entry of our registration trusts.
    pub(super) fn bundles(&self) -> Vec<Bundle> {
        self.registration().map(registration::bundles).unwrap_or_default()
    }

    pub(super) async fn register(&mut self, cas: &Bundle) -> Check {
        self.check_name()?;
        if let Some(write) = registration::derive(&self.namespace, cas).write(self.live.as_ref()) {
            self.live = call("write the registration", self.objects.write(&write)).await?;
            info!("registration written");
        }
        Ok(())
    }

    pub(super) async fn unregister(&self) -> Check {
        let Some(live) = self.registration() else { return Ok(()) };
        let write = Write::delete(RESOURCE, live);
        call("remove the registration", self.objects.write(&write)).await.map(drop)
    }
}

/// No answer is quoted: the kubeconfig's author chose the server, and may not be able to reach it.
async fn call<T>(
    purpose: &str,
    request: impl Future<Output = Result<T, kube::Error>>,
) -> Result<T, Obstacle> {
    let cause = match tokio::time::timeout(TIMEOUT, request).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(kube::Error::Api(status))) => format!("it answered with status {}", status.code),
        Ok(Err(error)) => {
            debug!(%error, "the tenant cannot be reached");
            "the connection failed; check the kubeconfig's server and CA".to_owned()
        }
        Err(_) => "it did not answer in time".to_owned(),
    };
    Err(Obstacle::new(FAILING, format!("cannot {purpose} in the tenant: {cause}")))
}
