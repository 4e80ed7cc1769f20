//! nodegate's own identity in AWS and Google Cloud, as its pod's environment gives it.
//!
//! Each source is asked for by name. A default chain would go on to the node's identity.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::Duration;

use hyper::body::Bytes;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, ECSCredentialProvider, EnvCredentialProvider,
};
use reqsign_core::{Context, Error, FileRead, HttpSend, ProvideCredential, StaticEnv};
use reqsign_google::{FileCredentialProvider, VmMetadataCredentialProvider};
use url::Url;

use super::api::{Call, Temporary, exchange};
use crate::hibernation::machine::Fault;

/// This is short, because a source may hand out credentials that are about to expire.
const KEPT_FOR: Duration = Duration::from_secs(180);

#[derive(Clone)]
pub(super) struct Environment(pub HashMap<String, String>);

impl Environment {
    pub(super) fn of_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self(variables.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn require(&self, name: &str) -> Result<&str, Fault> {
        self.get(name).ok_or_else(|| Fault::Credentials(format!("nodegate's pod has no {name}")))
    }

    /// Reads the file that the variable `name` names. It is read each time, as the kubelet renews it.
    pub(super) fn token_in(&self, name: &str) -> Result<String, Fault> {
        let token = std::fs::read_to_string(self.require(name)?);
        Ok(token
            .map_err(|error| Fault::Credentials(format!("cannot read {name}: {error}")))?
            .trim()
            .to_owned())
    }

    pub(super) fn has_aws_identity(&self) -> bool {
        ["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI"]
            .iter()
            .any(|name| self.get(name).is_some())
    }

    /// Keys in variables, IRSA or EKS Pod Identity.
    pub(super) async fn aws(
        &self,
        sts: &Url,
    ) -> Result<Temporary<reqsign_aws_v4::Credential>, Fault> {
        let found = if self.get("AWS_ACCESS_KEY_ID").is_some() {
            self.ask("AWS_ACCESS_KEY_ID", EnvCredentialProvider::new()).await
        } else if self.get("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() {
            let source = AssumeRoleWithWebIdentityCredentialProvider::new()
                .with_role_session_name("nodegate".to_owned());
            self.ask("AWS_WEB_IDENTITY_TOKEN_FILE", source.with_sts_endpoint(sts.as_str())).await
        } else if self.get("AWS_CONTAINER_CREDENTIALS_FULL_URI").is_some() {
            self.ask("EKS Pod Identity", ECSCredentialProvider::new()).await
        } else {
            Err(Fault::Credentials(
                "nodegate's pod has no AWS identity: neither keys, IRSA nor EKS Pod Identity"
                    .to_owned(),
            ))
        };
        Ok(Temporary { value: found?, lifetime: KEPT_FOR })
    }

    /// Workload Identity Federation if a file describes it, and else GKE's metadata server.
    pub(super) async fn google(&self, scope: &str) -> Result<Temporary<String>, Fault> {
        let found = match self.get("GOOGLE_APPLICATION_CREDENTIALS") {
            Some(path) => {
                self.ask(
                    "GOOGLE_APPLICATION_CREDENTIALS",
                    FileCredentialProvider::new(path).with_scope(scope),
                )
                .await?
            }
            None => {
                self.ask(
                    "Google's metadata server",
                    VmMetadataCredentialProvider::new().with_scope(scope),
                )
                .await?
            }
        };
        let not_federated = || {
            Fault::Credentials(
                "GOOGLE_APPLICATION_CREDENTIALS must be of type external_account".to_owned(),
            )
        };
        let token = found.token.ok_or_else(not_federated)?;
        Ok(Temporary { value: token.access_token, lifetime: KEPT_FOR })
    }

    /// The source's own words may quote a token, so only the kind of error is passed on.
    async fn ask<P: ProvideCredential>(
        &self,
        name: &str,
        source: P,
    ) -> Result<P::Credential, Fault> {
        let env = StaticEnv { home_dir: None, envs: self.0.clone() };
        let context = Context::new().with_env(env).with_file_read(Io).with_http_send(Io);
        let failed = |what: &str| format!("nodegate's own identity, from {name}, {what}");
        match source.provide_credential(&context).await {
            Ok(Some(credential)) => Ok(credential),
            Ok(None) => Err(Fault::Credentials(failed("is incomplete or was not accepted"))),
            Err(error) if error.is_retryable() => {
                Err(Fault::Unavailable(failed("cannot be fetched at present")))
            }
            Err(error) => {
                Err(Fault::Credentials(failed(&format!("was not accepted ({:?})", error.kind()))))
            }
        }
    }
}

/// How reqsign reads files and calls token endpoints.
#[derive(Debug)]
struct Io;

impl FileRead for Io {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(|error| Error::config_invalid(error.to_string()))
    }
}

impl HttpSend for Io {
    async fn http_send(
        &self,
        request: hyper::Request<Bytes>,
    ) -> reqsign_core::Result<hyper::Response<Bytes>> {
        let call =
            Call::from_http(request).map_err(|error| Error::request_invalid(error.to_string()))?;
        match exchange(&call).await {
            Ok(reply) => Ok(reply.into_http()),
            Err(fault) => Err(Error::unexpected(fault.to_string()).set_retryable(true)),
        }
    }
}
