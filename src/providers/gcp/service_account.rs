//! Logging in to Google Cloud with a service account's key.

use std::fmt;
use std::sync::{Arc, OnceLock};

use hyper::body::Bytes;
use reqsign_core::time::Timestamp;
use reqsign_core::{Context, Error, HttpSend, ProvideCredential};
use reqsign_google::{ServiceAccount, ServiceAccountTokenCredentialProvider};
use url::Url;

use super::SCOPE;
use crate::hibernation::machine::Fault;
use crate::providers::Credentials;
use crate::providers::api::{Call, CloudApi, Temporary, no_token};
use crate::providers::crypto::{Ring, rsa_key};

const SECRET_KEY: &str = "osServiceAccount.json";

/// What nodegate uses of a key file. Its `token_uri` is not, or a Secret could choose whom we call.
pub(super) struct KeyFile {
    account: ServiceAccount,
    pub project_id: String,
}

impl KeyFile {
    pub(super) fn read(secret: &Credentials) -> Result<Self, Fault> {
        let file = secret.document(SECRET_KEY)?;
        // The other types tell their reader to fetch URLs, read files or run programs.
        if file.require("type")? != "service_account" {
            return Err(file.fault("must be of type service_account"));
        }
        let private_key = file.require("private_key")?.to_owned();
        if rsa_key(private_key.as_bytes()).is_none() {
            return Err(file.fault("has a private_key that is no PKCS #8 RSA key"));
        }
        let client_email = file.require("client_email")?.to_owned();
        Ok(Self {
            account: ServiceAccount { private_key, client_email },
            project_id: file.require("project_id")?.to_owned(),
        })
    }

    /// Exchanges a JWT, signed with the key, for an access token.
    pub(super) async fn log_in(
        &self,
        api: &Arc<CloudApi>,
        token_url: &Url,
    ) -> Result<Temporary<String>, Fault> {
        let fault = Arc::new(OnceLock::new());
        let endpoint =
            TokenEndpoint { api: api.clone(), url: token_url.clone(), fault: fault.clone() };
        let context = Context::new().with_crypto(Ring).with_http_send(endpoint);
        let source =
            ServiceAccountTokenCredentialProvider::new(self.account.clone()).with_scope(SCOPE);
        let granted = source.provide_credential(&context).await.ok().flatten();
        let Some(token) = granted.and_then(|credential| credential.token) else {
            return Err(fault.get().cloned().unwrap_or_else(no_token));
        };
        let expires_at = token.expires_at.unwrap_or_else(Timestamp::now).as_system_time();
        let lifetime = expires_at.duration_since(std::time::SystemTime::now()).unwrap_or_default();
        Ok(Temporary { value: token.access_token, lifetime })
    }
}

/// Sends reqsign's request like the account's other calls: with their retries and throttling, and
/// to the operator's endpoint if there is one.
struct TokenEndpoint {
    api: Arc<CloudApi>,
    url: Url,
    /// Why the call failed. reqsign passes on only the kind of an error, and users need the cause.
    fault: Arc<OnceLock<Fault>>,
}

impl HttpSend for TokenEndpoint {
    async fn http_send(
        &self,
        request: hyper::Request<Bytes>,
    ) -> reqsign_core::Result<hyper::Response<Bytes>> {
        let call =
            Call::from_http(request).map_err(|error| Error::request_invalid(error.to_string()))?;
        match self.api.send_login(Call { url: self.url.clone(), ..call }).await {
            Ok(reply) => Ok(reply.into_http()),
            Err(fault) => Err(Error::unexpected(self.fault.get_or_init(|| fault).to_string())),
        }
    }
}

impl fmt::Debug for TokenEndpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TokenEndpoint").finish_non_exhaustive()
    }
}
