//! Finding the credentials for a cloud target, and keeping the actuator that is made from them.

use std::sync::Arc;

use super::{Hibernator, Job};
use crate::config::Config;
use crate::controllers::driver::ObjectId;
use crate::hibernation::machine::Fault;
use crate::kinds::hibernation_request::HIBERNATION_REQUEST;
use crate::kinds::hibernation_request::spec::Target;
use crate::policy::{Json, Resource};
use crate::providers::{self, Actuator, Credentials, Login};

const HIVE_CONFIG: Resource = Resource {
    namespaced: false,
    ..Resource::new("hive.openshift.io", "v1", "HiveConfig", "hiveconfigs")
};

/// An actuator holds tokens and operations, so it is kept until one of its inputs changes.
pub(super) struct KeptActuator {
    inputs: ActuatorInputs,
    actuator: Arc<dyn Actuator>,
}

#[derive(PartialEq)]
struct ActuatorInputs {
    target: Target,
    login: Login,
    config: Arc<Config>,
}

impl Hibernator {
    pub(super) async fn cloud_actuator(&self, job: &Job<'_>) -> Result<Arc<dyn Actuator>, Fault> {
        let config = self.context.config.borrow().clone();
        let login = self.login(job, &config).await?;
        let inputs = ActuatorInputs { target: job.target.clone(), login, config };
        let id = ObjectId::of(job.object);
        let mut actuators = self.actuators();
        if let Some(kept) = actuators.get(&id).filter(|kept| kept.inputs == inputs) {
            return Ok(kept.actuator.clone());
        }
        let actuator = providers::in_cloud(job.target, &inputs.login, &inputs.config)?;
        actuators.insert(id, KeptActuator { inputs, actuator: actuator.clone() });
        Ok(actuator)
    }

    /// The rule that asks for a Secret can be waived, so the operator's grant is looked up here too.
    async fn login(&self, job: &Job<'_>, config: &Config) -> Result<Login, Fault> {
        if let Some(name) = job.target.secret() {
            return Ok(Login::Secret(self.secret(job, name).await?));
        }
        if let Some(grant) = job.target.grant(job.object.namespace(), &config.workload_identity) {
            return Ok(Login::Own { account: grant.account.clone() });
        }
        let has_role = job.target.aws.as_ref().is_some_and(|aws| aws.assume_role.is_some());
        let refused =
            |why: &str| Err(Fault::Credentials(format!("the target names no Secret{why}")));
        // Only a ClusterDeployment may go on from here, as it could under Hive.
        if job.resource == HIBERNATION_REQUEST {
            refused("")
        } else if !has_role {
            refused(", and no role to assume")
        } else if !config.ambient_credentials {
            refused(", and ambientCredentials is off")
        } else {
            self.service_provider().await
        }
    }

    /// The credentials that assume a ClusterDeployment's role: nodegate's own, or else Hive's.
    async fn service_provider(&self) -> Result<Login, Fault> {
        let own = Login::Own { account: String::new() };
        if providers::has_own_aws_identity() {
            return Ok(own);
        }
        let hive = self.objects.get(&HIVE_CONFIG, "", "hive").await?.unwrap_or_default();
        let namespace =
            hive.at("spec.targetNamespace").as_str().filter(|it| !it.is_empty()).unwrap_or("hive");
        match hive.text("spec.serviceProviderCredentialsConfig.aws.credentialsSecretRef.name") {
            "" => Ok(own),
            name => Ok(Login::Secret(self.secret_in(namespace, name).await?)),
        }
    }

    pub(super) async fn secret(&self, job: &Job<'_>, name: &str) -> Result<Credentials, Fault> {
        self.secret_in(job.object.namespace(), name).await
    }

    async fn secret_in(&self, namespace: &str, name: &str) -> Result<Credentials, Fault> {
        let _permit = self.secret_reads.acquire().await;
        let secret = self.objects.get(&Resource::SECRET, namespace, name).await?;
        let missing = || Fault::Credentials(format!("Secret {name} does not exist"));
        Credentials::of(&secret.ok_or_else(missing)?)
    }
}
